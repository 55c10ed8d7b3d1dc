import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import r2_score

import depthbound
from depthbound import DepthboundError
from depthbound.cluster.worker import solve_case
from depthbound.study.case import Case
from depthbound.study.posing import training_samples


def test_train_gives_the_workflows_weights():
    case = Case(samples=40, noise=0.1, depth=4, q=0.1)
    fit = depthbound.train(*training_samples(case, {}), depth=4, q=0.1)
    assert np.array_equal(fit.net.parameters, solve_case(case, {}).parameters)
    bounds = depthbound.depth_bounds(fit, epsilon=0.5, metrics={"l1": {"p_x": 1}})
    assert bounds.objective == pytest.approx(fit.objective)
    assert list(bounds.bound_transfer) == ["training", "l2", "linf", "worst", "mean", "l1"]


def test_a_fit_predicts_named_classes_from_raw_inputs():
    iris = load_iris()
    names = iris.target_names[iris.target]
    fit = depthbound.train(iris.data[::2], names[::2], depth=4)
    assert (fit.predict(iris.data[1::2]) == names[1::2]).mean() > 0.85
    assert (
        fit.predict(iris.data[::2], depthbound.depth_bounds(fit).depth_accurate) == names[::2]
    ).all()
    with pytest.raises(DepthboundError, match="4 columns"):
        fit.predict([[1, 2]])
    with pytest.raises(DepthboundError, match="from 0 to 4"):
        fit.predict(iris.data, depth=5)


@pytest.mark.parametrize("axes", [{"head": "learned"}, {"width": 3}], ids=str)
def test_real_values_are_predicted_in_their_own_units(axes):
    inputs = np.random.default_rng(0).uniform(-1.5, 1.5, (500, 2))
    values = 1000 + 50 * inputs[:, 0] * inputs[:, 1]
    fit = depthbound.train(inputs[:400], values[:400], depth=3, **axes)
    assert np.std(fit.predict(inputs[400:]) - values[400:]) < 0.15 * values.std()
    bounds = depthbound.depth_bounds(fit)
    assert bounds.score == pytest.approx(r2_score(values[:400], fit.predict(inputs[:400])))
    assert np.isnan(bounds.accuracy)


def test_a_frames_columns_are_matched_by_name():
    frame, labels = load_iris(return_X_y=True, as_frame=True)
    fit = depthbound.train(frame, labels, depth=1, head="learned")
    assert (fit.predict(frame.iloc[:, ::-1]) == fit.predict(frame.to_numpy())).all()
    with pytest.raises(DepthboundError, match=r"Missing or extra: \['other', 'sepal length"):
        fit.predict(frame.set_axis(["other", *frame.columns[1:]], axis=1))


@pytest.mark.parametrize("count", [6, 40])
def test_continuous_labels_make_no_classes(count):
    values = np.random.default_rng(0).normal(size=count)
    fit = depthbound.train(values[:, None], list(values), depth=0, head="learned")
    assert not len(fit.classes)
    assert fit.predict([[0.123]]) == pytest.approx(0.123, abs=0.02)


def test_a_depth_that_was_not_reached_says_so():
    fit = depthbound.train([[0], [0], [1]], ["a", "b", "a"], depth=1)
    with pytest.raises(DepthboundError, match="no layer of this net"):
        fit.predict([[0]], depthbound.depth_bounds(fit).depth_accurate)


def test_one_feature_needs_width_one():
    fit = depthbound.train([[2], [1], [-1], [-2]], ["a", "a", "b", "b"], depth=3)
    assert fit.net.width == 1
    assert fit.predict([[1.5], [-1.5]]).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("inputs", "labels", "options", "message"),
    [
        ([[1], [np.nan]], [0, 1], {}, r"inputs\[1, 0\]"),
        ([[1e160], [2]], [0, 1], {"standardise": False}, r"inputs\[0, 0\] is 1e\+160"),
        ([[1], [2]], ["a", "b"], {"task": "regression"}, "labels should be numbers"),
        ([[1], [2]], [1, 2], {"task": "regression", "terminal": "cross_entropy"}, "needs classes"),
        ([1, 2], [0, 1], {}, "shaped"),
        ([[1], [2]], [0], {}, "one entry for each"),
        ([[1], [2]], [0, 0], {}, "two or more"),
        ([[1], [2]], [0, np.nan], {}, "no NaN"),
        ([[1], [2], [3]], ["a", "b", np.nan], {}, r"labels\[2\] is nan"),
        ([[1], [2], [3]], pd.Series(["a", None, "b"], dtype="string"), {}, r"labels\[1\] is <NA>"),
        ([[1], [2]], [0, 1], {"depth": 0}, "depth"),
        ([[1], [2]], [0, 1], {"depth": [1, 2]}, "one value"),
        ([[1], [2]], [0, 1], {"noise": 1}, "Allowed"),
        ([[1, 2], [2, 1]], [0, 1], {"width": 1}, "at least 2"),
    ],
)
def test_bad_input_is_named(inputs, labels, options, message):
    with pytest.raises(DepthboundError, match=message):
        depthbound.train(inputs, labels, **options)
