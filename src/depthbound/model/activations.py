"""One record per activation. NumPy, CasADi and the Numba kernels all evaluate these formulas."""

from collections.abc import Callable
from functools import lru_cache
from math import inf, pi
from typing import Any, NamedTuple

import numpy as np

# Where a formula is checked. None is a round number, where it may have a kink.
POINTS = np.sinh(np.linspace(-4.1, 4.1, 4000))


class Activation(NamedTuple):
    """A σ with σ(0) = 0.

    The formulas may use arithmetic, and the sqrt, exp, log, tanh, arctan, fabs, fmax, fmin and
    sign of `math`, which is numpy or casadi.
    """

    value: Callable[[Any, Any], Any]  # σ from `math` and z
    slope: Callable[[Any, Any, Any], Any]  # σ' from `math`, z and σ
    reach: float = inf  # sup |σ|
    is_odd_and_rising: bool = False
    has_kinks: bool = False
    is_never_negative: bool = False

    @property
    @lru_cache(maxsize=64)  # noqa: B019 (it keeps only a few records alive)
    def is_1_lipschitz(self) -> bool:
        """Whether the slope is at most 1 in size, as the path quantities need."""
        return bool(np.abs(self.slope(np, POINTS, self.value(np, POINTS))).max() <= 1 + 1e-9)


ACTIVATIONS = {
    "tanh": Activation(
        value=lambda math, z: math.tanh(z),
        slope=lambda math, z, value: 1 - value * value,
        reach=1.0,
        is_odd_and_rising=True,
    ),
    "arctan": Activation(
        value=lambda math, z: math.arctan(z),
        slope=lambda math, z, value: 1 / (1 + z * z),
        reach=pi / 2,
        is_odd_and_rising=True,
    ),
    "relu": Activation(
        value=lambda math, z: math.fmax(z, 0),
        slope=lambda math, z, value: math.sign(value),
        has_kinks=True,
        is_never_negative=True,
    ),
}
