"""Split rows into those that train a net and those that judge it.

A stratum is a class, or all rows where labels are real values.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

FOLDS = 5
VALIDATION_ROWS = 2000  # about which more folds no longer pay
LATEST_SHARE = 0.5  # of the rows, the most that are validated on where time runs
PERIODS = 50  # into which time is cut. Rows of one are not independent.
CROSSING_SHARE = 1 / 3  # of the subjects with rows before and after a cut, those that are held


class Split(NamedTuple):
    """Two masks, or two arrays of indexes. A row may be in neither."""

    training: np.ndarray
    held: np.ndarray


class Ties(NamedTuple):
    """What makes rows depend on each other. Each array has an entry for each row."""

    copies: np.ndarray  # equal for a row and its copies
    subjects: np.ndarray | None = None
    times: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Ties":
        return Ties._make(None if each is None else each[rows] for each in self)

    @property
    def is_plain(self) -> bool:
        return self.subjects is None and self.times is None

    @property
    def units(self) -> np.ndarray:
        """Rows in different units count as independent."""
        if self.subjects is not None:
            return self.subjects
        return self.copies if self.times is None else (PERIODS * _by_time(self.times)).astype(int)


def _strata(labels: np.ndarray) -> np.ndarray:
    if labels.dtype.kind == "i":
        return np.unique(labels, return_inverse=True)[1]
    return np.zeros(len(labels), int)


def _choose(strata: np.ndarray, counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A mask of `counts[k]` random rows of each stratum k."""
    chosen = np.zeros(len(strata), bool)
    for stratum, count in enumerate(counts):
        chosen[random.permutation(np.flatnonzero(strata == stratum))[:count]] = True
    return chosen


def subsample(labels: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """A mask of `size` rows with the classes in proportion, and at least one of each."""
    available = np.bincount(strata := _strata(labels))
    quotas = (available - 1) * (size - len(available)) / max(available.sum() - len(available), 1)
    counts = 1 + quotas.astype(int)
    counts[np.argsort(counts - quotas, kind="stable")[: size - counts.sum()]] += 1
    return _choose(strata, counts, random)


def _firsts(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key's first row, in the order of the rows, and each row's place among those."""
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.sort(firsts), np.argsort(np.argsort(firsts))[inverse]


def _by_time(times: np.ndarray) -> np.ndarray:
    """For each row, the share of the rows that are earlier."""
    return np.searchsorted(np.sort(times), times) / len(times)


def _by_subject(
    labels: np.ndarray, subjects: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """A place from 0 to 1 for each subject's rows. Each class is spread evenly over the places."""
    firsts, subject = _firsts(subjects)
    strata, sizes = _strata(labels)[firsts], np.bincount(subject)
    spread = np.empty(len(firsts))
    for stratum in np.unique(strata):
        own = random.permutation(np.flatnonzero(strata == stratum))
        spread[own] = (np.arange(len(own)) + 0.5) / len(own)
    order = np.lexsort([random.random(len(firsts)), spread])
    places = np.empty(len(firsts))
    places[order] = (sizes[order].cumsum() - sizes[order] / 2) / len(labels)
    return places[subject]


def _cuts(
    labels: np.ndarray, ties: Ties, edges: np.ndarray, random: np.random.Generator
) -> list[Split]:
    """Give each row a place from 0 to 1, and hold the rows between each two edges."""
    by_subject = None if ties.subjects is None else _by_subject(labels, ties.subjects, random)
    places = by_subject if ties.times is None else _by_time(ties.times)
    splits = []
    for low, high in pairwise(edges):
        held = (low <= places) & (places < high)
        training = ~held if ties.times is None else places < low
        if ties.times is not None and ties.subjects is not None and by_subject is not None:
            is_new = ~np.isin(ties.subjects, ties.subjects[training])
            held &= is_new | (by_subject >= 1 - CROSSING_SHARE)
            training &= ~np.isin(ties.subjects, ties.subjects[held])
        splits.append(Split(training, held & ~np.isin(ties.copies, ties.copies[training])))
    return splits


def held_out(labels: np.ndarray, share: float, ties: Ties) -> Split:
    """The training and the test rows. Without ties, each class keeps a training row."""
    random = np.random.default_rng(0)
    if not ties.is_plain:
        return _cuts(labels, ties, np.array([1 - share, 1]), random)[0]
    sizes = np.bincount(strata := _strata(labels))
    drawn = _choose(strata, np.minimum(np.round(share * sizes).astype(int), sizes - 1), random)
    firsts, original = _firsts(ties.copies)
    return Split(~drawn[firsts][original], drawn[firsts][original])


def fold_count(rows: int) -> int:
    """How many of the five folds are used."""
    return min(rows, max(1, min(FOLDS, round(FOLDS * VALIDATION_ROWS / rows))))


def folds(
    labels: np.ndarray, ties: Ties, random: np.random.Generator, count: int | None = None
) -> list[Split]:
    """All of `count` folds.

    By default only as many of five as are worth their time. Each has rows on both sides.
    """
    parts, used = count or FOLDS, count or fold_count(len(labels))
    if ties.is_plain:
        firsts, original = _firsts(ties.copies)
        dealt = np.empty(len(firsts), int)
        dealt[np.lexsort([random.random(len(firsts)), _strata(labels)[firsts]])] = range(len(dealt))
        fold_of = dealt[original] % parts
        splits = [Split(fold_of != fold, fold_of == fold) for fold in range(used)]
    else:
        share = used / parts if ties.times is None else min(used / parts, LATEST_SHARE)
        splits = _cuts(labels, ties, np.linspace(1 - share, 1, used + 1), random)
    return [split for split in splits if split.training.any() and split.held.any()]
