"""Stratified choices among rows. A stratum is a class, or all rows where labels are real values."""

import numpy as np

FOLDS = 5
VALIDATION_ROWS = 2000  # about which more folds no longer pay


def _strata(labels: np.ndarray) -> np.ndarray:
    return labels if labels.dtype.kind == "i" else np.zeros(len(labels), int)


def _choose(strata: np.ndarray, counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A mask of `counts[k]` random rows of each stratum k."""
    chosen = np.zeros(len(strata), bool)
    for stratum, count in enumerate(counts):
        chosen[random.permutation(np.flatnonzero(strata == stratum))[:count]] = True
    return chosen


def held_out(labels: np.ndarray, share: float) -> np.ndarray:
    """A mask of the test rows. It depends on no feature, and leaves each class a training row."""
    sizes = np.bincount(strata := _strata(labels))
    counts = np.minimum(np.round(share * sizes).astype(int), sizes - 1)
    return _choose(strata, counts, np.random.default_rng(0))


def subsample(labels: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """A mask of `size` rows with the classes in proportion, and at least one of each."""
    available = np.bincount(strata := _strata(labels))
    quotas = (available - 1) * (size - len(available)) / max(available.sum() - len(available), 1)
    counts = 1 + quotas.astype(int)
    counts[np.argsort(counts - quotas, kind="stable")[: size - counts.sum()]] += 1
    return _choose(strata, counts, random)


def fold_count(rows: int) -> int:
    """How many of the five folds are used."""
    return min(rows, max(1, min(FOLDS, round(FOLDS * VALIDATION_ROWS / rows))))


def folds(labels: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """A mask of each used fold's validation rows."""
    dealt = np.empty(len(labels), int)
    dealt[np.lexsort([random.random(len(labels)), _strata(labels)])] = range(len(labels))
    return [dealt % FOLDS == fold for fold in range(fold_count(len(labels)))]
