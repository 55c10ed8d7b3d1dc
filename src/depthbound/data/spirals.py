"""The two-spiral tasks. Class one comes first, and class two is its negation."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from depthbound.data.samples import Samples

LANG_WITBROCK_SAMPLES = 194


def _two_arms(samples: int, arm: Callable[[int], np.ndarray]) -> Samples:
    sizes = [samples - samples // 2, samples // 2]
    return Samples(np.vstack([arm(sizes[0]), -arm(sizes[1])]), np.repeat([0, 1], sizes))


class Spiral(NamedTuple):
    """Points at radius (offset + j)/4 and angle j, or scaled to end at a given radius."""

    offset: float
    angles: Callable[[float, int], np.ndarray]  # n angles up to a last one

    def _arm(self, j: np.ndarray, turns: float, radius: float) -> np.ndarray:
        divisor = (self.offset + 2 * np.pi * turns) / radius if radius else 4
        return (self.offset + j[:, None]) / divisor * np.column_stack([np.cos(j), np.sin(j)])

    @lru_cache(maxsize=4)  # noqa: B019 (the two spirals live for ever anyway)
    def evenly(self, samples: int, turns: float, radius: float = 0) -> Samples:
        last = 2 * np.pi * turns
        return _two_arms(samples, lambda n: self._arm(self.angles(last, n), turns, radius))

    def randomly(
        self, samples: int, random: np.random.Generator, turns: float, radius: float
    ) -> Samples:
        last = 2 * np.pi * turns
        return _two_arms(samples, lambda n: self._arm(random.uniform(0, last, n), turns, radius))


# The data behind the depth paper's tables, and its equation (17) as printed
AS_TABULATED = Spiral(1, lambda last, n: np.linspace(0, last, n))
AS_PRINTED = Spiral(0, lambda last, n: last * np.arange(1, n + 1) / n)


def lang_witbrock() -> Samples:
    """The classic three-turn task, scaled to fit [-2, 2]²."""
    i = np.arange(LANG_WITBROCK_SAMPLES // 2)
    radius, angle = 6.5 * (104 - i) / 104 / 3.25, i * np.pi / 16
    arm = radius[:, None] * np.column_stack([np.sin(angle), np.cos(angle)])
    return _two_arms(LANG_WITBROCK_SAMPLES, lambda _: arm)
