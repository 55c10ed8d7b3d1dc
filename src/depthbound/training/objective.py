"""J on a set of weighted samples in double precision, and the quasi-Newton descents on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.training.compiled import compiled
from depthbound.training.kernels.arguments import NO_SMOOTHING, SampleBlocks, Scratch, Terms
from depthbound.training.kernels.gradient import evaluate
from depthbound.training.kernels.lanes import jit, lane_count
from depthbound.training.kernels.views import block_count, blocks
from depthbound.training.optimisers.bfgs import DENSE_ROWS, bfgs
from depthbound.training.optimisers.limited_bfgs import LIMITED_ROWS, limited_bfgs
from depthbound.training.optimisers.line_search import GRADIENT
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
    batch: SampleBlocks
    scratch: Scratch

    @classmethod
    def of(cls, problem: Problem, rows: np.ndarray, counts: np.ndarray) -> "FullBatch":
        batch = SampleBlocks.empty(problem, block_count(len(rows)), float)
        block, lane = np.divmod(np.arange(len(rows)), lane_count(float))
        batch.inputs[block, :-1, lane] = problem.inputs[rows]
        batch.targets[block, :, lane] = problem.targets[rows]
        batch.counts[block, lane] = counts
        return cls(
            Terms.of(problem, problem.cost.r), batch, Scratch.of(problem, len(batch.counts), float)
        )

    def value_and_gradient(self, point: np.ndarray, gradient: np.ndarray) -> float:
        return evaluate(self.terms, self.batch, self.scratch, point, gradient)


@jit
def _quasi_newton(
    function: FullBatch,
    point: np.ndarray,
    inverse: np.ndarray,
    work: np.ndarray,
    iterations: int,
    tolerance: float,
) -> tuple[float, bool]:
    """One entry point for both methods, so that the kernel is compiled into only one."""
    if inverse.size:
        return bfgs(function, point, inverse, work, iterations, tolerance)
    return limited_bfgs(function, point, work, iterations, tolerance)


_NO_MATRIX, _matrix = np.zeros((0, 0, 0)), np.zeros((1, 1))


def kernel_for(function: FullBatch) -> Callable:
    examples = function, _matrix[0], _NO_MATRIX, _matrix, 0, 1.0
    return compiled(_quasi_newton, *examples, variant=function.terms.variant)


def _variant(function: FullBatch, unit: float, loss_weight: float, smoothing: float) -> FullBatch:
    """The function with another loss weight and smoothing.

    The path penalty falls with the loss weight, or it would flatten the net.
    """
    terms, weight = function.terms, float(loss_weight / unit)
    paths = terms.paths._replace(weight=terms.paths.weight * min(1.0, weight / terms.loss_weight))
    changed = terms._replace(loss_weight=weight, smoothing=float(smoothing), paths=paths)
    return function._replace(terms=changed)


class Objective:
    """J on all of a problem's samples, or on `rows` that stand for `counts` of them each."""

    def __init__(
        self, problem: Problem, rows: np.ndarray | None = None, counts: np.ndarray | None = None
    ) -> None:
        rows = np.arange(problem.samples) if rows is None else rows
        self._unit, self._size = problem.cost.r, problem.architecture.size
        self._function = FullBatch.of(problem, rows, np.ones(1) if counts is None else counts)
        self._descend = kernel_for(self._function)
        self._is_smooth, self._loss_weight = problem.is_smooth, problem.loss_weight
        self._variant = cache(partial(_variant, self._function, self._unit))
        height = LIMITED_ROWS if self._size > DENSE_LIMIT else DENSE_ROWS
        self._work = blocks(height, block_count(self._size)).reshape(height, -1)

    def value_and_gradient(
        self, net: Net, smoothing: float = NO_SMOOTHING
    ) -> tuple[float, np.ndarray]:
        value = self._evaluate(net, self._loss_weight, smoothing)
        return value, self._unit * self._work[GRADIENT, : self._size]

    def _evaluate(self, net: Net, loss_weight: float, smoothing: float) -> float:
        """A descent of no steps, which leaves the gradient in the work array."""
        function = self._variant(loss_weight, smoothing)
        return (
            self._unit * self._descend(function, net.parameters, _NO_MATRIX, self._work, 0, 0.0)[0]
        )

    def descend(
        self,
        candidate: Candidate,
        loss_weight: float,
        iterations: int,
        tolerance: float,
        smoothing: float = NO_SMOOTHING,
    ) -> None:
        """Take quasi-Newton steps, with `loss_weight` in place of the problem's.

        The steps see J's kinks smoothed, but the candidate's objective is the true one.
        """
        if candidate.inverse is None:
            is_dense = self._size <= DENSE_LIMIT
            candidate.inverse = (
                blocks(block_count(self._size), self._size) if is_dense else _NO_MATRIX
            )
        elif loss_weight > candidate.loss_weight:
            candidate.inverse *= candidate.loss_weight / loss_weight
        function, point = self._variant(loss_weight, smoothing), candidate.net.parameters
        value, candidate.stalled = self._descend(
            function, point, candidate.inverse, self._work, iterations, tolerance
        )
        candidate.objective, candidate.loss_weight = self._unit * value, loss_weight
        if not self._is_smooth:
            candidate.objective = self._evaluate(candidate.net, loss_weight, NO_SMOOTHING)
