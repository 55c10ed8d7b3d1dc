from math import inf, isnan

import numpy as np
import pytest
from harness import problem
from hypothesis import given
from hypothesis import strategies as st

from depthbound.analysis.envelope import fit_envelope
from depthbound.analysis.needed import depth_floor
from depthbound.analysis.summary import summarise
from depthbound.model.activations import ACTIVATIONS
from depthbound.model.costs import StageCost
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.model.tasks import class_targets
from depthbound.training.solvers import solve

stage_costs = st.lists(st.just(0.0) | st.floats(1e-6, 1e3), min_size=1, max_size=12).filter(any)
powers, norms = st.sampled_from([1, 1.5, 2, 3]), st.sampled_from([1, 2, 3, inf])
metrics = st.builds(
    StageCost, powers, powers, norms, norms, st.floats(1e-3, 10), st.floats(1e-4, 1)
)


@st.composite
def nets(draw):
    """Random nets, on inputs that they carry near the targets often enough to meet the premises."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    depth, width, samples = (
        draw(st.integers(1, 6)),
        draw(st.integers(1, 4)),
        draw(st.integers(2, 6)),
    )
    net = Net(
        random.normal(0, 0.25, (depth, width, width + 1)), draw(st.sampled_from(list(ACTIVATIONS)))
    )
    labels = np.arange(samples) % 2
    targets = class_targets(2, width)[labels]
    inputs = targets + random.normal(0, draw(st.sampled_from([0.01, 0.2, 1])), targets.shape)
    for layer in net.layers[::-1]:
        later = inputs
        for _ in range(20):
            inputs = later - ACTIVATIONS[net.activation].value(
                np, inputs @ layer[:, :-1].T + layer[:, -1]
            )
    return net, inputs, targets, labels


def bounds_of(drawn, cost, epsilon, feasible=True):
    net, inputs, targets, labels = drawn
    posed = Problem(inputs, targets, net.depth, net.activation, cost)
    return posed, summarise(
        posed, net, labels, None, {"own": cost, "l2": StageCost()}, epsilon, 1, feasible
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


@given(nets())
def test_the_floor_lies_below_the_witness_and_a_small_residual_has_no_risk(drawn):
    _, bounds = bounds_of(drawn, StageCost(), 1)
    assert not bounds.depth_floor > bounds.depth_witness
    assert not bounds.depth_accurate > bounds.depth_witness
    if bounds.residual["l2"] < 1:
        assert bounds.risk == 0
        assert bounds.depth_witness <= drawn[0].depth


def test_at_the_certified_depth_the_padded_net_costs_as_much_as_staying_outside():
    posed = problem(samples=30, depth=4)
    net = Net(solve(posed).layers)
    drawn = net, posed.inputs, posed.targets, np.repeat([0, 1], 15)
    certified = bounds_of(drawn, posed.cost, 1)[1].bound_certified["own"]
    for depth, is_cheaper in ((int(certified), False), (int(certified) + 1, True)):
        padded = np.concatenate([net.layers, np.zeros((depth - 4, 2, 3))])
        assert (posed.objective(padded) <= depth * posed.cost.q) == is_cheaper
    assert isnan(bounds_of(drawn, posed.cost, 1, feasible=False)[1].bound_certified["own"])


@pytest.mark.parametrize(
    ("errors", "activation", "floor"),
    [
        ([0.5, 0.5], "tanh", 0),
        ([1, 0], "tanh", 1),
        ([2.8, 0], "tanh", 2),
        ([2.8, 2.8], "tanh", 3),
        ([2.5, 0], "arctan", 1),
    ],
)
def test_the_floor(errors, activation, floor):
    assert depth_floor(np.array([errors], float), activation) == floor
