"""From a sheet to a table to train on, or to rows to predict. All problems are named at once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from depthbound import limits
from depthbound.data.facts import Facts
from depthbound.data.labels import TaskName, likely_task
from depthbound.data.reading import dates, screening
from depthbound.data.reading.cells import are_numbers, as_text, categories, is_typed, numbers
from depthbound.data.reading.dependence import (
    checked_times,
    dependence_in,
    names_an_identifier,
    subjects_of,
)
from depthbound.data.reading.dialect import is_number, loose, rough_number
from depthbound.data.reading.screening import Kind
from depthbound.data.reading.sheets import Sheet
from depthbound.data.tables import Table
from depthbound.errors import DepthboundError

LISTED_PROBLEMS = 20
USED = Kind.NUMBERS, Kind.CATEGORIES, Kind.DATES
CLASS_LIKE_SHARE = 0.1  # of the rows, from which a label such as NA may be a class


def _refuse(sheet: Sheet, problems: list[str]) -> None:
    if len(problems) == 1:
        raise DepthboundError(f"{sheet.source}, {problems[0]}")
    if problems:
        lines = [f"{sheet.source} has {len(problems)} problems:", *problems[:LISTED_PROBLEMS]]
        raise DepthboundError(
            "\n  ".join(lines + (["and more"] if len(problems) > LISTED_PROBLEMS else []))
        )


def _labelled_rows(sheet: Sheet, column: int, problems: list[str]) -> np.ndarray:
    cells = sheet.cells(column)
    if sheet.dialect.missing is None and not is_typed(cells):
        written, names = sheet.columns[column].str.strip(), cells.dropna().unique()
        for word, count in written[cells.isna() & (written != "")].value_counts().items():
            is_code = all(len(name) == len(word) and name.isupper() for name in names)
            is_common = count >= max(2, CLASS_LIKE_SHARE * len(cells))
            if (is_code or is_common) and not all(map(is_number, names)):
                problems.append(
                    f"{sheet.place((written == word).idxmax(), column)}: {word!r}, the label of "
                    f"{count:,} rows, may be a class or a missing value. Set 'missing: []' to "
                    f"read it as a class, or 'missing: [\"{word}\"]' to leave those rows out"
                )
                return (written != "").to_numpy()
    return cells.notna().to_numpy()


def _notes(sheet: Sheet) -> np.ndarray:
    """Marks the rows with text in their first cell alone, such as a footnote."""
    first, *others = sheet.columns
    is_note = np.full(len(first), bool(others) and not is_typed(first))
    for column in others:
        if is_note.any():
            is_note &= (column.isna() | (column == "")).to_numpy()
    return is_note


def _task_of(cells: pd.Series) -> TaskName:
    numeric = cells[are_numbers(cells)]
    if 2 * len(numeric) <= len(cells):
        return "classification"
    return likely_task((numeric if is_typed(cells) else numeric.map(rough_number)).to_numpy(float))


def _classes(sheet: Sheet, column: int, problems: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's index into the classes, and those."""
    codes, written = pd.factorize(sheet.cells(column).fillna(sheet.columns[column]))
    merged, classes = pd.factorize(np.array(list(map(as_text, written)), object))
    labels, name = merged[codes], sheet.header[column]
    if len(classes) < 2:
        problems.append(
            f"column {name!r}: should have two or more classes, not only {classes[0]!r}"
        )
    elif len(classes) > min(limits.CLASSES, max(screening.FEW, len(labels) / 2)):
        problems.append(
            f"column {name!r}: has {len(classes):,} different values in {len(labels):,} rows. "
            "'label' should name a column of classes, or of numbers with 'task: regression'"
        )
    else:
        spellings: dict[str | float, str] = {}
        for index, own in enumerate(classes):
            plain = loose(own)
            other = spellings.setdefault(rough_number(plain) if is_number(plain) else plain, own)
            if other != own:
                problems.append(
                    f"{sheet.place((labels == index).argmax(), column)}: {own!r} and {other!r} may "
                    "be one class; spell them alike, or more differently"
                )
    return labels, classes


