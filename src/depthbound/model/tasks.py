"""What a net is asked for: a class, or a real value."""

from typing import Any, NamedTuple

import numpy as np

from depthbound.model.losses import Error


class Classification(NamedTuple):
    """Labels are indexes of classes."""

    class_targets: np.ndarray  # (classes, outputs)

    @property
    def outputs(self) -> int:
        return self.class_targets.shape[1]

    def targets(self, labels: np.ndarray) -> np.ndarray:
        return self.class_targets[labels]

    def predict(self, outputs: np.ndarray) -> np.ndarray:
        """The nearest target, which is the best aligned one, since all are equally long."""
        if self.outputs == 1:  # the targets are 1 and -1, and argmax is slow over so short an axis
            return (outputs[..., 0] < 0).astype(int)
        return (outputs[..., : self.outputs] @ self.class_targets.T).argmax(axis=-1)

    def score(self, predictions: np.ndarray, labels: np.ndarray) -> Any:
        """The accuracy, along the last axis."""
        return np.mean(predictions == labels, axis=-1)


class Regression(NamedTuple):
    """Labels are standardised values."""

    outputs: int = 1

    def targets(self, labels: np.ndarray) -> np.ndarray:
        return labels[..., None]

    def predict(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[..., 0]

    def score(self, predictions: np.ndarray, labels: np.ndarray) -> Any:
        """R² along the last axis, or NaN where the labels are all equal."""
        spread = labels.var(axis=-1)
        return 1 - np.mean((predictions - labels) ** 2, axis=-1) / np.where(spread, spread, np.nan)


Task = Classification | Regression


def task_for(classes: int, error: Error) -> Task:
    """No classes mean real values."""
    return Classification(error.class_targets(classes)) if classes else Regression()
