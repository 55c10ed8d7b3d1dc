"""Train a case's net and, on a table, find out how it does on rows that it has not seen."""

import numpy as np

from depthbound.analysis.choice import Predictions
from depthbound.data.datasets import Dataset
from depthbound.study import posing
from depthbound.study.case import Case
from depthbound.study.posing import Posed, Tables
from depthbound.training.solution import Solution
from depthbound.training.solvers import solve


def _solve(case: Case, posed: Posed, dataset: Dataset | None, fold: int = 0) -> Solution:
    """Where `seed` deals the folds, it draws new nets too, so that seeds show all the spread."""
    seed = [case.search_seed, case.seed * case.is_validated, fold]
    weights = dataset.weights_of(posed.labels) if dataset else None
    return solve(posed.problem, case.solver, case.effort, seed, weights)


def train_case(case: Case, tables: Tables) -> Solution:
    return _solve(case, posing.posed(case, tables), tables.get((case.dataset, case.head)))


def validate_case(case: Case, dataset: Dataset) -> Predictions:
    """For each fold's validation rows, by a net that was trained on the fold's other rows."""
    predicted = []
    for fold, (training, validation) in enumerate(posing.fold_samples(case, dataset), start=1):
        posed = posing.pose(case, training, len(dataset.table.classes))
        net = _solve(case, posed, dataset, fold).net
        predicted.append(posed.task.predict(net.outputs(validation.inputs)))
    return beside_labels(case, dataset, np.concatenate(predicted).astype(float))


def beside_labels(case: Case, dataset: Dataset, predicted: np.ndarray) -> Predictions:
    """A case's predictions for its validation rows, with those rows' labels."""
    labels = dataset.labels[np.concatenate([held for _, held in posing.fold_rows(case, dataset)])]
    return Predictions(predicted, labels, dataset.table.has_classes, dataset.weights_of(labels))
