"""Write the archive, holding only a few cases' trajectories in memory at a time."""

import json
import platform
import shutil
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from statistics import median_low
from typing import Any

import netCDF4
import numpy as np

from depthbound.files import replacing
from depthbound.results import schema
from depthbound.results.columns import Columns
from depthbound.results.record import Record
from depthbound.study.case import AXES, Case
from depthbound.study.posing import data_id, pose, training_samples
from depthbound.study.study import Study
from depthbound.version import __version__

LIBRARIES = ("numpy", "numba", "casadi", "ray", "snakemake", "xarray", "netcdf4")
SLAB_ENTRIES = 2_000_000  # of the states of equally shaped cases that one call writes
CHUNK_LIMITS = {"layer": 64, "point": 4096}


def _add(group: Any, name: str, dimensions: Sequence[str], values: Any, long_name: str) -> Any:
    values = np.asarray(values, object if name in schema.TEXT else None)
    for dimension, size in zip(dimensions, values.shape):
        if dimension not in group.dimensions:
            group.createDimension(dimension, size)
    fill = np.nan if values.dtype == float and name not in AXES else None
    kind = str if values.dtype == object else values.dtype
    variable = group.createVariable(name, kind, dimensions, fill_value=fill)
    variable.long_name = long_name
    if values.size:
        variable[:] = values
    return variable


def _write_root(file: Any, study: Study, records: list[Record], results: dict[str, Any]) -> None:
    cases = [record.case for record in records]
    metrics = study.config.bounds.metric_names
    coordinates: dict[str, Any] = {
        "case": [case.id for case in cases],
        "data_id": [data_id(case, study.tables) for case in cases],
        **{axis: [getattr(case, axis) for case in cases] for axis in AXES},
        "metric": metrics,
    }
    for name, values in coordinates.items():
        _add(
            file,
            name,
            ["metric" if name == "metric" else "case"],
            values,
            schema.COORDINATES[name],
        )
    results = results | {
        name: [getattr(record, name) for record in records] for name in schema.SOLVE
    }
    for name, long_name in schema.ROOT.items():
        sizes = {"case": len(cases)} | (
            {"metric": len(metrics)} if name in schema.BY_METRIC else {}
        )
        values = results.get(name, np.full(tuple(sizes.values()), np.nan))
        _add(file, name, list(sizes), values, long_name).coordinates = " ".join(["data_id", *AXES])
    versions = {"depthbound": __version__, "python": platform.python_version()}
    file.setncatts(
        {
            "title": "depthbound archive",
            "format_version": schema.FORMAT_VERSION,
            "config": study.config.as_json(),
            "tables": json.dumps({name: table.facts() for name, table in study.tables.items()}),
            "versions": json.dumps(versions | {name: version(name) for name in LIBRARIES}),
        }
    )


def _extents(case: Case) -> dict[str, int]:
    widths = dict.fromkeys(("row", "column", "feature"), case.width)
    return {"layer": case.depth + 1, "point": case.samples, **widths}


def _slabs(records: list[Record]) -> Iterator[list[int]]:
    """Runs of neighbouring solved cases that have one shape."""
    for extents, run in groupby(
        range(len(records)), lambda i: not records[i].failed and _extents(records[i].case)
    ):
        if extents:
            indexes = list(run)
            case = records[indexes[0]].case
            step = max(1, SLAB_ENTRIES // (case.state_entries + case.weight_count))
            yield from (indexes[first : first + step] for first in range(0, len(indexes), step))


def _trajectory(study: Study, record: Record) -> dict[str, np.ndarray]:
    problem, net = pose(record.case, training_samples(record.case, study.tables)), record.net
    return {
        "weights": net.weights,
        "bias": net.bias,
        "state": net.states(problem.inputs),
        "target": problem.targets,
    }


def _write_trajectories(group: Any, study: Study, records: list[Record], by_layer: dict) -> None:
    _add(
        group,
        "case",
        ["case"],
        [record.case.id for record in records],
        schema.COORDINATES["case"],
    )
    extents, chunks = [_extents(record.case) for record in records], {}
    for dimension in extents[0]:
        sizes = [extent[dimension] for extent in extents]
        group.createDimension(dimension, max(sizes))
        # Chunks that are never written take no space, so padding costs less than one chunk.
        chunks[dimension] = min(median_low(sizes), CHUNK_LIMITS.get(dimension, 64))
    for name, (dimensions, long_name) in schema.TRAJECTORIES.items():
        shape = [1, *(chunks[dimension] for dimension in dimensions)]
        variable = group.createVariable(
            name, float, ("case", *dimensions), fill_value=np.nan, chunksizes=shape
        )
        variable.long_name = long_name
        variable.set_var_chunk_cache(2**22)
        variable.set_auto_maskandscale(False)
    for indexes in _slabs(records):
        cases = [
            _trajectory(study, records[i]) | {name: arrays[i] for name, arrays in by_layer.items()}
            for i in indexes
        ]
        for name in cases[0]:
            slab = np.array([arrays[name] for arrays in cases])
            group[name][(slice(indexes[0], indexes[-1] + 1), *map(slice, slab.shape[1:]))] = slab


def write_archive(
    path: Path, study: Study, records: list[Record], bounds: Columns, paths: Columns
) -> None:
    with replacing(path) as partial:
        try:
            with netCDF4.Dataset(partial, "w") as file:
                _write_root(file, study, records, bounds.root | paths.root)
                by_layer = bounds.by_layer | paths.by_layer
                _write_trajectories(file.createGroup("trajectories"), study, records, by_layer)
                sampling = file.createGroup("sampling")
                for name, (dimensions, long_name) in schema.SAMPLING.items():
                    _add(sampling, name, dimensions, paths.sampling[name], long_name)
        except (RuntimeError, PermissionError) as error:  # NetCDF does not pass the cause on
            free = shutil.disk_usage(partial.parent).free
            raise OSError(f"{error}. Is the disk or quota full? {free:,} bytes are free") from None
