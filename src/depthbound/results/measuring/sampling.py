"""The samplers' errors, on a few of a study's nets."""

from collections import defaultdict
from functools import partial
from itertools import islice, product, zip_longest
from math import ceil

import numpy as np

from depthbound.analysis.paths import covers, embedding, norms, samplers
from depthbound.analysis.paths.samplers import COMPOSITE, SAMPLERS, STATISTICS
from depthbound.processes import forked_map
from depthbound.results.solves.record import Record
from depthbound.study.config import PathsConfig
from depthbound.study.posing import Tables, training_samples

SAMPLED_INPUTS = 1000  # at most, on which a sampled net's error and its bound are measured
SAMPLED_WEIGHTS = 2000  # above which a net takes so long to sample that it must be asked for
LARGEST_LOG10 = 300  # of a path norm that a double still holds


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


def _errors_and_bounds(tables: Tables, settings: PathsConfig, task: tuple[Record, int]) -> tuple:
    record, paths = task
    inputs = training_samples(record.case, tables).inputs
    net = embedding.residual(record.net, inputs[:: ceil(len(inputs) / SAMPLED_INPUTS)])
    found, options = norms.variation(net), (paths, settings.draws, settings.seed)
    composite = np.full(len(STATISTICS), np.nan)
    if found.log10_composite < LARGEST_LOG10:
        composite = samplers.sampling_errors(norms.rescaled(net), *options)[SAMPLERS.index("plain")]
    variations = found.log10_variation, found.log10_composite
    bounds = [covers.log10_error_bound(net, each, paths) for each in variations]
    return np.vstack([samplers.sampling_errors(net, *options), composite]), *bounds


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
    found = list(forked_map(partial(_errors_and_bounds, tables, settings), tasks, processes))
    return {
        "sampled_case": np.array([record.case.id for record in chosen], str),
        "paths": np.array(counts),
        "sampler": np.array([*SAMPLERS, COMPOSITE]),
        "statistic": np.array(STATISTICS),
        "error": np.reshape(
            [each[0] for each in found], (*shape, len(SAMPLERS) + 1, len(STATISTICS))
        ),
        "log10_bound": np.reshape([each[1] for each in found], shape),
        "log10_composite_bound": np.reshape([each[2] for each in found], shape),
    }
