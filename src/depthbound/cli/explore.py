"""Query an archive, and use one of its nets."""

from math import isnan
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from depthbound.api.fit import Predictor
from depthbound.data.labels import Labelling
from depthbound.data.samples import Scaling
from depthbound.data.sheets import read_sheet
from depthbound.errors import DepthboundError
from depthbound.report import markup
from depthbound.report.tables import case_columns
from depthbound.results import schema
from depthbound.results.archived import ArchivedCase
from depthbound.results.query import check_names, select, to_frame, varying
from depthbound.results.read import open_archive, tables_of
from depthbound.study.config import SheetConfig

FORMATS = {"table": markup.plain, "csv": markup.csv, "json": markup.json_rows}
HEADLINES = [
    "status",
    "objective",
    "risk",
    "accuracy",
    "test_accuracy",
    "depth_witness",
    "bound_transfer_linf",
]


def _choices(study: xr.Dataset, name: str, text: str) -> list:
    """5 or 5,10 or 2..8, with either end of a range optional."""
    if schema.is_text(name):  # a name may itself hold commas or dots
        return [text] if name in study.variables and text in study[name].values else text.split(",")
    ranges = [part.split("..", 1) for part in text.strip("[]").split(",")]
    return [ends[0] if len(ends) == 1 else slice(*(end or None for end in ends)) for ends in ranges]


def filtered(archive: Path, filters: list[str]) -> xr.Dataset:
    study, wanted = open_archive(archive), {}
    for each in filters:
        name, equals, text = each.partition("=")
        if not equals or name in wanted:
            raise DepthboundError(
                f"{each!r}: give each filter once, as in depth=5, depth=5,10 or depth=2..8"
            )
        wanted[name] = _choices(study, name, text)
    return select(study, **wanted)


def query(study: xr.Dataset, columns: str | None, style: str) -> str:
    frame = to_frame(study)
    if columns is None:
        return FORMATS[style](frame[case_columns(frame) + HEADLINES] if style == "table" else frame)
    names = []
    for name in map(str.strip, columns.split(",")):
        by_metric = name in schema.BY_METRIC
        names += [f"{name}_{metric}" for metric in study["metric"].values] if by_metric else [name]
    check_names(names, list(frame))
    return FORMATS[style](frame[list(dict.fromkeys(names))])


def only_case(study: xr.Dataset) -> str:
    frame = to_frame(study)
    if len(frame) > 1:
        choices = "; ".join(
            f"{axis}: {', '.join(map(markup.cell, frame[axis].unique()[:8]))}"
            for axis in varying(frame)
        )
        raise DepthboundError(
            f"{len(frame):,} cases match, but one is needed. Add case=ID, or filter on {choices}"
        )
    return frame["case"].item()


def predict(study: xr.Dataset, table: Path, options: SheetConfig, crop: str | None) -> pd.DataFrame:
    """Each row's number in the file, and its class. `crop` names the depth to stop at."""
    archived = ArchivedCase(study, only_case(study))
    depth = None if crop is None else study[crop].item()
    if depth is not None and isnan(depth):
        raise DepthboundError(
            f"this net has no {crop} to crop at; use it whole, or choose a deeper one"
        )
    facts = tables_of(study).get(archived.case.dataset)
    names = archived.facts
    sheet = read_sheet(table, names["features"], options.dialect)
    is_bare_pair = (
        not facts
        and len(sheet.header) == 2
        and not {"x1", "x2"} & set(map(str.lower, sheet.header))
    )
    columns = [0, 1] if is_bare_pair else [sheet.find(name) for name in names["features"]]
    scaling = (
        Scaling(np.array(facts["mean"]), np.array(facts["scale"])) if facts else Scaling.identity(2)
    )
    labelling = Labelling(np.array(names["classes"], object))
    predictor = Predictor(archived.net, archived.task, labelling, scaling)
    return pd.DataFrame(
        {
            "row": sheet.lines,
            "prediction": predictor.predict(sheet.numbers(columns, options.decimal), depth),
        }
    )
