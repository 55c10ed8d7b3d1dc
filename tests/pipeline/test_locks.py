import errno
import shutil
import time
from threading import Event, Thread

import pytest

from depthbound import DepthboundError
from depthbound.pipeline import locks
from depthbound.pipeline.locks import Locks


@pytest.fixture(autouse=True)
def quick_beats(monkeypatch):
    monkeypatch.setattr(locks, "BEAT_SECONDS", 0.05)


def claim_and_release(work):
    (each := Locks(work)).claim_run()
    each.release_run()


def test_a_copied_output_runs_beside_the_original_and_without_slurm(tmp_path, monkeypatch):
    (original := Locks(tmp_path / "original")).claim_run()
    original.record_job("12")
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    monkeypatch.setenv("PATH", "")
    claim_and_release(tmp_path / "copy")
    with pytest.raises(DepthboundError, match="another run"):
        Locks(tmp_path / "original").claim_run()
    original.release_run()


@pytest.mark.parametrize("has_flock", [True, False])
def test_a_run_on_another_machine_is_seen_without_its_lock(tmp_path, monkeypatch, has_flock):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    def beat():
        while not killed.wait(0.02):
            (tmp_path / "next").write_text(f"process 1 on login2\n{time.time()}")
            (tmp_path / "next").replace(tmp_path / "run.lock")

    if not has_flock:
        monkeypatch.setattr("fcntl.flock", unsupported)
    (tmp_path / "run.lock").write_text("process 1 on login2\n")
    killed, other = Event(), Thread(target=beat, daemon=True)
    other.start()
    with pytest.raises(DepthboundError, match=r"another run \(process 1 on login2\)"):
        Locks(tmp_path).claim_run()
    killed.set()
    other.join()
    claim_and_release(tmp_path)
    assert not (tmp_path / "run.lock").read_text()
