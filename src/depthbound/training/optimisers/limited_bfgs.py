"""Limited-memory BFGS, for where the whole matrix is too large."""

import numpy as np

from depthbound.training.kernels.lanes import merged
from depthbound.training.kernels.vectors import add_scaled, assign, dot
from depthbound.training.optimisers.function import (
    Function,
    stationarity,
    value_and_gradient,
)
from depthbound.training.optimisers.line_search import (
    CHANGE,
    DIRECTION,
    FIRST_STEP,
    GRADIENT,
    SEARCH_ROWS,
    STEP,
    line_search,
)

HISTORY = 30  # steps that it remembers
# Rows of the work array, each with room for the point, and for HISTORY numbers.
LIMITED_ROWS = SEARCH_ROWS + 2 * HISTORY + 2


@merged
def limited_bfgs(
    function: Function,
    point: np.ndarray,
    work: np.ndarray,
    iterations: int,
    tolerance: float,
) -> tuple[float, bool]:
    """Improve the point in place, by the two-loop recursion. Return the same as `bfgs`."""
    size = len(point)
    gradient, direction = work[GRADIENT][:size], work[DIRECTION][:size]
    steps, changes = work[SEARCH_ROWS:], work[SEARCH_ROWS + HISTORY :]
    curvatures, shares = work[-2], work[-1]
    objective = value_and_gradient(function, point, gradient)
    diagonal = FIRST_STEP / np.sqrt(dot(gradient, gradient))
    for iteration in range(iterations):
        if stationarity(objective, gradient) <= tolerance:
            break
        oldest = max(iteration - HISTORY, 0)
        for i in range(size):
            direction[i] = -gradient[i]
        for past in range(iteration - 1, oldest - 1, -1):
            slot = past % HISTORY
            shares[slot] = dot(steps[slot][:size], direction) / curvatures[slot]
            add_scaled(direction, -shares[slot], changes[slot][:size])
        for i in range(size):
            direction[i] *= diagonal
        for past in range(oldest, iteration):
            slot = past % HISTORY
            share = shares[slot] - dot(changes[slot][:size], direction) / curvatures[slot]
            add_scaled(direction, share, steps[slot][:size])
        length, objective = line_search(function, point, objective, work, 1.0)
        if length == 0:
            return objective, True
        slot = iteration % HISTORY
        assign(steps[slot][:size], work[STEP][:size])
        assign(changes[slot][:size], work[CHANGE][:size])
        curvatures[slot] = dot(steps[slot][:size], changes[slot][:size])
        diagonal = curvatures[slot] / dot(changes[slot][:size], changes[slot][:size])
    return objective, False
