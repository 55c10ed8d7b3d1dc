"""The residual net x_(k+1) = x_k + σ(A_k x_k + b_k) and its forward pass."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from depthbound.model.activations import ACTIVATIONS


@dataclass(frozen=True)
class Net:
    layers: np.ndarray  # [A_k, b_k], shaped (depth, width, width + 1)
    activation: str = "tanh"

    @classmethod
    def of(cls, weights: np.ndarray, bias: np.ndarray, activation: str = "tanh") -> "Net":
        return cls(np.dstack([weights, bias]).astype(float), activation)

    @property
    def depth(self) -> int:
        return self.layers.shape[0]

    @property
    def width(self) -> int:
        return self.layers.shape[1]

    @property
    def weights(self) -> np.ndarray:
        return self.layers[:, :, :-1]

    @property
    def bias(self) -> np.ndarray:
        return self.layers[:, :, -1]

    def cropped(self, depth: int) -> "Net":
        return Net(self.layers[:depth], self.activation)

    def walk(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        """Yield x_0 to x_N, each shaped (samples, width)."""
        sigma = ACTIVATIONS[self.activation].value
        state = padded(inputs, self.width).T.copy()  # NumPy is quickest with samples innermost
        yield state.T
        for layer in self.layers:
            state = state + sigma(np, layer[:, :-1] @ state + layer[:, -1:])
            yield state.T

    def states(self, inputs: np.ndarray) -> np.ndarray:
        """x_0 to x_N, shaped (depth + 1, samples, width)."""
        states = np.empty((self.depth + 1, self.width, len(inputs))).transpose(0, 2, 1)
        for k, state in enumerate(self.walk(inputs)):
            states[k] = state
        return states

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        for state in self.walk(inputs):
            last = state
        return last


def padded(points: np.ndarray, width: int) -> np.ndarray:
    """The points with zero coordinates appended, up to `width`."""
    result = np.zeros((width, len(points))).T
    result[:, : points.shape[1]] = points
    return result
