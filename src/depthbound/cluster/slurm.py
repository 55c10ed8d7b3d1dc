"""What Slurm says about jobs. Snakemake's plugin hides most SLURM_* variables from a job."""

import re
import subprocess
from collections.abc import Iterable
from typing import NamedTuple

from depthbound.errors import DepthboundError


class Node(NamedTuple):
    name: str
    cpus: int
    memory: int  # bytes, or 0 if Slurm does not allot memory


def _ask(*command: str) -> str:
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode:
        raise DepthboundError(f"{' '.join(command)} failed: {answer.stderr.strip()}")
    return answer.stdout


def count_ids(ranges: str) -> int:
    """The number of CPUs in a list such as 0-3,8."""
    spans = [[int(end) for end in span.split("-")] for span in ranges.split(",")]
    return sum(span[-1] - span[0] + 1 for span in spans)


def allocation(job: str) -> list[Node]:
    """The job's share of each of its nodes, starting with the one that runs its script."""
    details = _ask("scontrol", "--details", "show", "job", job)
    nodes = [
        Node(name, count_ids(cpus), int(megabytes) * 2**20)
        for names, cpus, megabytes in re.findall(r"\sNodes=(\S+) CPU_IDs=(\S+) Mem=(\d+)", details)
        for name in _ask("scontrol", "show", "hostnames", names).split()
    ]
    if not nodes:
        raise DepthboundError(f"scontrol shows no nodes for Slurm job {job}")
    return sorted(nodes, key=lambda node: f"BatchHost={node.name}" not in details.split())


def running(jobs: Iterable[str]) -> list[str]:
    """Those of this user's jobs that still run: none, on a machine where Slurm does not answer."""
    try:
        listed = _ask("squeue", "--me", "--noheader", "--states=RUNNING,SUSPENDED", "--format=%i")
    except (DepthboundError, OSError):
        return []
    return sorted(set(jobs) & set(listed.split()))
