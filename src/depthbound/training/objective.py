"""J on a set of weighted samples in double precision, and the quasi-Newton descents on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depthbound.model.architecture import Architecture
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.training.compiled import compiled
from depthbound.training.kernels.gradient import Batch, Scratch, Terms, evaluate
from depthbound.training.kernels.lanes import lane_count
from depthbound.training.kernels.views import block_count, blocks
from depthbound.training.optimisers import bfgs, limited_bfgs
from depthbound.training.search.tuning import DENSE_LIMIT


@dataclass
class Candidate:
    """A net under search, with what BFGS has learnt of the curvature around it."""

    net: Net
    objective: float = np.inf
    stalled: bool = False
    inverse: np.ndarray | None = None
    loss_weight: float = np.inf  # the one that `inverse` was learnt at


class FullBatch(NamedTuple):
    """J/r. In that unit, scaling q, r and the loss weight together changes nothing."""

    terms: Terms
    batch: Batch
    scratch: Scratch

    @classmethod
    def of(cls, problem: Problem, rows: np.ndarray, counts: np.ndarray) -> "FullBatch":
        batch = Batch.empty(problem, block_count(len(rows)), float)
        block, lane = np.divmod(np.arange(len(rows)), lane_count(float))
        batch.inputs[block, :-1, lane] = problem.inputs[rows]
        batch.targets[block, :, lane] = problem.targets[rows]
        batch.counts[block, lane] = counts
        return cls(Terms.of(problem, problem.cost.r), batch, Scratch.of(problem, float))

    def value_and_gradient(self, point: np.ndarray, gradient: np.ndarray) -> float:
        return evaluate(self.terms, self.batch, self.scratch, point, gradient)


_vector, _matrix, _cube = (np.zeros((1,) * rank) for rank in (1, 2, 3))
_example = FullBatch.of(Problem(Architecture(1, 1), _matrix, _matrix), np.arange(1), _vector)
_evaluate = compiled(evaluate, *_example, _vector, _vector)
_bfgs = compiled(bfgs.bfgs, _example, _vector, _cube, _matrix, 0, 1.0)
_limited_bfgs = compiled(limited_bfgs.limited_bfgs, _example, _vector, _matrix, 0, 1.0)


class Objective:
    """J on all of a problem's samples, or on `rows` that stand for `counts` of them each."""

    def __init__(
        self, problem: Problem, rows: np.ndarray | None = None, counts: np.ndarray | None = None
    ) -> None:
        rows = np.arange(problem.samples) if rows is None else rows
        self._unit, self._size = problem.cost.r, problem.architecture.size
        self._function = FullBatch.of(problem, rows, np.ones(1) if counts is None else counts)
        self._last = problem.loss_weight, self._function
        height = (limited_bfgs if self._size > DENSE_LIMIT else bfgs).WORK_ROWS
        self._work = blocks(height, block_count(self._size)).reshape(height, -1)

    def value_and_gradient(self, net: Net) -> tuple[float, np.ndarray]:
        gradient = np.zeros(self._size)
        value = _evaluate(*self._function, net.parameters, gradient)
        return self._unit * value, self._unit * gradient

    def _weighted(self, loss_weight: float) -> FullBatch:
        if loss_weight != self._last[0]:  # a race takes many nets through each weight
            terms = self._function.terms._replace(loss_weight=float(loss_weight / self._unit))
            self._last = loss_weight, self._function._replace(terms=terms)
        return self._last[1]

    def descend(
        self, candidate: Candidate, loss_weight: float, iterations: int, tolerance: float
    ) -> None:
        """Take quasi-Newton steps, with `loss_weight` in place of the problem's."""
        start = self._weighted(loss_weight), candidate.net.parameters
        rest = self._work, iterations, tolerance
        if self._size > DENSE_LIMIT:
            value, candidate.stalled = _limited_bfgs(*start, *rest)
        else:
            if candidate.inverse is None:
                candidate.inverse = blocks(block_count(self._size), self._size)
            elif loss_weight > candidate.loss_weight:
                candidate.inverse *= candidate.loss_weight / loss_weight
            value, candidate.stalled = _bfgs(*start, candidate.inverse, *rest)
        candidate.objective, candidate.loss_weight = self._unit * value, loss_weight
