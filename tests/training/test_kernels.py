from dataclasses import replace
from typing import NamedTuple

import casadi as ca
import numba
import numpy as np
import pytest
from harness import problem

from depthbound.model.activations import ACTIVATIONS
from depthbound.model.architecture import Architecture
from depthbound.model.costs import StageCost
from depthbound.model.losses import LOSSES
from depthbound.model.network import Net
from depthbound.model.path_penalty import PathPenalty
from depthbound.model.problem import Problem
from depthbound.training.kernels.views import as_lanes, blocks
from depthbound.training.minibatch import BATCH, Minibatches
from depthbound.training.objective import Candidate, Objective
from depthbound.training.optimisers import adam, bfgs, limited_bfgs
from depthbound.training.search.tuning import DENSE_LIMIT
from depthbound.training.solution import stationarity_of
from depthbound.training.starts import random_net
from depthbound.training.symbolic.formulation import formulate

# Sizes on both sides of a tile of four rows
SHAPES = [
    Architecture(4, 2),
    Architecture(3, 3, step_size=0.5),
    Architecture(2, 9, step_size=1.5),
    Architecture(3, 2, hidden=3),
    Architecture(2, 5, hidden=11, step_size=0.3),
    Architecture(0, 3, head=(2, 2)),
    Architecture(2, 2, head=(5, 3)),
    Architecture(3, 8, hidden=13, step_size=0.7, head=(9, 6)),
]
SMOOTH = [name for name, loss in LOSSES.items() if loss.is_smooth]


def random_problem(shape, terminal, samples):
    random, error = np.random.default_rng(shape.size), LOSSES[terminal].error
    targets = random.normal(size=(samples, shape.outputs))
    if not error.is_difference:
        targets = error.class_targets(shape.outputs)[random.integers(shape.outputs, size=samples)]
    inputs, cost = random.normal(size=(samples, shape.inputs)), StageCost(q=0.3, r=0.02)
    return Problem(shape, inputs, targets, cost, 2.0, terminal), random_net(shape, 1, random)


def relative_error(ours, theirs):
    return np.abs(ours - np.squeeze(theirs)).max() / np.abs(theirs).max()


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("terminal", SMOOTH)
def test_objective_and_gradient_match_casadi(shape, activation, terminal):
    posed, net = random_problem(shape._replace(activation=activation), terminal, 41)
    program, weights = formulate(posed, net)
    outputs = [program.objective, ca.gradient(program.objective, weights)]
    expected = ca.Function("f", [weights], outputs)(net.parameters)
    for ours, theirs in zip(Objective(posed).value_and_gradient(net), expected):
        assert relative_error(ours, theirs.full()) < 1e-11
    assert posed.objective(net) == pytest.approx(float(expected[0]), rel=1e-12)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("outputs", [1, 2])
def test_the_path_penalty_and_its_gradient_match_casadi(shape, outputs):
    plain, net = random_problem(shape, "squared", 5)
    posed = replace(plain, paths=PathPenalty(3.0, 1.7, outputs))
    program, weights = formulate(posed, net)
    expected = [program.objective, ca.gradient(program.objective, weights)]
    expected = ca.Function("f", [weights], expected)(net.parameters)
    for ours, theirs in zip(Objective(posed).value_and_gradient(net), expected):
        assert relative_error(ours, theirs.full()) < 1e-11
    assert posed.objective(net) == pytest.approx(float(expected[0]), rel=1e-12)
    assert posed.objective(net) > plain.objective(net) + 3


@numba.njit
def estimate(function, point, gradient):
    return adam.value_and_gradient(function, point, gradient)


@pytest.mark.slow  # it compiles the kernels once more
@pytest.mark.xdist_group("estimate")
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("activation", "terminal"), list(zip(ACTIVATIONS, SMOOTH)))
def test_an_epoch_of_minibatches_adds_up_to_the_gradient(shape, activation, terminal):
    posed, net = random_problem(shape._replace(activation=activation), terminal, 2 * BATCH)
    posed = replace(posed, paths=PathPenalty(0.1 if activation == "tanh" else 0.0))
    queue = np.random.default_rng(0).permutation(2 * BATCH).reshape(2, -1)
    function, gradients = (
        Minibatches.of(posed, net)._replace(queue=queue),
        np.zeros((2, shape.size), "f4"),
    )
    values = [estimate(function, net.parameters.astype("f4"), each) for each in gradients]
    gamma = posed.loss_weight * posed.samples
    for ours, exact in zip((values, gradients), Objective(posed).value_and_gradient(net)):
        assert relative_error(gamma * np.mean(ours, axis=0), exact) < 1e-5


def test_a_sample_that_counts_twice_equals_two_samples():
    posed, net = random_problem(SHAPES[0], "squared", 10)
    twice = Objective(posed, np.array([3, 3, 7]), np.ones(3)).value_and_gradient(net)
    counted = Objective(posed, np.array([3, 7]), np.array([2.0, 1.0])).value_and_gradient(net)
    for left, right in zip(twice, counted):
        np.testing.assert_allclose(left, right, rtol=1e-12)


