"""Start and stop a Ray node without what a private cluster never uses.

`ray.init` has no switch for any of this, so it reaches into Ray, whose version is capped.
"""

import os
import time
from typing import Any

REGISTER_SECONDS = 30


def trim_ray(address: str) -> None:
    """`address` is this node's."""
    from ray._private import services
    from ray._private.node import Node

    start = Node.start_ray_processes

    def start_and_register(node: Any) -> None:
        """Ray itself would look only once a second."""
        start(node)
        deadline = time.monotonic() + REGISTER_SECONDS
        while node.head and time.monotonic() < deadline:
            if node.get_gcs_client().get_all_node_info():
                break
            time.sleep(0.02)

    Node.start_ray_processes = start_and_register
    # The autoscaler, the dashboard and the log monitor each take half a second. Our session ends
    # the other processes at once, where Ray would wait for each.
    for name in ("start_monitor", "start_api_server", "start_log_monitor", "kill_all_processes"):
        setattr(Node, name, lambda *_, **__: None)
    # Ray would find its address by a route to a public one. Its agents read the variable anew.
    services.node_ip_address_from_perspective = lambda *_: address
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
