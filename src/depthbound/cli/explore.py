"""Query an archive, and use one of its nets."""

from dataclasses import replace
from math import isnan
from pathlib import Path

import pandas as pd
import xarray as xr

from depthbound.data.dialect import Dialect
from depthbound.data.facts import SPIRAL_FACTS, Facts
from depthbound.data.formats import read_sheet
from depthbound.data.headers import matches
from depthbound.data.reading import values_of
from depthbound.data.sheets import Sheet
from depthbound.errors import DepthboundError
from depthbound.report import markup
from depthbound.report.tables import case_columns
from depthbound.results import schema
from depthbound.results.archived import ArchivedCase
from depthbound.results.contest import is_validated
from depthbound.results.picking import chosen_case
from depthbound.results.query import check_names, select, to_frame
from depthbound.results.read import open_archive
from depthbound.training.solution import Status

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
    chosen = frame[list(dict.fromkeys(names))]
    if style == "table":
        return markup.plain(chosen, frame["status"] == Status.FAILED)
    return FORMATS[style](chosen)


def _new_rows(facts: Facts, path: Path, dialect: Dialect) -> Sheet:
    if dialect.missing is None:
        dialect = dialect._replace(missing=facts.missing)
    sheet = read_sheet(path, facts.used, dialect)
    if facts is SPIRAL_FACTS and len(sheet.header) == 2 and not matches(sheet.header, facts.used):
        return replace(sheet, header=facts.used)  # any two columns are a point
    return sheet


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
    sheet, predictor = _new_rows(archived.facts, rows, dialect), archived.predictor
    columns, values = {"row": sheet.lines}, values_of(sheet, archived.facts)
    if probabilities:
        by_class = zip(sorted(archived.facts.classes), predictor.probabilities(values, depth).T)
        columns |= {f"probability {name}": shares for name, shares in by_class}
    return pd.DataFrame(columns | {"prediction": predictor.labels(values, depth)})
