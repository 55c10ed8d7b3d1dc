"""One function for each rule, whose arguments are its inputs, outputs, parameters and threads.

Snakemake's process imports this too, so each stage imports the large libraries that it uses.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from textwrap import fill
from typing import Any

from depthbound.files import write_text
from depthbound.pipeline import workfiles
from depthbound.pipeline.locks import stage_lock
from depthbound.pipeline.receipts import WORK, Receipts
from depthbound.pipeline.settings import Settings
from depthbound.results.measuring.bounds import measure_bounds
from depthbound.results.measuring.columns import Columns
from depthbound.results.measuring.paths import measure_paths
from depthbound.results.solves.store import Store, read_records, write_records
from depthbound.study import plugins
from depthbound.study.case import Case
from depthbound.study.config import BoundsConfig, Config, PathsConfig
from depthbound.study.study import Design


def signed(
    stage: Callable, run: Settings, inputs: Any, outputs: Any, params: Any, **others: Any
) -> None:
    """Run a stage on drafts of its outputs, and then put those in place, with a receipt."""
    plugins.load(run.plugins)
    making = Receipts(run.output).making(stage.__name__, params, inputs.values())
    with stage_lock(run.output / WORK, stage.__name__), making as folder:
        drafts = {name: folder / path.relative_to(run.output) for name, path in outputs.items()}
        stage(**inputs, **drafts, **params, **others)


def datasets(tables: Path, cases: Path, parsed: str, design: Design) -> None:
    workfiles.save_tables(tables, design.tables, parsed)
    workfiles.save(cases, list(design.cases.values()))


def solve(
    tables: Path, cases: Path, nets: Path, failures: Path, store: str, ray: dict, threads: int
) -> None:
    """Solve what the store lacks, and then gather the study's records from it."""
    from depthbound.cluster.sweep import solve_missing

    by_id = {case.id: case for case in map(Case._make, workfiles.load(cases))}
    design = Design(workfiles.load_tables(tables), by_id)
    records = solve_missing(design, Store(Path(store).parent), ray.get("address"), threads)
    write_records(nets, records)
    write_text(failures, json.dumps([record.describe() for record in records if record.failed]))


def bounds(tables: Path, nets: Path, columns: Path, settings: dict, threads: int) -> None:
    records, config = read_records(nets), BoundsConfig.model_validate(settings)
    workfiles.save(columns, measure_bounds(records, workfiles.load_tables(tables), config, threads))


def paths(tables: Path, nets: Path, columns: Path, settings: dict, threads: int) -> None:
    records, config = read_records(nets), PathsConfig.model_validate(settings)
    workfiles.save(columns, measure_paths(records, workfiles.load_tables(tables), config, threads))


def archive(
    tables: Path, nets: Path, bounds: Path, paths: Path, archive: Path, settings: dict
) -> None:
    from depthbound.results.archive.write import write_archive

    write_archive(
        archive,
        read_records(nets),
        workfiles.load_tables(tables),
        Config.model_validate(settings),
        *(Columns(*workfiles.load(each)) for each in (bounds, paths)),
    )


def tables(archive: Path, index: Path) -> None:
    from depthbound.report.table_files import write_tables
    from depthbound.results.archive.read import open_archive

    write_tables(open_archive(archive), index.parent)


def figures(archive: Path, index: Path, gallery: Path, threads: int) -> None:
    """`gallery` gets each figure beside its caption, for `snakemake --report`."""
    from depthbound.report.figures.gallery import write_figures
    from depthbound.results.archive.read import open_archive

    write_figures(open_archive(archive), index.parent, threads)
    gallery.mkdir(parents=True)
    for name, caption in json.loads(index.read_bytes()).items():
        shutil.copy(index.with_name(f"{name}.png"), gallery)
        (gallery / f"{name}.txt").write_text(fill(caption), "utf-8")


def report(archive: Path, figures: Path, page: Path, answer: Path) -> None:
    from depthbound.report.page import write_report
    from depthbound.results.archive.read import open_archive

    write_text(answer, "\n".join(write_report(open_archive(archive), figures.parent, page)))
