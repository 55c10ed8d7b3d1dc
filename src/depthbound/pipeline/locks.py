"""One run at a time on an output folder, whatever became of the run before it."""

import atexit
import os
import signal
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, SoftFileLease, Timeout

from depthbound.errors import DepthboundError

RUN_LOCK = "run.lock"
LEASE_SECONDS = 10.0  # of silence, after which a run on another machine counts as dead
PATIENCE_SECONDS = 30  # for the stages of a killed run to notice, save and stop


def claim_run(work: Path) -> ExitStack:
    """Refuse a second run. The claim lasts until it is closed, or this process ends.

    The kernel drops a lock when its process dies, so none is ever stale. But on some shared file
    systems a lock binds only its own machine, so a run also keeps renewing a lease.
    """
    lock = FileLock(work / RUN_LOCK, preserve_lock_file=True, thread_local=False)
    lease = SoftFileLease(
        work / "run.lease",
        lease_duration=LEASE_SECONDS,
        on_compromise=lambda _: os.kill(os.getpid(), signal.SIGTERM),  # another has taken over
        thread_local=False,
    )
    with ExitStack() as held:
        try:
            held.enter_context(lock.acquire(blocking=False))
            held.enter_context(lease.acquire(timeout=1.2 * LEASE_SECONDS))
        except Timeout:
            who = f" (process {owner.pid} on {owner.hostname})" if (owner := lease.owner) else ""
            raise DepthboundError(
                f"another run{who} is using {work.parent}. "
                "Wait for it, stop it, or choose another output"
            ) from None
        claim = held.pop_all()
    atexit.register(claim.close)
    return claim


def stage_lock(work: Path, stage: str) -> FileLock:
    return FileLock(work / f"stage-{stage}.lock", timeout=PATIENCE_SECONDS)


def await_stages(work: Path) -> None:
    """Wait until the stages of a killed run have ended."""
    for path in work.glob("stage-*.lock"):
        try:
            with FileLock(path, timeout=PATIENCE_SECONDS):
                pass
        except Timeout:
            raise DepthboundError(
                f"a stage of an earlier run is still working on {work.parent}, and holds {path}. "
                "Wait for it, or stop it"
            ) from None
