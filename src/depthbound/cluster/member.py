"""Joins one more node of a Slurm allocation to the cluster, until its input closes.

Usage: python -m depthbound.cluster.member HEAD ADDRESS CPUS MEMORY, with the token in the
environment.
"""

import os
import signal
import sys
from contextlib import redirect_stdout
from threading import Event

from depthbound.cluster.lean import trim_ray
from depthbound.cluster.session import OBJECT_STORE_BYTES, new_folder, session
from depthbound.processes import end_with_parent


def main(head: str, address: str, cpus: str, memory: str) -> None:
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    options = {
        "address": head,
        "node-ip-address": address,
        "num-cpus": cpus,
        "num-gpus": 0,
        "object-store-memory": OBJECT_STORE_BYTES,
        # Port 0 takes any free one, so that two clusters can share a node.
        **dict.fromkeys(("min-worker-port", "max-worker-port", "dashboard-agent-listen-port"), 0),
        **({"memory": memory} if int(memory) else {}),
    }
    with session(new_folder(), spans_nodes=True) as ray_folder:
        from ray.scripts.scripts import start

        trim_ray(address)
        end_with_parent(os.dup(0))
        arguments = [f"--{k}={v}" for k, v in (options | {"temp-dir": ray_folder}).items()]
        with redirect_stdout(sys.stderr):
            start(arguments, standalone_mode=False)
        stop.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
