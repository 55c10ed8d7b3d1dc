"""A run's Slurm jobs: their environment, a record of them, and their states."""

import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from depthbound.cluster import slurm
from depthbound.errors import DepthboundError
from depthbound.files import replacing
from depthbound.pipeline.screen import say
from depthbound.study.case import digest

LONGEST_PAUSE_SECONDS = 60
FAILED = {
    *("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL"),
    *("OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT", "UNFINISHED"),
}

_SHOWN_LINE = re.compile(r"^(\S+ \S+) (?:INFO|WARNING|ERROR) (.*)\n", re.MULTILINE)


def shorten_python_path() -> None:
    if shlex.quote(sys.executable) != sys.executable:  # Snakemake writes it unquoted into commands
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"


def prepare_environment(config: str | None) -> None:
    """Make this process's environment fit for the jobs that inherit it. `config` is SLURM_CONF."""
    for name in [name for name in os.environ if name.startswith("SCANCEL_")]:
        del os.environ[name]  # a filter, which would spare our jobs
    if config:  # the plugin removes it in a job, and then calls commands that need it
        os.environ["SLURM_CONF"] = config
        wrappers = Path(".snakemake", f"slurm-{digest(config)}").absolute()
        for command in filter(None, map(shutil.which, ("srun", "scontrol"))):
            with replacing(wrappers / Path(command).name) as script:
                call = shlex.join([f"SLURM_CONF={config}", command])
                script.write_text(f'#!/bin/sh\nexec env {call} "$@"\n')
                script.chmod(0o755)
        os.environ["PATH"] = f"{wrappers}:{os.environ['PATH']}"


def record_job(work: Path, job: str) -> None:
    (work / "slurm-jobs").mkdir(exist_ok=True)
    (work / "slurm-jobs" / job).touch()


def refuse_running_jobs(work: Path) -> None:
    """Refuse to start while an earlier run's job is still going, as it does after a kill."""
    for path in work.glob("slurm-jobs/*"):
        job, state = path.name, ""
        with suppress(DepthboundError, OSError):  # as on a machine without Slurm
            state = slurm.state(job)
        if state in ("RUNNING", "SUSPENDED"):
            raise DepthboundError(
                f"Slurm job {job} of an earlier run is still solving in {work.parent}. Wait for "
                f"it, or end it with 'scancel {job}', which keeps its results. Then run again"
            )
        path.unlink()


def _lines(logs: Iterable[Path]) -> list[tuple[str, str]]:
    """The times and the texts of what a stage would have printed."""
    found = []
    for path in logs:
        with suppress(FileNotFoundError):
            found += _SHOWN_LINE.findall(Path(path).read_text("utf-8", "replace"))
    return found


class _Job:
    def __init__(self, submitted: Any, shown: set[tuple[str, str]]) -> None:
        self.id, self._job, self._state = submitted.external_jobid, submitted.job, ""
        self._submitted_at, self._next_look, self._shown = time.monotonic(), 0.0, shown

    def state(self) -> str:
        """The older the job, the less often Slurm is asked."""
        if (now := time.monotonic()) < self._next_look:
            return self._state
        self._next_look = now + min((now - self._submitted_at) / 20, LONGEST_PAUSE_SECONDS)
        names = "cluster", "clusters", "slurm_cluster"
        cluster = next(filter(None, map(self._job.resources.get, names)), "")
        try:
            state = slurm.state(self.id, cluster)
        except DepthboundError as error:  # Slurm does not answer, so look again later
            state = f"not known: {error}"
        if not state:  # Slurm has forgotten the job, and with it how the job ended
            is_done = all(Path(file).exists() for file in self._job.output)
            state = "COMPLETED" if is_done else "UNFINISHED"
        if state != self._state and state not in {*FAILED, "COMPLETING", "COMPLETED"}:
            say(f"Slurm job {self.id} ({', '.join(sorted(self._job.rules))}) is {state.lower()}")
        self._state = state
        for line in _lines(self._job.log):
            if line not in self._shown:
                self._shown.add(line)
                say(line[1])
        return state


def follow_jobs(explain: Callable[[str], None], old_logs: Iterable[Path]) -> None:
    """Replace the plugin's check, which can wait for ever, and its cancel, which can miss a job."""
    from snakemake_executor_plugin_slurm import Executor

    jobs: dict[str, _Job] = {}
    shown = set(_lines(old_logs))  # a log stays until its next job starts

    async def check_active_jobs(executor: Any, active: list) -> AsyncIterator:
        executor.next_seconds_between_status_checks = None  # keep to the profile's short pause
        for submitted in active:
            job = jobs.setdefault(submitted.external_jobid, _Job(submitted, shown))
            if (state := job.state()) == "COMPLETED":
                executor.report_job_success(submitted)
            elif state in FAILED:
                log = submitted.aux["slurm_logfile"]
                explain(f"Slurm job {job.id} has ended as {state}. Its output is in {log}")
                executor.report_job_error(submitted)
            else:
                yield submitted

    def cancel(executor: Any) -> None:
        executor.cancel_jobs(listed := list(executor.active_jobs))
        executor.shutdown()  # a job that was being submitted or checked is listed only after this
        executor.cancel_jobs([job for job in executor.active_jobs if job not in listed])

    Executor.check_active_jobs, Executor.cancel = check_active_jobs, cancel
