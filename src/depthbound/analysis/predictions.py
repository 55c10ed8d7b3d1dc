"""What a candidate says of rows that it has not seen, beside the truth."""

from math import inf, nan
from typing import NamedTuple

import numpy as np

COLDEST, HOTTEST = 0.01, 100.0  # temperatures
CLOSE_CALLS = 0.02  # the share of the rows with the smallest margins


class Predictions(NamedTuple):
    """Each array has an entry for each row."""

    labels: np.ndarray  # indexes of classes, or real values
    predicted: np.ndarray  # likewise
    probabilities: np.ndarray | None  # (rows, classes), if the candidate gives any
    weights: np.ndarray
    units: np.ndarray  # equal for rows that are not independent, such as one subject's
    folds: np.ndarray  # equal for rows that one net predicted
    classes: int  # 0 for real values

    @classmethod
    def constant(
        cls,
        labels: np.ndarray,
        classes: int,
        weights: np.ndarray | None = None,
        units: np.ndarray | None = None,
        folds: np.ndarray | None = None,
    ) -> "Predictions":
        """The predictions of the best constant.

        By default the rows are independent, and weigh the same.
        """
        rows = len(labels)
        return cls(
            labels.astype(int) if classes else labels,
            labels,
            None,
            np.ones(rows) if weights is None else weights,
            np.arange(rows) if units is None else units,
            np.zeros(rows) if folds is None else folds,
            classes,
        ).of_a_constant()

    @classmethod
    def on_folds(
        cls,
        folds: list[np.ndarray],
        labels: np.ndarray,
        classes: int,
        units: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> "Predictions":
        """The predictions of the best constant, for the rows of one fold after another."""
        rows, fold = np.concatenate(folds), np.repeat(range(len(folds)), list(map(len, folds)))
        own_weights = None if weights is None else weights[rows]
        return cls.constant(labels[rows], classes, own_weights, units[rows], fold)

    def of_a_constant(self) -> "Predictions":
        rows, shares = len(self.labels), self.weights / self.weights.sum()
        if not self.classes:
            return self.saying(np.full(rows, self.labels @ shares))
        return self.saying(np.tile(np.bincount(self.labels, shares, self.classes), (rows, 1)))

    def saying(self, said: np.ndarray) -> "Predictions":
        """The same rows, with a prediction for each or with a row of probabilities."""
        if said.ndim == 1:
            return self._replace(predicted=said, probabilities=None)
        return self._replace(predicted=said.argmax(axis=1), probabilities=said)

    def calibrated(self, said: np.ndarray) -> "Predictions":
        """The same rows, with a prediction for each or with a row of logits."""
        return self.saying(said if said.ndim == 1 else softmax(said / self.temperature(said)))

    def temperature(self, logits: np.ndarray) -> float:
        """The divisor of the logits with the least log loss. NaN if they are plain predictions.

        Where all rows are right it would be zero. So one more row counts as wrong, by the margin of
        a close call. Doubting every row, as Platt does, would punish a linear model's wide margins.
        """
        if logits.ndim == 1:
            return nan
        own, (second, first) = (
            logits[np.arange(len(logits)), self.labels],
            np.sort(logits)[:, -2:].T,
        )
        doubt = self.weights.mean() * np.quantile(first - second, CLOSE_CALLS)
        low, factor, high = 1 / HOTTEST, 1.0, 1 / COLDEST
        for _ in range(30):  # Newton's method on a convex function, within a shrinking bracket
            shares = softmax(factor * logits)
            mean = np.einsum("ij,ij->i", shares, logits)
            slope = self.weights @ (mean - own) + doubt
            curvature = self.weights @ (np.einsum("ij,ij,ij->i", shares, logits, logits) - mean**2)
            low, high = (low, factor) if slope > 0 else (factor, high)
            step = slope / curvature if curvature > 0 else inf
            if abs(step) < 1e-3 * factor or high < 1.001 * low:
                break
            factor = factor - step if low < factor - step < high else (low * high) ** 0.5
        return 1 / factor

    def decoded(self, mean: float, scale: float) -> "Predictions":
        """With standardised values in their own units again."""
        if self.classes:
            return self
        return self._replace(
            labels=self.labels * scale + mean, predicted=self.predicted * scale + mean
        )

    def recalls(self) -> np.ndarray:
        """The share of each class's rows that are found, or NaN where it has none."""
        found = np.bincount(
            self.labels, self.weights * (self.predicted == self.labels), self.classes
        )
        rows = np.bincount(self.labels, self.weights, self.classes)
        return found / np.where(rows, rows, nan)


def softmax(logits: np.ndarray) -> np.ndarray:
    by_class = np.array(logits.T, order="C")  # a short last axis is slow to reduce
    by_class -= by_class.max(axis=0)
    np.exp(by_class, out=by_class)
    return (by_class / by_class.sum(axis=0)).T
