"""The bounds stage: what each stored net says about depth."""

from typing import Any

import numpy as np

from depthbound.analysis.summary import summarise
from depthbound.data.datasets import Dataset
from depthbound.data.samples import Samples
from depthbound.model.tasks import Task
from depthbound.results.columns import Columns
from depthbound.results.record import Record
from depthbound.study.posing import held_out_samples, posed
from depthbound.study.study import Study
from depthbound.study.training import beside_labels
from depthbound.training.solution import Status


def _unseen_rows(record: Record, dataset: Dataset, task: Task, test: Samples | None) -> dict:
    assert record.validation is not None
    validation = beside_labels(record.case, dataset, record.validation)
    return {
        "validation_score": validation.score,
        "validation_prediction": validation.predicted,
        "validation_label": validation.labels,
        "test_prediction": task.predict(record.net.outputs(test.inputs)) if test else np.empty(0),
        "test_label": test.labels if test else np.empty(0),
    }


def _measure(study: Study, record: Record) -> dict[str, Any]:
    settings, case = study.config.bounds, record.case
    (problem, task, labels), test = posed(case, study.tables), held_out_samples(case, study.tables)
    bounds = summarise(
        problem,
        record.net,
        task,
        labels,
        test,
        settings.metrics_for(case.cost),
        settings.epsilon,
        settings.accuracy,
        feasible=record.status != Status.INFEASIBLE,
    )
    if not case.is_validated:
        return vars(bounds)
    return vars(bounds) | _unseen_rows(record, study.tables[case.dataset, case.head], task, test)


def measure_bounds(study: Study, records: list[Record]) -> Columns:
    columns = Columns(len(records))
    for index, record in enumerate(records):
        if not record.failed:
            columns.put(index, _measure(study, record))
    return columns
