"""Cells as numbers or as categories. What cannot be read is added to a list of problems."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from depthbound import limits
from depthbound.data.reading.dialect import NUMBER, is_number, loose, rough_number, tidy
from depthbound.data.reading.sheets import Sheet

_MAYBE_THOUSANDS = r"[+\-−]?[1-9][0-9]{0,2}[.,][0-9]{3}"
SHORT_CODE = 2  # characters, up to which letter case tells categories apart


def is_typed(cells: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(cells)


def are_numbers(cells: pd.Series) -> pd.Series:
    return cells.notna() if is_typed(cells) else cells.str.fullmatch(NUMBER)


def as_text(cell: str | float) -> str:
    return tidy(cell) if isinstance(cell, str) else str(cell + 0.0).removesuffix(".0")


def _other(mark: str) -> str:
    return "." if mark == "," else ","


def _decimal_mark(sheet: Sheet, texts: Mapping[int, pd.Series], problems: list[str]) -> str:
    """The mark that some number shows not to stand for thousands, or else the usual one."""
    usual = "," if sheet.dialect.separator == ";" else "."
    doubtful = []
    for mark in (usual, _other(usual)):
        for column, cells in texts.items():
            marked = cells[cells.str.contains(mark, regex=False)]
            if not marked.str.fullmatch(_MAYBE_THOUSANDS).all():
                return mark
            # 1.203 beside 916 is in doubt with either mark.
            if len(marked) and (mark != usual or len(marked) < cells.count()):
                doubtful.append((mark, column, marked))
    for _, column, marked in doubtful:
        problems.append(
            f"{sheet.place(marked.index[0], column)}: {marked.iloc[0]!r} may be a decimal or "
            "thousands; set 'decimal', or remove the thousands marks"
        )
    return doubtful[0][0] if doubtful else usual


def numbers(sheet: Sheet, columns: Mapping[int, pd.Series], problems: list[str]) -> dict:
    """Each of these columns' cells as an array, with NaN where there is no value."""

    def report(column: int, faulty: pd.Series, problem: str) -> None:
        if count := faulty.sum():
            row, more = faulty.idxmax(), (f" (and {count - 1:,} more rows)" if count > 1 else "")
            cell = as_text(columns[column][row])
            problems.append(f"{sheet.place(row, column)}{more}: {cell!r} {problem}")

    texts = {}
    for column, cells in columns.items():
        if not is_typed(cells):
            texts[column] = cells.where(are_numbers(cells))
            remedy = "Correct it, add it to 'missing', or list the column under 'categories'"
            stray = cells.notna() & texts[column].isna()
            report(column, stray, f"is not a number. {remedy} or 'ignore'")
    decimal = sheet.dialect.decimal or _decimal_mark(sheet, texts, problems)
    values = {}
    for column, cells in (dict(columns) | texts).items():
        if column in texts:
            foreign = cells.str.contains(_other(decimal), regex=False)
            report(column, foreign, f"is not a number with decimal mark {decimal!r}")
            plain = cells.str.replace(",", ".").str.replace("−", "-")
            cells = plain.astype("float64[pyarrow]")
        values[column] = cells.to_numpy(float, na_value=np.nan) + 0.0  # without negative zeros
        report(column, pd.Series(np.abs(values[column]) > limits.VALUE), "is too large")
    return values


def _category(cell: str | float) -> str:
    """One spelling for `Oak` and `oak`, and for `1` and `1.0`."""
    text = as_text(cell)
    if is_number(text) and "," not in text and len(text) < 16:
        return as_text(rough_number(text))
    return loose(text) if len(text) > SHORT_CODE else text


def categories(cells: pd.Series, known: Mapping[str, int] | None = None) -> tuple[np.ndarray, dict]:
    """Each cell's index, -1 if it is not `known` and NaN if it is missing; and each spelling's."""
    codes, distinct = pd.factorize(cells)
    names = list(map(_category, distinct))
    if known is None:
        indexes = {name: index for index, name in enumerate(dict.fromkeys(names))}
    else:
        indexes = {_category(spelling): index for spelling, index in known.items()}
    found = [indexes.get(name, -1) for name in names]
    spellings = (cell if isinstance(cell, str) else as_text(cell) for cell in distinct)
    return np.append(found, np.nan)[codes], dict(zip(spellings, found))
