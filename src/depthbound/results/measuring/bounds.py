"""The bounds stage: what each stored net says about depth."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from depthbound.analysis.nearby import nearby_of
from depthbound.analysis.summary import summarise
from depthbound.model.problem import Problem
from depthbound.processes import forked_map
from depthbound.results.measuring.batches import Batch, affordable_processes, batches
from depthbound.results.measuring.columns import Columns, Part
from depthbound.results.measuring.unseen import unseen_results
from depthbound.results.solves.record import Record
from depthbound.study.config import BoundsConfig
from depthbound.study.posing import Tables, source_of
from depthbound.training.solution import Status


def _nearby(settings: BoundsConfig, batch: Batch, problem: Problem) -> dict[str, list]:
    """One case after another, since each has its own search."""
    features = source_of(batch.case, batch.tables).dimensions.features
    options = features, settings.metrics_for(problem.cost), settings.epsilon
    results = defaultdict(list)
    for record, inputs, targets in zip(batch.records, problem.inputs, problem.targets):
        found = nearby_of(replace(problem, inputs=inputs, targets=targets), record.net, *options)
        for name, value in vars(found).items():
            results[name].append(list(value.values()) if isinstance(value, dict) else value)
    return results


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
    unseen = unseen_results(batch, task, test) if batch.case.is_validated else {}
    nearby = _nearby(settings, batch, problem) if settings.robustness else {}
    return batch.indexes, vars(bounds) | unseen | nearby


def measure_bounds(
    records: list[Record], tables: Tables, settings: BoundsConfig, cores: int
) -> Columns:
    processes = affordable_processes(records, cores)
    parts = forked_map(partial(_measure, settings), batches(records, tables), processes)
    return Columns.of(len(records), parts)
