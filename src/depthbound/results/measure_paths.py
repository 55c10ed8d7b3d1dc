"""The paths stage: each stored net's path quantities, the selection, and the samplers' errors."""

from collections import defaultdict
from dataclasses import replace
from itertools import islice, zip_longest
from math import ceil, log10
from typing import Any

import numpy as np

from depthbound.analysis.paths import covers, embedding, norms, samplers
from depthbound.analysis.paths.samplers import SAMPLERS, STATISTICS
from depthbound.model.problem import Problem
from depthbound.results import schema
from depthbound.results.columns import Columns
from depthbound.results.penalised import select_among
from depthbound.results.record import Record
from depthbound.study.case import Case
from depthbound.study.posing import data_id, posed, training_samples
from depthbound.study.study import Study

WIDE_INPUTS = 2000  # at most, on which V is measured for a learned head, whose layers are wide
SAMPLED_INPUTS = 1000  # at most, on which a sampled net's error and its bound are measured
SAMPLED_WEIGHTS = 2000  # above which a net takes so long to sample that it must be asked for


def _measured_problem(study: Study, case: Case) -> Problem:
    problem = posed(case, study.tables).problem
    rows = slice(None, None, ceil(problem.samples / WIDE_INPUTS) if case.is_learned else 1)
    return replace(problem, inputs=problem.inputs[rows], targets=problem.targets[rows])


def _measure(study: Study, record: Record, reference: list[np.ndarray] | None) -> dict[str, Any]:
    settings, problem = study.config.paths, _measured_problem(study, record.case)
    net = embedding.residual(record.net, problem.inputs)
    variation = norms.variation(net, reference)
    covering = covers.covering(
        net, variation.log10_variation, settings.paths, settings.epsilon, record.case.samples
    )
    if problem.loss.error.is_difference:
        squared_error = np.mean((net.values[0][0] - problem.targets[:, 0]) ** 2)
    else:
        squared_error = np.mean(problem.final_errors(record.net) ** 2)
    log10_penalty = covering.log10_risk_rate + log10(settings.constant or 1)
    selection = covers.Selection(squared_error, covers.log10_score(squared_error, log10_penalty))
    results = variation._asdict() | covering._asdict() | selection._asdict()
    return {name: results[name] for name in schema.PATHS}


def _reference(study: Study, alike: list[Record]) -> list[np.ndarray] | None:
    """V*'s cover holds only for nets that share their reference."""
    if len(alike) == 1:
        return None
    inputs = _measured_problem(study, alike[0].case).inputs
    return norms.shared_reference(embedding.residual(record.net, inputs) for record in alike)


def _spread_over_depths(records: list[Record], count: int) -> list[Record]:
    by_depth = defaultdict(list)
    for record in sorted(records, key=lambda record: record.case.depth):
        by_depth[record.case.depth].append(record)

    def evenly(items: list, most: int) -> list:
        return [items[round(i)] for i in np.linspace(len(items) - 1, 0, min(most, len(items)))]

    groups = evenly(list(by_depth.values()), count)
    turns = zip_longest(*(evenly(group, ceil(count / len(groups))) for group in groups))
    chosen = islice((record for turn in turns for record in turn if record), count)
    return sorted(chosen, key=lambda record: record.case.depth)


def _sample(study: Study, records: list[Record]) -> dict[str, Any]:
    settings = study.config.paths
    wanted = [r for r in records if not r.failed and r.case.matches(settings.filters)]
    if settings.filters is None:
        wanted = [
            record
            for record in wanted
            if record.case.depth and record.case.weight_count <= SAMPLED_WEIGHTS
        ]
    chosen, counts = (
        _spread_over_depths(wanted, settings.max_cases),
        sorted(set(settings.sampled_paths)),
    )
    errors, bounds = [], []
    for record in chosen:
        inputs = training_samples(record.case, study.tables).inputs
        net = embedding.residual(record.net, inputs[:: ceil(len(inputs) / SAMPLED_INPUTS)])
        log10_variation = norms.variation(net).log10_variation
        errors.append(
            [samplers.sampling_errors(net, m, settings.draws, settings.seed) for m in counts]
        )
        bounds.append([covers.log10_error_bound(net, log10_variation, m) for m in counts])
    return {
        "sampled_case": np.array([record.case.id for record in chosen], object),
        "paths": np.array(counts),
        "sampler": np.array(SAMPLERS, object),
        "statistic": np.array(STATISTICS, object),
        "error": np.reshape(errors, (len(chosen), len(counts), len(SAMPLERS), len(STATISTICS))),
        "log10_bound": np.reshape(bounds, (len(chosen), len(counts))),
    }


def measure_paths(study: Study, records: list[Record]) -> Columns:
    columns = Columns(len(records))
    by_data: dict[str, dict[int, Record]] = defaultdict(dict)
    for index, record in enumerate(records):
        if not record.failed:
            by_data[data_id(record.case, study.tables)][index] = record
    for rivals in by_data.values():
        by_shape = defaultdict(list)
        for index, record in rivals.items():
            by_shape[record.case.architecture].append(index)
        for alike in by_shape.values():
            reference = _reference(study, [rivals[index] for index in alike])
            for index in alike:
                columns.put(index, _measure(study, rivals[index], reference))
        select_among(study, rivals, columns.root)
    columns.sampling = _sample(study, records)
    return columns
