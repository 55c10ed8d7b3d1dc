"""What every solver returns."""

from dataclasses import dataclass
from enum import StrEnum
from math import nan

import numpy as np

from depthbound.model.network import Net
from depthbound.model.problem import Problem

TOLERANCE = 1e-6  # the stationarity that counts as converged, and the residual that counts as zero
OVERFLOW = "the objective overflows. Standardise the inputs, or lower step_size or the powers"


class Status(StrEnum):
    CONVERGED = "converged"
    ACCEPTABLE = "acceptable"  # IPOPT met only its looser tolerance
    ITERATION_LIMIT = "iteration_limit"
    STALLED = "stalled"  # it could make no more progress, short of the tolerance
    TRAINED = "trained"  # Adam has ended, and claims nothing more
    INFEASIBLE = "infeasible"
    FAILED = "failed"  # there is no net


@dataclass(frozen=True)
class Solution:
    net: Net
    status: Status
    stationarity: float = nan
    message: str = ""
    gamma_star: float = nan


def stationarity_of(problem: Problem, objective: float, gradient: np.ndarray) -> float:
    """The largest gradient entry over max(J, r), which does not change when J is scaled."""
    return float(np.abs(gradient).max()) / max(objective, problem.cost.r)
