"""How long and how fast Adam trains a net. docs/performance.md says how this was chosen."""

from math import ceil, sqrt

import numpy as np

from depthbound.model.architecture import Architecture

BATCH = 128
EPOCHS = 48
LEAST_STEPS = 300
LONG_STEPS = 10_000  # from which the steps grow only with the root of the samples
USUAL_BLOCK = 32 * 64  # width times units. Smaller blocks need more steps, and can afford them.
MOST_SMALLNESS = 32
RATE, RATE_POWER, LARGEST_RATE = 0.016, 0.75, 0.03  # RATE·smallness^RATE_POWER, up to the largest
WARM_UP = 0.05  # the share of the steps over which the rate rises
START_SCALE = 0.1


def _smallness(shape: Architecture) -> float:
    return USUAL_BLOCK / (shape.width * shape.units)


def step_count(shape: Architecture, samples: int, effort: float) -> int:
    """The same at every depth, so that depths are compared on equal terms."""
    steps = EPOCHS * samples / BATCH
    least = LEAST_STEPS * np.clip(_smallness(shape), 1, MOST_SMALLNESS)
    return ceil(effort * max(min(steps, sqrt(steps * LONG_STEPS)), least))


def learning_rates(shape: Architecture, samples: int, effort: float) -> np.ndarray:
    """One for each step: a short linear rise, and a linear fall to zero."""
    steps = step_count(shape, samples, effort)
    progress = (np.arange(steps) + 0.5) / steps
    peak = min(LARGEST_RATE, RATE * _smallness(shape) ** RATE_POWER)
    return peak * np.minimum(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
