"""The objective, its gradient and its exact Hessian, one block of samples at a time."""

from typing import NamedTuple

import numpy as np

from depthbound.net.costs import MARGIN
from depthbound.solve.native.elementary import activate
from depthbound.solve.native.lanes import Lanes, as_lanes, if_less, inlined, jit, spread, total
from depthbound.solve.native.vectors import dot


class Batch(NamedTuple):
    """Weighted samples in blocks, and the scalars of the objective."""

    inputs: np.ndarray  # (block, feature, lane)
    targets: np.ndarray  # (block, feature, lane)
    counts: np.ndarray  # (block, lane): how many samples each stands for, 0 for padding
    q: float
    r: float
    loss_weight: float
    activation: int
    margin: bool


class Scratch(NamedTuple):
    """One block's intermediate values. Every array has a last axis of lanes."""

    state: np.ndarray  # (depth + 1, width): x_k
    slope: np.ndarray  # (depth, width): σ'(z_k), where z_k = A_k x_k + b_k
    bend: np.ndarray  # (depth, width): σ''(z_k)
    adjoint: np.ndarray  # (depth + 1, width): λ_k = ∂J/∂x_k
    pull: np.ndarray  # (depth, width): ∂J/∂z_k
    second: np.ndarray  # (4, width, width): the second derivatives of `_add_hessian`
    cross: np.ndarray  # (weights, width): ∂²J/∂w∂x_k for each later weight w
    cross_z: np.ndarray  # (width): ∂²J/∂w∂z_k for one of them