def _candidates(
    sheet: Sheet, label: int, features: Sequence[str] | None, ignore: Sequence[str]
) -> list[int]:
    if features:
        columns = [sheet.find(name) for name in features]
        if len({label, *columns}) <= len(columns):
            raise DepthboundError(f"features: {features} repeats a column or holds the label")
        return columns
    left_out = {label, *map(sheet.find, ignore)}
    return [sheet.find(name) for i, name in enumerate(sheet.header) if i not in left_out]


def _kinds(
    cells: Mapping[int, pd.Series], categorical: set[int], are_asked_for: bool
) -> dict[int, Kind]:
    kinds = {
        i: Kind.CATEGORIES if i in categorical else screening.kind_of(c) for i, c in cells.items()
    }
    if are_asked_for:  # so what is no number is refused, unless it is listed as categories
        return {i: k if k in USED else Kind.NUMBERS for i, k in kinds.items()}
    return kinds


def table_of(
    whole: Sheet,
    label: str,
    task: TaskName | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    group: str | None = None,
    time: str | None = None,
) -> Table:
    problems: list[str] = []
    target = whole.find(label)
    sheet = whole.rows(_labelled_rows(whole, target, problems) & ~_notes(whole))
    if len(sheet.lines) < 2:
        raise DepthboundError(f"{sheet.source}: column {label!r} should label two or more rows")
    cells = {i: sheet.cells(i) for i in _candidates(sheet, target, features, ignore)}
    kinds = _kinds(cells, set(map(sheet.find, categorical)), are_asked_for=bool(features))

    numeric, labelled = (
        {i: cells[i] for i in cells if kinds[i] == Kind.NUMBERS},
        sheet.cells(target),
    )
    is_regression = (task or _task_of(labelled)) == "regression"
    values = numbers(sheet, numeric | ({target: labelled} if is_regression else {}), problems)
    texts = [labelled, *(cells[i] for i in cells if i not in numeric)]
    for row in screening.total_rows(list(values.values()), texts, len(sheet.lines)):
        problems.append(f"row {sheet.lines[row]}: looks like a row of totals; delete it")
    labels, classes = (
        (values.pop(target), np.empty(0, object))
        if is_regression
        else _classes(sheet, target, problems)
    )
    if is_regression and not np.ptp(labels):
        problems.append(f"column {label!r}: has the same value in every row")

    for i in numeric:
        if not features and screening.is_counter(sheet.header[i], values[i]):
            kinds[i] = Kind.COUNTER
        elif not features and _is_unique_identifier(sheet.header[i], values[i]):
            kinds[i] = Kind.IDENTIFIER
    ignored = dict.fromkeys(set(range(len(sheet.header))) - {target, *kinds}, Kind.IGNORED)
    table = _assembled(sheet, kinds | ignored, values, labels, classes, problems)
    others = [i for i in range(len(sheet.header)) if i != target]
    found = dependence_in(sheet, others, values_by_column(sheet, table), group, time)
    if target in (found.group, found.time):
        raise DepthboundError(f"{label!r} is the label, and cannot be the group or the time too")
    if found.group is not None:
        name = sheet.header[found.group]
        table = replace(table, group=name, subjects=subjects_of(sheet, found.group))
        if not features and (found.is_identifier or name in table.categories):
            table = table.without(name, Kind.IDENTIFIER)  # a new subject's would be unseen
    if found.time is not None:
        table = replace(
            table, time=sheet.header[found.time], times=checked_times(sheet, found.time)
        )
    unlabelled = len(whole.lines) - len(sheet.lines)
    return replace(table, label=sheet.header[target], unlabelled=unlabelled, doubts=found.doubts)


def _is_unique_identifier(name: str, values: np.ndarray) -> bool:
    is_distinct = len(np.unique(values)) == len(values) >= screening.FEW
    return names_an_identifier(name) and is_distinct and not (values % 1).any()


