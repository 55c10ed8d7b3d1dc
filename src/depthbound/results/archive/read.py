"""Open an archive. No file stays open, so a rebuild never disturbs a notebook."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from depthbound.data.facts import Facts
from depthbound.data.generators import DATASETS
from depthbound.errors import DepthboundError
from depthbound.results.archive import schema
from depthbound.study.case import AXES, Case
from depthbound.study.config import ARCHIVED, Config
from depthbound.study.plugins import Plugin, load


def _upgraded(archive: xr.Dataset) -> xr.Dataset:
    """Add the axes and the results that an older format lacks."""
    count, depth, width = archive.sizes["case"], archive["depth"].values, archive["width"].values
    for name in AXES.keys() - archive.coords.keys():
        archive.coords[name] = "case", np.full(count, Case._field_defaults[name])
    known = {
        "score": archive["accuracy"].values,  # the nets of format 1 are all the paper's
        "test_score": archive["test_accuracy"].values,
        "weight_count": depth * width * (width + 1),
        **dict.fromkeys(("input_count", "output_count", "ramp_count"), np.zeros(count, int)),
        **dict.fromkeys(schema.DIGESTS, np.full(count, "")),
    }
    for name, quantity in schema.ROOT.items():
        if name not in archive:
            along = "case", *quantity.dimensions
            values = known.get(name, np.full([archive.sizes[each] for each in along], np.nan))
            archive[name] = along, values, {"long_name": quantity.meaning}
    return archive


def open_archive(path: str | PathLike, plugins: Sequence[str | PathLike] = ()) -> xr.Dataset:
    """The root of an archive, loaded. `path` may also be the output folder.

    It runs only the `plugins` named here, which a net with a plugin's activation or loss needs.
    """
    files = [plugins] if isinstance(plugins, str | PathLike) else plugins
    load([Plugin.read(Path(each)) for each in files])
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
            return _upgraded(opened.load()) if found < schema.FORMAT_VERSION else opened.load()
    except OSError as error:
        raise DepthboundError(
            f"cannot open the archive {file}: {error.strerror or error}"
        ) from None


def config_of(archive: xr.Dataset) -> Config:
    return Config.model_validate_json(archive.attrs["config"], context=ARCHIVED)


def tables_of(archive: xr.Dataset, head: str = "learned") -> dict[str, Facts]:
    """Where both heads use a table, its facts are those for `head`."""
    tables = json.loads(archive.attrs["tables"])
    if head == "fixed":
        tables |= json.loads(archive.attrs.get("fixed_tables", "{}"))
    return {name: Facts.from_json(facts) for name, facts in tables.items()}


def facts_of(archive: xr.Dataset, case: Case) -> Facts:
    """The facts of a case's table, or of its generated data set."""
    if own := json.loads(archive.attrs.get("generated", "{}")).get(case.dataset):
        return Facts.from_json(own)
    return tables_of(archive, case.head).get(case.dataset) or DATASETS[case.dataset].facts


def source_of(archive: xr.Dataset) -> str:
    if "source" not in archive.encoding:
        raise DepthboundError(
            "this needs a dataset from open_archive or select, which knows its file"
        )
    return archive.encoding["source"]


def open_group(archive: xr.Dataset, group: str) -> xr.Dataset:
    """A group of the file that `archive` came from, not yet loaded."""
    return xr.open_dataset(source_of(archive), group=group, engine="netcdf4")
