"""A real two-node Slurm cluster on this machine, as awkward as real sites are.

Each node has a network of its own with no default route, and every connection from it is traced.
Node two has two threads a core, but counts its cores as CPUs. Only SLURM_CONF finds the config,
there is no accounting, and a finished job is soon forgotten.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import TRACE, addresses_in, can_mount, wait_until

LOGIN = "10.77.0.1"
NODES = {"one": "10.77.0.11", "two": "10.77.0.12"}

CONFIG = """\
ClusterName=test
SlurmctldHost={host}({login})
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
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=2
NodeName=one NodeAddr={one} CPUs=3 Sockets=1 CoresPerSocket=3 ThreadsPerCore=1 RealMemory=8000
NodeName=two NodeAddr={two} CPUs=3 Sockets=1 CoresPerSocket=3 ThreadsPerCore=2 RealMemory=8000
PartitionName=shared Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=whole Nodes=two OverSubscribe=EXCLUSIVE MaxTime=INFINITE State=UP
"""


def can_start():
    """Only as root, and only where loopback is the whole network."""
    programs = ("slurmctld", "slurmd", "sbatch", "munged", "nsenter", "strace")
    is_sealed = [name for _, name in socket.if_nameindex()] == ["lo"]
    return can_mount() and is_sealed and all(map(shutil.which, programs))


@contextmanager
def _daemon(*command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet | options) as process:
        try:
            yield process
        finally:
            process.terminate()


def _inside(holder):
    return ["nsenter", f"--target={holder}", "--net", "--"]


@contextmanager
def _network(script):
    """A network that lasts as long as the process whose id this yields."""
    script = f"ip link set lo up; {script}; echo ready; exec sleep infinity"
    with _daemon("unshare", "--net", "sh", "-ec", script, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield holder.pid


class Slurm:
    def __init__(self, folder, login):
        self._folder, self.prefix = folder, [*_inside(login), "env", self.setting(folder)]

    @staticmethod
    def setting(folder):
        return f"SLURM_CONF={folder}/slurm.conf"

    def ask(self, *command):
        ran = subprocess.run([*self.prefix, *command], capture_output=True, text=True, check=False)
        return ran.stdout.split()

    def jobs(self, *options):
        return self.ask("squeue", "--noheader", "--format=%i", *options)

    def addresses_from(self, node):
        return addresses_in(self._folder / f"{node}.trace")


def _start_node(stack, folder, login, name):
    holder = stack.enter_context(_network("true"))
    for where, script in {
        login: f"ip link add name {name} up master switch type veth peer name eth0 netns {holder}",
        holder: f"ip address add {NODES[name]}/24 dev eth0; ip link set eth0 up",
    }.items():
        subprocess.run([*_inside(where), "sh", "-ec", script], check=True)
    traced = [*TRACE, folder / f"{name}.trace", "--daemonize", "slurmd", "-D", "-N", name]
    stack.enter_context(_daemon(*_inside(holder), "env", Slurm.setting(folder), *traced))


@contextmanager
def two_nodes():
    with tempfile.TemporaryDirectory(dir="/tmp") as name, ExitStack() as stack:
        folder, host = Path(name), socket.gethostname().split(".")[0]
        folder.chmod(0o755)
        config = CONFIG.format(folder=folder, host=host, login=LOGIN, **NODES)
        (folder / "slurm.conf").write_text(config)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        switch = f"ip link add name switch up type bridge; ip address add {LOGIN}/24 dev switch"
        login = stack.enter_context(_network(switch))
        slurm = Slurm(folder, login)
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
        stack.enter_context(_daemon("munged", "--foreground", "--force", *options))
        wait_until((folder / "munge.socket").exists, "munge is up")
        stack.enter_context(_daemon(*slurm.prefix, "slurmctld", "-D"))
        for node in NODES:
            _start_node(stack, folder, login, node)
        states = "sinfo", "--noheader", "--Node", "--partition=shared", "--format=%t"
        wait_until(lambda: slurm.ask(*states) == ["idle"] * 2, "both nodes are idle")
        try:
            yield slurm
        finally:
            slurm.ask("scancel", "--me")
            wait_until(lambda: not slurm.jobs(), "no job is left")
