from math import inf, isnan

import numpy as np
import pytest
from harness import problem
from hypothesis import given
from hypothesis import strategies as st

from depthbound.analysis.envelope import fit_envelope
from depthbound.analysis.metrics import PAPER_METRICS, SAMPLE_METRICS, Metric
from depthbound.analysis.needed import accuracy_floor, risk_floor
from depthbound.analysis.summary import summarise
from depthbound.analysis.turnpike import turnpike_of
from depthbound.data.samples import Samples
from depthbound.model.activations import ACTIVATIONS
from depthbound.model.architecture import Architecture
from depthbound.model.costs import StageCost, Trajectory
from depthbound.model.losses import DIFFERENCE
from depthbound.model.network import Net, padded
from depthbound.model.problem import Problem
from depthbound.model.tasks import task_for
from depthbound.training.solvers import solve

TWO_CLASSES = task_for(2, DIFFERENCE)
stage_costs = st.lists(st.just(0.0) | st.floats(1e-6, 1e3), min_size=1, max_size=12).filter(any)
powers, norms = st.sampled_from([1, 1.5, 2, 3]), st.sampled_from([1, 2, 3, inf])
metrics = st.builds(
    StageCost, powers, powers, norms, norms, st.floats(1e-3, 10), st.floats(1e-4, 1)
)


@st.composite
def nets(draw, spreads=(0.01, 0.2, 1)):
    """Random nets, on inputs that they carry to within about a spread of the targets."""
    random, activation = (
        np.random.default_rng(draw(st.integers(0, 10**6))),
        st.sampled_from(list(ACTIVATIONS)),
    )
    depth, width, samples = draw(st.tuples(st.integers(1, 6), st.integers(1, 4), st.integers(2, 6)))
    shape = Architecture(
        depth, width, draw(activation), draw(st.integers(0, 2)), draw(st.floats(0.3, 1))
    )
    net, labels = Net.zeros(shape), np.arange(samples) % 2
    # Small matrices keep each block invertible by iteration, and large biases move the samples far.
    net.weights[:], net.outer[:] = (
        random.uniform(-0.2, 0.2, a.shape) for a in (net.weights, net.outer)
    )
    net.bias[:] = random.normal(1, 2, net.bias.shape)
    targets = padded(TWO_CLASSES.targets(labels), width)
    inputs = targets + draw(st.sampled_from(spreads)) * random.uniform(-1, 1, targets.shape)
    for control in net.controls[::-1]:
        later, block = inputs, Net(shape._replace(depth=1), control)
        for _ in range(100):
            inputs = later - (block.outputs(inputs) - inputs)
    return net, inputs, targets, labels


def bounds_of(drawn, cost, epsilon, feasible=True, test=None, accuracy=1):
    net, inputs, targets, labels = drawn
    posed, every = Problem(net.architecture, inputs, targets, cost), PAPER_METRICS | SAMPLE_METRICS
    every |= {"own": Metric(cost)}
    return posed, summarise(
        posed, net, TWO_CLASSES, labels, test, every, epsilon, accuracy, feasible
    )


def test_each_bound_by_hand():
    # Two samples whose errors halve, and then all but vanish
    errors = np.array([[[3, 4], [0, 0]], [[1.5, 2], [0, 0]], [[0.1, 0], [0, -0.1]]])
    trajectory = Trajectory(errors, np.array([[2.0], [1.0]]), head=np.array([3.0]), penalty=7)
    cost = StageCost(q=2, r=0.5)
    found = turnpike_of(
        trajectory, cost, {"own": Metric(cost)} | PAPER_METRICS | SAMPLE_METRICS, 0.5
    )
    assert found.stage_cost == pytest.approx([52, 13])
    assert found.objective == pytest.approx(65 + 7 + 4.5)
    assert (found.beta, found.rho) == pytest.approx((52, 0.25))
    assert found.bound_exponential == pytest.approx(52 / 0.75 / (2 * 0.25))
    assert (found.paper_beta, found.paper_rho) == pytest.approx((104, 0.5))
    assert found.paper_bound_exponential == pytest.approx(208 / 0.5)
    assert found.bound_transfer == pytest.approx(
        {
            "own": 65 / 0.5,
            "l2": (0.3125 + 0.005) / 0.0025,
            "linf": (4 + 2 + 0.005) / 0.5,
            "worst": (5 + 2.5) / 0.5,
            "mean": (12.5 + 3.125) / 0.25,
        }
    )
    assert found.bound_certified["own"] == pytest.approx((76.5 - 2 * 2 * 0.02) / (2 * 0.23))
    assert found.bound_certified["worst"] == pytest.approx((7.5 + 7 - 2 * 0.1) / 0.4)
    assert set(found.layers_outside.values()) == {2}


