"""Hessian-free descent: self-scaling BFGS, and limited-memory BFGS where its matrix is too large.

Far from a minimum the objective is a stiff, curved valley, where Newton needs hundreds of steps
too, each at five to a hundred times the cost.
"""

import numpy as np

from depthbound.training.kernels.gradient import Batch, Scratch, evaluate
from depthbound.training.kernels.lanes import LANES, as_lanes, jit, spread
from depthbound.training.kernels.vectors import ROUNDING, add_scaled, assign, dot, stationarity

FIRST_STEP = 0.3  # the length of a step along the gradient, before any curvature is known
HISTORY = 30  # steps that limited-memory BFGS remembers

# Rows of the work array. The line search goes along DIRECTION, through TRIAL points, and leaves the
# STEP it took and the CHANGE of the GRADIENT. The other three belong to `_update_and_apply`.
GRADIENT, DIRECTION, TRIAL, TRIAL_GRADIENT, STEP, CHANGE, LAST_STEP, MIX, PRODUCT = range(9)
WORK_ROWS = 9


@jit
def _line_search(
    batch: Batch,
    scratch: Scratch,
    weights: np.ndarray,
    objective: float,
    work: np.ndarray,
    length: float,
) -> tuple[float, float]:
    """Step along DIRECTION to a Wolfe point. Return the step length, 0 on failure, and J there."""
    size = len(weights)
    gradient, direction = work[GRADIENT][:size], work[DIRECTION][:size]
    trial, trial_gradient = work[TRIAL][:size], work[TRIAL_GRADIENT][:size]
    start_slope = dot(gradient, direction)
    low, high, low_value, low_slope = 0.0, np.inf, objective, start_slope
    for _ in range(25 if start_slope < 0 else 0):
        assign(trial, weights)
        add_scaled(trial, length, direction)
        value = evaluate(batch, scratch, trial, trial_gradient)
        slope = dot(trial_gradient, direction)
        # Once gains drown in rounding, the slope decides (Hager and Zhang).
        level = value <= objective * (1 + ROUNDING) and slope <= -0.8 * start_slope
        if not (level or value <= objective + 1e-4 * length * start_slope):
            high, span = length, length - low
            vertex = -low_slope * span * span / (2 * (value - low_value - low_slope * span))
            length = low + (min(vertex, 0.5 * span) if vertex > 0.1 * span else 0.1 * span)
        elif slope < 0.9 * start_slope:
            low, low_value, low_slope = length, value, slope
            length = 3 * length if high == np.inf else (low + high) / 2
        else:
            for i in range(size):
                work[STEP, i] = length * direction[i]
                work[CHANGE, i] = trial_gradient[i] - gradient[i]
            assign(weights, trial)
            assign(gradient, trial_gradient)
            return length, value
    return 0.0, objective


@jit
def _restart(inverse: np.ndarray, diagonal: float) -> None:
    columns = as_lanes(inverse)
    for chunk in range(len(inverse)):
        for i in range(inverse.shape[1]):
            columns[chunk, i] = spread(0.0)
    for i in range(inverse.shape[1]):
        inverse[i // LANES, i, i % LANES] = diagonal


@jit
def _update_and_apply(inverse: np.ndarray, scale: float, work: np.ndarray) -> None:
    """H ← scale·H + LAST_STEP·MIXᵀ + MIX·LAST_STEPᵀ, and PRODUCT ← H·GRADIENT, in one pass."""
    columns = as_lanes(inverse)
    vectors = as_lanes(work.reshape(WORK_ROWS, len(inverse), LANES))
    for chunk in range(len(inverse)):
        step, mix, product = vectors[LAST_STEP, chunk], vectors[MIX, chunk], spread(0.0)
        for i in range(inverse.shape[1]):
            column = scale * columns[chunk, i] + step * work[MIX, i] + mix * work[LAST_STEP, i]
            columns[chunk, i] = column
            product += column * work[GRADIENT, i]
        vectors[PRODUCT, chunk] = product


@jit
def bfgs(
    batch: Batch,
    scratch: Scratch,
    weights: np.ndarray,
    inverse: np.ndarray,
    work: np.ndarray,
    iterations: int,
    tolerance: float,
) -> float:
    """Improve the weights and the inverse Hessian estimate H in place. An H of zeros is unset.

    H is shaped (column chunk, row, lane). Each update waits for the next product with H, so an
    iteration reads H once. H is scaled up whenever it proves too small (Al-Baali), since plain
    BFGS takes many steps to forget a high curvature.
    """
    size = len(weights)
    gradient, direction = work[GRADIENT][:size], work[DIRECTION][:size]
    product = work[PRODUCT][:size]
    step, change, mix = work[STEP][:size], work[CHANGE][:size], work[MIX][:size]
    objective = evaluate(batch, scratch, weights, gradient)
    restart, scale, length = inverse[0, 0, 0] == 0, 1.0, 1.0
    for i in range(size):
        mix[i] = 0.0
    _update_and_apply(inverse, scale, work)
    for i in range(size):
        direction[i] = -product[i]
    for _ in range(iterations):
        if stationarity(objective, gradient) <= tolerance:
            break
        if restart:
            length, diagonal = 1.0, FIRST_STEP / np.sqrt(dot(gradient, gradient))
            for i in range(size):
                direction[i] = -diagonal * gradient[i]
        slope = dot(gradient, direction)
        length, objective = _line_search(
            batch, scratch, weights, objective, work, min(1.0, 2 * length)
        )
        if length == 0:
            if restart:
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
    return objective


@jit
def limited_bfgs(
    batch: Batch,
    scratch: Scratch,
    weights: np.ndarray,
    work: np.ndarray,
    iterations: int,
    tolerance: float,
) -> float:
    """Improve the weights in place, by the two-loop recursion."""
    size = len(weights)
    gradient, direction = work[GRADIENT][:size], work[DIRECTION][:size]
    steps, changes = np.empty((HISTORY, size)), np.empty((HISTORY, size))
    curvatures, shares = np.empty(HISTORY), np.empty(HISTORY)
    objective = evaluate(batch, scratch, weights, gradient)
    diagonal = FIRST_STEP / np.sqrt(dot(gradient, gradient))
    for iteration in range(iterations):
        if stationarity(objective, gradient) <= tolerance:
            break
        oldest = max(iteration - HISTORY, 0)
        for i in range(size):
            direction[i] = -gradient[i]
        for past in range(iteration - 1, oldest - 1, -1):
            slot = past % HISTORY
            shares[slot] = dot(steps[slot], direction) / curvatures[slot]
            add_scaled(direction, -shares[slot], changes[slot])
        for i in range(size):
            direction[i] *= diagonal
        for past in range(oldest, iteration):
            slot = past % HISTORY
            share = shares[slot] - dot(changes[slot], direction) / curvatures[slot]
            add_scaled(direction, share, steps[slot])
        length, objective = _line_search(batch, scratch, weights, objective, work, 1.0)
        if length == 0:
            break
        slot = iteration % HISTORY
        assign(steps[slot], work[STEP][:size])
        assign(changes[slot], work[CHANGE][:size])
        curvatures[slot] = dot(steps[slot], changes[slot])
        diagonal = curvatures[slot] / dot(changes[slot], changes[slot])
    return objective
