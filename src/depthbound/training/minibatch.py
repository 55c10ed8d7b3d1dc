"""The solver `adam`: seeded minibatch training, in single precision."""

from collections.abc import Iterator
from itertools import count
from math import ceil
from typing import NamedTuple

import numpy as np

from depthbound.model.architecture import Architecture
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.training.compiled import compiled
from depthbound.training.kernels.arguments import Batch, Scratch, Terms
from depthbound.training.kernels.gradient import evaluate_smooth
from depthbound.training.kernels.lanes import inlined, lane_count
from depthbound.training.kernels.views import block_count, blocks
from depthbound.training.optimisers.adam import adam
from depthbound.training.schedule import BATCH, START_SCALE, learning_rates
from depthbound.training.solution import Solution, Status
from depthbound.training.starts import random_net

ROUND = 1000  # steps between returns to Python, which can then be interrupted
LANES = lane_count(np.float32)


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
    batch: Batch
    scratch: Scratch
    inputs: np.ndarray
    targets: np.ndarray
    queue: np.ndarray  # (steps, BATCH)
    calls: np.ndarray  # (1,)

    @classmethod
    def of(cls, problem: Problem) -> "Minibatches":
        batch = Batch.empty(problem, BATCH // LANES, np.float32)
        batch.counts[:] = problem.samples / BATCH
        return cls(
            Terms.of(problem, problem.loss_weight * problem.samples),
            batch,
            Scratch.of(problem, BATCH // LANES, np.float32),
            np.ascontiguousarray(problem.inputs, np.float32),
            np.ascontiguousarray(problem.targets, np.float32),
            np.zeros((1, BATCH), int),
            np.zeros(1, int),
        )

    def value_and_gradient(self, point: np.ndarray, gradient: np.ndarray) -> float:
        rows = self.queue[self.calls[0]]
        self.calls[0] += 1
        _gather(self.batch.inputs, self.inputs, rows)
        _gather(self.batch.targets, self.targets, rows)
        return evaluate_smooth(self.terms, self.batch, self.scratch, point, gradient)


_matrix = np.zeros((1, 1), np.float32)
_example = Minibatches.of(Problem(Architecture(1, 1), _matrix, _matrix))
_adam = compiled(adam, _example, _matrix[0], _matrix, np.zeros(1), 0)


def _queues(
    samples: int, weights: np.ndarray | None, steps: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Each round's rows: epochs in new orders or, with weights, draws in their proportion."""
    order = np.empty(0, int)
    for first in range(0, steps, ROUND):
        needed = BATCH * min(ROUND, steps - first)
        missing = max(0, needed - len(order))
        if weights is None:
            epochs = np.tile(np.arange(samples), (ceil(missing / samples), 1))
            more = random.permuted(epochs, axis=1).ravel()
        else:
            more = random.choice(samples, missing, p=weights / weights.sum())
        queue, order = np.split(np.r_[order, more], [needed])
        yield queue.reshape(-1, BATCH)


def descend(
    problem: Problem,
    start: Net,
    rates: np.ndarray,
    random: np.random.Generator,
    weights: np.ndarray | None = None,
) -> Net:
    """One Adam step for each rate."""
    function, point = Minibatches.of(problem), start.parameters.astype(np.float32)
    work = blocks(3, block_count(len(point), np.float32), precision=np.float32).reshape(3, -1)
    for first, queue in zip(count(0, ROUND), _queues(problem.samples, weights, len(rates), random)):
        queued = function._replace(queue=queue, calls=np.zeros(1, int))
        _adam(queued, point, work, rates[first : first + ROUND], first)
    return Net(start.architecture, point.astype(float))


def train(
    problem: Problem, effort: float, random: np.random.Generator, weights: np.ndarray | None = None
) -> Solution:
    rates = learning_rates(problem.architecture, problem.samples, effort)
    start = random_net(problem.architecture, START_SCALE, random)
    return Solution(descend(problem, start, rates, random, weights), Status.TRAINED)
