"""Rough needs of a case, for ordering, batching and sizing jobs. No result depends on them."""

from collections import Counter
from collections.abc import Iterable
from math import ceil, inf, log2

from depthbound.data.generators import TEST_SAMPLES
from depthbound.data.splits import FOLDS
from depthbound.model.architecture import Architecture
from depthbound.model.ramps import MOST_ENTRIES, MOST_RAMPS
from depthbound.study.case import Case
from depthbound.training import schedule
from depthbound.training.search.tuning import DENSE_LIMIT, ruggedness

WORKER_BYTES = 2**28  # a worker with its libraries loaded
STAGE_BYTES = 600 * 2**20  # Snakemake and a stage, with their libraries
FORK_BYTES = 2**27  # one more process of a stage
WIDE_INPUTS = 2000  # at most, on which V is measured for a learned head, whose layers are wide


def _largest_shape(case: Case) -> Architecture:
    """The case's architecture, with all the ramps that it may get."""
    ramps = min(MOST_RAMPS, MOST_ENTRIES // case.samples, 16 * case.input_count)
    return case.architecture.with_ramps(ramps if case.bins and case.depth else 0)


def _adam_seconds(case: Case) -> float:
    shape = _largest_shape(case)
    per_sample = 3.2e-11 * shape.size + 1.5e-9 * (shape.inputs + (shape.depth + 1) * shape.outputs)
    steps = schedule.Schedule.of(shape, case.samples, case.effort, case.stopping == "early").steps
    return 1e-3 + steps * schedule.BATCH * (1e-8 + per_sample)


def seconds(case: Case) -> float:
    """CPU seconds on a recent core, within a factor of about five, or two for Adam."""
    return _one_solve_seconds(case) * (1 + case.folds * (1 - 1 / FOLDS))


def _one_solve_seconds(case: Case) -> float:
    if case.solver == "adam":
        return _adam_seconds(case)
    weights, entries = case.weight_count, _state_entries(case)
    search = 0.02 * (min(weights, 240) / 30) ** 1.3 * ruggedness(case.depth, weights)[0] ** 0.8
    search += 3e-7 * entries
    finish = min(3, (weights / 300) ** 2) + (8e-4 * weights if weights > DENSE_LIMIT else 0)
    native = case.effort * (search + finish)
    if case.solver == "native":
        return native if case.is_smooth else 2 * native + 3e-6 * entries
    has_many_rows = case.p_x < 2 or not case.loss.is_smooth
    per_entry = 1e-3 if has_many_rows else 2e-4 if case.p_x == inf else 1e-4
    return (0 if case.is_smooth else native) + (0.05 + per_entry * entries) * (weights / 30) ** 2


def _state_entries(case: Case) -> int:
    return (case.depth + 1) * case.samples * case.architecture.units


def memory(case: Case) -> int:
    """Peak bytes, as a power of two so that Ray has few kinds of task to schedule."""
    numbers = 5 * case.samples * case.input_count  # the table, its encodings and their copies
    if case.solver == "adam":
        shape = _largest_shape(case)
        numbers += 6 * shape.size + case.samples * (4 * shape.outputs + shape.inputs)
        numbers *= max(case.folds, 1)  # which train side by side
    else:
        numbers += 4 * case.output_entries + 80 * case.weight_count
    if case.solver == "native" or not case.is_smooth:
        numbers += min(case.weight_count, DENSE_LIMIT) ** 2 * ceil(6 * case.effort**0.5)
    if case.solver == "ipopt":  # CasADi's sweeps, and a row of the KKT matrix for each entry
        numbers += _state_entries(case) * (200 + 20 * case.weight_count)
    return 2 ** ceil(log2(WORKER_BYTES * 0.75 + 8 * numbers))


def path_stride(case: Case) -> int:
    """The step between the training samples on which the path quantities are measured."""
    return ceil(case.samples / WIDE_INPUTS) if case.is_learned else 1


def measuring_bytes(case: Case) -> int:
    """The peak of the stages after the solve, beside the libraries and the tables."""
    shape, layers, rows = _largest_shape(case), case.depth + 1, case.samples + TEST_SAMPLES
    units = shape.width + shape.units + 1  # of a layer that the paths run through
    path_rows = ceil(case.samples / path_stride(case))
    bounds = rows * (3 * layers * shape.outputs + 4 * case.architecture.inputs)
    paths = (layers + 6) * units * path_rows + (10 * layers + 80) * units**2
    paths += 4 * shape.inputs * (path_rows + 10 * shape.inputs)
    return 8 * max(bounds, paths)


def measuring_seconds(case: Case) -> float:
    """CPU seconds of all stages after the solve, within a factor of about three."""
    work = (case.samples + TEST_SAMPLES) * (100 * (case.depth + 1) + case.weight_count)
    return 5e-4 + 1e-9 * work


def record_bytes(case: Case) -> int:
    """A solved case and its results, with the copies that the stages make."""
    unseen = case.samples * (1 + case.folds) // FOLDS * (6 + case.output_count)
    return 12_000 + 32 * (_largest_shape(case).size + unseen)


def kind_of(case: Case) -> Case:
    """Equal for cases that differ only in their seeds, and so have the same needs and shapes."""
    return case._replace(seed=0, search_seed=0)


def kinds(cases: Iterable[Case]) -> Counter[Case]:
    return Counter(map(kind_of, cases))
