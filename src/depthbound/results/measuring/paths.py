"""The paths stage: each stored net's path quantities, the selection, and the samplers' errors."""

from collections import defaultdict
from functools import partial
from math import log10, nan

import numpy as np

from depthbound.analysis.paths import covers, embedding, norms
from depthbound.model.problem import Problem
from depthbound.processes import forked_map
from depthbound.results.archive import schema
from depthbound.results.measuring.batches import Batch, affordable_processes, batches
from depthbound.results.measuring.columns import Columns, Part
from depthbound.results.measuring.penalised import select_among
from depthbound.results.measuring.sampling import has_paths, sample
from depthbound.results.solves.record import Record
from depthbound.study.config import PathsConfig
from depthbound.study.estimates import path_stride
from depthbound.study.posing import Tables, data_id

Peaks = dict[int, np.ndarray]  # by a record's index, the largest row sum in each layer


def _embedded(batch: Batch) -> tuple[Problem, embedding.PathNet]:
    problem = batch.posed(slice(None, None, path_stride(batch.case))).problem
    return problem, embedding.residual(batch.net, problem.inputs)


def _peaks(batch: Batch) -> Peaks:
    sums = norms.row_sums(_embedded(batch)[1])
    return dict(zip(batch.indexes, np.transpose([own.max(axis=-1) for own in sums])))


def _shared_peaks(
    records: list[Record], tables: Tables, rivals: list[list[int]], processes: int
) -> Peaks:
    """V*'s cover holds only for nets that share their reference: those of one shape and data."""
    alike = defaultdict(list)
    for data, indexes in enumerate(rivals):
        for index in indexes:
            alike[data, records[index].architecture].append(index)
    groups = [group for group in alike.values() if len(group) > 1]
    sharing = batches(records, tables, (index for group in groups for index in group))
    peaks = {k: v for part in forked_map(_peaks, sharing, processes) for k, v in part.items()}
    for group in groups:
        peaks |= dict.fromkeys(group, np.max([peaks[index] for index in group], axis=0))
    return peaks


def _measure(settings: PathsConfig, shared: Peaks, batch: Batch) -> Part:
    problem, net = _embedded(batch)
    reference = [np.array(own) for own in norms.references(norms.row_sums(net), None)]
    for row, index in enumerate(batch.indexes):
        for sums, peak in zip(reference, shared.get(index, ())):
            sums[row] = peak
    variation = norms.variation(net, reference)
    covering = covers.covering(
        net, variation.log10_variation, settings.paths, settings.epsilon, batch.case.samples
    )
    if problem.loss.error.is_difference:
        errors = net.values[0][:, 0] - problem.targets[..., 0]
    else:
        errors = problem.final_errors(batch.net)[..., 0]
    squared_error = np.mean(errors**2, axis=-1)
    log10_penalty = covering.log10_risk_rate + log10(settings.constant or 1)
    selection = covers.Selection(squared_error, covers.log10_score(squared_error, log10_penalty))
    composite = covers.CompositeCover(nan, nan, nan)
    if net.is_homogeneous:
        options = settings.paths, settings.epsilon
        composite = covers.composite_cover(net, variation.log10_composite, *options)
    results = variation._asdict() | covering._asdict() | composite._asdict() | selection._asdict()
    return batch.indexes, {name: results[name] for name in schema.PATHS}


def measure_paths(
    records: list[Record], tables: Tables, settings: PathsConfig, cores: int
) -> Columns:
    processes = affordable_processes(records, cores)
    by_data, among = defaultdict(list), [i for i, r in enumerate(records) if has_paths(r)]
    for index in among:
        case = records[index].case
        by_data[case.seed, data_id(case, tables)].append(index)
    rivals: dict[str, list[int]] = defaultdict(list)
    for (_, data), indexes in sorted(by_data.items()):  # by seed, as cached points are
        rivals[data] += indexes
    groups = list(map(sorted, rivals.values()))
    measure = partial(_measure, settings, _shared_peaks(records, tables, groups, processes))
    parts = forked_map(measure, batches(records, tables, among), processes)
    columns = Columns.of(len(records), parts)
    select = partial(select_among, records, tables, columns.root, bool(settings.constant))
    for outcome in forked_map(select, groups, processes):
        for (name, index), value in outcome.items():
            columns.root[name][index] = value
    return columns._replace(sampling=sample(records, tables, settings, processes))
