"""The shape of a residual net, and where each of its matrices lies in one vector of weights.

    x_0     = E·input + e                      or the padded input, with a fixed head
    x_(k+1) = x_k + h·W_k σ(A_k x_k + b_k)     without W_k, if there are no hidden units
    y_k     = P·x_k + p                        or x_k, with a fixed head

The vector holds u_0 to u_(N-1), then [E, e], then [P, p]. Each u_k holds [A_k, b_k], then W_k.
"""

from functools import lru_cache
from math import inf
from typing import NamedTuple

from depthbound.model.activations import ACTIVATIONS, Activation


class Slot(NamedTuple):
    """A matrix that is stored row by row from `start`."""

    start: int
    rows: int
    columns: int

    @property
    def stop(self) -> int:
        return self.start + self.rows * self.columns


class Layout(NamedTuple):
    """A matrix that a net lacks has no entries."""

    depth: int
    block: int  # the length of u_k
    inner: Slot  # [A_k, b_k], within u_k
    outer: Slot  # W_k, within u_k
    embedding: Slot  # [E, e]
    readout: Slot  # [P, p]


class Architecture(NamedTuple):
    depth: int
    width: int
    activation: str | Activation = "tanh"  # a built-in one goes by its name
    hidden: int = 0
    step_size: float = 1.0
    head: tuple[int, int] | None = None  # the inputs and outputs of a learned one

    @property
    def sigma(self) -> Activation:
        return ACTIVATIONS[self.activation] if isinstance(self.activation, str) else self.activation

    @property
    def units(self) -> int:
        """The rows of A_k."""
        return self.hidden or self.width

    @property
    def inputs(self) -> int:
        return self.head[0] if self.head else self.width

    @property
    def outputs(self) -> int:
        return self.head[1] if self.head else self.width

    def with_ramps(self, count: int) -> "Architecture":
        """The architecture with one more input for each ramp."""
        return self._replace(head=(self.inputs + count, self.outputs)) if count else self

    @property
    @lru_cache(maxsize=256)  # noqa: B019 (it keeps only a few small tuples alive)
    def layout(self) -> Layout:
        inner = Slot(0, self.units, self.width + 1)
        outer = Slot(inner.stop, self.width, self.hidden)
        embedding = Slot(self.depth * outer.stop, self.width if self.head else 0, self.inputs + 1)
        readout = Slot(embedding.stop, self.outputs if self.head else 0, self.width + 1)
        return Layout(self.depth, outer.stop, inner, outer, embedding, readout)

    @property
    def size(self) -> int:
        """The number of weights."""
        return self.layout.readout.stop

    @property
    def least_depth(self) -> int:
        """The first layer whose output training can move."""
        return 0 if self.head else 1

    @property
    def is_plain(self) -> bool:
        """Whether the activation moves the outputs directly, as in the depth paper."""
        return not (self.head or self.hidden)

    @property
    def reach(self) -> float:
        """The most that one block can move a coordinate of the output."""
        return self.step_size * self.sigma.reach if self.is_plain else inf
