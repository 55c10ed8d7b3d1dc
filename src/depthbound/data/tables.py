"""A user's table as a data set: classes, a fixed test split, and standardised features."""

import unicodedata
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np

from depthbound.data.samples import Samples, Scaling, choose, conflicts
from depthbound.data.sheets import Dialect, Sheet, column_key, is_number, read_sheet, tidy
from depthbound.errors import DepthboundError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?"}
_ROW_NUMBERS = {"id", "index", "row", "#", "no", "no.", "nr", "nr."}


@dataclass(frozen=True)
class Table:
    features: list[str]
    classes: list[str]
    scaling: Scaling
    training: Samples  # standardised, as is `test`
    test: Samples
    conflicts: list[list[int]]  # the file's rows that have equal inputs and different labels
    digest: str  # of the parsed values and the split, whatever the file's spelling

    def facts(self) -> dict:
        """What the archive keeps of a table."""
        return {
            "features": self.features,
            "classes": self.classes,
            "mean": self.scaling.mean.tolist(),
            "scale": self.scaling.scale.tolist(),
            "conflicts": self.conflicts,
        }


def conflict_notice(name: str, groups: list[list[int]]) -> str:
    examples = "; ".join("rows " + ", ".join(map(str, rows[:8])) for rows in groups[:5])
    more = f"; and {len(groups) - 5} more such groups" if len(groups) > 5 else ""
    return (
        f"{name}: equal inputs have different labels, so no depth can separate them: "
        f"{examples}{more}."
    )


def _labels(sheet: Sheet, column: int) -> tuple[list[str], np.ndarray]:
    names = [tidy(cell) for cell in sheet.columns[column]]
    spellings: dict[str | float, str] = {}
    for name in dict.fromkeys(names):
        if name.casefold() in _MISSING:
            raise sheet.fault(names.index(name), column, f"the label is missing (found {name!r})")
        loose = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        meaning = float(loose.replace(",", ".")) if is_number(loose) else loose
        if (other := spellings.setdefault(meaning, name)) != name:
            problem = (
                f"{name!r} and {other!r} may be one class; spell them alike, or more differently"
            )
            raise sheet.fault(names.index(name), column, problem)
    classes, labels = np.unique(np.array(names, object), return_inverse=True)
    if len(classes) < 2:
        raise DepthboundError(
            f"{sheet.path}: the labels should have two or more classes, not only {classes[0]!r}"
        )
    if len(classes) > max(10, len(names) / 2):
        raise DepthboundError(
            f"{sheet.path}: column {sheet.header[column]!r} has {len(classes)} different values in "
            f"{len(names)} rows; 'label' should name a column of classes"
        )
    return classes.tolist(), labels


def _feature_columns(
    sheet: Sheet, label: int, features: list[str] | None, ignore: list[str]
) -> list[int]:
    if features:
        columns = [sheet.find(name) for name in features]
        if len({label, *columns}) <= len(columns):
            raise DepthboundError(f"features: {features} repeats a column or holds the label")
        return columns
    left_out = {label, *map(sheet.find, ignore)}
    columns = [sheet.find(name) for i, name in enumerate(sheet.header) if i not in left_out]
    for column in columns:
        name, cells = sheet.header[column], sheet.columns[column]
        if column_key(name) in _ROW_NUMBERS and len(set(cells)) == len(cells):
            # In a file sorted by class, a row number gives the answer away.
            raise DepthboundError(
                f"{sheet.path}: column {name!r} looks like a row number. "
                "List it under 'ignore', or under 'features' to train on it"
            )
    if not columns:
        raise DepthboundError(f"{sheet.path} has no feature column beside its labels")
    return columns


def read_table(
    path: Path,
    label: str,
    dialect: Dialect,
    features: list[str] | None,
    ignore: list[str],
    test_share: float,
) -> Table:
    sheet = read_sheet(path.expanduser(), [label, *(features or [])], dialect)
    label_column = sheet.find(label)
    columns = _feature_columns(sheet, label_column, features, ignore)
    inputs = sheet.numbers(columns, dialect.decimal) + 0.0  # without negative zeros
    classes, labels = _labels(sheet, label_column)

    sizes = np.bincount(labels)
    test_sizes = np.minimum(np.round(test_share * sizes).astype(int), sizes - 1)
    is_test = choose(labels, test_sizes, np.random.default_rng(0))
    scaling = Scaling.standardising(inputs[~is_test])
    samples = Samples(scaling.apply(inputs), labels)
    return Table(
        features=[sheet.header[column] for column in columns],
        classes=classes,
        scaling=scaling,
        training=samples.take(~is_test),
        test=samples.take(is_test),
        conflicts=[
            [sheet.lines[row] for row in group] for group in conflicts(Samples(inputs, labels))
        ],
        digest=sha256(np.column_stack([inputs, labels, is_test]).tobytes()).hexdigest()[:32],
    )
