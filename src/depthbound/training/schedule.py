"""How long and how fast Adam trains a net. docs/solver.md says where the numbers come from."""

from math import ceil, sqrt

import numpy as np

from depthbound.model.architecture import Architecture

BATCH = 128
EPOCHS = 64
LEAST_STEPS = 300
LONG_STEPS = 10_000  # from which the steps grow only with the root of the samples
USUAL_WIDTH = 32  # narrower nets need more steps, and can afford them
MOST_NARROWNESS = 32
RATE, LARGEST_RATE = 0.016, 0.03  # at the usual width, and at any
WARM_UP = 0.05  # the share of the steps over which the rate rises
START_SCALE = 0.1


def step_count(shape: Architecture, samples: int, effort: float) -> int:
    steps = EPOCHS * samples / BATCH
    narrowness = np.clip((USUAL_WIDTH / shape.width) ** 2, 1, MOST_NARROWNESS)
    return ceil(effort * max(min(steps, sqrt(steps * LONG_STEPS)), LEAST_STEPS * narrowness))


def learning_rates(shape: Architecture, samples: int, effort: float) -> np.ndarray:
    """One for each step: a short linear rise, and a linear fall to zero."""
    steps = step_count(shape, samples, effort)
    progress = (np.arange(steps) + 0.5) / steps
    peak = min(LARGEST_RATE, RATE * USUAL_WIDTH / shape.width)
    return peak * np.minimum(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
