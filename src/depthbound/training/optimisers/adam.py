"""Adam (Kingma and Ba)."""

import numpy as np

from depthbound.training.kernels.lanes import merged
from depthbound.training.optimisers.function import Function, value_and_gradient

MOMENTUM = 0.9  # β₁
MEMORY = 0.98  # β₂
EPSILON = 1e-8
WINDOW = 0.15  # about the share of the steps so far that the average covers
STRIDE = 4  # steps between two of its terms
TINY = 1e-15  # keeps the moments of an idle weight out of the subnormal numbers, which are slow


@merged
def adam(
    function: Function, point: np.ndarray, work: np.ndarray, rates: np.ndarray, steps_before: int
) -> None:
    """Take one step for each learning rate, in place.

    `work` has four rows, at first of zeros. Its last is a running average of the point.
    """
    number, size = point.dtype.type, len(point)
    gradient, mean, square, average = work[0][:size], work[1][:size], work[2][:size], work[3][:size]
    for index in range(len(rates)):
        value_and_gradient(function, point, gradient)
        step = steps_before + index + 1
        rate = number(rates[index] * np.sqrt(1 - MEMORY**step) / (1 - MOMENTUM**step))
        for i in range(size):
            slope = gradient[i] + number(TINY)
            mean[i] += number(1 - MOMENTUM) * (slope - mean[i])
            square[i] += number(1 - MEMORY) * (slope * slope - square[i])
            point[i] -= rate * mean[i] / (np.sqrt(square[i]) + number(EPSILON))
        if step % STRIDE == 1:
            share = number(min(1.0, STRIDE / (WINDOW * step)))
            for i in range(size):
                average[i] += share * (point[i] - average[i])
