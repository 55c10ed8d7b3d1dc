"""Find the first layer of any trained net from which a linear read-out does as well as from any."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from depthbound.analysis.predictions import Predictions
from depthbound.analysis.scores import Score, Scoring
from depthbound.api import choosing
from depthbound.data import oddities
from depthbound.data.labels import Labelling, TaskName, labels_and_classes
from depthbound.data.samples import Scaling, is_constant, matrix
from depthbound.errors import DepthboundError
from depthbound.model.architecture import Architecture
from depthbound.model.costs import StageCost
from depthbound.model.losses import LOSSES
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.model.tasks import task_for
from depthbound.threads import one_thread
from depthbound.training.schedule import BATCH, Schedule
from depthbound.training.validation import Stop, Trial, Validation, Variant, adam_trainer

# A probe is a net of depth 0.
EPOCHS, LEAST_STEPS, RATE, PRIOR = 16, 400, 0.016, 1.0
LEAST_WIDTH = 16


@dataclass(frozen=True, repr=False)
class Audit(choosing.Chosen):
    """`depth` is the index of the chosen layer among the states."""

    weight: np.ndarray  # (outputs, features): the read-out on that layer's own states,
    bias: np.ndarray  # which gives a logit for each class, or the value
    classes: np.ndarray  # sorted; none for real values

    def predict(self, states: ArrayLike) -> np.ndarray:
        """Each row's class or value, from its state at layer `depth`."""
        rows = matrix(states, "states")
        if rows.shape[1] != self.weight.shape[1]:
            raise DepthboundError(
                f"states should have {self.weight.shape[1]} features, not {rows.shape[1]}"
            )
        outputs = rows @ self.weight.T + self.bias
        return self.classes[outputs.argmax(axis=1)] if len(self.classes) else outputs[:, 0]


class _Probes:
    """Linear read-outs of the same rows from different states."""

    def __init__(self, labels: np.ndarray, rows: Predictions, folds: list, seed: int) -> None:
        self._labels, self._folds, self._seed = labels, folds, seed
        self._terminal = "cross_entropy" if rows.classes else "squared"
        self._task = task_for(rows.classes, LOSSES[self._terminal].error)
        schedule = Schedule(max(LEAST_STEPS, EPOCHS * len(labels) // BATCH), RATE, stops_early=True)
        self._validation = Validation(adam_trainer(schedule), self._task, rows)

    def _trial(self, states: np.ndarray, rows: np.ndarray, fold: int) -> tuple[Trial, Scaling]:
        own, labels, outputs = states[rows], self._labels[rows], self._task.outputs
        mean, scale = Scaling.standardising(own)
        scaling = Scaling(mean, np.where(is_constant(own), np.inf, scale))
        shape = Architecture(0, max(LEAST_WIDTH, outputs), head=(own.shape[1], outputs))
        data = scaling.apply(own), self._task.targets(labels)
        problem = Problem(shape, *data, StageCost(r=PRIOR), 1.0, self._terminal)
        return Trial(problem, labels, None, [self._seed, fold]), scaling

    def validate(self, states: np.ndarray) -> Stop:
        folds = []
        for fold, (training, held) in enumerate(self._folds, start=1):
            trial, scaling = self._trial(states, training, fold)
            folds.append((trial, scaling.apply(states[held])))
        return self._validation.stop(folds, [Variant()])

    def final(self, states: np.ndarray, stop: Stop) -> tuple[np.ndarray, np.ndarray]:
        trial, scaling = self._trial(states, np.arange(len(states)), 0)
        seen = trial.problem.inputs[np.concatenate([held for _, held in self._folds])]
        return _one_affine_map(self._validation.final(trial, stop, seen).net, scaling)


def _one_affine_map(net: Net, scaling: Scaling) -> tuple[np.ndarray, np.ndarray]:
    """The scaling, E and P, multiplied out."""
    both = net.readout[:, :-1] @ net.embedding
    weight = both[:, :-1] / scaling.scale
    return weight, both[:, -1] + net.readout[:, -1] - weight @ scaling.mean


def _labels(labels: ArrayLike, rows: int, task: TaskName | None) -> tuple[np.ndarray, Labelling]:
    given, classes = labels_and_classes(labels, rows, task)
    if not task and not len(classes) and not (given % 1).any():
        raise DepthboundError(
            f"the labels are {len(np.unique(given)):,} different whole numbers, which may be ids, "
            "such as those of tokens, or amounts. Pass task='classification' or task='regression'"
        )
    labelling = Labelling(classes) if len(classes) else Labelling.standardising(given)
    return labelling.encode(given), labelling


def audit(
    states: Sequence[ArrayLike],
    labels: ArrayLike,
    *,
    task: TaskName | None = None,
    groups: Any = None,
    cv: Any = None,
    scoring: str | Score | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
    verbose: bool | None = None,
) -> Audit:
    """`states` has a (rows, features) array for each layer, on rows that the net has not seen.

    By default `task` is regression for labels with fractions that look like a measured quantity.
    """
    layers = list(states)
    shapes = [tuple(np.shape(layer)) for layer in layers]
    if not shapes or any(len(shape) != 2 or shape[0] != shapes[0][0] for shape in shapes):
        raise DepthboundError(
            "states should hold one (rows, features) array for each layer, all on the same rows, "
            f"not arrays shaped {shapes[:20]}. Pool any axes of tokens or pixels first"
        )
    encoded, labelling = _labels(labels, shapes[0][0], task)
    judged_by = Scoring.of(scoring, bool(classes := len(labelling.classes)))
    choosing.warn_of_ties(layers[0], groups, cv)

    def states_of(layer: int) -> np.ndarray:
        return matrix(layers[layer], f"states[{layer}]")

    ties = choosing.ties_of(oddities.originals(states_of(len(layers) - 1)), groups, cv)
    folds = choosing.folds_of(encoded, ties, cv, random_state)
    rows = Predictions.on_folds([held for _, held in folds], encoded, classes, ties.units)
    probes, stops = _Probes(encoded, rows, folds, random_state), {}

    def validate(layer: int) -> Predictions:
        stops[layer] = probes.validate(states_of(layer))
        return rows.calibrated(stops[layer].said).decoded(labelling.mean, labelling.scale)

    with one_thread():
        index = pd.RangeIndex(len(layers), name="layer")
        threads = Parallel(n_jobs, require="sharedmem", return_as="generator")
        chosen = choosing.choose(threads(map(delayed(validate), index)), index, judged_by, verbose)
    if not chosen.beats_constant:
        warnings.warn(chosen.verdict, stacklevel=2)
    weight, bias = probes.final(states_of(chosen.depth), stop := stops[chosen.depth])
    factor = 1 / rows.temperature(stop.said) if classes else labelling.scale
    read_out = {"weight": factor * weight, "bias": factor * bias + labelling.mean}
    return Audit(**vars(chosen), **read_out, classes=labelling.classes)
