import subprocess
import sys
from pathlib import Path

import psutil
from harness import wait_until

from depthbound.cluster import session

OWNER = """
import subprocess, sys
from depthbound.cluster.session import session
with session() as folder:
    print(folder, subprocess.Popen(["sleep", "100"]).pid, flush=True)
    sys.stdin.read()
"""


def test_a_session_is_cleared_only_once_its_owner_is_dead():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", OWNER], **pipes) as owner:
        inner, pid = owner.stdout.readline().split()
        folder, member = Path(inner).parent, psutil.Process(int(pid))
        session.clear_abandoned()
        assert folder.exists() and member.status() != psutil.STATUS_ZOMBIE
        owner.kill()
    session.clear_abandoned()
    wait_until(lambda: not folder.exists(), "the folder has gone", 5)  # or another run clears it
    assert not member.is_running() or member.status() == psutil.STATUS_ZOMBIE
