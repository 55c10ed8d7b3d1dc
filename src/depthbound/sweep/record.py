"""One solved case, and how a worker makes it."""

import os
import socket
import time
from math import nan
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from depthbound import __version__
from depthbound.data.datasets import Tables, pose, training_samples
from depthbound.net.network import Net
from depthbound.solve import solver
from depthbound.study.case import Case

BATCH_SECONDS = 1.0  # after which a worker hands back what it has, so that little is ever lost


class Record(NamedTuple):
    case: Case
    layers: np.ndarray | None  # None if the case failed
    status: str
    message: str = ""
    stationarity: float = nan
    gamma_star: float = nan
    cpu_seconds: float = nan
    solver_version: str = __version__
    node: str = ""

    @classmethod
    def failure(cls, case: Case, message: str) -> "Record":
        return cls(case, None, "failed", message)

    @property
    def failed(self) -> bool:
        return self.layers is None

    @property
    def net(self) -> Net:
        assert self.layers is not None
        return Net(self.layers, self.case.activation)


def solve_case(case: Case, tables: Tables) -> Record:
    try:
        problem = pose(case, training_samples(case, tables))
        solver.load(problem, case.solver)
        start = time.thread_time()
        found = solver.solve(problem, case.solver, case.effort, case.search_seed)
        seconds = time.thread_time() - start
    except Exception as error:  # one bad case must not end the sweep
        return Record.failure(case, f"{type(error).__name__}: {error}")
    if not np.isfinite(found.layers).all():
        return Record.failure(case, "the solver's weights are not finite")
    node = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
    numbers = float(found.stationarity), float(found.gamma_star), seconds
    return Record(case, found.layers, found.status, found.message, *numbers, node=node)


def solve_batch(cases: list[Case], tables: Tables) -> list[Record]:
    """Solve the first cases, at least one, until the batch's time is up."""
    records, deadline = [], time.monotonic() + BATCH_SECONDS
    with threadpool_limits(1):  # an existing cluster's workers have their own environment
        for case in cases:
            records.append(solve_case(case, tables))
            if time.monotonic() > deadline:
                break
    return records
