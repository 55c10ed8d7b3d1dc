"""Labelled points, their scaling, and the checks on those that a program passes in."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from depthbound import limits
from depthbound.errors import DepthboundError

ROUNDING = 1e-13  # differences below this share of a value are what arithmetic leaves behind


class Samples(NamedTuple):
    inputs: np.ndarray  # (samples, features)
    labels: np.ndarray  # (samples,): indexes of classes, or standardised values

    def take(self, rows: np.ndarray | slice) -> "Samples":
        return Samples(self.inputs[rows], self.labels[rows])


def is_constant(inputs: np.ndarray) -> np.ndarray:
    """For each column, whether it varies by rounding at most."""
    low, high = inputs.min(axis=0), inputs.max(axis=0)
    size = np.maximum(-low, high)
    constant, tiny = high - low <= ROUNDING * size, size < ROUNDING
    # What is left of 0.1 + 0.2 - 0.3 has few bits, unlike a measurement in tiny units.
    constant[tiny] |= (inputs[:, tiny] * 2.0**70 % 1 == 0).all(axis=0)
    return constant


class Scaling(NamedTuple):
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def standardising(cls, inputs: np.ndarray) -> "Scaling":
        deviations = inputs.std(axis=0)
        is_flat = is_constant(inputs) | (deviations == 0)
        return cls(inputs.mean(axis=0), np.where(is_flat, 1.0, deviations))

    @classmethod
    def identity(cls, features: int) -> "Scaling":
        return cls(np.zeros(features), np.ones(features))

    def apply(self, inputs: np.ndarray) -> np.ndarray:
        return (inputs - self.mean) / self.scale


def numbers(values: ArrayLike, name: str) -> np.ndarray:
    if hasattr(values, "detach"):  # a tensor, on any device, in any precision, or with a gradient
        values = values.detach().cpu().double()
    try:
        array = np.asarray(values).astype(float, order="C")
    except (TypeError, ValueError, RuntimeError) as error:  # the last is PyTorch's
        raise DepthboundError(f"{name} should be numbers: {error}") from None
    for index in np.argwhere(~(np.abs(array) <= limits.VALUE))[:1]:
        raise DepthboundError(
            f"{name}{index.tolist()} is {array[tuple(index)]}, not a finite number of size "
            f"{limits.VALUE:g} or less"
        )
    return array


def matrix(values: ArrayLike, name: str) -> np.ndarray:
    array = numbers(values, name)
    if array.ndim != 2 or not array.size:
        raise DepthboundError(f"{name} should be shaped (samples, features), not {array.shape}")
    if len(array) > limits.SAMPLES:
        raise DepthboundError(f"{name} has {len(array):,} rows; the limit is {limits.SAMPLES:,}")
    return array
