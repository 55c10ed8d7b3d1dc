"""A table as one kind of head trains on it: its test rows held out, and its encoding fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import ClassVar, NamedTuple, Self

import numpy as np

from depthbound.data import oddities, splits
from depthbound.data.encoding import Encoding, fit_encoding, live_inputs, tamed
from depthbound.data.facts import Facts
from depthbound.data.labels import Labelling
from depthbound.data.samples import Samples
from depthbound.data.splits import Split, Ties
from depthbound.data.tables import Table
from depthbound.errors import DepthboundError

SIGNATURE_ROWS = 256
TABLE_DEPTHS = 0, 1, 2, 3, 4, 6


def _reordered(classes: np.ndarray, labels: np.ndarray, order: np.ndarray) -> tuple:
    return classes[order], np.argsort(order)[labels]


def _signatures(table: Table, values: np.ndarray) -> list[bytes]:
    """What tells the features apart, whatever their names, places, units and spellings."""
    signatures = []
    for name, column in zip(table.features, values.T):
        _, first_rows, ranks = np.unique(column, return_index=True, return_inverse=True)
        pattern = first_rows[ranks] if name in table.categories else ranks
        signatures.append(pattern.astype(">u2").tobytes() + name.encode())
    return signatures


class Preparation(NamedTuple):
    """The config's keys that say how a table is split and scaled."""

    test_share: float = 0.2
    keep_repeats_together: bool = True
    robust_scaling: bool = True
    scoring: str | None = None


@dataclass(frozen=True)
class Dataset:
    """A table for a fixed head.

    Its classes are sorted by name, and its features keep their order.
    """

    depths: ClassVar[Sequence[int]] = ()  # to try by default, in place of the axis's one

    table: Table
    labelling: Labelling
    labels: np.ndarray  # of all rows, as the net sees them
    split: Split  # masks of the training and the test rows
    copies: np.ndarray  # for each row, the one on its side of that split which it is a copy of
    wild: list[int]  # the features that are scaled without their wild cells
    scoring: str | None = None
    weights: np.ndarray | None = None  # of the rows, if they differ
    folds: list[Split] | None = None  # of indexes, in place of our own

    @staticmethod
    def _class_order(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.argsort(classes)

    @staticmethod
    def _wild_features(table: Table, rows: np.ndarray) -> list[int]:
        return []

    @classmethod
    def of(cls, table: Table, preparation: Preparation) -> Self:
        classes, labels, copies = table.classes, table.labels, np.arange(len(table.labels))
        if table.has_classes:
            classes, labels = _reordered(classes, labels, cls._class_order(classes, labels))
        if preparation.keep_repeats_together:
            copies = oddities.originals(table.values)
        ties = Ties(copies, table.subjects, table.times)
        split = splits.held_out(labels, preparation.test_share, ties)
        if (rows := np.flatnonzero(split.training)).size < 2:
            raise DepthboundError("fewer than two rows are left to train on. Lower 'test_share'")
        if preparation.keep_repeats_together and len(rows) < len(labels):
            copies[rows] = rows[oddities.originals(table.values[rows])]  # whatever the test rows
        if table.has_classes:
            classes, labels = _reordered(classes, labels, cls._class_order(classes, labels[rows]))
        labelling = Labelling(classes) if len(classes) else Labelling.standardising(labels[rows])
        wild = cls._wild_features(table, rows) if preparation.robust_scaling else []
        encoded = labelling.encode(labels)
        return cls(table, labelling, encoded, split, copies, wild, preparation.scoring)

    @property
    def is_test(self) -> np.ndarray:
        return self.split.held

    @cached_property
    def training_rows(self) -> np.ndarray:
        return np.flatnonzero(self.split.training)

    def ties(self, rows: np.ndarray) -> Ties:
        return Ties(self.copies, self.table.subjects, self.table.times).take(rows)

    @cached_property
    def units(self) -> np.ndarray:
        return self.ties(np.arange(len(self.labels))).units

    def weights_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]

    def encoding_on(self, rows: np.ndarray) -> Encoding:
        order = np.arange(len(self.table.features))
        return fit_encoding(self.table, self.table.values[rows], order)

    @cached_property
    def encoding(self) -> Encoding:
        return self.encoding_on(self.training_rows)

    def samples(self, rows: np.ndarray, encoding: Encoding | None = None) -> Samples:
        return Samples(
            (encoding or self.encoding).apply(self.table.values[rows]), self.labels[rows]
        )

    @cached_property
    def _constant(self) -> np.ndarray:
        used = self.encoding.source[live_inputs(self.encoding)]
        return np.setdiff1d(np.arange(len(self.table.features)), used)

    def _choices(self) -> list[int]:
        """The choices that enter the digest.

        A table of plain numbers and classes has none, and so keeps the case ids of earlier
        releases.
        """
        table = self.table
        is_noisy = np.ptp(table.values[:, self._constant][self.training_rows], axis=0).any()
        is_plain = table.has_classes and not (table.categories or is_noisy)
        return (
            []
            if is_plain
            else [0, len(table.classes), *table.is_categorical, *self.encoding.source]
        )

    def _marks(self) -> list:
        """Any further settings that shape the nets, and so enter the digest."""
        ties = self.ties(self.training_rows)
        return [ties.subjects, ties.times]

    @cached_property
    def digest(self) -> str:
        """A digest of the parsed values and the split. How the file spells them does not matter."""
        labels = self.labels if self.table.has_classes else self.table.labels
        digest = sha256(np.column_stack([self.table.values, labels, self.is_test]).data)
        digest.update(np.array(self._choices(), "<i8").tobytes())
        for each in self._marks():
            digest.update(b"" if each is None else np.array(each, "<f8").tobytes())
        return digest.hexdigest()[:32]

    def _conflicts(self, groups: np.ndarray) -> list[list[int]]:
        """Rows with equal features and different classes, which no depth can all fit."""
        some_label = np.empty(len(groups), int)
        some_label[groups] = self.labels
        found: dict[int, list[int]] = {}
        for row in np.flatnonzero(np.isin(groups, groups[some_label[groups] != self.labels])):
            found.setdefault(groups[row], []).append(int(self.table.lines[row]))
        return list(found.values())

    @cached_property
    def facts(self) -> Facts:
        table, groups = self.table, oddities.first_equal_rows(self.table.values)
        training, test = self.split
        return Facts(
            features=table.features,
            labelling=self.labelling,
            encoding=self.encoding,
            label=table.label,
            categories=table.categories,
            left_out=table.left_out | {table.features[i]: "constant" for i in self._constant},
            missing=table.missing,
            unlabelled=table.unlabelled,
            missing_values=int(np.isnan(table.values).sum()),
            class_sizes=np.bincount(self.labels[training], minlength=len(table.classes)).tolist()
            if table.has_classes
            else [],
            test_rows=int(test.sum()),
            repeated_test_rows=int(np.isin(groups[test], groups[training]).sum()),
            conflicts=self._conflicts(groups) if table.has_classes else [],
            dates=table.dates,
            errors=table.errors,
            group=table.group,
            subjects=0 if table.subjects is None else len(np.unique(table.subjects)),
            time=table.time,
            doubts=table.doubts,
            copies=int((self.copies != np.arange(len(self.copies))).sum()),
            unused_rows=int((~training & ~test).sum()),
            wild=[table.features[i] for i in self.wild],
            scoring=self.scoring,
        )


