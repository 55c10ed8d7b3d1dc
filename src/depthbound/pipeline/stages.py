"""The stages' processes. Each imports only the libraries that it uses.

Usage: python -m depthbound.pipeline.stages STAGE LOG THREADS SLURM_JOB, which may be empty
"""

import json
import logging
import signal
import sys
from functools import cached_property
from pathlib import Path
from threading import Event

from depthbound.cluster.lifetime import end_with_parent
from depthbound.errors import DepthboundError, message_of
from depthbound.files import replacing
from depthbound.pipeline.locks import Locks
from depthbound.pipeline.plan import Plan
from depthbound.results.record import Record
from depthbound.results.store import Store
from depthbound.study.config import Config
from depthbound.study.study import Study

log = logging.getLogger("depthbound")


class Stages:
    def __init__(self, plan: Plan, threads: int, job: str) -> None:
        self._plan, self._threads, self._job = plan, threads, job
        self._archive = plan.output / "archive.nc"

    @cached_property
    def _study(self) -> Study:
        config = Config.model_validate_json(self._plan.frozen_config.read_bytes())
        return Study(config, *self._plan.load("datasets"))

    @cached_property
    def _records(self) -> list[Record]:
        records = Store(self._plan.output).records_of(self._study.cases)
        if missing := len(self._study.cases) - len(records):
            raise DepthboundError(
                f"{missing:,} cases have gone from the store; run again to solve them"
            )
        return records

    def solve(self) -> None:
        from depthbound.cluster.sweep import solve_missing

        stop = Event()
        solve_missing(
            self._study, self._threads, self._job, stop, Locks(self._plan.work).record_session
        )
        if stop.is_set():
            raise DepthboundError("stopped; the same command goes on from here")
        failures = [
            f"{r.case.id} ({r.case.describe()}): {r.message}" for r in self._records if r.failed
        ]
        with replacing(self._plan.file("solve")) as path:
            path.write_text(json.dumps(failures))

    def bounds(self) -> None:
        from depthbound.results.measure_bounds import measure_bounds

        self._plan.save("bounds", measure_bounds(self._study, self._records))

    def paths(self) -> None:
        from depthbound.results.measure_paths import measure_paths

        self._plan.save("paths", measure_paths(self._study, self._records))

    def archive(self) -> None:
        from depthbound.results.write import write_archive

        write_archive(
            self._archive, self._study, self._records, *map(self._plan.load, ("bounds", "paths"))
        )

    def tables(self) -> None:
        from depthbound.report.tables import write_tables
        from depthbound.results.read import open_archive

        write_tables(open_archive(self._archive), self._plan.output / "tables")

    def figures(self) -> None:
        from depthbound.report.figures.gallery import write_figures
        from depthbound.results.read import open_archive

        write_figures(open_archive(self._archive), self._plan.output / "figures", self._threads)

    def report(self) -> None:
        from depthbound.report.page import write_report
        from depthbound.results.read import open_archive

        sentences = write_report(open_archive(self._archive), self._plan.output)
        with replacing(self._plan.answer) as path:
            path.write_text("\n".join(sentences), "utf-8")


def _log_to(path: str) -> None:
    console = logging.StreamHandler()
    console.setLevel(logging.INFO)
    log.setLevel(logging.DEBUG)
    log.propagate = logging.raiseExceptions = False  # a full disk must not fill the screen too
    log.addHandler(console)
    file = logging.FileHandler(Path(path), encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(file)


def main(stage: str, log_path: str, threads: str, job: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # every file is replaced whole, so just stop
    end_with_parent()  # Snakemake holds the other end of the input
    plan = Plan.inherited()
    try:
        _log_to(log_path)
        with Locks(plan.work).claim_stage():
            getattr(Stages(plan, int(threads), job), stage)()
    except (DepthboundError, OSError) as error:
        log.error("Error: %s", message_of(error))
        return 1
    except Exception:
        log.exception("The %s stage met a bug", stage)
        return 1
    log.debug("The %s stage is done", stage)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
