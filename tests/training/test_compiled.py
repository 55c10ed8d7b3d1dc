import numba
import pytest

from depthbound.training import compiled


@numba.njit
def doubled(number):
    return 2 * number


@pytest.mark.parametrize(("suffix", "left"), [("nbi", 0), ("nbc", 0), ("nbi", 30), ("nbc", 300)])
def test_a_damaged_cache_is_made_again(tmp_path, monkeypatch, suffix, left):
    monkeypatch.setattr(compiled, "_cache_folder", lambda: tmp_path)

    def in_a_new_process():
        monkeypatch.setattr(compiled, "_compiled", {})
        return compiled.compiled(doubled, 1.0)

    in_a_new_process()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:left])
    assert in_a_new_process()(4.0) == 8
    assert in_a_new_process().stats.cache_hits
