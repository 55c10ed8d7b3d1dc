"""Progress with the time left: a bar on a terminal, plain lines in the log."""

import logging
import sys
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from depthbound.study import estimates
from depthbound.study.case import Case

LINE_SECONDS = 10, 600  # between two lines: at first, and at most

log = logging.getLogger(__name__)


class SweepProgress:
    def __init__(self, cases: list[Case]) -> None:
        self._count, self._total = len(cases), sum(map(estimates.seconds, cases))
        self._finished, self._work = 0, 0.0
        self._first: tuple[float, float] | None = None
        self._start = self._last_line = time.monotonic()
        self._bar = Progress(
            BarColumn(),
            TextColumn("{task.description}"),
            console=Console(stderr=True),
            transient=True,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task(self._position, total=self._total)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        log.info(
            "Finished %s of %s cases in %.1f s",
            f"{self._finished:,}",
            f"{self._count:,}",
            self._elapsed,
        )

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def _position(self) -> str:
        text = f"{self._finished:,} of {self._count:,} cases"
        return text if self._finished else f"{text}. On its first use, the solver compiles first"

    def advance(self, cases: list[Case]) -> None:
        self._finished += len(cases)
        self._work += sum(map(estimates.seconds, cases))
        text = self._position
        if cases and not self._first:  # the pace counts from here, after any compilation
            self._first = self._elapsed, self._work
        if self._first and self._work > self._first[1]:
            pace = (self._elapsed - self._first[0]) / (self._work - self._first[1])
            text += (
                f", about {timedelta(seconds=round(pace * max(self._total - self._work, 0)))} left"
            )
        self._bar.update(self._task, completed=self._work, description=text)
        pause = min(max(LINE_SECONDS[0], self._elapsed / 10), LINE_SECONDS[1])
        if time.monotonic() - self._last_line > pause:
            self._last_line = time.monotonic()
            log.log(logging.INFO if self._bar.disable else logging.DEBUG, text)
