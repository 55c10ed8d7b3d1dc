"""Open a user's file: delimited text, compressed or not, a spreadsheet, or Parquet."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from depthbound.data.reading import headers
from depthbound.data.reading.compression import contents_of, uncompressed
from depthbound.data.reading.dialect import Dialect, is_number
from depthbound.data.reading.sheets import NumberedRows, Sheet, from_frame, from_rows
from depthbound.errors import DepthboundError

SEPARATORS = ",;\t|"
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
OTHER_FORMATS = {
    "ARFF": (".arff",),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "Feather": (".feather", ".arrow"),
    "HDF5 or NetCDF": (".h5", ".hdf5", ".nc"),
    "HTML or XML": (".html", ".htm", ".xml"),
    "MATLAB": (".mat",),
    "NumPy": (".npy", ".npz"),
    "Numbers": (".numbers",),
    "PDF": (".pdf",),
    "pickle": (".pkl", ".pickle"),
    "R": (".rds", ".rda", ".rdata"),
    "SAS, SPSS or Stata": (".sas7bdat", ".xpt", ".sav", ".dta"),
    "SQLite": (".sqlite", ".db"),
}


def _unread(path: Path, name: str) -> DepthboundError:
    return DepthboundError(
        f"{path} is in the {name} format, which is not read. Save it as CSV, Excel or Parquet"
    )


def _text_rows(text: bytes, separator: str, source: str) -> NumberedRows:
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8-sig")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    line, unclosed = 1, "a quote opens here and is not closed at the end of its cell"
    try:
        for row in reader:
            if reader.line_num > line and _holds_rows(row, separator):
                raise csv.Error
            if any(map(str.strip, row)):
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise DepthboundError(f"{source}, line {line}: {unclosed}") from None


def _holds_rows(row: list[str], separator: str) -> bool:
    """Two stray quotes make one cell of all the rows between them."""
    inner = (line.split(separator) for cell in row for line in cell.split("\n")[1:])
    return any(len(cells) == len(row) > 1 and any(map(is_number, cells)) for cells in inner)


def _merit(rows: NumberedRows, names: Sequence[str]) -> tuple[int, int]:
    """How many of the names the header has, and how many cells."""
    head = []
    with suppress(DepthboundError):  # a fault further down is reported once the table is read
        for _, row in islice(rows, headers.HEAD_ROWS):
            head.append(row)
    header = head[headers.locate(head, names)] if head else []
    return headers.matches(header, names), headers.extent(header)


def _text(path: Path, contents: bytes, names: Sequence[str], dialect: Dialect) -> Sheet:
    try:
        text = contents.decode(dialect.encoding).encode()
    except LookupError:
        raise DepthboundError(
            f"encoding: {dialect.encoding!r} is unknown; try utf-8, cp1252 or utf-16"
        ) from None
    except UnicodeError:
        text = b"\0"
    if b"\0" in text:
        raise DepthboundError(
            f"{path} is not {dialect.encoding} text. Save it as UTF-8 CSV, or set 'encoding' "
            "(cp1252, utf-16)"
        )
    if re.search(rb"(?im)^@relation\s", text[:100_000]):
        raise _unread(path, "ARFF")
    separator = dialect.separator or max(
        SEPARATORS, key=lambda each: _merit(_text_rows(text, each, str(path)), names)
    )
    rows = _text_rows(text, separator, str(path))
    return from_rows(rows, names, str(path), dialect._replace(separator=separator))


def _spreadsheet(path: Path, contents: bytes, names: Sequence[str], dialect: Dialect) -> Sheet:
    decimal = dialect.decimal or "."

    def spelt(cell: Any) -> str:
        if pd.isna(cell):  # an error, such as #DIV/0!
            return ""
        return str(cell).replace(".", decimal) if isinstance(cell, float) else str(cell)

    def rows(frame: pd.DataFrame) -> NumberedRows:
        texts = (list(map(spelt, row)) for row in frame.itertuples(index=False, name=None))
        return ((line, row) for line, row in enumerate(texts, 1) if any(map(str.strip, row)))

    sheets = pd.read_excel(
        io.BytesIO(contents), None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    found = [name for name in sheets if name == dialect.sheet]
    if dialect.sheet is None:
        found = [name for name, frame in sheets.items() if _merit(rows(frame), names)[0]]
        found = found or list(sheets)[:1]
    if len(found) != 1:
        raise DepthboundError(f"{path}: set 'sheet' to one of {found or list(sheets)}")
    return from_rows(rows(sheets[found[0]]), names, str(path), dialect._replace(decimal=decimal))


def _parquet(path: Path, contents: bytes, names: Sequence[str], dialect: Dialect) -> Sheet:
    frame = pd.read_parquet(io.BytesIO(contents))
    return from_frame(frame.reset_index(drop=None in frame.index.names), str(path), dialect)


def read_sheet(path: Path, names: Sequence[str], dialect: Dialect) -> Sheet:
    """The table whose header holds `names`."""
    suffix = uncompressed(path).suffix.lower()
    for name, suffixes in OTHER_FORMATS.items():
        if suffix in suffixes:
            raise _unread(path, name)
    read = _spreadsheet if suffix in SPREADSHEETS else _parquet if suffix in PARQUET else _text
    try:
        return read(path, contents_of(path), names, dialect)
    except (DepthboundError, MemoryError):
        raise
    except Exception as error:  # each library has its own kinds for a damaged file
        reason = getattr(error, "strerror", None) or error
        raise DepthboundError(f"cannot read {path.absolute()}: {reason}") from None
