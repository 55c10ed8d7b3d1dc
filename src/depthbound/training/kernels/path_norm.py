"""The path penalty of `model/path_penalty.py`, and its gradient.

The rows of `work` hold the path norms n of a layer's units, with a 1 after them for the bias.
"""

import numpy as np

from depthbound.model.architecture import Layout, Slot
from depthbound.model.path_penalty import SMOOTHING, PathPenalty
from depthbound.training.kernels.lanes import jit
from depthbound.training.kernels.views import matrix_in

# The first rows of `work`. ON_X is the derivative in X. Then come each layer's state and units.
INPUTS, OUTPUTS, ON_OUTPUTS, ON_STATE, ON_UNITS, LAYERS = range(6)


@jit
def _push(
    weights: np.ndarray, slot: Slot, start: int, before: np.ndarray, after: np.ndarray
) -> None:
    """after = |matrix|·before. A matrix that the net lacks passes it on."""
    matrix = matrix_in(weights, slot, start)
    for i in range(len(after)):
        after[i] = before[i] if not matrix.size else 0.0 if i < slot.rows else 1.0
    for i in range(slot.rows):
        for j in range(slot.columns):
            after[i] += np.sqrt(matrix[i, j] ** 2 + SMOOTHING) * before[j]


@jit
def _pull(
    weights: np.ndarray,
    gradient: np.ndarray,
    slot: Slot,
    start: int,
    before: np.ndarray,
    on_after: np.ndarray,
    on_before: np.ndarray,
) -> None:
    """Add the derivatives of `_push` in the matrix and in `before`."""
    matrix, slopes = matrix_in(weights, slot, start), matrix_in(gradient, slot, start)
    for i in range(0 if matrix.size else len(on_after)):
        on_before[i] += on_after[i]
    for i in range(slot.rows):
        for j in range(slot.columns):
            size = np.sqrt(matrix[i, j] ** 2 + SMOOTHING)
            slopes[i, j] += on_after[i] * before[j] * matrix[i, j] / size
            on_before[j] += on_after[i] * size


@jit
def add_path_penalty(
    penalty: PathPenalty,
    layout: Layout,
    step_size: float,
    work: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Return its value, and add its gradient."""
    width, entries, last = layout.outer.rows, work.shape[1], LAYERS + 2 * layout.depth
    for i in range(entries):
        work[INPUTS, i] = penalty.radius if i < layout.embedding.columns - 1 else 1.0
    _push(weights, layout.embedding, 0, work[INPUTS], work[LAYERS])
    for k in range(layout.depth):
        state, units, later = (
            work[LAYERS + 2 * k],
            work[LAYERS + 2 * k + 1],
            work[LAYERS + 2 * k + 2],
        )
        _push(weights, layout.inner, k * layout.block, state, units)
        _push(weights, layout.outer, k * layout.block, units, later)
        for i in range(width):
            later[i] = state[i] + step_size * later[i]
    _push(weights, layout.readout, 0, work[last], work[OUTPUTS])

    value, on_moves, on_state, on_units = 0.0, work[ON_OUTPUTS], work[ON_STATE], work[ON_UNITS]
    for i in range(entries):
        on_moves[i], on_state[i] = penalty.weight if i < penalty.outputs else 0.0, 0.0
        value += on_moves[i] * work[OUTPUTS, i]
    _pull(weights, gradient, layout.readout, 0, work[last], on_moves, on_state)
    for k in range(layout.depth - 1, -1, -1):
        state, units = work[LAYERS + 2 * k], work[LAYERS + 2 * k + 1]
        for i in range(entries):
            on_moves[i], on_units[i] = step_size * on_state[i], 0.0
        _pull(weights, gradient, layout.outer, k * layout.block, units, on_moves, on_units)
        _pull(weights, gradient, layout.inner, k * layout.block, state, on_units, on_state)
    _pull(weights, gradient, layout.embedding, 0, work[INPUTS], on_state, on_units)
    return value
