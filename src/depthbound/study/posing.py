"""The training, validation and test samples of a case, and the problem that they pose."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from depthbound.data import splits
from depthbound.data.datasets import Dataset
from depthbound.data.generators import TEST_SAMPLES, Generator
from depthbound.data.samples import Samples
from depthbound.data.splits import Split
from depthbound.errors import DepthboundError
from depthbound.model.network import padded
from depthbound.model.path_penalty import PathPenalty
from depthbound.model.problem import Problem
from depthbound.model.tasks import Task, task_for
from depthbound.study.case import Case, digest
from depthbound.study.defaults import Dimensions
from depthbound.study.plugins import generator

Tables = Mapping[tuple[str, str], Dataset]  # by name and head

# Independent random streams of one seed. The training noise uses the bare seed.
_DRAW, _TEST, FOLDS, FOLD_NOISE, _FRESH = 1, 2, 3, 4, 5


class Posed(NamedTuple):
    problem: Problem
    task: Task
    labels: np.ndarray


def with_noise(samples: Samples, noise: float, random: np.random.Generator) -> Samples:
    if not noise:
        return samples
    inputs = samples.inputs + random.uniform(-noise, noise, samples.inputs.shape)
    return Samples(inputs, samples.labels)


class _Table(NamedTuple):
    dataset: Dataset
    axes: tuple[str, ...] = ()
    is_random: bool = False

    @property
    def dimensions(self) -> Dimensions:
        dataset = self.dataset
        features, classes = len(dataset.encoding.mean), len(dataset.table.classes)
        return Dimensions(features, classes, len(dataset.training_rows))

    def training(self, case: Case) -> Samples:
        return self.dataset.samples(training_rows(case, self.dataset))

    def test(self, case: Case) -> Samples | None:
        if not self.dataset.is_test.any():
            return None
        samples = self.dataset.samples(np.flatnonzero(self.dataset.is_test))
        return with_noise(samples, case.noise, np.random.default_rng([case.seed, _TEST]))

    def fresh(self, case: Case) -> Samples | None:
        return None


@lru_cache(maxsize=256)
def _random_points(draw: object, axes: tuple, noise: float, *seed: int) -> Samples | None:
    """Points from `draw`. They are cached, since many cases share them."""
    random = np.random.default_rng(seed)
    return with_noise(draw(TEST_SAMPLES, random, *axes), noise, random) if callable(draw) else None


class _Generated(NamedTuple):
    generator: Generator

    @property
    def axes(self) -> tuple[str, ...]:
        return self.generator.axes

    @property
    def is_random(self) -> bool:
        return self.generator.is_random

    @property
    def dimensions(self) -> Dimensions:
        facts = self.generator.facts
        return Dimensions(len(facts.features), len(facts.classes), self.generator.rows)

    def _shape(self, case: Case) -> tuple:
        return tuple(getattr(case, axis) for axis in self.axes)

    def training(self, case: Case) -> Samples:
        random = np.random.default_rng([case.seed, _DRAW])
        return self.generator.training(case.samples, random, *self._shape(case))

    def test(self, case: Case) -> Samples | None:
        return _random_points(self.generator.fresh, self._shape(case), case.noise, case.seed, _TEST)

    def fresh(self, case: Case) -> Samples | None:
        """Points to select a net by, which are separate from the test points."""
        draw = self.generator.fresh
        return _random_points(draw, self._shape(case), case.noise, case.seed, _FRESH)


def source(name: str, head: str, tables: Tables) -> _Table | _Generated:
    return _Table(tables[name, head]) if (name, head) in tables else _Generated(generator(name))


def source_of(case: Case, tables: Tables) -> _Table | _Generated:
    return source(case.dataset, case.head, tables)


def points_digest(case: Case) -> str:
    """Of the points that a generator draws for the case, up to rounding."""
    inputs, labels = source_of(case, {}).training(case)
    return sha256(np.column_stack([inputs, labels]).astype("<f4").tobytes()).hexdigest()[:16]


def seed_changes_data(case: Case, tables: Tables) -> bool:
    own = source_of(case, tables)
    return bool(case.noise) or own.is_random or own.dimensions.rows not in (None, case.samples)


def data_id(case: Case, tables: Tables) -> str:
    """Equal for cases with identical training data."""
    seed = case.seed if seed_changes_data(case, tables) else None
    name = case.table or case.points_digest or case.dataset
    data = [name, case.samples, case.noise, case.turns, seed]
    return "d" + digest([*data, case.radius] if case.radius else data)


def training_rows(case: Case, dataset: Dataset) -> np.ndarray:
    rows, random = dataset.training_rows, np.random.default_rng([case.seed, _DRAW])
    return rows[splits.subsample(dataset.labels[rows], case.samples, random)]


def training_samples(case: Case, tables: Tables) -> Samples:
    samples = source_of(case, tables).training(case)
    return with_noise(samples, case.noise, np.random.default_rng(case.seed))


def fold_rows(case: Case, dataset: Dataset) -> list[Split]:
    """Each fold's training rows and validation rows. They are the same for every net."""
    rows, random = training_rows(case, dataset), np.random.default_rng([case.seed, FOLDS])
    masks = [] if dataset.folds else splits.folds(dataset.labels[rows], dataset.ties(rows), random)
    if not (folds := dataset.folds or [Split(rows[own], rows[held]) for own, held in masks]):
        raise DepthboundError("the rows are too few or too alike to leave any to validate on")
    return folds


def pose(case: Case, samples: Samples, classes: int) -> Posed:
    task = task_for(classes, case.loss.error)
    inputs, targets = samples.inputs, task.targets(samples.labels)
    if case.is_learned:  # a fold may lack a rare category
        case = case._replace(input_count=inputs.shape[-1])
    else:
        inputs, targets = padded(inputs, case.width), padded(targets, case.width)
    terminal = case.loss if case.loss_digest else case.terminal
    problem = Problem(case.architecture, inputs, targets, case.cost, case.loss_weight, terminal)
    if case.path_weight:
        radius = np.abs(inputs).max(axis=(-2, -1))
        problem = replace(problem, paths=PathPenalty(case.path_weight, radius, task.outputs))
    return Posed(problem, task, samples.labels)


def posed(case: Case, tables: Tables) -> Posed:
    return pose(case, training_samples(case, tables), source_of(case, tables).dimensions.classes)
