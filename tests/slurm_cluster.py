"""A real two-node Slurm cluster on this machine, seen only from a private mount namespace."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import can_mount, wait_until

NODES = ("one", "two")

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=3600
NodeName=one NodeHostname={host} NodeAddr=127.0.0.1 Port=17001 CPUs=4 RealMemory=8000
NodeName=two NodeHostname={host} NodeAddr=127.0.0.1 Port=17002 CPUs=4 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""


def can_start():
    """Only as root, and only where loopback is the whole network."""
    programs = ("slurmctld", "slurmd", "sbatch", "munged", "nsenter")
    is_sealed = [name for _, name in socket.if_nameindex()] == ["lo"]
    return can_mount() and is_sealed and all(map(shutil.which, programs))


@contextmanager
def _daemon(*command, **options):
    with subprocess.Popen(
        command, **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


class Slurm:
    def __init__(self, holder):
        self._enter = ["nsenter", f"--target={holder}", "--mount", "--"]

    def prefix(self, folder="/"):
        return [*self._enter, "env", "-C", folder]

    def ask(self, *command):
        return subprocess.run(
            [*self.prefix(), *command], capture_output=True, text=True, check=False
        ).stdout.split()

    def jobs(self):
        return self.ask("squeue", "--noheader", "--format=%i")


@contextmanager
def two_nodes():
    with tempfile.TemporaryDirectory(dir="/tmp") as name, ExitStack() as stack:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "slurm.conf").write_text(
            CONFIG.format(folder=folder, host=socket.gethostname().split(".")[0])
        )
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        script = f"mount --bind {folder} /etc/slurm && echo ready && exec sleep infinity"
        holder = stack.enter_context(
            _daemon("unshare", "--mount", "sh", "-c", script, stdout=subprocess.PIPE)
        )
        holder.stdout.readline()
        slurm = Slurm(holder.pid)
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
        stack.enter_context(_daemon("munged", "--foreground", "--force", *options))
        wait_until((folder / "munge.socket").exists, "munge is up")
        stack.enter_context(_daemon(*slurm.prefix(), "slurmctld", "-D"))
        for node in NODES:
            stack.enter_context(_daemon(*slurm.prefix(), "slurmd", "-D", "-N", node))
        wait_until(
            lambda: slurm.ask("sinfo", "--noheader", "--Node", "--format=%t") == ["idle"] * 2,
            "both nodes are idle",
        )
        try:
            yield slurm
        finally:
            slurm.ask("scancel", "--me")
            wait_until(lambda: not slurm.jobs(), "no job is left")
