"""All that an optimiser knows of what it minimises."""

from typing import Any, Protocol

import numpy as np
from numba.extending import overload

from depthbound.training.kernels.lanes import HELPER, inlined

ROUNDING = 1e-13  # relative changes of a value below this are noise
_WITHOUT_SIGN = 2**63 - 1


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
    bits, entries = 0, gradient.view(np.int64)  # as integers, sizes compare in vector instructions
    for i in range(len(entries)):
        bits = max(bits, entries[i] & _WITHOUT_SIGN)
    return np.int64(bits).view(np.float64) / max(1.0, value) if np.isfinite(value) else np.inf
