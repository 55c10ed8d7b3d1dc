"""Everything that a trained net, or each of a batch, says about depth."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf, nan
from typing import Annotated, Any

import numpy as np

from depthbound.analysis.metrics import Metric
from depthbound.analysis.needed import accuracy_floor, first_layer, has_conflict, risk_floor
from depthbound.analysis.quantities import ByLayer, unboxed
from depthbound.analysis.turnpike import Turnpike, turnpike_of
from depthbound.data.samples import Samples
from depthbound.model.losses import risk
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.model.tasks import Classification, Task


@dataclass(frozen=True)
class TrajectoryBounds(Turnpike):
    """Named as in the archive. The dictionaries are by metric, and NaN means "not reached"."""

    loss: Annotated[float, "terminal loss"]
    risk: Annotated[float, "share of samples that end with an error of δ or more"]
    depth_witness: Annotated[float, "first layer with zero risk"]


@dataclass(frozen=True)
class DepthBounds(TrajectoryBounds):
    """A trajectory's bounds, and the results that also need the net and the labels."""

    accuracy: Annotated[float, "training accuracy"]
    test_accuracy: Annotated[float, "test accuracy"]
    score: Annotated[float, "training score: the accuracy, or R² for real values"]
    test_score: Annotated[float, "test score"]
    depth_floor: Annotated[float, "no shallower net has zero risk; inf if no net has"]
    depth_floor_accurate: Annotated[float, "no shallower net classifies every sample; or inf"]
    has_conflict: Annotated[int, "1 if two samples have the same inputs and different classes"]
    depth_accurate: Annotated[float, "first layer with the wanted training accuracy"]
    test_accuracy_cropped: Annotated[float, "test accuracy of the net cropped at depth_accurate"]
    score_by_layer: Annotated[ByLayer, "training score of the net cropped at layer k"]
    test_score_by_layer: Annotated[ByLayer, "test score of the net cropped at layer k"]


def _scores(task: Task, outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    layers = np.moveaxis(outputs, -3, 0)
    return np.stack([task.score(task.predict(layer), labels) for layer in layers], axis=-1)


def summarise(
    problem: Problem,
    net: Net,
    task: Task,
    labels: np.ndarray,
    test: Samples | None,
    metrics: Mapping[str, Metric],
    epsilon: float,
    wanted_accuracy: float,
    feasible: Any,
) -> DepthBounds:
    outputs = net.outputs_by_layer(problem.inputs)
    scores, unknown = _scores(task, outputs, labels), np.full(outputs.shape[:-2], nan)
    test_scores = _scores(task, net.outputs_by_layer(test.inputs), test.labels) if test else unknown
    has_classes = isinstance(task, Classification)
    accuracies, test_accuracies = (scores, test_scores) if has_classes else (unknown, unknown)
    is_accurate, shape, floor = accuracies >= wanted_accuracy, net.architecture, unknown[..., 0]
    conflict = np.zeros(floor.shape, bool)
    if isinstance(task, Classification):  # zero risk implies that every class is right
        seen, known = net.beside_ramps(problem.inputs), first_layer(accuracies == 1)
        is_open = np.isnan(known)
        conflict[is_open] = has_conflict(problem.inputs[is_open], labels[is_open])
        floor = np.where(conflict, inf, accuracy_floor(seen, labels, task, shape, known))
    trajectory = problem.trajectory(net, outputs)
    errors, risks = trajectory.errors, risk(trajectory.errors)
    least = np.fmax(risk_floor(errors[..., 0, :, :], shape), floor)
    cropped = np.take_along_axis(test_accuracies, is_accurate.argmax(-1, keepdims=True), -1)
    results = {
        "loss": problem.loss.of(errors[..., -1, :, :]).mean(axis=-1),
        "risk": risks[..., -1],
        "accuracy": accuracies[..., -1],
        "test_accuracy": test_accuracies[..., -1],
        "score": scores[..., -1],
        "test_score": test_scores[..., -1],
        "depth_floor": least.astype(int) if np.isfinite(least).all() else least,
        "has_conflict": conflict.astype(int),
        "depth_floor_accurate": floor,
        "depth_witness": first_layer(risks == 0),
        "depth_accurate": first_layer(is_accurate),
        "test_accuracy_cropped": np.where(is_accurate.any(axis=-1), cropped[..., 0], nan),
        "score_by_layer": scores,
        "test_score_by_layer": test_scores,
    }
    turnpike = turnpike_of(trajectory, problem.cost, metrics, epsilon, feasible)
    return DepthBounds(**vars(turnpike), **unboxed(results))