def on_lanes(function):
    @numba.njit
    def apply(numbers):
        lanes = as_lanes(numbers)
        for block in range(len(lanes)):
            lanes[block] = function(lanes[block])

    return apply


@pytest.mark.parametrize("precision", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("function", "special"),
    [
        (np.tanh, [0, 1e-30, 1e30, -1e30, np.inf, -np.inf, np.nan]),
        (np.arctan, [0, 1e-30, 1e30, -1e30, np.inf, -np.inf, np.nan]),
        (np.exp, [0, 1e-30, np.nan]),
        (np.log, [1, 2, 1e-30, 1e30]),
    ],
)
def test_elementary_functions_are_vectorised_and_accurate_to_rounding(function, special, precision):
    random, numbers = np.random.default_rng(0), blocks(1000, precision=precision)
    numbers[:] = random.uniform(-1, 1, numbers.shape) * 10 ** random.uniform(-3, 1.5, numbers.shape)
    if function is np.log:
        numbers[:] = np.abs(numbers)
    numbers[0, : len(special)] = special
    # exp magnifies the rounding of its argument
    allowed = (
        8 * np.finfo(precision).eps * (np.fmax(1, np.abs(numbers)) if function is np.exp else 1)
    )
    expected, apply = function(numbers.astype(float)), on_lanes(function)
    apply(numbers)
    assert np.isclose(numbers, expected, rtol=allowed, atol=0, equal_nan=True).all()
    (assembly,) = apply.inspect_asm().values()
    assert any(packed in assembly for packed in ("divpd", "divps", "fdiv.", "fdiv\tv"))


@pytest.mark.parametrize(("depth", "width"), [(3, 2), (3, 7), (2, 30)])
def test_each_descent_reaches_a_stationary_point(depth, width):
    posed = problem(samples=12, depth=depth, width=width, loss_weight=0.1, r=0.1)
    start = random_net(posed.architecture, 0.1, np.random.default_rng(1))
    objective, candidate = Objective(posed), Candidate(start)
    assert (posed.architecture.size > DENSE_LIMIT) == (width == 30)
    objective.descend(candidate, posed.loss_weight, 3000, 1e-7)
    assert stationarity_of(posed, *objective.value_and_gradient(candidate.net)) <= 1e-7
    assert candidate.objective == pytest.approx(posed.objective(candidate.net), rel=1e-12)


class Valley(NamedTuple):
    """Rosenbrock's function, whose minimum is at (a, a²)."""

    a: float

    def value_and_gradient(self, point, gradient):
        x, bend = point[0], point[1] - point[0] ** 2
        gradient[0], gradient[1] = 2 * (x - self.a) - 400 * x * bend, 200 * bend
        return (x - self.a) ** 2 + 100 * bend**2


@pytest.mark.parametrize(
    ("optimiser", "arguments"),
    [
        (bfgs.bfgs, (blocks(1, 2), blocks(bfgs.DENSE_ROWS), 200, 1e-9)),
        (limited_bfgs.limited_bfgs, (blocks(limited_bfgs.LIMITED_ROWS), 200, 1e-9)),
        (adam.adam, (np.zeros((4, 2)), np.linspace(0.02, 0, 50_000), 0)),
    ],
)
def test_an_optimiser_needs_no_net(optimiser, arguments):
    point = np.array([-1.2, 1.0])
    numba.njit(optimiser.py_func)(Valley(1.5), point, *arguments)
    np.testing.assert_allclose(point, [1.5, 2.25], atol=1e-4)


KINKED = [(1, 2, np.inf, 2), (1, 1, 1, 1), (2, 1, 2, np.inf), (1, 3, 2, 1.5), (3, 2, 50, 2)]


@pytest.mark.parametrize("shape", SHAPES[::2], ids=str)
@pytest.mark.parametrize("cost", KINKED, ids=str)
@pytest.mark.parametrize(("terminal", "samples"), [("absolute", 41), ("cross_entropy", 20_000)])
def test_any_stage_cost_has_its_true_value_and_its_smoothed_gradient(
    shape, cost, terminal, samples
):
    posed, net = random_problem(shape, terminal, samples)
    objective = Objective(posed := replace(posed, cost=StageCost(*cost, q=30, r=2)))
    assert objective.value_and_gradient(net)[0] == pytest.approx(posed.objective(net), rel=1e-10)
    step = np.random.default_rng(1).normal(0, 1e-6, shape.size)
    below, here, above = (
        objective.value_and_gradient(Net(shape, net.parameters + k * step), 0.01)
        for k in (-1, 0, 1)
    )
    assert 2 * here[1] @ step == pytest.approx(above[0] - below[0], rel=1e-5)
