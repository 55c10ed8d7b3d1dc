"""Joins one more node of a Slurm allocation to the cluster, until its input closes.

Usage: python -m depthbound.cluster.member ADDRESS CPUS MEMORY, with the token in the environment.
"""

import signal
import subprocess
import sys
import time
from threading import Event

from depthbound.cluster.lifetime import end_with_parent
from depthbound.cluster.session import OBJECT_STORE_BYTES, new_folder, session


def main(address: str, cpus: str, memory: str) -> None:
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    options = {
        "address": address,
        "num-cpus": cpus,
        "object-store-memory": OBJECT_STORE_BYTES,
        "include-log-monitor": False,
        # Port 0 takes any free one, so that two clusters can share a node.
        **dict.fromkeys(("min-worker-port", "max-worker-port", "dashboard-agent-listen-port"), 0),
        **({"memory": memory} if int(memory) else {}),
    }
    command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block"]
    command += [f"--{name}={value}" for name, value in options.items()]
    with session(new_folder()) as ray_folder:
        command.append(f"--temp-dir={ray_folder}")
        ray = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        end_with_parent()
        while ray.poll() is None and not stop.is_set():
            time.sleep(0.1)


if __name__ == "__main__":
    main(*sys.argv[1:])
