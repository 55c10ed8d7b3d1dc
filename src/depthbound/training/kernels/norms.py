"""A power of any p-norm, smoothed so that it has a gradient everywhere.

With smoothing μ, an entry v counts as √(v² + μ²), and p is at most 1/μ. So the ∞-norm becomes a
log-sum-exp of the entries' logarithms, at the temperature μ. Both errors vanish with μ.
"""

from typing import NamedTuple

import numpy as np

from depthbound.training.kernels.lanes import Lanes, full_like, if_less, jit, largest, total


class Norm(NamedTuple):
    p: float
    s: float
    is_quadratic: bool

    @classmethod
    def of(cls, p: float, s: float) -> "Norm":
        return cls(float(p), float(s), p == s == 2)


@jit
def price(norm: Norm, smoothing: float, squares: Lanes, counts: Lanes) -> float:
    """Return ‖v‖_p^s, and put its derivative in each v² in that square's place.

    `squares` is shaped (block, entry), and each lane of a block counts `counts[block]` times.
    """
    p, (blocks, entries) = min(norm.p, max(2.0, 1 / smoothing)), squares.shape
    peaks = mass = full_like(counts[0], 0.0)
    for block in range(blocks):
        for i in range(entries):  # padding gets the least square, so that it is never the peak
            square = if_less(0.0, counts[block], squares[block, i], 0.0) + smoothing * smoothing
            squares[block, i], peaks = square, np.fmax(peaks, square)
    peak = largest(peaks)  # relative to which no power overflows
    for block in range(blocks):
        for i in range(entries):
            ratio = squares[block, i] * (1 / peak)
            rate = counts[block]  # times ratio^(p/2 - 1)
            if p == 1:
                rate = rate / np.sqrt(ratio)
            elif p != 2:
                rate = rate * np.exp((p / 2 - 1) * np.fmin(np.log(ratio), 0.0))
            squares[block, i], mass = rate, mass + rate * ratio
    whole = total(mass)
    value = np.exp(norm.s * (np.log(peak) / 2 + np.log(whole) / p))
    factor = norm.s * value / (2 * peak * whole)
    for block in range(blocks):
        for i in range(entries):
            squares[block, i] *= factor
    return value
