import casadi as ca
import numba
import numpy as np
import pytest
from harness import problem

from depthbound.model.activations import ACTIVATIONS
from depthbound.training.kernels.elementary import activate
from depthbound.training.kernels.lanes import LANES, as_lanes, blocks
from depthbound.training.objective import DENSE_LIMIT, Candidate, Objective
from depthbound.training.symbolic.formulation import formulate


def relative_error(ours, theirs):
    return np.abs(ours - np.squeeze(theirs)).max() / np.abs(theirs).max()


@pytest.mark.parametrize("width", [2, 3, 5])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("terminal", ["squared", "margin"])
def test_objective_and_gradient_match_casadi(width, activation, terminal):
    posed = problem(
        samples=LANES + 9,
        noise=0.2,
        depth=4,
        width=width,
        activation=activation,
        terminal=terminal,
        q=0.3,
        r=0.02,
    )
    layers = np.random.default_rng(width).normal(size=posed.shape)
    program, weights = formulate(posed, layers)
    gradient = ca.gradient(program.objective, weights)
    expected = ca.Function("f", [weights], [program.objective, gradient])(layers.ravel())
    for ours, theirs in zip(Objective(posed).value_and_gradient(layers), expected):
        assert relative_error(ours, theirs.full()) < 1e-9
    assert posed.objective(layers) == pytest.approx(float(expected[0]), rel=1e-12)


def test_a_sample_that_counts_twice_equals_two_samples():
    posed = problem(samples=10, depth=2)
    layers = np.random.default_rng(0).normal(size=posed.shape)
    twice = Objective(posed, np.array([3, 3, 7]), np.ones(3)).value_and_gradient(layers)
    counted = Objective(posed, np.array([3, 7]), np.array([2.0, 1.0])).value_and_gradient(layers)
    for left, right in zip(twice, counted):
        np.testing.assert_allclose(left, right, rtol=1e-12)


@numba.njit
def apply_activation(index, numbers):
    lanes = as_lanes(numbers)
    for block in range(len(lanes)):
        lanes[block] = activate(index, lanes[block])[0]


@pytest.mark.parametrize(
    ("index", "record"), list(enumerate(ACTIVATIONS.values())), ids=list(ACTIVATIONS)
)
def test_vector_activations_are_accurate_to_rounding(index, record):
    random, numbers = np.random.default_rng(0), blocks(2000)
    numbers[:] = random.normal(size=numbers.shape) * 10 ** random.uniform(-3, 2, numbers.shape)
    numbers[0, :7] = [0, 1e-300, 1e300, -1e300, np.inf, -np.inf, np.nan]
    expected = record.value(np, numbers)
    apply_activation(index, numbers)
    np.testing.assert_allclose(numbers, expected, rtol=2e-15)


def test_the_kernels_use_vector_instructions():
    apply_activation(0, blocks(1))
    (assembly,) = apply_activation.inspect_asm().values()
    assert any(packed in assembly for packed in ("divpd", "fdiv.2d", "fdiv\tv"))
    assert "tanh@" not in assembly


@pytest.mark.parametrize(("depth", "width"), [(3, 2), (3, 7), (2, 30)])
def test_each_descent_reaches_a_stationary_point(depth, width):
    posed = problem(samples=12, depth=depth, width=width, loss_weight=0.1, r=0.1)
    objective, net = (
        Objective(posed),
        Candidate(np.random.default_rng(1).normal(0, 0.1, posed.shape)),
    )
    assert (net.layers.size > DENSE_LIMIT) == (width == 30)
    objective.descend(net, posed.loss_weight, 3000, 1e-7)
    assert objective.stationarity(net.layers) <= 1e-7
    assert net.objective == pytest.approx(posed.objective(net.layers), rel=1e-12)
