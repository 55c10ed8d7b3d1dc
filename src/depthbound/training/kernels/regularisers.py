"""What keeps a table's net from fitting noise, besides r and an early stop."""

import numpy as np

from depthbound.model.architecture import Slot
from depthbound.training.kernels.lanes import jit
from depthbound.training.kernels.views import matrix_in

SMOOTH = 1e-4  # added to a squared length, to round off its kink at zero


@jit
def drop_inputs(packed: np.ndarray, factors: np.ndarray) -> None:
    """Multiply the inputs, but not the row of ones after them, by the next of the `factors`."""
    size = (packed.shape[1] - 1) * packed.shape[2]
    for block in range(len(packed)):
        inputs, own = matrix_in(packed[block, 0], (0, 1, size), 0)[0], factors[block * size :]
        for i in range(size):
            inputs[i] *= own[i]


@jit
def add_sparsity(
    factor: float, slot: Slot, point: np.ndarray, gradient: np.ndarray, lengths: np.ndarray
) -> None:
    """Add the gradient of factor·Σ_j ‖E_j‖ over the inputs j, which silences useless ones."""
    matrix, slopes, number = (
        matrix_in(point, slot, 0),
        matrix_in(gradient, slot, 0),
        point.dtype.type,
    )
    inputs = slot.columns - 1
    for j in range(inputs):
        lengths[j] = SMOOTH
    for i in range(slot.rows):
        for j in range(inputs):
            lengths[j] += matrix[i, j] * matrix[i, j]
    for j in range(inputs):
        lengths[j] = number(factor) / np.sqrt(lengths[j])
    for i in range(slot.rows):
        for j in range(inputs):
            slopes[i, j] += lengths[j] * matrix[i, j]
