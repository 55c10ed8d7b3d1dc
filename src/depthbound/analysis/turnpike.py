"""Depth bounds from a trajectory, or from a batch of them. A bound whose premise fails is NaN."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from typing import Annotated, Any

import numpy as np

from depthbound.analysis.envelope import Envelope, fit_envelope
from depthbound.analysis.metrics import SAMPLE_METRICS, Metric
from depthbound.analysis.quantities import ByLayer, ByMetric, unboxed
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


def layers_paid_for(total: Any, residual: Any, cost: StageCost, epsilon: float) -> np.ndarray:
    """Each layer outside the ball costs more than q·ε^s."""
    return np.where(residual < epsilon, total / (cost.q * epsilon**cost.s_x), nan)


@np.errstate(all="ignore")  # where a premise fails
def _in_metric(trajectory: Trajectory, metric: Metric, epsilon: float, feasible: Any) -> dict:
    """With S the summed stage costs, M the net's depth, e its residual and s = s_x."""
    cost, distances = metric.cost, metric.distances(trajectory.errors)
    depth, residual = distances.shape[-1] - 1, distances[..., -1]
    total = cost.by_layer(distances, trajectory.controls).sum(axis=-1)
    # max(M, (S + γℓ_f + r·‖head‖² - M·q·e^s)/(q·(ε^s - e^s)))
    gap = epsilon**cost.s_x - residual**cost.s_x
    excess = total + cost.once(trajectory) - depth * cost.q * residual**cost.s_x
    holds = feasible & (residual < epsilon) & (gap > 0)
    return {
        "bound_transfer": layers_paid_for(total, residual, cost, epsilon),
        "bound_certified": np.where(holds, np.maximum(depth, excess / (cost.q * gap)), nan),
        "residual": residual,
        "layers_outside": (distances[..., :-1] > epsilon).sum(axis=-1),
    }


def _envelopes(stage_costs: np.ndarray, first_power: int) -> Envelope:
    batch = stage_costs.shape[:-1]
    fits = [fit_envelope(stage_costs[net].tolist(), first_power) for net in np.ndindex(batch)]
    return Envelope(*np.transpose(fits).reshape(2, *batch))


def turnpike_of(
    trajectory: Trajectory,
    cost: StageCost,
    metrics: Mapping[str, Metric],
    epsilon: float,
    feasible: Any = True,
) -> Turnpike:
    """Every bound of a net that was trained with the stage cost `cost`."""
    distances = cost.distances(trajectory.errors)
    stage_costs, residual = cost.by_layer(distances, trajectory.controls), distances[..., -1]
    exact, as_in_paper = (_envelopes(stage_costs, power) for power in (0, 1))
    by_metric: dict[str, Any] = {}
    for name, metric in metrics.items():
        for quantity, value in unboxed(_in_metric(trajectory, metric, epsilon, feasible)).items():
            by_metric.setdefault(quantity, {})[name] = value
    results = {
        "objective": stage_costs.sum(axis=-1) + cost.once(trajectory) + trajectory.path_cost,
        "beta": exact.beta,
        "rho": exact.rho,
        "bound_exponential": layers_paid_for(exact.total, residual, cost, epsilon),
        "paper_beta": as_in_paper.beta,
        "paper_rho": as_in_paper.rho,
        "paper_bound_exponential": layers_paid_for(as_in_paper.total, residual, cost, epsilon),
        "stage_cost": stage_costs,
        "distance": distances,
        "mean_distance": SAMPLE_METRICS["mean"].distances(trajectory.errors),
    }
    return Turnpike(**unboxed(results) | by_metric)
