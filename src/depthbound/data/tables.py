"""A user's table as it was read."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Table:
    features: list[str]
    values: np.ndarray  # (rows, features): a number or the index of a category, NaN if missing
    labels: np.ndarray  # indexes into `classes`, or real values
    classes: np.ndarray  # none for real values
    label: str = ""
    categories: dict[str, dict[str, int]] = field(default_factory=dict)  # each spelling's index
    missing: list[str] | None = None  # the spellings of no value, if they are not the usual ones
    lines: np.ndarray = field(default_factory=lambda: np.empty(0))  # each row's number in the file
    left_out: dict[str, str] = field(default_factory=dict)  # the other columns, and why
    unlabelled: int = 0  # rows that were left out, for having no label or nothing else

    @property
    def has_classes(self) -> bool:
        return len(self.classes) > 0

    @property
    def is_categorical(self) -> np.ndarray:
        return np.array([name in self.categories for name in self.features])


def unnamed(features: int) -> list[str]:
    return [f"x{number}" for number in range(features)]
