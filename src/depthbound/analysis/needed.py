"""The depth that is really needed: floors from the data, and witnesses from a trained net.

Each function takes one case, or a batch along the first axis.
"""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from math import inf, nan
from typing import Any

import numpy as np

from depthbound.analysis.inequalities import MOST_ROWS, MOST_UNKNOWNS, System, have_no_solution
from depthbound.model.architecture import Architecture
from depthbound.model.losses import risk
from depthbound.model.tasks import Classification

FAR = 1e3  # the largest pre-activation that a system asks for
ROUNDING = 1e-12  # far above the relative error of a formula

_proofs: dict[tuple, bool] = {}


def risk_floor(initial_errors: np.ndarray, shape: Architecture) -> np.ndarray:
    """No shallower net has zero risk, because a block moves a coordinate by at most its reach."""
    low = np.zeros(initial_errors.shape[:-2], int)
    if not shape.least_depth:
        return low
    if shape.is_plain and shape.sigma.is_never_negative:  # no block can lower a coordinate
        low = np.where(risk(np.maximum(initial_errors, 0)) > 0, inf, low)
        return np.maximum(low, risk(initial_errors) > 0)
    if shape.reach == inf:
        return low + (risk(initial_errors) > 0)
    gaps = np.abs(initial_errors)
    high = np.ceil(np.minimum(gaps.max(axis=(-2, -1)) / shape.reach, 2**53)).astype(int)
    while (low < high).any():  # bisection
        middle = (low + high) // 2
        serves = risk(np.maximum(gaps - middle[..., None, None] * shape.reach, 0)) == 0
        low, high = np.where(serves, low, middle + 1), np.where(serves, middle, high)
    return low


def has_conflict(inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether two samples have the same inputs and different classes."""
    order = np.lexsort(np.moveaxis(inputs, -1, 0))
    points = np.take_along_axis(inputs, order[..., None], -2)
    differ = np.diff(np.take_along_axis(labels, order, -1)) != 0
    return (differ & (points[..., 1:, :] == points[..., :-1, :]).all(axis=-1)).any(axis=-1)


def _inverse(shape: Architecture, moves: np.ndarray) -> np.ndarray:
    """By bisection, a z that is surely below the one with h·σ(z) = move, unless it is -FAR."""
    sigma, low = shape.sigma.value, np.full(moves.shape, -FAR)
    less = moves - ROUNDING * (np.abs(moves) + shape.step_size)
    for step in FAR / 2.0 ** np.arange(40):
        low += step * (shape.step_size * sigma(np, low + step) < less)
    return low


def _with_ones(inputs: np.ndarray) -> np.ndarray:
    return np.concatenate([inputs, np.ones_like(inputs[..., :1])], axis=-1)


def _one_layer(inputs: np.ndarray, labels: np.ndarray, shape: Architecture) -> list[System]:
    """The paper's block puts two classes right only if y·(a·x + b) ≥ σ⁻¹(-y·x_1/h)."""
    signs = 1.0 - 2 * labels
    matrices, needed = (
        signs[..., None] * _with_ones(inputs),
        _inverse(shape, -signs * inputs[..., 0]),
    )
    # No layer can spoil the samples that need nothing.
    return [System(matrix, own).take(own > -FAR) for matrix, own in zip(matrices, needed)]


def _linear_model(inputs: np.ndarray, labels: np.ndarray, classes: int) -> System:
    """Each sample's own class leads each other one by 1. The first class's weights are zero."""
    some = slice(None, None, -(-len(labels) * (classes - 1) // MOST_ROWS))
    samples, rivals = np.nonzero(labels[some, None] != np.arange(classes))
    leads = np.eye(classes)[labels[some][samples], 1:] - np.eye(classes)[rivals, 1:]
    matrix = leads[:, :, None] * _with_ones(inputs[some])[samples, None, :]
    return System(matrix.reshape(len(matrix), -1), np.ones(len(matrix)))


def _is_unsolvable(
    inputs: np.ndarray, labels: np.ndarray, question: Any, systems: Callable[..., list[System]]
) -> np.ndarray:
    """Whether each case's system is proved to have no solution.

    The answers are remembered, since nets of all depths on the same samples ask the same question.
    """
    keys = [(question, sha256(x.tobytes() + y.tobytes()).digest()) for x, y in zip(inputs, labels)]
    if new := [index for index, key in enumerate(keys) if key not in _proofs]:
        found = have_no_solution(systems(inputs[new], labels[new]))
        _proofs.update(zip((keys[index] for index in new), found))
    return np.array([_proofs[key] for key in keys], bool)


def _learned_floor(inputs: np.ndarray, labels: np.ndarray, classes: int, known: Any) -> np.ndarray:
    """1 where no linear model classifies every sample."""
    floor, is_open = np.zeros(labels.shape[:-1]), known != 0
    if (classes - 1) * (inputs.shape[-1] + 1) <= MOST_UNKNOWNS:

        def systems(*batch: np.ndarray) -> list[System]:
            return [_linear_model(points, own, classes) for points, own in zip(*batch)]

        floor[is_open] = _is_unsolvable(inputs[is_open], labels[is_open], "linear", systems)
    return floor


def _fixed_floor(
    inputs: np.ndarray, labels: np.ndarray, task: Classification, shape: Architecture, known: Any
) -> np.ndarray:
    alignments = inputs[..., : task.outputs] @ task.class_targets.T
    deficit = (alignments - np.take_along_axis(alignments, labels[..., None], -1)).max((-2, -1))
    # A layer changes a difference of two alignments by at most this many reaches.
    leverage = np.abs(task.class_targets[0] - task.class_targets[1]).sum()
    layers = np.ceil(deficit / (leverage * shape.reach) * (1 - ROUNDING))
    floor = np.where(known == 0, 0.0, np.clip(layers, 1, 2**53))
    if task.outputs > 1 or not shape.is_plain:
        return floor
    highest = np.where(labels == 1, inputs[..., 0], -inf).max(axis=-1)  # which must end below 0
    if shape.sigma.is_never_negative:
        return np.where(highest >= 0, inf, floor)
    floor = np.where(highest >= shape.reach, np.maximum(floor, 2), floor)
    used = inputs[
        ..., inputs.any(axis=tuple(range(inputs.ndim - 1))) | (np.arange(shape.width) == 0)
    ]
    if shape.sigma.is_odd_and_rising and used.shape[-1] < MOST_UNKNOWNS:
        is_open, layer = (floor == 1) & (known != 1), shape._replace(depth=1)
        systems = partial(_one_layer, shape=shape)
        floor[is_open] += _is_unsolvable(used[is_open], labels[is_open], layer, systems)
    return floor


def accuracy_floor(
    inputs: np.ndarray, labels: np.ndarray, task: Classification, shape: Architecture, known: Any
) -> np.ndarray:
    """No shallower net classifies every sample. `known` is a depth that does, or NaN."""
    if not (task.has_usual_targets or task.has_logits):  # whose symmetry the floors use
        return np.full(labels.shape[:-1], 0.0 if shape.head else nan)
    if shape.head:
        return _learned_floor(inputs, labels, len(task.class_targets), known)
    return _fixed_floor(inputs, labels, task, shape, known)


def first_layer(holds: np.ndarray) -> np.ndarray:
    """The least k at which something holds, or NaN."""
    return np.where(holds.any(axis=-1), holds.argmax(axis=-1), nan)
