"""Users' labels, and the indexes or standardised values that a net sees in their place."""

from typing import Literal, NamedTuple

import numpy as np

TaskName = Literal["classification", "regression"]

FEW_VALUES, SOME_VALUES, MANY_VALUES = 10, 20, 200
RARE = 3  # rows, below which a value is more likely the tail of a quantity than a class


class Labelling(NamedTuple):
    classes: np.ndarray  # none for real values
    mean: float = 0.0
    scale: float = 1.0

    @classmethod
    def standardising(cls, values: np.ndarray) -> "Labelling":
        return cls(np.empty(0, object), float(values.mean()), float(values.std()) or 1.0)

    def encode(self, labels: np.ndarray) -> np.ndarray:
        """Indexes of classes pass as they are."""
        return labels if len(self.classes) else (labels - self.mean) / self.scale

    def decode(self, predictions: np.ndarray) -> np.ndarray:
        if len(self.classes):
            return self.classes[predictions]
        return predictions * self.scale + self.mean


def likely_task(values: np.ndarray) -> TaskName:
    """Whether numeric labels look like the codes of classes, or like a measured quantity."""
    distinct, counts = np.unique(values, return_counts=True)
    if (distinct % 1).any():
        is_quantity = len(distinct) > min(FEW_VALUES, max(2, len(values) / 2))
    else:
        is_quantity = len(distinct) > np.clip(len(values) / 2, FEW_VALUES, MANY_VALUES) or (
            len(distinct) > SOME_VALUES and counts.min() < RARE
        )
    return "regression" if is_quantity else "classification"
