"""Path norms and average path variations. All sums over paths run in logarithms."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import log
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from depthbound.analysis.paths.embedding import PathNet, peak
from depthbound.analysis.quantities import ByLayer, unboxed
from depthbound.errors import DepthboundError

FLOOR = -700.0  # of an exponent: a term so small adds nothing, and exp is slow below it
CLOSE = 1e-3  # the relative squared distance below which a Gram matrix loses too many digits


def _log_sum(logs: ArrayLike, axis: int = -1) -> np.ndarray:
    terms = np.moveaxis(np.asarray(logs), axis, 0).copy()  # a short last axis is slow to reduce
    shift = terms.max(axis=0)
    terms -= np.where(shift > -np.inf, shift, 0)
    np.exp(np.maximum(terms, FLOOR, out=terms), out=terms)
    return np.log(terms.sum(axis=0)) + shift


class Variation(NamedTuple):
    """Base-10 logarithms, with -inf for zero."""

    log10_path_norm: Annotated[float, "log10 of the path norm"]
    log10_norm_product: Annotated[float, "log10 of the product of the layers' norms"]
    log10_variation: Annotated[
        float, "log10 of the average path variation V on the training inputs"
    ]
    log10_variation_worst: Annotated[float, "log10 of a bound on V for all inputs of that size"]
    log10_remark1: Annotated[float, "log10 of Remark 1's bound on V"]
    log10_variation_star: Annotated[
        float, "log10 of V*, with one reference for all nets of its shape and data"
    ]
    log10_terms: np.ndarray  # V is their mean
    log10_prefix: Annotated[ByLayer, "log10 of the entry sum of |S_1|...|S_l|, for l = layer + 1"]
    log10_suffix: Annotated[ByLayer, "log10 of the entry sum of |S_l|...|S_L|, for l = layer + 1"]
    log10_composite: Annotated[float, "log10 of the composite variation v, for a ReLU net"]


def row_sums(net: PathNet) -> list[np.ndarray]:
    return [weights.sum(axis=-1) for weights in net.doubled]


def shared_reference(nets: Iterable[PathNet]) -> list[np.ndarray]:
    """One reference for nets of one shape: in each layer, the largest row sum of any of them."""
    shapes, peaks = set(), []
    for sums in map(row_sums, nets):
        shapes.add(tuple(map(len, sums)))
        peaks.append([own.max() for own in sums])
    if len(shapes) != 1:
        raise DepthboundError("a reference needs one or more nets, all of the same shape")
    return list(map(np.full, shapes.pop(), np.max(peaks, axis=0)))


def references(
    sums: list[np.ndarray], reference: Sequence[np.ndarray] | None
) -> Sequence[np.ndarray]:
    if reference is None:
        return [np.full_like(own, own.max(axis=-1, keepdims=True)) for own in sums]
    if [np.shape(given) for given in reference] != [own.shape for own in sums]:
        raise DepthboundError("the reference row sums should be those of a net of the same shape")
    for layer, (given, own) in enumerate(zip(reference, sums)):
        if not (np.isfinite(given) & (given >= own * (1 - 1e-14))).all():
            raise DepthboundError(
                f"the reference row sums of W_{layer + 1} should be at least the net's"
            )
    return reference


def _upward(net: PathNet, log_weights: list[np.ndarray]) -> list[np.ndarray]:
    """For the units of layers 0 to L: log B, which bounds a unit's value, and log I.

    I is the sum, over all paths from the inputs to the unit, of the product of their weights.
    """
    found = [np.zeros((2, *net.inputs.shape[:-2], net.inputs.shape[-2]))]
    for logs, matrix, rows in zip(log_weights[::-1], net.matrices[::-1], net.activated[::-1]):
        with_copies = np.concatenate([found[-1]] * 2, axis=-1)
        bound, _ = both = _log_sum(logs[..., : matrix.shape[-2], :] + with_copies[..., None, :])
        if net.saturates:
            bound[..., rows] = np.log(net.activation(np.exp(np.minimum(bound[..., rows], 700))))
        found.append(both)
    return found[::-1]


@np.errstate(divide="ignore", over="ignore")
def rescaled(net: PathNet) -> PathNet:
    """The same function with each unit divided by its I. The output's row then sums to the path
    norm, and every other one to 1. Theorem 1's sampler is the plain one on this net."""
    if not net.is_homogeneous:
        raise DepthboundError("only a net with an activation like ReLU can be rescaled")
    log_sums = [both[1] for both in _upward(net, [np.log(weights) for weights in net.doubled])]
    log_sums[0] = np.zeros_like(log_sums[0])
    matrices = []
    for matrix, own, below in zip(net.matrices, log_sums, log_sums[1:]):
        shifts = below[..., None, :] - np.where(own > -np.inf, own, 0)[..., None]
        matrices.append(np.sign(matrix) * np.exp(np.log(np.abs(matrix)) + shifts))
    if not np.isfinite(matrices[0]).all():
        raise DepthboundError("the net's path norm overflows")
    return replace(net, matrices=matrices)


