"""One run at a time on an output folder, whatever became of the run before it."""

import fcntl
import json
import os
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from depthbound.cluster import session, slurm
from depthbound.errors import DepthboundError
from depthbound.files import replacing

PATIENCE_SECONDS = 30  # for the stages of a killed run to notice, save and stop


def _try_lock(file: IO, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _sign(file: IO) -> None:
    file.truncate(0)
    file.write(f"process {os.getpid()} on {socket.gethostname()}")
    file.flush()


class Locks:
    """The kernel drops a lock when its process dies, so none is ever stale."""

    def __init__(self, work: Path) -> None:
        self._work = work
        self._run, self._stages = work / "run.lock", work / "stages.lock"
        self._jobs = work / "slurm-jobs"

    def claim_run(self) -> IO:
        """Refuse a second run, and clear what a killed one left. Keep the returned file open."""
        self._work.mkdir(parents=True, exist_ok=True)
        lock = self._run.open("a")
        if not _try_lock(lock, fcntl.LOCK_EX):
            raise DepthboundError(
                f"another run ({self._run.read_text()}) is using {self._work.parent}. "
                "Wait for it, stop it, or choose another output"
            )
        _sign(lock)
        self._refuse_running_jobs()
        self._await_stages()
        self.clear_sessions()
        return lock

    def claim_stage(self) -> IO:
        lock = self._stages.open("a+")
        fcntl.flock(lock, fcntl.LOCK_SH)
        _sign(lock)
        return lock

    def _await_stages(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self._stages.open("a") as lock:
            while not _try_lock(lock, fcntl.LOCK_EX):
                if time.monotonic() > deadline:
                    raise DepthboundError(
                        f"a stage of an earlier run ({self._stages.read_text()}) is still working "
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

    def _identity(self) -> str:
        """Differs for a copy of the output, which must not end the original's processes."""
        return str(self._work.stat().st_ino)

    def record_session(self, folder: Path) -> None:
        self.clear_sessions()
        with replacing(self._work / f"session-{os.getpid()}.json") as path:
            path.write_text(json.dumps({self._identity(): str(folder)}))

    def clear_sessions(self, owner: int | str = "*") -> None:
        """End the Ray processes that a solve stage, or the one with process id `owner`, left here.

        A cancelled Slurm job names its own, because its successor may be running already.
        """
        for record in self._work.glob(f"session-{owner}.json"):
            with suppress(FileNotFoundError):  # both jobs may clear it at once
                if folder := json.loads(record.read_text()).get(self._identity()):
                    session.clear(Path(folder))
                record.unlink()
