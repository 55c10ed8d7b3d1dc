"""Spot the columns and rows that are not what they seem, without asking how well they predict."""

import re
from enum import StrEnum

import numpy as np
import pandas as pd

from depthbound.data.reading.cells import are_numbers, is_typed
from depthbound.data.reading.dialect import column_key

FEW = 10  # distinct values, or rows, too few to judge by
JUDGED = 1000  # distinct cells of a column
EDGE_ROWS = 3  # at the top and the bottom, where totals stand

_DATE = re.compile(r"\d{1,4}([-/.])(\d{1,2}|[^\W\d]{3})\1\d{2,4}([ T].*)?|\d{1,2}:\d\d(:\d\d.*)?")
_SIGN = r"[^\w\s]{0,2}\s?"
_DRESSED_NUMBER = re.compile(rf"{_SIGN}{_SIGN}\d[\d.,'’\s]*(?P<unit>[^\W\d]\S{{0,5}})?{_SIGN}")
_ROW_NUMBERS = {"id", "index", "row", "rownames", "#", "no", "no.", "nr", "nr."}
_TOTAL = r"(?i)(grand |sub-?)?totals?:?|sum:?|summe|gesamt|mean:?|average:?"


class Kind(StrEnum):
    """The values of those that are left out give the reason."""

    NUMBERS = "numbers"
    CATEGORIES = "categories"
    EMPTY = "empty"
    DATES = "dates"
    UNREAD_DATES = "times, or dates that can be read in more than one way"
    IDENTIFIER = "an identifier"
    NAMES = "different text in most rows"
    COUNTER = "a row number"
    CONSTANT = "constant"
    IGNORED = "ignored"


def kind_of(cells: pd.Series) -> Kind:
    """Numbers with stray text, units or thousands marks count as numbers, and so are refused."""
    present = cells.dropna()
    if present.empty:
        return Kind.EMPTY
    numeric = are_numbers(present)
    if 2 * numeric.sum() >= len(present):
        return Kind.NUMBERS
    distinct = present.unique()
    judged = list(distinct[:JUDGED])
    if 2 * sum(bool(_DATE.fullmatch(text)) for text in judged) > len(judged):
        return Kind.DATES
    dressed = [match for text in judged if (match := _DRESSED_NUMBER.fullmatch(text))]
    is_measure = len(dressed) > FEW or not any(match["unit"] for match in dressed)
    if 2 * len(dressed) > len(judged) and is_measure:
        return Kind.NUMBERS
    return Kind.NAMES if len(distinct) > max(FEW, len(present) / 2) else Kind.CATEGORIES


def is_counter(name: str, values: np.ndarray) -> bool:
    """In a file that is or was sorted by its label, a row number gives the answer away."""
    if not np.isfinite(values).all() or (values % 1).any():
        return False
    steps, is_distinct = np.diff(values), len(np.unique(values)) == len(values)
    if column_key(name) in _ROW_NUMBERS and is_distinct:
        return True
    is_ordered = (steps > 0).all() or (steps < 0).all() or np.mean(steps == 1) > 0.9
    is_shuffled = is_distinct and np.ptp(values) < 2 * len(values)
    return len(values) >= FEW and bool(is_ordered or is_shuffled)


def total_rows(numbers: list[np.ndarray], texts: list[pd.Series], rows: int) -> list[int]:
    """The rows that sum the others up, by their numbers or by a word such as Total."""
    found = set()
    for cells in texts:
        if not is_typed(cells):
            named = np.flatnonzero(cells.str.fullmatch(_TOTAL))
            # A class or a category of that name is common, and not just at the end.
            if len(named) <= rows / FEW and rows - 1 in named:
                found.update(named.tolist())
    for row in {*range(rows)[:EDGE_ROWS], *range(rows)[-EDGE_ROWS:]} if rows > FEW else ():
        sums = [_is_sum(column, row) for column in numbers if not np.isnan(column[row])]
        if 2 * sum(sums) > len(sums):
            found.add(row)
    return sorted(found)


def _is_sum(column: np.ndarray, row: int) -> bool:
    others = np.nan_to_num(np.delete(column, row))
    is_largest = abs(column[row]) > 2 * np.abs(others).max()
    return bool(is_largest and np.isclose(column[row], others.sum(), rtol=2e-3))
