"""Read text tables as people and spreadsheets save them. The one reader of users' data."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from depthbound import limits
from depthbound.errors import DepthboundError

SEPARATORS = ",;\t|"
TITLE_ROWS = 50  # how far down the header may be

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


class Dialect(NamedTuple):
    """How a text table is written. What is None is read from the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def column_key(name: str) -> str:
    """Equal for headers that differ only in letter case, spaces or underscores."""
    return re.sub(r"[\s_]+", "", tidy(name)).casefold()


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


@dataclass(frozen=True)
class Sheet:
    path: Path
    separator: str
    header: list[str]
    columns: list[Sequence[str]]
    lines: list[int]  # each row's number in the file

    def fault(self, row: int, column: int, problem: str) -> DepthboundError:
        return DepthboundError(
            f"{self.path}, row {self.lines[row]}, column {self.header[column]!r}: {problem}"
        )

    def find(self, name: str) -> int:
        found = [i for i, cell in enumerate(self.header) if column_key(cell) == column_key(name)]
        if len(found) != 1:
            count = len(found) or "no"
            raise DepthboundError(f"{self.path} has {count} columns named {name!r}: {self.header}")
        return found[0]

    def numbers(self, columns: Sequence[int], decimal: str | None) -> np.ndarray:
        """These columns as a (rows, columns) array."""
        cells = {c: [cell.strip().replace("−", "-") for cell in self.columns[c]] for c in columns}
        for column, texts in cells.items():
            for row, text in enumerate(texts):
                if not is_number(text):
                    problem = f"{text!r} is not a number" if text else "is empty"
                    if not any(map(is_number, texts)):
                        problem += ". If this column is not a feature, list it under 'ignore'"
                    raise self.fault(row, column, problem)
        decimal = decimal or self._decimal_mark(cells)
        for row, column, text in _containing(cells, "." if decimal == "," else ","):
            raise self.fault(row, column, f"{text!r} is not a number with decimal mark {decimal!r}")
        values = np.array(
            [[float(t.replace(",", ".")) for t in texts] for texts in cells.values()]
        ).T
        for row, index in np.argwhere(np.abs(values) > 1e100):
            raise self.fault(row, columns[index], f"{cells[columns[index]][row]} is too large")
        return np.ascontiguousarray(values)

    def _decimal_mark(self, cells: dict[int, list[str]]) -> str:
        usual = "," if self.separator == ";" else "."
        for mark in (usual, "." if usual == "," else ","):
            if any(not _MAYBE_THOUSANDS.fullmatch(text) for _, _, text in _containing(cells, mark)):
                return mark
        for row, column, text in _containing(cells, "." if usual == "," else ","):
            raise self.fault(
                row,
                column,
                f"{text!r} may be a decimal or thousands; set 'decimal', or remove thousands marks",
            )
        return usual


def _containing(cells: dict[int, list[str]], mark: str) -> Iterator[tuple[int, int, str]]:
    for column, texts in cells.items():
        yield from ((row, column, text) for row, text in enumerate(texts) if mark in text)


def _text(path: Path, encoding: str) -> str:
    try:
        if path.stat().st_size > limits.TABLE_BYTES:
            raise DepthboundError(f"{path} is past the limit of {limits.TABLE_BYTES:,} bytes")
        text = path.read_text(encoding).removeprefix("\ufeff")
    except OSError as error:
        raise DepthboundError(f"cannot read {path.absolute()}: {error.strerror}") from None
    except LookupError:
        raise DepthboundError(
            f"encoding: {encoding!r} is unknown; try utf-8, cp1252 or utf-16"
        ) from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise DepthboundError(
            f"{path} is not {encoding} text. Save it as UTF-8 CSV, or set 'encoding' (cp1252, "
            "utf-16)"
        )
    return text


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader if "".join(row).strip())


def _locate_header(text: str, separators: str, names: Sequence[str]) -> tuple[str, int]:
    """The separator and the row that give most of the names, or else the most cells."""
    keys = set(map(column_key, names))

    def merit(row: list[str]) -> tuple[int, int]:
        return len(keys & set(map(column_key, row))), sum(bool(cell.strip()) for cell in row)

    options = [
        (merit(row), separator, position)
        for separator in separators
        for position, (_, row) in enumerate(islice(_rows(text[:100_000], separator), TITLE_ROWS))
        if merit(row)[0] or not any(map(is_number, re.split(f"[{SEPARATORS}] *", ",".join(row))))
    ]
    return max(options, key=lambda option: option[0], default=(0, separators[0], -1))[1:]


def read_sheet(path: Path, names: Sequence[str], options: Dialect) -> Sheet:
    """Read the table whose header holds `names`."""
    text = _text(path, options.encoding)
    try:
        separator, position = _locate_header(text, options.separator or SEPARATORS, names)
        if position < 0:
            raise DepthboundError(f"{path} has no header row that names its columns")
        rows = list(islice(_rows(text, separator), position, position + limits.SAMPLES + 2))
    except csv.Error as error:
        raise DepthboundError(f"{path} has a quote that never closes ({error})") from None
    header, body = [tidy(cell) for cell in rows[0][1]], rows[1:]
    if not 0 < len(body) <= limits.SAMPLES:
        raise DepthboundError(f"{path} should have 1 to {limits.SAMPLES:,} rows under its header")
    has_extra_cell = all(len(row) == len(header) + 1 and row[-1].strip() for _, row in body)
    if has_extra_cell and len({row[0] for _, row in body}) == len(body):
        header.insert(0, "")  # R writes no header cell above its row names
    while not header[-1]:
        header.pop()
    for line, row in body:
        if "".join(row[len(header) :]).strip():
            raise DepthboundError(f"{path}, row {line}: has more cells than the header {header}")
        row += [""] * (len(header) - len(row))

    kept = []
    for number, (name, column) in enumerate(zip(header, zip(*(row for _, row in body)))):
        if name and not re.fullmatch(r"Unnamed: \d+", name):
            kept.append((name, column))
        elif kept and "".join(column).strip():  # on the left it is an index
            raise DepthboundError(f"{path}: column {number + 1} has values but no name")
    return Sheet(
        path, separator, [n for n, _ in kept], [c for _, c in kept], [line for line, _ in body]
    )
