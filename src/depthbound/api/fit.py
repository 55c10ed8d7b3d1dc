"""Train one net and bound its depth, without the workflow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from depthbound import limits
from depthbound.analysis.summary import DepthBounds, summarise
from depthbound.data.samples import Samples, Scaling
from depthbound.errors import DepthboundError
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.model.tasks import classify, least_width
from depthbound.study.case import AXES, DATA_AXES, Case
from depthbound.study.config import BoundsConfig, Grid
from depthbound.study.loading import validated
from depthbound.study.posing import pose
from depthbound.training.solution import Solution
from depthbound.training.solvers import solve

LARGEST_RAW_INPUT = 5.0  # a layer moves a coordinate by about 1, so larger inputs waste depth


def _matrix(inputs: ArrayLike) -> np.ndarray:
    try:
        matrix = np.array(inputs, float)
    except (TypeError, ValueError) as error:
        raise DepthboundError(f"inputs should be numbers: {error}") from None
    if matrix.ndim != 2 or not matrix.size:
        raise DepthboundError(f"inputs should be shaped (samples, features), not {matrix.shape}")
    for row, column in np.argwhere(~np.isfinite(matrix)):
        raise DepthboundError(
            f"inputs[{row}, {column}] is {matrix[row, column]}, not a finite number"
        )
    return matrix


@dataclass(frozen=True, repr=False)
class Classifier:
    net: Net
    classes: np.ndarray
    scaling: Scaling

    def predict(self, inputs: ArrayLike, depth: float | None = None) -> np.ndarray:
        """Each row's class, from the whole net or its first `depth` layers. Inputs are unscaled."""
        matrix, features = _matrix(inputs), len(self.scaling.mean)
        if matrix.shape[1] != features:
            raise DepthboundError(f"inputs should have {features} columns, not {matrix.shape[1]}")
        if depth is not None and depth not in range(self.net.depth + 1):
            raise DepthboundError(
                f"depth should be a whole number from 0 to {self.net.depth}, not {depth}"
            )
        net = self.net if depth is None else self.net.cropped(int(depth))
        return self.classes[classify(net.outputs(self.scaling.apply(matrix)), len(self.classes))]


@dataclass(frozen=True, repr=False)
class Fit(Classifier):
    """A trained net, with the problem that it solves."""

    problem: Problem
    labels: np.ndarray  # indexes into `classes`
    solution: Solution

    @property
    def status(self) -> str:
        return self.solution.status

    @property
    def objective(self) -> float:
        return self.problem.objective(self.net.layers)

    def __repr__(self) -> str:
        shape = f"depth={self.net.depth}, width={self.net.width}"
        return f"Fit({shape}, status={self.status!r}, objective={self.objective:.6g})"


def _classes(labels: ArrayLike, rows: int) -> tuple[np.ndarray, np.ndarray]:
    names = np.asarray(labels)
    if names.shape != (rows,):
        raise DepthboundError(
            f"labels should have one entry for each of the {rows} inputs, not shape {names.shape}"
        )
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
    return classes, indexes


def _case(rows: int, narrowest: int, axes: dict[str, Any]) -> Case:
    allowed = [axis for axis in AXES if axis not in DATA_AXES]
    for name, value in axes.items():
        if name not in allowed:
            raise DepthboundError(f"train takes no {name!r}. Allowed: {', '.join(allowed)}")
        if np.ndim(value) or isinstance(value, dict):
            raise DepthboundError(f"{name}: train takes one value, not {value!r}")
    if rows > limits.SAMPLES:
        raise DepthboundError(f"{rows:,} samples; the limit is {limits.SAMPLES:,}")
    grid = validated(
        Grid, {name: np.asarray(value).item() for name, value in axes.items()}, "train"
    )
    values = {name: (getattr(grid, name) or [narrowest])[0] for name in allowed}
    if values["width"] < narrowest:
        raise DepthboundError(
            f"width: {values['width']} should be at least {narrowest} for these data"
        )
    return Case(samples=rows, **values).resolved()


def train(
    inputs: ArrayLike,
    labels: ArrayLike,
    depth: int = 5,
    *,
    standardise: bool | None = None,
    **axes: Any,
) -> Fit:
    """Train one net. `axes` are the config's, with one value each, such as `q=0.1`.

    By default the inputs are standardised if any lies outside [-5, 5], and else used as they are.
    """
    matrix = _matrix(inputs)
    classes, indexes = _classes(labels, len(matrix))
    case = _case(len(matrix), least_width(matrix.shape[1], len(classes)), {"depth": depth, **axes})
    if standardise is None:
        standardise = bool(np.abs(matrix).max() > LARGEST_RAW_INPUT)
    scaling = Scaling.standardising(matrix) if standardise else Scaling.identity(matrix.shape[1])
    problem = pose(case, Samples(scaling.apply(matrix), indexes))
    solution = solve(problem, case.solver, case.effort, case.search_seed)
    return Fit(Net(solution.layers, case.activation), classes, scaling, problem, indexes, solution)


def depth_bounds(fit: Fit, **settings: Any) -> DepthBounds:
    """Every bound and depth of a fit. `settings` are those under `bounds:` in a config."""
    config = validated(BoundsConfig, settings, "depth_bounds")
    metrics, feasible = config.costs(fit.problem.cost), fit.status != "infeasible"
    return summarise(
        fit.problem, fit.net, fit.labels, None, metrics, config.epsilon, config.accuracy, feasible
    )
