"""Query an archive, and use one of its nets."""

from dataclasses import replace
from math import isnan
from pathlib import Path

import pandas as pd
import xarray as xr

from depthbound.data.facts import Facts
from depthbound.data.reading.assembly import notes
from depthbound.data.reading.cells import rough_numbers
from depthbound.data.reading.dates import look_like_dates
from depthbound.data.reading.dialect import Dialect
from depthbound.data.reading.formats import read_sheet
from depthbound.data.reading.headers import matches
from depthbound.data.reading.new_rows import values_of
from depthbound.data.reading.sheets import Sheet
from depthbound.errors import DepthboundError
from depthbound.report import markup
from depthbound.report.criteria import views
from depthbound.report.tables import case_columns
from depthbound.results.archive import schema
from depthbound.results.archive.archived import ArchivedCase
from depthbound.results.archive.picking import chosen_case
from depthbound.results.archive.query import check_names, select, to_frame
from depthbound.results.archive.read import open_archive
from depthbound.training.solution import Status

FORMATS = {"table": markup.plain, "csv": markup.csv, "json": markup.json_rows}


def _choices(archive: xr.Dataset, name: str, text: str) -> list:
    """Read a filter such as 5, or 5,10, or 2..8. Either end of a range may be left out."""
    if schema.is_text(name):  # a name may itself hold commas or dots
        return (
            [text]
            if name in archive.variables and text in archive[name].values
            else text.split(",")
        )
    ranges = [part.split("..", 1) for part in text.strip("[]").split(",")]
    return [ends[0] if len(ends) == 1 else slice(*(end or None for end in ends)) for ends in ranges]


def filtered(path: Path, filters: list[str], plugins: list[Path] | None = None) -> xr.Dataset:
    archive, wanted = open_archive(path, plugins or ()), {}
    for each in filters:
        name, equals, text = each.partition("=")
        if not equals or name in wanted:
            raise DepthboundError(
                f"{each!r}: give each filter once, as in depth=5, depth=5,10 or depth=2..8"
            )
        wanted[name] = _choices(archive, name, text)
    return select(archive, **wanted)


def query(archive: xr.Dataset, columns: str | None, style: str) -> str:
    frame = to_frame(archive)
    if columns is None:
        headlines = ["status", *views(archive, frame)[-1].headlines]
        return FORMATS[style](frame[case_columns(frame) + headlines] if style == "table" else frame)
    names = []
    for name in map(str.strip, columns.split(",")):
        by_metric = name in schema.BY_METRIC
        names += (
            [f"{name}_{metric}" for metric in archive["metric"].values] if by_metric else [name]
        )
    check_names(names, list(frame))
    chosen = frame[list(dict.fromkeys(names))]
    if style == "table":
        return markup.plain(chosen, frame["status"] == Status.FAILED)
    return FORMATS[style](chosen)


def _new_rows(facts: Facts, path: Path, dialect: Dialect) -> Sheet:
    if dialect.missing is None:
        dialect = dialect._replace(missing=facts.missing)
    sheet = read_sheet(path, facts.used, dialect)
    starts_with_text = any(0 in sheet.find_all(name) for name in facts.categories)
    if not starts_with_text and (is_note := notes(sheet)).any():
        is_value = rough_numbers(sheet.cells(0)).notna() | look_like_dates(sheet.cells(0))
        sheet = sheet.rows(~is_note | is_value.to_numpy())
    is_point = not facts.label and len(sheet.header) == len(facts.used)  # of a generated data set
    if is_point and not matches(sheet.header, facts.used):
        return replace(sheet, header=facts.used)
    return sheet


def predict(
    archive: xr.Dataset, rows: Path, dialect: Dialect, crop: str | None, probabilities: bool
) -> pd.DataFrame:
    """Each row's number in the file, and last its label. `crop` names the depth to stop at."""
    archived = ArchivedCase(archive, chosen_case(archive))
    depth = None if crop is None else archived.results[crop].item()
    if depth is not None and isnan(depth):
        raise DepthboundError(
            f"this net has no {crop} to crop at; use it whole, or choose a deeper one"
        )
    sheet, predictor = _new_rows(archived.facts, rows, dialect), archived.predictor
    columns, values = {"row": sheet.lines}, values_of(sheet, archived.facts, may_have_totals=True)
    if probabilities:
        by_class = zip(sorted(archived.facts.classes), predictor.probabilities(values, depth).T)
        columns |= {f"probability {name}": shares for name, shares in by_class}
    return pd.DataFrame(columns | {"prediction": predictor.labels(values, depth)})
