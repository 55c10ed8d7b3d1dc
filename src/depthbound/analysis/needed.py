"""The depth that is really needed: a floor from the data, and witnesses from a trained net."""

from bisect import bisect_left
from math import ceil, inf, nan

import numpy as np

from depthbound.model.architecture import Architecture
from depthbound.model.losses import risk


def depth_floor(initial_errors: np.ndarray, shape: Architecture) -> int:
    """No shallower net has zero risk, because a block moves a coordinate by at most its reach."""
    if shape.head:  # training moves layer 0 too
        return 0
    if shape.reach == inf:
        return int(risk(initial_errors) > 0)
    gaps = np.abs(initial_errors)
    depths = range(ceil(min(gaps.max() / shape.reach, 2**53)) + 1)
    return bisect_left(depths, True, key=lambda n: risk(np.maximum(gaps - n * shape.reach, 0)) == 0)


def first_layer(holds: np.ndarray) -> float:
    """The least k at which something holds, or NaN."""
    return float(holds.argmax()) if holds.any() else nan
