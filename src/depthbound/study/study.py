"""A config with its tables read and its grids expanded into cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from depthbound import limits
from depthbound.errors import DepthboundError
from depthbound.model.tasks import least_width
from depthbound.study.case import AXES, SEED_AXES, Case
from depthbound.study.config import Config, Grid
from depthbound.study.posing import Tables, dimensions

# Seeds vary fastest, so that cases of one shape lie together in the archive.
_ORDER = [axis for axis in AXES if axis not in SEED_AXES] + list(SEED_AXES)


@dataclass(frozen=True)
class Study:
    config: Config
    tables: Tables
    cases: dict[str, Case]  # by id, in the order of the sweep

    @classmethod
    def of(cls, config: Config) -> "Study":
        count = sum(prod(len(set(values or [0])) for _, values in grid) for grid in config.sweep)
        if count > limits.CASES:
            raise DepthboundError(f"sweep: {count:,} cases; the limit is {limits.CASES:,}")
        used = {name for grid in config.sweep for name in grid.dataset}
        tables = {name: table.read() for name, table in config.tables.items() if name in used}
        cases: dict[str, Case] = {}
        for number, grid in enumerate(config.sweep):
            try:
                cases.update((case.id, case) for case in _expand(grid, tables))
            except DepthboundError as error:
                raise DepthboundError(f"sweep[{number}]: {error}") from None
        for name, filters in {
            "paths": config.paths.filters,
            "figures": config.figures.filters,
        }.items():
            if filters and not any(case.matches(filters) for case in cases.values()):
                raise DepthboundError(f"{name}.cases: no case of the sweep matches {filters}")
        return cls(config, tables, cases)


def _expand(grid: Grid, tables: Tables) -> Iterator[Case]:
    for name in dict.fromkeys(grid.dataset):
        size = dimensions(name, tables)
        narrowest = least_width(size.features, size.classes)
        axes: dict[str, Any] = dict(grid) | {
            "dataset": [name],
            "samples": grid.samples or [size.rows or 100],
            "width": grid.width or [narrowest],
            "turns": [1.0] if size.rows else grid.turns,
        }
        if min(axes["width"]) < narrowest:
            raise DepthboundError(
                f"width: {min(axes['width'])} should be at least {narrowest}, since {name!r} has "
                f"{size.features} features and {size.classes} classes"
            )
        for samples in axes["samples"]:
            if size.rows and not size.classes <= samples <= size.rows:
                raise DepthboundError(
                    f"samples: {samples} should be from {size.classes} (one per class) to "
                    f"{size.rows} (the training rows of {name!r})"
                )
        table = tables[name].digest if name in tables else ""
        largest = {axis: max(axes[axis]) for axis in ("samples", "depth", "width")}
        Case(**largest).resolved()  # refuses an oversized grid before it is expanded
        for values in product(*(dict.fromkeys(axes[axis]) for axis in _ORDER)):
            yield Case(**dict(zip(_ORDER, values)), table=table).resolved()
