"""A private folder and environment for one machine's Ray processes, and their certain end."""

import os
import re
import shutil
import site
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from platformdirs import user_cache_path

MARK = "DEPTHBOUND_SESSION"  # in the environment of every process of a session
OBJECT_STORE_BYTES = 2**27  # it holds only tables and weights, and spills to disk if it must

_PREFIX = "depthbound-"


def new_folder() -> Path:
    """A name for a session's folder. Ray's socket paths in it must fit 107 bytes."""
    parent = tempfile.gettempdir()
    parent = parent if re.fullmatch(r"[\w/.-]{1,18}", parent, re.ASCII) else "/tmp"
    return Path(parent, _PREFIX + os.urandom(4).hex())


def clear(folder: Path) -> None:
    """End the processes of the session in `folder`, and remove it. No other process is touched."""
    while True:
        members = [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get(MARK) == str(folder)
            and process.pid != os.getpid()
        ]
        if not members:
            break
        for process in members:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.01)
    if re.fullmatch(_PREFIX + "[0-9a-f]{8}", folder.name):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def session(folder: Path, spans_nodes: bool) -> Iterator[str]:
    """Set this process's environment, which Ray reads when it is imported. Yield Ray's folder."""
    folder.mkdir(mode=0o700)
    try:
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
            # Despite its name, 0 makes Ray listen on loopback alone on any system.
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=str(int(spans_nodes)),
            RAY_IGNORE_UNHANDLED_ERRORS="1",  # of the tasks that a stopped sweep abandons
            RAY_task_events_report_interval_ms="0",  # none, since no dashboard reads them
            RAY_USAGE_STATS_ENABLED="0",
            RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
        )
        yield str(folder / "r")  # Ray opens its own folder to all users, so it lies in ours
    finally:
        clear(folder)
