"""How long and how fast Adam trains a net. docs/performance.md says how this was chosen."""

from math import ceil, sqrt
from typing import NamedTuple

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
ROUND = 1000  # steps between returns to Python, which can then be interrupted

# Where validation rows stop the training
LEAST_EARLY_STEPS = 1000
LOOKS = 24
EARLY_START_SCALE = 0.5
SPARSITY = 8.0  # times r, the price of the length of each input's column of E
DROPOUT = 0.05  # the share of the inputs that each step leaves out, where a net has bins


def _smallness(shape: Architecture) -> float:
    return USUAL_BLOCK / (shape.width * shape.units)


class Schedule(NamedTuple):
    steps: int
    peak_rate: float
    stops_early: bool = False

    @classmethod
    def of(cls, shape: Architecture, samples: int, effort: float, stops_early: bool) -> "Schedule":
        """The same at every depth, so that depths are compared on equal terms."""
        steps = EPOCHS * samples / BATCH
        least = LEAST_STEPS * np.clip(_smallness(shape), 1, MOST_SMALLNESS)
        least = max(least, LEAST_EARLY_STEPS) if stops_early else least
        count = ceil(effort * max(min(steps, sqrt(steps * LONG_STEPS)), least))
        return cls(count, min(LARGEST_RATE, RATE * _smallness(shape) ** RATE_POWER), stops_early)

    @property
    def start_scale(self) -> float:
        return EARLY_START_SCALE if self.stops_early else START_SCALE

    @property
    def rates(self) -> np.ndarray:
        """One for each step: a short linear rise, and a linear fall to zero."""
        progress = (np.arange(self.steps) + 0.5) / self.steps
        return self.peak_rate * np.minimum(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))

    @property
    def pauses(self) -> list[int]:
        """The steps after which the net is looked at. To stop early, they start close together."""
        if not self.stops_early:
            return [*range(ROUND, self.steps, ROUND), self.steps]
        return sorted({ceil(self.steps * (look / LOOKS) ** 1.5) for look in range(1, LOOKS + 1)})
