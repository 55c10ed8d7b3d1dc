"""Run each stage in a process of its own, forked from a server that has loaded the libraries.

Snakemake's process cannot be forked instead, because its other threads may hold locks.
"""

import atexit
import logging
import multiprocessing
import os
import signal
import tempfile
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from depthbound import machine
from depthbound.cluster.session import clear_abandoned
from depthbound.errors import DepthboundError, message_of
from depthbound.processes import end_with_parent, spare_the_collector
from depthbound.threads import ONE_THREAD

KILLED = "a process was killed, perhaps for want of memory"
SERVER_SETTINGS = {
    **ONE_THREAD,
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",  # or macOS may end a forked stage
    "PYTHONSAFEPATH": "1",  # no file in the working folder passes for a library
    # glibc would hand a batch's arrays back to the kernel, and fault them in again for the next.
    **dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(2**25)),
}
LIBRARIES = [
    *("depthbound.pipeline.stages", "depthbound.results.archive.write", "scipy.optimize"),
    *("depthbound.report.figures.gallery", "depthbound.report.page"),
    "matplotlib.backends.backend_pdf",
]

log = logging.getLogger("depthbound")
_context = multiprocessing.get_context("forkserver")
_server: list[psutil.Process] = []


def start(program: str = "snakemake.cli") -> None:
    """Start the server, unless it runs. Each of its children imports this process's `program`."""
    if _server:
        return
    _context.set_forkserver_preload([program, *LIBRARIES])
    environment, others = dict(os.environ), psutil.Process().children()
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # or Ctrl-C breaks its imports
    os.environ.update(SERVER_SETTINGS)
    tempfile.tempdir = str(machine.socket_folder())
    try:
        forkserver.ensure_running()
    finally:
        tempfile.tempdir = None
        os.environ.clear()
        os.environ.update(environment)
        signal.signal(signal.SIGINT, on_interrupt)
    _server.extend(child for child in psutil.Process().children() if child not in others)
    atexit.register(_close)


def stop_stages() -> None:
    for stage in multiprocessing.active_children():
        stage.terminate()


def _close() -> None:
    """Leave no process behind. After an idle run, the server may still be loading libraries."""
    for stage in multiprocessing.active_children():
        stage.join()
    for process in _server:
        with suppress(psutil.NoSuchProcess):
            process.kill()
            process.wait()
    clear_abandoned()  # the Ray of any stage that was killed, in this run or an earlier one


def call(function: Callable[[], None], log_file: Path) -> str:
    """Run a stage in a process of its own. Return why it failed, or nothing."""
    answer, reply = _context.Pipe(duplex=False)
    stage = _context.Process(target=_run, args=(function, log_file, dict(os.environ), reply))
    try:
        with answer:
            with reply:
                stage.start()
            return answer.recv()
    except (EOFError, ConnectionError):
        return KILLED


def _run(
    function: Callable[[], None], log_file: Path, environment: dict, reply: Connection
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # every file is replaced whole, so just stop
    os.environ.update(environment | ONE_THREAD)  # which has changed since the server started
    spare_the_collector()
    end_with_parent()
    reply.send(_outcome(function, log_file))


def _outcome(function: Callable[[], None], log_file: Path) -> str:
    try:
        _log_to(log_file)
        function()
    except (DepthboundError, OSError, BrokenExecutor) as error:
        fault = KILLED if isinstance(error, BrokenExecutor) else message_of(error)
        log.error("Error: %s", fault)
        return fault
    except Exception as error:
        log.exception("Error: this is a bug")
        return f"it met a bug ({error!r}). See {log_file}"
    log.debug("Done")
    return ""


def _log_to(path: Path) -> None:
    log.setLevel(logging.DEBUG)
    log.propagate = logging.raiseExceptions = False  # a full disk must not fill the screen too
    screen = logging.StreamHandler()
    screen.addFilter(lambda record: logging.INFO <= record.levelno < logging.ERROR)
    log.addHandler(screen)
    file = logging.FileHandler(path, encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(file)
