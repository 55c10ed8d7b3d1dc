"""The data sets that are drawn from a function, by name."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from depthbound import limits
from depthbound.data import spirals, splits
from depthbound.data.facts import Facts
from depthbound.data.labels import Labelling, labels_and_classes
from depthbound.data.samples import Samples, matrix
from depthbound.errors import DepthboundError

TEST_SAMPLES = 2000

Draw = Callable[..., Samples]  # from a number of samples, a random generator, and the `axes`


class Generator(NamedTuple):
    facts: Facts
    training: Draw
    fresh: Draw | None  # new points of the same kind, if there are any
    rows: int | None = None  # if it has only so many
    axes: tuple[str, ...] = ()  # those of a case that shape it
    is_random: bool = False  # whether the seed changes even a whole, noise-free training set

    @classmethod
    def of(cls, function: Callable[[int, np.random.Generator], Any]) -> "Generator":
        """From a function of `samples` and `random` that returns inputs and labels."""

        def drawn(samples: int, random: np.random.Generator) -> tuple[np.ndarray, Any]:
            inputs, labels = function(samples, random)
            if len(inputs := matrix(inputs, "its inputs")) != samples:
                raise DepthboundError(f"it should give {samples} samples, not {len(inputs)}")
            return inputs, labels

        first, again = (drawn(TEST_SAMPLES, np.random.default_rng(0)) for _ in range(2))
        if not all(map(np.array_equal, first, again)):
            raise DepthboundError("it should draw all its random numbers from `random`")
        if (features := first[0].shape[1]) > limits.FEATURES:
            raise DepthboundError(f"it has {features:,} features; the limit is {limits.FEATURES:,}")
        values, classes = labels_and_classes(first[1], TEST_SAMPLES, None)
        labelling = Labelling.standardising(values) if not len(classes) else Labelling(classes)

        def draw(samples: int, random: np.random.Generator) -> Samples:
            inputs, labels = drawn(samples, random)
            if inputs.shape[1] != features or np.shape(labels) != (samples,):
                raise DepthboundError(f"it should always give {features} features and one label")
            return Samples(inputs, labelling.of_labels(np.asarray(labels)))

        return cls(Facts.of_points(features, labelling), draw, draw, is_random=True)


SPIRAL_FACTS = Facts.of_points(2, Labelling(np.array(["class 1", "class 2"], object)))


def _spiral(spiral: spirals.Spiral) -> Generator:
    def evenly(samples: int, _: np.random.Generator, turns: float, radius: float) -> Samples:
        return spiral.evenly(samples, turns, radius)

    return Generator(SPIRAL_FACTS, evenly, spiral.randomly, axes=("turns", "radius"))


def _lang_witbrock(samples: int, random: np.random.Generator) -> Samples:
    every = spirals.lang_witbrock()
    return every.take(splits.subsample(every.labels, samples, random))


DATASETS = {
    "spiral": _spiral(spirals.AS_TABULATED),
    "spiral_printed": _spiral(spirals.AS_PRINTED),
    "lang_witbrock": Generator(SPIRAL_FACTS, _lang_witbrock, None, spirals.LANG_WITBROCK_SAMPLES),
}
