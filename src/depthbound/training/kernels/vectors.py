"""Vector operations as plain loops, whose rounding does not depend on a BLAS or its threads."""

import numpy as np

from depthbound.training.kernels.lanes import inlined, reordered


@reordered
def dot(left: np.ndarray, right: np.ndarray) -> float:
    result = left.dtype.type(0)
    for i in range(len(left)):
        result += left[i] * right[i]
    return result


@inlined
def assign(vector: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(vector)):
        vector[i] = values[i]


@inlined
def add_scaled(vector: np.ndarray, factor: float, step: np.ndarray) -> None:
    for i in range(len(vector)):
        vector[i] += factor * step[i]
