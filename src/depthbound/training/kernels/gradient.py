"""The objective and its gradient, one block of samples at a time."""

from typing import NamedTuple

import numpy as np

from depthbound.model.costs import MARGIN
from depthbound.training.kernels.elementary import activate
from depthbound.training.kernels.lanes import Lanes, as_lanes, if_less, inlined, jit, spread, total
from depthbound.training.kernels.vectors import dot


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
    adjoint: np.ndarray  # (depth + 1, width): λ_k = ∂J/∂x_k
    pull: np.ndarray  # (depth, width): ∂J/∂z_k


@inlined
def _loss(margin: bool, distance: Lanes) -> tuple[Lanes, Lanes]:
    """A sample's loss and its derivative in the squared distance to the target."""
    if not margin:
        return distance, spread(1.0)
    excess = if_less(distance, MARGIN, 0.0, distance - MARGIN)
    return excess * excess, 2 * excess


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
    state, slope = as_lanes(scratch.state), as_lanes(scratch.slope)
    for i in range(width):
        state[0, i] = inputs[block, i]
    tracking = spread(0.0)
    for k in range(depth):
        tracking += _squared_distance(state, k, target, block)
        for i in range(width):
            z = spread(layers[k, i, width])
            for j in range(width):
                z += layers[k, i, j] * state[k, j]
            move, slope[k, i] = activate(batch.activation, z)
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


@jit
def evaluate(batch: Batch, scratch: Scratch, weights: np.ndarray, gradient: np.ndarray) -> float:
    """Return J, and write its gradient."""
    depth, width, _ = scratch.slope.shape
    layers = weights.reshape(depth, width, width + 1)
    objective = batch.r * dot(weights, weights)
    for w in range(weights.size):
        gradient[w] = 2 * batch.r * weights[w]
    for block in range(len(batch.counts)):
        objective += _forward(batch, scratch, layers, block)
        _add_gradient(batch, scratch, layers, block, gradient)
    return objective
