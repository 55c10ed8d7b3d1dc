"""End a process with its parent, however the parent dies."""

import os
import signal
from threading import Thread


def end_with_parent(pipe: int = 0) -> None:
    """Send this process SIGTERM once the parent's end of `pipe`, by default the input, closes."""

    def watch() -> None:
        os.read(pipe, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    Thread(target=watch, daemon=True).start()
