"""Follow a run's Slurm jobs, in place of the plugin's own check.

That one waits for ever for a job that was preempted, or that left the queue between two looks.
"""

import re
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from depthbound.cluster import slurm
from depthbound.errors import DepthboundError
from depthbound.pipeline.screen import say

LONGEST_PAUSE_SECONDS = 60
FAILED = {
    *("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL"),
    *("OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"),
}

_SHOWN_LINE = re.compile(r"^(\S+ \S+) (?:INFO|WARNING|ERROR) (.*)\n", re.MULTILINE)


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
        self._since, self._shown = time.monotonic(), shown

    @property
    def age(self) -> float:
        return time.monotonic() - self._since

    def _relay_logs(self) -> None:
        for line in _lines(self._job.log):
            if line not in self._shown:
                self._shown.add(line)
                say(line[1])

    def state(self) -> str:
        names = "cluster", "clusters", "slurm_cluster"
        cluster = next(filter(None, map(self._job.resources.get, names)), "")
        try:
            state = slurm.state(self.id, cluster)
        except DepthboundError as error:  # Slurm does not answer, so look again later
            state = f"not known: {error}"
        if not state:
            is_done = all(Path(file).exists() for file in self._job.output)
            state = "COMPLETED" if is_done else "FAILED"
        if state != self._state and state not in {*FAILED, "COMPLETING", "COMPLETED"}:
            say(f"Slurm job {self.id} ({', '.join(sorted(self._job.rules))}) is {state.lower()}")
        self._state = state
        self._relay_logs()
        return state


def follow_jobs(explain: Callable[[str], None], old_logs: Iterable[Path], pause: float) -> None:
    """`pause` is the least time between two looks. It grows with a job's age."""
    from snakemake_executor_plugin_slurm import Executor

    jobs: dict[str, _Job] = {}
    shown = set(_lines(old_logs))  # a log stays until its next job starts

    async def check_active_jobs(executor: Any, active: list) -> AsyncIterator:
        ages = []
        for submitted in active:
            job = jobs.setdefault(submitted.external_jobid, _Job(submitted, shown))
            if (state := job.state()) == "COMPLETED":
                executor.report_job_success(submitted)
            elif state in FAILED:
                log = submitted.aux["slurm_logfile"]
                explain(f"Slurm job {job.id} has ended as {state}. Its output is in {log}")
                executor.report_job_error(submitted)
            else:
                ages.append(job.age)
                yield submitted
        slowest = min(min(ages, default=0) / 20, LONGEST_PAUSE_SECONDS)
        executor.next_seconds_between_status_checks = max(pause, slowest)

    Executor.check_active_jobs = check_active_jobs
