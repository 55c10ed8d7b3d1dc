"""Connect to Ray: a private cluster on this machine or a Slurm allocation, or an existing one.

Ray reads its environment when it is imported, so it is imported only inside these functions.
"""

import logging
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Event

import psutil

from depthbound.cluster.session import MARK, OBJECT_STORE_BYTES, session
from depthbound.cluster.slurm import LOOPBACK, Node
from depthbound.errors import DepthboundError
from depthbound.version import __version__

JOIN_SECONDS = 120

log = logging.getLogger(__name__)


@contextmanager
def _member(job: str, node: Node, head: str) -> Iterator[subprocess.Popen]:
    # The step takes the job's whole share of the node, since sites count CPUs in different ways.
    step = ["srun", f"--jobid={job}", f"--nodelist={node.name}", "--nodes=1", "--ntasks=1"]
    step += ["--overlap", "--whole", "--mem=0", "--cpu-bind=none", "--mpi=none", "--export=ALL"]
    member = [sys.executable, "-P", "-m", "depthbound.cluster.member", head, node.address]
    member += [str(node.cpus), str(node.task_memory)]
    environment = {k: v for k, v in os.environ.items() if k != MARK} | {"TMPDIR": "/tmp"}
    process = subprocess.Popen(step + member, stdin=subprocess.PIPE, env=environment)
    try:
        yield process
    finally:
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=20)  # closes its input
        process.kill()


def working_nodes() -> list[dict]:
    import ray

    return [node for node in ray.nodes() if node["Alive"] and "CPU" in node["Resources"]]


def _absent(members: dict[Node, subprocess.Popen], stop: Event) -> list[Node]:
    """Wait until each node has joined, or has given up. Return those that have not joined."""
    deadline = time.monotonic() + JOIN_SECONDS
    while len(working_nodes()) <= sum(member.poll() is None for member in members.values()):
        if stop.wait(0.1) or time.monotonic() > deadline:
            break
    joined = {node["NodeManagerAddress"] for node in working_nodes()}
    return [n for n, step in members.items() if step.poll() is not None or n.address not in joined]


@contextmanager
def private_cluster(nodes: list[Node], job: str, stop: Event) -> Iterator[None]:
    """Start Ray on `nodes`, the first of which is this one. Several need a Slurm `job`."""
    head, *others = nodes
    with session() as ray_folder, ExitStack() as stack:
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
        import ray

        context = ray.init(
            address="local",
            num_cpus=head.cpus,
            num_gpus=0,
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            _memory=head.task_memory or None,
            _node_ip_address=head.address if others else LOOPBACK,
            _temp_dir=ray_folder,
        )
        stack.callback(ray.shutdown)
        address = context.address_info["gcs_address"]
        members = {node: stack.enter_context(_member(job, node, address)) for node in others}
        for node in _absent(members, stop):
            log.warning("Node %s has not joined; the job's output may say why", node.name)
        cpus = sum(int(node["Resources"]["CPU"]) for node in working_nodes())
        log.info("Ray runs on %d CPUs, on %d of %d nodes", cpus, len(working_nodes()), len(nodes))
        yield


def _check_reachable(address: str) -> None:
    """Fail at once if nothing listens at the address. Ray would retry for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise DepthboundError(f"ray.address: {address!r} should be HOST:PORT, or auto")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise DepthboundError(f"ray.address: nothing answers at {address} ({error})") from None


def _check_on_node(address: str) -> None:
    """Ray's driver works through a node on its own machine, and would wait a minute for one."""
    port = "" if address == "auto" else ":" + address.rpartition(":")[2]
    if not any(
        argument.startswith("--gcs-address=") and argument.endswith(port)
        for process in psutil.process_iter(["name", "cmdline"])
        if process.info["name"] == "raylet"
        for argument in process.info["cmdline"] or ()
    ):
        raise DepthboundError(
            f"ray.address: this machine is not a node of the cluster at {address}. Run on one of "
            "its nodes, or first join this machine without lending its cores: "
            f"ray start --address={'HOST:PORT' if address == 'auto' else address} --num-cpus=0"
        )


def _check_workers() -> None:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    @ray.remote(num_cpus=0)
    def installed() -> str:  # local, so that it travels as code to workers without the package
        try:
            import depthbound.cluster.worker
        except ImportError as error:
            return f"lacks depthbound or one of its libraries ({error})"
        return f"runs depthbound {depthbound.__version__}"

    nodes = working_nodes()
    probes = [
        installed.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], False)
        ).remote()
        for node in nodes
    ]
    for node, answer in zip(nodes, ray.get(probes)):
        if answer != f"runs depthbound {__version__}":
            raise DepthboundError(
                f"the Ray node {node['NodeManagerHostname']} {answer}. "
                f"Install depthbound {__version__} on every node"
            )


@contextmanager
def existing_cluster(address: str) -> Iterator[None]:
    if address != "auto":
        _check_reachable(address)
    if not address.startswith("ray://"):
        _check_on_node(address)
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    import ray

    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:  # Ray has no one type for a wrong token, version or address
        raise DepthboundError(f"ray.address: cannot join {address}: {error}") from None
    try:
        _check_workers()
        yield
    finally:
        ray.shutdown()
