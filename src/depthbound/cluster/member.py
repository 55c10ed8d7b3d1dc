"""Joins one more node of a Slurm allocation to the cluster, until its input closes.

Usage: python -m depthbound.cluster.member HEAD ADDRESS CPUS MEMORY, with the token in the
environment.
"""

import os
import signal
import sys
from contextlib import redirect_stdout
from threading import Event

from depthbound.cluster.session import OBJECT_STORE_BYTES, session
from depthbound.processes import end_with_parent, handle_signals


def main(head: str, address: str, cpus: str, memory: str) -> None:
    stop = Event()
    handle_signals(lambda *_: stop.set(), signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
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
    with session() as ray_folder:
        from ray._private import ray_constants, services
        from ray.scripts.scripts import start

        # `ray start` refuses to join under the session's setting. Without that setting it looks up
        # a route to a public address, even when it is given its own.
        ray_constants.ENABLE_RAY_CLUSTER = True
        services.node_ip_address_from_perspective = lambda *_: address
        end_with_parent(os.dup(0))
        arguments = [f"--{k}={v}" for k, v in (options | {"temp-dir": ray_folder}).items()]
        with redirect_stdout(sys.stderr):
            start(arguments, standalone_mode=False)
        stop.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
