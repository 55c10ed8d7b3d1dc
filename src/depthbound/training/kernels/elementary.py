"""tanh and arctan on Lanes, accurate to rounding, and the activations built from them.

The C library's versions take one number at a time. These are rational functions after a range
reduction, so they stay in vector registers.
"""

from collections.abc import Callable
from functools import reduce
from math import log, pi, tan
from typing import Any

import numpy as np
from numba.extending import overload
from numpy.polynomial import Polynomial

from depthbound.model.activations import ACTIVATIONS, Activation
from depthbound.training.kernels.lanes import (
    Lanes,
    LanesType,
    if_less,
    inlined,
    power_of_two,
    spread,
)


def _convergent(numerators: list[int]) -> list[tuple[float, ...]]:
    """P and Q, highest power first, with P(y)/Q(y) = 1/(1 + a_1·y/(3 + a_2·y/(5 + ...)))."""
    upper, lower = Polynomial([1.0]), Polynomial([2.0 * len(numerators) + 1])
    for n, numerator in reversed(list(enumerate(numerators))):
        upper, lower = lower, (2 * n + 1) * lower + Polynomial([0, numerator]) * upper
    return [tuple(part.coef[::-1] / lower.coef[0]) for part in (upper, lower)]


# tanh(x)/x and arctan(x)/x in y = x², from Lambert's and Gauss's continued fractions
_TANH_P, _TANH_Q = _convergent([1] * 5)
_ARCTAN_P, _ARCTAN_Q = _convergent([n * n for n in range(1, 12)])
_HALF_LOG_2 = log(2) / 2


@inlined
def _horner(coefficients: tuple[float, ...], y: Lanes) -> Lanes:
    value = spread(coefficients[0])
    for index in range(1, len(coefficients)):
        value = value * y + coefficients[index]
    return value


def _tanh(z: Lanes) -> Lanes:
    z = if_less(20.0, z, 20.0, if_less(z, -20.0, -20.0, z))
    # With z = n·ln(2)/2 + x, the addition theorem joins tanh(x) to (2^n - 1)/(2^n + 1).
    n = np.rint(z * (1 / _HALF_LOG_2))
    x = z - n * _HALF_LOG_2
    p, q = x * _horner(_TANH_P, x * x), _horner(_TANH_Q, x * x)
    below, above = power_of_two(n) - 1, power_of_two(n) + 1
    return (below * q + above * p) / (above * q + below * p)


def _arctan(z: Lanes) -> Lanes:
    # Turn the point (1, |z|) back by 0, π/4 or π/2, whichever leaves an angle of at most π/8.
    size, low, high = abs(z), tan(pi / 8), tan(3 * pi / 8)
    turn = if_less(size, low, 0.0, if_less(size, high, pi / 4, pi / 2))
    rise = if_less(size, low, size, if_less(size, high, size - 1, -1.0))
    x = rise / if_less(size, low, 1.0, if_less(size, high, size + 1, size))
    angle = turn + x * _horner(_ARCTAN_P, x * x) / _horner(_ARCTAN_Q, x * x)
    return if_less(z, 0.0, -angle, angle)


def _provide(function: Callable, on_lanes: Callable) -> None:
    @overload(function, jit_options={"forceinline": True}, strict=False)
    def _choose(z: Any) -> Any:
        return on_lanes if isinstance(z, LanesType) else None


_provide(np.tanh, _tanh)
_provide(np.arctan, _arctan)


@inlined
def _identity(index: int, z: Lanes) -> tuple[Lanes, Lanes]:
    return z, spread(1.0)


def _with_activation(others: Callable, entry: tuple[int, Activation]) -> Callable:
    own_index, record = entry
    value_of, slope_of = map(inlined, (record.value, record.slope))

    @inlined
    def activate(index: int, z: Lanes) -> tuple[Lanes, Lanes]:
        if index != own_index:
            return others(index, z)
        value = value_of(np, z)
        return value, slope_of(z, value)

    return activate


# activate(index, z) gives σ and σ'. The index is a run-time value: one compilation serves all.
activate: Any = reduce(_with_activation, enumerate(ACTIVATIONS.values()), _identity)
