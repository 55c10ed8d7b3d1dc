"""NetCDF variables: whole ones, and those whose entries differ in shape and are padded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from math import prod
from statistics import median_low
from typing import Any

import numpy as np

from depthbound.analysis.quantities import Quantity

Shapes = Mapping[str, tuple[int, ...]]  # of one entry's arrays, by variable

SLAB_NUMBERS = 2_000_000  # in the equally shaped entries that one call writes
CHUNK_LIMIT, POINT_CHUNK_LIMIT = 64, 4096


def add_variable(
    group: Any, name: str, dimensions: Sequence[str], values: Any, meaning: str, gaps: bool = True
) -> Any:
    """`gaps` says that NaN stands for a missing value."""
    values = np.asarray(values)
    values = values.astype(object) if values.dtype.kind == "U" else values
    for dimension, size in zip(dimensions, values.shape):
        if dimension not in group.dimensions:
            group.createDimension(dimension, size)
    fill = np.nan if values.dtype == float and gaps else None
    kind = str if values.dtype == object else values.dtype
    variable = group.createVariable(name, kind, dimensions, fill_value=fill)
    variable.long_name = meaning
    if values.size:
        variable[:] = values
    return variable


def _create_padded(
    group: Any, along: str, quantities: Mapping[str, Quantity], shapes: Sequence[Shapes]
) -> None:
    extents = {
        name: list(zip(*(each[name] for each in shapes if name in each)))
        or [(1,)] * len(quantity.dimensions)
        for name, quantity in quantities.items()
    }
    sizes: dict[str, int] = {}
    for name, quantity in quantities.items():
        for dimension, extent in zip(quantity.dimensions, extents[name]):
            sizes[dimension] = max(sizes.get(dimension, 1), *extent)
    for dimension, size in sizes.items():
        group.createDimension(dimension, size)
    for name, (dimensions, meaning) in quantities.items():
        # Chunks that are never written take no space, so padding costs less than one chunk.
        chunk = [
            min(max(median_low(extent), 1), POINT_CHUNK_LIMIT if "point" in each else CHUNK_LIMIT)
            for each, extent in zip(dimensions, extents[name])
        ]
        variable = group.createVariable(
            name, float, (along, *dimensions), fill_value=np.nan, chunksizes=[1, *chunk]
        )
        variable.long_name = meaning
        variable.set_var_chunk_cache(2**22)
        variable.set_auto_maskandscale(False)


def _slabs(shapes: Sequence[Shapes]) -> Iterator[slice]:
    """Runs of neighbouring entries that have the same shapes."""
    for shape, run in groupby(range(len(shapes)), shapes.__getitem__):
        indexes = list(run)
        step = max(1, SLAB_NUMBERS // (1 + sum(map(prod, shape.values()))))
        for first in indexes[::step]:
            yield slice(first, min(first + step, indexes[-1] + 1))


def add_padded(
    group: Any,
    along: str,
    quantities: Mapping[str, Quantity],
    shapes: Sequence[Shapes],
    entries: Iterable[Mapping[str, np.ndarray]],
) -> None:
    """Write each entry's arrays, which have its `shapes`, holding only a few at a time."""
    _create_padded(group, along, quantities, shapes)
    entries = iter(entries)
    for rows in _slabs(shapes):
        held = [next(entries) for _ in shapes[rows]]
        for name, shape in shapes[rows.start].items():
            if prod(shape):
                slab = np.array([arrays[name] for arrays in held], float)
                group[name][(rows, *map(slice, shape))] = slab
