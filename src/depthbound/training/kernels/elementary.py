"""The functions that a record's formulas may use, on Lanes and accurate to rounding.

The C library's versions take one number at a time. These are rational functions after a range
reduction, so they stay in vector registers.
"""

import operator
from collections.abc import Callable
from math import log, pi, sqrt, tan
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numpy.polynomial import Polynomial

from depthbound.training.kernels.lanes import (
    Lanes,
    LanesType,
    exponent_of,
    full_like,
    if_less,
    inlined,
    power_of_two,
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
_LOG_2 = log(2)
_LARGEST_EXPONENT = 80.0  # exp saturates here, within the range of single precision


@inlined
def _horner(coefficients: tuple[float, ...], y: Lanes) -> Lanes:
    value = full_like(y, coefficients[0])
    for index in range(1, len(coefficients)):
        value = value * y + coefficients[index]
    return value


@inlined
def _clipped(z: Lanes, size: float) -> Lanes:
    return if_less(size, z, size, if_less(z, -size, -size, z))


@inlined
def _halved(z: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """2^n, p and q, where z = n·ln(2)/2 + x and tanh(x) = p/q."""
    n = np.rint(z * (2 / _LOG_2))
    x = z - n * (_LOG_2 / 2)
    return power_of_two(n), x * _horner(_TANH_P, x * x), _horner(_TANH_Q, x * x)


def _tanh(z: Lanes) -> Lanes:
    # The addition theorem joins tanh(x) to (2^n - 1)/(2^n + 1).
    power, p, q = _halved(_clipped(z, 20.0))
    below, above = power - 1, power + 1
    return (below * q + above * p) / (above * q + below * p)


def _exp(z: Lanes) -> Lanes:
    power, p, q = _halved(0.5 * _clipped(z, _LARGEST_EXPONENT))
    return power * (q + p) / (q - p)


def _log(z: Lanes) -> Lanes:
    # With z = 2^n·m, ln(m) = 2·artanh(x), which is arctan's series in -x².
    n = exponent_of(z * sqrt(2))
    m = z * power_of_two(-n)
    x = (m - 1) / (m + 1)
    return n * _LOG_2 + 2 * x * _horner(_ARCTAN_P, -x * x) / _horner(_ARCTAN_Q, -x * x)


def _arctan(z: Lanes) -> Lanes:
    # Turn the point (1, |z|) back by 0, π/4 or π/2, whichever leaves an angle of at most π/8.
    size, low, high = np.fabs(z), tan(pi / 8), tan(3 * pi / 8)
    turn = if_less(size, low, 0.0, if_less(size, high, pi / 4, pi / 2))
    rise = if_less(size, low, size, if_less(size, high, size - 1, -1.0))
    x = rise / if_less(size, low, 1.0, if_less(size, high, size + 1, size))
    angle = turn + x * _horner(_ARCTAN_P, x * x) / _horner(_ARCTAN_Q, x * x)
    return if_less(z, 0.0, -angle, angle)


def _whole_power(z: Lanes, exponent: int) -> Lanes:
    power = full_like(z, 1.0)
    for _ in range(exponent):
        power *= z
    return power


def _provide(function: Callable, on_lanes: Callable) -> None:
    def choose(*arguments: Any) -> Any:
        is_fractional = function is operator.pow and not isinstance(arguments[1], types.Integer)
        has_lanes = any(isinstance(each, LanesType) for each in arguments)
        return on_lanes if has_lanes and not is_fractional else None

    overload(function, jit_options={"forceinline": True}, strict=False)(choose)


_provide(np.tanh, _tanh)
_provide(np.arctan, _arctan)
_provide(np.exp, _exp)
_provide(np.log, _log)
_provide(np.fmax, lambda left, right: if_less(left, right, right, left))
_provide(np.fmin, lambda left, right: if_less(right, left, right, left))
_provide(np.sign, lambda z: if_less(0.0, z, 1.0, if_less(z, 0.0, -1.0, 0.0)))
_provide(operator.pow, _whole_power)
