"""Write the archive, holding only a few cases' trajectories in memory at a time."""

import json
import platform
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from depthbound.files import replacing
from depthbound.results import schema
from depthbound.results.arrays import arrays_of
from depthbound.results.columns import Columns
from depthbound.results.netcdf import Shapes, add_padded, add_variable
from depthbound.results.record import Record
from depthbound.study.case import AXES
from depthbound.study.posing import data_id, posed, training_samples
from depthbound.study.study import Study
from depthbound.version import __version__

LIBRARIES = ("numpy", "numba", "casadi", "ray", "snakemake", "xarray", "netcdf4")


def _add_coordinate(group: Any, name: str, along: str, values: list) -> None:
    array = np.array(values, object if schema.is_text(name) else None)
    add_variable(group, name, [along], array, schema.COORDINATES[name], gaps=False)


def _table_attributes(study: Study) -> dict[str, str]:
    """A table that both heads use has two encodings, and the fixed head's then stands apart."""
    attributes: dict[str, dict] = {"tables": {}, "fixed_tables": {}}
    for (name, head), facts in study.facts.items():
        is_second = head == "fixed" and (name, "learned") in study.tables
        attributes["fixed_tables" if is_second else "tables"][name] = facts.as_json()
    return {key: json.dumps(tables) for key, tables in attributes.items()}


def _write_root(file: Any, study: Study, records: list[Record], results: dict[str, Any]) -> None:
    cases, metrics = [record.case for record in records], study.config.bounds.metric_names
    _add_coordinate(file, "case", "case", [case.id for case in cases])
    _add_coordinate(file, "data_id", "case", [data_id(case, study.tables) for case in cases])
    for axis in AXES:
        _add_coordinate(file, axis, "case", [getattr(case, axis) for case in cases])
    _add_coordinate(file, "metric", "metric", metrics)
    for names, sources in ((schema.SOLVE, records), (schema.SIZES, cases)):
        results = results | {name: [getattr(each, name) for each in sources] for name in names}
    for name, (dimensions, meaning) in schema.ROOT.items():
        values = results.get(name, np.full([len(cases), *[len(metrics)] * len(dimensions)], np.nan))
        variable = add_variable(file, name, ["case", *dimensions], values, meaning)
        variable.coordinates = " ".join(["data_id", *AXES])
    versions = {"depthbound": __version__, "python": platform.python_version()}
    file.setncatts(
        {
            "title": "depthbound archive",
            "format_version": schema.FORMAT_VERSION,
            "config": study.config.as_json(),
            **_table_attributes(study),
            "versions": json.dumps(versions | {name: version(name) for name in LIBRARIES}),
        }
    )


def _write_trajectories(group: Any, study: Study, records: list[Record], measured: dict) -> None:
    """The states of a learned head are left out, since they would dwarf its weights."""

    def at_hand(index: int) -> dict[str, np.ndarray]:
        if records[index].failed:
            return {}
        return arrays_of(records[index].net) | {
            name: arrays[index] for name, arrays in measured.items() if index in arrays
        }

    def shapes(index: int) -> Shapes:
        case, found = records[index].case, {k: v.shape for k, v in at_hand(index).items()}
        if found and not case.is_learned:
            points = case.samples, case.width
            return found | {"state": (case.depth + 1, *points), "target": points}
        return found

    def arrays(index: int) -> dict[str, np.ndarray]:
        record, found = records[index], at_hand(index)
        if found and not record.case.is_learned:
            problem = posed(record.case, study.tables).problem
            return found | {"state": record.net.states(problem.inputs), "target": problem.targets}
        return found

    indexes = range(len(records))
    _add_coordinate(group, "case", "case", [record.case.id for record in records])
    add_padded(group, "case", schema.TRAJECTORIES, list(map(shapes, indexes)), map(arrays, indexes))


def _write_data(group: Any, study: Study, records: list[Record]) -> None:
    """Each training set of a learned head, from which its states can be computed again."""
    cases = {data_id(r.case, study.tables): r.case for r in records if r.case.is_learned}
    shapes = [{"inputs": (c.samples, c.input_count), "label": (c.samples,)} for c in cases.values()]
    samples = (training_samples(case, study.tables) for case in cases.values())
    _add_coordinate(group, "data_id", "data_id", list(cases))
    add_padded(group, "data_id", schema.DATA, shapes, (dict(zip(schema.DATA, s)) for s in samples))


def write_archive(
    path: Path, study: Study, records: list[Record], bounds: Columns, paths: Columns
) -> None:
    with replacing(path) as partial:
        try:
            with netCDF4.Dataset(partial, "w") as file:
                _write_root(file, study, records, bounds.root | paths.root)
                measured = bounds.arrays | paths.arrays
                _write_trajectories(file.createGroup("trajectories"), study, records, measured)
                _write_data(file.createGroup("data"), study, records)
                sampling = file.createGroup("sampling")
                for name, (dimensions, meaning) in schema.SAMPLING.items():
                    add_variable(sampling, name, dimensions, paths.sampling[name], meaning)
        except (RuntimeError, PermissionError) as error:  # NetCDF does not pass the cause on
            free = shutil.disk_usage(partial.parent).free
            raise OSError(f"{error}. Is the disk or quota full? {free:,} bytes are free") from None
