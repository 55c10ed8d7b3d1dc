"""Train one net and bound its depth, without the workflow."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from depthbound import limits
from depthbound.analysis.summary import DepthBounds, summarise
from depthbound.data.encoding import Encoding
from depthbound.data.labels import Labelling, TaskName, likely_task
from depthbound.data.samples import Samples, Scaling
from depthbound.errors import DepthboundError
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.results.predictor import Predictor
from depthbound.study.case import AXES, Case
from depthbound.study.config import BoundsConfig, Grid
from depthbound.study.defaults import Dimensions
from depthbound.study.loading import validated
from depthbound.study.posing import pose
from depthbound.study.resolving import resolve
from depthbound.training.solution import Solution, Status
from depthbound.training.solvers import solve

LARGEST_RAW_INPUT = 5.0  # a layer moves a coordinate by about 1, so larger inputs waste depth


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.array(values, float)
    except (TypeError, ValueError) as error:
        raise DepthboundError(f"{name} should be numbers: {error}") from None
    for index in np.argwhere(~(np.abs(array) <= limits.VALUE)):
        raise DepthboundError(
            f"{name}{index.tolist()} is {array[tuple(index)]}, not a finite number of size "
            f"{limits.VALUE:g} or less"
        )
    return array


def _matrix(inputs: ArrayLike) -> np.ndarray:
    matrix = _numbers(inputs, "inputs")
    if matrix.ndim != 2 or not matrix.size:
        raise DepthboundError(f"inputs should be shaped (samples, features), not {matrix.shape}")
    return matrix


@dataclass(frozen=True, repr=False)
class Fit:
    """A trained net, with the problem that it solves."""

    predictor: Predictor
    problem: Problem
    labels: np.ndarray  # indexes into `classes`, or standardised values
    solution: Solution

    @property
    def net(self) -> Net:
        return self.predictor.net

    @property
    def classes(self) -> np.ndarray:
        return self.predictor.labelling.classes

    @property
    def scaling(self) -> Scaling:
        return Scaling(self.predictor.encoding.mean, self.predictor.encoding.scale)

    @property
    def status(self) -> Status:
        return self.solution.status

    @property
    def objective(self) -> float:
        return self.problem.objective(self.net)

    def predict(self, inputs: ArrayLike, depth: float | None = None) -> np.ndarray:
        """Each row's class or value, from the whole net or its first `depth` layers."""
        matrix, features = _matrix(inputs), len(self.scaling.mean)
        if matrix.shape[1] != features:
            raise DepthboundError(f"inputs should have {features} columns, not {matrix.shape[1]}")
        return self.predictor.labels(matrix, depth)

    def __repr__(self) -> str:
        shape = f"depth={self.net.depth}, width={self.net.width}"
        return f"Fit({shape}, status='{self.status}', objective={self.objective:.6g})"


def _labelled(labels: ArrayLike, rows: int, task: TaskName | None) -> tuple[Labelling, np.ndarray]:
    names = np.asarray(labels)
    if names.shape != (rows,):
        raise DepthboundError(
            f"labels should have one entry for each of the {rows} inputs, not shape {names.shape}"
        )
    if task not in (None, *get_args(TaskName)):
        raise DepthboundError(f"task should be one of {get_args(TaskName)}, not {task!r}")
    if not task and names.dtype.kind in "iuf" and np.isfinite(names).all():
        task = likely_task(names)
    if task == "regression":
        labelling = Labelling.standardising(values := _numbers(names, "labels"))
        return labelling, labelling.encode(values)
    try:
        classes, indexes = np.unique(names, return_inverse=True)
    except TypeError:
        raise DepthboundError(
            "labels should be all text or all numbers, with none missing"
        ) from None
    if len(classes) < 2 or (classes != classes).any():
        raise DepthboundError(
            f"labels should hold two or more classes and no NaN, not {classes.tolist()[-5:]}"
        )
    return Labelling(classes), indexes


def _case(data: Dimensions, axes: dict[str, Any]) -> Case:
    allowed = [name for name, axis in AXES.items() if not axis.of_data]
    for name, value in axes.items():
        if name not in allowed:
            raise DepthboundError(f"train takes no {name!r}. Allowed: {', '.join(allowed)}")
        if np.ndim(value) or isinstance(value, dict):
            raise DepthboundError(f"{name}: train takes one value, not {value!r}")
    if data.rows and data.rows > limits.SAMPLES:
        raise DepthboundError(f"{data.rows:,} samples; the limit is {limits.SAMPLES:,}")
    grid = validated(
        Grid, {name: np.asarray(value).item() for name, value in axes.items()}, "train"
    )
    return resolve({"dataset": "inputs"} | {k: value for k, (value,) in grid.given.items()}, data)


def train(
    inputs: ArrayLike,
    labels: ArrayLike,
    depth: int = 5,
    *,
    standardise: bool | None = None,
    task: TaskName | None = None,
    **axes: Any,
) -> Fit:
    """Train one net. `axes` are the config's, with one value each, such as `q=0.1`.

    By default the inputs are standardised if any lies outside [-5, 5], and else used as they are.
    By default `task` is regression for labels that look like a measured quantity.
    """
    matrix = _matrix(inputs)
    labelling, encoded = _labelled(labels, len(matrix), task)
    data = Dimensions(matrix.shape[1], len(labelling.classes), len(matrix))
    case = _case(data, {"depth": depth, **axes})
    if standardise is None:
        standardise = bool(np.abs(matrix).max() > LARGEST_RAW_INPUT)
    scaling = Scaling.standardising(matrix) if standardise else Scaling.identity(data.features)
    posed = pose(case, Samples(scaling.apply(matrix), encoded), data.classes)
    solution = solve(posed.problem, case.solver, case.effort, case.search_seed)
    predictor = Predictor(solution.net, case.terminal, Encoding.only_scaling(scaling), labelling)
    return Fit(predictor, posed.problem, encoded, solution)


def depth_bounds(fit: Fit, **settings: Any) -> DepthBounds:
    """Every bound and depth of a fit. `settings` are those under `bounds:` in a config."""
    config = validated(BoundsConfig, settings, "depth_bounds")
    return summarise(
        fit.problem,
        fit.net,
        fit.predictor.task,
        fit.labels,
        None,
        config.metrics_for(fit.problem.cost),
        config.epsilon,
        config.accuracy,
        feasible=fit.status != Status.INFEASIBLE,
    )
