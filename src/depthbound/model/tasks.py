"""Class targets, and how well states match them."""

import numpy as np

DELTA = 1.0  # δ, half the distance between any two targets


def least_width(features: int, classes: int) -> int:
    return max(features, classes if classes > 2 else 1)


def class_targets(classes: int, width: int) -> np.ndarray:
    """One row per class: ±e_1 for two classes, √2·e_k for more."""
    if classes == 2:
        return np.outer([1.0, -1.0], np.eye(1, width))
    return np.sqrt(2) * np.eye(classes, width)


def classify(states: np.ndarray, classes: int) -> np.ndarray:
    """The index of each state's nearest target."""
    if classes == 2:
        return (states[..., 0] < 0).astype(int)
    return states[..., :classes].argmax(axis=-1)


def accuracy(states: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """The share of samples whose nearest target is their own."""
    return (classify(states, classes) == labels).mean(axis=-1)


def risk(errors: np.ndarray) -> np.ndarray:
    """The share of samples at distance δ or more from their target, given x - x̄."""
    return (np.einsum("...i,...i", errors, errors) >= DELTA**2).mean(axis=-1)
