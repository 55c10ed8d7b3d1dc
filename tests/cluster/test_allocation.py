import pytest

from depthbound import machine
from depthbound.cluster import slurm


def node(name, cpus, cores, threads):
    return (
        f"NodeName={name} CoresPerSocket={cores} CPUTot={cpus} NodeAddr={name}.ib Sockets=2 "
        f"ThreadsPerCore={threads} Reason=set CPUTot=1 by hand\n"
    )


@pytest.mark.parametrize(("asked", "hyper_threaded"), [("*", 6), ("1", 3)])
def test_an_allocation_counts_the_cpus_that_slurm_does(monkeypatch, asked, hyper_threaded):
    job = (
        f"JobId=7\n   BatchHost=n3\n   ReqB:S:C:T=0:0:*:{asked}\n   JOB_GRES=(null)\n"
        "     Nodes=n[1-2] CPU_IDs=0-3,8-9 Mem=2000 GRES=\n     Nodes=n3 CPU_IDs=5 Mem=0 GRES=\n"
    )
    answers = {"7": job, "n[1-2]": node("n1", 32, 8, 2) + node("n2", 16, 8, 2)}
    answers["n3"] = node("n3", 16, 8, 1)
    monkeypatch.setattr(slurm, "_ask", lambda *command: answers[command[-1]])
    assert slurm.allocation("7") == [
        ("n3", 1, 0, "n3.ib"),
        ("n1", hyper_threaded, 2000 * 2**20, "n1.ib"),
        ("n2", 3, 2000 * 2**20, "n2.ib"),
    ]


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/job/step",
            {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}
            | {"job/memory.max": "3000000", "job/step/memory.max": "max"},
        ),
        (
            "4:memory:/hidden/by/the/container\n2:cpu,cpuacct:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "300", "cpu,cpuacct/cpu.cfs_period_us": "100"}
            | {"memory/memory.limit_in_bytes": "3000000"},
        ),
    ],
)
def test_the_limits_of_a_container_or_a_job_hold(tmp_path, monkeypatch, membership, files):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    assert (machine.cpus(64), machine.cpus(1), machine.memory()) == (3, 1, 3_000_000)
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "1")
    assert (machine.cpus(64), machine.memory()) == (2, 2 * 2**20)
