import errno
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import study

from depthbound import DepthboundError
from depthbound.results.solves import store
from depthbound.results.solves.record import Record
from depthbound.results.solves.store import Store
from depthbound.study.case import Case
from depthbound.training.solution import Status


def record(seed, depth=2):
    parameters = np.random.default_rng(seed).normal(size=6 * depth)
    return Record(
        Case(seed=seed, depth=depth, p_x=np.inf), parameters, Status.CONVERGED, stationarity=1e-9
    )


def test_records_return_bit_for_bit(tmp_path):
    written = [record(0), Record.failure(Case(), "é died"), record(1, depth=7)]
    Store(tmp_path).add(written)
    for before, after in zip(written, Store(tmp_path).read().values(), strict=True):
        np.testing.assert_equal(tuple(after), tuple(before))


def test_a_solution_outranks_failures_before_and_after_it(tmp_path):
    planned = study(sweep={"depth": 2, "p_x": "inf"})
    shelf, solved = Store(tmp_path), record(0)._replace(case=next(iter(planned.cases.values())))
    shelf.add([Record.failure(solved.case, "first")])
    assert shelf.unsolved(planned) == [solved.case]
    shelf.add([solved])
    shelf.add([Record.failure(solved.case, "late")])
    assert shelf.unsolved(planned) == []


def test_many_batches_make_few_files(tmp_path):
    shelf = Store(tmp_path)
    for seed in range(3 * store.MOST_FILES):
        shelf.add([record(seed)])
    assert len(list(shelf.folder.iterdir())) <= store.MOST_FILES
    assert {found.case.seed for found in shelf.read().values()} == set(range(3 * store.MOST_FILES))


def test_no_altered_byte_yields_a_wrong_record(tmp_path):
    shelf, written = Store(tmp_path), record(0)
    shelf.add([written])
    (path,) = shelf.folder.iterdir()
    whole, caught = path.read_bytes(), 0
    for position in range(len(whole)):
        for altered in (
            whole[:position],
            whole[:position] + bytes([whole[position] ^ 0x41]) + whole[position + 1 :],
        ):
            path.write_bytes(altered)
            if found := shelf.read():
                np.testing.assert_equal(tuple(found[written.case.id]), tuple(written))
            caught += shelf.damaged == [path]
    assert caught > 1.7 * len(whole)


def test_a_full_disk_is_named_and_harms_nothing(tmp_path, monkeypatch):
    shelf = Store(tmp_path)
    shelf.add([record(0)])

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(DepthboundError, match="No space left"):
        shelf.add([record(1)])
    assert len(shelf.read()) == len(list(shelf.folder.iterdir())) == 1


def test_a_newer_format_is_refused_by_name(tmp_path):
    Store(tmp_path).add([record(0)])
    (tmp_path / f"store/v4-{10**18}.anything").touch()
    with pytest.raises(DepthboundError, match=r"v4-10+\.anything has store format version 4"):
        Store(tmp_path).read()


def test_a_store_of_format_one_opens_whole(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "formats/1/store", tmp_path / "store")
    records = Store(tmp_path).read()
    assert [(found.case.depth, found.net.layers.shape) for found in records.values()] == [
        (1, (1, 2, 3)),
        (3, (3, 2, 3)),
    ]
    assert list(records) == [Case(samples=4, depth=depth).id for depth in (1, 3)]
    assert not Store(tmp_path).unsolved(study(sweep={"samples": 4, "depth": [1, 3]}))


def test_cases_share_a_solve_unless_their_seed_changes_the_data(tmp_path):
    planned, shelf = study(sweep={"depth": 2, "noise": [0, 0.1], "seed": [1, 2]}), Store(tmp_path)
    needed = shelf.unsolved(planned)
    assert [(case.noise, case.seed) for case in needed] == [(0, 0), (0.1, 1), (0.1, 2)]
    shelf.add([record(number)._replace(case=case) for number, case in enumerate(needed)])
    records = shelf.records_of(planned)
    assert {key: found.case for key, found in records.items()} == planned.cases
    assert len({found.parameters.tobytes() for found in records.values()}) == 3
    assert not shelf.unsolved(study(sweep={"depth": 2, "seed": [0, 7]}))
