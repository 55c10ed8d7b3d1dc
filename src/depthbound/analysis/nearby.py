"""What a net does on every data set whose samples lie within a radius of ours, in the max norm."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf, nan
from typing import Annotated, NamedTuple

import numpy as np

from depthbound.analysis.enclosures import Enclosure, outputs_by_layer
from depthbound.analysis.envelope import fit_envelope
from depthbound.analysis.metrics import Metric
from depthbound.analysis.quantities import ByMetric
from depthbound.analysis.turnpike import layers_paid_for
from depthbound.model.losses import DELTA
from depthbound.model.network import Net
from depthbound.model.problem import Problem

SLACK = 1e-9  # relative. It covers the rounding of sums and of the net's own arithmetic.
WIDEST = 1e3  # the largest radius that is tried
CLOSE = 0.98  # the share of the broken radius that is enough
MOST_RADII = 14
# The budget for one radius: entries of the boxes' Jacobians, but at least some boxes a sample
ENTRIES, LEAST_BOXES = 4_000_000, 8
CHUNK_ENTRIES = 2**14


@dataclass(frozen=True)
class Nearby:
    """NaN unless `bounds.robustness` is set, and where the net does not have zero risk."""

    radius_certified: Annotated[float, "every data set within this radius has zero risk"]
    radius_broken: Annotated[float, "distance of the nearest point found that misses its target"]
    beta_nearby: Annotated[ByMetric, "β of an envelope for all data within radius_certified"]
    rho_nearby: Annotated[ByMetric, "ρ of that envelope"]
    bound_nearby: Annotated[ByMetric, "exponential depth bound for all those data"]


class _Boxes(NamedTuple):
    """Boxes of inputs, which lie along the last axis of each array."""

    samples: np.ndarray  # whose surroundings each is a part of
    offsets: np.ndarray  # (features, boxes): of its centre from that sample
    halves: np.ndarray

    def take(self, which: np.ndarray | slice) -> "_Boxes":
        return _Boxes(*(part[..., which] for part in self))

    def bisected(self, sides: np.ndarray) -> "_Boxes":
        step = self.halves / 2 * (np.arange(len(self.halves))[:, None] == sides)
        parts = (_Boxes(self.samples, self.offsets + s * step, self.halves - step) for s in (-1, 1))
        return _joined(list(parts))


def _joined(parts: list[_Boxes]) -> _Boxes:
    return _Boxes(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts)))


class _Search:
    def __init__(self, problem: Problem, net: Net, features: int) -> None:
        self._problem, self._net = problem, net
        self._points, self._targets = problem.inputs[:, :features].T, problem.targets.T
        entries = max(features, net.width) * max(net.width, net.architecture.units, len(net.ramps))
        self._most_boxes = max(
            ENTRIES // (entries * (net.depth + 1)), LEAST_BOXES * problem.samples
        )
        self._chunk = max(1, CHUNK_ENTRIES // entries)
        self.broken = inf

    def try_points(self, samples: np.ndarray, offsets: np.ndarray) -> None:
        outputs = self._net.outputs((self._points[:, samples] + offsets).T)
        errors = self._problem.loss.error.entries(outputs, self._problem.targets[samples])
        misses = np.square(errors).sum(axis=-1) >= DELTA**2
        self.broken = np.abs(offsets[:, misses]).max(axis=0).min(initial=self.broken)

    def _enclosed(self, boxes: _Boxes) -> list[Enclosure]:
        centres = self._points[:, boxes.samples] + boxes.offsets
        halves = boxes.halves + SLACK * (boxes.halves + 1e-6 * np.abs(centres))
        return list(outputs_by_layer(self._net, centres, halves))

    def _unproved(self, boxes: _Boxes) -> tuple[np.ndarray, np.ndarray]:
        """Which boxes may hold a miss, and each one's side that matters most."""
        last, targets = self._enclosed(boxes)[-1], self._targets[:, boxes.samples]
        squared, shares = last.squared_error(self._problem.loss.error, targets)
        is_open = ~(squared < DELTA**2 * (1 - 10 * SLACK))
        self._try_corners(boxes, last)
        shares = np.where(np.isfinite(shares).all(axis=0), shares, boxes.halves)
        return is_open, shares.argmax(axis=0)

    def _try_corners(self, boxes: _Boxes, last: Enclosure) -> None:
        """Look for a miss in each box, at the corner towards which the error rises."""
        targets = self._targets[:, boxes.samples]
        rises = np.empty_like(targets)
        self._problem.loss.error.squared(np, last.centre.high, targets, rises)
        uphill = np.einsum("ik,ijk->jk", rises, last.slopes.low + last.slopes.high)
        self.try_points(boxes.samples, boxes.offsets + np.where(uphill < 0, -1, 1) * boxes.halves)

    def _chunks(self, boxes: _Boxes) -> list[_Boxes]:
        starts = range(0, len(boxes.samples), self._chunk)
        return [boxes.take(slice(start, start + self._chunk)) for start in starts]

    def cover(self, radius: float) -> _Boxes | None:
        """Boxes without a miss that fill the radius around each sample, if bisection finds them."""
        offsets, samples = np.zeros_like(self._points), np.arange(self._problem.samples)
        boxes, proved, count = _Boxes(samples, offsets, offsets + radius), [], 0
        while len(boxes.samples):
            if (count := count + len(boxes.samples)) > self._most_boxes or self.broken <= radius:
                return None
            is_open, sides = map(np.concatenate, zip(*map(self._unproved, self._chunks(boxes))))
            proved.append(boxes.take(~is_open))
            boxes = boxes.take(is_open).bisected(sides[is_open])
        return _joined(proved)

    def largest_errors(self, cover: _Boxes) -> tuple[np.ndarray, np.ndarray]:
        """Upper limits on ‖e‖₂ and on each entry of e, shaped (layers, samples, entries)."""
        error, shape = self._problem.loss.error, (self._net.depth + 1, self._problem.samples)
        norms, entries = np.zeros((*shape, 1)), np.zeros((*shape, len(self._targets)))
        for boxes in self._chunks(cover):
            targets = self._targets[:, boxes.samples]
            for k, outputs in enumerate(self._enclosed(boxes)):
                squared = outputs.squared_error(error, targets)[0]
                np.maximum.at(norms[k, :, 0], boxes.samples, np.sqrt(squared))
                np.maximum.at(entries[k], boxes.samples, (outputs.values - targets).size.T)
        norms *= 1 + SLACK
        return norms, np.fmin(entries * (1 + SLACK), norms) if error.is_difference else norms


