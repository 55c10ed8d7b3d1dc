"""Check the arrays that Python programs pass in."""

from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from depthbound import limits
from depthbound.data.labels import TaskName, likely_task
from depthbound.errors import DepthboundError


def numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values).astype(float, order="C")
    except (TypeError, ValueError, RuntimeError) as error:  # the last is PyTorch's
        raise DepthboundError(f"{name} should be numbers: {error}") from None
    for index in np.argwhere(~(np.abs(array) <= limits.VALUE))[:1]:
        raise DepthboundError(
            f"{name}{index.tolist()} is {array[tuple(index)]}, not a finite number of size "
            f"{limits.VALUE:g} or less"
        )
    return array


def matrix(values: ArrayLike, name: str) -> np.ndarray:
    array = numbers(values, name)
    if array.ndim != 2 or not array.size:
        raise DepthboundError(f"{name} should be shaped (samples, features), not {array.shape}")
    if len(array) > limits.SAMPLES:
        raise DepthboundError(f"{name} has {len(array):,} rows; the limit is {limits.SAMPLES:,}")
    return array


def column_names(inputs: Any) -> list[str] | None:
    """A data frame's, unless they only count its columns."""
    names = list(getattr(inputs, "columns", ()))
    if names == list(range(len(names))):
        return None
    if len(set(map(str, names))) < len(names):
        raise DepthboundError(f"the columns should have different names, unlike {names}")
    return list(map(str, names))


def labels_and_classes(
    labels: ArrayLike, rows: int, task: TaskName | None
) -> tuple[np.ndarray, np.ndarray]:
    """Indexes into the sorted classes, or real values and no classes."""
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
