"""Progress with the time left: a bar on a terminal, plain lines in the log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress

from depthbound.study import estimates
from depthbound.study.case import Case

LINE_SECONDS = 10, 600  # between two lines: at first, and at most
PACE_SECONDS = 3600  # over which the pace is taken. It starts at the first result.
COMPILING = "On its first use, the solver compiles first"

log = logging.getLogger(__name__)


@contextmanager
def showing_progress(cases: list[Case]) -> Iterator[Callable[[list[Case]], None]]:
    """Yield the function to call with the cases that have just finished."""
    columns, console = (BarColumn(), "{task.description}"), Console(stderr=True)
    bar = Progress(*columns, console=console, transient=True, speed_estimate_period=PACE_SECONDS)
    task = bar.add_task("", total=sum(map(estimates.seconds, cases)))
    finished, start, next_line = 0, time.monotonic(), float(LINE_SECONDS[0])

    def advance(done: list[Case]) -> None:
        nonlocal finished, next_line
        finished += len(done)
        text = f"{finished:,} of {len(cases):,} cases" + ("" if finished else f". {COMPILING}")
        bar.update(task, advance=sum(map(estimates.seconds, done)))
        if left := bar.tasks[0].time_remaining:
            text += f", about {timedelta(seconds=left)} left"
        bar.update(task, description=text)
        if (elapsed := time.monotonic() - start) > next_line:
            next_line = elapsed + min(max(LINE_SECONDS[0], elapsed / 10), LINE_SECONDS[1])
            log.log(logging.DEBUG if sys.stderr.isatty() else logging.INFO, text)

    try:
        with bar if sys.stderr.isatty() else nullcontext():
            advance([])
            yield advance
    finally:
        seconds = time.monotonic() - start
        log.info(f"Finished {finished:,} of {len(cases):,} cases in {seconds:.1f} s")