class LearnedDataset(Dataset):
    """A table for a learned head. Nothing in it depends on names or on the order of the columns.

    So the workflow and an estimator train the same nets on the same rows.
    """

    depths = TABLE_DEPTHS

    @staticmethod
    def _class_order(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The classes in the order of their first rows. Those without a row come last."""
        return np.argsort(np.unique(np.r_[labels, : len(classes)], return_index=True)[1])

    @staticmethod
    def _wild_features(table: Table, rows: np.ndarray) -> list[int]:
        numbers = np.flatnonzero(~table.is_categorical).tolist()
        return [i for i in numbers if oddities.wild_cells(table.values[rows, i]).any()]

    def encoding_on(self, rows: np.ndarray) -> Encoding:
        table, values = self.table, oddities.without_wild_cells(self.table.values[rows], self.wild)
        order = np.argsort(np.array(_signatures(table, values[:SIGNATURE_ROWS]), object))
        return tamed(fit_encoding(table, values, order), values, table.has_classes, self.wild)

    def _choices(self) -> list[int]:
        return [1, len(self.table.classes), *self.table.is_categorical, *self.encoding.source]

    def _marks(self) -> list:
        copies = self.copies[self.training_rows]
        return [
            copies if (copies != self.training_rows).any() else None,
            *super()._marks(),
            self.wild,
        ]

    def _conflicts(self, groups: np.ndarray) -> list[list[int]]:
        return []  # its answer is not about fitting every training row


BY_HEAD: dict[str, type[Dataset]] = {"fixed": Dataset, "learned": LearnedDataset}
