"""What a worker does with its cases."""

import os
import socket
import time

from depthbound.results.solves.record import Record
from depthbound.study import plugins
from depthbound.study.case import Case
from depthbound.study.posing import Tables
from depthbound.study.training import train_case
from depthbound.threads import one_thread
from depthbound.training import solvers

BATCH_SECONDS = 1.0  # after which a worker hands back what it has, so that little is ever lost


def solve_case(case: Case, tables: Tables) -> Record:
    try:
        solvers.load(case.solver, case.is_smooth, case.architecture.activation, case.loss)
        start = time.thread_time()
        found, validation = train_case(case, tables)
    except Exception as error:  # one bad case must not end the sweep
        return Record.failure(case, f"{type(error).__name__}: {error}")
    node = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
    numbers = float(found.stationarity), float(found.gamma_star), time.thread_time() - start
    record = Record(case, found.net.parameters, found.status, found.message, *numbers)
    return record._replace(node=node, validation=validation, ramps=found.net.ramps)


def solve_batch(cases: list[Case], tables: Tables, sources: list) -> list[Record]:
    """Solve the first cases, at least one, until the batch's time is up."""
    records, deadline = [], time.monotonic() + BATCH_SECONDS
    plugins.load(sources)
    with one_thread():  # an existing cluster's workers have their own environment
        for case in cases:
            records.append(solve_case(case, tables))
            if time.monotonic() > deadline:
                break
    return records
