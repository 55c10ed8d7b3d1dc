"""Following jobs, against a stand-in for squeue."""

import asyncio
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from snakemake_executor_plugin_slurm import Executor

from depthbound.pipeline.slurm_jobs import follow_jobs

FORGOTTEN = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"


@pytest.mark.parametrize(
    ("squeue", "has_output", "outcome", "ended_as"),
    [
        ("echo CANCELLED", False, "error", "CANCELLED"),
        ("echo PREEMPTED", False, "error", "PREEMPTED"),
        ("echo TIMEOUT", False, "error", "TIMEOUT"),
        (FORGOTTEN, False, "error", "UNFINISHED"),
        (FORGOTTEN, True, "success", None),
        ("echo REQUEUED", False, "waiting", None),
        ("echo 'Unable to contact slurm controller' >&2; exit 1", True, "waiting", None),
        (
            'case "$*" in *--clusters=far*) printf "CLUSTER: far\\nRUNNING\\n";; esac',
            True,
            "waiting",
            None,
        ),
    ],
)
def test_no_state_of_a_job_hangs_the_run(
    tmp_path, monkeypatch, capsys, squeue, has_output, outcome, ended_as
):
    (tmp_path / "squeue").write_text(f"#!/bin/sh\n{squeue}\n")
    (tmp_path / "squeue").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(Executor, "check_active_jobs", None)
    log = tmp_path / "solve.log"
    log.write_text("day time WARNING Node n2 has not joined\nday time DEBUG detail\n")
    output = [log if has_output else tmp_path / "absent"]
    job = SimpleNamespace(log=[log], rules=["solve"], output=output, resources={"clusters": "far"})
    submitted = SimpleNamespace(external_jobid="7", job=job, aux={"slurm_logfile": "7.log"})
    executor = Mock()

    async def still_active():
        return [each async for each in Executor.check_active_jobs(executor, [submitted])]

    explained = []
    follow_jobs(explained.append, [], pause=1)
    assert {
        "waiting": len(asyncio.run(still_active())),
        "success": executor.report_job_success.call_count,
        "error": executor.report_job_error.call_count,
    } == {"waiting": 0, "success": 0, "error": 0, outcome: 1}
    ended = f"Slurm job 7 has ended as {ended_as}. Its output is in 7.log"
    assert explained == ([ended] if ended_as else [])
    shown = capsys.readouterr().err
    assert "Node n2 has not joined" in shown and "detail" not in shown
    assert ("Slurm job 7 (solve) is" in shown) == (outcome == "waiting")
