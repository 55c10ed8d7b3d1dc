"""Run each stage in a process of its own, forked from one that has loaded the libraries.

Snakemake's process cannot be forked instead, because its other threads may hold locks.
"""

import atexit
import gc
import logging
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Lock

from depthbound.errors import DepthboundError, message_of
from depthbound.processes import GARBAGE_THRESHOLD, end_with_parent
from depthbound.threads import ONE_THREAD

PYTHON = sys.executable
KILLED = "a process was killed, perhaps for want of memory"
# glibc would hand a batch's arrays back to the kernel, and fault them in again for the next.
KEEP_MEMORY = dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(2**25))
# Loaded one by one while no stage is waiting to start
LIBRARIES = [
    "scipy.optimize",
    "depthbound.results.write",
    "pandas",
    "xarray",
    "depthbound.report.figures.gallery",
    "depthbound.report.page",
    "matplotlib.backends.backend_pdf",
    "fontTools.subset",
]

log = logging.getLogger("depthbound")


class Server:
    """Snakemake's end. The server and its stages stop when their sockets to it close."""

    def __init__(self) -> None:
        self._process: subprocess.Popen | None = None
        self._starting, self._was_called = Lock(), False
        self._stages: set[socket.socket] = set()

    def start(self) -> None:
        """Unless it is running."""
        with self._starting:
            if not self._process:
                self._control, theirs = socket.socketpair()
                with theirs:
                    self._process = subprocess.Popen(
                        [PYTHON, "-P", "-m", __name__],
                        stdin=theirs.fileno(),
                        env=KEEP_MEMORY | dict(os.environ) | ONE_THREAD,
                    )
                self.pid = self._process.pid

    def call(self, function: Callable[[], None], log_file: Path) -> str:
        """Return why it failed, or nothing."""
        self.start()
        self._was_called = True
        ours, theirs = socket.socketpair()
        with ours, ours.makefile("rb") as answer:
            self._stages.add(ours)
            with theirs:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
            ours.sendall(pickle.dumps((Path.cwd(), function, log_file)))
            try:
                return pickle.loads(answer.read())
            except (EOFError, ConnectionError):
                return KILLED
            finally:
                self._stages.remove(ours)

    def stop_stages(self) -> None:
        for stage in list(self._stages):
            with suppress(OSError):  # it has just ended
                stage.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        if self._process:
            self.stop_stages()
            self._control.close()
            if not self._was_called:  # it may be in the middle of a library
                self._process.kill()
            self._process.wait()
            self._process = None


SERVER = Server()
atexit.register(SERVER.close)


def _log_to(path: Path) -> None:
    log.setLevel(logging.DEBUG)
    log.propagate = logging.raiseExceptions = False  # a full disk must not fill the screen too
    screen = logging.StreamHandler()
    screen.addFilter(lambda record: logging.INFO <= record.levelno < logging.ERROR)
    log.addHandler(screen)
    file = logging.FileHandler(path, encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(file)


def _outcome(function: Callable[[], None], log_file: Path) -> str:
    try:
        _log_to(log_file)
        function()
    except (DepthboundError, OSError) as error:
        log.error("Error: %s", message_of(error))
        return message_of(error)
    except BrokenExecutor:
        log.error("Error: %s", KILLED)
        return KILLED
    except Exception as error:
        log.exception("Error: this is a bug")
        return f"it met a bug ({error!r}). See {log_file}"
    log.debug("Done")
    return ""


def _run_stage(connection: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # every file is replaced whole, so just stop
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    folder, *request = pickle.load(connection.makefile("rb"))
    os.chdir(folder)  # which `--directory` may have changed since the server started
    end_with_parent(connection.fileno())
    connection.sendall(pickle.dumps(_outcome(*request)))


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(GARBAGE_THRESHOLD)
    import_module("depthbound.pipeline.stages")
    control, libraries = socket.socket(fileno=0), list(LIBRARIES)
    while True:
        while libraries and not select.select([control], [], [], 0)[0]:
            import_module(libraries.pop(0))
        _, descriptors, *_ = socket.recv_fds(control, 1, 1)
        if not descriptors:
            break
        gc.freeze()
        with socket.socket(fileno=descriptors[0]) as connection:
            if not os.fork():
                try:
                    _run_stage(connection)
                finally:
                    os._exit(0)
    with suppress(ChildProcessError):  # so that their CPU time counts as ours
        while True:
            os.wait()
    os._exit(0)  # at once, where Python would first unload the libraries


if __name__ == "__main__":
    serve()
