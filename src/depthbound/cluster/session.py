"""A private folder and environment for one machine's Ray processes, and their certain end."""

import fcntl
import os
import shutil
import site
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from platformdirs import user_cache_path

from depthbound.machine import socket_folder

MARK = "DEPTHBOUND_SESSION"  # in the environment of every process of a session
OBJECT_STORE_BYTES = 2**27  # it holds only tables and weights, and spills to disk if it must

_PREFIX, _OWNER_LOCK = "depthbound-", "owner.lock"


def _clear(folder: Path) -> None:
    """End the processes of the session in `folder`, and remove it. No other process is touched."""
    while members := [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get(MARK) == str(folder) and process.pid != os.getpid()
    ]:
        for process in members:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.01)
    shutil.rmtree(folder, ignore_errors=True)


def clear_abandoned() -> None:
    """Clear the sessions on this machine whose owner was killed, and so has let go of its lock."""
    for folder in socket_folder().glob(f"{_PREFIX}*"):
        with suppress(OSError), (folder / _OWNER_LOCK).open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _clear(folder)


@contextmanager
def session() -> Iterator[str]:
    """Set this process's environment, which Ray reads when it is imported. Yield Ray's folder."""
    folder = socket_folder() / (_PREFIX + os.urandom(4).hex())
    folder.mkdir(mode=0o700)
    try:
        lock = (folder / "new.lock").open("w")
        fcntl.flock(lock, fcntl.LOCK_EX)
        (folder / "new.lock").rename(folder / _OWNER_LOCK)  # so nobody finds it free
        # Without this file in its home, Ray asks the cloud metadata services where it runs.
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.setdefault("XDG_CACHE_HOME", str(user_cache_path()))
        os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
        for name in ("RAY_ADDRESS", "RAY_JOB_CONFIG_JSON_ENV_VAR", "RAY_RUNTIME_ENV_HOOK"):
            os.environ.pop(name, None)  # they speak of some other cluster
        os.environ.update(
            dict.fromkeys(("HOME", "TMPDIR", "RAY_TMPDIR", MARK), str(folder)),
            SPT_NOENV="1",  # or a process that sets its title overwrites the mark
            RAY_AUTH_MODE="token",
            # On any system, 0 keeps Ray from finding its address by a route to a public one.
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
            RAY_IGNORE_UNHANDLED_ERRORS="1",  # of the tasks that a stopped sweep abandons
            RAY_task_events_report_interval_ms="0",  # none, since no dashboard reads them
            RAY_USAGE_STATS_ENABLED="0",
            RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
        )
        yield str(folder / "r")  # Ray opens its own folder to all users, so it lies in ours
    finally:
        _clear(folder)
