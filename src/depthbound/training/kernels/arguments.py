"""What the gradient kernel is given: the problem's terms, its samples, and room to work in."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from depthbound.model.architecture import Architecture, Layout
from depthbound.model.path_penalty import PathPenalty
from depthbound.model.problem import Problem
from depthbound.training.kernels import path_norm, records
from depthbound.training.kernels.norms import Norm
from depthbound.training.kernels.views import block_count, blocks

KEPT_LANES = 4000  # up to which the first pass's states stay in the cache for the second
NO_SMOOTHING = 1e-13  # none that shows in J


class Shape(NamedTuple):
    """What is constant for the paper's own net, of width 2."""

    layout: Layout
    step_size: float
    error: int
    is_difference: bool


class Terms(NamedTuple):
    """The problem without its samples."""

    shape: Shape
    is_planar: bool  # whether it is that net
    is_absolute: bool
    state_norm: Norm
    weight_norm: Norm
    activation: Any  # the records' keys
    loss: Any
    smoothing: float
    q: float
    r: float
    loss_weight: float
    paths: PathPenalty

    @classmethod
    def of(cls, problem: Problem, unit: float) -> "Terms":
        """The terms of J/unit."""
        net, cost, error = problem.architecture, problem.cost, problem.loss.error
        return cls(
            Shape(
                net.layout,
                float(net.step_size),
                records.ERRORS.index(error.squared),
                error.is_difference,
            ),
            net == Architecture(net.depth, 2, net.activation) and error.is_difference,
            problem.loss.is_absolute,
            Norm.of(cost.p_x, cost.s_x),
            Norm.of(cost.p_u, cost.s_u),
            records.activation_key(net.sigma),
            records.loss_key(problem.loss),
            NO_SMOOTHING,
            cost.q / unit,
            cost.r / unit,
            problem.loss_weight / unit,
            PathPenalty(
                problem.paths.weight / unit, float(problem.paths.radius), problem.paths.outputs
            ),
        )

    @property
    def variant(self) -> str:
        """Equal for terms that one compiled kernel takes."""
        return f"{type(self.activation).__name__}-{type(self.loss).__name__}"


class SampleBlocks(NamedTuple):
    """Weighted samples in blocks. Every array has a last axis of lanes."""

    inputs: np.ndarray  # (block, inputs + 1)
    targets: np.ndarray  # (block, outputs)
    counts: np.ndarray  # (block): how many samples each stands for, 0 for padding

    @classmethod
    def empty(cls, problem: Problem, count: int, precision: DTypeLike) -> "SampleBlocks":
        shape = problem.architecture
        sizes = (count, shape.inputs + 1), (count, shape.outputs), (count,)
        batch = cls(*(blocks(*size, precision=precision) for size in sizes))
        batch.inputs[:, -1] = 1
        return batch


class Scratch(NamedTuple):
    """Every array has a last axis of lanes, and the first three a first axis of kept blocks."""

    state: np.ndarray  # (depth + 1, width + 1): x_k
    move: np.ndarray  # (depth, units): h·σ(z_k), where z_k = A_k x_k + b_k
    slope: np.ndarray  # (depth, units): h·σ'(z_k)
    rows: np.ndarray  # (5, the longest vector): a block's passing values
    squares: np.ndarray  # (depth, block, entry of e): for a state norm that couples the samples
    control: np.ndarray  # (2, block of weights): a u_k's squares, and ones that mark its length
    path_norms: np.ndarray  # the work of the path penalty, in double precision and without lanes

    @classmethod
    def of(cls, problem: Problem, count: int, precision: DTypeLike) -> "Scratch":
        shape = problem.architecture
        by_unit, longest = (shape.depth, shape.units), max(shape.units, shape.width, shape.outputs)
        entries = shape.outputs if problem.loss.error.is_difference else 1
        squares = shape.depth, 0 if problem.cost.is_quadratic else count, entries
        control = 2, 0 if problem.cost.is_quadratic else block_count(shape.layout.block, precision)
        kept = max(1, squares[1] * (squares[1] * shape.depth * longest <= KEPT_LANES))
        by_layer = (kept, shape.depth + 1, shape.width + 1), (kept, *by_unit), (kept, *by_unit)
        sizes = *by_layer, (5, longest), squares, control
        path_rows = path_norm.LAYERS + 2 * shape.depth + 1 if problem.paths.weight else 0
        path_norms = np.zeros((path_rows, max(longest, shape.inputs) + 1))
        arrays = [blocks(*size, precision=precision) for size in sizes]
        scratch = cls._make([*arrays, path_norms])
        scratch.state[:, :, -1] = scratch.control[1].reshape(-1)[: shape.layout.block] = 1
        return scratch
