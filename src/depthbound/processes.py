"""Processes that share out work, stop when told to, and never outlive their parent."""

import gc
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from threading import Thread, get_ident
from typing import Any

CHUNKS_PER_PROCESS = 16
WAKE_SECONDS = 0.5

_job: tuple[Callable, Sequence]  # of a pool's process


def spare_the_collector() -> None:
    """Collect garbage less often. With Python's settings, it takes a fifth of a short process."""
    gc.set_threshold(100_000)
    gc.freeze()


def handle_signals(handler: Callable, *numbers: int) -> None:
    """Have these signals call `handler`, even while the main thread waits without a time limit.

    The system may give a signal to any thread. Python then calls its handler only when the main
    thread next wakes. So we keep waking that thread with SIGURG, whose handler does nothing.
    """
    for number in numbers:
        signal.signal(number, handler)
    signal.signal(signal.SIGURG, lambda *_: None)

    def keep_waking(main_thread: int) -> None:
        while True:
            time.sleep(WAKE_SECONDS)
            signal.pthread_kill(main_thread, signal.SIGURG)

    Thread(target=keep_waking, args=[get_ident()], daemon=True).start()


def end_with_parent(pipe: int | None = None) -> None:
    """Send this process SIGTERM once its parent has ended, or has closed its end of `pipe`."""
    if pipe is None:
        parent = multiprocessing.parent_process()
        assert parent
        pipe = parent.sentinel

    def watch() -> None:
        with suppress(ConnectionError):
            os.read(pipe, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    Thread(target=watch, daemon=True).start()


def _adopt(function: Callable, items: Sequence) -> None:
    global _job
    _job = function, items
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end_with_parent()


def _apply(index: int) -> Any:
    function, items = _job
    return function(items[index])


def forked_map(function: Callable, items: Sequence, processes: int) -> Iterator:
    """`map` in forked processes, which have the libraries, the function and the items already."""
    if not hasattr(os, "fork"):  # as on Windows
        yield from map(function, items)
        return
    fork, processes = multiprocessing.get_context("fork"), min(processes, len(items)) or 1
    with ProcessPoolExecutor(processes, fork, _adopt, (function, items)) as pool:
        step = 1 + len(items) // (processes * CHUNKS_PER_PROCESS)
        yield from pool.map(_apply, range(len(items)), chunksize=step)
