"""Divide the rows at random among the bridges, the search and the judging."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from depthbound.errors import DepthboundError
from depthbound.shortening.batches import Batch, Reader

SAMPLE_SHARE = 0.32  # of the rows, for the bridges and the search
# The most rows, and the most answers, that the bridges get and that the search gets
FITTING, SEARCHING = (512, 12_000), (256, 1_000)
ROWS_IN_A_CALL = 16
EXAMPLE_ROWS = 8


def _load(loader: DataLoader, rows: list[int]) -> Any:
    return loader.collate_fn([loader.dataset[row] for row in rows])


def _makers(batches: Iterable) -> list[Callable[[], Any]]:
    """A function for each batch. A loader's order is fixed here, so that its rows can be split."""
    if isinstance(batches, Tensor | Mapping | str) or not isinstance(batches, Iterable):
        raise DepthboundError("batches should be a list or a DataLoader. For one, pass [batch]")
    if isinstance(batches, DataLoader) and not isinstance(batches.dataset, IterableDataset):
        order = batches.batch_sampler
        return (
            _held(batches) if order is None else [partial(_load, batches, rows) for rows in order]
        )
    return _held(batches)


def _held(batches: Iterable) -> list[Callable[[], Any]]:
    return [partial(lambda batch: batch, batch) for batch in batches]


def _count(batches: list[Batch]) -> int:
    return sum(batch.rows for batch in batches)


class Rows:
    """A sample to work on, which is kept in memory, and the other rows, which are not."""

    def __init__(self, batches: Iterable, read: Reader, seed: int) -> None:
        self._random, self._read = np.random.default_rng(seed), read
        if not (makers := _makers(batches)):
            raise DepthboundError("batches is empty")
        self._makers = [makers[index] for index in self._random.permutation(len(makers))]
        self._sampled: dict[int, list[int]] = defaultdict(list)
        self.trims = False  # whether padding may be cut off
        first = read(makers[0]())
        self._rows_in_all = first.rows * len(makers)  # if the batches are alike
        self.example = first.take(range(min(first.rows, EXAMPLE_ROWS)))

    def __len__(self) -> int:
        return len(self._makers)

    def _taken(self, batch: Batch, rows: np.ndarray) -> Batch:
        return batch.take(rows).trimmed() if self.trims else batch.take(rows)

    def sample(self, answers: float, search_share: float) -> tuple[list[Batch], list[Batch]]:
        """Rows to fit the bridges on, and rows to search on: a share of each batch, up to a limit.

        A row has so many `answers`, and the search gets `search_share` of the bridges' rows.
        """
        most_fitting, most_searching = (
            min(rows, max(2, ceil(most / answers))) for rows, most in (FITTING, SEARCHING)
        )
        fitting: list[Batch] = []
        searching: list[Batch] = []
        owed = 0.0
        for index, make in enumerate(self._makers):
            if (_count(fitting), _count(searching)) == (most_fitting, most_searching):
                break
            batch = self._read(make())
            count, owed = divmod(owed + SAMPLE_SHARE * batch.rows, 1)
            for rows in _pieces(self._random.permutation(batch.rows)[: int(count)]):
                is_full = _count(fitting) == most_fitting
                due = most_searching if is_full else search_share * _count(fitting)
                searches = _count(searching) < min(due, most_searching)
                use, most = (searching, most_searching) if searches else (fitting, most_fitting)
                if len(rows := rows[: most - _count(use)]):
                    use.append(self._taken(batch, rows))
                    self._sampled[index] += list(rows)
        if not searching and fitting and (last := fitting[-1]).rows > 1:
            half = last.rows // 2
            fitting[-1], searching = last.take(range(half, last.rows)), [last.take(range(half))]
        return fitting, searching

    def others(self, few: int) -> Iterator[list[tuple[Batch, bool]]]:
        """For each batch, the rows that are not in the sample. About `few` in all are marked."""
        share = min(1, few / ((1 - SAMPLE_SHARE) * self._rows_in_all))
        owed = self._random.uniform()
        for index, make in enumerate(self._makers):
            batch = self._read(make())
            left = self._random.permutation(np.delete(range(batch.rows), self._sampled[index]))
            count, owed = divmod(owed + share * len(left), 1)
            yield [
                (self._taken(batch, rows), is_marked)
                for part, is_marked in zip(np.split(left, [int(count)]), (True, False))
                for rows in _pieces(_by_length(batch, part))
            ]


def _by_length(batch: Batch, rows: np.ndarray) -> np.ndarray:
    """So that the rows of a call need little padding."""
    return rows if batch.real is None else rows[batch.real[rows].sum(dim=1).argsort().tolist()]


def _pieces(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) // ROWS_IN_A_CALL)) if len(rows) else []
