"""Find the columns that tie rows together: subjects with several rows, and the order of time.

No label is looked at.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from depthbound.data.reading import dates
from depthbound.data.reading.cells import categories, is_typed
from depthbound.data.reading.dialect import is_number
from depthbound.data.reading.screening import FEW, Kind, kind_of
from depthbound.data.reading.sheets import Sheet
from depthbound.errors import DepthboundError

NONE = "none"
LEAST_SUBJECTS, MANY_SUBJECTS = 5, 20
SAMPLED_ROWS, SAMPLED_COLUMNS = 5000, 30  # in which rows are compared

_SUBJECT = re.compile(
    "(u?subj(ect)?|patient|participant|person|individual|respondent|customer|client|user|account"
    "|household|student|pupil|employee|animal|mouse|speaker|player|donor|driver|device|author)"
    "( ?(id|no|nr|num|number|code|name|key))?|(p|pt|pat|cust)? ?id"
)
_IDENTIFIER = re.compile(r"(.* )?(uu)?id|id .*")
_CALENDAR = re.compile(r"(.* )?(date|datetime|timestamp|year)")
_CLOCK = re.compile(r"time|day|week|month|quarter|period|t")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()


def names_an_identifier(name: str) -> bool:
    return any(pattern.fullmatch(_words(name)) for pattern in (_SUBJECT, _IDENTIFIER))


class Dependence(NamedTuple):
    group: int | None  # columns of the sheet
    time: int | None
    is_identifier: bool  # whether the group's column only names the subjects
    doubts: list[str]


def _are_codes(distinct: pd.Index) -> bool:
    """Whether the cells are codes such as P001 and P002."""
    stems = pd.Series(distinct.astype("str")).str.extract(r"^([^\W\d]+[-_ ]?)\d+$")[0]
    return bool(stems.notna().all() and stems.nunique() == 1)


def _named_subjects(sheet: Sheet, columns: list[int]) -> Iterator[tuple[int, str]]:
    """The columns whose names or codes speak of subjects, each with any reason for doubt."""
    for column in sorted(columns, key=lambda i: not _SUBJECT.fullmatch(_words(sheet.header[i]))):
        name, first = sheet.header[column], str(sheet.columns[column].iloc[0])
        if names_an_identifier(name) or re.fullmatch(r"[^\W\d]+[-_ ]?\d+", first):
            counts = sheet.cells(column).value_counts()
            is_subject = bool(_SUBJECT.fullmatch(_words(name)))
            least, largest_share = (LEAST_SUBJECTS, 0.3) if is_subject else (MANY_SUBJECTS, 0.1)
            is_many = len(counts) >= least and counts.max() <= largest_share * counts.sum()
            if len(counts) < LEAST_SUBJECTS or counts.max() == 1:
                continue
            if names_an_identifier(name):
                yield column, "" if is_many else "its name says so, but some values are very common"
            elif is_many and _are_codes(counts.index):
                yield column, f"it holds {len(counts):,} codes such as {first!r}"


def _alike_within(values: Mapping[int, np.ndarray]) -> Iterator[tuple[int, int, int]]:
    """Columns of many codes, how many others hardly vary within a code, and how many were tried.

    Neighbouring codes must differ in those others, or the column is only correlated with them.
    """
    rows = np.random.default_rng(0).permutation(len(next(iter(values.values()))))[:SAMPLED_ROWS]
    sample = pd.DataFrame({i: column[rows] for i, column in values.items()}).drop_duplicates()
    others = sample.loc[:, sample.nunique() > 1].iloc[:, :SAMPLED_COLUMNS]
    ranks = others.rank(pct=True).to_numpy()
    usual = 2 * np.nanvar(ranks, axis=0)  # the mean squared difference of any two rows
    for column, codes in sample.items():
        order, is_other = np.argsort(codes.to_numpy(), kind="stable"), others.columns != column
        is_same = np.diff(codes.to_numpy()[order]) == 0
        if min(is_same.sum(), codes.nunique()) >= MANY_SUBJECTS and not (codes % 1).any():
            steps = np.nan_to_num(np.diff(ranks[order], axis=0) ** 2) / usual
            is_fixed = (steps[is_same].mean(axis=0) < 0.1) & (steps[~is_same].mean(axis=0) > 0.5)
            if codes.value_counts(normalize=True).max() <= 0.1:
                yield column, int((is_fixed & is_other).sum()), int(is_other.sum())


def _group(
    sheet: Sheet, columns: list[int], values: Mapping[int, np.ndarray], doubts: list[str]
) -> tuple[int | None, bool]:
    unsure = {}
    for column, doubt in _named_subjects(sheet, columns):
        if not doubt:
            return column, True
        unsure[column] = doubt
    for column, fixed, tried in _alike_within(values) if values else ():
        if fixed >= max(2, tried / 2):
            return column, False
        if fixed >= max(1, min(2, tried / 4)):
            unsure[column] = f"{fixed} of the other columns hardly vary within each of its values"
    doubts += [
        f"{sheet.header[column]!r} may name subjects: {why}. If new rows will come from new "
        f"subjects, set 'group: {sheet.header[column]}', and else 'group: none'"
        for column, why in list(unsure.items())[:2]
    ]
    return None, False


def times_of(sheet: Sheet, column: int) -> np.ndarray | None:
    """Dates or numbers, with NaN where there is none."""
    cells = sheet.cells(column)
    if not is_typed(cells) and kind_of(cells) == Kind.DATES:
        return dates.days(cells, spelling) if (spelling := dates.format_of(cells)) else None
    text = cells if is_typed(cells) else cells.str.replace(",", ".")
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    return (
        numbers if np.isfinite(numbers).sum() >= dates.LEAST_READ * max(cells.count(), 1) else None
    )


def _time(sheet: Sheet, columns: list[int], doubts: list[str]) -> int | None:
    unsure = {}
    for column in columns:
        words, top = _words(sheet.header[column]), sheet.columns[column][:FEW]
        has_text = not is_typed(top) and not all(map(is_number, top.dropna()))
        is_date = has_text and kind_of(top.mask(top == "")) == Kind.DATES
        is_calendar = is_date or _CALENDAR.fullmatch(words)
        times = times_of(sheet, column) if is_calendar or _CLOCK.fullmatch(words) else None
        if times is not None and len(np.unique(times)) >= FEW:
            is_in_order = dates.is_in_order(times)
            if is_calendar and is_in_order:
                return column
            if is_date or is_in_order:
                unsure[column] = (
                    "the rows are in its order" if is_in_order else "it has dates, in no order"
                )
    doubts += [
        f"{sheet.header[column]!r} may be the rows' time: {why}. If new rows will be later ones, "
        f"set 'time: {sheet.header[column]}', and else 'time: none'"
        for column, why in list(unsure.items())[:2]
    ]
    return None


def dependence_in(
    sheet: Sheet,
    columns: list[int],
    values: Mapping[int, np.ndarray],
    group: str | None = None,
    time: str | None = None,
) -> Dependence:
    """Look among `columns` for subjects and times.

    A name that the user gives settles the matter.
    """

    def given(name: str) -> int | None:
        return None if name.lower() == NONE else sheet.find(name)

    doubts: list[str] = []
    if group is None:
        subjects, is_identifier = _group(sheet, columns, values, doubts)
    else:
        subjects = given(group)
        is_identifier = subjects is not None and names_an_identifier(sheet.header[subjects])
    times = _time(sheet, columns, doubts) if time is None else given(time)
    return Dependence(subjects, times, is_identifier, doubts)


def subjects_of(sheet: Sheet, column: int) -> np.ndarray:
    """Each row's subject. A row that names none is a subject of its own."""
    codes = categories(sheet.cells(column))[0]
    subjects = np.where(np.isnan(codes), -1 - np.arange(len(codes)), codes).astype(int)
    if (count := len(np.unique(subjects))) < LEAST_SUBJECTS:
        raise DepthboundError(
            f"group: {sheet.header[column]!r} has {count} different values. Judging a net on new "
            f"subjects takes at least {LEAST_SUBJECTS}"
        )
    return subjects


def checked_times(sheet: Sheet, column: int) -> np.ndarray:
    """A row without a time counts as the earliest."""
    times = times_of(sheet, column)
    if times is None or len(np.unique(times)) < LEAST_SUBJECTS:
        raise DepthboundError(
            f"time: {sheet.header[column]!r} should hold {LEAST_SUBJECTS} or more different "
            "numbers or dates. Write dates as 2026-12-31 if the day and the month could be swapped"
        )
    return np.nan_to_num(times, nan=-np.inf)
