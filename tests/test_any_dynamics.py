"""Bounds and depths for models that are not ours."""

from dataclasses import fields
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from depthbound import DepthboundError, choose_depth, depth_bounds, train, trajectory_bounds
from depthbound.data.spirals import AS_TABULATED

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(400, 2))


def test_the_states_of_our_own_net_get_its_bounds():
    fit = train(*AS_TABULATED.evenly(30, 1), depth=5, q=0.1, effort=0.2)
    states, ours = fit.net.states(fit.problem.inputs), depth_bounds(fit, epsilon=0.5)
    found = trajectory_bounds(states, fit.problem.targets, fit.net.layers, 0.5, q=0.1)
    assert np.isfinite(found.bound_certified["worst"])
    for field in fields(found):
        assert getattr(found, field.name) == pytest.approx(getattr(ours, field.name), nan_ok=True)


def test_a_linear_decay_has_its_own_rate():
    found = trajectory_bounds(3 * 0.5 ** np.arange(12)[:, None, None] * np.ones((4, 1)), [0])
    assert (found.beta, found.rho, found.depth_witness) == pytest.approx((0.36, 0.25, 2))
    assert found.bound_exponential == pytest.approx(36 / 0.75)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones((3, 2)), [0, 0]), r"\(layers \+ 1, samples, outputs\)"),
        ((np.ones((3, 4, 2)), np.ones((2, 4))), r"targets should be shaped \(4, 2\)"),
        ((np.ones((3, 4, 2)), [0, 0], [[1]]), "controls should have 2 entries"),
        ((np.ones((3, 4, 2)), [0, 0], None, -1), "epsilon"),
    ],
)
def test_bad_states_are_named(arguments, message):
    with pytest.raises(DepthboundError, match=message):
        trajectory_bounds(*arguments)


def tree(depth):
    return DecisionTreeClassifier(max_depth=depth, random_state=0)


def test_it_finds_a_polynomials_degree_with_scikit_learns_scores():
    def polynomial(degree):
        return make_pipeline(PolynomialFeatures(degree), LinearRegression())

    labels = POINTS[:, 0] ** 3 + 0.3 * RANDOM.normal(size=400)
    found = choose_depth(polynomial, POINTS, labels, cv=KFold(4), scoring="mae", n_jobs=2)
    errors = cross_val_predict(polynomial(2), POINTS, labels, cv=KFold(4)) - labels
    assert found.scores["validation_score"][2] == pytest.approx(np.abs(errors).mean())
    assert found.depth == found.model[0].degree == 3
    assert found.model.predict([[2, 0]]) == pytest.approx(8, abs=0.2)


def test_classes_need_no_probabilities_unless_the_score_does():
    labels = np.where((POINTS > 0).all(axis=1), "in", "out")
    assert choose_depth(tree, POINTS, labels).depth == 2
    assert "log_loss" not in choose_depth(lambda _: LinearSVC(), POINTS, labels, [1]).scores
    with pytest.raises(DepthboundError, match="AUC needs a model with predict_proba"):
        choose_depth(lambda _: LinearSVC(), POINTS, labels, [1], scoring="auc")


def test_subjects_and_dates_are_warned_of_and_can_be_kept_apart():
    subject = np.repeat(range(40), 10)
    frame = pd.DataFrame(POINTS[subject] + 0.01 * POINTS, columns=["a", "b"]).assign(
        patient=subject
    )
    labels = RANDOM.integers(2, size=40)[subject]
    with pytest.warns(UserWarning, match="'patient' seems to name subjects"):
        assert choose_depth(tree, frame, labels, [12]).beats_constant
    assert not choose_depth(tree, frame, labels, [12], groups=subject).beats_constant
    with pytest.raises(DepthboundError, match="both sides"):
        choose_depth(tree, frame, labels, groups=subject, cv=KFold(shuffle=True, random_state=0))
    frame = frame.rename(columns={"patient": "year"})
    with pytest.warns(UserWarning, match="in order of the date 'year'"):
        choose_depth(tree, frame, labels, [12])
    assert not choose_depth(tree, frame, labels, [12], cv=TimeSeriesSplit(3)).beats_constant


def test_a_final_model_whose_training_failed_is_not_handed_over():
    class Fragile(LinearRegression):
        def fit(self, inputs, labels):
            return super().fit(inputs, labels * (len(labels) < 400))

    with pytest.raises(DepthboundError, match="failed to train 3 times"):
        choose_depth(lambda _: Fragile(), POINTS, POINTS[:, 0], [1])


@pytest.mark.slow
def test_pytorch_through_skorch(require):
    require(find_spec("skorch"), "skorch")
    import torch
    from skorch import NeuralNetClassifier
    from torch import nn

    def net(depth):
        torch.manual_seed(0)
        layers = [part for _ in range(depth) for part in (nn.Linear(16, 16), nn.ReLU())]
        module = nn.Sequential(nn.Linear(2, 16), *layers, nn.Linear(16, 2))
        options = {
            "optimizer": torch.optim.Adam,
            "max_epochs": 30,
            "train_split": None,
            "verbose": 0,
        }
        return NeuralNetClassifier(module, criterion=nn.CrossEntropyLoss, **options)

    inputs, labels = POINTS.astype("f4"), (POINTS.prod(axis=1) > 0).astype(int)
    found = choose_depth(net, inputs, labels, range(3))
    assert found.depth > 0 and found.model.score(inputs, labels) > 0.9
