"""The bounds stage: what each stored net says about depth."""

from functools import partial

import numpy as np

from depthbound.analysis.summary import summarise
from depthbound.data.samples import Samples
from depthbound.model.tasks import Task
from depthbound.processes import forked_map
from depthbound.results.batches import Batch, affordable_processes, batches
from depthbound.results.columns import Columns, Part
from depthbound.results.record import Record
from depthbound.study.config import BoundsConfig
from depthbound.study.posing import Tables
from depthbound.study.training import beside_labels
from depthbound.training.solution import Status


def _unseen_rows(batch: Batch, task: Task, test: Samples | None) -> dict:
    dataset = batch.tables[batch.case.dataset, batch.case.head]
    runs = [beside_labels(r.case, dataset, np.asarray(r.validation)) for r in batch.records]
    results = {
        "validation_score": [run.score for run in runs],
        "validation_prediction": [run.predicted for run in runs],
        "validation_label": [run.labels for run in runs],
    }
    if not test:
        return results
    predicted = task.predict(batch.net.outputs(test.inputs))
    return results | {"test_prediction": predicted, "test_label": test.labels}


def _measure(settings: BoundsConfig, batch: Batch) -> Part:
    (problem, task, labels), test = batch.posed(), batch.test_samples()
    bounds = summarise(
        problem,
        batch.net,
        task,
        labels,
        test,
        settings.metrics_for(problem.cost),
        settings.epsilon,
        settings.accuracy,
        feasible=np.array([record.status != Status.INFEASIBLE for record in batch.records]),
    )
    unseen = _unseen_rows(batch, task, test) if batch.case.is_validated else {}
    return batch.indexes, vars(bounds) | unseen


def measure_bounds(
    records: list[Record], tables: Tables, settings: BoundsConfig, cores: int
) -> Columns:
    processes = affordable_processes(records, cores)
    parts = forked_map(partial(_measure, settings), batches(records, tables), processes)
    return Columns.of(len(records), parts)