def values_by_column(sheet: Sheet, table: Table) -> dict[int, np.ndarray]:
    """Of the numbers and the categories."""
    named = zip(table.features, table.values.T)
    return {sheet.header.index(name): own for name, own in named if name not in table.dates}


def table_beside(
    sheet: Sheet, labels: np.ndarray, classes: np.ndarray, categorical: set[int]
) -> Table:
    """A data frame and its labels. Whoever passes a column of numbers means it to be used."""
    problems: list[str] = []
    cells = {i: sheet.cells(i) for i in range(len(sheet.header))}
    kinds = _kinds(cells, categorical, are_asked_for=False)
    values = numbers(sheet, {i: cells[i] for i in cells if kinds[i] == Kind.NUMBERS}, problems)
    return _assembled(sheet, kinds, values, labels, classes, problems)


def _assembled(
    sheet: Sheet,
    kinds: dict[int, Kind],
    values: dict[int, np.ndarray],
    labels: np.ndarray,
    classes: np.ndarray,
    problems: list[str],
) -> Table:
    formats = {}
    for i in [i for i, kind in kinds.items() if kind == Kind.DATES]:
        if spelling := dates.format_of(sheet.cells(i)):
            values[i], formats[sheet.header[i]] = dates.days(sheet.cells(i), spelling), spelling
        else:
            kinds[i] = Kind.UNREAD_DATES
    used = [i for i, kind in kinds.items() if kind in USED]
    left_out = {sheet.header[i]: str(kinds[i]) for i in sorted(kinds.keys() - set(used))}
    if not 0 < len(used) <= limits.FEATURES:
        reasons = "".join(f"; {name!r} is {why}" for name, why in list(left_out.items())[:5])
        problems.append(
            f"the features: there should be 1 to {limits.FEATURES:,}, not {len(used):,}{reasons}. "
            "Choose them with 'features' or 'ignore'"
        )
    _refuse(sheet, problems)
    spellings = {}
    for i in used:
        if kinds[i] == Kind.CATEGORIES:
            values[i], spellings[sheet.header[i]] = categories(sheet.cells(i))
    return Table(
        [sheet.header[i] for i in used],
        np.column_stack([values[i] for i in used]),
        labels,
        classes,
        categories=spellings,
        missing=sheet.dialect.missing,
        lines=sheet.lines,
        left_out=left_out,
        dates=formats,
    )


def _days(sheet: Sheet, column: int, spelling: str, problems: list[str]) -> np.ndarray:
    """A few cells that are no dates count as missing, as they did in training."""
    cells = sheet.cells(column)
    found = dates.days(cells, spelling)
    unread = cells[np.isnan(found)].dropna()
    if len(unread) > (1 - dates.LEAST_READ) * cells.count():
        problems.append(
            f"{sheet.place(unread.index[0], column)}: {unread.iloc[0]!r} is not a date as the "
            "training table has them. Write it as 2026-12-31"
        )
    return found


def values_of(sheet: Sheet, facts: Facts) -> np.ndarray:
    """New rows, in the form of `Table.values`. They need no column that was left out."""
    columns = {sheet.find(name): name for name in facts.used}
    if len(columns) < len(facts.used):
        absent = next(name for name in facts.used if name not in sheet.header)
        raise DepthboundError(f"{sheet.source} has no column of its own for {absent!r}")
    problems: list[str] = []
    others = facts.categories.keys() | facts.dates.keys()
    numeric = {i: sheet.cells(i) for i, name in columns.items() if name not in others}
    found = numbers(sheet, numeric, problems)
    for i, name in columns.items():
        if name in facts.dates:
            found[i] = _days(sheet, i, facts.dates[name], problems)
        elif name in facts.categories:
            found[i] = categories(sheet.cells(i), facts.categories[name])[0]
    _refuse(sheet, problems)
    values = np.zeros((len(sheet.lines), len(facts.features)))
    values[:, np.isin(facts.features, facts.used)] = np.column_stack([found[i] for i in columns])
    return values
