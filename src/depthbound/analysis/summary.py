"""Everything that one trained net says about depth."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan, nan
from typing import Annotated

import numpy as np

from depthbound.analysis.metrics import Metric
from depthbound.analysis.needed import accuracy_floor, first_layer, risk_floor
from depthbound.analysis.quantities import ByLayer
from depthbound.analysis.turnpike import Turnpike, turnpike_of
from depthbound.data.samples import Samples
from depthbound.model.losses import risk
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.model.tasks import Classification, Task


@dataclass(frozen=True)
class DepthBounds(Turnpike):
    """Named as in the archive. The dictionaries are by metric, and NaN means "not reached"."""

    loss: Annotated[float, "terminal loss"]
    risk: Annotated[float, "share of samples that end with an error of δ or more"]
    accuracy: Annotated[float, "training accuracy"]
    test_accuracy: Annotated[float, "test accuracy"]
    score: Annotated[float, "training score: the accuracy, or R² for real values"]
    test_score: Annotated[float, "test score"]
    depth_floor: Annotated[int, "no shallower net has zero risk"]
    depth_floor_accurate: Annotated[float, "no shallower net classifies every sample"]
    depth_witness: Annotated[float, "first layer with zero risk"]
    depth_accurate: Annotated[float, "first layer with the wanted training accuracy"]
    test_accuracy_cropped: Annotated[float, "test accuracy of the net cropped at depth_accurate"]
    score_by_layer: Annotated[ByLayer, "training score of the net cropped at layer k"]
    test_score_by_layer: Annotated[ByLayer, "test score of the net cropped at layer k"]


def _scores(task: Task, outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.array([task.score(task.predict(layer), labels) for layer in outputs])


def summarise(
    problem: Problem,
    net: Net,
    task: Task,
    labels: np.ndarray,
    test: Samples | None,
    metrics: Mapping[str, Metric],
    epsilon: float,
    wanted_accuracy: float,
    feasible: bool,
) -> DepthBounds:
    outputs, unknown = net.outputs_by_layer(problem.inputs), np.full(net.depth + 1, nan)
    scores = _scores(task, outputs, labels)
    test_scores = _scores(task, net.outputs_by_layer(test.inputs), test.labels) if test else unknown
    has_classes = isinstance(task, Classification)
    accuracies, test_accuracies = (scores, test_scores) if has_classes else (unknown, unknown)
    accurate = first_layer(accuracies >= wanted_accuracy)
    shape, floor = net.architecture, nan
    if isinstance(task, Classification):  # zero risk implies that every class is right
        floor = accuracy_floor(problem.inputs, labels, task, shape, first_layer(accuracies == 1))
    trajectory = problem.trajectory(net, outputs)
    risks = risk(trajectory.errors)
    return DepthBounds(
        **vars(turnpike_of(trajectory, problem.cost, metrics, epsilon, feasible)),
        loss=float(problem.loss.of(trajectory.errors[-1]).mean()),
        risk=float(risks[-1]),
        accuracy=float(accuracies[-1]),
        test_accuracy=float(test_accuracies[-1]),
        score=float(scores[-1]),
        test_score=float(test_scores[-1]),
        depth_floor=int(np.fmax(risk_floor(trajectory.errors[0], shape), floor)),
        depth_floor_accurate=floor,
        depth_witness=first_layer(risks == 0),
        depth_accurate=accurate,
        test_accuracy_cropped=nan if isnan(accurate) else float(test_accuracies[int(accurate)]),
        score_by_layer=scores,
        test_score_by_layer=test_scores,
    )
