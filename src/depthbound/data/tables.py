"""A user's table as it was read."""

from dataclasses import dataclass, field, replace

import numpy as np


@dataclass(frozen=True)
class Table:
    features: list[str]
    values: np.ndarray  # (rows, features): numbers, days or indexes of categories, or NaN
    labels: np.ndarray  # indexes into `classes`, or real values
    classes: np.ndarray  # none for real values
    label: str = ""
    categories: dict[str, dict[str, int]] = field(default_factory=dict)  # each spelling's index
    missing: list[str] | None = None  # the spellings of no value, if they are not the usual ones
    lines: np.ndarray = field(default_factory=lambda: np.empty(0))  # each row's number in the file
    left_out: dict[str, str] = field(default_factory=dict)  # the other columns, and why
    unlabelled: int = 0  # rows that were left out, for having no label or nothing else
    dates: dict[str, str] = field(default_factory=dict)  # the features that are, and their formats
    errors: dict[str, int] = field(default_factory=dict)  # cells with a spreadsheet's error
    group: str = ""  # the column of `subjects`
    time: str = ""  # and that of `times`
    subjects: np.ndarray | None = None
    times: np.ndarray | None = None
    doubts: list[str] = field(default_factory=list)  # about columns that may be one of those two

    @property
    def has_classes(self) -> bool:
        return len(self.classes) > 0

    @property
    def is_categorical(self) -> np.ndarray:
        return np.array([name in self.categories for name in self.features])

    @property
    def is_date(self) -> np.ndarray:
        return np.array([name in self.dates for name in self.features])

    def without(self, feature: str, why: str) -> "Table":
        """The table without this column.

        It stays as it is if the column is no feature, or the only one.
        """
        kept = [name != feature for name in self.features]
        if all(kept) or not any(kept):
            return self
        return replace(
            self,
            features=[name for name in self.features if name != feature],
            values=np.ascontiguousarray(self.values[:, kept]),
            categories={name: own for name, own in self.categories.items() if name != feature},
            left_out=self.left_out | {feature: str(why)},
        )


def unnamed(features: int) -> list[str]:
    return [f"x{number}" for number in range(features)]
