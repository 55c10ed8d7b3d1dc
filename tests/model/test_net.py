import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthbound.model.activations import ACTIVATIONS
from depthbound.model.costs import norms
from depthbound.model.network import Net
from depthbound.model.tasks import accuracy, class_targets, classify, risk


def test_forward_pass_matches_a_scalar_loop():
    random = np.random.default_rng(0)
    net, point = Net(random.normal(size=(3, 3, 4))), [0.3, -1.2, 0.0]
    outputs = net.outputs(np.array([point[:2]]))
    for a, b in zip(net.weights, net.bias):
        point = [x + math.tanh(sum(row * point) + c) for x, row, c in zip(point, a, b)]
    np.testing.assert_allclose(outputs[0], point, rtol=1e-13)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_each_activation_record_is_consistent(name):
    record, z, h = ACTIVATIONS[name], np.linspace(-4, 4, 41), 1e-4
    below, value, above = (record.value(np, z + shift) for shift in (-h, 0, h))
    slope = record.slope(z, value)
    np.testing.assert_allclose(slope, (above - below) / (2 * h), atol=1e-7)
    assert record.value(np, 0.0) == 0
    assert slope.max() <= 1
    assert record.value(np, 1e15) == pytest.approx(record.reach)


@given(st.integers(2, 6), st.integers(0, 3), st.integers(0, 99))
def test_targets_are_two_apart_and_the_nearest_one_is_chosen(classes, spare, seed):
    targets = class_targets(classes, classes + spare)
    gaps = np.linalg.norm(targets[:, None] - targets, axis=2)
    np.testing.assert_allclose(gaps, 2 * (1 - np.eye(classes)))
    states = np.random.default_rng(seed).normal(size=(50, classes + spare))
    nearest = np.linalg.norm(states[:, None] - targets, axis=2).argmin(axis=1)
    assert (classify(states, classes) == nearest).all()
    assert accuracy(states, nearest, classes) == 1


def test_a_sample_at_exactly_delta_is_at_risk():
    assert risk(np.array([[1.0, 0.0], [0.0, 0.999]])) == 0.5


@pytest.mark.parametrize("p", [1, 1.5, 2, 7, np.inf])
def test_norms_match_numpy_and_behave_at_zero(p):
    stack = np.random.default_rng(0).normal(size=(3, 4, 2)) * [[[1]], [[0]], [[50]]]
    np.testing.assert_allclose(norms(stack, p), np.linalg.norm(stack.reshape(3, -1), p, axis=1))


def test_a_huge_p_does_not_overflow():
    assert norms(np.full((1, 1, 1), 1e3), 500)[0] == pytest.approx(1e3)
