"""The training and test samples of a case, and the problem that they pose."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from depthbound.data import spirals
from depthbound.data.samples import Samples, subsample
from depthbound.data.tables import Table
from depthbound.model.network import padded
from depthbound.model.problem import Problem
from depthbound.model.tasks import class_targets
from depthbound.study.case import Case, digest

Tables = Mapping[str, Table]

# Independent random streams of one seed. The training noise uses the bare seed.
_SUBSAMPLE, _TEST = 1, 2


class Dimensions(NamedTuple):
    features: int
    classes: int
    rows: int | None  # None if any number of samples can be generated


def dimensions(name: str, tables: Tables) -> Dimensions:
    if name in tables:
        table = tables[name]
        return Dimensions(len(table.features), len(table.classes), len(table.training.labels))
    return Dimensions(2, 2, None if name in spirals.GENERATED else spirals.LANG_WITBROCK_SAMPLES)


def data_id(case: Case, tables: Tables) -> str:
    """Equal for cases with identical training data."""
    subsampled = dimensions(case.dataset, tables).rows not in (None, case.samples)
    seed = case.seed if case.noise or subsampled else None
    return "d" + digest([case.table or case.dataset, case.samples, case.noise, case.turns, seed])


def _with_noise(samples: Samples, noise: float, random: np.random.Generator) -> Samples:
    return Samples(
        samples.inputs + random.uniform(-noise, noise, samples.inputs.shape), samples.labels
    )


def training_samples(case: Case, tables: Tables) -> Samples:
    if case.dataset in spirals.GENERATED:
        samples = spirals.GENERATED[case.dataset].evenly(case.samples, case.turns)
    else:
        every = tables[case.dataset].training if case.table else spirals.lang_witbrock()
        samples = subsample(every, case.samples, np.random.default_rng([case.seed, _SUBSAMPLE]))
    return _with_noise(samples, case.noise, np.random.default_rng(case.seed))


def held_out_samples(case: Case, tables: Tables) -> Samples | None:
    random = np.random.default_rng([case.seed, _TEST])
    if case.dataset in spirals.GENERATED:
        samples = spirals.GENERATED[case.dataset].randomly(case.turns, random)
    elif case.table and len(tables[case.dataset].test.labels):
        samples = tables[case.dataset].test
    else:
        return None
    return _with_noise(samples, case.noise, random)


def pose(case: Case, samples: Samples) -> Problem:
    targets = class_targets(samples.labels.max() + 1, case.width)[samples.labels]
    inputs = padded(samples.inputs, case.width)
    return Problem(
        inputs, targets, case.depth, case.activation, case.cost, case.loss_weight, case.terminal
    )
