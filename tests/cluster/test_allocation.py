from depthbound.cluster import slurm


def test_an_allocation_is_read_from_scontrol(monkeypatch):
    job = (
        "JobId=7\n   BatchHost=n3\n   JOB_GRES=(null)\n     Nodes=n[1-2] CPU_IDs=0-3,8 Mem=2000 "
        "GRES=\n     Nodes=n3 CPU_IDs=5 Mem=0 GRES=\n"
    )
    answers = {"7": job, "n[1-2]": "n1\nn2\n", "n3": "n3\n"}
    monkeypatch.setattr(slurm, "_ask", lambda *command: answers[command[-1]])
    assert slurm.allocation("7") == [("n3", 1, 0), ("n1", 5, 2000 * 2**20), ("n2", 5, 2000 * 2**20)]
