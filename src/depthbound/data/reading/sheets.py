"""A user's table as named columns of cells, whatever file it came from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa

from depthbound import limits
from depthbound.data.reading import headers
from depthbound.data.reading.dialect import ERRORS, MISSING, Dialect, column_key, tidy
from depthbound.errors import DepthboundError

NumberedRows = Iterator[tuple[int, list[str]]]  # each with its number in the file, and none blank

CHUNK_CELLS = 1_000_000  # that are held as Python's strings at a time
LISTED_COLUMNS, LISTED_PROBLEMS = 30, 20


@dataclass(frozen=True)
class Sheet:
    source: str
    header: list[str]
    columns: list[pd.Series]  # of text, or of numbers where the file's format has types
    lines: np.ndarray  # each row's number in the file
    dialect: Dialect
    categorical: frozenset[str] = frozenset()  # the columns that their format marks so

    def place(self, row: int, column: int) -> str:
        return f"row {self.lines[row]}, column {self.header[column]!r}"

    def find_all(self, name: str) -> list[int]:
        """The columns with this name or, failing that, with a like one."""
        tidied, key = tidy(name), column_key(name)
        found = [i for i, cell in enumerate(self.header) if cell == tidied]
        return found or [i for i, cell in enumerate(self.header) if column_key(cell) == key]

    def find(self, name: str) -> int:
        if len(found := self.find_all(name)) == 1:
            return found[0]
        close = [] if found else get_close_matches(name, self.header, 1)
        hint = "".join(f" Did you mean {each!r}?" for each in close)
        more = " and more" if len(self.header) > LISTED_COLUMNS else ""
        raise DepthboundError(
            f"{self.source} has {len(found) or 'no'} columns named {name!r}.{hint} "
            f"It has {self.header[:LISTED_COLUMNS]}{more}"
        )

    def cells(self, column: int) -> pd.Series:
        """Without surrounding space, and NaN where there is no value."""
        cells, spelt = self.columns[column], self.dialect.missing
        spellings = ["", *(each.lower() for each in (MISSING if spelt is None else spelt))]
        if pd.api.types.is_numeric_dtype(cells):
            return cells.mask(cells.isin(pd.to_numeric(spellings, errors="coerce")))
        cells = cells.str.strip()
        return cells.mask(cells.str.lower().isin(spellings) | cells.isin(ERRORS))

    def errors(self, column: int) -> int:
        """Its cells with a spreadsheet's error, which count as missing."""
        cells = self.columns[column]
        return 0 if pd.api.types.is_numeric_dtype(cells) else int(cells.isin(ERRORS).sum())

    def refuse(self, problems: list[str]) -> None:
        """Raise one error that names all these faults, if there are any."""
        if len(problems) == 1:
            raise DepthboundError(f"{self.source}, {problems[0]}")
        if problems:
            lines = [f"{self.source} has {len(problems)} problems:", *problems[:LISTED_PROBLEMS]]
            more = "\n  and more" if len(problems) > LISTED_PROBLEMS else ""
            raise DepthboundError("\n  ".join(lines) + more)

    def rows(self, kept: np.ndarray) -> "Sheet":
        if kept.all():
            return self
        columns = [column[kept].reset_index(drop=True) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[kept])


def check_size(source: str, rows: int, columns: int) -> None:
    if not 0 < rows <= limits.SAMPLES:
        raise DepthboundError(f"{source} should have 1 to {limits.SAMPLES:,} rows under its header")
    if rows * columns > limits.INPUT_ENTRIES:
        raise DepthboundError(f"{source} is past the limit of {limits.INPUT_ENTRIES:,} cells")
    if columns > limits.COLUMNS:
        raise DepthboundError(f"{source} has {columns:,} columns; the limit is {limits.COLUMNS:,}")


