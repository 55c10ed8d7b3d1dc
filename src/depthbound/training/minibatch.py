"""The solver `adam`: seeded minibatch training, in single precision."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.model.ramps import ramps_for
from depthbound.training.compiled import compiled
from depthbound.training.kernels.arguments import SampleBlocks, Scratch, Terms
from depthbound.training.kernels.gradient import evaluate_smooth
from depthbound.training.kernels.lanes import inlined, lane_count
from depthbound.training.kernels.regularisers import add_sparsity, drop_inputs
from depthbound.training.kernels.views import block_count, blocks
from depthbound.training.optimisers.adam import adam
from depthbound.training.schedule import BATCH, DROPOUT, SPARSITY, Schedule
from depthbound.training.starts import random_net

LANES = lane_count(np.float32)
SHIFTS = 2**14


@inlined
def _gather(packed: np.ndarray, table: np.ndarray, rows: np.ndarray) -> None:
    for block in range(len(packed)):
        for lane in range(LANES):
            row = np.uintp(rows[block * LANES + lane])
            for j in range(table.shape[1]):
                packed[block, j, lane] = table[row, j]


class Minibatches(NamedTuple):
    """An unbiased estimate of J/γ, from the next rows of a queue at each call."""

    terms: Terms
    batch: SampleBlocks
    scratch: Scratch
    inputs: np.ndarray
    targets: np.ndarray
    queue: np.ndarray  # (steps, BATCH)
    calls: np.ndarray  # (1,)
    lengths: np.ndarray  # room for a number for each input
    sparsity: float = 0.0
    dropout: np.ndarray = np.zeros(0, np.float32)  # random factors for the inputs, or none

    @classmethod
    def of(cls, problem: Problem, net: Net) -> "Minibatches":
        problem = replace(problem, architecture=net.architecture)
        inputs = net.beside_ramps(problem.inputs.astype(np.float32))
        batch = SampleBlocks.empty(problem, BATCH // LANES, np.float32)
        batch.counts[:] = problem.samples / BATCH
        return cls(
            Terms.of(problem, problem.loss_weight * problem.samples),
            batch,
            Scratch.of(problem, BATCH // LANES, np.float32),
            np.ascontiguousarray(inputs),
            np.ascontiguousarray(problem.targets, np.float32),
            np.zeros((1, BATCH), int),
            np.zeros(1, int),
            np.zeros(inputs.shape[1], np.float32),
        )

    def regularised(self, sparsity: float, dropout: float, random: np.random.Generator) -> Self:
        is_kept = random.random(self.batch.inputs.size + SHIFTS if dropout else 0) >= dropout
        factors = (is_kept / (1 - dropout)).astype(np.float32)
        return self._replace(sparsity=sparsity * self.terms.r, dropout=factors)

    def value_and_gradient(self, point: np.ndarray, gradient: np.ndarray) -> float:
        rows = self.queue[self.calls[0]]
        self.calls[0] += 1
        _gather(self.batch.inputs, self.inputs, rows)
        _gather(self.batch.targets, self.targets, rows)
        if len(self.dropout):  # each step starts at another place among the factors
            drop_inputs(
                self.batch.inputs, self.dropout[(rows[0] + 7919 * self.calls[0]) % SHIFTS :]
            )
        value = evaluate_smooth(self.terms, self.batch, self.scratch, point, gradient)
        if self.sparsity:
            embedding = self.terms.shape.layout.embedding
            add_sparsity(self.sparsity, embedding, point, gradient, self.lengths)
        return value


def kernel_for(function: Minibatches) -> Callable:
    matrix = np.zeros((1, 1), np.float32)
    examples = function, matrix[0], matrix, np.zeros(1), 0
    return compiled(adam, *examples, variant=function.terms.variant)


def _queues(
    samples: int, weights: np.ndarray | None, lengths: list[int], random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Each round's rows: epochs in new orders or, with weights, draws in their proportion."""
    order = np.empty(0, int)
    for steps in lengths:
        missing = max(0, BATCH * steps - len(order))
        if weights is None:
            epochs = np.tile(np.arange(samples), (ceil(missing / samples), 1))
            more = random.permuted(epochs, axis=1).ravel()
        else:
            more = random.choice(samples, missing, p=weights / weights.sum())
        queue, order = np.split(np.r_[order, more], [BATCH * steps])
        yield queue.reshape(-1, BATCH)


def descent(
    problem: Problem,
    schedule: Schedule,
    random: np.random.Generator,
    weights: np.ndarray | None = None,
    bins: int = 0,
) -> Iterator[Net]:
    """The nets that the schedule may end with: the last one, or the average at each pause."""
    start = random_net(problem.architecture, schedule.start_scale, random)
    start = start.with_ramps(ramps_for(problem.inputs, bins)) if bins else start
    function, point = Minibatches.of(problem, start), start.parameters.astype(np.float32)
    if schedule.stops_early:
        function = function.regularised(SPARSITY, DROPOUT if bins else 0.0, random)
    work = blocks(4, block_count(len(point), np.float32), precision=np.float32).reshape(4, -1)
    step, rates, spans = kernel_for(function), schedule.rates, list(pairwise([0, *schedule.pauses]))
    queues = _queues(problem.samples, weights, [last - first for first, last in spans], random)
    for (first, last), queue in zip(spans, queues):
        queued = function._replace(queue=queue, calls=np.zeros(1, int))
        step(queued, point, work, rates[first:last], first)
        if schedule.stops_early:
            yield replace(start, parameters=work[-1, : len(point)].astype(float))
    if not schedule.stops_early:
        yield replace(start, parameters=point.astype(float))
