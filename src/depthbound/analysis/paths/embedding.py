"""Nets in the form that the path quantities are defined on. Layer 0 is the output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from depthbound.errors import DepthboundError
from depthbound.model.activations import ACTIVATIONS, Activation
from depthbound.model.network import Net, padded

Function = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class PathNet:
    """A feed-forward net with one output, together with the inputs that it is measured on.

    For a batch of nets, the matrices and the inputs have one more axis in front.
    """

    matrices: list[np.ndarray]  # the signed S_1 to S_L; S_l maps layer l to layer l - 1
    activated: list[slice]  # for each, the rows that pass through the activation
    inputs: np.ndarray  # (units, n), scaled into [-1, 1]
    activation: Function
    saturates: bool  # the activation is odd, increasing and bounded, so |φ(z)| ≤ φ(B) for |z| ≤ B
    parameters: int  # the weights of the net that this one stands for

    @cached_property
    def doubled(self) -> list[np.ndarray]:
        """The non-negative W_1 to W_L, in which each unit has a negated copy."""
        halves = [np.maximum(np.concatenate([s, -s], axis=-1), 0) for s in self.matrices]
        return [halves[0], *(np.concatenate([half, half], axis=-2) for half in halves[1:])]

    @property
    def widths(self) -> list[int]:
        """d_1 to d_L."""
        return [2 * matrix.shape[-1] for matrix in self.matrices]

    @property
    def is_homogeneous(self) -> bool:
        """Whether φ(c·z) = c·φ(z) for all c > 0, as for ReLU. Theorem 1 needs that."""
        points = np.outer([1, 1e-3, 0.3, 7, 1e3], [-1.0, 1.0])
        ratios = self.activation(points.copy()) / points
        return bool(np.allclose(ratios, ratios[0], rtol=1e-12, atol=0))

    @cached_property
    def values(self) -> list[np.ndarray]:
        """The original units' values in layers 0 to L, each shaped (units, n)."""
        values = [self.inputs]
        for matrix, rows in zip(self.matrices[::-1], self.activated[::-1]):
            with np.errstate(over="ignore", invalid="ignore"):
                units = matrix @ values[-1]
                units[..., rows, :] = self.activation(units[..., rows, :])
            values.append(units)
        if not np.isfinite(values[-1]).all():
            raise DepthboundError("the net's outputs overflow on these inputs")
        return values[::-1]


def peak(matrices: np.ndarray) -> np.ndarray:
    """What scales each matrix into [-1, 1]: the size of its largest entry, or 1 if that is 0."""
    largest = np.abs(matrices).max(axis=(-2, -1), keepdims=True)
    return np.where(largest > 0, largest, 1.0)


def _finite_matrix(values: ArrayLike, name: str) -> np.ndarray:
    matrix = np.asarray(values, float)
    if matrix.ndim != 2 or not matrix.size:
        raise DepthboundError(f"{name} should be a non-empty 2-D array, not shaped {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise DepthboundError(f"{name} should hold finite numbers only")
    return matrix


def _check_index(index: int, count: int, name: str) -> None:
    if not 0 <= index < count:
        raise DepthboundError(f"{name} should be from 0 to {count - 1}, not {index}")


def _of_record(record: Activation) -> tuple[Function, bool]:
    if not record.is_1_lipschitz:
        raise DepthboundError("the path quantities need an activation that is 1-Lipschitz")
    return partial(record.value, np), record.is_odd_and_rising and record.reach < np.inf


def _activation(activation: str | Function) -> tuple[Function, bool]:
    if callable(activation):
        probe = np.linspace(-10, 10, 2001)
        values = np.asarray(activation(probe.copy()))
        if (
            abs(values[1000]) > 1e-12
            or not (abs(np.diff(values)) <= np.diff(probe) * 1.000001).all()
        ):
            raise DepthboundError("the activation should be 1-Lipschitz, and zero at zero")
        return activation, False
    if activation not in ACTIVATIONS:
        raise DepthboundError(
            f"activation {activation!r} should be a function or one of {list(ACTIVATIONS)}"
        )
    return _of_record(ACTIVATIONS[activation])


def feed_forward(
    matrices: Sequence[ArrayLike],
    inputs: ArrayLike,
    activation: str | Function = "relu",
    output: int = 0,
) -> PathNet:
    """The net x ↦ (M_L φ(... φ(M_1 x)))[output], for `matrices` M_1 to M_L and a row per input."""
    points = _finite_matrix(inputs, "inputs")
    layers = [_finite_matrix(matrix, f"matrices[{i}]") for i, matrix in enumerate(matrices)]
    if not layers:
        raise DepthboundError("matrices should hold at least one matrix")
    for i, (layer, arriving) in enumerate(zip(layers, [points.shape[1], *map(len, layers)])):
        if layer.shape[1] != arriving:
            raise DepthboundError(
                f"matrices[{i}] should have {arriving} columns, not {layer.shape[1]}"
            )
    _check_index(output, len(layers[-1]), "output")
    radius = peak(points)
    layers[0] = radius * layers[0]
    layers[-1] = layers[-1][[output]]
    activated = [slice(0)] + [slice(None)] * (len(layers) - 1)
    parameters = sum(layer.size for layer in layers)
    return PathNet(layers[::-1], activated, points.T / radius, *_activation(activation), parameters)


def _with_one(matrices: np.ndarray) -> np.ndarray:
    """Affine maps, each with a last row that passes the constant 1 on."""
    last = np.zeros((*matrices.shape[:-2], 1, matrices.shape[-1]))
    last[..., -1] = 1
    return np.concatenate([matrices, last], axis=-2)


def residual(net: Net, inputs: ArrayLike, output: int = 0) -> PathNet:
    """A residual net as a feed-forward one, whose layers hold x_k, σ(A_k x_k + b_k) and 1."""
    shape, d, batch = net.architecture, net.width, net.parameters.shape[:-1]
    points = np.asarray(inputs) if batch else _finite_matrix(inputs, "inputs")
    if not shape.size or not np.isfinite(net.parameters).all():
        raise DepthboundError("the net should have at least one layer, and finite weights only")
    net.check_inputs(points.shape[-1])
    _check_index(output, shape.outputs, "output")
    radius = peak(points := net.beside_ramps(points))

    # A split maps (x_k, 1) to its layer's units, and a join maps those to (x_(k+1), 1).
    keep, moved = np.tile(np.eye(d, d + 1), (*batch, 1, 1)), slice(d, d + shape.units)
    kept = np.repeat(keep[..., None, :, :], net.depth, axis=-3)
    splits = _with_one(np.concatenate([kept, net.layers], axis=-2))
    joins = np.tile(np.eye(d, moved.stop + 1), (*batch, net.depth, 1, 1))
    joins[..., moved] = shape.step_size * (net.outer if shape.hidden else np.eye(d))
    first, last = net.head_maps(shape.inputs)
    first = _with_one(np.concatenate([first[..., :-1] * radius, first[..., -1:]], axis=-1))
    afters = [*np.moveaxis(splits, -3, 0), last[..., [output], :]]
    matrices = [a @ b for a, b in zip(afters, [first, *np.moveaxis(_with_one(joins), -3, 0)])]
    scaled = padded(points, shape.inputs + 1).mT / radius
    scaled[..., -1, :] = 1
    activated = [slice(0)] + [moved] * net.depth
    return PathNet(matrices[::-1], activated, scaled, *_of_record(shape.sigma), shape.size)
