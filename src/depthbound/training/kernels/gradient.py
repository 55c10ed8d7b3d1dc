"""J and its gradient for every architecture and smooth loss, in either precision.

An input or a state ends in a row of ones, which turns each affine map into one product.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from depthbound.model.architecture import Architecture, Layout
from depthbound.model.problem import Problem
from depthbound.training.kernels import records
from depthbound.training.kernels.lanes import full_like, inlined, jit, total
from depthbound.training.kernels.products import add_outer, add_product
from depthbound.training.kernels.records import activate, final_loss, squared_error
from depthbound.training.kernels.vectors import dot
from depthbound.training.kernels.views import as_lanes, blocks, matrix_in

_PLANAR, _DIFFERENCE = Architecture(depth=1, width=2).layout, records.ERROR_INDEX["squared"]


class Terms(NamedTuple):
    """The problem without its samples."""

    layout: Layout
    is_planar: bool  # the paper's own net, of width 2
    step_size: float
    error: int
    activation: int
    loss: int
    q: float
    r: float
    loss_weight: float

    @classmethod
    def of(cls, problem: Problem, unit: float) -> "Terms":
        """For J/unit."""
        shape, cost = problem.architecture, problem.cost
        return cls(
            shape.layout,
            shape == Architecture(shape.depth, 2, shape.activation)
            and problem.loss.error.is_difference,
            float(shape.step_size),
            records.ERROR_INDEX[problem.terminal],
            records.ACTIVATION_INDEX[shape.activation],
            records.LOSS_INDEX[problem.terminal],
            *(factor / unit for factor in (cost.q, cost.r, problem.loss_weight)),
        )


class Batch(NamedTuple):
    """Weighted samples in blocks. Every array has a last axis of lanes."""

    inputs: np.ndarray  # (block, inputs + 1)
    targets: np.ndarray  # (block, outputs)
    counts: np.ndarray  # (block): how many samples each stands for, 0 for padding

    @classmethod
    def empty(cls, problem: Problem, count: int, precision: DTypeLike) -> "Batch":
        shape = problem.architecture
        sizes = (count, shape.inputs + 1), (count, shape.outputs), (count,)
        batch = cls(*(blocks(*size, precision=precision) for size in sizes))
        batch.inputs[:, -1] = 1
        return batch


class Scratch(NamedTuple):
    """One block's intermediate values. Every array has a last axis of lanes."""

    state: np.ndarray  # (depth + 1, width + 1): x_k
    move: np.ndarray  # (depth, units): h·σ(z_k), where z_k = A_k x_k + b_k
    slope: np.ndarray  # (depth, units): h·σ'(z_k)
    rows: np.ndarray  # (5, the longest vector): indexed by the names below

    @classmethod
    def of(cls, problem: Problem, precision: DTypeLike) -> "Scratch":
        shape = problem.architecture
        by_unit, longest = (shape.depth, shape.units), max(shape.units, shape.width, shape.outputs)
        sizes = (shape.depth + 1, shape.width + 1), by_unit, by_unit, (5, longest)
        scratch = cls(*(blocks(*size, precision=precision) for size in sizes))
        scratch.state[:, -1] = 1
        return scratch


ZERO, OUTPUT, ON_OUTPUT, ON_STATE, ON_UNITS = range(5)  # ON_ stands for J's derivative in


@inlined
def _forward(terms: Terms, batch: Batch, scratch: Scratch, weights: np.ndarray, block: int) -> None:
    layout, inputs = terms.layout, as_lanes(batch.inputs)[block]
    state, move, slope = as_lanes(scratch.state), as_lanes(scratch.move), as_lanes(scratch.slope)
    zero, width, units = as_lanes(scratch.rows)[ZERO], layout.outer.rows, layout.inner.rows
    if layout.embedding.rows:
        add_product(state[0], zero, matrix_in(weights, layout.embedding, 0), inputs, width)
    else:
        for i in range(width):
            state[0, i] = inputs[i]
    for k in range(layout.depth):
        start = k * layout.block
        add_product(move[k], zero, matrix_in(weights, layout.inner, start), state[k], units)
        for i in range(units):
            value, rise = activate(terms.activation, (move[k, i],))
            move[k, i], slope[k, i] = terms.step_size * value, terms.step_size * rise
        if layout.outer.columns:
            outer = matrix_in(weights, layout.outer, start)
            add_product(state[k + 1], state[k], outer, move[k], width)
        else:
            for i in range(width):
                state[k + 1, i] = state[k, i] + move[k, i]