def _radius(search: _Search, problem: Problem, features: int) -> tuple[float, _Boxes | None]:
    """The largest radius that is proved, and the boxes that prove it. It is found by bisection."""
    samples, random = np.arange(problem.samples), np.random.default_rng(0)
    for radius in np.geomspace(1e-3, WIDEST, 40):  # a first miss, to start from
        if radius < search.broken:
            search.try_points(samples, radius * random.choice([-1, 1], (features, len(samples))))
    low, high, best = 0.0, WIDEST, None
    for _ in range(MOST_RADII):
        if low >= CLOSE * (high := min(high, search.broken)):
            break
        radius = (low + high) / 2 if low else high / 4
        if cover := search.cover(radius):
            low, best = radius, cover
        else:
            high = radius
    return low, best or search.cover(0)


@np.errstate(all="ignore")  # a box that overflows is not proved
def nearby_of(
    problem: Problem, net: Net, features: int, metrics: Mapping[str, Metric], epsilon: float
) -> Nearby:
    """The samples move in their first `features` coordinates. Any others are padding."""
    search = _Search(problem, net, features)
    search.try_points(np.arange(problem.samples), np.zeros((features, problem.samples)))
    radius, cover = _radius(search, problem, features) if search.broken else (nan, None)
    betas, rhos, bounds = (dict.fromkeys(metrics, nan) for _ in range(3))
    if cover:
        norms, entries = search.largest_errors(cover)
        for name, metric in metrics.items():
            distances = metric.distances(norms if metric.cost.p_x == 2 else entries)
            envelope = fit_envelope(metric.cost.by_layer(distances, net.controls).tolist())
            betas[name], rhos[name] = envelope
            bounds[name] = float(
                layers_paid_for(envelope.total, distances[-1], metric.cost, epsilon)
            )
    broken = search.broken if search.broken < inf else nan
    return Nearby(radius if cover else nan, float(broken), betas, rhos, bounds)
