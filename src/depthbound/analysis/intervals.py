"""Arithmetic on arrays of intervals, in which every result is rounded outwards.

This module can stand for `math` in a formula, which then bounds its value over whole intervals.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

ROUNDING = 2.0**-49  # 8 units in the last place, which covers NumPy's functions too
TINY = 1e-290  # covers what underflows


class Interval:
    __array_ufunc__ = None  # so that an array times an interval comes to us

    def __init__(self, low: Any, high: Any) -> None:
        self.low, self.high = low, high

    def __getitem__(self, index: Any) -> "Interval":
        return Interval(self.low[index], self.high[index])

    @property
    def size(self) -> np.ndarray:
        """The largest absolute value."""
        return np.maximum(-self.low, self.high)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __add__(self, other: Any) -> "Interval":
        other = of(other)
        return outwards(self.low + other.low, self.high + other.high)

    def __sub__(self, other: Any) -> "Interval":
        return self + -of(other)

    def __rsub__(self, other: Any) -> "Interval":
        return -self + other

    def __mul__(self, other: Any) -> "Interval":
        if other is self:
            return self**2
        if not isinstance(other, Interval):
            one, two = self.low * other, self.high * other
            return outwards(np.minimum(one, two), np.maximum(one, two))
        a, b, c, d = (x * y for x in (self.low, self.high) for y in (other.low, other.high))
        least, most = np.minimum, np.maximum
        return outwards(least(least(a, b), least(c, d)), most(most(a, b), most(c, d)))

    __radd__, __rmul__ = __add__, __mul__

    def __rtruediv__(self, other: Any) -> "Interval":
        has_zero = (self.low <= 0) & (self.high >= 0)
        low, high = (
            np.where(has_zero, -np.inf, 1 / self.high),
            np.where(has_zero, np.inf, 1 / self.low),
        )
        return outwards(low, high) * other

    def __truediv__(self, other: Any) -> "Interval":
        return self * (1 / of(other))

    def __pow__(self, power: int) -> "Interval":
        base = self if power % 2 else fabs(self)
        return outwards(base.low**power, base.high**power)

    def _centre_and_radius(self, terms: int) -> tuple[np.ndarray, np.ndarray]:
        """Widened by the rounding error of a sum of so many products."""
        allowance = (terms + 2) * ROUNDING * self.size + TINY
        return (self.high + self.low) / 2, (self.high - self.low) / 2 + allowance

    def __rmatmul__(self, matrix: np.ndarray) -> "Interval":
        """Along the first axis."""
        centre, radius = self._centre_and_radius(len(self.low))
        centre, radius = np.tensordot(matrix, centre, 1), np.tensordot(np.abs(matrix), radius, 1)
        return Interval(centre - radius, centre + radius)

    def __matmul__(self, other: "Interval") -> "Interval":
        """Of two stacks of matrices, which lie along the last axis."""
        product = partial(np.einsum, "ikn,kjn->ijn")
        centre, radius = self._centre_and_radius(terms := len(other.low))
        other_centre, other_radius = other._centre_and_radius(terms)
        spread = product(np.abs(centre) + radius, other_radius) + product(
            radius, np.abs(other_centre)
        )
        centre = product(centre, other_centre)
        return Interval(centre - spread, centre + spread)


def of(value: Any) -> Interval:
    return value if isinstance(value, Interval) else Interval(np.asarray(value), np.asarray(value))


def outwards(low: Any, high: Any) -> Interval:
    return Interval(low - (ROUNDING * np.abs(low) + TINY), high + (ROUNDING * np.abs(high) + TINY))


def _rising(function: Callable) -> Callable[[Any], Interval]:
    return lambda value: outwards(function(of(value).low), function(of(value).high))


sqrt, exp, log, tanh, arctan = map(_rising, (np.sqrt, np.exp, np.log, np.tanh, np.arctan))


def sign(value: Interval) -> Interval:
    return Interval(np.sign(value.low), np.sign(value.high))


def fmax(one: Any, other: Any) -> Interval:
    one, other = of(one), of(other)
    return Interval(np.maximum(one.low, other.low), np.maximum(one.high, other.high))


def fmin(one: Any, other: Any) -> Interval:
    return -fmax(-of(one), -of(other))


def fabs(value: Interval) -> Interval:
    return Interval(np.maximum(np.maximum(value.low, -value.high), 0), value.size)


def stack(parts: list[Interval]) -> Interval:
    return Interval(np.stack([part.low for part in parts]), np.stack([part.high for part in parts]))
