"""Train a case's net and, on a table, find out how it does on rows that it has not seen."""

from collections.abc import Iterator

import numpy as np

from depthbound.analysis.predictions import Predictions
from depthbound.data.datasets import Dataset
from depthbound.data.samples import Samples, Scaling
from depthbound.model.tasks import task_for
from depthbound.study import posing
from depthbound.study.case import Case
from depthbound.study.posing import Tables
from depthbound.study.resolving import check_inputs
from depthbound.study.values import AUTO_BINS
from depthbound.training.schedule import Schedule
from depthbound.training.solution import Solution
from depthbound.training.solvers import solve
from depthbound.training.validation import Stop, Trainer, Trial, Validation, Variant, adam_trainer

USUAL_BINS = 16
TREND = 0.95  # the correlation from which an input runs with time


def train_case(case: Case, tables: Tables) -> tuple[Solution, np.ndarray | None]:
    """Its net, and what the folds' nets say of their validation rows if it has any."""
    if case.is_validated:
        training = TableTraining(case, tables[case.dataset, case.head])
        return training.final(), training.stop.said
    problem = posing.posed(case, tables).problem
    return solve(problem, case.solver, case.effort, [case.search_seed, 0, 0]), None


def validation_rows(case: Case, dataset: Dataset) -> Predictions:
    """The validation rows of one fold after another, with a constant's predictions."""
    return rows_of(dataset, [held for _, held in posing.fold_rows(case, dataset)])


def rows_of(dataset: Dataset, folds: list[np.ndarray]) -> Predictions:
    classes = len(dataset.table.classes)
    return Predictions.on_folds(folds, dataset.labels, classes, dataset.units, dataset.weights)


def _trends(inputs: np.ndarray, times: np.ndarray | None) -> list[int]:
    if times is None:
        return []
    ranks = np.searchsorted(np.sort(times), times)[:, None]
    own, others = (Scaling.standardising(each).apply(each) for each in (ranks * 1.0, inputs))
    return np.flatnonzero(np.abs(own.T @ others)[0] > TREND * len(times)).tolist()


class TableTraining:
    """The folds are trained when `stop` is first needed, and the final net only on demand."""

    def __init__(self, case: Case, dataset: Dataset) -> None:
        check_inputs(case)
        self._case, self._dataset, self._folds = case, dataset, posing.fold_rows(case, dataset)
        self.rows = rows_of(dataset, [held for _, held in self._folds])
        self._stop: Stop | None = None
        self.task = task_for(self.rows.classes, case.loss.error)
        self._validation = Validation(self._trainer(), self.task, self.rows)

    def _trainer(self) -> Trainer:
        case = self._case
        if case.solver == "adam":
            is_early = case.stopping == "early"
            return adam_trainer(Schedule.of(case.architecture, case.samples, case.effort, is_early))
        return lambda trial, _: iter([solve(trial.problem, case.solver, case.effort, trial.seed)])

    def _trial(self, samples: Samples, rows: np.ndarray, fold: int) -> Trial:
        """`seed` deals the folds and draws new nets too, so that seeds show all the spread."""
        problem = posing.pose(self._case, samples, self.rows.classes).problem
        seed = [self._case.search_seed, self._case.seed, fold]
        trends = _trends(samples.inputs, self._dataset.ties(rows).times)
        return Trial(problem, samples.labels, self._dataset.weights_of(rows), seed, trends)

    def _variants(self, trial: Trial) -> list[Variant]:
        case = self._case
        bins = [0] if not case.depth else [0, USUAL_BINS] if case.bins == AUTO_BINS else [case.bins]
        muted = [False, True] if trial.trends and case.stopping == "early" else [False]
        return [Variant(count, is_muted) for is_muted in muted for count in bins]

    def folds(self) -> Iterator[tuple[Trial, np.ndarray]]:
        """The folds, with their validation inputs.

        Each one's encoding is fitted on its own rows.
        """
        dataset, noise = self._dataset, self._case.noise
        random = np.random.default_rng([self._case.seed, posing.FOLD_NOISE])
        for fold, split in enumerate(self._folds, start=1):
            encoding = dataset.encoding_on(split.training)
            own, held = (
                posing.with_noise(dataset.samples(r, encoding), noise, random) for r in split
            )
            yield self._trial(own, split.training, fold), held.inputs

    @property
    def stop(self) -> Stop:
        if not self._stop:  # under Python 3.11 a cached property would make threads take turns
            folds = list(self.folds())
            self._stop = self._validation.stop(folds, self._variants(folds[0][0]))
        return self._stop

    def final(self) -> Solution:
        case, dataset, stop = self._case, self._dataset, self.stop
        rows = posing.training_rows(case, dataset)
        samples = posing.training_samples(case, {(case.dataset, case.head): dataset})
        seen = np.searchsorted(rows, np.concatenate([held for _, held in self._folds]))
        return self._validation.final(self._trial(samples, rows, 0), stop, samples.inputs[seen])
