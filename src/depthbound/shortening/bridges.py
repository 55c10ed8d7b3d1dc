"""Fit a linear map to what a span of blocks does to the state."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from depthbound.errors import DepthboundError
from depthbound.shortening.batches import Batch
from depthbound.shortening.blocks import Block, Form, state_in
from depthbound.shortening.stand_ins import bridge_of
from depthbound.shortening.tasks import HAS_NAN, Task
from depthbound.shortening.trials import Trials

TOKENS = 16_000  # or pixels, whose states are kept for each block
RIDGE = 0.1  # as a share of the Gram matrix's diagonal
WEIGHT_SHARE = 0.25  # the most weights that a bridge has, of those that it replaces


class _Seen(NamedTuple):
    """What one block did in one batch. Each token or pixel is a row."""

    state: Tensor
    change: Tensor
    weight: Tensor  # how much the row counts in fitting a bridge


class _Sums(NamedTuple):
    centre: Tensor  # of the states x
    mean: Tensor  # of the changes y
    gram: Tensor  # Σ w·(x - centre)(x - centre)ᵀ
    cross: Tensor  # Σ w·(x - centre)·yᵀ


def _weights(slopes: Tensor, form: Form) -> Tensor:
    """A token counts by how much the output depends on it.

    A convolution treats all pixels alike, so each counts 1, or 0 if it does not reach the output.
    """
    sizes = slopes.float().norm(dim=1)
    return sizes if form.axis == -1 else sizes.sign()


def _draw(sizes: Tensor, count: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
    """Priority sampling: up to `count` indexes, the larger ones more often, and their chances."""
    priorities, order = (sizes / torch.rand(len(sizes), generator=random)).nan_to_num().sort()
    threshold = priorities[-count - 1] if count < len(sizes) else 0
    kept = order[priorities > threshold]
    return kept, (sizes[kept] / threshold).clamp(max=1)


class Bridges:
    def __init__(self, trials: Trials, blocks: list[Block], task: Task, seed: int) -> None:
        self._trials, self._task = trials, task
        self._blocks = {block.name: block for block in blocks}
        self._random = torch.Generator().manual_seed(seed)
        self._seen: dict[str, list[_Seen]] = defaultdict(list)
        self._precision: dict[str, torch.dtype] = {}

    def _watch(self, batch: Batch) -> dict[str, _Seen]:
        states, changes, probes = {}, {}, {}

        def step(name: str, forward: Callable, args: tuple, kwargs: dict) -> Any:
            form = self._blocks[name].form
            states[name] = state_in([args, kwargs]).detach().clone()
            after = state_in(output := forward(*args, **kwargs))
            changes[name] = after.detach() - (states[name] if form.has_skip else 0)
            probes[name] = torch.zeros_like(after, requires_grad=True)
            return (after + probes[name], *output[1:]) if form.entries else after + probes[name]

        def as_rows(name: str, state: Tensor) -> Tensor:
            return state.movedim(self._blocks[name].form.axis, -1).flatten(end_dim=-2)

        said = self._task.read(self._trials.run(batch, step), batch)
        if said.has_nan:
            raise DepthboundError(HAS_NAN)
        signs = torch.randn(batch.rows, 1, said.values.shape[-1], generator=self._random).sign()
        nudge = self._task.nudge(said, signs.to(said.values))
        if not nudge.requires_grad:
            raise DepthboundError(
                "the model's output has no gradient. Take torch.no_grad and detach out of it"
            )
        slopes = torch.autograd.grad(nudge, probes, materialize_grads=True)
        return {
            name: _Seen(
                as_rows(name, states[name]),
                as_rows(name, changes[name]),
                _weights(as_rows(name, slopes[name]), self._blocks[name].form),
            )
            for name in states
        }

    def record(self, batch: Batch, share: float) -> None:
        """Keep this share of `TOKENS` from the batch, drawn by weight.

        Padding has none, and is never drawn.
        """
        runs: dict[int, dict[str, _Seen]] = defaultdict(dict)
        for name, seen in self._watch(batch).items():
            runs[self._blocks[name].run][name] = seen
        for run in runs.values():
            weights = torch.stack([seen.weight for seen in run.values()]).cpu()
            shares = (weights / weights.sum(dim=1, keepdim=True)).nan_to_num().mean(dim=0)
            kept, chance = _draw(shares, round(share * TOKENS), self._random)
            for name, (state, change, weight) in run.items():
                self._precision[name] = state.dtype
                fair = weight[kept] / chance.to(weight.device)
                self._seen[name].append(
                    _Seen(state[kept].bfloat16(), change[kept].bfloat16(), fair)
                )

    def _sums(self, span: tuple[str, ...]) -> _Sums | None:
        """The sums for regressing the span's change on the state before it, or None if the
        output does not depend on that change."""
        batches = list(zip(*(self._seen[name] for name in span)))
        total = torch.cat([seen[-1].weight for seen in batches]).sum()
        if not total > 0:
            return None
        centre = torch.stack([seen[-1].weight @ seen[0].state.float() for seen in batches])
        centre = centre.sum(dim=0) / total
        gram, cross = centre.new_zeros(2, len(centre), len(centre))
        mean = torch.zeros_like(centre)
        for seen in batches:
            weight, state = seen[-1].weight / total, seen[0].state.float() - centre
            change = torch.stack([each.change for each in seen]).float().sum(dim=0)
            gram += (weighted := weight * state.T) @ state
            cross += weighted @ change
            mean += weight @ change
        return _Sums(centre, mean, gram, cross)

    def fit(self, span: tuple[str, ...]) -> nn.Sequential | None:
        """A bridge, by weighted ridge regression.

        Its rank is lowered where a full one would save little.
        """
        if (sums := self._sums(span)) is None:
            return None
        diagonal = sums.gram.diagonal()
        ridge = RIDGE * (diagonal + 1e-3 * diagonal.mean() + 1e-20)
        matrix = torch.linalg.solve(sums.gram + ridge.diag(), sums.cross).T
        allowed = WEIGHT_SHARE * sum(self._blocks[name].weights for name in span)
        matrices = [matrix]
        if matrix.numel() > allowed:  # keep the directions in which the fitted change is largest
            rank = max(1, int(allowed / (2 * len(matrix))))
            directions = torch.linalg.eigh((matrix @ sums.cross).cpu()).eigenvectors[:, -rank:]
            directions = directions.to(matrix)
            matrices = [directions.T @ matrix, directions]
            matrix = directions @ matrices[0]
        return bridge_of(matrices, sums.mean - matrix @ sums.centre).to(self._precision[span[0]])
