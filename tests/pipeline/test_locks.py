import os
import shutil

from depthbound.pipeline.locks import Locks


def test_a_copied_output_runs_without_slurm_and_leaves_the_original_alone(tmp_path, monkeypatch):
    original, session = Locks(tmp_path / "original"), tmp_path / "depthbound-session"
    session.mkdir()
    with original.claim_run():
        original.record_job("12")
        original.record_session(session)
        shutil.copytree(tmp_path / "original", tmp_path / "copy")
        monkeypatch.setenv("PATH", "")
        Locks(tmp_path / "copy").claim_run().close()
        assert session.exists()
    original.claim_run().close()
    assert not session.exists()


def test_a_stage_that_ends_late_leaves_its_successors_cluster_alone(tmp_path):
    locks, session = Locks(tmp_path), tmp_path / "depthbound-session"
    session.mkdir()
    locks.record_session(session)
    locks.clear_sessions(owner=os.getpid() + 1)
    assert session.exists()
    locks.clear_sessions(owner=os.getpid())
    assert not session.exists()
