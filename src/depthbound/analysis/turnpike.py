"""Depth bounds from one trained net. A bound whose premise fails is NaN."""

from collections.abc import Mapping
from math import nan
from typing import NamedTuple

import numpy as np

from depthbound.analysis.envelope import Envelope, fit_envelope
from depthbound.model.costs import StageCost, norms
from depthbound.model.problem import Problem


class MetricBounds(NamedTuple):
    """With S the summed stage costs, M the net's depth, e its residual and s = s_x."""

    bound_transfer: float  # S/(q·ε^s)
    bound_certified: float  # max(M, (S + γℓ_f - M·q·e^s)/(q·(ε^s - e^s)))
    residual: float  # e = ‖x_M - x̄‖
    layers_outside: int  # how many k < M have ‖x_k - x̄‖ > ε


class TurnpikeBounds(NamedTuple):
    distances: np.ndarray  # ‖x_k - x̄‖ in the training norm, k = 0..M
    stage_costs: np.ndarray
    envelope: Envelope
    bound_exponential: float  # β/((1 - ρ)·q·ε^s)
    paper_envelope: Envelope  # fitted with ρ^(k+1), as the paper's tables were
    paper_bound_exponential: float
    metrics: dict[str, MetricBounds]


def _bound(total: float, residual: float, cost: StageCost, epsilon: float) -> float:
    return total / (cost.q * epsilon**cost.s_x) if residual < epsilon else nan


def metric_bounds(
    distances: np.ndarray, layers: np.ndarray, penalty: float, cost: StageCost, epsilon: float
) -> MetricBounds:
    depth, residual = len(layers), float(distances[-1])
    total = float(cost.by_layer(distances, layers).sum())
    certified = nan
    if residual < epsilon and (gap := epsilon**cost.s_x - residual**cost.s_x) > 0:
        excess = total + penalty - depth * cost.q * residual**cost.s_x
        certified = float(np.maximum(depth, excess / (cost.q * gap)))
    outside = int((distances[:-1] > epsilon).sum())
    return MetricBounds(_bound(total, residual, cost, epsilon), certified, residual, outside)


def turnpike_bounds(
    problem: Problem,
    layers: np.ndarray,
    errors: np.ndarray,
    metrics: Mapping[str, StageCost],
    epsilon: float,
    feasible: bool = True,
) -> TurnpikeBounds:
    """Every bound of the net `layers`, whose x_k - x̄ are `errors`."""
    distances = {
        p: norms(errors, p) for p in {cost.p_x for cost in [problem.cost, *metrics.values()]}
    }
    own = distances[problem.cost.p_x]
    stage_costs = problem.cost.by_layer(own, layers)
    penalty = problem.penalty(errors[-1]) if feasible else nan
    exact, as_in_paper = (fit_envelope(stage_costs.tolist(), power) for power in (0, 1))
    return TurnpikeBounds(
        own,
        stage_costs,
        exact,
        _bound(exact.total, own[-1], problem.cost, epsilon),
        as_in_paper,
        _bound(as_in_paper.total, own[-1], problem.cost, epsilon),
        {
            name: metric_bounds(distances[cost.p_x], layers, penalty, cost, epsilon)
            for name, cost in metrics.items()
        },
    )
