"""Takes away what the system that LAPTOP names lacks: macOS or Windows."""

import os
import signal
import sys
from pathlib import Path

import psutil  # noqa: F401  it picks its own system first

del os.sched_getaffinity, os.sched_setaffinity


def without_control_groups(event, arguments):
    if event == "open" and "cgroup" in str(arguments[0]) and "depthbound" in caller():
        raise FileNotFoundError(2, "No such file or directory", str(arguments[0]))


def caller():
    frame = sys._getframe(2)
    while "pathlib" in frame.f_code.co_filename:
        frame = frame.f_back
    return frame.f_globals["__name__"]


sys.addaudithook(without_control_groups)
Path.exists = lambda path, real=Path.exists: "cgroup" not in str(path) and real(path)

if os.environ["LAPTOP"] == "Windows":
    import fcntl
    import shutil  # noqa: F401  it looks at O_DIRECTORY when it loads
    import tempfile  # noqa: F401

    def fsync(descriptor, flags=fcntl.fcntl):
        if flags(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(9, "Bad file descriptor")

    os.fsync = fsync
    del os.fork, os.O_DIRECTORY, signal.SIGPIPE, signal.SIGHUP
    sys.modules.update(dict.fromkeys(["ray", "snakemake"]))
