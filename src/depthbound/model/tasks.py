"""What a net is asked for: a class, or a real value."""

from typing import Any, NamedTuple

import numpy as np

from depthbound.errors import DepthboundError
from depthbound.model.losses import DIFFERENCE, Error


def accuracy(predicted: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> Any:
    """Along the last axis."""
    return np.average(predicted == labels, -1, weights)


def r_squared(predicted: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> Any:
    """Along the last axis, or NaN where the labels are all equal."""
    mean = np.average(labels, -1, weights, keepdims=True)
    spread, error = (np.average((each - labels) ** 2, -1, weights) for each in (mean, predicted))
    return 1 - error / np.where(spread > (1e-14 * mean[..., 0]) ** 2, spread, np.nan)


class Classification(NamedTuple):
    """Labels are indexes of classes."""

    class_targets: np.ndarray  # (classes, outputs)
    has_logits: bool = False  # whether the outputs are logits, and else points near the targets

    @property
    def outputs(self) -> int:
        return self.class_targets.shape[1]

    @property
    def has_usual_targets(self) -> bool:
        return np.array_equal(self.class_targets, DIFFERENCE.class_targets(len(self.class_targets)))

    def targets(self, labels: np.ndarray) -> np.ndarray:
        return self.class_targets[labels]

    def said(self, outputs: Any) -> Any:
        """A logit for each class. The nearest target has the largest."""
        if self.has_logits:
            return outputs
        return outputs @ self.class_targets.T - (self.class_targets**2).sum(axis=1) / 2

    def predict(self, outputs: np.ndarray) -> np.ndarray:
        if self.outputs == 1 and self.has_usual_targets:  # argmax is slow over so short an axis
            return (outputs[..., 0] < 0).astype(int)
        return self.said(outputs[..., : self.outputs]).argmax(axis=-1)

    def score(self, predicted: np.ndarray, labels: np.ndarray) -> Any:
        return accuracy(predicted, labels)


class Regression(NamedTuple):
    """Labels are standardised values."""

    outputs: int = 1

    def targets(self, labels: np.ndarray) -> np.ndarray:
        return labels[..., None]

    def predict(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[..., 0]

    def said(self, outputs: np.ndarray) -> np.ndarray:
        return self.predict(outputs)

    def score(self, predicted: np.ndarray, labels: np.ndarray) -> Any:
        return r_squared(predicted, labels)


Task = Classification | Regression


def task_for(classes: int, error: Error) -> Task:
    """No classes mean real values."""
    if not classes:
        return Regression()
    targets = np.asarray(error.class_targets(classes), float)
    if targets.ndim != 2 or len(targets) != classes or not np.isfinite(targets).all():
        raise DepthboundError(
            f"the loss's targets should have a row of finite numbers for each of {classes} "
            f"classes, not the shape {targets.shape}"
        )
    return Classification(targets, has_logits=not error.is_difference)
