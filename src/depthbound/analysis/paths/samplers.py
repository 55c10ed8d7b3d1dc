"""Sparse nets from M random paths. Only counts are drawn, so the cost does not depend on M."""

from typing import NamedTuple

import numpy as np

from depthbound.analysis.paths.covers import checked_paths
from depthbound.analysis.paths.embedding import PathNet
from depthbound.errors import DepthboundError

SAMPLERS = ("plain", "truncated", "rounded")
STATISTICS = ("mean", "q50", "q90", "q99")

_DRAW_ENTRIES = 2_000_000  # counts held at a time
_CACHE_ENTRIES = 50_000  # unit values evaluated at a time


class Draws(NamedTuple):
    """For each of W_1 to W_L, with the draws along the first axis."""

    paths: int
    counts: list[np.ndarray]  # K_jk: the paths from unit j to unit k
    tosses: list[np.ndarray]  # T_j ~ Binomial(M, v_j - floor(v_j))


def draw(net: PathNet, paths: int, draws: int, random: np.random.Generator) -> Draws:
    paths = checked_paths(paths)
    arriving, counts, tosses = np.full((draws, 1), paths), [], []
    for weights in net.doubled:
        sums = weights.sum(axis=1)
        shares = weights / np.where(sums > 0, sums, 1)[:, None]
        # NumPy gives its rounding remainder to the last entry, which must not be a zero.
        order = np.argsort(shares, axis=1, kind="stable")
        drawn = random.multinomial(arriving * (sums > 0), np.take_along_axis(shares, order, axis=1))
        counts.append(np.take_along_axis(drawn, np.argsort(order, axis=1)[None], axis=2))
        tosses.append(random.binomial(paths, sums % 1, arriving.shape))
        arriving = counts[-1].sum(axis=1)
    return Draws(paths, counts, tosses)


def sampled_weights(net: PathNet, draws: Draws, sampler: str) -> list[np.ndarray]:
    """The sampled W_1 to W_L, each shaped (draws, rows, columns)."""
    if sampler not in SAMPLERS:
        raise DepthboundError(f"sampler {sampler!r} should be one of {list(SAMPLERS)}")
    sampled = []
    for weights, counts, tosses in zip(net.doubled, draws.counts, draws.tosses):
        sums = weights.sum(axis=1)
        if sampler == "rounded":
            up, down = np.maximum(tosses - 1, 0), np.maximum(draws.paths - tosses - 1, 0)
            sums = (np.ceil(sums) * up + np.floor(sums) * down) / draws.paths
        kept = counts if sampler == "plain" else np.maximum(counts - 1, 0)
        sampled.append(kept * (sums / np.maximum(counts.sum(axis=2), 1))[:, :, None])
    return sampled


def sampled_outputs(net: PathNet, weights: list[np.ndarray]) -> np.ndarray:
    """The sampled nets' outputs, shaped (draws, n)."""
    step = max(1, _CACHE_ENTRIES // (max(net.widths) * net.inputs.shape[1]))
    # A copy negates its result; that sign moves into the columns that read it.
    signed = [matrix * np.repeat([1, -1], matrix.shape[2] // 2) for matrix in weights]
    outputs = []
    for first in range(0, len(weights[0]), step):
        units = np.concatenate([net.inputs, net.inputs])
        for matrix, rows in zip(signed[:0:-1], net.activated[:0:-1]):
            units = matrix[first : first + step] @ units
            pairs = units.reshape(len(units), 2, -1, units.shape[2])
            pairs[:, :, rows] = net.activation(pairs[:, :, rows])
        outputs.append((signed[0][first : first + step] @ units)[:, 0])
    return np.concatenate(outputs)


@np.errstate(over="ignore", invalid="ignore")
def sampling_errors(net: PathNet, paths: int, draws: int = 200, seed: int = 0) -> np.ndarray:
    """The root-mean-square error of sampled nets, by `SAMPLERS` and `STATISTICS` over the draws."""
    if draws < 1:
        raise DepthboundError(f"draws should be at least 1, not {draws!r}")
    exact, random = net.values[0][0], np.random.default_rng([seed, checked_paths(paths)])
    step = max(1, _DRAW_ENTRIES // sum(weights.size for weights in net.doubled))
    errors = np.empty((len(SAMPLERS), draws))
    for first in range(0, draws, step):
        drawn = draw(net, paths, min(step, draws - first), random)
        for row, sampler in enumerate(SAMPLERS):
            gaps = sampled_outputs(net, sampled_weights(net, drawn, sampler)) - exact
            scale = np.maximum(np.abs(gaps).max(axis=1), 1)  # a deep net's squares would overflow
            errors[row, first : first + step] = scale * np.sqrt(
                ((gaps.T / scale) ** 2).mean(axis=0)
            )
    return np.column_stack([errors.mean(axis=1), *np.quantile(errors, [0.5, 0.9, 0.99], axis=1)])
