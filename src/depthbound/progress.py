"""Lines of progress for calls from Python, which say nothing unless the work turns out long."""

import sys
import time

QUIET_SECONDS = 3


class Progress:
    """`verbose` is True for every line, False for none, and None for one every few seconds."""

    def __init__(self, verbose: bool | None) -> None:
        self._verbose = verbose
        self._began = self._last = time.monotonic()

    def say(self, text: str, done: int, total: int) -> None:
        now = time.monotonic()
        pause = max(QUIET_SECONDS, (now - self._began) / 10)
        if self._verbose or (self._verbose is None and now - self._last > pause):
            self._last = now
            print(f"{text} ({done:,} of {total:,}, {now - self._began:.0f} s)", file=sys.stderr)
