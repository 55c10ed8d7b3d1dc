"""The samplers' errors, on a few of a study's nets."""

from collections import defaultdict
from functools import partial
from itertools import islice, product, zip_longest
from math import ceil

import numpy as np

from depthbound.analysis.paths import covers, embedding, norms, samplers
from depthbound.analysis.paths.samplers import SAMPLERS, STATISTICS
from depthbound.processes import forked_map
from depthbound.results.solves.record import Record
from depthbound.study.config import PathsConfig
from depthbound.study.posing import Tables, training_samples

SAMPLED_INPUTS = 1000  # at most, on which a sampled net's error and its bound are measured
SAMPLED_WEIGHTS = 2000  # above which a net takes so long to sample that it must be asked for


def has_paths(record: Record) -> bool:
    """The path quantities need an activation that is 1-Lipschitz, as the built-in ones are."""
    is_own = record.case.activation_digest
    return not record.failed and (not is_own or record.architecture.sigma.is_1_lipschitz)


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


def _error_and_bound(tables: Tables, settings: PathsConfig, task: tuple[Record, int]) -> tuple:
    record, paths = task
    inputs = training_samples(record.case, tables).inputs
    net = embedding.residual(record.net, inputs[:: ceil(len(inputs) / SAMPLED_INPUTS)])
    bound = covers.log10_error_bound(net, norms.variation(net).log10_variation, paths)
    return samplers.sampling_errors(net, paths, settings.draws, settings.seed), bound


def sample(
    records: list[Record], tables: Tables, settings: PathsConfig, processes: int
) -> dict[str, np.ndarray]:
    """The variables of the archive's group `sampling`."""
    filters = settings.filters
    wanted = [r for r in records if has_paths(r) and r.case.matches(filters)]
    if filters is None:
        wanted = [r for r in wanted if r.case.depth and r.architecture.size <= SAMPLED_WEIGHTS]
    chosen = _spread_over_depths(wanted, settings.max_cases)
    counts = sorted(set(settings.sampled_paths))
    tasks, shape = list(product(chosen, counts)), (len(chosen), len(counts))
    found = list(forked_map(partial(_error_and_bound, tables, settings), tasks, processes))
    return {
        "sampled_case": np.array([record.case.id for record in chosen], str),
        "paths": np.array(counts),
        "sampler": np.array(SAMPLERS),
        "statistic": np.array(STATISTICS),
        "error": np.reshape(
            [error for error, _ in found], (*shape, len(SAMPLERS), len(STATISTICS))
        ),
        "log10_bound": np.reshape([bound for _, bound in found], shape),
    }
