"""Floors are proofs: none may lie above a depth that serves."""

from math import inf, nan

import numpy as np
import pytest
from harness import NO_FIGURES, archive_of, problem, render
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import depthbound
from depthbound.analysis.inequalities import System, have_no_solution, is_proof
from depthbound.analysis.needed import accuracy_floor
from depthbound.model.architecture import Architecture
from depthbound.model.losses import DIFFERENCE
from depthbound.model.network import Net
from depthbound.model.tasks import task_for

seeds = st.integers(0, 10**6).map(np.random.default_rng)


def floor_of(inputs, labels, shape, classes=2):
    return accuracy_floor(inputs, labels, task_for(classes, DIFFERENCE), shape, nan)


@settings(max_examples=300)
@given(seeds, st.sampled_from(["tanh", "arctan"]), st.sampled_from([0.3, 1.0, 2.0]))
def test_no_floor_lies_above_a_planted_layer(random, activation, step):
    shape = Architecture(1, width := random.integers(2, 6), activation, step_size=step)
    scales, net = np.r_[1, 10.0 ** random.integers(-15, 16, width - 1)], Net.zeros(shape)
    inputs = random.uniform(-1, 1, (40, width)) * scales
    inputs[:, 0] *= shape.reach
    edges = [-1, 1, np.nextafter(1, 0), np.nextafter(-1, 0)]
    inputs[:12, 0] = shape.reach * random.choice(edges, 12)
    net.layers[0, 0] = (
        10 ** random.uniform(0, 2.5) * random.normal(size=width + 1) / np.r_[scales, 1]
    )
    outputs = net.outputs(inputs)[:, 0]
    is_clear = (np.abs(outputs) > 1e-9) | (np.abs(inputs[:, 0]) == shape.reach)
    labels = np.where(np.abs(inputs[:, 0]) == shape.reach, inputs[:, 0] < 0, outputs < 0)
    assert floor_of(inputs[is_clear], labels[is_clear].astype(int), shape) <= 1


@given(seeds, st.integers(2, 4))
def test_a_learned_head_needs_a_layer_just_where_no_linear_model_serves(random, classes):
    points, shape = random.normal(size=(80, 3)), Architecture(1, 2, head=(3, classes))
    labels = (points @ random.normal(size=(3, classes)) + random.normal(size=classes)).argmax(1)
    inputs = points * 10.0 ** random.integers(-15, 16, 3)
    assert floor_of(inputs, labels, shape, classes) == 0
    assert floor_of(inputs, random.integers(classes, size=80), shape, classes) == 1


@pytest.mark.parametrize("scale", [1e-15, 1, 1e15])
@pytest.mark.parametrize("samples", [20, 21, 50, 100, 250, 500, 5000])
def test_one_layer_is_proved_too_few_for_the_printed_spiral_at_any_scale(samples, scale):
    posed = problem(dataset="spiral_printed", samples=samples, width=3)
    labels = (posed.targets[:, 0] < 0).astype(int)
    assert floor_of(posed.inputs * [1, scale, 1], labels, posed.architecture) == 2


def test_rows_that_balance_only_up_to_rounding_prove_nothing():
    exact = System(np.array([[1.0, 1], [-1, -1]]), np.ones(2))
    near = System(np.array([[1.0, 1], [-1, np.nextafter(-1, 0)]]), np.ones(2))
    assert is_proof(exact, np.array([0.4, 0.6])) and not is_proof(near, np.array([0.5, 0.5]))
    assert have_no_solution([near, exact, exact._replace(needed=np.zeros(2))]).tolist() == [0, 1, 0]


def test_from_python():
    def floor(inputs, labels, **axes):
        fit = depthbound.train(inputs, labels, 1, effort=0.1, solver="native", **axes)
        return depthbound.depth_bounds(fit).depth_floor

    inputs, labels = load_iris(return_X_y=True)
    small = {"head": "learned", "width": 4, "hidden": 4}
    assert floor(inputs, labels, **small) == 1  # versicolor and virginica overlap
    assert floor(inputs[:100], labels[:100], **small) == 0
    assert floor([[0, 1], [2, 0], [0, 1]], [0, 0, 1]) == inf


def test_relu_on_the_spirals_is_called_impossible(tmp_path):
    sweep = {
        "samples": 20,
        "depth": 2,
        "activation": ["tanh", "relu"],
        "hidden": [0, 2],
        "effort": 0.1,
    }
    lines = render(archive := archive_of(tmp_path, sweep=sweep, **NO_FIGURES), tmp_path)
    (line,) = (line for line in lines if "impossible" in line)
    assert "hidden 0, activation relu" in line and "can only raise a coordinate" in line
    assert np.isinf(archive["depth_floor"]).sum() == 1
    assert "| impossible |" in (tmp_path / "tables/depth_answer.md").read_text()
