"""What each rule asks of a cluster: what the study needs, unless the user has said otherwise."""

from math import ceil
from statistics import median
from typing import Any, NamedTuple

from depthbound.study import estimates
from depthbound.study.study import Design

MOST_THREADS = 4  # of a stage after the solve. Two of those share a job, which must fit a node.
RAY_MB = 1500
SOLVE_JOB = {"nodes": 2, "cpus_per_task": 2, "runtime": 60}  # as the Slurm profile spells out


class Needs(NamedTuple):
    held_mb: int  # by any stage, for its libraries, the tables and the records
    measuring_mb: int  # by each process that measures
    measuring_minutes: float  # on one core
    usual_solve_mb: int
    largest_solve_mb: int

    @classmethod
    def of(cls, design: Design) -> "Needs":
        kinds = estimates.kinds(design.cases.values())
        tables = sum(dataset.table.values.nbytes for dataset in design.tables.values())
        held = 3 * tables + sum(count * estimates.record_bytes(c) for c, count in kinds.items())
        measuring = max(map(estimates.measuring_bytes, kinds)) + estimates.FORK_BYTES
        seconds = sum(count * estimates.measuring_seconds(case) for case, count in kinds.items())
        solves = list(map(estimates.memory, kinds))
        return cls(
            (estimates.STAGE_BYTES + held) >> 20,
            measuring >> 20,
            seconds / 60,
            int(median(solves)) >> 20,
            max(solves) >> 20,
        )

    @property
    def threads(self) -> int:
        return min(MOST_THREADS, ceil(self.measuring_minutes))


def _number(resources: Any, name: str) -> int:
    """0 unless the resource is set, as a plain number."""
    raw = str(resources[name].raw) if name in (resources or {}) else ""
    return int(raw) if raw.isdecimal() else 0


def analysis_resources(needs: Needs, settings: Any) -> dict[str, Any]:
    """What a later stage asks for, which grows with each attempt.

    `default-resources` can only raise it.
    """
    least_mb, least_minutes = (
        _number(settings.default_resources, n) for n in ("mem_mb", "runtime")
    )

    def memory(_: Any, threads: int, attempt: int) -> int:
        return max(least_mb, attempt * (needs.held_mb + max(threads, 1) * needs.measuring_mb))

    def minutes(_: Any, attempt: int) -> int:
        return max(least_minutes, attempt * ceil(5 + 3 * needs.measuring_minutes))

    return {"mem_mb": memory, "runtime": minutes, **_placement(1)}


def solve_resources(needs: Needs, settings: Any) -> dict[str, Any]:
    given = settings.overwrite_resources.get("solve", {})
    job = {name: _number(given, name) or usual for name, usual in SOLVE_JOB.items()}
    solves = needs.largest_solve_mb + (job["cpus_per_task"] - 1) * needs.usual_solve_mb
    job["mem_mb"] = needs.held_mb + RAY_MB + solves
    for name in ("mem_mb", "runtime"):
        job[name] = max(job[name], _number(settings.default_resources, name))
    return job | _placement(job["nodes"])


def _placement(nodes: int) -> dict[str, Any]:
    """The Slurm plugin spans nodes only for an `mpi` job, which it refuses on one node.

    With `mpi: 0` it submits a plain job, but does not wrap it in `srun`. That would keep us to
    `cpus_per_task` on a node that is all ours.
    """
    return {"mpi": "srun", "tasks": nodes} if nodes > 1 else {"mpi": 0}
