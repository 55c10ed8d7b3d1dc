"""Start and stop a Ray node without what a private cluster never uses.

`ray.init` has no switch for any of this, so it reaches into Ray, whose version is capped.
"""

import os
import time
from typing import Any

REGISTER_SECONDS = 30
# A node would wait for two agents that serve metrics and runtime environments, and give up if a
# shared disk makes them slow. It cannot go without, so `cat` stands in, which ends with the node.
# The shell swallows any options that Ray appends.
NO_AGENTS = [
    "--dashboard_agent_command=sh -c cat",
    "--dashboard_agent_listen_port=-1",
    "--metrics_agent_port=-1",
    "--metrics_export_port=-1",
    "--runtime_env_agent_command=sh -c cat",
    "--runtime_env_agent_port=-1",
]


def trim_ray(address: str) -> None:
    """`address` is this node's."""
    from ray._private import services
    from ray._private.node import Node

    start, start_process = Node.start_ray_processes, services.start_ray_process

    def without_agents(command: list[str], kind: str, *others: Any, **options: Any) -> Any:
        return start_process(command + NO_AGENTS * (kind == "raylet"), kind, *others, **options)

    def start_and_register(node: Any) -> None:
        """Ray itself would look only once a second."""
        start(node)
        deadline = time.monotonic() + REGISTER_SECONDS
        while node.head and time.monotonic() < deadline:
            if node.get_gcs_client().get_all_node_info():
                break
            time.sleep(0.02)

    Node.start_ray_processes, services.start_ray_process = start_and_register, without_agents
    # The autoscaler, the dashboard and the log monitor each take half a second. Our session ends
    # the other processes at once, where Ray would wait for each.
    for name in ("start_monitor", "start_api_server", "start_log_monitor", "kill_all_processes"):
        setattr(Node, name, lambda *_, **__: None)
    # Ray would find its address by a route to a public one. Its children read the variable anew.
    services.node_ip_address_from_perspective = lambda *_: address
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
