"""The solve stage: start Ray if a case is missing, and solve what is."""

import signal
from collections.abc import Callable
from pathlib import Path
from threading import Event

from depthbound.cluster import slurm
from depthbound.cluster.connection import existing_cluster, private_cluster
from depthbound.cluster.session import new_folder
from depthbound.results.store import Store
from depthbound.study.study import Study


def _stop_on_signals(stop: Event) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: stop.set())


def solve_missing(
    study: Study, cores: int, job: str, stop: Event, announce: Callable[[Path], None]
) -> None:
    """`announce` learns of the cluster's folder before it exists, so that it can never be lost."""
    store = Store(study.config.output)
    cases = store.unsolved(study)
    if not cases:
        return
    if study.config.ray.address:
        cluster = existing_cluster(study.config.ray.address)
    else:
        nodes = slurm.allocation(job) if job else [slurm.Node("local", min(cores, len(cases)), 0)]
        announce(folder := new_folder())
        cluster = private_cluster(folder, nodes, job, stop)
    with cluster:
        from depthbound.cluster.driver import Sweep

        _stop_on_signals(stop)  # only now, because Ray has just put its own handler in
        Sweep(cases, study.tables, store).run(stop)
