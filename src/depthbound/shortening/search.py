"""Remove one block after another: each time the one that changes the output least."""

from collections.abc import Iterator
from itertools import groupby, product, starmap
from statistics import fmean
from typing import NamedTuple

from torch import nn

from depthbound.shortening.batches import Batch
from depthbound.shortening.blocks import Block
from depthbound.shortening.bridges import Bridges
from depthbound.shortening.stand_ins import StandIn
from depthbound.shortening.tasks import Measured, Task
from depthbound.shortening.trials import Net, Trials

RIVALS = 4  # removals that are tried again at each step: those that cost least when last tried


class _Removal(NamedTuple):
    place: int  # of the block
    is_bridged: bool


class Search:
    def __init__(
        self,
        model: nn.Module,
        blocks: list[Block],
        trials: Trials,
        bridges: Bridges,
        task: Task,
        batches: list[Batch],
    ) -> None:
        self._model, self._blocks, self._trials, self._task = model, blocks, trials, task
        self._bridges, self._batches = bridges, batches
        self._originals = [task.read(trials.original(batch), batch) for batch in batches]
        self._made: dict[tuple[Block, ...], StandIn] = {}

    def _stand_in(self, block: Block, span: tuple[Block, ...] = ()) -> StandIn:
        """The block's stand-in, with a bridge over the span if one is given."""
        if (key := (block, *span)) not in self._made:
            bridge = self._bridges.fit(tuple(each.name for each in span)) if span else None
            self._made[key] = StandIn(self._model.get_submodule(block.name), block.form, bridge)
        return self._made[key]

    def _bridged(self, span: tuple[Block, ...]) -> Net:
        return {each.name: self._stand_in(each) for each in span} | {
            span[0].name: self._stand_in(span[0], span)
        }

    def _without(self, net: Net, removal: _Removal) -> Net:
        """A bridge spans the block together with its removed neighbours."""
        block = self._blocks[removal.place]
        net = net | {block.name: self._stand_in(block)}
        if not removal.is_bridged:
            return net
        groups = groupby(self._blocks, key=lambda each: (each.run, each.name in net))
        spans = (tuple(group) for _, group in groups)
        return net | self._bridged(next(span for span in spans if block in span))

    def _cheapest_span(self, length: int, alone: dict[_Removal, float]) -> list[Net]:
        """A net without `length` neighbouring blocks, if a run has so many.

        One bridge often beats several, which removing one block at a time can miss.
        """
        blocks, starts = self._blocks, range(len(self._blocks) - length + 1)
        costs = [alone[_Removal(place, True)] for place in range(len(blocks))]
        starts_in_a_run = [at for at in starts if blocks[at].run == blocks[at + length - 1].run]
        best = sorted(starts_in_a_run, key=lambda at: sum(costs[at : at + length]))[:1]
        return [self._bridged(tuple(blocks[at : at + length])) for at in best]

    def _measured(self, nets: list[Net]) -> list[Measured]:
        found = [Measured([], []) for _ in nets]
        for batch, original in zip(self._batches, self._originals):
            for own, output in zip(found, self._trials.outputs(batch, nets)):
                own.add(self._task, self._task.read(output, batch), original)
        return found

    def nets(self) -> Iterator[tuple[Net, list[float]]]:
        """Ever shorter nets, with their losses on the search's rows."""
        net: Net = {}
        removals = starmap(_Removal, product(range(len(self._blocks)), (False, True)))
        distance, costs = 0.0, dict.fromkeys(removals, 0.0)
        alone: dict[_Removal, float] = {}  # the costs of the first step
        for length in range(1, len(self._blocks) + 1):
            left = [each for each in costs if self._blocks[each.place].name not in net]
            rivals = sorted(left, key=costs.__getitem__)[: RIVALS if net else None]
            rivals.sort(key=lambda each: (-each.place, each.is_bridged))  # to share the most states
            nets = [self._without(net, removal) for removal in rivals]
            nets += (
                [each for each in self._cheapest_span(length, alone) if each not in nets]
                if net
                else []
            )
            found = self._measured(nets)
            distances = [fmean(own.distances or [0]) for own in found]
            costs |= {removal: own - distance for removal, own in zip(rivals, distances)}
            alone = alone or dict(costs)
            best = distances.index(distance := min(distances))
            yield (net := nets[best]), found[best].losses
