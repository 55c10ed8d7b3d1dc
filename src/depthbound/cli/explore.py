"""Query an archive, and use one of its nets."""

from math import isnan
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from depthbound.data.dialect import Dialect
from depthbound.data.formats import read_sheet
from depthbound.data.headers import matches
from depthbound.data.reading import values_of
from depthbound.errors import DepthboundError
from depthbound.report import markup
from depthbound.report.tables import case_columns
from depthbound.results import schema
from depthbound.results.archived import ArchivedCase
from depthbound.results.contest import SAME_ROWS, contests, is_validated
from depthbound.results.query import check_names, select, to_frame, varying
from depthbound.results.read import config_of, open_archive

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
TABLE_HEADLINES = ["status", "weight_count", "score", "validation_score", "test_score"]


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
        headlines = TABLE_HEADLINES if is_validated(study, frame).all() else HEADLINES
        return FORMATS[style](frame[case_columns(frame) + headlines] if style == "table" else frame)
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


def chosen_case(study: xr.Dataset) -> str:
    """The only case, or the one that a table's validation rows choose, on its most samples."""
    frame = to_frame(study)
    rivals = frame[is_validated(study, frame)]
    found = list(contests(study, rivals[rivals["samples"] == rivals["samples"].max()], SAME_ROWS))
    if len(found) == 1 and rivals["dataset"].nunique() == 1:
        return found[0].candidates["case"][found[0].chosen]
    return only_case(study)


def _new_values(study: xr.Dataset, archived: ArchivedCase, rows: Path, dialect: Dialect) -> tuple:
    """Each row's number in the file, and its values."""
    facts, table = archived.facts, config_of(study).tables.get(archived.case.dataset)
    if table and dialect.missing is None:
        dialect = dialect._replace(missing=table.missing)
    sheet = read_sheet(rows, facts.used, dialect)
    is_bare_pair = len(sheet.header) == 2 and not matches(sheet.header, facts.used)
    names = sheet.header if is_bare_pair and not table else facts.used
    values = np.zeros((len(sheet.lines), len(facts.features)))
    values[:, np.isin(facts.features, facts.used)] = values_of(sheet, names, facts.categories)
    return sheet.lines, values


def predict(
    study: xr.Dataset, rows: Path, dialect: Dialect, crop: str | None, probabilities: bool
) -> pd.DataFrame:
    """Each row's number in the file, and last its label. `crop` names the depth to stop at."""
    archived = ArchivedCase(study, chosen_case(study))
    depth = None if crop is None else archived.results[crop].item()
    if depth is not None and isnan(depth):
        raise DepthboundError(
            f"this net has no {crop} to crop at; use it whole, or choose a deeper one"
        )
    lines, values = _new_values(study, archived, rows, dialect)
    columns, predictor = {"row": lines}, archived.predictor
    if probabilities:
        by_class = zip(sorted(archived.facts.classes), predictor.probabilities(values, depth).T)
        columns |= {f"probability {name}": shares for name, shares in by_class}
    return pd.DataFrame(columns | {"prediction": predictor.labels(values, depth)})
