"""Bound a net's errors over boxes of inputs, by the mean-value form.

Over a box, f(x) lies in f(centre) + f'(box)·(x - centre). The excess of that falls with the square
of the box's size, where that of plain intervals falls only in proportion.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from depthbound.analysis import intervals
from depthbound.analysis.intervals import Interval
from depthbound.model.activations import Activation
from depthbound.model.losses import Error
from depthbound.model.network import Net


class Enclosure(NamedTuple):
    """Bounds on a vector, and on its derivative in the input, for each box along the last axis."""

    centre: Interval  # (entries, boxes)
    slopes: Interval  # (entries, features, boxes), over the whole box
    halves: np.ndarray  # (features, boxes): half the lengths of a box's sides

    @classmethod
    def of_inputs(cls, centres: np.ndarray, halves: np.ndarray) -> "Enclosure":
        identity = np.eye(len(centres))[..., None] + np.zeros(centres.shape[1])
        return cls(intervals.of(centres), intervals.of(identity), halves)

    @property
    def values(self) -> Interval:
        spread = np.einsum("ijk,jk->ik", self.slopes.size, self.halves)
        spread *= 1 + len(self.halves) * intervals.ROUNDING
        return self.centre + Interval(-spread, spread)

    def affine(self, matrix: np.ndarray, bias: Any = 0) -> "Enclosure":
        centre = matrix @ self.centre + np.reshape(bias, (-1, 1))
        return Enclosure(centre, matrix @ self.slopes, self.halves)

    def plus(self, other: "Enclosure") -> "Enclosure":
        return Enclosure(self.centre + other.centre, self.slopes + other.slopes, self.halves)

    def _rise(self, sigma: Activation) -> Interval:
        """σ' over the box, shaped (entries, 1, boxes)."""
        values = self.values
        rise = sigma.slope(intervals, values, sigma.value(intervals, values))
        return (rise if isinstance(rise, Interval) else 0 * values + rise)[:, None]

    def activated(self, sigma: Activation) -> "Enclosure":
        slopes = self.slopes * self._rise(sigma)
        return Enclosure(sigma.value(intervals, self.centre), slopes, self.halves)

    def after_block(self, net: Net, k: int) -> "Enclosure":
        """The state after block k.

        Forming the block's whole Jacobian first keeps the bounds tight, since a move towards the
        target cancels the skip connection.
        """
        shape, units = net.architecture, self.affine(net.weights[k], net.bias[k])
        outer = shape.step_size * (net.outer[k] if shape.hidden else np.eye(net.width))
        jacobian = outer @ (units._rise(shape.sigma) * net.weights[k][..., None])
        centre = self.centre + outer @ shape.sigma.value(intervals, units.centre)
        return Enclosure(
            centre, (jacobian + np.eye(net.width)[..., None]) @ self.slopes, self.halves
        )

    def squared_error(self, error: Error, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An upper limit on ‖e‖², and how much each side of a box adds to it."""
        rises: list[Any] = [None] * len(targets)
        at_centre = error.squared(intervals, self.centre, targets, rises)
        plain = error.squared(intervals, self.values, targets, rises)
        slopes = np.ones((1, len(targets))) @ (self.slopes * intervals.stack(rises)[:, None])
        squared = Enclosure(at_centre[None], slopes, self.halves)
        return np.fmin(plain.high, squared.values.high[0]), slopes.size[0] * self.halves


def _first_state(net: Net, inputs: Enclosure) -> Enclosure:
    features = len(inputs.halves)
    first = net.head_maps(features)[0]
    state = inputs.affine(first[:, :features], first[:, -1])
    if not len(net.ramps):
        return state
    source, low, high, slope, offset = net.ramps.T[..., None]

    def rise(math: Any, z: Interval, _: Interval) -> Interval:
        return math.fmax(math.sign(z - low), 0) * math.fmax(math.sign(high - z), 0) * slope

    ramp = Activation(lambda math, z: math.fmin(math.fmax(z, low), high) * slope - offset, rise)
    ramps = inputs.affine(np.eye(features)[source[:, 0].astype(int)]).activated(ramp)
    return state.plus(ramps.affine(first[:, features:-1]))


def outputs_by_layer(net: Net, centres: np.ndarray, halves: np.ndarray) -> Iterator[Enclosure]:
    """y_0 to y_N."""
    shape, state = net.architecture, _first_state(net, Enclosure.of_inputs(centres, halves))
    for k in range(net.depth + 1):
        yield state.affine(net.readout[:, :-1], net.readout[:, -1]) if shape.head else state
        state = state.after_block(net, k) if k < net.depth else state
