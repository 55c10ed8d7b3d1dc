"""Write the archive, holding only a few cases' trajectories in memory at a time."""

import json
import platform
import shutil
from collections.abc import Iterator
from importlib.metadata import distributions, version
from itertools import groupby
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from depthbound.files import replacing
from depthbound.results.archive import schema
from depthbound.results.archive.arrays import arrays_of
from depthbound.results.archive.contest import SAME_ROWS, contests
from depthbound.results.archive.criteria import Criterion
from depthbound.results.archive.netcdf import Shapes, add_padded, add_variable
from depthbound.results.archive.query import to_frame
from depthbound.results.archive.read import open_archive
from depthbound.results.measuring.batches import Batch
from depthbound.results.measuring.columns import Columns
from depthbound.results.solves.record import Record
from depthbound.study.case import AXES, Case
from depthbound.study.config import Config
from depthbound.study.plugins import generator
from depthbound.study.posing import Tables, data_id, training_samples
from depthbound.training.solution import Status
from depthbound.version import __version__

LIBRARIES = ("numpy", "numba", "casadi", "ray", "snakemake", "xarray", "netcdf4")
RUN_NUMBERS = 2**21  # of the neighbouring cases that are written at once


def _library_versions() -> dict[str, str]:
    """Windows has neither Ray nor Snakemake."""
    return {name: version(name) for name in LIBRARIES if any(distributions(name=name))}


def _add_coordinate(group: Any, name: str, along: str, values: list) -> None:
    array = np.array(values, object if schema.is_text(name) else None)
    add_variable(group, name, [along], array, schema.COORDINATES[name], gaps=False)


def _data_attributes(cases: list[Case], tables: Tables) -> dict[str, str]:
    """A table that both heads use has two encodings, and the fixed head's then stands apart."""
    own = {case.dataset for case in cases if case.points_digest}
    attributes: dict[str, dict] = {"tables": {}, "fixed_tables": {}}
    attributes["generated"] = {name: generator(name).facts.as_json() for name in sorted(own)}
    for (name, head), dataset in tables.items():
        is_second = head == "fixed" and (name, "learned") in tables
        attributes["fixed_tables" if is_second else "tables"][name] = dataset.facts.as_json()
    return {key: json.dumps(facts) for key, facts in attributes.items()}


def _write_root(
    file: Any, records: list[Record], tables: Tables, config: Config, results: dict[str, Any]
) -> None:
    cases, metrics = [record.case for record in records], config.bounds.metric_names
    _add_coordinate(file, "case", "case", [case.id for case in cases])
    _add_coordinate(file, "data_id", "case", [data_id(case, tables) for case in cases])
    for axis in AXES:
        _add_coordinate(file, axis, "case", [getattr(case, axis) for case in cases])
    _add_coordinate(file, "metric", "metric", metrics)
    of_cases = "input_count", "output_count", *schema.DIGESTS
    for names, sources in ((schema.SOLVE, records), (of_cases, cases)):
        results = results | {name: [getattr(each, name) for each in sources] for name in names}
    results["weight_count"] = [record.architecture.size for record in records]
    results["ramp_count"] = [len(record.ramps) for record in records]
    for name, (dimensions, meaning) in schema.ROOT.items():
        values = results.get(name, np.full([len(cases), *[len(metrics)] * len(dimensions)], np.nan))
        variable = add_variable(file, name, ["case", *dimensions], values, meaning)
        variable.coordinates = " ".join(["data_id", *AXES])
    versions = {"depthbound": __version__, "python": platform.python_version()}
    file.setncatts(
        {
            "title": schema.TITLE,
            "format_version": schema.FORMAT_VERSION,
            "config": config.as_json(),
            **_data_attributes(cases, tables),
            "versions": json.dumps(versions | _library_versions()),
        }
    )