@inlined
def _add_block(
    layout: Layout, scratch: Scratch, weights: np.ndarray, k: int, gradient: np.ndarray
) -> None:
    """Add ∂J/∂u_k, and carry ∂J/∂x from layer k + 1 to layer k."""
    rows, slope, start = as_lanes(scratch.rows), as_lanes(scratch.slope), k * layout.block
    on_state, on_units, on_move = rows[ON_STATE], rows[ON_UNITS], rows[ON_STATE]
    if layout.outer.columns:
        add_outer(matrix_in(gradient, layout.outer, start), on_state, as_lanes(scratch.move)[k])
        outer = matrix_in(weights, layout.outer, start)
        add_product(on_units, rows[ZERO], outer.T, on_state, layout.inner.rows)
        on_move = on_units
    for i in range(layout.inner.rows):
        on_units[i] = slope[k, i] * on_move[i]
    add_outer(matrix_in(gradient, layout.inner, start), on_units, as_lanes(scratch.state)[k])
    if k or layout.embedding.rows:
        inner = matrix_in(weights, layout.inner, start)
        add_product(on_state, on_state, inner.T, on_units, layout.outer.rows)


@inlined
def _backward(
    terms: Terms,
    batch: Batch,
    scratch: Scratch,
    weights: np.ndarray,
    block: int,
    gradient: np.ndarray,
) -> float:
    """The adjoint sweep. Return the block's share of J."""
    layout, rows, state = terms.layout, as_lanes(scratch.rows), as_lanes(scratch.state)
    outputs, count = layout.readout.rows or layout.outer.rows, as_lanes(batch.counts)[block]
    targets = matrix_in(as_lanes(batch.targets), (0, len(batch.counts), outputs), 0)[block]
    on_output, on_state, width = rows[ON_OUTPUT], rows[ON_STATE], layout.outer.rows
    readout, cost = matrix_in(weights, layout.readout, 0), full_like(count, 0.0)
    for i in range(width):
        on_state[i] = cost
    for k in range(layout.depth, -1, -1):
        output = state[k]
        if layout.readout.rows:
            output = rows[OUTPUT]
            add_product(output, rows[ZERO], readout, state[k], outputs)
        size = squared_error(terms.error, (output, targets, on_output))
        if k == layout.depth:
            loss, rise = final_loss(terms.loss, (size,))
            cost, factor = terms.loss_weight * loss, terms.loss_weight * rise * count
        else:
            _add_block(layout, scratch, weights, k, gradient)
            cost, factor = cost + terms.q * size, terms.q * count
        if layout.readout.rows:
            for i in range(outputs):
                on_output[i] *= factor
            add_outer(matrix_in(gradient, layout.readout, 0), on_output, state[k])
            add_product(on_state, on_state, readout.T, on_output, width)
        else:
            for i in range(width):
                on_state[i] += factor * on_output[i]
    if layout.embedding.rows:
        add_outer(matrix_in(gradient, layout.embedding, 0), on_state, as_lanes(batch.inputs)[block])
    return total(count * cost)


@inlined
def _sweep(
    terms: Terms,
    batch: Batch,
    scratch: Scratch,
    weights: np.ndarray,
    gradient: np.ndarray,
) -> float:
    objective = 0.0
    for block in range(len(batch.counts)):
        _forward(terms, batch, scratch, weights, block)
        objective += _backward(terms, batch, scratch, weights, block, gradient)
    return objective


@jit
def evaluate(
    terms: Terms, batch: Batch, scratch: Scratch, weights: np.ndarray, gradient: np.ndarray
) -> float:
    """Return J, and write its gradient."""
    objective, twice_r = terms.r * dot(weights, weights), weights.dtype.type(2 * terms.r)
    for w in range(len(weights)):
        gradient[w] = twice_r * weights[w]
    if terms.is_planar:  # Given these as constants, LLVM unrolls the loops and drops the branches.
        layout = Layout(terms.layout.depth, *_PLANAR[1:])
        known = Terms(layout, True, 1.0, _DIFFERENCE, *terms[4:])
        return objective + _sweep(known, batch, scratch, weights, gradient)
    return objective + _sweep(terms, batch, scratch, weights, gradient)
