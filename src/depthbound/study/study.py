"""A config with its tables read and its grids expanded into cases."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod

from depthbound import limits
from depthbound.data.datasets import BY_HEAD
from depthbound.data.facts import Facts
from depthbound.data.generators import DATASETS
from depthbound.errors import DepthboundError
from depthbound.study import plugins
from depthbound.study.case import SEED_AXES, Case
from depthbound.study.config import Config, Grid
from depthbound.study.defaults import Dimensions
from depthbound.study.plugins import NO_PARTS, Parts, Plugin
from depthbound.study.posing import Tables, points_digest, seed_changes_data, source
from depthbound.study.resolving import check_inputs, resolve
from depthbound.study.values import snapped

SHAPE_AXES = {axis for generator in DATASETS.values() for axis in generator.axes}


@dataclass(frozen=True)
class Design:
    """What there is to solve."""

    tables: Tables
    cases: dict[str, Case]  # by id, in the order of the sweep

    @property
    def facts(self) -> dict[tuple[str, str], Facts]:
        return {key: dataset.facts for key, dataset in self.tables.items()}

    def solved_as(self, case: Case) -> Case:
        """The case that is solved for all that differ only in a seed that training never sees."""
        if not case.seed or case.is_validated or seed_changes_data(case, self.tables):
            return case
        return case.reset("seed")


@dataclass(frozen=True)
class Study(Design):
    plugins: list[Plugin]
    config: Config

    @classmethod
    def of(cls, config: Config, sources: list[Plugin] | None = None) -> "Study":
        """`sources` stand in for the plugins' files."""
        sizes = [prod(map(len, grid.given.values())) for grid in config.sweep]
        if max(sizes) > limits.CASES or sum(sizes) > limits.SPELT_OUT:
            raise DepthboundError(f"sweep: {sum(sizes):,} cases; the limit is {limits.CASES:,}")
        own = plugins.load(sources := sources or list(map(Plugin.read, config.plugins)))
        _check_datasets(config, [*DATASETS, *own.datasets])
        tables = _read_tables(config)
        cases = {case.id: case for case in _union(config.sweep, tables, own)}
        selections = {"paths.cases": config.paths.filters, "figures.cases": config.figures.filters}
        selections |= {f"figures.series.{k}": v for k, v in config.figures.series_filters.items()}
        for name, filters in selections.items():
            if filters and not any(case.matches(filters) for case in cases.values()):
                raise DepthboundError(f"{name}: no case of the sweep matches {filters}")
        return cls(tables, cases, sources, config)

    def refuse_oversized(self) -> None:
        """This limit is checked apart from the others, so that `status` can still describe such
        a table."""
        for case in self.cases.values() if self.tables else ():
            check_inputs(case)


def _check_datasets(config: Config, generated: list[str]) -> None:
    for name in config.tables.keys() & set(generated):
        raise DepthboundError(f"tables: {name!r} is a generated data set; choose another name")
    known = [*generated, *config.tables]
    for number, grid in enumerate(config.sweep):
        for name in set(grid.datasets) - set(known):
            raise DepthboundError(f"sweep[{number}].dataset: {name!r} should be one of {known}")


def _union(sweep: list[Grid], tables: Tables, own: Parts) -> list[Case]:
    cases: dict[Case, None] = {}
    for number, grid in enumerate(_spelt_alike(sweep)):
        try:
            cases |= dict.fromkeys(expand(grid, tables, own))
            if len(cases) > limits.CASES:
                raise DepthboundError(f"{len(cases):,} cases so far; the limit is {limits.CASES:,}")
        except DepthboundError as error:
            raise DepthboundError(f"sweep[{number}]: {error}") from None
    return list(cases)


def _spelt_alike(sweep: list[Grid]) -> list[Grid]:
    """Values that differ only by rounding become one. A lone value stays, and so keeps its ids."""
    values = {(axis, value) for grid in sweep for axis, own in grid.given.items() for value in own}
    spellings = Counter((axis, snapped(value)) for axis, value in values)

    def merged(axis: str, own: list) -> list:
        return [snapped(v) if spellings[axis, snapped(v)] > 1 else v for v in own]

    return [g.model_copy(update={a: merged(a, own) for a, own in g.given.items()}) for g in sweep]


def _read_tables(config: Config) -> Tables:
    tables = {}
    for name, settings in config.tables.items():
        heads = [
            head for grid in config.sweep if name in grid.datasets for head in grid.heads(True)
        ]
        if heads:
            table = settings.read()
            for head in dict.fromkeys(heads):
                tables[name, head] = BY_HEAD[head].of(table, settings.preparation)
    return tables


def expand(grid: Grid, tables: Tables, own: Parts = NO_PARTS) -> Iterator[Case]:
    for name in grid.datasets:
        for head in grid.heads(is_table=any(name == each for each, _ in tables)):
            data = source(name, head, tables)
            axes = {k: v for k, v in grid.given.items() if k not in SHAPE_AXES or k in data.axes}
            axes |= {"dataset": [name], "head": [head]}
            if dataset := tables.get((name, head)):
                axes["table"] = [dataset.digest]
                if dataset.depths:
                    axes.setdefault("depth", list(dataset.depths))
            cases = _combinations(axes, data.dimensions, own)
            yield from _with_points_digests(cases) if name in own.datasets else cases


def _with_points_digests(cases: Iterator[Case]) -> Iterator[Case]:
    digests: dict[tuple[int, int], str] = {}
    for case in cases:
        if (key := (case.samples, case.seed)) not in digests:
            digests[key] = points_digest(case)
        yield case._replace(points_digest=digests[key])


def _combinations(axes: dict[str, list], data: Dimensions, own: Parts) -> Iterator[Case]:
    # The last case is the largest, as a rule, so an oversized grid is refused at once.
    resolve({axis: values[-1] for axis, values in axes.items()}, data, own)
    # Seeds vary fastest, so that cases of one shape lie together in the archive.
    order = sorted(axes.keys() - SEED_AXES, key=Case._fields.index)
    seeds, search_seeds = (axes.get(axis, [0]) for axis in ("seed", "search_seed"))
    for values in product(*(axes[axis] for axis in order)):
        # No default depends on `seed`, so a case is resolved once for all its values.
        cases = [resolve(dict(zip(order, values), search_seed=s), data, own) for s in search_seeds]
        yield from (case._replace(seed=seed) for seed in seeds for case in cases)