def test_scores_by_layer_and_at_the_cropped_depth_by_hand():
    # Each layer moves every point right by 1. The first class lies right of zero.
    net = Net.of(np.zeros((3, 1, 1)), np.ones((3, 1)), "relu")
    labels, inputs = np.array([0, 0, 1]), np.array([[-0.5], [2], [-1.5]])
    test = Samples(np.array([[-0.6], [-1.6], [-2.6], [-0.2], [-9]]), np.array([0, 0, 0, 0, 1]))
    _, bounds = bounds_of(
        (net, inputs, TWO_CLASSES.targets(labels), labels), StageCost(), 1, test=test
    )
    assert bounds.score_by_layer == pytest.approx([2 / 3, 1, 2 / 3, 2 / 3])
    assert bounds.test_score_by_layer == pytest.approx([0.2, 0.6, 0.8, 1])
    assert (bounds.depth_accurate, bounds.test_accuracy_cropped, bounds.test_accuracy) == (
        1,
        0.6,
        1,
    )


@given(stage_costs, st.sampled_from([0, 1]))
def test_the_envelope_matches_a_brute_force_search(costs, first_power):
    powers = np.arange(len(costs)) + first_power
    rho = np.r_[np.geomspace(1e-12, 1e-2, 5000), np.linspace(1e-2, 1 - 1e-6, 50_000)]
    searched = ((np.array(costs) / rho[:, None] ** powers).max(axis=1) / (1 - rho)).min()
    fit = fit_envelope(costs, first_power)
    assert (np.array(costs) <= fit.beta * fit.rho**powers * (1 + 1e-12)).all()
    assert searched * (1 - 1e-2) <= fit.total <= searched * (1 + 1e-12)


def test_the_envelope_in_degenerate_cases():
    assert fit_envelope([3.0, 0.0, 0.0]) == (pytest.approx(3), 0)
    assert fit_envelope([0.0, 0.0]) == (0, 0)
    assert fit_envelope([1.0] * 5, first_power=1).rho == pytest.approx(
        5 / 6
    )  # as recurs in the paper


@given(nets(), metrics, st.floats(0.1, 3))
def test_the_turnpike_count_and_the_envelope(drawn, cost, epsilon):
    _, bounds = bounds_of(drawn, cost, epsilon)
    total = bounds.stage_cost.sum()
    assert bounds.layers_outside["own"] <= total / (cost.q * epsilon**cost.s_x)
    assert total <= bounds.beta / (1 - bounds.rho) * (1 + 1e-12)
    assert (bounds.stage_cost >= cost.q * bounds.distance[:-1] ** cost.s_x).all()


@given(nets(), metrics, st.floats(0.1, 3))
def test_a_bound_exists_exactly_when_its_premise_holds(drawn, cost, epsilon):
    posed, bounds = bounds_of(drawn, cost, epsilon)
    residual = np.linalg.norm((drawn[0].outputs(posed.inputs) - posed.targets).ravel(), cost.p_x)
    assert bounds.residual["own"] == pytest.approx(residual)
    for bound in (
        bounds.bound_exponential,
        bounds.paper_bound_exponential,
        bounds.bound_transfer["own"],
        bounds.bound_certified["own"],
    ):
        assert isnan(bound) == (residual >= epsilon)


