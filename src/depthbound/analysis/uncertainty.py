"""How far a score may be from the truth, by a jackknife over blocks of independent rows."""

from math import exp, isfinite, nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from depthbound.analysis.predictions import Predictions
from depthbound.analysis.scores import Score

BLOCKS = 50


class Loss(NamedTuple):
    """A score's distance from a perfect one, or the difference of two such on the same rows."""

    value: float
    without_block: np.ndarray  # that value with each block left out
    by_fold: np.ndarray

    @classmethod
    def of(cls, score: Score, run: Predictions) -> "Loss":
        def on(rows: np.ndarray) -> float:
            return score.loss(run._replace(weights=run.weights * rows))

        blocks = np.unique(run.units, return_inverse=True)[1] % BLOCKS
        without_block = [on(blocks != block) for block in np.unique(blocks)]
        by_fold = [on(run.folds == fold) for fold in np.unique(run.folds)]
        return cls(score.loss(run), np.array(without_block), np.array(by_fold))

    def minus(self, other: "Loss") -> "Loss":
        return Loss._make(own - others for own, others in zip(self, other))  # type: ignore[operator]

    @property
    def error(self) -> float:
        """The standard error. Several folds' nets show the noise of training too."""
        if (blocks := len(self.without_block)) < 2:
            return nan
        of_rows = sqrt((blocks - 1) * self.without_block.var())
        folds = self.by_fold[np.isfinite(self.by_fold)]
        return max(of_rows, folds.std(ddof=1) / sqrt(len(folds))) if len(folds) > 1 else of_rows

    @property
    def grain(self) -> float:
        """The most that one block of rows adds to the loss."""
        return float((self.value - self.without_block).max(initial=0))

    def quantile(self, level: float) -> float:
        """Of Student's distribution and not the normal one, since the blocks may be few."""
        return float(stdtrit(len(self.without_block) - 1, level))


def _effective_rows(score: Score, run: Predictions, loss: Loss) -> float:
    """How many independent rows of equal weight would be as informative."""
    weights = run.weights
    if score.weighs_classes_alike:
        totals = np.bincount(run.labels, weights)
        weights = weights / np.where(totals, totals, 1)[run.labels]
    rows = weights.sum() ** 2 / (weights @ weights)  # Kish's
    if score.is_share and loss.error > 1e-12:
        return min(rows, loss.value * (1 - loss.value) / loss.error**2)
    return min(rows, len(np.unique(run.units)))


def interval(score: Score, run: Predictions) -> tuple[float, float]:
    """The score's 95% interval: Wilson's for a share, and else one in the logarithm of the loss."""
    loss = Loss.of(score, run)
    if not isfinite(loss.value + loss.error):
        return nan, nan
    quantile = loss.quantile(0.975)
    if score.is_share:
        prior = quantile**2 / _effective_rows(score, run, loss)
        half = sqrt(prior * max(loss.value * (1 - loss.value), 0) + prior**2 / 4)
        least, most = ((loss.value + prior / 2 + side * half) / (1 + prior) for side in (-1, 1))
    else:
        factor = exp(min(quantile * loss.error / (loss.value or 1), 50))
        least, most = loss.value / factor, loss.value * factor
    return (score.perfect - most, score.perfect - least) if score.perfect else (least, most)


def largest_gain(score: Score, run: Predictions, rivals: list[Predictions]) -> float:
    """A 95% upper limit on what any of the rivals gains over `run`.

    It is passed only if the limit of the truly best rival is, so their number needs no correction.
    Where no row differs the standard error is zero. So two rows' worth is added to it, which
    gives about the rule of three.
    """
    own = Loss.of(score, run)
    if not rivals or not isfinite(own.value + own.error):
        return nan
    unseen = 2 * (1 if score.is_share else own.value) / _effective_rows(score, run, own)
    gains = [own.minus(Loss.of(score, rival)) for rival in rivals]
    return max(gain.value + gain.quantile(0.95) * np.hypot(gain.error, unseen) for gain in gains)
