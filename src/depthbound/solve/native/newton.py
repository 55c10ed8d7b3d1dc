"""Damped Newton steps on the exact Hessian, which finish small nets."""

import numpy as np

from depthbound.solve.native.kernels import Batch, Scratch, evaluate
from depthbound.solve.native.lanes import jit
from depthbound.solve.native.vectors import ROUNDING, add_scaled, assign, dot, stationarity


@jit
def _factorise(matrix: np.ndarray, damping: float, factor: np.ndarray) -> bool:
    """Cholesky of matrix + damping·I, with the diagonal inverted. False if it is indefinite."""
    for j in range(len(matrix)):
        for i in range(np.uintp(j), np.uintp(len(matrix))):
            value = matrix[i, j] - dot(factor[i][:j], factor[j][:j])
            if i > j:
                factor[i, j] = value * factor[j, j]
            elif value + damping > 0:
                factor[j, j] = 1 / np.sqrt(value + damping)
            else:
                return False
    return True


@jit
def _solve(factor: np.ndarray, gradient: np.ndarray, step: np.ndarray) -> None:
    """step = -(L Lᵀ)⁻¹ gradient."""
    for i in range(len(step)):
        step[i] = -(gradient[i] + dot(factor[i][:i], step[:i])) * factor[i, i]
    for i in range(len(step) - 1, -1, -1):
        step[i] *= factor[i, i]
        add_scaled(step[:i], -step[i], factor[i][:i])


@jit
def newton(
    batch: Batch, scratch: Scratch, weights: np.ndarray, iterations: int, tolerance: float
) -> float:
    """Improve the weights in place. The damping follows how well the model predicted the gain."""
    size = len(weights)
    hessian, factor = np.empty((size, size)), np.empty((size, size))
    gradient, step, trial = np.empty(size), np.empty(size), np.empty(size)
    objective = evaluate(batch, scratch, weights, np.intp(2), gradient, hessian)
    damping = batch.r
    for _ in range(iterations):
        if stationarity(objective, gradient) <= tolerance:
            break
        if not _factorise(hessian, damping, factor):
            damping *= 4
            continue
        _solve(factor, gradient, step)
        assign(trial, weights)
        add_scaled(trial, 1.0, step)
        promised = (damping * dot(step, step) - dot(gradient, step)) / 2
        gained = objective - evaluate(batch, scratch, trial, np.intp(0), gradient, hessian)
        gained += ROUNDING * objective
        if not gained > 0:
            damping *= 4
            continue
        damping *= 1 / 3 if gained > 0.5 * promised else 2.0 if gained < 0.2 * promised else 1.0
        assign(weights, trial)
        objective = evaluate(batch, scratch, weights, np.intp(2), gradient, hessian)
    return objective
