"""The compiled objective on a set of weighted samples, and the descents that lower it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from depthbound.model.activations import ACTIVATIONS
from depthbound.model.problem import Problem
from depthbound.training import compiled
from depthbound.training.kernels.gradient import Batch, Scratch
from depthbound.training.kernels.lanes import LANES, blocks
from depthbound.training.kernels.vectors import stationarity
from depthbound.training.optimisers.quasi_newton import WORK_ROWS

DENSE_LIMIT = 1600  # weights, above which a pass over the BFGS matrix costs more than it saves


@dataclass
class Candidate:
    """A net under search, with what BFGS has learnt of the curvature around it."""

    layers: np.ndarray
    objective: float = np.inf
    inverse: np.ndarray | None = None
    loss_weight: float = np.inf  # the one that `inverse` was learnt at


def _chunks(count: int) -> int:
    return -(-count // LANES)


def _pack(points: np.ndarray) -> np.ndarray:
    """(sample, feature) to (block, feature, lane), padded with zeros."""
    packed = blocks(_chunks(len(points)), points.shape[1])
    index = np.arange(len(points))
    packed[index // LANES, :, index % LANES] = points
    return packed


def _scratch(depth: int, width: int) -> Scratch:
    return Scratch(
        state=blocks(depth + 1, width),
        slope=blocks(depth, width),
        adjoint=blocks(depth + 1, width),
        pull=blocks(depth, width),
    )


class Objective:
    """J for nets of any depth, on all of a problem's samples or on `rows` that stand for them."""

    def __init__(
        self, problem: Problem, rows: np.ndarray | None = None, counts: np.ndarray | None = None
    ) -> None:
        chosen = slice(None) if rows is None else rows
        counts = np.ones(problem.samples) if counts is None else counts
        self._scratch = cache(_scratch)
        self._batch = Batch(
            _pack(problem.inputs[chosen]),
            _pack(problem.targets[chosen]),
            _pack(counts[:, None]).reshape(-1, LANES),
            float(problem.cost.q),
            float(problem.cost.r),
            float(problem.loss_weight),
            list(ACTIVATIONS).index(problem.activation),
            problem.terminal == "margin",
        )

    def value_and_gradient(self, layers: np.ndarray) -> tuple[float, np.ndarray]:
        gradient, scratch = np.zeros(layers.size), self._scratch(*layers.shape[:2])
        return compiled.evaluate(self._batch, scratch, layers.ravel(), gradient), gradient

    def stationarity(self, layers: np.ndarray) -> float:
        value, gradient = self.value_and_gradient(layers)
        return stationarity.py_func(value, gradient)

    def descend(
        self, net: Candidate, loss_weight: float, iterations: int, tolerance: float
    ) -> None:
        """Take quasi-Newton steps, with `loss_weight` in place of the problem's."""
        batch = self._batch._replace(loss_weight=float(loss_weight))
        size, scratch = net.layers.size, self._scratch(*net.layers.shape[:2])
        start = batch, scratch, net.layers.reshape(-1)
        work = blocks(WORK_ROWS, _chunks(size)).reshape(WORK_ROWS, -1)
        if size > DENSE_LIMIT:
            net.objective = compiled.limited_bfgs_descent(*start, work, iterations, tolerance)
            return
        if net.inverse is None:
            net.inverse = blocks(_chunks(size), size)
        elif loss_weight > net.loss_weight:
            net.inverse *= net.loss_weight / loss_weight
        net.loss_weight = loss_weight
        net.objective = compiled.bfgs_descent(*start, net.inverse, work, iterations, tolerance)
