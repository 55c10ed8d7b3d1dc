"""Open an archive. No file stays open, so a rebuild never disturbs a notebook."""

import json
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from depthbound.data.facts import Facts
from depthbound.errors import DepthboundError
from depthbound.results import schema
from depthbound.study.case import AXES, Case
from depthbound.study.config import ARCHIVED, Config


def _from_format_1(study: xr.Dataset) -> xr.Dataset:
    """Add the axes and the results that format 1 lacks. Its nets are all the paper's."""
    count, depth, width = study.sizes["case"], study["depth"].values, study["width"].values
    for name in AXES.keys() - study.coords.keys():
        study.coords[name] = "case", np.full(count, Case._field_defaults[name])
    known = {
        "score": study["accuracy"].values,
        "test_score": study["test_accuracy"].values,
        "weight_count": depth * width * (width + 1),
        **dict.fromkeys(("input_count", "output_count"), np.zeros(count, int)),
    }
    for name, quantity in schema.ROOT.items():
        if name not in study:
            values = known.get(name, np.full(count, np.nan))
            study[name] = "case", values, {"long_name": quantity.meaning}
    return study


def open_archive(path: str | PathLike) -> xr.Dataset:
    """The root of an archive, loaded. `path` may also be the output folder."""
    file = Path(path).expanduser()
    file = file / "archive.nc" if file.is_dir() else file
    try:
        with xr.open_dataset(
            file, engine="netcdf4", decode_times=False, decode_timedelta=False
        ) as opened:
            found = opened.attrs.get("format_version")
            if found is None or "case" not in opened.dims:
                raise DepthboundError(f"{file} is not a depthbound archive")
            if int(found) > schema.FORMAT_VERSION:
                raise DepthboundError(
                    f"{file} has archive format version {found}, but this depthbound reads up to "
                    f"version {schema.FORMAT_VERSION}; upgrade it"
                )
            return _from_format_1(opened.load()) if found == 1 else opened.load()
    except OSError as error:
        raise DepthboundError(
            f"cannot open the archive {file}: {error.strerror or error}"
        ) from None


def config_of(study: xr.Dataset) -> Config:
    return Config.model_validate_json(study.attrs["config"], context=ARCHIVED)


def tables_of(study: xr.Dataset, head: str = "learned") -> dict[str, Facts]:
    """Where both heads use a table, its facts are those for `head`."""
    tables = json.loads(study.attrs["tables"])
    if head == "fixed":
        tables |= json.loads(study.attrs.get("fixed_tables", "{}"))
    return {name: Facts.from_json(facts) for name, facts in tables.items()}


def source_of(study: xr.Dataset) -> str:
    if "source" not in study.encoding:
        raise DepthboundError(
            "this needs a dataset from open_archive or select, which knows its file"
        )
    return study.encoding["source"]


def open_group(study: xr.Dataset, group: str) -> xr.Dataset:
    """A group of the file that `study` came from, not yet loaded."""
    return xr.open_dataset(source_of(study), group=group, engine="netcdf4")
