"""Self-scaling BFGS.

Far from a minimum the objective is a stiff, curved valley, where Newton needs hundreds of steps
too, each at five to a hundred times the cost.
"""

import numpy as np

from depthbound.training.kernels.lanes import full_like, jit, lane_count, merged
from depthbound.training.kernels.vectors import dot
from depthbound.training.kernels.views import as_lanes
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

LANES = lane_count(float)
DENSE_ROWS = SEARCH_ROWS + 3
LAST_STEP, MIX, PRODUCT = range(SEARCH_ROWS, DENSE_ROWS)


@jit
def _restart(inverse: np.ndarray, diagonal: float) -> None:
    columns = as_lanes(inverse)
    for chunk in range(len(inverse)):
        for i in range(inverse.shape[1]):
            columns[chunk, i] = full_like(columns[chunk, i], 0.0)
    for i in range(inverse.shape[1]):
        inverse[i // LANES, i, i % LANES] = diagonal


@jit
def _update_and_apply(inverse: np.ndarray, scale: float, work: np.ndarray) -> None:
    """H ← scale·H + LAST_STEP·MIXᵀ + MIX·LAST_STEPᵀ, and PRODUCT ← H·GRADIENT, in one pass."""
    columns = as_lanes(inverse)
    vectors = as_lanes(work.reshape(DENSE_ROWS, len(inverse), LANES))
    for chunk in range(len(inverse)):
        step, mix = vectors[LAST_STEP, chunk], vectors[MIX, chunk]
        product = full_like(step, 0.0)
        for i in range(inverse.shape[1]):
            column = scale * columns[chunk, i] + step * work[MIX, i] + mix * work[LAST_STEP, i]
            columns[chunk, i] = column
            product += column * work[GRADIENT, i]
        vectors[PRODUCT, chunk] = product


@merged
def bfgs(
    function: Function,
    point: np.ndarray,
    inverse: np.ndarray,
    work: np.ndarray,
    iterations: int,
    tolerance: float,
) -> tuple[float, bool]:
    """Improve the point and the inverse Hessian estimate H in place. An H of zeros is unset.

    H is shaped (column chunk, row, lane). Each update waits for the next product with H, so an
    iteration reads H once. H is scaled up whenever it proves too small (Al-Baali), since plain
    BFGS takes many steps to forget a high curvature.

    Return the value, and whether it stalled: not even a step along the gradient gained anything.
    """
    size = work.shape[1]
    gradient, direction = work[GRADIENT], work[DIRECTION]
    product = work[PRODUCT]
    step, change, mix = work[STEP], work[CHANGE], work[MIX]
    objective = value_and_gradient(function, point, gradient[: len(point)])
    restart, scale, length = inverse[0, 0, 0] == 0, 1.0, 1.0
    for i in range(size):
        mix[i] = 0.0
    _update_and_apply(inverse, scale, work)
    for i in range(size):
        direction[i] = -product[i]
    stalled = False
    for _ in range(iterations):
        if stationarity(objective, gradient) <= tolerance:
            break
        if restart:
            length, diagonal = 1.0, FIRST_STEP / np.sqrt(dot(gradient, gradient))
            for i in range(size):
                direction[i] = -diagonal * gradient[i]
        slope = dot(gradient, direction)
        length, objective = line_search(function, point, objective, work, min(1.0, 2 * length))
        if length == 0:
            if restart:
                stalled = True
                break
            restart = True
            continue
        curvature = dot(step, change)
        if restart:
            diagonal = curvature / dot(change, change)
            _restart(inverse, diagonal)
            for i in range(size):
                direction[i], mix[i] = diagonal * (change[i] - gradient[i]), 0.0
            scale = 1.0
        _update_and_apply(inverse, scale, work)
        scale = 1.0 if restart else max(1.0, -length * length * slope / curvature)
        restart = False

        # H·change = H·gradient + direction, because direction = -H·(the previous gradient).
        stretch = 1 + scale * (dot(change, product) + dot(change, direction)) / curvature
        on_step, on_mapped = stretch / (2 * curvature), scale / curvature
        for i in range(size):
            mix[i] = on_step * step[i] - on_mapped * (product[i] + direction[i])
            work[LAST_STEP, i] = step[i]
        along_mix, along_step = dot(mix, gradient), dot(step, gradient)
        for i in range(size):
            direction[i] = -(scale * product[i] + step[i] * along_mix + mix[i] * along_step)
    _update_and_apply(inverse, scale, work)
    return objective, stalled
