"""Train one net and bound its depth, without the workflow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from depthbound.analysis.nearby import Nearby, nearby_of
from depthbound.analysis.summary import DepthBounds, summarise
from depthbound.data.encoding import Encoding
from depthbound.data.facts import Facts
from depthbound.data.labels import Labelling, TaskName, labels_and_classes
from depthbound.data.samples import Samples, Scaling, matrix
from depthbound.data.tables import unnamed
from depthbound.errors import DepthboundError
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.results.using.predictor import Predictor
from depthbound.study.case import AXES, Case
from depthbound.study.config import BoundsConfig, Grid
from depthbound.study.defaults import Dimensions
from depthbound.study.loading import validated
from depthbound.study.plugins import parts_among
from depthbound.study.posing import pose
from depthbound.study.resolving import resolve
from depthbound.training.solution import Solution, Status
from depthbound.training.solvers import solve

LARGEST_RAW_INPUT = 5.0  # a layer moves a coordinate by about 1, so larger inputs waste depth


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
        return self.predictor.facts.labelling.classes

    @property
    def scaling(self) -> Scaling:
        return Scaling(self.predictor.facts.encoding.mean, self.predictor.facts.encoding.scale)

    @property
    def status(self) -> Status:
        return self.solution.status

    @property
    def objective(self) -> float:
        return self.problem.objective(self.net)

    def predict(self, inputs: ArrayLike, depth: float | None = None) -> np.ndarray:
        """Each row's class or value, from the whole net or its first `depth` layers.

        If it was trained on a data frame, a data frame's columns are matched by name.
        """
        values, features = matrix(inputs, "inputs"), self.predictor.facts.features
        if self.predictor.has_names and (names := _column_names(inputs)):
            if odd := sorted(set(names) ^ set(features)):
                raise DepthboundError(
                    f"inputs should have the training inputs' columns. Missing or extra: {odd}"
                )
            values = values[:, list(map(names.index, features))]
        if values.shape[1] != len(features):
            raise DepthboundError(
                f"inputs should have {len(features)} columns, not {values.shape[1]}"
            )
        return self.predictor.labels(values, depth)

    def __repr__(self) -> str:
        shape = f"depth={self.net.depth}, width={self.net.width}"
        return f"Fit({shape}, status='{self.status}', objective={self.objective:.6g})"


@dataclass(frozen=True)
class RobustBounds(DepthBounds, Nearby):
    """What `depth_bounds` returns with `robustness=True`."""


def _column_names(inputs: Any) -> list[str] | None:
    """A data frame's column names, or None if they are just 0, 1, 2 and so on."""
    names = list(getattr(inputs, "columns", ()))
    if names == list(range(len(names))):
        return None
    if len(set(map(str, names))) < len(names):
        raise DepthboundError(f"the columns should have different names, but have {names}")
    return list(map(str, names))


def _case(data: Dimensions, axes: dict[str, Any]) -> Case:
    allowed = [name for name, axis in AXES.items() if not axis.of_data]
    allowed = [name for name in allowed if name not in ("stopping", "bins")]  # which need folds
    own = parts_among(axes)
    for name, value in axes.items():
        if name not in allowed:
            raise DepthboundError(f"train takes no {name!r}. Allowed: {', '.join(allowed)}")
        if np.ndim(value) or isinstance(value, dict):
            raise DepthboundError(f"{name}: train takes one value, not {value!r}")
    grid = validated(
        Grid, {name: np.asarray(value).item() for name, value in axes.items()}, "train"
    )
    return resolve(
        {"dataset": "inputs"} | {k: value for k, (value,) in grid.given.items()}, data, own
    )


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

    `activation` may also be an `Activation`, and `terminal` a `Loss`.
    By default the inputs are standardised if any lies outside [-5, 5], and else used as they are.
    By default `task` is regression for labels that look like a measured quantity.
    """
    points, names = matrix(inputs, "inputs"), _column_names(inputs)
    given, classes = labels_and_classes(labels, len(points), task)
    labelling = Labelling(classes) if len(classes) else Labelling.standardising(given)
    data, encoded = Dimensions(points.shape[1], len(classes), len(points)), labelling.encode(given)
    case = _case(data, {"depth": depth, **axes})
    if standardise is None:
        standardise = bool(np.abs(points).max() > LARGEST_RAW_INPUT)
    scaling = Scaling.standardising(points) if standardise else Scaling.identity(data.features)
    posed = pose(case, Samples(scaling.apply(points), encoded), data.classes)
    solution = solve(posed.problem, case.solver, case.effort, case.search_seed)
    facts = Facts(names or unnamed(data.features), labelling, Encoding.only_scaling(scaling))
    predictor = Predictor(solution.net, posed.task, facts, has_names=bool(names))
    return Fit(predictor, posed.problem, encoded, solution)


def depth_bounds(fit: Fit, **settings: Any) -> DepthBounds:
    """Every bound and depth of a fit. `settings` are those under `bounds:` in a config."""
    config = validated(BoundsConfig, settings, "depth_bounds")
    metrics = config.metrics_for(fit.problem.cost)
    bounds = summarise(
        fit.problem,
        fit.net,
        fit.predictor.task,
        fit.labels,
        None,
        metrics,
        config.epsilon,
        config.accuracy,
        feasible=fit.status != Status.INFEASIBLE,
    )
    if not config.robustness:
        return bounds
    features = len(fit.predictor.facts.features)
    nearby = nearby_of(fit.problem, fit.net, features, metrics, config.epsilon)
    return RobustBounds(**vars(bounds), **vars(nearby))
