"""An archive of what a study has solved so far."""

from pathlib import Path

from depthbound import machine
from depthbound.errors import DepthboundError
from depthbound.results.archive.write import write_archive
from depthbound.results.measuring.bounds import measure_bounds
from depthbound.results.measuring.paths import measure_paths
from depthbound.results.solves.store import Store
from depthbound.study.study import Study
from depthbound.threads import one_thread


def write_snapshot(study: Study, path: Path) -> int:
    """Return the number of cases written."""
    if path.suffix != ".nc":  # a slip of the arguments must not overwrite a config or a table
        raise DepthboundError(f"the snapshot's name should end in .nc, and {path} does not")
    if path.resolve() == (study.config.output / "archive.nc").resolve():
        raise DepthboundError(f"{path} is the workflow's own archive; choose another name")
    records = list(Store(study.config.output).records_of(study).values())
    if not records:
        raise DepthboundError(f"no case of this study is solved yet in {study.config.output}")
    config, cores = study.config, machine.cpus()
    with one_thread():
        bounds = measure_bounds(records, study.tables, config.bounds, cores)
        paths = measure_paths(records, study.tables, config.paths, cores)
    write_archive(path, records, study.tables, config, bounds, paths)
    return len(records)
