"""One record per activation. NumPy, CasADi and the Numba kernels all evaluate these formulas."""

from collections.abc import Callable
from math import pi
from typing import Any, NamedTuple


class Activation(NamedTuple):
    """A 1-Lipschitz σ with σ(0) = 0, from arithmetic and the sqrt, tanh and arctan of `math`."""

    value: Callable[[Any, Any], Any]  # σ from `math`, which is numpy or casadi, and z
    slope: Callable[[Any, Any], Any]  # σ' from z and σ
    reach: float  # sup |σ|


ACTIVATIONS = {
    "tanh": Activation(
        value=lambda math, z: math.tanh(z),
        slope=lambda z, value: 1 - value * value,
        reach=1.0,
    ),
    "arctan": Activation(
        value=lambda math, z: math.arctan(z),
        slope=lambda z, value: 1 / (1 + z * z),
        reach=pi / 2,
    ),
}
