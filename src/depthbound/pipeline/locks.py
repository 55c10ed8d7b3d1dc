"""One run at a time on an output folder, whatever became of the run before it."""

import atexit
import errno
import fcntl
import os
import re
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import IO

import psutil

from depthbound.cluster import slurm
from depthbound.errors import DepthboundError

RUN_LOCK = "run.lock"
PATIENCE_SECONDS = 30  # for the stages of a killed run to notice, save and stop
BEAT_SECONDS = 2.0
SILENT_BEATS = 5  # after which a run on another machine counts as dead


def _try_lock(file: IO, mode: int) -> bool:
    try:
        fcntl.flock(file, mode)
    except OSError as error:  # where there are no locks, the heartbeat has to do
        return error.errno in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
    return True


def _signature() -> str:
    return f"process {os.getpid()} on {socket.gethostname()}"


def _sign(file: IO, note: object = "") -> None:
    file.truncate(0)
    file.write(f"{_signature()}\n{note}")
    file.flush()
    os.fsync(file.fileno())


def _signer(path: Path) -> str:
    return path.read_text(errors="replace").partition("\n")[0]


def _has_died_here(signer: str) -> bool:
    if not (match := re.fullmatch(rf"process (\d+) on {re.escape(socket.gethostname())}", signer)):
        return False
    try:
        return psutil.Process(int(match[1])).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Locks:
    """The kernel drops a lock when its process dies, so none is ever stale.

    On some shared file systems a lock binds only its own machine. So a run also keeps rewriting
    its lock file, where a run on another machine can see it.
    """

    def __init__(self, work: Path) -> None:
        self._work = work
        self._run, self._stages = work / RUN_LOCK, work / "stages.lock"
        self._jobs, self._released = work / "slurm-jobs", Event()

    def claim_run(self) -> None:
        """Refuse a second run, and clear what a killed one left."""
        self._work.mkdir(parents=True, exist_ok=True)
        lock = self._run.open("a")
        if not _try_lock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB) or self._beats_elsewhere():
            lock.close()
            raise DepthboundError(
                f"another run ({_signer(self._run)}) is using {self._work.parent}. "
                "Wait for it, stop it, or choose another output"
            )
        _sign(lock)
        self._released.clear()
        self._heart = Thread(target=self._beat, args=[lock], daemon=True)
        self._heart.start()
        atexit.register(self.release_run)
        self._refuse_running_jobs()
        self._await_stages()

    def release_run(self) -> None:
        self._released.set()
        self._heart.join()

    def _beats_elsewhere(self) -> bool:
        first, signer = self._run.read_bytes(), _signer(self._run)
        for _ in range(SILENT_BEATS if signer and not _has_died_here(signer) else 0):
            time.sleep(BEAT_SECONDS)
            if (now := self._run.read_bytes()) != first:
                return bool(now)  # empty, it has just ended
        return False

    def _is_ours(self) -> bool:
        return _signer(self._run) in ("", _signature())

    def _beat(self, lock: IO) -> None:
        while not self._released.wait(BEAT_SECONDS):
            with suppress(OSError):  # a full disk is for the stages to report
                if not self._is_ours():  # two began at one moment, and the other has won
                    os.kill(os.getpid(), signal.SIGTERM)
                    break
                _sign(lock, time.time())
        with suppress(OSError), lock:
            if self._is_ours():
                lock.truncate(0)

    def claim_stage(self) -> IO:
        lock = self._stages.open("a+")
        _try_lock(lock, fcntl.LOCK_SH)
        _sign(lock)
        return lock

    def _await_stages(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self._stages.open("a") as lock:
            while not _try_lock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB):
                if time.monotonic() > deadline:
                    raise DepthboundError(
                        f"a stage of an earlier run ({_signer(self._stages)}) is still working "
                        f"on {self._work.parent}. Wait for it, or stop it"
                    )
                time.sleep(0.1)

    def record_job(self, job: str) -> None:
        self._jobs.mkdir(exist_ok=True)
        (self._jobs / job).touch()

    def _refuse_running_jobs(self) -> None:
        recorded = list(self._jobs.glob("*"))
        for job in slurm.running(path.name for path in recorded) if recorded else []:
            raise DepthboundError(
                f"Slurm job {job} of an earlier run is still solving in {self._work.parent}. Wait "
                f"for it, or end it with 'scancel {job}', which keeps its results. Then run again"
            )
        for path in recorded:
            path.unlink()
