"""The stage cost π and the terminal losses."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

import numpy as np

from depthbound.model.tasks import DELTA

MARGIN = (0.9 * DELTA) ** 2


class StageCost(NamedTuple):
    """ℓ = q·‖x - x̄‖_(p_x)^(s_x) + r·‖u‖_(p_u)^(s_u)."""

    s_x: float = 2.0
    s_u: float = 2.0
    p_x: float = 2.0
    p_u: float = 2.0
    q: float = 0.01
    r: float = 0.001

    @property
    def is_quadratic(self) -> bool:
        return self.s_x == self.s_u == self.p_x == self.p_u == 2

    def by_layer(self, distances: np.ndarray, layers: np.ndarray) -> np.ndarray:
        """ℓ_0 to ℓ_(N-1), given ‖x_k - x̄‖_(p_x) for k = 0..N."""
        return self.q * distances[:-1] ** self.s_x + self.r * norms(layers, self.p_u) ** self.s_u


def norms(stack: np.ndarray, p: float) -> np.ndarray:
    """The entrywise p-norm of each matrix in a stack."""
    if p == 2:
        return np.sqrt(np.einsum("kij,kij->k", stack, stack))
    sizes = np.abs(stack)
    largest = sizes.max(axis=(1, 2))
    if p == inf:
        return largest
    sizes /= np.where(largest > 0, largest, 1)[:, None, None]  # or a large p overflows
    return largest * (sizes**p).sum(axis=(1, 2)) ** (1 / p)


def _squared(errors: np.ndarray) -> np.ndarray:
    return (errors**2).sum(axis=-1)


# Each sample's loss, from x_N - x̄. `exact` reports the squared loss, but J leaves it out.
TERMINAL_LOSSES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "squared": _squared,
    "margin": lambda errors: np.maximum(_squared(errors) - MARGIN, 0) ** 2,
    "absolute": lambda errors: np.abs(errors).sum(axis=-1),
    "exact": _squared,
}


def is_smooth(cost: StageCost, terminal: str) -> bool:
    """Whether the problem needs no epigraphs or constraints, so that the native solver takes it."""
    return cost.is_quadratic and terminal in ("squared", "margin")