def _named(sheet: Sheet) -> Sheet:
    """The sheet without its unnamed columns. Those must be empty, or an index on the left."""
    kept = []
    for number, name in enumerate(sheet.header):
        if name and not re.fullmatch(r"Unnamed: \d+(\.\d+)?", name):
            kept.append(number)
        elif kept and sheet.cells(number).notna().any():
            raise DepthboundError(
                f"{sheet.source}: column {number + 1} has values but no name. Name it, or delete it"
            )
    return replace(
        sheet, header=[sheet.header[i] for i in kept], columns=[sheet.columns[i] for i in kept]
    )


def _column_of(column: pd.Series) -> pd.Series:
    """Whole numbers that a double would round stay text, in case they are codes."""
    kind = column.dtype.kind
    is_exact = kind == "f" or (kind in "iu" and not (column.astype(float).abs() >= 2**53).any())
    return column.astype(float if is_exact else "str").reset_index(drop=True)


def from_frame(frame: pd.DataFrame, source: str, dialect: Dialect) -> Sheet:
    check_size(source, *frame.shape)
    columns = [_column_of(column) for _, column in frame.infer_objects().items()]
    header, lines = [tidy(str(name)) for name in frame], np.arange(1, len(frame) + 1)
    marked = frozenset(name for name, kind in zip(header, frame.dtypes) if kind == "category")
    return _named(Sheet(source, header, columns, lines, dialect, marked))


def _fitted(rows: NumberedRows, header: list[str], source: str) -> NumberedRows:
    """Each row with as many cells as the header. Any other would shift values between columns.

    A row may stop short only of columns that are empty throughout.
    """
    shortest, longest = (len(header), 0), 0
    for line, row in rows:
        if len(row) < len(header) and headers.extent(row) > 1:
            shortest = min(shortest, (len(row) if row[-1].strip() else 0, line))
        if longest < len(header):
            longest = max(longest, headers.extent(row))
        if shortest[0] < min(longest, len(header)):
            raise DepthboundError(
                f"{source}, row {shortest[1]}: has fewer cells than the header's {len(header)}. "
                "Keep the separators around a missing value, or delete the row if it is a note"
            )
        if headers.extent(row[len(header) :]):
            raise DepthboundError(
                f"{source}, row {line}: has more cells than the header's {len(header)}. "
                "Put quotes around a cell that holds the separator, or name the further column"
            )
        if row[-1] == header[-1] and [tidy(cell) for cell in row] == header:
            raise DepthboundError(f"{source}, row {line}: repeats the header; delete it")
        yield line, row[: len(header)] + [""] * (len(header) - len(row))


def from_rows(rows: NumberedRows, names: Sequence[str], source: str, dialect: Dialect) -> Sheet:
    """The table whose header holds `names`."""
    head = list(islice(rows, headers.HEAD_ROWS))
    position = headers.locate([row for _, row in head], names) if head else 0
    first, *body = [row for _, row in head[position:]] or [[]]
    if not first or headers.is_data(first, body):
        raise DepthboundError(
            f"{source} has no header. Add a first row that names each column, such as "
            "length,mass,kind"
        )
    header = ([""] if headers.has_row_names(first, body) else []) + [tidy(cell) for cell in first]
    header = header[: headers.extent(header)]
    check_size(source, len(body), len(header))

    rest = _fitted(chain(head[position + 1 :], rows), header, source)
    lines: list[int] = []
    chunks = []
    while chunk := list(islice(rest, CHUNK_CELLS // len(header))):
        lines += [line for line, _ in chunk]
        check_size(source, len(lines), len(header))
        # One conversion for the whole chunk, row after row. A column is then a strided slice.
        cells = pa.array(list(chain.from_iterable(row for _, row in chunk)), pa.large_string())
        chunks.append([cells[column :: len(header)] for column in range(len(header))])
    columns = [pd.Series(pa.concat_arrays(parts), dtype="str") for parts in zip(*chunks)]
    return _named(Sheet(source, header, columns, np.array(lines), dialect))
