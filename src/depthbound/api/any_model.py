"""The depth that unseen rows support, for any model in scikit-learn's style."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.utils import _safe_indexing, get_tags  # both are public

from depthbound.analysis.choice import has_failed
from depthbound.analysis.predictions import Predictions
from depthbound.analysis.scores import Score, Scoring
from depthbound.api import choosing
from depthbound.data import oddities
from depthbound.data.labels import TaskName, labels_and_classes
from depthbound.errors import DepthboundError

ATTEMPTS = 3  # at the final model
LEAST_PROBABILITY = 1e-6  # where a model says zero, as a tree may


@dataclass(frozen=True, repr=False)
class DepthChoice(choosing.Chosen):
    model: Any  # of that depth, fitted on all rows


@dataclass(frozen=True)
class _Job:
    make_model: Callable[[int], Any]
    inputs: Any
    labels: Any
    classes: np.ndarray

    def fitted(self, depth: int, rows: np.ndarray) -> Any:
        model = self.make_model(depth)
        model.fit(_safe_indexing(self.inputs, rows), _safe_indexing(self.labels, rows))
        return model

    def said(self, model: Any, rows: np.ndarray) -> np.ndarray:
        """The model's logits on these rows.

        Without probabilities, its classes or values instead.
        """
        inputs = _safe_indexing(self.inputs, rows)
        if not len(self.classes):
            return np.asarray(model.predict(inputs), float).reshape(len(rows))
        if not hasattr(model, "predict_proba"):
            return np.searchsorted(
                self.classes, np.asarray(model.predict(inputs)).reshape(len(rows))
            )
        shares = np.zeros((len(rows), len(self.classes)))
        known = np.searchsorted(self.classes, getattr(model, "classes_", self.classes))
        shares[:, known] = model.predict_proba(inputs)  # a fold may lack a rare class
        return np.log(shares + LEAST_PROBABILITY)

    def validate(self, depth: int, training: np.ndarray, held: np.ndarray) -> np.ndarray:
        said = self.said(self.fitted(depth, training), held)
        if not np.isfinite(said).all():
            raise DepthboundError(f"the model of depth {depth} predicts NaN or infinity")
        return said


def _task_of(model: Any) -> TaskName | None:
    """The task that the model declares, or None if it has to be guessed from the labels."""
    kind = get_tags(model).estimator_type if hasattr(model, "__sklearn_tags__") else None
    return (
        "classification" if kind == "classifier" else "regression" if kind == "regressor" else None
    )


def _copies(inputs: Any, rows: int) -> np.ndarray:
    if isinstance(inputs, pd.DataFrame):
        inputs = np.column_stack([pd.factorize(column)[0] for _, column in inputs.items()])
    is_dense = isinstance(inputs, np.ndarray) and inputs.dtype.kind in "biuf"
    return oddities.originals(inputs.reshape(rows, -1)) if is_dense else np.arange(rows)


def _final(job: _Job, depth: int, run: Predictions, validated: np.ndarray) -> Any:
    loss = Scoring.of(None, bool(run.classes)).for_runs([run]).decisive.loss
    for _ in range(ATTEMPTS):
        model = job.fitted(depth, np.arange(len(job.labels)))
        own = loss(run.calibrated(job.said(model, validated)))
        if not has_failed(own, loss(run), loss(run.of_a_constant())):
            return model
    raise DepthboundError(
        f"the final model of depth {depth} failed to train {ATTEMPTS} times: on rows that it had "
        "seen, it did far worse than the folds' models, which had not"
    )


def choose_depth(
    make_model: Callable[[int], Any],
    inputs: Any,
    labels: Any,
    depths: Iterable[int] = range(1, 7),
    *,
    groups: Any = None,
    cv: Any = None,
    scoring: str | Score | None = None,
    task: TaskName | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> DepthChoice:
    """Validate `make_model(depth)` on folds, and fit the least depth that is as good as the best.

    Each fit is one job of joblib's. The model gets `inputs` and `labels` as they are given.
    """
    candidates = pd.Index(sorted(set(depths)), name="depth")
    if candidates.empty or candidates.dtype.kind != "i":
        raise DepthboundError(f"depths should be one or more whole numbers, not {list(candidates)}")
    if not callable(make_model) or hasattr(make_model, "fit"):
        raise DepthboundError("make_model should be a function from a depth to a new model")
    task = task or _task_of(make_model(int(candidates[0])))
    count = inputs.shape[0] if hasattr(inputs, "shape") else len(inputs)
    encoded, classes = labels_and_classes(np.squeeze(np.asarray(labels)), count, task)
    judged_by = Scoring.of(scoring, len(classes) > 0)
    choosing.warn_of_indexes(inputs, labels)
    choosing.warn_of_ties(inputs, groups, cv)
    ties = choosing.ties_of(_copies(inputs, count), groups, cv)
    folds = choosing.folds_of(encoded, ties, cv, random_state)
    rows = Predictions.on_folds([held for _, held in folds], encoded, len(classes), ties.units)
    job = _Job(make_model, inputs, labels, classes)
    fits = (delayed(job.validate)(depth, *fold) for depth in candidates for fold in folds)
    said = iter(Parallel(n_jobs, verbose=10 if verbose else 0)(fits))
    runs = {d: rows.calibrated(np.concatenate(list(islice(said, len(folds))))) for d in candidates}
    chosen = choosing.choose(runs.values(), candidates, judged_by, verbose=False)
    held = np.concatenate([held for _, held in folds])
    return DepthChoice(**vars(chosen), model=_final(job, chosen.depth, runs[chosen.depth], held))
