"""Choose among candidates by their errors on the same unseen rows."""

from collections.abc import Sequence
from math import nan, sqrt
from typing import NamedTuple

import numpy as np

ONE_SIDED, TWO_SIDED = 1.64, 1.96  # standard errors, for 95% confidence
NEGLIGIBLE = 0.002  # of a score


class Predictions(NamedTuple):
    """Indexes of classes, or real values."""

    predicted: np.ndarray
    labels: np.ndarray
    has_classes: bool
    weights: np.ndarray | None = None  # of the rows of classes, with a mean of one

    @property
    def errors(self) -> np.ndarray:
        """One for each row. The score, the accuracy or R², is one minus their mean."""
        if self.has_classes:
            return (self.predicted != self.labels) * (1.0 if self.weights is None else self.weights)
        return (self.predicted - self.labels) ** 2 / (self.labels.var() or 1.0)

    @property
    def score(self) -> float:
        return float(1 - self.errors.mean()) if len(self.labels) else nan

    @property
    def interval(self) -> tuple[float, float]:
        """The score's 95% interval: Wilson's for an accuracy, and the delta method's for R²."""
        rows, score = len(self.labels), self.score
        if rows < 2:
            return nan, nan
        if self.has_classes:
            spread = 1.0 if self.weights is None else float(np.mean(self.weights**2))
            prior = TWO_SIDED**2 * spread / rows  # Kish's effective number of rows
            centre = (score + prior / 2) / (1 + prior)
            half = sqrt(prior * score * (1 - score) + prior**2 / 4) / (1 + prior)
            return centre - half, centre + half
        about_mean = self._replace(predicted=self.labels.mean()).errors
        half = TWO_SIDED * float(standard_error(self.errors - (1 - score) * about_mean))
        return score - half, min(1.0, score + half)

    def recalls(self, classes: int) -> np.ndarray:
        """The share of each class's rows that are found, or NaN where it has none."""
        labels = self.labels.astype(int)
        rows = np.bincount(labels, minlength=classes)
        return np.bincount(labels, self.predicted == labels, classes) / np.where(rows, rows, nan)


def standard_error(values: np.ndarray) -> np.ndarray:
    """Of the mean along the last axis."""
    return values.std(axis=-1) / sqrt(max(values.shape[-1] - 1, 1))


class Gaps(NamedTuple):
    """How far each candidate's score lies below one of theirs, from differences row by row."""

    size: np.ndarray
    error: np.ndarray
    grain: np.ndarray  # the most that one row adds to it

    @classmethod
    def below(cls, reference: int, errors: Sequence[np.ndarray]) -> "Gaps":
        """`errors` has a (candidates, rows) array for each seed.

        Seeds share their rows, so more of them do not shrink the standard error.
        """
        differences = [each - each[reference] for each in errors]
        return cls(
            np.mean([each.mean(axis=1) for each in differences], axis=0),
            np.mean([standard_error(each) for each in differences], axis=0),
            np.mean([each.max(axis=1).clip(0) / each.shape[1] for each in differences], axis=0),
        )

    @property
    def is_clear(self) -> np.ndarray:
        """One row is discounted, as in McNemar's test: three lucky rows would else suffice."""
        return (self.size - self.grain > ONE_SIDED * self.error) & (self.size > NEGLIGIBLE)


def best_of(errors: Sequence[np.ndarray]) -> int:
    return int(Gaps.below(0, errors).size.argmin())


def choose(errors: Sequence[np.ndarray]) -> int:
    """The first candidate that is not clearly worse than the best. List the cheapest first."""
    return int(Gaps.below(best_of(errors), errors).is_clear.argmin())


def largest_gain(chosen: int, others: np.ndarray, errors: Sequence[np.ndarray]) -> float:
    """What any of the `others` may gain over the chosen one, as a 95% upper limit."""
    gaps = Gaps.below(chosen, errors)
    return float((ONE_SIDED * gaps.error - gaps.size)[others].max(initial=0))
