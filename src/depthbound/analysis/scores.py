"""One record per score. Its interval, and the choice by it, follow from its value alone."""

from collections.abc import Callable
from math import nan, sqrt
from typing import Literal, NamedTuple

import numpy as np

from depthbound.analysis.predictions import Predictions
from depthbound.errors import DepthboundError
from depthbound.model.tasks import accuracy, r_squared

LEAST_PROBABILITY = 1e-15


class Score(NamedTuple):
    """`value` must heed the rows' `weights`. Rows are left out by a weight of zero."""

    label: str
    value: Callable[[Predictions], float]
    needs: Literal["classes", "probabilities", "values"]
    perfect: float = 1.0  # nearer to this is better
    is_share: bool = False  # from 0 to 1
    weighs_classes_alike: bool = False  # so that a rare class limits its precision

    def can_judge(self, run: Predictions) -> bool:
        has = {"classes": run.classes, "probabilities": run.probabilities is not None}
        return bool(has.get(self.needs, not run.classes))

    def of(self, run: Predictions) -> float:
        return float(self.value(run)) if run.weights.any() and self.can_judge(run) else nan

    def loss(self, run: Predictions) -> float:
        return abs(self.of(run) - self.perfect)


def _mean(run: Predictions, by_row: np.ndarray) -> float:
    return run.weights @ by_row / run.weights.sum()


def _log_loss(run: Predictions) -> float:
    assert run.probabilities is not None
    own = run.probabilities[np.arange(len(run.labels)), run.labels]
    return _mean(run, -np.log(np.maximum(own, LEAST_PROBABILITY)))


def _auc(run: Predictions) -> float:
    """With more than two classes, it is the mean AUC of each class against all the others."""
    assert run.probabilities is not None
    areas = []
    for label in range(run.classes if run.classes > 2 else 1):
        ranks = np.unique(run.probabilities[:, label], return_inverse=True)[1]
        own = np.bincount(ranks, run.weights * (run.labels == label))
        others = np.bincount(ranks, run.weights * (run.labels != label))
        if pairs := own.sum() * others.sum():
            areas.append(own @ (others.cumsum() - others / 2) / pairs)
    return float(np.mean(areas)) if areas else nan


def _errors(run: Predictions) -> np.ndarray:
    return run.predicted - run.labels


SCORES = {
    "accuracy": Score(
        "accuracy",
        lambda run: accuracy(run.predicted, run.labels, run.weights),
        "classes",
        is_share=True,
    ),
    "balanced_accuracy": Score(
        "balanced accuracy",
        lambda run: np.nanmean(run.recalls()),
        "classes",
        is_share=True,
        weighs_classes_alike=True,
    ),
    "auc": Score("AUC", _auc, "probabilities", is_share=True, weighs_classes_alike=True),
    "log_loss": Score("log loss", _log_loss, "probabilities", perfect=0),
    "r2": Score("R²", lambda run: r_squared(run.predicted, run.labels, run.weights), "values"),
    "rmse": Score("RMSE", lambda run: sqrt(_mean(run, _errors(run) ** 2)), "values", perfect=0),
    "mae": Score("MAE", lambda run: _mean(run, np.abs(_errors(run))), "values", perfect=0),
}
_AS_IN_SCIKIT_LEARN = {
    "roc_auc": "auc",
    "neg_log_loss": "log_loss",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}


class Scoring(NamedTuple):
    shown: Score  # as `validation_score` and `test_score`
    decisive: Score  # which chooses

    @classmethod
    def of(cls, wanted: str | Score | None, has_classes: bool) -> "Scoring":
        """Log loss sees what accuracy cannot, such as a better risk model for a rare class."""
        if wanted is None:
            shown, decisive = ("accuracy", "log_loss") if has_classes else ("r2", "r2")
            return cls(SCORES[shown], SCORES[decisive])
        fitting = {k: v for k, v in SCORES.items() if (v.needs != "values") == has_classes}
        if isinstance(wanted, str):
            name = wanted.lower().replace(" ", "_").replace("²", "2")
            wanted = fitting.get(_AS_IN_SCIKIT_LEARN.get(name, name), wanted)
        if not isinstance(wanted, Score) or (wanted.needs != "values") != has_classes:
            raise DepthboundError(
                f"scoring: {getattr(wanted, 'label', wanted)!r} is not a score for "
                f"{'classes' if has_classes else 'real values'}. Use one of {', '.join(fitting)}"
            )
        return cls(wanted, wanted)

    def for_runs(self, runs: list[Predictions]) -> "Scoring":
        """Accuracy stands in for a score that needs probabilities, if some run has none."""
        usable = (s if all(map(s.can_judge, runs)) else SCORES["accuracy"] for s in self)
        return Scoring(*usable)