def _squared_gaps(units: np.ndarray) -> np.ndarray:
    """Σ (h_k - h_l)² over the inputs, between all the units and then their negated copies."""
    gram = units @ units.mT
    squares = gram.diagonal(0, -2, -1)
    sizes = squares[..., None, :] + squares[..., None]
    alike, opposed = sizes - 2 * gram, sizes + 2 * gram
    for gaps, sign in ((alike, 1), (opposed, -1)):
        close = np.argwhere(np.triu(gaps < CLOSE * sizes, 1))
        for first in range(0, len(close), step := units.size // units.shape[-1]):
            *nets, k, m = close[first : first + step].T
            exact = np.square(units[*nets, k] - sign * units[*nets, m]).sum(axis=-1)
            gaps[*nets, k, m] = gaps[*nets, m, k] = exact
    return np.block([[alike, opposed], [opposed, alike]])


def _log_deviations(shares: np.ndarray, leftovers: np.ndarray, values: np.ndarray) -> np.ndarray:
    """log σ_j, from σ_j² = ½ Σ P_jk P_jl mean (h_k - h_l)², which needs no cancellation.

    The leftover share of each row goes to a null unit of value zero.
    """
    scale, (units, inputs) = peak(values), values.shape[-2:]
    gaps = _squared_gaps(values / scale)
    squares = np.tile(gaps.diagonal(units, -2, -1), 2) / 4  # a unit and its copy are 2h apart
    spread = np.einsum("...k,...k", shares @ gaps, shares) / 2
    variances = spread + leftovers * (shares @ squares[..., None])[..., 0]
    return np.log(variances / inputs) / 2 + np.log(scale[..., 0])


@np.errstate(divide="ignore")
def variation(net: PathNet, reference: Sequence[np.ndarray] | None = None) -> Variation:
    """`reference` holds V*'s row sums, as from `row_sums`. By default, each layer's largest."""
    sums = row_sums(net)
    log_weights = [np.log(weights) for weights in net.doubled]
    upward = _upward(net, log_weights)
    log_bounds = [np.concatenate([bound, bound], axis=-1) for bound, _ in upward[1:]]
    suffixes = np.stack([_log_sum(log_i) for _, log_i in upward[:-1]], axis=-1)
    # Entries 0 and 1 of `totals`, `shares` and `log_p` belong to V and V*.
    log_a, log_p, log_product = np.zeros_like(sums[0]), np.zeros((2, *sums[0].shape)), np.zeros(1)
    terms, prefixes, log_outs = [], [], []
    for weights, logs, own, given, values, log_bound in zip(
        net.doubled, log_weights, sums, references(sums, reference), net.values[1:], log_bounds
    ):
        totals = np.array([own, given])
        divisors = np.where(totals > 0, totals, 1)
        log_totals, log_shares = np.log(totals), logs - np.log(divisors)[..., None]
        leftovers = np.maximum(1 - own / divisors, 0)
        log_sigma = _log_deviations(weights / divisors[..., None], leftovers, values)
        log_sigma_worst = _log_sum(log_shares[0] + 2 * log_bound[..., None, :]) / 2
        # a·v/√p, without the units that no path reaches
        factors = log_a + log_totals - np.where(log_p > -np.inf, log_p, np.inf) / 2
        remark1 = log_sigma[0] + log_totals[0] + (log_a + log_product) / 2
        terms.append(_log_sum([*(factors + log_sigma), factors[0] + log_sigma_worst, remark1]))

        log_outs.append(log_a)
        log_a = _log_sum(log_a[..., None] + logs, axis=-2)
        log_p = _log_sum(log_p[..., None] + log_shares, axis=-2)
        log_product = log_product + log_totals[0].max(axis=-1, keepdims=True)
        prefixes.append(_log_sum(log_a))

    plain, star, worst, remark1 = _log_sum(terms, axis=0) - log(len(terms))
    composite = np.full_like(plain, np.nan)
    if net.is_homogeneous:  # √P · mean_l Σ_j √(I_j·O_j), where O_j is a_j
        log_ins = [upward[0][1], *(np.concatenate([i, i], axis=-1) for _, i in upward[1:-1])]
        roots = [_log_sum((log_i + log_o) / 2) for log_i, log_o in zip(log_ins, log_outs)]
        composite = prefixes[-1] / 2 + _log_sum(roots, axis=0) - log(len(roots))
    natural = (
        *(prefixes[-1], log_product[..., 0], plain, worst, remark1, star),
        *(np.stack(terms, axis=-1)[0], np.stack(prefixes, axis=-1), suffixes, composite),
    )
    return Variation(**unboxed({name: v / log(10) for name, v in zip(Variation._fields, natural)}))
