"""Results of all cases, gathered from their batches and ready to be written."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from depthbound.results.archive import schema

Part = tuple[list[int], Mapping[str, Any]]  # some cases' indexes, and their results


class Columns(NamedTuple):
    """Every array is plain, so that it can be saved without a pickle."""

    root: dict[str, np.ndarray]  # an entry for each case, which is NaN where it failed
    joined: dict[str, np.ndarray]  # the vectors of all cases, end to end
    offsets: dict[str, np.ndarray]  # where each of those starts, and where the last one ends
    sampling: dict[str, np.ndarray]

    @classmethod
    def of(cls, cases: int, parts: Iterable[Part]) -> "Columns":
        """A result is a number, an array, or a dictionary of numbers by metric, for each index."""
        columns, vectors = cls({}, {}, {}, {}), defaultdict(list)
        for indexes, results in parts:
            for name, value in results.items():
                if name not in schema.ROOT:
                    vectors[name].append((indexes, np.reshape(value, (len(indexes), -1))))
                    continue
                if isinstance(value, dict):
                    value = np.transpose(list(value.values()))
                if name not in columns.root:
                    columns.root[name] = np.full((cases, *np.shape(value)[1:]), np.nan)
                columns.root[name][indexes] = value
        for name, blocks in vectors.items():
            lengths = np.zeros(cases, int)
            for indexes, block in blocks:
                lengths[indexes] = block.shape[1]
            offsets = columns.offsets[name] = np.r_[0, lengths.cumsum()]
            columns.joined[name] = np.empty(offsets[-1])
            for indexes, block in blocks:
                columns.joined[name][offsets[indexes, None] + np.arange(block.shape[1])] = block
        return columns

    def vectors(self, rows: slice) -> dict[str, np.ndarray]:
        """Those of neighbouring cases that are alike."""
        return {
            name: self.joined[name][offsets[rows.start] : offsets[rows.stop]].reshape(
                rows.stop - rows.start, -1
            )
            for name, offsets in self.offsets.items()
        }
