"""The depth that is really needed: a floor from the data, and witnesses from a trained net."""

from math import nan

import numpy as np

from depthbound.model.activations import ACTIVATIONS
from depthbound.model.tasks import DELTA, risk


def depth_floor(initial_errors: np.ndarray, activation: str) -> int:
    """No shallower net has zero risk, because a layer moves a coordinate by at most sup |σ|."""
    reach, gaps = ACTIVATIONS[activation].reach, np.abs(initial_errors)
    depth = max(0, int((gaps.max() - DELTA) / reach))
    while risk(np.maximum(gaps - depth * reach, 0)) > 0:
        depth += 1
    return depth


def first_layer(holds: np.ndarray) -> float:
    """The least k at which something holds, or NaN."""
    return float(holds.argmax()) if holds.any() else nan
