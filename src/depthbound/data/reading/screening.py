"""Spot the columns and rows that are not what they seem, without asking how well they predict."""

import re
from enum import StrEnum

import numpy as np
import pandas as pd

from depthbound.data.reading.cells import is_typed, rough_numbers
from depthbound.data.reading.dates import look_like_dates
from depthbound.data.reading.dialect import column_key

FEW = 10  # distinct values, or rows, too few to judge by
JUDGED = 1000  # distinct cells of a column
JUDGED_CELLS = 5000
EDGE_ROWS = 3  # at the top and the bottom, where totals stand

_SIGN = r"[^\w\s]{0,2}\s?"
_DRESSED_NUMBER = re.compile(rf"{_SIGN}{_SIGN}\d[\d.,'’\s]*(?P<unit>[^\W\d]\S{{0,5}})?{_SIGN}")
_ROW_NUMBERS = {"id", "index", "row", "rownames", "#", "no", "no.", "nr", "nr."}
_TOTAL = r"(?i)(grand |sub-?)?totals?:?|sum:?|summe|gesamt|mean:?|average:?"


class Kind(StrEnum):
    """What a column holds. For the kinds that are left out, the value says why."""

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


def _are_padded_codes(cells: pd.Series) -> bool:
    """Whether leading zeros tell some apart, as they do 01 and 001."""
    if is_typed(cells) or not cells.str.match("0[0-9]").any():
        return False
    distinct = cells.drop_duplicates()
    return bool(distinct.str.isdecimal().all() and distinct.str.lstrip("0").duplicated().any())


def kind_of(cells: pd.Series) -> Kind:
    """Numbers with stray text or units count as numbers, and so are refused."""
    present = cells.dropna()
    if present.empty:
        return Kind.EMPTY
    numeric = rough_numbers(present[:: 1 + len(present) // JUDGED_CELLS]).notna()
    if 2 * numeric.sum() >= len(numeric):
        return Kind.CATEGORIES if _are_padded_codes(present) else Kind.NUMBERS
    distinct = present.unique()
    judged = list(distinct[:JUDGED])
    if 2 * look_like_dates(pd.Series(judged)).sum() > len(judged):
        return Kind.DATES
    dressed = [match for text in judged if (match := _DRESSED_NUMBER.fullmatch(text))]
    is_measure = len(dressed) > FEW or not any(match["unit"] for match in dressed)
    if 2 * len(dressed) > len(judged) and is_measure:
        return Kind.NUMBERS
    return Kind.NAMES if len(distinct) > max(FEW, len(present) / 2) else Kind.CATEGORIES


def is_counter(name: str, values: np.ndarray) -> bool:
    """Whether a column counts the rows.

    In a file that is or was sorted by its label, such a column gives the answer away.

    It counts in ones, though rows may be missing. A dose of 10, 15, 20 is none.
    """
    if not np.isfinite(values).all() or (values % 1).any():
        return False
    is_distinct = len(np.unique(values)) == len(values)
    if column_key(name) in _ROW_NUMBERS and is_distinct:
        return True
    is_dense = is_distinct and np.ptp(values) < 2 * (len(values) - 1)
    is_counting = is_dense or np.mean(np.diff(values) == 1) > 0.9
    return len(values) >= FEW and bool(is_counting) and not re.search("year|date", name.lower())


def may_be_counter(values: np.ndarray) -> bool:
    """Whether whole numbers rise by uneven steps, as the row numbers of a sample do."""
    steps = np.diff(values)
    is_in_order = len(values) >= FEW and ((steps > 0).all() or (steps < 0).all())
    return bool(is_in_order and not (values % 1).any() and len(set(steps)) > 2)


def foreign_rows(numbers: list[np.ndarray], texts: list[pd.Series]) -> list[int]:
    """The first row and the last, if they have no number, and only text that no other row has."""
    repeating = [cells for cells in texts if FEW * cells.nunique() <= 2 * len(cells)]
    found = []
    for row in {0, len(texts[0]) - 1}:
        counts = [(cells == cells[row]).sum() for cells in repeating if pd.notna(cells[row])]
        has_number = any(np.isfinite(column[row]) for column in numbers)
        if counts and max(counts) == 1 and not has_number and len(counts) + len(numbers) > 1:
            found.append(row)
    return found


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
