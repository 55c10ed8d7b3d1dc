"""Open an archive. No file stays open, so a rebuild never disturbs a notebook."""

import json
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from depthbound.errors import DepthboundError
from depthbound.model.network import Net
from depthbound.results import schema
from depthbound.study.config import Config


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
            return opened.load()
    except OSError as error:
        raise DepthboundError(
            f"cannot open the archive {file}: {error.strerror or error}"
        ) from None


def config_of(study: xr.Dataset) -> Config:
    return Config.model_validate_json(study.attrs["config"])


def tables_of(study: xr.Dataset) -> dict[str, dict]:
    """For each table, its features, classes, mean, scale and conflicts."""
    return json.loads(study.attrs["tables"])


def open_group(study: xr.Dataset, group: str) -> xr.Dataset:
    """A group of the file that `study` came from, not yet loaded."""
    if "source" not in study.encoding:
        raise DepthboundError(
            "this needs a dataset from open_archive or select, which knows its file"
        )
    return xr.open_dataset(study.encoding["source"], group=group, engine="netcdf4")


def read_trajectory(group: xr.Dataset, case: xr.Dataset, names: list[str]) -> xr.Dataset:
    """These variables of one case from the open group, without their padding."""
    key, width = case["case"].item(), slice(int(case["width"]))
    if key not in group.indexes["case"]:
        raise DepthboundError(f"the archive was rebuilt without case {key}; open it again")
    extents = {"layer": slice(int(case["depth"]) + 1), "point": slice(int(case["samples"]))}
    extents |= dict.fromkeys(("row", "column", "feature"), width)
    return group[names].sel(case=key).isel(extents, missing_dims="ignore").load()


def trajectory(study: xr.Dataset, case_id: str | xr.DataArray) -> xr.Dataset:
    """One case's arrays, without padding.

    `state` and `distance` run over `layer` 0..N. `weights`, `bias` and `stage_cost` have N entries,
    so they run over `step`.
    """
    key = str(np.asarray(case_id).item())
    if key not in study.indexes["case"]:
        raise DepthboundError(f"there is no case {key!r}; the ids are in the coordinate 'case'")
    case = study.sel(case=key)
    if case["status"] == "failed":
        raise DepthboundError(f"case {key} failed and has no net: {case['message'].item()}")
    with open_group(study, "trajectories") as group:
        arrays = read_trajectory(group, case, list(schema.TRAJECTORIES))
    for name in ("weights", "bias", "stage_cost"):
        arrays[name] = arrays[name].isel(layer=slice(-1)).rename(layer="step")
    scalars = {name: value.variable for name, value in case.coords.items() if not value.dims}
    return arrays.assign_coords(scalars)


def net_of(arrays: xr.Dataset) -> Net:
    """The net in a `trajectory`."""
    return Net.of(arrays["weights"].values, arrays["bias"].values, arrays["activation"].item())
