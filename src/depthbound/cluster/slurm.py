"""What Slurm says about jobs. Snakemake's plugin hides most SLURM_* variables from a job."""

import os
import re
import socket
import subprocess
from collections.abc import Iterable
from typing import NamedTuple

from depthbound.errors import DepthboundError

LOOPBACK = "127.0.0.1"
OUR_JOB = "DEPTHBOUND_SLURM_JOB"  # set in a job that the workflow submitted, and so may fill


class Node(NamedTuple):
    name: str
    cpus: int
    memory: int  # bytes, or 0 if Slurm does not allot memory
    host: str = LOOPBACK

    @property
    def task_memory(self) -> int:
        """What is left for solves beside Ray's own processes, or 0 to let Ray measure it."""
        return max(self.memory - 2**30, self.memory // 2)

    @property
    def address(self) -> str:
        try:
            return socket.gethostbyname(self.host)
        except OSError as error:
            raise DepthboundError(f"cannot find the address of {self.host}: {error}") from None


def _ask(*command: str) -> str:
    # Such as SQUEUE_PARTITION, which would hide a job of ours
    unfiltered = {k: v for k, v in os.environ.items() if not k.startswith("SQUEUE_")}
    answer = subprocess.run(command, capture_output=True, text=True, check=False, env=unfiltered)
    if answer.returncode:
        raise DepthboundError(f"{' '.join(command)} failed: {answer.stderr.strip()}")
    return answer.stdout


def count_ids(ranges: str) -> int:
    """The number of CPUs in a list such as 0-3,8."""
    spans = [[int(end) for end in span.split("-")] for span in ranges.split(",")]
    return sum(span[-1] - span[0] + 1 for span in spans)


def _nodes(names: str, threads: int, memory: int, one_per_core: bool) -> Iterable[Node]:
    """A job's `threads` are all those of its cores, even where a site counts a core as one CPU."""
    for line in _ask("scontrol", "--oneliner", "show", "node", names).splitlines():
        facts = dict(reversed(re.findall(r"(\w+)=(\S+)", line)))  # free text comes last
        cores = int(facts["Sockets"]) * int(facts["CoresPerSocket"])
        by_core = one_per_core or int(facts["CPUTot"]) <= cores
        cpus = max(1, threads // int(facts["ThreadsPerCore"])) if by_core else threads
        yield Node(facts["NodeName"], cpus, memory, facts["NodeAddr"])


def allocation(job: str) -> list[Node]:
    """The job's share of each of its nodes, starting with the one that runs its script."""
    details = _ask("scontrol", "--details", "show", "job", job)
    one_per_core = bool(re.search(r"ReqB:S:C:T=\S+:1\s", details))  # as under --hint=nomultithread
    nodes = [
        node
        for names, ids, megabytes in re.findall(r"\sNodes=(\S+) CPU_IDs=(\S+) Mem=(\d+)", details)
        for node in _nodes(names, count_ids(ids), int(megabytes) * 2**20, one_per_core)
    ]
    if not nodes:
        raise DepthboundError(f"scontrol shows no nodes for Slurm job {job}")
    return sorted(nodes, key=lambda node: f"BatchHost={node.name}" not in details.split())


def adopt_job() -> str:
    """Put this job's share of this node back into the environment. Return its id."""
    job = os.environ[OUR_JOB] = os.environ["SLURM_JOB_ID"]
    here = allocation(job)[0]
    os.environ.update(SLURM_CPUS_ON_NODE=str(here.cpus), SLURM_MEM_PER_NODE=str(here.memory >> 20))
    return job


def state(job: str, cluster: str = "") -> str:
    """Such as RUNNING, or nothing if Slurm has forgotten the job."""
    options = ["--all", "--states=all", "--noheader", "--format=%T", f"--jobs={job}"]
    if cluster:
        options.append(f"--clusters={cluster}")
    try:
        lines = _ask("squeue", *options).splitlines()
    except DepthboundError as error:
        if "Invalid job id" in str(error):
            return ""
        raise
    return next((line.strip() for line in lines if not line.startswith("CLUSTER:")), "")
