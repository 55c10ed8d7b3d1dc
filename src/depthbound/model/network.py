"""An architecture with its weights, and its forward pass."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from depthbound.errors import DepthboundError
from depthbound.model.architecture import Architecture, Slot
from depthbound.model.ramps import NO_RAMPS, ramp_values

CHUNK_ENTRIES = 2**18  # units times samples that one pass holds, so that it stays in the cache


def _matrices(vectors: np.ndarray, slot: Slot) -> np.ndarray:
    shape = *vectors.shape[:-1], slot.rows, slot.columns
    return vectors[..., slot.start : slot.stop].reshape(shape)


def affine(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    result = matrix[..., :-1] @ columns
    result += matrix[..., -1:]
    return result


@dataclass(frozen=True)
class Net:
    """Every matrix is a view of `parameters`, so writing to it changes the net.

    With a row of parameters for each, it is a batch of nets. Every array then has that axis first.
    """

    architecture: Architecture
    parameters: np.ndarray
    ramps: np.ndarray = field(default_factory=lambda: NO_RAMPS)  # E has a column for each too

    @classmethod
    def zeros(cls, architecture: Architecture) -> "Net":
        return cls(architecture, np.zeros(architecture.size))

    @classmethod
    def of(cls, weights: ArrayLike, bias: ArrayLike, activation: str = "tanh") -> "Net":
        """The depth paper's net, from every A_k and b_k."""
        layers = np.dstack([weights, bias]).astype(float)
        return cls(Architecture(len(layers), layers.shape[1], activation), layers.ravel())

    @property
    def depth(self) -> int:
        return self.architecture.depth

    @property
    def width(self) -> int:
        return self.architecture.width

    @property
    def controls(self) -> np.ndarray:
        """u_k, shaped (depth, weights of a block)."""
        return _matrices(self.parameters, Slot(0, self.depth, self.architecture.layout.block))

    @property
    def head(self) -> np.ndarray:
        """The entries of E, e, P and p: none, for a fixed head."""
        return self.parameters[..., self.architecture.layout.embedding.start :]

    @property
    def layers(self) -> np.ndarray:
        """[A_k, b_k], shaped (depth, units, width + 1)."""
        return _matrices(self.controls, self.architecture.layout.inner)

    @property
    def weights(self) -> np.ndarray:
        return self.layers[..., :-1]

    @property
    def bias(self) -> np.ndarray:
        return self.layers[..., -1]

    @property
    def outer(self) -> np.ndarray:
        """W_k, shaped (depth, width, hidden)."""
        return _matrices(self.controls, self.architecture.layout.outer)

    @property
    def embedding(self) -> np.ndarray:
        """[E, e]."""
        return _matrices(self.parameters, self.architecture.layout.embedding)

    @property
    def readout(self) -> np.ndarray:
        """[P, p]."""
        return _matrices(self.parameters, self.architecture.layout.readout)

    def head_maps(self, inputs: int) -> tuple[np.ndarray, np.ndarray]:
        """[E, e] and [P, p]. For a fixed head, they are the maps that pad the input and copy the
        state."""
        if self.architecture.head:
            return self.embedding, self.readout
        batch, width = self.parameters.shape[:-1], self.width
        copies = (np.c_[np.eye(width, count), np.zeros(width)] for count in (inputs, width))
        first, last = (np.tile(each, (*batch, 1, 1)) for each in copies)
        return first, last

    def with_depth(self, depth: int) -> "Net":
        """Cropped, or padded with zero blocks, which hold the state."""
        shape = self.architecture._replace(depth=depth)
        net = Net(shape, np.zeros(shape.size), self.ramps)
        net.controls[: self.depth], net.head[:] = self.controls[:depth], self.head
        return net

    def with_ramps(self, ramps: np.ndarray) -> "Net":
        """The same net with ramps as further inputs.

        Their columns of E are zero, so they change nothing.
        """
        shape = self.architecture.with_ramps(len(ramps))
        net = Net(shape, np.zeros(shape.size), ramps)
        net.controls[:], net.readout[:] = self.controls, self.readout
        net.embedding[:, np.r_[: self.architecture.inputs, -1]] = self.embedding
        return net

    def check_inputs(self, columns: int) -> None:
        """Refuse a wrong number of columns. A fixed head also takes fewer, and pads them."""
        wanted, is_exact = self.architecture.inputs - self.ramps.shape[-2], self.architecture.head
        if columns > wanted or (is_exact and columns < wanted):
            most = "" if is_exact else "at most "
            raise DepthboundError(f"inputs should have {most}{wanted} columns, not {columns}")

    def beside_ramps(self, inputs: np.ndarray) -> np.ndarray:
        """The inputs followed by the ramps' values, which is what E takes."""
        if not self.ramps.size:
            return inputs
        return np.concatenate([inputs, ramp_values(self.ramps, inputs)], axis=-1)

    def _walk(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        """Yield x_0 to x_N, shaped (width, samples): NumPy is quickest with samples innermost."""
        shape = self.architecture
        sigma, inputs = shape.sigma.value, self.beside_ramps(inputs)
        state = affine(self.embedding, inputs.mT) if shape.head else padded(inputs, self.width).mT
        yield state
        layers, outers = self.layers, self.outer
        for k in range(self.depth):
            units = sigma(np, affine(layers[..., k, :, :], state))
            moves = outers[..., k, :, :] @ units if shape.hidden else units
            moves *= shape.step_size
            state = np.add(moves, state, out=moves)
            yield state

    def _read(self, state: np.ndarray) -> np.ndarray:
        return affine(self.readout, state) if self.architecture.head else state

    def _chunks(self, inputs: np.ndarray) -> Iterator[slice]:
        step = max(256, CHUNK_ENTRIES // max(self.architecture.units, self.width))
        return (slice(first, first + step) for first in range(0, inputs.shape[-2], step))

    def _by_layer(self, inputs: np.ndarray, entries: int, read: Callable) -> np.ndarray:
        result = np.empty((*inputs.shape[:-2], self.depth + 1, entries, inputs.shape[-2]))
        for rows in self._chunks(inputs):
            for k, state in enumerate(self._walk(inputs[..., rows, :])):
                result[..., k, :, rows] = read(state)
        return result.mT

    def states(self, inputs: np.ndarray) -> np.ndarray:
        """x_0 to x_N, shaped (depth + 1, samples, width)."""
        return self._by_layer(inputs, self.width, np.asarray)

    def outputs_by_layer(self, inputs: np.ndarray) -> np.ndarray:
        """y_0 to y_N, shaped (depth + 1, samples, outputs)."""
        return self._by_layer(inputs, self.architecture.outputs, self._read)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """y_N, shaped (samples, outputs)."""
        lasts = (deque(self._walk(inputs[..., rows, :]), 1).pop() for rows in self._chunks(inputs))
        return np.concatenate([self._read(state) for state in lasts], axis=-1).mT


def padded(points: np.ndarray, width: int) -> np.ndarray:
    """The points with zero coordinates appended, up to `width`."""
    result = np.zeros((*points.shape[:-2], width, points.shape[-2])).mT
    result[..., : points.shape[-1]] = points
    return result
