"""From a sheet to a table to train on. All problems are named at once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from depthbound import limits
from depthbound.data.labels import TaskName, likely_task
from depthbound.data.reading import dates, screening
from depthbound.data.reading.cells import as_text, categories, is_typed, numbers, rough_numbers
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

USED = Kind.NUMBERS, Kind.CATEGORIES, Kind.DATES
SLIP_SHARE = 0.5  # of a class's rows, below which another spelling of it may be a slip
CLASS_LIKE_SHARE = 0.1  # of the rows, from which a label such as NA may be a class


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


def notes(sheet: Sheet) -> np.ndarray:
    """Marks the rows with text in their first cell alone, such as a footnote."""
    first, *others = sheet.columns
    is_note = np.full(len(first), bool(others) and not is_typed(first))
    for column in others:
        if is_note.any():
            is_note &= (column.isna() | (column == "")).to_numpy()
    return is_note


def _task_of(cells: pd.Series) -> TaskName:
    numeric = rough_numbers(cells).dropna()
    return (
        likely_task(numeric.to_numpy(float)) if 2 * len(numeric) > len(cells) else "classification"
    )


def _classes(sheet: Sheet, column: int, problems: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's index into the classes, and the classes themselves."""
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
        spellings: dict[str | float, int] = {}
        counts = np.bincount(labels)
        for index, own in enumerate(classes):
            plain = loose(own)
            other = spellings.setdefault(rough_number(plain) if is_number(plain) else plain, index)
            fewer, more = sorted(counts[[index, other]])
            if other != index and (
                is_number(plain) or fewer < max(screening.FEW, SLIP_SHARE * more)
            ):
                problems.append(
                    f"{sheet.place((labels == index).argmax(), column)}: {own!r} and "
                    f"{classes[other]!r} may be one class; spell them alike, or more differently"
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
    left_out = {label, *(i for name in ignore for i in sheet.find_all(name) or [sheet.find(name)])}
    return [sheet.find(name) for i, name in enumerate(sheet.header) if i not in left_out]


def _kinds(
    sheet: Sheet, cells: Mapping[int, pd.Series], listed: Sequence[str], are_asked_for: bool
) -> dict[int, Kind]:
    categorical = {
        *map(sheet.find, listed),
        *(i for i in cells if sheet.header[i] in sheet.categorical),
    }
    kinds = {
        i: Kind.CATEGORIES if i in categorical else screening.kind_of(c) for i, c in cells.items()
    }
    if are_asked_for:  # so what is no number is refused, unless it is listed as categories
        return {i: k if k in USED else Kind.NUMBERS for i, k in kinds.items()}
    return kinds


def totals(sheet: Sheet, values: list[np.ndarray], texts: list[pd.Series]) -> list[str]:
    rows = screening.total_rows(values, texts, len(sheet.lines))
    return [f"row {sheet.lines[row]}: looks like a row of totals; delete it" for row in rows]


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
    sheet = whole.rows(_labelled_rows(whole, target, problems) & ~notes(whole))
    if len(sheet.lines) < 2:
        raise DepthboundError(f"{sheet.source}: column {label!r} should label two or more rows")
    cells = {i: sheet.cells(i) for i in _candidates(sheet, target, features, ignore)}
    kinds = _kinds(sheet, cells, categorical, are_asked_for=bool(features))

    numeric, labelled = (
        {i: cells[i] for i in cells if kinds[i] == Kind.NUMBERS},
        sheet.cells(target),
    )
    is_regression = (task or _task_of(labelled)) == "regression"
    values = numbers(sheet, numeric | ({target: labelled} if is_regression else {}), problems)
    texts = [labelled, *(cells[i] for i in cells if i not in numeric)]
    problems += totals(sheet, list(values.values()), texts)
    for row in screening.foreign_rows(list(values.values()), texts):
        problems.insert(
            0, f"row {sheet.lines[row]}: looks like a second header or a note; delete it"
        )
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
    doubts = found.doubts + [
        f"{sheet.header[i]!r} is used, but may number the rows: it is in order, and all different. "
        "If so, add it to 'ignore', and else list the 'features'"
        for i in numeric
        if not features
        and kinds[i] in USED
        and i != found.time
        and screening.may_be_counter(values[i])
    ]
    unlabelled = len(whole.lines) - len(sheet.lines)
    return replace(table, label=sheet.header[target], unlabelled=unlabelled, doubts=doubts)


def _is_unique_identifier(name: str, values: np.ndarray) -> bool:
    is_distinct = len(np.unique(values)) == len(values) >= screening.FEW
    return names_an_identifier(name) and is_distinct and not (values % 1).any()


def values_by_column(sheet: Sheet, table: Table) -> dict[int, np.ndarray]:
    """The values of each column of numbers or categories."""
    named = zip(table.features, table.values.T)
    return {sheet.header.index(name): own for name, own in named if name not in table.dates}


def table_beside(sheet: Sheet, labels: np.ndarray, classes: np.ndarray) -> Table:
    """The table of a data frame and its labels.

    Every column of numbers is used, since the caller chose to pass it.
    """
    problems: list[str] = []
    cells = {i: sheet.cells(i) for i in range(len(sheet.header))}
    kinds = _kinds(sheet, cells, (), are_asked_for=False)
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
    sheet.refuse(problems)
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
        errors={sheet.header[i]: count for i in used if (count := sheet.errors(i))},
    )
