"""The certified radius, beside dense sampling."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from harness import NO_FIGURES, archive_of, problem, render

import depthbound
from depthbound.analysis import intervals
from depthbound.analysis.enclosures import outputs_by_layer
from depthbound.analysis.metrics import PAPER_METRICS, SAMPLE_METRICS
from depthbound.analysis.nearby import nearby_of
from depthbound.analysis.turnpike import turnpike_of
from depthbound.model import parts
from depthbound.model.architecture import Architecture
from depthbound.model.losses import DIFFERENCE, DIVERGENCE
from depthbound.model.ramps import ramps_for
from depthbound.training.solvers import solve
from depthbound.training.starts import random_net

METRICS = PAPER_METRICS | SAMPLE_METRICS
SOFTSIGN = depthbound.Activation(
    lambda math, z: z / (1 + abs(z)), lambda math, z, value: (1 + math.fabs(z)) ** -2
)


def test_rounding_is_outwards():
    a, b = np.random.default_rng(0).normal(size=(2, 300)) * [[1], [1e-5]]
    one, other, exact = intervals.of(a), intervals.of(b), np.vectorize(Fraction, otypes="O")
    x, y = exact(a), exact(b)
    for found, truth in [
        (one + other, x + y),
        (one * other, x * y),
        (one / other, x / y),
        (3 - one**3, 3 - x**3),
        (b[None] @ one, [y @ x]),
    ]:
        assert (exact(found.low) < truth).all() and (truth < exact(found.high)).all()


@pytest.mark.parametrize("error", [DIFFERENCE, DIVERGENCE])
@pytest.mark.parametrize("activation", ["tanh", "arctan", "relu", "own"])
@pytest.mark.parametrize("shape", [{}, {"hidden": 4, "step_size": 0.3}, {"head": (2, 3)}], ids=str)
def test_an_enclosure_holds_its_box_and_shrinks_with_the_square(shape, activation, error):
    random = np.random.default_rng(0)
    sigma = parts.activation("own", parts.admit(SOFTSIGN)) if activation == "own" else activation
    architecture, centres = Architecture(3, 3, sigma, **shape), random.normal(size=(2, 40))
    net = random_net(architecture, 1, random)
    if architecture.head:
        net = net.with_ramps(ramps_for(centres.T, 3))
        net.embedding[:] = random.normal(size=net.embedding.shape)
    targets, excesses = error.class_targets(3)[random.integers(3, size=40)], []
    grid = np.mgrid[-1:1:15j, -1:1:15j].reshape(2, -1).T
    for half in (0.5, 1e-3, 1e-4):
        *_, last = outputs_by_layer(net, centres, np.full_like(centres, half))
        outputs = np.array([net.outputs(centres.T + half * offset) for offset in grid])
        assert (outputs >= last.values.low.T).all() and (outputs <= last.values.high.T).all()
        squares = np.max([np.square(error.entries(each, targets)).sum(1) for each in outputs], 0)
        excesses.append(last.squared_error(error, targets.T)[0] - squares)
    assert np.min(excesses) >= 0 and np.median(excesses[2]) < np.median(excesses[1]) / 50 + 1e-10


@pytest.mark.parametrize(
    "axes",
    [
        {"samples": 20, "depth": 10},
        {"samples": 100, "depth": 5},
        {"samples": 50, "depth": 2, "terminal": "margin", "width": 3},
        {"samples": 40, "depth": 5, "noise": 0.2},
        {"samples": 30, "depth": 2, "head": "learned", "width": 4, "hidden": 8, "solver": "native"},
    ],
    ids=str,
)
def test_nothing_within_the_certified_radius_misses_and_the_bound_holds_there(axes):
    posed = problem(**axes)
    net = solve(posed, effort=0.3).net
    found = nearby_of(posed, net, 2, METRICS, 1)
    assert 0.8 * found.radius_broken <= found.radius_certified < found.radius_broken

    def moved(offsets):
        inputs = posed.inputs.copy()
        inputs[:, :2] += offsets
        return replace(posed, inputs=inputs).trajectory(net)

    grid = np.mgrid[-1:1:25j, -1:1:25j].reshape(2, -1).T
    sizes = np.array(
        [np.square(moved(found.radius_certified * each).errors).sum(-1) for each in grid]
    )
    assert sizes[:, -1].max() < 1
    beyond = (moved(1.1 * found.radius_broken * each).errors[-1] for each in grid)
    assert max(np.square(errors).sum(-1).max() for errors in beyond) >= 1
    assert np.isfinite([found.bound_nearby[name] for name in ("linf", "worst", "mean")]).all()
    for layer in range(net.depth):  # the data set that is worst at this layer
        worst = moved(found.radius_certified * grid[sizes[:, layer].argmax(axis=0)])
        for name, metric in METRICS.items():
            own = turnpike_of(worst, metric.cost, {name: metric}, 1)
            costs = metric.cost.by_layer(metric.distances(worst.errors), net.controls)
            assert (
                costs <= found.beta_nearby[name] * found.rho_nearby[name] ** np.arange(net.depth)
            ).all()
            assert not own.bound_transfer[name] > found.bound_nearby[name]


def test_in_a_study_and_from_python(tmp_path):
    sweep = {"samples": 20, "depth": [1, 5], "seed": [0, 1], "noise": 0.05}
    archive = archive_of(tmp_path, sweep=sweep, bounds={"robustness": True}, **NO_FIGURES)
    shallow, deep = (depthbound.to_frame(depthbound.select(archive, depth=d)) for d in (1, 5))
    assert shallow["radius_certified"].isna().all() and (shallow["radius_broken"] == 0).all()
    assert (deep["bound_nearby_worst"] > deep["bound_transfer_worst"]).all()
    render(archive, tmp_path)
    assert (tmp_path / "figures/radius_by_depth.png").exists()
    assert "radius certified" in (tmp_path / "report.html").read_text()

    posed = problem(samples=20, noise=0.05)
    fit = depthbound.train(posed.inputs, posed.targets[:, 0] < 0)
    radius = depthbound.depth_bounds(fit, robustness=True).radius_certified
    assert 0.3 < radius / deep["radius_certified"].iloc[0] < 3
