"""The stage cost π, and the trajectories that it prices."""

from math import inf
from typing import Any, NamedTuple

import numpy as np


class Trajectory(NamedTuple):
    """All that a cost or a depth bound needs of a net, or of a batch, on its training samples."""

    errors: np.ndarray  # e of each sample, shaped (depth + 1, samples, entries)
    controls: np.ndarray  # u_k, shaped (depth, weights of a block)
    head: np.ndarray  # the weights outside the blocks
    penalty: Any  # γ·ℓ_f
    path_cost: Any = 0.0  # in J, but in no bound


class StageCost(NamedTuple):
    """ℓ = q·‖e‖_(p_x)^(s_x) + r·‖u‖_(p_u)^(s_u), where e stacks the errors of all samples."""

    s_x: float = 2.0
    s_u: float = 2.0
    p_x: float = 2.0
    p_u: float = 2.0
    q: float = 0.01
    r: float = 0.001

    @property
    def is_quadratic(self) -> bool:
        return self.s_x == self.s_u == self.p_x == self.p_u == 2

    def distances(self, errors: np.ndarray) -> np.ndarray:
        """‖e_k‖_(p_x) for each layer."""
        return norms(errors, self.p_x)

    def by_layer(self, distances: np.ndarray, controls: np.ndarray) -> np.ndarray:
        """ℓ_0 to ℓ_(N-1), given the distances for k = 0..N."""
        sizes = norms(controls[..., None, :], self.p_u)
        return self.q * distances[..., :-1] ** self.s_x + self.r * sizes**self.s_u

    def once(self, trajectory: Trajectory) -> Any:
        """γ·ℓ_f and r·‖head‖², which do not grow with the depth."""
        return trajectory.penalty + self.r * np.square(trajectory.head).sum(axis=-1)

    def total(self, trajectory: Trajectory) -> float:
        """J."""
        stages = self.by_layer(self.distances(trajectory.errors), trajectory.controls)
        return float(stages.sum() + self.once(trajectory) + trajectory.path_cost)


def norms(stack: np.ndarray, p: float) -> np.ndarray:
    """The entrywise p-norm of each matrix in a stack."""
    if p == 2:
        return np.sqrt(np.einsum("...ij,...ij->...", stack, stack))
    sizes = np.abs(stack)
    largest = sizes.max(axis=(-2, -1))
    if p == inf:
        return largest
    sizes /= np.where(largest > 0, largest, 1)[..., None, None]  # or a large p overflows
    return largest * (sizes**p).sum(axis=(-2, -1)) ** (1 / p)