@given(nets(spreads=(0.01, 0.45)), st.floats(0.91, 1))
def test_floor_witness_and_the_bound_in_the_worst_metric_come_in_that_order(drawn, epsilon):
    _, bounds = bounds_of(drawn, StageCost(), epsilon)
    assert bounds.risk == 0  # so there is a witness, and no NaN below
    assert bounds.depth_floor <= bounds.depth_witness <= bounds.bound_transfer["worst"]
    assert (
        bounds.depth_floor_accurate
        <= bounds.depth_accurate
        <= bounds.depth_witness
        <= drawn[0].depth
    )


@given(nets())
def test_a_small_residual_limits_the_risk(drawn):
    _, bounds = bounds_of(drawn, StageCost(), 1)
    assert bounds.risk <= bounds.residual["mean"] ** 2
    assert (bounds.risk == 0) == (bounds.residual["worst"] < 1)
    assert bounds.residual["worst"] <= bounds.residual["l2"] * (1 + 1e-12)


def test_at_the_certified_depth_the_padded_net_costs_as_much_as_staying_outside():
    posed = problem(samples=30, depth=4)
    net = solve(posed).net
    drawn = net, posed.inputs, posed.targets, np.repeat([0, 1], 15)
    certified = bounds_of(drawn, posed.cost, 1)[1].bound_certified["own"]
    for depth, is_cheaper in ((int(certified), False), (int(certified) + 1, True)):
        longer = Net.zeros(Architecture(depth, 2))
        longer.controls[:4] = net.controls
        assert (posed.objective(longer) <= depth * posed.cost.q) == is_cheaper
    assert isnan(bounds_of(drawn, posed.cost, 1, feasible=False)[1].bound_certified["own"])


@pytest.mark.parametrize(
    ("errors", "shape", "floor"),
    [
        ([0.5, 0.5], {}, 0),
        ([1, 0], {}, 1),
        ([2.8, 0], {}, 2),
        ([2.8, 2.8], {}, 3),
        ([2.5, 0], {"activation": "arctan"}, 1),
        ([2.8, 0], {"step_size": 0.25}, 8),
        ([-9, 0.9], {"activation": "relu"}, 1),
        ([-9, 1], {"activation": "relu"}, inf),
        ([9, 0], {"hidden": 3}, 1),
        ([0.5, 0], {"hidden": 3}, 0),
        ([9, 0], {"head": (2, 2)}, 0),
    ],
)
def test_the_floor(errors, shape, floor):
    assert risk_floor(np.array([errors], float), Architecture(1, 2, **shape)) == floor


@pytest.mark.parametrize("activation", ["tanh", "arctan"])
def test_the_linear_program_agrees_with_a_brute_force_search_for_one_layer(activation):
    shape, random, floors = (
        Architecture(1, 1, activation, step_size=0.7),
        np.random.default_rng(0),
        [],
    )
    # Where the layer all but cancels x, tiny regions of (a, b) give further patterns of signs.
    coarse, fine = np.sinh(np.mgrid[-6:6:0.05, -6:6:0.05]), np.mgrid[-3:-1:0.004, -0.4:0.4:0.001]
    a, b = np.hstack([grid.reshape(2, -1) for grid in (coarse, fine)])[:, :, None]
    for _ in range(30):
        inputs = random.choice(np.linspace(-0.6, 0.6, 7), 5, replace=False) + random.normal(
            0, 0.02, 5
        )
        labels = np.array([0, 1, *random.integers(2, size=3)])
        outputs = inputs + 0.7 * ACTIVATIONS[activation].value(np, a * inputs + b)
        exists = ((outputs < 0) == labels).all(axis=1).any()
        floors.append(int(accuracy_floor(inputs[:, None], labels, TWO_CLASSES, shape, np.nan)))
        assert (floors[-1] == 1) == exists
    assert set(floors) == {1, 2}


def test_the_printed_spiral_needs_exactly_two_layers():
    posed = problem(dataset="spiral_printed", depth=2, terminal="margin")
    drawn = solve(posed).net, posed.inputs, posed.targets, np.repeat([0, 1], 50)
    bounds = bounds_of(drawn, posed.cost, 1)[1]
    assert risk_floor(posed.inputs - posed.targets, posed.architecture) == 1
    assert bounds.depth_floor == bounds.depth_floor_accurate == bounds.depth_witness == 2
