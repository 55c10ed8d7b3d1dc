"""Vector operations as plain loops, whose rounding does not depend on a BLAS or its threads."""

import numpy as np

from depthbound.training.kernels.lanes import inlined, reordered

ROUNDING = 1e-13  # relative changes of the objective below this are noise


@reordered
def dot(left: np.ndarray, right: np.ndarray) -> float:
    result = 0.0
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


@inlined
def stationarity(objective: float, gradient: np.ndarray) -> float:
    """The largest gradient entry over max(1, J)."""
    largest = 0.0
    for i in range(len(gradient)):
        largest = max(largest, abs(gradient[i]))
    return largest / max(1.0, objective)
