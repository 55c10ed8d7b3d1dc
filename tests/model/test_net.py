import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr, softmax

from depthbound.model import network
from depthbound.model.activations import ACTIVATIONS
from depthbound.model.architecture import Architecture
from depthbound.model.costs import norms
from depthbound.model.losses import DIFFERENCE, DIVERGENCE, LOSSES, risk
from depthbound.model.network import Net
from depthbound.model.tasks import task_for


def test_the_papers_net_matches_a_scalar_loop():
    random = np.random.default_rng(0)
    weights, bias, point = random.normal(size=(3, 3, 3)), random.normal(size=(3, 3)), [0.3, -1.2, 0]
    outputs = Net.of(weights, bias).outputs(np.array([point[:2]]))
    for a, b in zip(weights, bias):
        point = [x + math.tanh(sum(row * point) + c) for x, row, c in zip(point, a, b)]
    np.testing.assert_allclose(outputs[0], point, rtol=1e-13)


def test_the_general_net_follows_its_formula_and_its_packing(monkeypatch):
    monkeypatch.setattr(network, "CHUNK_ENTRIES", 1)
    shape, random = Architecture(2, 3, "relu", 5, 0.5, (4, 2)), np.random.default_rng(0)
    sizes = [(5, 4), (3, 5), (5, 4), (3, 5), (3, 5), (2, 4)]
    *blocks, embedding, readout = matrices = [random.normal(size=size) for size in sizes]
    net = Net(shape, np.concatenate([matrix.ravel() for matrix in matrices]))
    inputs = random.normal(size=(600, 4))
    states = [embedding @ np.r_[inputs[-1], 1]]
    for inner, outer in zip(blocks[::2], blocks[1::2]):
        states.append(states[-1] + 0.5 * outer @ np.maximum(inner @ np.r_[states[-1], 1], 0))
    outputs = [readout @ np.r_[state, 1] for state in states]
    assert shape.size == len(net.parameters)
    np.testing.assert_allclose(net.states(inputs)[:, -1], states)
    np.testing.assert_allclose(net.outputs_by_layer(inputs)[:, -1], outputs)
    np.testing.assert_allclose([net.with_depth(k).outputs(inputs)[-1] for k in range(3)], outputs)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_each_activation_record_is_consistent(name):
    record, z, h = ACTIVATIONS[name], np.linspace(-4, 4, 40), 1e-4
    below, value, above = (record.value(np, z + shift) for shift in (-h, 0, h))
    slope = record.slope(np, z, value)
    np.testing.assert_allclose(slope, (above - below) / (2 * h), atol=1e-7)
    assert record.value(np, 0.0) == 0
    assert np.abs(slope).max() <= 1
    assert record.value(np, np.inf) == pytest.approx(record.reach)
    assert record.is_odd_and_rising == (np.allclose(value, -value[::-1]) and slope.min() > 0)


@pytest.mark.parametrize("name", LOSSES)
def test_each_loss_record_is_consistent(name):
    loss, size, h = LOSSES[name], np.linspace(0.05, 3, 20), 1e-6
    difference = (loss.value(np, size + h) - loss.value(np, size - h)) / (2 * h)
    np.testing.assert_allclose(difference, loss.slope(np, size), atol=1e-7)
    assert loss.value(np, 0.0) == 0


@given(st.integers(2, 6), st.integers(0, 99))
def test_targets_are_two_apart_and_the_nearest_one_is_chosen(classes, seed):
    task = task_for(classes, DIFFERENCE)
    gaps = np.linalg.norm(task.class_targets[:, None] - task.class_targets, axis=2)
    np.testing.assert_allclose(gaps, 2 * (1 - np.eye(classes)))
    outputs = np.random.default_rng(seed).normal(size=(50, task.outputs))
    nearest = np.linalg.norm(outputs[:, None] - task.class_targets, axis=2).argmin(axis=1)
    assert task.score(task.predict(outputs), nearest) == 1


@given(st.integers(2, 12), st.integers(0, 99))
def test_the_cross_entropy_error_is_the_divergence_and_is_one_at_the_best_tie(classes, seed):
    task, labels = task_for(classes, DIVERGENCE), np.zeros(200, int)
    targets = task.targets(labels)
    logits = np.log(targets) + np.random.default_rng(seed).normal(0, 4, targets.shape)
    tie = np.r_[[targets[0, :2].mean()] * 2, targets[0, 2:]]
    logits[:2] = np.log(tie), np.log(targets[0]) + 800
    errors = DIVERGENCE.entries(logits, targets)[:, 0]
    divergences = rel_entr(targets, softmax(logits, axis=1)).sum(axis=1)
    np.testing.assert_allclose(errors**2, divergences / divergences[0], atol=1e-11)
    assert (errors[task.predict(logits) != labels] >= 1 - 1e-12).all()


def test_a_sample_at_exactly_delta_is_at_risk():
    assert risk(np.array([[1.0, 0.0], [0.0, 0.999]])) == 0.5


@pytest.mark.parametrize("p", [1, 1.5, 2, 7, np.inf])
def test_norms_match_numpy_and_behave_at_zero(p):
    stack = np.random.default_rng(0).normal(size=(3, 4, 2)) * [[[1]], [[0]], [[50]]]
    np.testing.assert_allclose(norms(stack, p), np.linalg.norm(stack.reshape(3, -1), p, axis=1))


def test_a_huge_p_does_not_overflow():
    assert norms(np.full((1, 1, 1), 1e3), 500)[0] == pytest.approx(1e3)
