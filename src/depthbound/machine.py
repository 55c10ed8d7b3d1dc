"""The CPUs and the memory that this process may use, inside a container or a Slurm job too."""

import os
import re
import tempfile
from collections.abc import Iterator
from math import ceil
from pathlib import Path

import psutil

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for our control group and each one above it that sets them."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)  # version 2 names no controller
        if not controllers or controller in controllers.split(","):
            for group in (Path(path), *Path(path).parents):
                paths = [CGROUPS / controllers / group.relative_to("/") / name for name in files]
                words = " ".join(each.read_text() for each in paths if each.exists()).split()
                if words and all(map(str.isdecimal, words)):  # "max" and -1 mean no limit
                    yield list(map(int, words))


def _from_slurm(name: str) -> int:
    return int(os.environ.get(name) or 0)


def _usable_cpus() -> int:
    """Only Linux confines a process to some of them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpus(wanted: int | None = None) -> int:
    """The CPUs to use: as many as are wanted, by default all, but within the quota and the job's
    share."""
    quotas = _limits("cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    limits = [_from_slurm("SLURM_CPUS_ON_NODE"), *(ceil(time / span) for time, span in quotas)]
    return min([wanted or _usable_cpus(), *filter(None, limits)])


def memory() -> int:
    """The bytes of memory that we may use."""
    megabytes = _from_slurm("SLURM_MEM_PER_NODE") or (
        _from_slurm("SLURM_MEM_PER_CPU") * _from_slurm("SLURM_CPUS_ON_NODE")
    )
    limits = [limit for (limit,) in _limits("memory", "memory.max", "memory.limit_in_bytes")]
    return min(filter(None, [psutil.virtual_memory().total, megabytes * 2**20, *limits]))


def socket_folder() -> Path:
    """A temporary folder whose path is short and plain, since a socket's must fit 103 bytes."""
    usual = tempfile.gettempdir()
    return Path(usual if re.fullmatch(r"[\w/.-]{1,16}", usual, re.ASCII) else "/tmp")
