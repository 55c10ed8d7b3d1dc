import os
import shutil
import socket

import pytest

from depthbound import DepthboundError
from depthbound.pipeline import locks
from depthbound.pipeline.slurm_jobs import record_job, refuse_running_jobs


@pytest.fixture(autouse=True)
def short_leases(monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 2.0)  # a busy machine must renew it in time


def test_a_copied_output_runs_beside_the_original_and_without_slurm(tmp_path, monkeypatch):
    with locks.claim_run(tmp_path / "original"):
        record_job(tmp_path / "original", "12")
        shutil.copytree(tmp_path / "original", tmp_path / "copy")
        monkeypatch.setenv("PATH", "")
        with locks.claim_run(tmp_path / "copy"):
            refuse_running_jobs(tmp_path / "copy")
        with pytest.raises(DepthboundError, match=rf"another run \(process {os.getpid()} on"):
            locks.claim_run(tmp_path / "original")


def test_a_run_on_another_machine_is_seen_without_its_lock_until_it_falls_silent(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("fcntl.flock", lambda *_: None)  # as if each machine had its own locks
    with locks.claim_run(tmp_path):
        left_behind = (tmp_path / "run.lease").read_text().replace(socket.gethostname(), "login2")
        with pytest.raises(DepthboundError, match="another run"):
            locks.claim_run(tmp_path)
    (tmp_path / "run.lease").write_text(left_behind)
    locks.claim_run(tmp_path).close()
    assert not (tmp_path / "run.lease").exists()


def test_a_stage_that_outlives_its_run_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0.1)
    with locks.stage_lock(tmp_path, "solve"), pytest.raises(DepthboundError, match="stage-solve"):
        locks.await_stages(tmp_path)
    locks.await_stages(tmp_path)
