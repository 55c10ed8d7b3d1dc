"""NetCDF variables: whole ones, and those whose entries differ in shape and are padded."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from depthbound.analysis.quantities import Quantity

Shapes = Mapping[str, tuple[int, ...]]  # by variable, of a run of neighbouring entries' arrays

CHUNK_NUMBERS = 2**17  # at most, so that reading one case stays quick
CHUNK_OVERHEAD = 1024  # numbers that take as much memory as the library's record of a chunk
SHORT = 64  # an inner dimension up to this stays whole, since strided writes are slow
WRITE_NUMBERS = 2**22  # past which an entry is written in parts, since the library copies it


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


def _chunk(shapes: Counter[tuple[int, ...]]) -> list[int]:
    """The cheapest chunk for these runs. One that is never written takes no space."""
    extents, repeats = np.array(list(shapes)), np.array(list(shapes.values()))
    options = [{int(min(own)), int(np.median(own)), int(max(own))} for own in extents.T]
    for axis, sizes in enumerate(options):
        if axis < 2 or max(sizes) > SHORT:
            sizes |= {1, *(-(-size // parts) for size in sizes for parts in (4, 32))}
    chunks = np.array(list(product(*options)))
    chunks = chunks[chunks.prod(axis=1, dtype=float) <= CHUNK_NUMBERS]
    costs = [
        np.ceil(extents / chunk).prod(axis=1) @ repeats * (chunk.prod() + CHUNK_OVERHEAD)
        for chunk in chunks
    ]
    return chunks[np.argmin(costs)].tolist()


def _create_padded(
    group: Any, along: str, quantities: Mapping[str, Quantity], runs: Sequence[Shapes]
) -> None:
    shapes = {
        name: Counter(run[name] for run in runs if all(run.get(name, [0])))
        or Counter([(1,) * (1 + len(quantity.dimensions))])
        for name, quantity in quantities.items()
    }
    sizes: dict[str, int] = {}
    for name, quantity in quantities.items():
        for dimension, size in zip(quantity.dimensions, np.max(list(shapes[name]), axis=0)[1:]):
            sizes[dimension] = max(sizes.get(dimension, 1), size)
    for dimension, size in sizes.items():
        group.createDimension(dimension, size)
    for name, (dimensions, meaning) in quantities.items():
        variable = group.createVariable(
            name, float, (along, *dimensions), fill_value=np.nan, chunksizes=_chunk(shapes[name])
        )
        variable.long_name = meaning
        variable.set_var_chunk_cache(2**22)
        variable.set_auto_maskandscale(False)


def add_padded(
    group: Any,
    along: str,
    quantities: Mapping[str, Quantity],
    shapes: Sequence[Shapes],
    runs: Iterable[tuple[int, Mapping[str, np.ndarray]]],
) -> None:
    """Write each run's arrays, which have its `shapes`, from its first entry on."""
    _create_padded(group, along, quantities, shapes)
    for first, arrays in runs:
        for name, array in arrays.items():
            if array.size:
                step = max(1, WRITE_NUMBERS // array[:, 0].size)
                for start in range(0, array.shape[1], step):
                    part = array[:, start : start + step]
                    spans = zip((first, start, 0, 0), part.shape)
                    group[name][*(slice(at, at + size) for at, size in spans)] = part
