"""Train a case's net and, on a table, find out how it does on rows that it has not seen."""

import numpy as np

from depthbound.data.datasets import Dataset
from depthbound.study.case import Case
from depthbound.study.posing import Tables, fold_samples, pose, posed
from depthbound.training.solution import Solution
from depthbound.training.solvers import solve


def _seed(case: Case, fold: int = 0) -> list[int]:
    """Where `seed` deals the folds, it draws new nets too, so that seeds show all the spread."""
    return [case.search_seed, case.seed * case.is_validated, fold]


def train_case(case: Case, tables: Tables) -> Solution:
    return solve(posed(case, tables).problem, case.solver, case.effort, _seed(case))


def validate_case(case: Case, dataset: Dataset) -> np.ndarray:
    """The prediction for each fold's validation rows, by a net trained on the fold's other rows."""
    predictions = []
    for fold, (training, validation) in enumerate(fold_samples(case, dataset), start=1):
        problem, task, _ = pose(case, training, len(dataset.table.classes))
        net = solve(problem, case.solver, case.effort, _seed(case, fold)).net
        predictions.append(task.predict(net.outputs(validation.inputs)))
    return np.concatenate(predictions).astype(float)
