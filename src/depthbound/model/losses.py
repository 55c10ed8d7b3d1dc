"""One record per loss. NumPy, CasADi and the Numba kernels all evaluate these formulas.

A loss gives each sample an error e at each layer, scaled so that ‖e‖₂ < δ means a correct class.
"""

from collections.abc import Callable
from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np

DELTA = 1.0  # δ
MARGIN = (0.9 * DELTA) ** 2
# α. Without it no finite state has zero cross-entropy, and there is no turnpike. With much more, a
# linear model is punished for its surest rows, and loses to deep nets on a linear truth.
SMOOTHING = 0.002


class Error(NamedTuple):
    """How outputs are compared with targets."""

    class_targets: Callable[[int], np.ndarray]  # a row for each class
    # ‖e‖² from `math`, outputs and targets, indexed by coordinate. It also writes ∂‖e‖²/∂y.
    squared: Callable[[Any, Any, Any, Any], Any]
    is_difference: bool  # whether e is the vector y - ȳ, and not a single number

    def entries(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """e, shaped (samples, entries)."""
        if self.is_difference:
            return outputs - targets
        squared = self.squared(np, outputs.T, targets.T, [0] * targets.shape[-1])
        return np.sqrt(np.maximum(squared, 0)).T[..., None]


def _points_two_apart(classes: int) -> np.ndarray:
    return np.array([[1.0], [-1.0]]) if classes == 2 else sqrt(2) * np.eye(classes)


def _squared_difference(math: Any, outputs: Any, targets: Any, slopes: Any) -> Any:
    squared = 0 * targets[0]
    for i in range(len(targets)):
        error = outputs[i] - targets[i]
        squared, slopes[i] = squared + error * error, 2 * error
    return squared


def _smoothed_labels(classes: int) -> np.ndarray:
    return (1 - SMOOTHING) * np.eye(classes) + SMOOTHING / classes


def _divergence(math: Any, outputs: Any, targets: Any, slopes: Any) -> Any:
    """KL(t ‖ softmax y)/κ, where κ is the least divergence of any wrong prediction."""
    classes = len(targets)
    other = SMOOTHING / classes
    own = 1 - SMOOTHING + other
    negentropy = own * log(own) + (classes - 1) * other * log(other)
    kappa = own * log(own) + other * log(other) - (own + other) * log((own + other) / 2)

    largest = outputs[0]
    for i in range(1, classes):
        largest = math.fmax(largest, outputs[i])
    mass = agreement = 0 * targets[0]
    for i in range(classes):
        slopes[i] = math.exp(outputs[i] - largest)
        mass, agreement = mass + slopes[i], agreement + targets[i] * (outputs[i] - largest)
    inverse = 1 / mass
    for i in range(classes):
        slopes[i] = (slopes[i] * inverse - targets[i]) * (1 / kappa)
    return (negentropy + math.log(mass) - agreement) * (1 / kappa)


DIFFERENCE = Error(_points_two_apart, _squared_difference, is_difference=True)
DIVERGENCE = Error(_smoothed_labels, _divergence, is_difference=False)


class Loss(NamedTuple):
    """A sample's loss, as a function of the size of its error. `math` is as for an activation."""

    value: Callable[[Any, Any], Any] = lambda math, size: size
    slope: Callable[[Any, Any], Any] = lambda math, size: 1.0
    error: Error = DIFFERENCE
    is_absolute: bool = False  # the size is ‖e‖₁, and not ‖e‖²
    is_constraint: bool = False  # e = 0 must hold, so J leaves the loss out
    targets: Callable[[int], Any] | None = None  # x̄: for a number of classes, a row for each

    @property
    def is_smooth(self) -> bool:
        return not (self.is_absolute or self.is_constraint)

    def of(self, errors: np.ndarray) -> np.ndarray:
        """Each sample's loss."""
        return self.value(np, (np.abs(errors) if self.is_absolute else errors**2).sum(axis=-1))


LOSSES = {
    "squared": Loss(),
    "margin": Loss(
        value=lambda math, size: math.fmax(size - MARGIN, 0) ** 2,
        slope=lambda math, size: 2 * math.fmax(size - MARGIN, 0),
    ),
    "cross_entropy": Loss(error=DIVERGENCE),
    "absolute": Loss(is_absolute=True),
    "exact": Loss(is_constraint=True),
}


def risk(errors: np.ndarray) -> np.ndarray:
    """The share of samples whose error is δ or more."""
    return (np.einsum("...i,...i", errors, errors) >= DELTA**2).mean(axis=-1)
