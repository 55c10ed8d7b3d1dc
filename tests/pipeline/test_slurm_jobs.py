"""Following jobs, against a stand-in for squeue."""

import asyncio
from threading import Lock
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from snakemake_executor_plugin_slurm import Executor

from depthbound.pipeline import slurm_jobs

FORGOTTEN = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"


@pytest.fixture
def followed(tmp_path, monkeypatch):
    """One job that is being followed. The test writes the script tmp_path/squeue."""
    (tmp_path / "squeue").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    for replaced in ("check_active_jobs", "cancel"):
        monkeypatch.setattr(Executor, replaced, getattr(Executor, replaced))
    job = SimpleNamespace(log=[], rules=["solve"], output=[], resources={"clusters": "far"})
    submitted = SimpleNamespace(external_jobid="7", job=job, aux={"slurm_logfile": "7.log"})
    executor, explained = Mock(), []

    async def still_active():
        return [each async for each in Executor.check_active_jobs(executor, [submitted])]

    slurm_jobs.follow_jobs(explained.append, [])
    return SimpleNamespace(
        job=job, executor=executor, explained=explained, check=lambda: asyncio.run(still_active())
    )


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
    tmp_path, followed, capsys, squeue, has_output, outcome, ended_as
):
    (tmp_path / "squeue").write_text(f"#!/bin/sh\n{squeue}\n")
    log = tmp_path / "solve.log"
    log.write_text("day time WARNING Node n2 has not joined\nday time DEBUG detail\n")
    followed.job.log, followed.job.output = [log], [log if has_output else tmp_path / "absent"]
    assert {
        "waiting": len(followed.check()),
        "success": followed.executor.report_job_success.call_count,
        "error": followed.executor.report_job_error.call_count,
    } == {"waiting": 0, "success": 0, "error": 0, outcome: 1}
    ended = f"Slurm job 7 has ended as {ended_as}. Its output is in 7.log"
    assert followed.explained == ([ended] if ended_as else [])
    shown = capsys.readouterr().err
    assert "Node n2 has not joined" in shown and "detail" not in shown
    assert ("Slurm job 7 (solve) is" in shown) == (outcome == "waiting")


def test_an_old_job_is_asked_about_once_a_minute_and_the_run_never_sleeps_that_long(
    tmp_path, followed, monkeypatch
):
    asked = tmp_path / "asked"
    (tmp_path / "squeue").write_text(f"#!/bin/sh\necho RUNNING; echo once >> {asked}\n")
    clock = Mock()
    monkeypatch.setattr(slurm_jobs, "time", clock)
    counts = []
    for seconds in (0, 3, 7200, 7203, 7259, 7261):
        clock.monotonic.return_value = seconds
        assert len(followed.check()) == 1
        counts.append(len(asked.read_text().split()))
    assert counts == [1, 2, 3, 3, 3, 4]
    assert followed.executor.next_seconds_between_status_checks is None


def test_an_interrupt_cancels_at_once_and_misses_no_job_that_is_being_checked(followed):
    executor, cancelled = followed.executor, []
    executor.active_jobs, executor.lock = ["listed"], Lock()
    executor.cancel_jobs = cancelled.extend

    def finish_the_check():
        assert cancelled == ["listed"]
        executor.active_jobs.append("being checked")

    executor.shutdown = finish_the_check
    Executor.cancel(executor)
    assert cancelled == ["listed", "being checked"]
