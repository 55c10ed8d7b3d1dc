"""Depth bounds from one trajectory. A bound whose premise fails is NaN."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from typing import Annotated

import numpy as np

from depthbound.analysis.envelope import fit_envelope
from depthbound.analysis.metrics import SAMPLE_METRICS, Metric
from depthbound.analysis.quantities import ByLayer, ByMetric
from depthbound.model.costs import StageCost, Trajectory


@dataclass(frozen=True)
class Turnpike:
    objective: Annotated[float, "objective J"]
    beta: Annotated[float, "β of the envelope βρ^k"]
    rho: Annotated[float, "ρ of the envelope βρ^k"]
    bound_exponential: Annotated[float, "exponential depth bound"]
    paper_beta: Annotated[float, "β fitted with ρ^(k+1), as in the paper's tables"]
    paper_rho: Annotated[float, "ρ fitted with ρ^(k+1), as in the paper's tables"]
    paper_bound_exponential: Annotated[float, "exponential bound from paper_beta and paper_rho"]
    bound_transfer: Annotated[ByMetric, "transfer depth bound"]
    bound_certified: Annotated[ByMetric, "certified depth bound"]
    residual: Annotated[ByMetric, "distance of the last output to the targets"]
    layers_outside: Annotated[ByMetric, "layers farther than ε from the targets"]
    stage_cost: Annotated[ByLayer, "stage cost ℓ_k"]
    distance: Annotated[ByLayer, "distance of y_k to the targets, in the training norm"]
    mean_distance: Annotated[ByLayer, "that distance in the metric mean"]


def _layers_paid_for(total: float, residual: float, cost: StageCost, epsilon: float) -> float:
    """Each layer outside the ball costs more than q·ε^s."""
    return total / (cost.q * epsilon**cost.s_x) if residual < epsilon else nan


def _in_metric(
    trajectory: Trajectory, metric: Metric, epsilon: float, feasible: bool
) -> dict[str, float]:
    """With S the summed stage costs, M the net's depth, e its residual and s = s_x."""
    cost, distances = metric.cost, metric.distances(trajectory.errors)
    depth, residual = len(trajectory.controls), float(distances[-1])
    total = float(cost.by_layer(distances, trajectory.controls).sum())
    certified = nan  # max(M, (S + γℓ_f + r·‖head‖² - M·q·e^s)/(q·(ε^s - e^s)))
    if feasible and residual < epsilon and (gap := epsilon**cost.s_x - residual**cost.s_x) > 0:
        excess = total + cost.once(trajectory) - depth * cost.q * residual**cost.s_x
        certified = float(np.maximum(depth, excess / (cost.q * gap)))
    return {
        "bound_transfer": _layers_paid_for(total, residual, cost, epsilon),
        "bound_certified": certified,
        "residual": residual,
        "layers_outside": int((distances[:-1] > epsilon).sum()),
    }


def turnpike_of(
    trajectory: Trajectory,
    cost: StageCost,
    metrics: Mapping[str, Metric],
    epsilon: float,
    feasible: bool = True,
) -> Turnpike:
    """Every bound of a net that was trained with the stage cost `cost`."""
    distances = cost.distances(trajectory.errors)
    stage_costs = cost.by_layer(distances, trajectory.controls)
    exact, as_in_paper = (fit_envelope(stage_costs.tolist(), power) for power in (0, 1))
    by_metric: dict[str, ByMetric] = {}
    for name, metric in metrics.items():
        for quantity, value in _in_metric(trajectory, metric, epsilon, feasible).items():
            by_metric.setdefault(quantity, {})[name] = value
    return Turnpike(
        objective=float(stage_costs.sum()) + cost.once(trajectory),
        beta=exact.beta,
        rho=exact.rho,
        bound_exponential=_layers_paid_for(exact.total, distances[-1], cost, epsilon),
        paper_beta=as_in_paper.beta,
        paper_rho=as_in_paper.rho,
        paper_bound_exponential=_layers_paid_for(as_in_paper.total, distances[-1], cost, epsilon),
        stage_cost=stage_costs,
        distance=distances,
        mean_distance=SAMPLE_METRICS["mean"].distances(trajectory.errors),
        **by_metric,
    )
