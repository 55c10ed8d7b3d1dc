import pickle

import numpy as np
import pandas as pd
import pytest
from harness import archive_of
from matplotlib.figure import Figure
from sklearn import datasets
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from depthbound import DepthboundError, DepthClassifier, DepthRegressor, to_frame
from depthbound.data.datasets import LearnedDataset, Preparation
from depthbound.report.table_files import build_tables
from depthbound.study.config import TableConfig


def trees(rows=300):
    """The size counts up on clay and down on sand."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": random.normal(size=rows),
            "soil": random.choice(["Clay", "sand"], rows),
            "wet": pd.array(random.choice([True, False, None], rows), "boolean"),
            "age": np.where(random.random(rows) < 0.2, np.nan, random.normal(size=rows)),
        }
    )
    return frame, frame["size"] * np.where(frame["soil"] == "Clay", 1, -1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [DepthClassifier, DepthRegressor])
def test_scikit_learns_checks(kind):
    reason = "a weight changes how often a row is drawn, and its copies would share a fold"
    expected = {"check_sample_weight_equivalence_on_dense_data": reason}
    check_estimator(kind(depths=(0, 1), effort=0.2), expected_failed_checks=expected)


def test_a_pipeline_in_a_grid_search_survives_a_pickle():
    inputs, labels = datasets.make_moons(200, noise=0.1, random_state=0)
    pipeline = make_pipeline(StandardScaler(), DepthClassifier(depths=range(2)))
    search = GridSearchCV(
        pipeline, {"depthclassifier__width": np.array([1, 32])}, cv=2, scoring="neg_log_loss"
    )
    again = pickle.loads(pickle.dumps(search.fit(inputs, labels).best_estimator_))
    assert (again[-1].width, again[-1].depth_) == (32, 1)
    assert np.array_equal(again.predict_proba(inputs), search.predict_proba(inputs))


@pytest.mark.parametrize("kind", [DepthClassifier, DepthRegressor])
def test_the_workflow_and_an_estimator_agree_on_the_same_rows_and_seed(kind, tmp_path):
    frame, values = trees()
    labels = values if kind is DepthRegressor else np.where(values > 0, "up", "down")
    frame.assign(y=labels).to_csv(tmp_path / "t.csv", index=False)
    table, sweep = (
        {"path": tmp_path / "t.csv", "label": "y"},
        {"dataset": "t", "seed": 3, "depth": [0, 1, 2]},
    )
    archive = archive_of(tmp_path, sweep=sweep, tables={"t": table})
    rows = LearnedDataset.of(TableConfig(**table).read(), Preparation()).training_rows
    model = kind([2, 0, 1], random_state=3, n_jobs=2).fit(
        frame.iloc[rows], np.asarray(labels)[rows]
    )
    assert model.depth_ == build_tables(archive)["depth_answer"].frame["depth_chosen"].item() > 0
    np.testing.assert_allclose(
        model.scores_["validation_score"], to_frame(archive)["validation_score"], 1e-12
    )


def test_frames_and_arrays_with_text_and_missing_values():
    frame, values = trees()
    frame = frame.assign(
        plot=pd.Categorical(np.resize([10, 20], 300)), seen=pd.Timestamp("2026-01-01")
    )
    model = DepthRegressor([1]).fit(frame, values)
    new = frame[:3].assign(size=1.0, soil=["clay", "sand", "peat"], age=np.nan)
    clay, sand, unseen = model.predict(new)
    assert (clay, sand) == pytest.approx((1, -1), abs=0.2)
    assert sand < unseen < clay
    assert (model.left_out_, list(model.predictor_.facts.categories)) == (
        {"seen": "constant"},
        ["soil", "plot"],
    )
    with pytest.raises(ValueError, match="same order"):
        model.predict(new.iloc[:, ::-1])
    with pytest.raises(DepthboundError, match="row 2, column 'size': 'big' is not a number"):
        model.predict(new.assign(size=[1, "big", 2]))
    rows = frame[["size", "soil"]].to_numpy().tolist()
    assert DepthRegressor([1]).fit(rows, values).predict([[1, "sand"]]) == pytest.approx(
        -1, abs=0.2
    )


def test_balanced_weights_find_the_rare_class_and_judge_by_it():
    random = np.random.default_rng(0)
    labels = np.where(random.random(2000) < 0.04, "rare", "common")
    inputs = random.normal(size=(2000, 2)) + (labels == "rare")[:, None]
    plain, balanced = (
        DepthClassifier([0], class_weight=w).fit(inputs, labels) for w in (None, "balanced")
    )
    recalls = [recall_score(labels, m.predict(inputs), average=None) for m in (plain, balanced)]
    assert recalls[0][1] < 0.2 and recalls[1].min() > 0.65
    assert balanced.scores_["validation_score"].item() == pytest.approx(recalls[1].mean(), abs=0.03)


def test_progress_and_the_plot(capsys):
    frame, values = trees(100)
    model = DepthRegressor([0, 1], verbose=True).fit(frame, values)
    assert "depth 1 scores" in capsys.readouterr().err
    line, chosen = model.plot(Figure().subplots()).lines
    assert line.get_ydata().tolist() == model.scores_["validation_score"].tolist()
    assert chosen.get_xdata() == [model.depth_]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depths": [-1]}, "depth"),
        ({"width": [8, 16]}, "one value"),
        ({"class_weight": {0: 0}}, "positive"),
    ],
)
def test_a_bad_setting_is_named(options, message):
    with pytest.raises(DepthboundError, match=message):
        DepthClassifier(**options).fit([[0], [1], [2]], [0, 1, 1])
