"""The process of one stage.

Usage: python -m depthbound.pipeline.stage_process STAGE LOG THREADS SLURM_JOB, which may be empty
"""

import logging
import signal
import sys
from functools import partial
from pathlib import Path

from depthbound.cluster.lifetime import end_with_parent
from depthbound.errors import DepthboundError, message_of
from depthbound.pipeline import stages
from depthbound.pipeline.locks import Locks
from depthbound.pipeline.plan import Plan

log = logging.getLogger("depthbound")


def _run(stage: str, plan: Plan, threads: int, job: str) -> None:
    study, output = (plan.frozen_config, plan.file("datasets")), plan.output
    archive, bounds, paths = output / "archive.nc", plan.file("bounds"), plan.file("paths")
    {
        "solve": partial(stages.solve, *study, plan.file("solve"), plan.work, threads, job),
        "bounds": partial(stages.bounds, *study, bounds),
        "paths": partial(stages.paths, *study, paths),
        "archive": partial(stages.archive, *study, bounds, paths, archive),
        "tables": partial(stages.tables, archive, output / "tables"),
        "figures": partial(stages.figures, archive, output / "figures", threads),
        "report": partial(stages.report, archive, output, plan.answer),
    }[stage]()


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
            _run(stage, plan, int(threads), job)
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