@inlined
def _loss(margin: bool, distance: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """A sample's loss and its first two derivatives in the squared distance to the target."""
    if not margin:
        return distance, spread(1.0), spread(0.0)
    excess = if_less(distance, MARGIN, 0.0, distance - MARGIN)
    return excess * excess, 2 * excess, if_less(distance, MARGIN, 0.0, 2.0)


@inlined
def _squared_distance(state: Lanes, k: int, target: Lanes, block: int) -> Lanes:
    distance = spread(0.0)
    for i in range(state.shape[1]):
        error = state[k, i] - target[block, i]
        distance += error * error
    return distance


@inlined
def _forward(batch: Batch, scratch: Scratch, layers: np.ndarray, block: int) -> float:
    """Fill in the block's states, and return its share of J."""
    depth, width, _ = layers.shape
    inputs, target = as_lanes(batch.inputs), as_lanes(batch.targets)
    state, slope, bend = as_lanes(scratch.state), as_lanes(scratch.slope), as_lanes(scratch.bend)
    for i in range(width):
        state[0, i] = inputs[block, i]
    tracking = spread(0.0)
    for k in range(depth):
        tracking += _squared_distance(state, k, target, block)
        for i in range(width):
            z = spread(layers[k, i, width])
            for j in range(width):
                z += layers[k, i, j] * state[k, j]
            move, slope[k, i], bend[k, i] = activate(batch.activation, z)
            state[k + 1, i] = state[k, i] + move
    loss = _loss(batch.margin, _squared_distance(state, depth, target, block))[0]
    return total(as_lanes(batch.counts)[block] * (batch.q * tracking + batch.loss_weight * loss))


@inlined
def _add_gradient(
    batch: Batch, scratch: Scratch, layers: np.ndarray, block: int, gradient: np.ndarray
) -> None:
    """The adjoint sweep: λ_k = λ_(k+1) + A_kᵀ(σ'∘λ_(k+1)) + 2q(x_k - x̄)."""
    depth, width, _ = layers.shape
    target, count = as_lanes(batch.targets), as_lanes(batch.counts)[block]
    state, slope = as_lanes(scratch.state), as_lanes(scratch.slope)
    adjoint, pull = as_lanes(scratch.adjoint), as_lanes(scratch.pull)
    rate = _loss(batch.margin, _squared_distance(state, depth, target, block))[1]
    for i in range(width):
        error = state[depth, i] - target[block, i]
        adjoint[depth, i] = 2 * batch.loss_weight * count * rate * error
    for k in range(depth - 1, -1, -1):
        for i in range(width):
            on_z = slope[k, i] * adjoint[k + 1, i]
            pull[k, i] = on_z
            row = (k * width + i) * (width + 1)
            for j in range(width):
                gradient[np.uintp(row + j)] += total(on_z * state[k, j])
            gradient[np.uintp(row + width)] += total(on_z)
        for j in range(width if k else 0):
            on_x = adjoint[k + 1, j] + 2 * batch.q * count * (state[k, j] - target[block, j])
            for i in range(width):
                on_x += layers[k, i, j] * pull[k, i]
            adjoint[k, j] = on_x


@inlined
def _add_row(hessian: np.ndarray, w: int, first: int, on_z: Lanes, state: Lanes, k: int) -> None:
    """Add ∂²J/∂w∂u for the weights u of one unit of layer k, given ∂²J/∂w∂z of that unit."""
    width = state.shape[1]
    for j in range(width):
        hessian[np.uintp(w), np.uintp(first + j)] += total(on_z * state[k, j])
    hessian[np.uintp(w), np.uintp(first + width)] += total(on_z)


@jit
def _add_hessian(
    batch: Batch, scratch: Scratch, layers: np.ndarray, block: int, hessian: np.ndarray
) -> None:
    """Add the lower triangle in one backward sweep, after `_add_gradient`.

    With S = diag σ' and F = ∂²J/∂x_(k+1)², layer k has
        ∂²J/∂z² = Z = S F S + diag(σ''∘λ_(k+1)),
        ∂²J/∂z∂x = M = S F + Z A,
        ∂²J/∂x² = F + F S A + Aᵀ M + 2q.
    """
    depth, width, columns = layers.shape
    target, count = as_lanes(batch.targets), as_lanes(batch.counts)[block]
    state, slope, bend = as_lanes(scratch.state), as_lanes(scratch.slope), as_lanes(scratch.bend)
    adjoint, pull = as_lanes(scratch.adjoint), as_lanes(scratch.pull)
    second, cross = as_lanes(scratch.second), as_lanes(scratch.cross)
    cross_z = as_lanes(scratch.cross_z)
    later, earlier, zz, zx = 0, 1, 2, 3

    _, rate, growth = _loss(batch.margin, _squared_distance(state, depth, target, block))
    for i in range(width):
        for j in range(width):
            outer = (state[depth, i] - target[block, i]) * (state[depth, j] - target[block, j])
            value = 4 * growth * outer + (2.0 if i == j else 0.0) * rate
            second[later, i, j] = batch.loss_weight * count * value

    for k in range(depth - 1, -1, -1):
        first = k * width * columns
        for w in range(np.uintp(first + width * columns), np.uintp(layers.size)):
            for i in range(width):
                on_z = slope[k, i] * cross[w, i]
                cross_z[i] = on_z
                _add_row(hessian, w, first + i * columns, on_z, state, k)
            for j in range(width if k else 0):
                on_x = cross[w, j]
                for i in range(width):
                    on_x += layers[k, i, j] * cross_z[i]
                cross[w, j] = on_x

        for i in range(width):
            for j in range(width):
                second[zz, i, j] = slope[k, i] * second[later, i, j] * slope[k, j]
            second[zz, i, i] += bend[k, i] * adjoint[k + 1, i]
            for j in range(width):
                value = slope[k, i] * second[later, i, j]
                for m in range(width):
                    value += second[zz, i, m] * layers[k, m, j]
                second[zx, i, j] = value
            for j in range(columns):
                w = first + i * columns + j
                factor = state[k, j] if j < width else spread(1.0)
                for m in range(i + 1):
                    _add_row(hessian, w, first + m * columns, factor * second[zz, i, m], state, k)
                for m in range(width):
                    cross[w, m] = factor * second[zx, i, m]
                if j < width:
                    cross[w, j] += pull[k, i]

        for i in range(width if k else 0):
            for j in range(width):
                value = second[later, i, j] + (2 * batch.q if i == j else 0.0) * count
                for m in range(width):
                    value += second[later, i, m] * slope[k, m] * layers[k, m, j]
                    value += layers[k, m, i] * second[zx, m, j]
                second[earlier, i, j] = value
        later, earlier = earlier, later


@jit
def evaluate(
    batch: Batch,
    scratch: Scratch,
    weights: np.ndarray,
    order: int,
    gradient: np.ndarray,
    hessian: np.ndarray,
) -> float:
    """Return J. From order 1 also write its gradient, and at order 2 its Hessian's lower half."""
    depth, width, _ = scratch.slope.shape
    layers = weights.reshape(depth, width, width + 1)
    objective = batch.r * dot(weights, weights)
    for w in range(weights.size):
        if order >= 1:
            gradient[w] = 2 * batch.r * weights[w]
        if order == 2:
            for v in range(weights.size):
                hessian[w, v] = 0.0
            hessian[w, w] = 2 * batch.r
    for block in range(len(batch.counts)):
        objective += _forward(batch, scratch, layers, block)
        if order >= 1:
            _add_gradient(batch, scratch, layers, block, gradient)
        if order == 2:
            _add_hessian(batch, scratch, layers, block, hessian)
    return objective
