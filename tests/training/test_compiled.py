import numba
import pytest

from depthbound.training import compiled


@numba.njit
def doubled(number):
    return 2 * number


@pytest.mark.parametrize(("suffix", "left"), [("nbi", 0), ("nbc", 0), ("nbi", 30), ("nbc", 300)])
def test_a_damaged_cache_is_made_again(tmp_path, monkeypatch, suffix, left):
    monkeypatch.setattr(compiled, "_cache_folder", lambda: tmp_path)
    compiled.compiled(doubled, 1.0)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:left])
    assert compiled.compiled(doubled, 1.0)(4.0) == 8
    assert compiled.compiled(doubled, 1.0).stats.cache_hits
