"""The tightest exponential envelope βρ^k over a net's stage costs."""

from collections.abc import Iterable
from itertools import pairwise
from math import exp, log, log1p
from typing import NamedTuple


class Envelope(NamedTuple):
    beta: float
    rho: float

    @property
    def total(self) -> float:
        """Σ βρ^k over all k."""
        return self.beta / (1 - self.rho)


def _upper_hull(points: list[tuple[int, float]]) -> list[tuple[int, float]]:
    hull: list[tuple[int, float]] = []
    for k, height in points:
        while len(hull) > 1:
            (k0, height0), (k1, height1) = hull[-2:]
            if (height1 - height0) * (k - k0) > (height - height0) * (k1 - k0):
                break
            hull.pop()
        hull.append((k, height))
    return hull


def fit_envelope(stage_costs: Iterable[float], first_power: int = 0) -> Envelope:
    """Minimise β/(1 - ρ) subject to ℓ_k ≤ βρ^(k + first_power) and 0 ≤ ρ < 1, exactly.

    The objective is convex in log ρ. So the optimum is where one constraint is tight and
    ρ = k/(k + 1), or where two neighbours on the upper hull of (k, log ℓ_k) both are.
    """
    hull = _upper_hull([(k, log(c)) for k, c in enumerate(stage_costs, first_power) if c > 0])
    if not hull or hull[-1][0] == 0:
        return Envelope(exp(hull[0][1]) if hull else 0.0, 0.0)
    slopes = [log(k / (k + 1)) for k, _ in hull if k]
    slopes += [(height1 - height0) / (k1 - k0) for (k0, height0), (k1, height1) in pairwise(hull)]
    fits = [
        (max(height - k * slope for k, height in hull), slope) for slope in slopes if slope < -1e-12
    ]
    log_beta, log_rho = min(fits, key=lambda fit: fit[0] - log1p(-exp(fit[1])))
    return Envelope(exp(log_beta), exp(log_rho))