def _runs(records: list[Record]) -> Iterator[slice]:
    """Neighbouring solved cases of one kind."""
    for kind, run in groupby(enumerate(records), lambda e: not e[1].failed and e[1].kind):
        if kind:
            indexes = [index for index, _ in run]
            first = records[indexes[0]]
            step = max(1, RUN_NUMBERS // (first.case.output_entries + first.architecture.size))
            yield from (slice(i, min(i + step, indexes[-1] + 1)) for i in indexes[::step])


def _write_trajectories(
    group: Any, records: list[Record], tables: Tables, measured: list[Columns]
) -> None:
    def at_hand(rows: slice) -> tuple[Batch, dict[str, np.ndarray]]:
        batch = Batch([], records[rows], tables)
        vectors = {k: v for columns in measured for k, v in columns.vectors(rows).items()}
        for name in vectors.keys() & {f"{rows}_probability" for rows in schema.UNSEEN}:
            labels = vectors[name.replace("probability", "label")]
            vectors[name] = vectors[name].reshape(*labels.shape, -1 if labels.size else 0)
        return batch, arrays_of(batch.net) | vectors

    def shapes(rows: slice) -> Shapes:
        batch, found = at_hand(rows)
        case, count = batch.case, len(batch.records)
        points = case.samples, case.width
        states = {"state": (count, case.depth + 1, *points), "target": (count, *points)}
        return {k: v.shape for k, v in found.items()} | (
            states if schema.keeps_states(case) else {}
        )

    def arrays(rows: slice) -> tuple[int, dict[str, np.ndarray]]:
        batch, found = at_hand(rows)
        if schema.keeps_states(batch.case):
            problem = batch.posed().problem
            found |= {"state": batch.net.states(problem.inputs), "target": problem.targets}
        return rows.start, found

    runs = list(_runs(records))
    add_padded(group, "case", schema.TRAJECTORIES, list(map(shapes, runs)), map(arrays, runs))


def _write_data(group: Any, records: list[Record], tables: Tables) -> None:
    """Each training set of a learned head, from which its states can be computed again."""
    cases = {data_id(r.case, tables): r.case for r in records if not schema.keeps_states(r.case)}
    shapes = [
        {"inputs": (1, case.samples, case.input_count), "label": (1, case.samples)}
        for case in cases.values()
    ]
    arrays = (
        {name: array[None] for name, array in zip(schema.DATA, training_samples(case, tables))}
        for case in cases.values()
    )
    _add_coordinate(group, "data_id", "data_id", list(cases))
    add_padded(group, "data_id", schema.DATA, shapes, enumerate(arrays))


def _mark_chosen_nets(path: Path) -> None:
    """Set `selected` with the code that the report and `predict` use, so that all three agree."""
    frame = to_frame(archive := open_archive(path))
    is_judged = Criterion.UNSEEN_ROWS.judges(archive, frame) & (frame["status"] != Status.FAILED)
    chosen = [contest.chosen["case"] for contest in contests(archive, frame, SAME_ROWS)]
    with netCDF4.Dataset(path, "a") as file:
        file["selected"][:] = np.where(is_judged, frame["case"].isin(chosen), frame["selected"])


def write_archive(
    path: Path,
    records: list[Record],
    tables: Tables,
    config: Config,
    bounds: Columns,
    paths: Columns,
) -> None:
    with replacing(path) as partial:
        try:
            with netCDF4.Dataset(partial, "w") as file:
                _write_root(file, records, tables, config, bounds.root | paths.root)
                trajectories = file.createGroup("trajectories")
                _add_coordinate(trajectories, "case", "case", file["case"][:])
                _write_trajectories(trajectories, records, tables, [bounds, paths])
                _write_data(file.createGroup("data"), records, tables)
                sampling = file.createGroup("sampling")
                for name, (dimensions, meaning) in schema.SAMPLING.items():
                    add_variable(sampling, name, dimensions, paths.sampling[name], meaning)
            if any(record.validation is not None for record in records):
                _mark_chosen_nets(partial)
        except (RuntimeError, PermissionError) as error:  # NetCDF does not pass the cause on
            free = shutil.disk_usage(partial.parent).free
            raise OSError(f"{error}. Is the disk or quota full? {free:,} bytes are free") from None
