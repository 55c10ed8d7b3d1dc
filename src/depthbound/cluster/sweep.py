"""The solve stage: solve what the store lacks, through Ray if that is worth its start."""

import os
import signal
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, suppress
from functools import partial
from threading import Event, Thread

from depthbound import machine
from depthbound.cluster import slurm
from depthbound.cluster.collector import collecting
from depthbound.cluster.connection import existing_cluster, private_cluster
from depthbound.cluster.worker import solve_case
from depthbound.errors import DepthboundError
from depthbound.processes import forked_map
from depthbound.results.solves.record import Record
from depthbound.results.solves.store import Store, solves_needed
from depthbound.study import estimates
from depthbound.study.case import Case
from depthbound.study.posing import Tables
from depthbound.study.study import Design

# CPU seconds up to which solves run without Ray. A few cases, such as one table's, gain less by it.
QUICK_SECONDS, FEW_CASES, FEW_CASES_SECONDS = 3.0, 8, 12.0


def _stop_on_signals(stop: Event) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: stop.set())


def _is_quick(cases: list[Case]) -> bool:
    """Whether the cases are too quick to be worth Ray. IPOPT's never are, being hard to predict."""
    limit = FEW_CASES_SECONDS if len(cases) <= FEW_CASES else QUICK_SECONDS
    is_short = sum(map(estimates.seconds, cases)) < limit
    return is_short and all(case.solver != "ipopt" for case in cases)


def _solve_here(cases: list[Case], tables: Tables, store: Store, cores: int) -> list[Case]:
    """Return the cases that are left if a process dies. Ray then finds out which is at fault."""
    left = dict.fromkeys(sorted(cases, key=estimates.seconds, reverse=True))
    processes = min(cores, max(1, machine.memory() // max(map(estimates.memory, cases))))
    with collecting(cases, store) as collect, suppress(BrokenProcessPool):
        for record in forked_map(partial(solve_case, tables=tables), list(left), processes):
            collect([record])
            del left[record.case]
    return list(left)


def _solve_on_ray(
    cases: list[Case], tables: Tables, store: Store, address: str | None, cores: int
) -> None:
    stop, job = Event(), os.environ.get(slurm.OUR_JOB, "")
    if address:
        cluster = existing_cluster(address)
    else:
        here = slurm.Node("local", min(cores, len(cases)), machine.memory())
        cluster = private_cluster(slurm.allocation(job) if job else [here], job, stop)
    with ExitStack() as stack:
        stack.enter_context(cluster)
        from depthbound.cluster.driver import Sweep

        _stop_on_signals(stop)  # only now, because Ray has just put its own handler in
        Sweep(cases, tables, store).run(stop)
        Thread(target=stack.pop_all().close).start()  # Ray takes a second, so let the run go on
    if stop.is_set():
        raise DepthboundError("stopped; the same command goes on from here")


def solve_missing(design: Design, store: Store, address: str | None, cores: int) -> list[Record]:
    """Return every case's record."""
    records = store.records_of(design)
    if cases := solves_needed(design, records):
        if not address and _is_quick(cases):
            cases = _solve_here(cases, design.tables, store, cores)
        if cases:
            _solve_on_ray(cases, design.tables, store, address, cores)
        records = store.records_of(design)
    if missing := len(design.cases) - len(records):
        raise DepthboundError(f"{missing:,} cases have gone from the store; run again")
    return list(records.values())
