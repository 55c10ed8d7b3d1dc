"""The depth that is really needed: floors from the data, and witnesses from a trained net.

Each function takes one case, or a batch along the first axis.
"""

from hashlib import sha256
from math import ceil, inf, nan
from typing import Any

import numpy as np

from depthbound.model.architecture import Architecture
from depthbound.model.losses import risk
from depthbound.model.tasks import Classification

PROGRAM_ROWS = 2000  # at most. If no layer classifies these, none classifies all.
FAR = 1e3  # the largest pre-activation that the program asks for
SAFE_MARGIN = 1e-5  # well above the tolerance of its solver

_failures: dict[tuple[Architecture, bytes], bool] = {}


def risk_floor(initial_errors: np.ndarray, shape: Architecture) -> np.ndarray:
    """No shallower net has zero risk, because a block moves a coordinate by at most its reach."""
    low = np.zeros(initial_errors.shape[:-2], int)
    if not shape.least_depth:
        return low
    if shape.reach == inf:
        return low + (risk(initial_errors) > 0)
    gaps = np.abs(initial_errors)
    high = np.ceil(np.minimum(gaps.max(axis=(-2, -1)) / shape.reach, 2**53)).astype(int)
    while (low < high).any():  # bisection
        middle = (low + high) // 2
        serves = risk(np.maximum(gaps - middle[..., None, None] * shape.reach, 0)) == 0
        low, high = np.where(serves, low, middle + 1), np.where(serves, middle, high)
    return low


def _inverse(shape: Architecture, moves: np.ndarray) -> np.ndarray:
    """By bisection, a z no larger than the one with h·σ(z) = move, unless it is -FAR."""
    sigma, low = shape.sigma.value, np.full(moves.shape, -FAR)
    for step in FAR / 2.0 ** np.arange(40):
        low += step * (shape.step_size * sigma(np, low + step) <= moves)
    return low


def _one_layer_fails(inputs: np.ndarray, signs: np.ndarray, shape: Architecture) -> np.ndarray:
    """Whether no (a, b) has y·(a·x + b) ≥ σ⁻¹(-y·x_1/h) for all samples.

    That is a linear program for each case of the batch, and they are solved side by side as one.
    """
    from scipy.optimize import linprog
    from scipy.sparse import block_diag

    blocks, limits = [], []
    for points, y, needed in zip(inputs, signs, _inverse(shape, -signs * inputs[..., 0])):
        rows = np.flatnonzero(needed > -FAR)  # no layer can spoil the others
        rows = rows[:: ceil(len(rows) / PROGRAM_ROWS) or 1]
        blocks.append(-np.column_stack([y[rows, None] * points[rows], y[rows], np.ones(len(rows))]))
        limits.append(-needed[rows])
    # The unknowns are a, b and the largest shortfall t ≥ 0, which is minimised.
    is_shortfall = np.tile(np.arange(blocks[0].shape[1]) > inputs.shape[-1], len(blocks))
    bounds = np.where(is_shortfall[:, None], [0, inf], [-inf, inf])
    program = is_shortfall, block_diag(blocks), np.concatenate(limits)
    found = linprog(*program, bounds=bounds, options={"presolve": False})
    return found.x[is_shortfall] > SAFE_MARGIN if found.success else np.zeros(len(blocks), bool)


def _remembered_failures(inputs: np.ndarray, signs: np.ndarray, shape: Architecture) -> np.ndarray:
    """Nets of all depths on the same samples ask the same question."""
    layer = shape._replace(depth=1)
    keys = [(layer, sha256(x.tobytes() + y.tobytes()).digest()) for x, y in zip(inputs, signs)]
    if new := [index for index, key in enumerate(keys) if key not in _failures]:
        found = _one_layer_fails(inputs[new], signs[new], shape)
        _failures.update(zip((keys[index] for index in new), found))
    return np.array([_failures[key] for key in keys])


def accuracy_floor(
    inputs: np.ndarray, labels: np.ndarray, task: Classification, shape: Architecture, known: Any
) -> np.ndarray:
    """No shallower net classifies every sample. `known` is a depth that does, or NaN."""
    if not shape.least_depth:
        return np.zeros(labels.shape[:-1], int)
    if not task.has_usual_targets:  # whose symmetry the floors below use
        return np.full(labels.shape[:-1], nan)
    alignments = inputs[..., : task.outputs] @ task.class_targets.T
    deficit = (alignments - np.take_along_axis(alignments, labels[..., None], -1)).max((-2, -1))
    # A layer changes a difference of two alignments by at most this many reaches.
    leverage = np.abs(task.class_targets[0] - task.class_targets[1]).sum()
    floor = np.clip(np.ceil(deficit / (leverage * shape.reach) - SAFE_MARGIN), 1, 2**53)
    floor = np.where(known == 0, 0, floor).astype(int)
    is_program = shape.is_plain and shape.sigma.is_odd_and_rising
    if is_program and task.outputs == 1 and (is_open := (floor == 1) & (known != 1)).any():
        signs = task.targets(labels[is_open])[..., 0]
        floor[is_open] += _remembered_failures(inputs[is_open], signs, shape)
    return floor


def first_layer(holds: np.ndarray) -> np.ndarray:
    """The least k at which something holds, or NaN."""
    return np.where(holds.any(axis=-1), holds.argmax(axis=-1), nan)
