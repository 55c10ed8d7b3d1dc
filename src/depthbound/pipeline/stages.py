"""One function for each rule, whose arguments are its inputs, outputs, parameters and threads.

Each imports only the libraries that it uses. It returns any files that it wrote beside its outputs.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from textwrap import fill

from depthbound.files import write_text
from depthbound.pipeline import workfiles
from depthbound.pipeline.locks import Locks
from depthbound.pipeline.receipts import WORK, Receipts
from depthbound.results.batches import affordable_processes
from depthbound.results.measure_bounds import measure_bounds
from depthbound.results.measure_paths import measure_paths
from depthbound.results.store import Store
from depthbound.study.config import BoundsConfig, Config, PathsConfig
from depthbound.study.study import Design


def signed(
    stage: Callable,
    output: Path,
    inputs: dict[str, Path],
    outputs: dict[str, Path],
    params: dict,
    others: dict,
) -> None:
    """Run a stage, and give it a receipt."""
    receipts = Receipts(output)
    with Locks(output / WORK).claim_stage():
        receipts.withdraw(stage.__name__)
        written = stage(**inputs, **outputs, **params, **others) or []
        receipts.sign(stage.__name__, params, inputs.values(), [*outputs.values(), *written])


def solve(
    tables: Path, cases: Path, nets: Path, failures: Path, store: str, ray: dict, threads: int
) -> None:
    """Solve what the store lacks, and then gather the study's records from it."""
    from depthbound.cluster.sweep import solve_missing

    by_id = {case.id: case for case in workfiles.load_cases(cases)}
    design, shelf = Design(workfiles.load_tables(tables), by_id), Store(Path(store).parent)
    records = solve_missing(design, shelf, ray.get("address"), threads)
    workfiles.save_records(nets, records)
    write_text(failures, json.dumps([record.describe() for record in records if record.failed]))


def bounds(tables: Path, nets: Path, columns: Path, settings: dict, threads: int) -> None:
    records, config = workfiles.load_records(nets), BoundsConfig.model_validate(settings)
    processes = affordable_processes(records, threads)
    found = measure_bounds(records, workfiles.load_tables(tables), config, processes)
    workfiles.save_columns(columns, found)


def paths(tables: Path, nets: Path, columns: Path, settings: dict, threads: int) -> None:
    records, config = workfiles.load_records(nets), PathsConfig.model_validate(settings)
    processes = affordable_processes(records, threads)
    found = measure_paths(records, workfiles.load_tables(tables), config, processes)
    workfiles.save_columns(columns, found)


def archive(
    tables: Path, nets: Path, bounds: Path, paths: Path, archive: Path, settings: dict
) -> None:
    from depthbound.results.write import write_archive

    write_archive(
        archive,
        workfiles.load_records(nets),
        workfiles.load_tables(tables),
        Config.model_validate(settings),
        *map(workfiles.load_columns, (bounds, paths)),
    )


def tables(archive: Path, index: Path) -> list[Path]:
    from depthbound.report.tables import write_tables
    from depthbound.results.read import open_archive

    return write_tables(open_archive(archive), index.parent)


def figures(archive: Path, index: Path, gallery: Path, threads: int) -> list[Path]:
    """`gallery` gets each figure beside its caption, for `snakemake --report`."""
    from depthbound.report.figures.gallery import write_figures
    from depthbound.results.read import open_archive

    written = write_figures(open_archive(archive), index.parent, threads)
    gallery.mkdir(exist_ok=True)
    for name, caption in json.loads(index.read_bytes()).items():
        shutil.copy(index.with_name(f"{name}.png"), gallery)
        (gallery / f"{name}.txt").write_text(fill(caption), "utf-8")
    return [*written, *gallery.iterdir()]


def report(archive: Path, figures: Path, page: Path, answer: Path) -> None:
    from depthbound.report.page import write_report
    from depthbound.results.read import open_archive

    write_text(answer, "\n".join(write_report(open_archive(archive), figures.parent, page)))
