"""Labelled points, and stratified choices among them."""

from typing import NamedTuple

import numpy as np


class Samples(NamedTuple):
    inputs: np.ndarray  # (samples, features)
    labels: np.ndarray  # (samples,): indexes into the sorted class names

    def take(self, rows: np.ndarray) -> "Samples":
        return Samples(self.inputs[rows], self.labels[rows])


class Scaling(NamedTuple):
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def standardising(cls, inputs: np.ndarray) -> "Scaling":
        varies = np.ptp(inputs, axis=0) > 0
        return cls(inputs.mean(axis=0), np.where(varies, inputs.std(axis=0), 1.0))

    @classmethod
    def identity(cls, features: int) -> "Scaling":
        return cls(np.zeros(features), np.ones(features))

    def apply(self, inputs: np.ndarray) -> np.ndarray:
        return (inputs - self.mean) / self.scale


def choose(labels: np.ndarray, counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A mask of `counts[k]` random rows of each class k."""
    chosen = np.zeros(len(labels), bool)
    for label, count in enumerate(counts):
        chosen[random.permutation(np.flatnonzero(labels == label))[:count]] = True
    return chosen


def subsample(samples: Samples, size: int, random: np.random.Generator) -> Samples:
    """`size` rows with the classes in proportion, and at least one of each."""
    available = np.bincount(samples.labels)
    quotas = (available - 1) * (size - len(available)) / max(available.sum() - len(available), 1)
    counts = 1 + quotas.astype(int)
    counts[np.argsort(counts - quotas, kind="stable")[: size - counts.sum()]] += 1
    return samples.take(choose(samples.labels, counts, random))


def conflicts(samples: Samples) -> list[list[int]]:
    """The groups of rows that have equal inputs but different labels."""
    _, group = np.unique(samples.inputs + 0.0, axis=0, return_inverse=True)
    some_label = np.empty(group.max() + 1, int)
    some_label[group] = samples.labels
    groups: dict[int, list[int]] = {}
    for row in np.flatnonzero(np.isin(group, group[some_label[group] != samples.labels])):
        groups.setdefault(group[row], []).append(int(row))
    return list(groups.values())
