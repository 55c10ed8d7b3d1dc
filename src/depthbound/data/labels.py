"""Users' labels, and the indexes or standardised values that a net sees in their place."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from depthbound import limits
from depthbound.data.samples import numbers
from depthbound.errors import DepthboundError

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
        """Standardise real values. Indexes of classes stay as they are."""
        return labels if len(self.classes) else (labels - self.mean) / self.scale

    def of_labels(self, labels: np.ndarray) -> np.ndarray:
        """Encode the labels as the user gave them. The classes must be sorted."""
        if not len(self.classes):
            return self.encode(numbers(labels, "labels"))
        for label in labels[~np.isin(labels, self.classes)][:1]:
            raise DepthboundError(f"the label {label} is not one of {self.classes.tolist()}")
        return np.searchsorted(self.classes, labels)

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


def labels_and_classes(
    labels: ArrayLike, rows: int, task: TaskName | None
) -> tuple[np.ndarray, np.ndarray]:
    """Indexes into the sorted classes, or real values and no classes."""
    if hasattr(labels, "detach"):
        labels = numbers(labels, "labels") if labels.is_floating_point() else labels.cpu()  # type: ignore[union-attr]
    names = np.asarray(labels)
    if names.shape != (rows,):
        raise DepthboundError(
            f"labels should have one entry for each of the {rows} inputs, not shape {names.shape}"
        )
    if task not in (None, *get_args(TaskName)):
        raise DepthboundError(f"task should be one of {get_args(TaskName)}, not {task!r}")
    # Among text in a list, NumPy would spell a NaN as one more name.
    for row, label in enumerate(np.asarray(labels, object)):
        if label is None or str(label != label) != "False":
            raise DepthboundError(f"labels[{row}] is {label}, but there should be no NaN or None")
    if names.dtype == object and not any(isinstance(label, str) for label in names):
        names = np.array(names.tolist())
    if not task and names.dtype.kind in "iuf":
        task = likely_task(numbers(names, "labels"))
    if task == "regression":
        return numbers(names, "labels"), np.empty(0, object)
    try:
        classes, indexes = np.unique(names, return_inverse=True)
    except TypeError:
        raise DepthboundError("labels should be all text or all numbers") from None
    if not 2 <= len(classes) <= limits.CLASSES:
        found = f"{len(classes):,}" if len(classes) > 1 else f"one class, {classes[0]}"
        raise DepthboundError(
            f"labels should hold two or more classes, and at most {limits.CLASSES:,}, not {found}"
        )
    return indexes, classes
