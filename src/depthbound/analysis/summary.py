"""Everything that one trained net says about depth."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan, nan

import numpy as np

from depthbound.analysis.needed import depth_floor, first_layer
from depthbound.analysis.turnpike import turnpike_bounds
from depthbound.data.samples import Samples
from depthbound.model.costs import StageCost
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.model.tasks import accuracy, risk


@dataclass(frozen=True)
class DepthBounds:
    """Named as in the archive. The dictionaries are by metric, and NaN means "not reached"."""

    objective: float
    loss: float
    risk: float
    accuracy: float
    test_accuracy: float
    depth_floor: int
    depth_witness: float
    depth_accurate: float
    test_accuracy_cropped: float
    beta: float
    rho: float
    bound_exponential: float
    paper_beta: float
    paper_rho: float
    paper_bound_exponential: float
    bound_transfer: dict[str, float]
    bound_certified: dict[str, float]
    residual: dict[str, float]
    layers_outside: dict[str, int]
    stage_cost: np.ndarray
    distance: np.ndarray


def summarise(
    problem: Problem,
    net: Net,
    labels: np.ndarray,
    test: Samples | None,
    metrics: Mapping[str, StageCost],
    epsilon: float,
    wanted_accuracy: float,
    feasible: bool,
) -> DepthBounds:
    classes = labels.max() + 1
    states = net.states(problem.inputs)
    accuracies = accuracy(states, labels, classes)
    errors = np.subtract(states, problem.targets, out=states)
    risks = risk(errors)
    depth_accurate = first_layer(accuracies >= wanted_accuracy)
    test_accuracies = [nan] * len(states)
    if test is not None:
        test_accuracies = [float(accuracy(x, test.labels, classes)) for x in net.walk(test.inputs)]
    bounds = turnpike_bounds(problem, net.layers, errors, metrics, epsilon, feasible)
    return DepthBounds(
        objective=float(bounds.stage_costs.sum()) + problem.penalty(errors[-1]),
        loss=problem.loss(errors[-1]),
        risk=float(risks[-1]),
        accuracy=float(accuracies[-1]),
        test_accuracy=test_accuracies[-1],
        depth_floor=depth_floor(errors[0], net.activation),
        depth_witness=first_layer(risks == 0),
        depth_accurate=depth_accurate,
        test_accuracy_cropped=nan
        if isnan(depth_accurate)
        else test_accuracies[int(depth_accurate)],
        beta=bounds.envelope.beta,
        rho=bounds.envelope.rho,
        bound_exponential=bounds.bound_exponential,
        paper_beta=bounds.paper_envelope.beta,
        paper_rho=bounds.paper_envelope.rho,
        paper_bound_exponential=bounds.paper_bound_exponential,
        bound_transfer={name: m.bound_transfer for name, m in bounds.metrics.items()},
        bound_certified={name: m.bound_certified for name, m in bounds.metrics.items()},
        residual={name: m.residual for name, m in bounds.metrics.items()},
        layers_outside={name: m.layers_outside for name, m in bounds.metrics.items()},
        stage_cost=bounds.stage_costs,
        distance=bounds.distances,
    )
