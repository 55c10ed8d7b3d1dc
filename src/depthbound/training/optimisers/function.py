"""All that an optimiser knows of what it minimises."""

from typing import Any, Protocol

import numpy as np
from numba.extending import overload

from depthbound.training.kernels.lanes import HELPER, inlined

ROUNDING = 1e-13  # relative changes of a value below this are noise


class Function(Protocol):
    """A NamedTuple with this method, which Numba must be able to compile."""

    def value_and_gradient(self, point: np.ndarray, gradient: np.ndarray) -> float:
        """Return the value at `point`, which is never negative, and write the gradient."""


def value_and_gradient(function: Function, point: np.ndarray, gradient: np.ndarray) -> Any:
    """Calls the function's method, which compiled code cannot look up by itself."""


@overload(value_and_gradient, jit_options=HELPER, inline="always", strict=False)
def _method_of(function: Any, point: Any, gradient: Any) -> Any:
    return function.instance_class.value_and_gradient


@inlined
def stationarity(value: float, gradient: np.ndarray) -> float:
    """The largest gradient entry over max(1, value), or infinity if the value is not finite."""
    largest = 0.0
    for i in range(len(gradient)):
        largest = max(largest, abs(gradient[i]))
    return largest / max(1.0, value) if np.isfinite(value) else np.inf
