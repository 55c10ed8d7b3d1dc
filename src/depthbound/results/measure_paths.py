"""The paths stage: each stored net's path quantities, the selection, and the samplers' errors."""

from collections import defaultdict
from dataclasses import replace
from itertools import islice, zip_longest
from math import ceil
from typing import Any

import numpy as np

from depthbound.analysis.paths import covers, embedding, norms, samplers
from depthbound.analysis.paths.samplers import SAMPLERS, STATISTICS
from depthbound.results import schema
from depthbound.results.columns import Columns
from depthbound.results.record import Record
from depthbound.study.posing import data_id, posed, training_samples
from depthbound.study.study import Study

WIDE_INPUTS = 2000  # at most, on which V is measured for a learned head, whose layers are wide
SAMPLED_INPUTS = 1000  # at most, on which a sampled net's error and its bound are measured
SAMPLED_WEIGHTS = 2000  # above which a net takes so long to sample that it must be asked for


def _measure(study: Study, record: Record) -> dict[str, Any]:
    settings = study.config.paths
    problem = posed(record.case, study.tables).problem
    rows = slice(None, None, ceil(problem.samples / WIDE_INPUTS) if record.case.is_learned else 1)
    problem = replace(problem, inputs=problem.inputs[rows], targets=problem.targets[rows])
    net = embedding.residual(record.net, problem.inputs)
    variation = norms.variation(net)
    covering = covers.covering(
        net, variation.log10_variation, settings.paths, settings.epsilon, record.case.samples
    )
    if problem.loss.error.is_difference:
        squared_error = np.mean((net.values[0][0] - problem.targets[:, 0]) ** 2)
    else:
        squared_error = np.mean(problem.final_errors(record.net) ** 2)
    score = covers.log10_score(squared_error, covering.log10_risk_rate)
    results = variation._asdict() | covering._asdict()
    results |= covers.Selection(squared_error, score)._asdict()
    return {name: results[name] for name in schema.PATHS}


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
    columns, rivals = Columns(len(records)), defaultdict(list)
    for index, record in enumerate(records):
        if not record.failed:
            columns.put(index, _measure(study, record))
            rivals[data_id(record.case, study.tables)].append(index)
    for indexes in rivals.values():
        depths = [records[index].case.depth for index in indexes]
        winner = covers.select_penalised(columns.root["log10_score"][indexes].tolist(), depths)
        columns.root["selected"][indexes[winner]] = 1
    columns.sampling = _sample(study, records)
    return columns
