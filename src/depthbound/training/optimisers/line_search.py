"""The step length of the quasi-Newton methods."""

import numpy as np

from depthbound.training.kernels.lanes import merged
from depthbound.training.kernels.vectors import add_scaled, assign, dot
from depthbound.training.optimisers.function import (
    ROUNDING,
    Function,
    value_and_gradient,
)

FIRST_STEP = 0.3  # the length of a step along the gradient, before any curvature is known
TRIALS = 25
SUFFICIENT_GAIN, FLAT_ENOUGH = 1e-4, 0.9  # Wolfe's two conditions
LEVEL_SLOPE = 0.8
GROWTH, LEAST_CUT = 3, 0.1  # of a step that proves too short, or too long

# Rows of the work array. The search goes along DIRECTION, through TRIAL points, and leaves the
# STEP it took and the CHANGE of the GRADIENT. Rows are padded with zeros to whole vectors, and
# loops run over the padding too, which spares them their slow remainders.
SEARCH_ROWS = 6
GRADIENT, DIRECTION, TRIAL, TRIAL_GRADIENT, STEP, CHANGE = range(SEARCH_ROWS)


@merged
def line_search(
    function: Function,
    point: np.ndarray,
    objective: float,
    work: np.ndarray,
    length: float,
) -> tuple[float, float]:
    """Step along DIRECTION to a Wolfe point. Return its length, 0 on failure, and the value."""
    size = len(point)
    gradient, direction = work[GRADIENT], work[DIRECTION]
    trial, trial_gradient = work[TRIAL][:size], work[TRIAL_GRADIENT]
    start_slope = dot(gradient, direction)
    low, high, low_value, low_slope = 0.0, np.inf, objective, start_slope
    for _ in range(TRIALS if start_slope < 0 else 0):
        assign(trial, point)
        add_scaled(trial, length, direction)
        value = value_and_gradient(function, trial, trial_gradient[:size])
        slope = dot(trial_gradient, direction)
        # Once gains drown in rounding, the slope decides (Hager and Zhang).
        level = value <= objective * (1 + ROUNDING) and slope <= -LEVEL_SLOPE * start_slope
        if not (level or value <= objective + SUFFICIENT_GAIN * length * start_slope):
            high, span = length, length - low
            vertex = -low_slope * span * span / (2 * (value - low_value - low_slope * span))
            length = low + (
                min(vertex, span / 2) if vertex > LEAST_CUT * span else LEAST_CUT * span
            )
        elif slope < FLAT_ENOUGH * start_slope:
            low, low_value, low_slope = length, value, slope
            length = GROWTH * length if high == np.inf else (low + high) / 2
        else:
            for i in range(len(gradient)):
                work[STEP, i] = length * direction[i]
                work[CHANGE, i] = trial_gradient[i] - gradient[i]
            assign(point, trial)
            assign(gradient, trial_gradient)
            return length, value
    return 0.0, objective
