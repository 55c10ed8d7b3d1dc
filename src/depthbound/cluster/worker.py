"""What a worker does with its cases."""

import os
import socket
import time

from depthbound.data import encoding
from depthbound.results.record import Record
from depthbound.study.case import Case
from depthbound.study.posing import Tables
from depthbound.study.training import train_case, validate_case
from depthbound.threads import one_thread
from depthbound.training import solvers

BATCH_SECONDS = 1.0  # after which a worker hands back what it has, so that little is ever lost


def solve_case(case: Case, tables: Tables) -> Record:
    try:
        solvers.load(case.solver, case.is_smooth)
        if dataset := tables.get((case.dataset, case.head)):
            encoding.load_for(dataset.table)
        start = time.thread_time()
        found = train_case(case, tables)
        validation = (
            validate_case(case, dataset).predicted if dataset and case.is_validated else None
        )
        seconds = time.thread_time() - start
    except Exception as error:  # one bad case must not end the sweep
        return Record.failure(case, f"{type(error).__name__}: {error}")
    node = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
    numbers = float(found.stationarity), float(found.gamma_star), seconds
    return Record(
        case,
        found.net.parameters,
        found.status,
        found.message,
        *numbers,
        node=node,
        validation=validation,
    )


def solve_batch(cases: list[Case], tables: Tables) -> list[Record]:
    """Solve the first cases, at least one, until the batch's time is up."""
    records, deadline = [], time.monotonic() + BATCH_SECONDS
    with one_thread():  # an existing cluster's workers have their own environment
        for case in cases:
            records.append(solve_case(case, tables))
            if time.monotonic() > deadline:
                break
    return records
