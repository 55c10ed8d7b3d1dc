"""The stage costs in which the bounds are evaluated."""

from collections.abc import Callable
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from depthbound.model.costs import StageCost, norms


class Metric(NamedTuple):
    cost: StageCost
    pooling: Callable[[np.ndarray], np.ndarray] | None = None  # in place of the cost's state norm

    def distances(self, errors: np.ndarray) -> np.ndarray:
        return (self.pooling or self.cost.distances)(errors)


def _worst(errors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...j,...j", errors, errors).max(axis=-1))


def _root_mean_square(errors: np.ndarray) -> np.ndarray:
    return norms(errors, 2) / sqrt(errors.shape[-2])


TRAINING = "training"  # the name of a case's own stage cost
PAPER_METRICS = {"l2": Metric(StageCost()), "linf": Metric(StageCost(s_x=1.0, p_x=inf, q=1.0))}
# Neither of these grows with the number of samples.
SAMPLE_METRICS = {
    "worst": Metric(StageCost(s_x=1.0, q=1.0, r=0.0), _worst),
    "mean": Metric(StageCost(q=1.0, r=0.0), _root_mean_square),
}
