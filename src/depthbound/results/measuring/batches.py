"""Cases that differ only in their seeds and weights, stacked to be measured at once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np

from depthbound import machine
from depthbound.data.samples import Samples
from depthbound.model.network import Net
from depthbound.results.solves.record import Record
from depthbound.study import estimates, posing
from depthbound.study.case import Case
from depthbound.study.posing import Posed, Tables

BATCH_BYTES = 2**24
SEED_BLOCK = 128  # seeds whose batches lie together, and so share their cached test points


def _stacked(samples: list[Samples]) -> Samples:
    if len(samples) == 1:  # which may be too large to copy
        return Samples(*(array[None] for array in samples[0]))
    return Samples(*map(np.stack, zip(*samples)))


@dataclass(frozen=True)
class Batch:
    indexes: list[int]  # among all records
    records: list[Record]
    tables: Tables

    @property
    def case(self) -> Case:
        """The first case, which stands for all."""
        return self.records[0].case

    @cached_property
    def net(self) -> Net:
        arrays = zip(*((each.parameters, each.ramps) for each in self.records))
        return Net(self.records[0].architecture, *map(np.array, arrays))

    def posed(self, rows: slice = slice(None)) -> Posed:
        samples = [posing.training_samples(r.case, self.tables).take(rows) for r in self.records]
        classes = posing.source_of(self.case, self.tables).dimensions.classes
        return posing.pose(self.case, _stacked(samples), classes)

    def test_samples(self) -> Samples | None:
        samples = [posing.source_of(self.case, self.tables).test(r.case) for r in self.records]
        return _stacked(samples) if samples[0] else None  # type: ignore[arg-type]


def _cut(indexes: list[int], records: Sequence[Record], tables: Tables) -> list[Batch]:
    """Records of one kind, in batches that fit the processor's cache."""
    step = max(1, BATCH_BYTES // estimates.measuring_bytes(records[indexes[0]].case))
    parts = (indexes[first : first + step] for first in range(0, len(indexes), step))
    return [Batch(part, [records[index] for index in part], tables) for part in parts]


def batches(
    records: Sequence[Record], tables: Tables, among: Iterable[int] | None = None
) -> list[Batch]:
    """Batches of all solved records, or of those at the indexes `among`."""
    kinds: dict[tuple, list[int]] = defaultdict(list)
    ranks = {seed: rank for rank, seed in enumerate(sorted({r.case.seed for r in records}))}
    for index in range(len(records)) if among is None else among:
        if not (record := records[index]).failed:
            kinds[ranks[record.case.seed] // SEED_BLOCK, record.kind].append(index)
    return [
        batch
        for key in sorted(kinds, key=itemgetter(0))
        for batch in _cut(kinds[key], records, tables)
    ]


def affordable_processes(records: list[Record], threads: int) -> int:
    """As many of the `threads` as the memory holds."""
    largest = max(map(estimates.measuring_bytes, estimates.kinds(r.case for r in records)))
    room = machine.memory() - estimates.STAGE_BYTES
    return max(1, min(threads, room // (largest + estimates.FORK_BYTES)))
