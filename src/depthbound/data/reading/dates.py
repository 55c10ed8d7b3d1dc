"""Dates, with or without a time, as days since 1970. A time zone is left out."""

import numpy as np
import pandas as pd

ISO = "%Y-%m-%d"
FORMATS = (
    *(ISO, "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%Y-%b-%d"),
    *("%d-%m-%y", "%m-%d-%y", "%d-%b-%y", "%y-%m-%d"),
)
LEAST_READ = 0.95  # the share of a column's cells that must be dates
IN_ORDER = 0.95  # the share of the changes from row to row that must go one way
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_RESPELLINGS = {
    rf"(?i)^(\d\d?)\.? {_MONTH},? (\d{{4}})": r"\1-\2-\3",
    rf"(?i)^{_MONTH} (\d\d?),? (\d{{4}})": r"\2-\1-\3",
    r"^((?:19|20)\d\d-(?:0\d|1[0-2]))$": r"\1-01",  # a month
    r"(\d)T(\d)": r"\1 \2",
}
_DATE = (
    r"(\d{1,4}[-/.](\d\d?|[A-Za-z]{3})[-/.]\d{2,4}|\d{4}[-/.]\d\d?[-/.]\d)( .*)?"
    r"|\d\d?:\d\d(:\d\d)?(\W.*)?"
)
_CLOCK = r"(?i)^(\d+):(\d+)(?::(\d+(?:\.\d+)?))?\s*([ap]m)?"


def _respelt(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    for pattern, form in _RESPELLINGS.items():
        text = text.str.replace(pattern, form, regex=True)
    return text


def look_like_dates(cells: pd.Series) -> pd.Series:
    """Whether the cells look like dates, or like times of the day."""
    return _respelt(cells).str.fullmatch(_DATE)


def _parts(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    text = _respelt(cells)
    date = text.str.replace(r"\s.*", "", regex=True).str.replace(r"[/.]", "-", regex=True)
    return date, text.str.replace(r"^\S*\s*", "", regex=True)


def _whole_days(dates: pd.Series, spelling: str) -> np.ndarray:
    codes, distinct = pd.factorize(dates)
    parsed = pd.to_datetime(distinct, format=spelling, errors="coerce")
    return np.append((parsed - pd.Timestamp(0).as_unit("s")).days.to_numpy(float), np.nan)[codes]


def _share_of_day(clocks: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(clocks)
    parts = pd.Series(distinct, dtype="str").str.extract(_CLOCK)
    hours, minutes, seconds = parts[[0, 1, 2]].astype(float).fillna(0).to_numpy().T
    hours = np.where(parts[3].isna(), hours, hours % 12 + 12 * (parts[3].str.lower() == "pm"))
    return np.append(hours / 24 + minutes / 1440 + seconds / 86_400, 0)[codes]


def days(cells: pd.Series, spelling: str) -> np.ndarray:
    """NaN where a cell is no date, either in this format or in ISO's."""
    dates, clocks = _parts(cells)
    whole = _whole_days(dates, spelling)
    return np.where(np.isnan(whole), _whole_days(dates, ISO), whole) + _share_of_day(clocks)


def is_in_order(values: np.ndarray) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return bool(max(rises, falls) > IN_ORDER * (rises + falls))


def fitting_formats(cells: pd.Series) -> list[str]:
    dates = _parts(cells.dropna())[0]
    counts = {spelling: np.isfinite(_whole_days(dates, spelling)).sum() for spelling in FORMATS}
    most = max(*counts.values(), LEAST_READ * len(dates), 1)
    return [spelling for spelling in FORMATS if counts[spelling] == most]


def format_of(cells: pd.Series) -> str | None:
    """The dates' format, if only one fits or only one puts the rows in order. Otherwise None."""
    if len(fitting := fitting_formats(cells)) > 1:
        fitting = [spelling for spelling in fitting if is_in_order(days(cells, spelling))]
    return fitting[0] if fitting else None
