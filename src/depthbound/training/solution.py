"""What every solver returns."""

from dataclasses import dataclass
from math import nan

import numpy as np

TOLERANCE = 1e-6  # the stationarity that counts as converged, and the residual that counts as zero


@dataclass(frozen=True)
class Solution:
    layers: np.ndarray  # as in `Net`
    status: str  # converged, iteration_limit or infeasible
    stationarity: float
    message: str = ""
    gamma_star: float = nan
