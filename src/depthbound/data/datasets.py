"""A table as one kind of head trains on it: its test rows held out, and its encoding fitted."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from depthbound.data import splits
from depthbound.data.encoding import Encoding, fit_encoding, live_inputs, tamed
from depthbound.data.facts import Facts
from depthbound.data.labels import Labelling
from depthbound.data.samples import Samples
from depthbound.data.tables import Table

SIGNATURE_ROWS = 256


def _reordered(classes: np.ndarray, labels: np.ndarray, order: np.ndarray) -> tuple:
    return classes[order], np.argsort(order)[labels]


def _by_first_row(labels: np.ndarray) -> np.ndarray:
    return np.argsort(np.unique(labels, return_index=True)[1])


def _signatures(table: Table, values: np.ndarray) -> list[bytes]:
    """What tells the features apart, whatever their names, places, units and spellings."""
    signatures = []
    for name, column in zip(table.features, values.T):
        _, first_rows, ranks = np.unique(column, return_index=True, return_inverse=True)
        pattern = first_rows[ranks] if name in table.categories else ranks
        signatures.append(pattern.astype(">u2").tobytes() + name.encode())
    return signatures


@dataclass(frozen=True)
class Dataset:
    """A fixed head takes the classes by name, and the features as they stand.

    For a learned head nothing depends on names or on the order of the columns. So the workflow
    and an estimator train the same nets on the same rows.
    """

    table: Table
    is_learned: bool
    labelling: Labelling
    labels: np.ndarray  # of all rows, as the net sees them
    is_test: np.ndarray
    class_weights: np.ndarray | None = None  # of each class's rows

    @classmethod
    def of(cls, table: Table, is_learned: bool, test_share: float) -> "Dataset":
        classes, labels = table.classes, table.labels
        if table.has_classes:
            order = _by_first_row(labels) if is_learned else np.argsort(classes)
            classes, labels = _reordered(classes, labels, order)
        is_test = splits.held_out(labels, test_share)
        if table.has_classes and is_learned:
            classes, labels = _reordered(classes, labels, _by_first_row(labels[~is_test]))
        labelling = (
            Labelling(classes) if len(classes) else Labelling.standardising(labels[~is_test])
        )
        return cls(table, is_learned, labelling, labelling.encode(labels), is_test)

    @cached_property
    def training_rows(self) -> np.ndarray:
        return np.flatnonzero(~self.is_test)

    def weights_of(self, labels: np.ndarray) -> np.ndarray | None:
        """With a mean of one, or None if all rows weigh the same."""
        if self.class_weights is None:
            return None
        return self.class_weights[labels] / self.class_weights[labels].mean()

    def encoding_on(self, rows: np.ndarray) -> Encoding:
        table, values = self.table, self.table.values[rows]
        if not self.is_learned:
            return fit_encoding(values, table.is_categorical, np.arange(len(table.features)))
        order = np.argsort(np.array(_signatures(table, values[:SIGNATURE_ROWS]), object))
        encoding = fit_encoding(values, table.is_categorical, order)
        return tamed(encoding, values, table.has_classes)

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

    @cached_property
    def digest(self) -> str:
        """Of the parsed values and the split, whatever the file's spelling."""
        table, encoding = self.table, self.encoding
        labels = self.labels if table.has_classes else table.labels
        digest = sha256(np.column_stack([table.values, labels, self.is_test]).data)
        # A table of plain numbers and classes has nothing more, and so keeps its released ids.
        is_noisy = np.ptp(table.values[:, self._constant][~self.is_test], axis=0).any()
        if self.is_learned or table.categories or not table.has_classes or is_noisy:
            choices = [self.is_learned, len(table.classes), *table.is_categorical, *encoding.source]
            digest.update(np.array(choices, "<i8").data)
        return digest.hexdigest()[:32]

    def _groups(self) -> np.ndarray:
        """A number for each row, which is equal for rows with equal features."""
        whole_rows = np.dtype((np.void, self.table.values[0].nbytes))
        return np.unique(self.table.values.view(whole_rows).ravel(), return_inverse=True)[1]

    def _conflicts(self, groups: np.ndarray) -> list[list[int]]:
        some_label = np.empty(len(groups), int)
        some_label[groups] = self.labels
        found: dict[int, list[int]] = {}
        for row in np.flatnonzero(np.isin(groups, groups[some_label[groups] != self.labels])):
            found.setdefault(groups[row], []).append(int(self.table.lines[row]))
        return list(found.values())

    @cached_property
    def facts(self) -> Facts:
        table, groups = self.table, self._groups()
        # Only a fixed head's answer is about fitting every training row.
        wants_conflicts = table.has_classes and not self.is_learned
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
            class_sizes=np.bincount(self.labels[~self.is_test]).tolist()
            if table.has_classes
            else [],
            test_rows=int(self.is_test.sum()),
            repeated_test_rows=int(np.isin(groups[self.is_test], groups[~self.is_test]).sum()),
            conflicts=self._conflicts(groups) if wants_conflicts else [],
        )
