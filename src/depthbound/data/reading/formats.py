"""Open a user's file: delimited text, compressed or not, a spreadsheet, or Parquet."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from depthbound import limits
from depthbound.data.reading import headers, workbooks
from depthbound.data.reading.compression import contents_of, uncompressed
from depthbound.data.reading.dialect import Dialect, is_number
from depthbound.data.reading.sheets import NumberedRows, Sheet, check_size, from_frame, from_rows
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
    line, fault = 1, "a quote opens here and is not closed at the end of its cell"
    try:
        for row in reader:
            if reader.line_num > line and _holds_rows(row, separator):
                raise csv.Error
            if any(map(str.strip, row)):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error) and reader.line_num == line:
            fault = f"a cell is past the limit of {limits.CELL_CHARACTERS:,} characters. Shorten it"
        raise DepthboundError(f"{source}, line {line}: {fault}") from None


def _holds_rows(row: list[str], separator: str) -> bool:
    """Whether a cell has swallowed rows, as it does between two stray quotes."""
    inner = (line.split(separator) for cell in row for line in cell.split("\n")[1:])
    return any(len(cells) == len(row) > 1 and any(map(is_number, cells)) for cells in inner)


def _merit(rows: NumberedRows, names: Sequence[str]) -> tuple[int, int]:
    """How well a header fits: how many of the wanted names it has, and then how many cells."""
    head = []
    with suppress(DepthboundError):  # a fault further down is reported once the table is read
        for _, row in islice(rows, headers.HEAD_ROWS):
            head.append(row)
    header = head[headers.locate(head, names)] if head else []
    return headers.matches(header, names), headers.extent(header)


def _separator(text: bytes, names: Sequence[str]) -> str:
    """Spaces stand within cells too, so they separate only where no other mark does."""
    merits = {each: _merit(_text_rows(text, each, ""), names) for each in SEPARATORS + " "}
    best = max(SEPARATORS, key=merits.__getitem__)
    return " " if merits[best][1] <= 1 and merits[" "][0] > merits[best][0] else best


def _text(path: Path, names: Sequence[str], dialect: Dialect) -> Sheet:
    try:
        text = contents_of(path).decode(dialect.encoding).encode()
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
    separator = dialect.separator or _separator(text, names)
    rows = _text_rows(text, separator, str(path))
    return from_rows(rows, names, str(path), dialect._replace(separator=separator))


def _workbook(path: Path, names: Sequence[str], dialect: Dialect) -> Sheet:
    dialect = dialect._replace(decimal=dialect.decimal or ".")
    tells_merged = uncompressed(path).suffix.lower() != ".ods"
    sheets = workbooks.sheets_of(contents_of(path), dialect, tells_merged)
    found = [name for name in sheets if name == dialect.sheet]
    if dialect.sheet is None:
        found = [name for name, rows in sheets.items() if _merit(rows(), names)[0]]
        found = found or list(sheets)[:1]
    if len(found) != 1:
        raise DepthboundError(f"{path}: set 'sheet' to one of {found or list(sheets)}")
    return from_rows(sheets[found[0]](), names, str(path), dialect)


def _parquet(path: Path, names: Sequence[str], dialect: Dialect) -> Sheet:
    """One file, or a folder of parts. Its size is known before any of it is expanded."""
    from pyarrow import parquet

    parts = parquet.ParquetDataset(path if path.is_dir() else io.BytesIO(contents_of(path)))
    rows, columns = sum(part.metadata.num_rows for part in parts.fragments), len(parts.schema)
    check_size(str(path), rows, columns)
    frame = (table := parts.read()).to_pandas(integer_object_nulls=True)
    for column in (table.schema.pandas_metadata or {}).get("columns", ()):
        if column["pandas_type"] == "categorical" and column["name"] in frame:  # lost for numbers
            frame[column["name"]] = frame[column["name"]].astype("category")
    return from_frame(frame.reset_index(drop=None in frame.index.names), str(path), dialect)


def read_sheet(path: Path, names: Sequence[str], dialect: Dialect) -> Sheet:
    """The table whose header holds `names`."""
    suffix = uncompressed(path).suffix.lower()
    for name, suffixes in OTHER_FORMATS.items():
        if suffix in suffixes:
            raise _unread(path, name)
    read = _workbook if suffix in SPREADSHEETS else _parquet if suffix in PARQUET else _text
    read = _parquet if any(path.glob("*.parquet")) else read
    try:
        return read(path, names, dialect)
    except (DepthboundError, MemoryError):
        raise
    except Exception as error:  # each library has its own kinds for a damaged file
        reason = getattr(error, "strerror", None) or error
        raise DepthboundError(f"cannot read {path.absolute()}: {reason}") from None
