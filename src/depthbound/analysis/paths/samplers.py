"""Sparse nets from M random paths. Only counts are drawn, so the cost does not depend on M."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from depthbound.analysis.paths.covers import checked_paths
from depthbound.analysis.paths.embedding import PathNet
from depthbound.analysis.paths.norms import references, rescaled, row_sums, shared_reference
from depthbound.errors import DepthboundError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SAMPLERS = ("plain", "truncated", "rounded", "reference")
COMPOSITE = "composite"  # the plain sampler, on the rescaled net
STATISTICS = ("mean", "q50", "q90", "q99")

_DRAW_ENTRIES = 2_000_000  # counts held at a time
_CACHE_ENTRIES = 50_000  # unit values evaluated at a time


class Draws(NamedTuple):
    """For each of W_1 to W_L, with the draws along the first axis."""

    paths: int
    counts: list[np.ndarray]  # K_jk: the paths from unit j to unit k
    tosses: list[np.ndarray]  # T_j ~ Binomial(M, v_j - floor(v_j))
    reference: Sequence[np.ndarray] | None = None  # the row sums u_j that they were drawn with


def draw(
    net: PathNet,
    paths: int,
    draws: int,
    random: np.random.Generator,
    reference: Sequence[np.ndarray] | None = None,
) -> Draws:
    """With a `reference`, a share 1 - v_j/u_j of the paths ends at a null unit, as in Remark 2."""
    paths, own = checked_paths(paths), row_sums(net)
    totals = own if reference is None else references(own, reference)
    arriving, counts, tosses = np.full((draws, 1), paths), [], []
    for weights, sums, total in zip(net.doubled, own, totals):
        shares = np.column_stack([weights, np.maximum(total - sums, 0)])
        shares /= np.where(total > 0, np.maximum(total, sums), 1)[:, None]
        # NumPy gives its rounding remainder to the last entry, which must not be a zero.
        order = np.argsort(shares, axis=1, kind="stable")
        drawn = random.multinomial(
            arriving * (total > 0), np.take_along_axis(shares, order, axis=1)
        )
        counts.append(np.take_along_axis(drawn, np.argsort(order, axis=1)[None, :, :-1], axis=2))
        tosses.append(random.binomial(paths, sums % 1, arriving.shape))
        arriving = counts[-1].sum(axis=1)
    return Draws(paths, counts, tosses, reference)


def sampled_weights(net: PathNet, draws: Draws, sampler: str) -> list[np.ndarray]:
    """The sampled W_1 to W_L, each shaped (draws, rows, columns)."""
    if sampler not in SAMPLERS:
        raise DepthboundError(f"sampler {sampler!r} should be one of {[*SAMPLERS, COMPOSITE]}")
    if (sampler == "reference") != (draws.reference is not None):
        raise DepthboundError("the sampler 'reference', and no other, takes draws with a reference")
    sampled, arriving = [], np.array([[draws.paths]])
    for sums, counts, tosses in zip(draws.reference or row_sums(net), draws.counts, draws.tosses):
        if sampler == "rounded":
            up, down = np.maximum(tosses - 1, 0), np.maximum(draws.paths - tosses - 1, 0)
            sums = (np.ceil(sums) * up + np.floor(sums) * down) / draws.paths
        kept = np.maximum(counts - 1, 0) if sampler in ("truncated", "rounded") else counts
        sampled.append(kept * (sums / np.maximum(arriving, 1))[:, :, None])
        arriving = counts.sum(axis=1)
    return sampled


def sampled_net(
    net: PathNet,
    paths: int,
    sampler: str = "plain",
    seed: int = 0,
    reference: Sequence[np.ndarray] | None = None,
) -> list["csr_array"]:
    """One sampled net's W_1 to W_L, with at most `paths` entries each.

    The sampler `reference` takes the net's own largest row sums, unless it is given others. The
    sampler `composite` is Theorem 1's, for ReLU nets.
    """
    from scipy.sparse import csr_array

    if sampler == COMPOSITE:
        net, sampler = rescaled(net), "plain"
    if sampler == "reference" and reference is None:
        reference = shared_reference([net])
    drawn = draw(net, paths, 1, np.random.default_rng(seed), reference)
    return [csr_array(matrix[0]) for matrix in sampled_weights(net, drawn, sampler)]


def sampled_outputs(net: PathNet, weights: Sequence[Any]) -> np.ndarray:
    """The outputs of `sampled_weights` or of a `sampled_net`, shaped (draws, n)."""
    weights = [each if isinstance(each, np.ndarray) else each.toarray()[None] for each in weights]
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
    errors, reference = np.empty((len(SAMPLERS), draws)), shared_reference([net])
    for first in range(0, draws, step):
        own, starred = (
            draw(net, paths, min(step, draws - first), random, each) for each in (None, reference)
        )
        for row, sampler in enumerate(SAMPLERS):
            drawn = starred if sampler == "reference" else own
            gaps = sampled_outputs(net, sampled_weights(net, drawn, sampler)) - exact
            scale = np.maximum(np.abs(gaps).max(axis=1), 1)  # a deep net's squares would overflow
            errors[row, first : first + step] = scale * np.sqrt(
                ((gaps.T / scale) ** 2).mean(axis=0)
            )
    return np.column_stack([errors.mean(axis=1), *np.quantile(errors, [0.5, 0.9, 0.99], axis=1)])
