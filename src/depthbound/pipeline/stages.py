"""One function for each stage, from its input files to its output files.

Each imports only the libraries that it uses.
"""

import json
import pickle
from pathlib import Path
from threading import Event
from typing import Any

from depthbound.errors import DepthboundError
from depthbound.files import replacing
from depthbound.pipeline.locks import Locks
from depthbound.results.record import Record
from depthbound.results.store import Store
from depthbound.study.config import Config
from depthbound.study.study import Study


def _save(target: Path, value: Any) -> None:
    with replacing(target) as path, path.open("wb") as file:
        pickle.dump(value, file)


def _load(source: Path) -> Any:
    with source.open("rb") as file:
        return pickle.load(file)


def _study(config: Path, frozen: Path) -> Study:
    return Study(Config.model_validate_json(config.read_bytes()), *_load(frozen))


def _records(study: Study) -> list[Record]:
    records = Store(study.config.output).records_of(study)
    if missing := len(study.cases) - len(records):
        raise DepthboundError(
            f"{missing:,} cases have gone from the store; run again to solve them"
        )
    return list(records.values())


def datasets(study: Study, frozen: Path) -> None:
    _save(frozen, (study.tables, study.cases))


def solve(config: Path, frozen: Path, failures: Path, work: Path, threads: int, job: str) -> None:
    from depthbound.cluster.sweep import solve_missing

    study, stop = _study(config, frozen), Event()
    solve_missing(study, threads, job, stop, Locks(work).record_session)
    if stop.is_set():
        raise DepthboundError("stopped; the same command goes on from here")
    lines = [f"{r.case.id} ({r.case.describe()}): {r.message}" for r in _records(study) if r.failed]
    with replacing(failures) as path:
        path.write_text(json.dumps(lines))


def bounds(config: Path, frozen: Path, target: Path) -> None:
    from depthbound.results.measure_bounds import measure_bounds

    study = _study(config, frozen)
    _save(target, measure_bounds(study, _records(study)))


def paths(config: Path, frozen: Path, target: Path) -> None:
    from depthbound.results.measure_paths import measure_paths

    study = _study(config, frozen)
    _save(target, measure_paths(study, _records(study)))


def archive(config: Path, frozen: Path, bounds: Path, paths: Path, target: Path) -> None:
    from depthbound.results.write import write_archive

    study = _study(config, frozen)
    write_archive(target, study, _records(study), _load(bounds), _load(paths))


def tables(archive: Path, folder: Path) -> None:
    from depthbound.report.tables import write_tables
    from depthbound.results.read import open_archive

    write_tables(open_archive(archive), folder)


def figures(archive: Path, folder: Path, threads: int) -> None:
    from depthbound.report.figures.gallery import write_figures
    from depthbound.results.read import open_archive

    write_figures(open_archive(archive), folder, threads)


def report(archive: Path, output: Path, answer: Path) -> None:
    from depthbound.report.page import write_report
    from depthbound.results.read import open_archive

    sentences = write_report(open_archive(archive), output)
    with replacing(answer) as path:
        path.write_text("\n".join(sentences), "utf-8")
