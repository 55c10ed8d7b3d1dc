"""A config with its tables read and its grids expanded into cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod

from depthbound import limits
from depthbound.errors import DepthboundError
from depthbound.study.case import SEED_AXES, Case
from depthbound.study.config import Config, Grid
from depthbound.study.posing import Tables, dimensions, seed_matters
from depthbound.study.resolving import resolve


@dataclass(frozen=True)
class Study:
    config: Config
    tables: Tables
    cases: dict[str, Case]  # by id, in the order of the sweep

    @classmethod
    def of(cls, config: Config) -> "Study":
        count = sum(prod(map(len, grid.given.values())) for grid in config.sweep)
        if count > limits.CASES:
            raise DepthboundError(f"sweep: {count:,} cases; the limit is {limits.CASES:,}")
        used = {name for grid in config.sweep for name in grid.datasets}
        tables = {name: table.read() for name, table in config.tables.items() if name in used}
        cases: dict[str, Case] = {}
        for number, grid in enumerate(config.sweep):
            try:
                cases.update((case.id, case) for case in _expand(grid, tables))
            except DepthboundError as error:
                raise DepthboundError(f"sweep[{number}]: {error}") from None
        for name, selection in {"paths": config.paths, "figures": config.figures}.items():
            filters = selection.filters
            if filters and not any(case.matches(filters) for case in cases.values()):
                raise DepthboundError(f"{name}.cases: no case of the sweep matches {filters}")
        return cls(config, tables, cases)

    def solved_as(self, case: Case) -> Case:
        """The case that is solved for all that differ only in a seed that training never sees."""
        return case if not case.seed or seed_matters(case, self.tables) else case.reset("seed")


def _expand(grid: Grid, tables: Tables) -> Iterator[Case]:
    for name in grid.datasets:
        data, axes = dimensions(name, tables), grid.given | {"dataset": [name]}
        if data.rows:
            axes.pop("turns", None)
        if name in tables:
            axes["table"] = [tables[name].digest]
        # The last case is the largest, as a rule, so an oversized grid is refused at once.
        resolve({axis: values[-1] for axis, values in axes.items()}, data)
        # Seeds vary fastest, so that cases of one shape lie together in the archive.
        order = sorted(axes, key=lambda axis: (axis in SEED_AXES, Case._fields.index(axis)))
        for values in product(*(axes[axis] for axis in order)):
            yield resolve(dict(zip(order, values)), data)
