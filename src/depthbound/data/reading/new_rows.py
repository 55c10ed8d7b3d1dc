"""From a sheet to rows to predict, read as the training table was."""

import warnings
from collections.abc import Mapping

import numpy as np

from depthbound.data.facts import Facts
from depthbound.data.reading import dates
from depthbound.data.reading.assembly import totals
from depthbound.data.reading.cells import as_text, categories, codes_by_value, is_typed, numbers
from depthbound.data.reading.sheets import Sheet
from depthbound.errors import DepthboundError


def _days(sheet: Sheet, column: int, spelling: str, problems: list[str]) -> np.ndarray:
    """Read dates in the format that alone fits them, or else in the training table's.

    A few other cells count as missing.
    """
    cells = sheet.cells(column)
    fitting = dates.fitting_formats(cells)
    found = dates.days(cells, fitting[0] if len(fitting) == 1 else spelling)
    unread = cells[np.isnan(found)].dropna()
    if len(unread) > (1 - dates.LEAST_READ) * cells.count():
        problems.append(
            f"{sheet.place(unread.index[0], column)}: {unread.iloc[0]!r} is not a date as the "
            "training table has them. Write it as 2026-12-31"
        )
    return found


def _known_categories(
    sheet: Sheet, column: int, known: Mapping[str, int], problems: list[str]
) -> np.ndarray:
    cells, name = sheet.cells(column), sheet.header[column]
    unclear = [value for value, codes in codes_by_value(known).items() if len(codes) > 1]
    for row in np.flatnonzero(cells.isin(unclear))[:1] if is_typed(cells) else ():
        problems.append(
            f"{sheet.place(row, column)}: the number {as_text(cells[row])} could be any of several "
            "codes. Give this column as text"
        )
    found = categories(cells, known)[0]
    if 2 * (unseen := (found == -1)).sum() > cells.count():
        warnings.warn(
            f"{sheet.source}, column {name!r}: {unseen.sum():,} of {cells.count():,} values, "
            f"such as {as_text(cells[unseen.argmax()])!r}, are not in the training table, "
            f"which has {next(iter(known))!r}. The net knows nothing of them",
            stacklevel=2,
        )
    return found


def values_of(sheet: Sheet, facts: Facts, may_have_totals: bool = False) -> np.ndarray:
    """New rows, in the form of `Table.values`. They need no column that was left out."""
    columns = {sheet.find(name): name for name in facts.used}
    if len(columns) < len(facts.used):
        absent = next(name for name in facts.used if name not in sheet.header)
        raise DepthboundError(f"{sheet.source} has no column for the feature {absent!r}")
    problems: list[str] = []
    others = facts.categories.keys() | facts.dates.keys()
    numeric = {i: sheet.cells(i) for i, name in columns.items() if name not in others}
    found = numbers(sheet, numeric, problems)
    if may_have_totals:  # as a file may
        texts = [sheet.cells(i) for i in range(len(sheet.header)) if i not in numeric]
        sheet.refuse(totals(sheet, list(found.values()), texts))
    for i, name in columns.items():
        if name in facts.dates:
            found[i] = _days(sheet, i, facts.dates[name], problems)
        elif name in facts.categories:
            found[i] = _known_categories(sheet, i, facts.categories[name], problems)
    sheet.refuse(problems)
    values = np.zeros((len(sheet.lines), len(facts.features)))
    values[:, np.isin(facts.features, facts.used)] = np.column_stack([found[i] for i in columns])
    return values
