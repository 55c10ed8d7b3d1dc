"""A user's table as it was read."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Table:
    label: str
    features: list[str]
    categories: dict[str, list[str]]  # of the features that have them
    values: np.ndarray  # (rows, features): a number or the index of a category, NaN if missing
    labels: np.ndarray  # indexes into `classes`, or real values
    classes: list[str]  # in the order of their first rows; none for real values
    lines: np.ndarray  # each row's number in the file
    left_out: dict[str, str]  # the other columns, and why
    unlabelled: int  # rows that were left out, for having no label or nothing else

    @property
    def is_categorical(self) -> np.ndarray:
        return np.array([name in self.categories for name in self.features])


def unnamed(features: int) -> list[str]:
    return [f"x{number}" for number in range(features)]
