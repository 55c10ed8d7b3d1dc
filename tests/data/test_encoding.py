import json
import shutil

import numpy as np
import pandas as pd
import pytest
from harness import ROOT, study, write_sklearn_table

from depthbound.data.datasets import Dataset, LearnedDataset, Preparation
from depthbound.data.encoding import MOST_CATEGORIES, fit_encoding
from depthbound.data.facts import Facts
from depthbound.data.samples import is_constant
from depthbound.data.tables import Table
from depthbound.results.solves.store import Store
from depthbound.study.config import TableConfig

nan = np.nan


@pytest.fixture
def prepare(tmp_path):
    def from_columns(is_learned=True, test_share=0.2, **columns):
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
        table = TableConfig(path=tmp_path / "t.csv", label="kind").read()
        return (LearnedDataset if is_learned else Dataset).of(table, Preparation(test_share))

    return from_columns


def test_missing_values_and_categories_by_hand():
    training = np.array([[1, 5], [3, 2], [nan, 5], [8, nan]])
    encoding = fit_encoding(
        Table(["a", "b"], training, None, None, categories={"b": {}}), training, np.arange(2)
    )
    inputs = encoding.apply(np.array([[nan, 2], [3, -1], [3, 7], [3, nan]]))
    # The median, its flag, and the categories 5, 2 and "missing" in the order of their first rows
    assert (inputs * encoding.scale + encoding.mean).tolist() == [
        [3, 1, 0, 1, 0],
        [3, 0, 0, 0, 0],
        [3, 0, 0, 0, 0],
        [3, 0, 0, 0, 1],
    ]


def test_only_the_commonest_categories_get_an_input():
    codes = np.r_[np.arange(300), np.arange(200, 300)].astype(float)[:, None]
    encoding = fit_encoding(
        Table(["a"], codes, None, None, categories={"a": {}}), codes, np.arange(1)
    )
    assert encoding.category.tolist() == list(range(300 - MOST_CATEGORIES, 300))


def test_rounding_noise_is_constant_but_tiny_or_shifted_units_are_not():
    columns = [[0.1 + 0.2, 0.3], [0.1 + 0.2 - 0.3, 0], [0, 0], [1.6e-19, 3.2e-19], [1e9, 1e9 + 0.5]]
    assert is_constant(np.transpose(columns)).tolist() == [True, True, True, False, False]


@pytest.mark.parametrize("is_learned", [False, True])
def test_a_constant_column_never_reaches_the_net(prepare, is_learned):
    dataset = prepare(
        is_learned, a=[0.1 + 0.2, 0.3] * 5, b=np.linspace(0, 1, 10), kind=list("xy") * 5
    )
    usual, odd = dataset.encoding.apply(np.array([[0.3, 0.5], [99, 0.5]]))
    assert usual.tolist() == odd.tolist()
    assert dataset.facts.left_out == {"a": "constant"}


def test_outliers_are_tamed_but_a_linear_truth_stays_linear_for_real_values(prepare):
    skewed = np.random.default_rng(0).lognormal(0, 1.5, 500)
    classes, real = (
        prepare(test_share=0, a=skewed, kind=kind) for kind in (skewed > 1, 2 * skewed)
    )
    assert (
        classes.encoding.apply(np.array([[1e9]])) < 25 > real.encoding.apply(np.array([[1e3]])) - 10
    )
    inputs, labels = real.samples(real.training_rows)
    np.testing.assert_allclose(inputs[:, 0], labels, atol=1e-12)


def test_the_split_is_stratified_and_the_scaling_sees_only_training_rows(tmp_path):
    write_sklearn_table(tmp_path / "iris.csv", "iris")
    dataset = Dataset.of(
        TableConfig(path=tmp_path / "iris.csv", label="kind").read(), Preparation()
    )
    inputs = dataset.samples(dataset.training_rows).inputs
    assert np.bincount(dataset.labels[dataset.is_test]).tolist() == [10, 10, 10]
    np.testing.assert_allclose([inputs.mean(axis=0), inputs.std(axis=0) - 1], 0, atol=1e-12)


def test_conflicting_and_repeated_rows_are_counted(prepare):
    assert prepare(False, a=[0.0, 1, -0.0, 1, 2], kind=list("xyyyx")).facts.conflicts == [[2, 4]]
    facts = prepare(a=[0.5, 1.5] * 10, kind=list("xy") * 10).facts
    assert facts.repeated_test_rows == facts.test_rows == 4


def test_facts_survive_strict_json(prepare):
    facts = prepare(False, a=[0.5, nan, 2, 3], b=list("uvuv"), kind=list("xyyx")).facts
    again = Facts.from_json(json.loads(json.dumps(facts.as_json(), allow_nan=False)))
    np.testing.assert_equal(vars(again), vars(facts))


def test_a_fixed_head_has_the_ids_of_format_one_whatever_the_files_spelling(tmp_path):
    old = shutil.copytree(ROOT / "tests/formats/1/table", tmp_path / "old")
    text = (old / "trees.csv").read_text()

    def unsolved(text):
        (tmp_path / "t.csv").write_text(text)
        tables = {"trees": {"path": tmp_path / "t.csv", "label": "kind"}}
        sweep = {"dataset": "trees", "depth": 2, "head": "fixed"}
        return len(Store(old).unsolved(study(sweep=sweep, tables=tables)))

    assert unsolved(text) == unsolved(text.replace(",7,", ",7.0,").replace(",", "\t")) == 0
    assert unsolved(text.replace(",7,", ",8,", 1)) == 1
