"""Run a model with any of its blocks replaced, and do not repeat what two such nets share."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from depthbound.shortening.batches import Batch, map_tensors
from depthbound.shortening.blocks import Block, copy_with
from depthbound.shortening.stand_ins import StandIn

Net = dict[str, StandIn]  # by the names of the removed blocks


class Trials:
    """A copy of the model that shares its weights, and asks us before each block."""

    def __init__(self, model: nn.Module, blocks: list[Block]) -> None:
        self._model = copy_with(model, torch.detach).requires_grad_(False)
        self._step: Callable
        for block in blocks:
            module = self._model.get_submodule(block.name)
            module.forward = partial(self._enter, block.name, module.forward)

    def _enter(self, name: str, forward: Callable, *args: Any, **kwargs: Any) -> Any:
        return self._step(name, forward, args, kwargs)

    def run(self, batch: Batch, step: Callable[[str, Callable, tuple, dict], Any]) -> Any:
        """`step` is called in place of each block, with its name, its function and arguments."""
        self._step = step
        try:
            return batch.through(self._model)
        finally:
            del self._step

    def original(self, batch: Batch) -> Any:
        return next(self.outputs(batch, [{}]))

    def outputs(self, batch: Batch, nets: Iterable[Net]) -> Iterator[Any]:
        """Each net starts from the states of the one before, up to where the two differ."""
        states: dict[str, Tensor] = {}
        previous: Net = {}
        is_shared = True

        def step(net: Net, name: str, forward: Callable, args: tuple, kwargs: dict) -> Any:
            nonlocal is_shared
            is_shared = is_shared and name in states and net.get(name) is previous.get(name)
            if not is_shared:
                states[name] = net.get(name, forward)(*args, **kwargs)
            return map_tensors(torch.clone, states[name])  # what follows may work in place

        for net in nets:
            with torch.no_grad():
                output = self.run(batch, partial(step, net))
            previous, is_shared = net, True
            yield output
