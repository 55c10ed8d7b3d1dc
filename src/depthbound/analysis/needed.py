"""The depth that is really needed: floors from the data, and witnesses from a trained net."""

from bisect import bisect_left
from math import ceil, inf, nan

import numpy as np

from depthbound.model.activations import ACTIVATIONS
from depthbound.model.architecture import Architecture
from depthbound.model.losses import risk
from depthbound.model.tasks import Classification

PROGRAM_ROWS = 2000  # at most. If no layer classifies these, none classifies all.
FAR = 1e3  # the largest pre-activation that the program asks for
SAFE_MARGIN = 1e-5  # well above the tolerance of its solver


def risk_floor(initial_errors: np.ndarray, shape: Architecture) -> int:
    """No shallower net has zero risk, because a block moves a coordinate by at most its reach."""
    if shape.head:  # training moves layer 0 too
        return 0
    if shape.reach == inf:
        return int(risk(initial_errors) > 0)
    gaps = np.abs(initial_errors)
    depths = range(ceil(min(gaps.max() / shape.reach, 2**53)) + 1)
    return bisect_left(depths, True, key=lambda n: risk(np.maximum(gaps - n * shape.reach, 0)) == 0)


def _inverse(shape: Architecture, moves: np.ndarray) -> np.ndarray:
    """By bisection, a z no larger than the one with h·σ(z) = move, unless it is -FAR."""
    sigma, low = ACTIVATIONS[shape.activation].value, np.full(len(moves), -FAR)
    for step in FAR / 2.0 ** np.arange(40):
        low += step * (shape.step_size * sigma(np, low + step) <= moves)
    return low


def _one_layer_fails(inputs: np.ndarray, signs: np.ndarray, shape: Architecture) -> bool:
    """Whether no (a, b) has y·(a·x + b) ≥ σ⁻¹(-y·x_1/h) for all samples: a linear program."""
    from scipy.optimize import linprog

    needed = _inverse(shape, -signs * inputs[:, 0])
    rows = np.flatnonzero(needed > -FAR)  # no layer can spoil the others
    rows = rows[:: ceil(len(rows) / PROGRAM_ROWS) or 1]
    signed = signs[rows, None] * np.column_stack([inputs[rows], np.ones(len(rows))])
    # Minimise the largest shortfall t ≥ 0.
    found = linprog(
        np.r_[np.zeros(signed.shape[1]), 1],
        np.column_stack([-signed, -np.ones(len(rows))]),
        -needed[rows],
        bounds=[(None, None)] * signed.shape[1] + [(0, None)],
    )
    return bool(found.success and found.fun > SAFE_MARGIN)


def accuracy_floor(
    inputs: np.ndarray, labels: np.ndarray, task: Classification, shape: Architecture, known: float
) -> int:
    """No shallower net classifies every sample. `known` is a depth that does, or NaN."""
    if shape.head or known == 0:
        return 0
    alignments = inputs[:, : task.outputs] @ task.class_targets.T
    deficit = (alignments.max(axis=1) - alignments[np.arange(len(labels)), labels]).max()
    # A layer changes a difference of two alignments by at most this many reaches.
    leverage = np.abs(task.class_targets[0] - task.class_targets[1]).sum()
    floor = max(1, ceil(deficit / (leverage * shape.reach) - SAFE_MARGIN))
    is_program = shape.is_plain and ACTIVATIONS[shape.activation].is_odd_and_rising
    if floor == 1 and known != 1 and is_program and task.outputs == 1:
        return 1 + _one_layer_fails(inputs, task.targets(labels)[:, 0], shape)
    return floor


def first_layer(holds: np.ndarray) -> float:
    """The least k at which something holds, or NaN."""
    return float(holds.argmax()) if holds.any() else nan
