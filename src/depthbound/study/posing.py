"""The training, validation and test samples of a case, and the problem that they pose."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from depthbound.data import spirals, splits
from depthbound.data.datasets import Dataset
from depthbound.data.samples import Samples
from depthbound.model.losses import LOSSES
from depthbound.model.network import padded
from depthbound.model.problem import Problem
from depthbound.model.tasks import Task, task_for
from depthbound.study.case import Case, digest
from depthbound.study.defaults import Dimensions

Tables = Mapping[tuple[str, str], Dataset]  # by name and head

# Independent random streams of one seed. The training noise uses the bare seed.
_SUBSAMPLE, _TEST, _FOLDS, _FOLD_NOISE, _FRESH = 1, 2, 3, 4, 5


class Posed(NamedTuple):
    problem: Problem
    task: Task
    labels: np.ndarray


def dimensions(name: str, head: str, tables: Tables) -> Dimensions:
    if dataset := tables.get((name, head)):
        classes = len(dataset.table.classes)
        return Dimensions(len(dataset.encoding.mean), classes, len(dataset.training_rows))
    return Dimensions(2, 2, None if name in spirals.GENERATED else spirals.LANG_WITBROCK_SAMPLES)


def seed_changes_data(case: Case, tables: Tables) -> bool:
    rows = dimensions(case.dataset, case.head, tables).rows
    return bool(case.noise) or rows not in (None, case.samples)


def data_id(case: Case, tables: Tables) -> str:
    """Equal for cases with identical training data."""
    seed = case.seed if seed_changes_data(case, tables) else None
    data = [case.table or case.dataset, case.samples, case.noise, case.turns, seed]
    return "d" + digest(data + [case.radius] * bool(case.radius))


def _with_noise(samples: Samples, noise: float, random: np.random.Generator) -> Samples:
    if not noise:
        return samples
    inputs = samples.inputs + random.uniform(-noise, noise, samples.inputs.shape)
    return Samples(inputs, samples.labels)


def _subsample(case: Case, labels: np.ndarray) -> np.ndarray:
    return splits.subsample(labels, case.samples, np.random.default_rng([case.seed, _SUBSAMPLE]))


def _training_rows(case: Case, dataset: Dataset) -> np.ndarray:
    return dataset.training_rows[_subsample(case, dataset.labels[dataset.training_rows])]


def training_samples(case: Case, tables: Tables) -> Samples:
    if case.table:
        dataset = tables[case.dataset, case.head]
        samples = dataset.samples(_training_rows(case, dataset))
    elif case.dataset in spirals.GENERATED:
        samples = spirals.GENERATED[case.dataset].evenly(case.samples, case.turns, case.radius)
    else:
        every = spirals.lang_witbrock()
        samples = every.take(_subsample(case, every.labels))
    return _with_noise(samples, case.noise, np.random.default_rng(case.seed))


@lru_cache(maxsize=256)
def _random_points(
    name: str, turns: float, radius: float, noise: float, *seed: int
) -> Samples | None:
    """Only a generated spiral has more points to give. Many cases share them."""
    if name not in spirals.GENERATED:
        return None
    random = np.random.default_rng(seed)
    return _with_noise(spirals.GENERATED[name].randomly(turns, radius, random), noise, random)


def held_out_samples(case: Case, tables: Tables) -> Samples | None:
    if (dataset := tables.get((case.dataset, case.head))) and dataset.is_test.any():
        samples = dataset.samples(np.flatnonzero(dataset.is_test))
        return _with_noise(samples, case.noise, np.random.default_rng([case.seed, _TEST]))
    return _random_points(case.dataset, case.turns, case.radius, case.noise, case.seed, _TEST)


def fresh_samples(case: Case) -> Samples | None:
    """Points to choose by, which are no test points."""
    return _random_points(case.dataset, case.turns, case.radius, case.noise, case.seed, _FRESH)


def fold_rows(case: Case, dataset: Dataset) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each fold's training rows and validation rows. They are the same for every net."""
    rows, random = _training_rows(case, dataset), np.random.default_rng([case.seed, _FOLDS])
    return [(rows[~held], rows[held]) for held in splits.folds(dataset.labels[rows], random)]


def fold_samples(case: Case, dataset: Dataset) -> Iterator[tuple[Samples, ...]]:
    """Those rows, in an encoding that was fitted on the fold's training rows."""
    random = np.random.default_rng([case.seed, _FOLD_NOISE])
    for both in fold_rows(case, dataset):
        encoding = dataset.encoding_on(both[0])
        yield tuple(_with_noise(dataset.samples(r, encoding), case.noise, random) for r in both)


def pose(case: Case, samples: Samples, classes: int) -> Posed:
    task = task_for(classes, LOSSES[case.terminal].error)
    inputs, targets = samples.inputs, task.targets(samples.labels)
    if case.is_learned:  # a fold may lack a rare category
        case = case._replace(input_count=inputs.shape[-1])
    else:
        inputs, targets = padded(inputs, case.width), padded(targets, case.width)
    problem = Problem(
        case.architecture, inputs, targets, case.cost, case.loss_weight, case.terminal
    )
    return Posed(problem, task, samples.labels)


def posed(case: Case, tables: Tables) -> Posed:
    classes = dimensions(case.dataset, case.head, tables).classes
    return pose(case, training_samples(case, tables), classes)
