"""Subjects, time and copies: finding them, and keeping them on one side of each split."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthbound import DepthboundError
from depthbound.data import oddities, splits
from depthbound.data.reading import dates
from depthbound.data.splits import Ties
from depthbound.study.config import TableConfig

RANDOM = np.random.default_rng(0)
SUBJECT = np.repeat(RANDOM.permutation(900)[:60], 5)
DAYS = pd.date_range("2024-01-01", periods=300)


@given(st.integers(0, 99), st.tuples(st.booleans(), st.booleans(), st.booleans()))
def test_no_split_parts_a_subject_or_copies_or_judges_on_earlier_rows(seed, has):
    random, rows = np.random.default_rng(seed), 300
    copies, subjects, times = (
        random.integers(count, size=rows) if wanted else None
        for count, wanted in zip((500, 80, 50), has)
    )
    ties = Ties(np.arange(rows) if copies is None else copies, subjects, times)
    labels = (random.random(rows) < 0.2).astype(int)
    test, folds = splits.held_out(labels, 0.2, ties), splits.folds(labels, ties, random)
    for training, held in [test, *folds]:
        for keys in (ties.copies, subjects) if subjects is not None else (ties.copies,):
            assert not set(keys[training]) & set(keys[held])
        assert times is None or times[training].max() < times[held].min()
    assert np.sum([held for _, held in folds], axis=0).max() == 1 and len(folds) >= 4
    if sum(has) <= 1:
        assert (
            test.held.mean() == pytest.approx(0.2, abs=0.09) and (test.training ^ test.held).all()
        )


@pytest.fixture
def read(tmp_path):
    def of(columns, **settings):
        frame = pd.DataFrame(RANDOM.normal(size=(300, 3)), columns=list("abc")).assign(**columns)
        frame.assign(y=RANDOM.integers(2, size=300)).to_csv(tmp_path / "t.csv", index=False)
        return TableConfig(path=tmp_path / "t.csv", label="y", **settings).read()

    return of


@pytest.mark.parametrize("name", ["id", "PatientID", "subject", "subj_no", "clinic_id", "USUBJID"])
@pytest.mark.parametrize(
    "values", [SUBJECT, [f"P{each}" for each in SUBJECT]], ids=["number", "text"]
)
def test_a_column_that_plainly_names_subjects_splits_and_is_no_feature(read, name, values):
    table = read({name: values})
    assert (table.group, table.features, table.doubts) == (name, list("abc"), [])
    assert len(set(table.subjects)) == 60
    assert read({name: values}, ignore=name).group == name
    assert name in read({name: values}, group="none").features


def test_a_column_that_only_behaves_so_splits_but_stays_and_a_weaker_one_is_a_doubt(read):
    trait = dict(zip("ab", RANDOM.normal(size=(2, 900))[:, SUBJECT]))
    table = read({"lot": SUBJECT, **trait})
    assert table.group == "lot" and "lot" in table.features
    for columns in ({"lot": SUBJECT, "a": trait["a"]}, {"lot": [f"L{each}" for each in SUBJECT]}):
        table = read(columns)
        assert not table.group and "set 'group: lot'" in table.doubts[0]
        assert not read(columns, group="none").doubts and read(columns, group="lot").group == "lot"


def test_measurements_are_no_subjects_and_a_unique_identifier_is_no_feature(read):
    age = RANDOM.integers(20, 70, 300)
    columns = {
        "age": age,
        "a": 2 * age,
        "b": age**2,
        "paid": RANDOM.integers(30, size=300),
        "household": RANDOM.integers(3, size=300),
    }
    table = read(columns | {"order_id": RANDOM.permutation(10**6)[:300]})
    assert (table.group, table.doubts, table.left_out) == ("", [], {"order_id": "an identifier"})


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%Y", "%Y-%m-%dT00:00", "%B %d, %Y", "%d %b %Y"],
)
def test_dates_in_order_are_the_time_and_others_a_doubt(read, spelling):
    table = read({"day": DAYS[::-1].strftime(spelling)})
    assert table.time == "day" and table.times.tolist() == list(range(20_022, 19_722, -1))
    shuffled = {"day": RANDOM.permutation(DAYS.strftime(spelling))}
    assert "set 'time: day'" in read(shuffled).doubts[0] and "day" in read(shuffled).dates
    assert read(shuffled, time="day").time == "day" and not read({"day": DAYS}, time="none").time


def test_times_of_day():
    cells = pd.Series(["1970-01-02 06:00", "1970-01-02T18:00:00+02:00", "02.01.1970 6:00 PM", None])
    np.testing.assert_equal(dates.days(cells, "%d-%m-%Y"), [1.25, 1.75, 1.75, np.nan])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group": "few"}, "has 2 different values"),
        ({"time": "few"}, "numbers or dates"),
        ({"group": "y"}, "is the label"),
        ({"group": "fwe"}, "Did you mean 'few'"),
        ({"scoring": "rmse"}, "not a score for classes"),
    ],
)
def test_a_bad_setting_is_named(read, settings, message):
    with pytest.raises(DepthboundError, match=message):
        read({"few": np.resize(["x", "z"], 300)}, **settings)


def test_copies_are_told_from_coincidences():
    measured, counted = (
        RANDOM.normal(size=(100, 3)),
        RANDOM.integers(3, size=(300, 3)).astype(float),
    )
    assert oddities.originals(np.tile(measured, (3, 1))).tolist() == 3 * list(range(100))
    assert oddities.originals(counted).tolist() == list(range(300))


def test_wild_cells_are_told_from_a_long_tail():
    column = np.r_[99_999, -9999, np.nan, RANDOM.normal(size=300)]
    assert np.flatnonzero(oddities.wild_cells(column)).tolist() == [0, 1]
    assert not any(oddities.wild_cells(each).any() for each in RANDOM.lognormal(size=(50, 300)))
