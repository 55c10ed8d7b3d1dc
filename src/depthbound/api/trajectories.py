"""The turnpike bounds of states that come from any dynamics."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from depthbound.analysis.needed import first_layer
from depthbound.analysis.summary import TrajectoryBounds
from depthbound.analysis.turnpike import turnpike_of
from depthbound.data.samples import numbers
from depthbound.errors import DepthboundError
from depthbound.model.costs import StageCost, Trajectory
from depthbound.model.losses import risk
from depthbound.study.config import BoundsConfig, MetricConfig
from depthbound.study.loading import validated


def _controls(controls: Any, layers: int) -> np.ndarray:
    """A row for each layer. Shorter ones are padded with zeros, which cost nothing."""
    if controls is None:
        return np.zeros((layers, 1))
    rows = [numbers(each, f"controls[{k}]").ravel() for k, each in enumerate(controls)]
    if len(rows) != layers:
        raise DepthboundError(
            f"controls should have {layers} entries, one a layer, not {len(rows)}"
        )
    return np.array([np.pad(row, (0, max(1, *map(len, rows)) - len(row))) for row in rows])


def trajectory_bounds(
    states: ArrayLike,
    targets: ArrayLike,
    controls: Any = None,
    epsilon: float = 1.0,
    *,
    loss_weight: float = 100.0,
    metrics: dict[str, dict] | None = None,
    **cost: float,
) -> TrajectoryBounds:
    """`states` is shaped (layers + 1, samples, outputs), and `targets` (samples, outputs).

    `controls` has each layer's weights, in any shape. `cost` takes the axes of the stage cost, such
    as `q=0.1`. With the squared loss times `loss_weight`, it should be what training minimised.
    """
    path, aims = numbers(states, "states"), numbers(targets, "targets")
    if path.ndim != 3 or len(path) < 2 or not path.size:
        raise DepthboundError(
            f"states should be shaped (layers + 1, samples, outputs), with a layer or more, not "
            f"{path.shape}"
        )
    if aims.shape not in (path.shape[1:], path.shape[2:]):
        raise DepthboundError(f"targets should be shaped {path.shape[1:]}, not {aims.shape}")
    if not 0 <= loss_weight < np.inf:
        raise DepthboundError(f"loss_weight should be finite and not negative, not {loss_weight}")
    settings = {"epsilon": epsilon, "metrics": metrics or {}}
    config = validated(BoundsConfig, settings, "trajectory_bounds")
    stage_cost = StageCost(**dict(validated(MetricConfig, cost, "trajectory_bounds")))
    errors = path - aims
    loss = np.square(errors[-1]).sum(axis=-1)
    weights = _controls(controls, len(path) - 1)
    trajectory = Trajectory(errors, weights, np.zeros(0), loss_weight * loss.sum())
    found = turnpike_of(trajectory, stage_cost, config.metrics_for(stage_cost), config.epsilon)
    return TrajectoryBounds(
        **vars(found),
        loss=float(loss.mean()),
        risk=float(risk(errors[-1])),
        depth_witness=float(first_layer(risk(errors) == 0)),
    )
