"""The training and test samples of a case, and the problem that they pose."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from depthbound.data import spirals
from depthbound.data.samples import Samples, subsample
from depthbound.data.tables import Table
from depthbound.model.losses import LOSSES
from depthbound.model.network import padded
from depthbound.model.problem import Problem
from depthbound.model.tasks import Task, task_for
from depthbound.study.case import Case, digest
from depthbound.study.defaults import Dimensions

Tables = Mapping[str, Table]

# Independent random streams of one seed. The training noise uses the bare seed.
_SUBSAMPLE, _TEST = 1, 2


class Posed(NamedTuple):
    problem: Problem
    task: Task
    labels: np.ndarray


def dimensions(name: str, tables: Tables) -> Dimensions:
    if name in tables:
        table = tables[name]
        return Dimensions(len(table.features), len(table.classes), len(table.training.labels))
    return Dimensions(2, 2, None if name in spirals.GENERATED else spirals.LANG_WITBROCK_SAMPLES)


def seed_matters(case: Case, tables: Tables) -> bool:
    """Whether it changes the training data."""
    return bool(case.noise) or dimensions(case.dataset, tables).rows not in (None, case.samples)


def data_id(case: Case, tables: Tables) -> str:
    """Equal for cases with identical training data."""
    seed = case.seed if seed_matters(case, tables) else None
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


def pose(case: Case, samples: Samples, classes: int) -> Posed:
    task, shape = task_for(classes, LOSSES[case.terminal].error), case.architecture
    inputs, targets = samples.inputs, task.targets(samples.labels)
    if not case.is_learned:
        inputs, targets = padded(inputs, case.width), padded(targets, case.width)
    problem = Problem(shape, inputs, targets, case.cost, case.loss_weight, case.terminal)
    return Posed(problem, task, samples.labels)


def posed(case: Case, tables: Tables) -> Posed:
    return pose(case, training_samples(case, tables), dimensions(case.dataset, tables).classes)
