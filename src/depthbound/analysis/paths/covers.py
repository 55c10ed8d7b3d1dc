"""Sizes of the covers made of sampled nets, the rates that follow, and penalised selection."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb, inf, isqrt, log, log1p, log10, nan, pi, prod
from numbers import Integral
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from depthbound import limits
from depthbound.analysis.paths.embedding import PathNet
from depthbound.analysis.quantities import unboxed
from depthbound.errors import DepthboundError


class Covering(NamedTuple):
    """The cardinalities are those of (10), of (18), and of (10) with a null unit in each layer."""

    log10_error_bound: Annotated[float, "log10 of L·V/√M"]
    log10_paths_needed: Annotated[
        float, "log10 of the paths that the error bound needs for paths.epsilon"
    ]
    log_cardinality: Annotated[float, "natural log of the size of the plain cover"]
    log_cardinality_rounded: Annotated[float, "natural log of the size of the rounded cover"]
    log_cardinality_star: Annotated[
        float, "natural log of the size of the cover with reference weights"
    ]
    bits_plain: Annotated[float, "bits of a plain sampled net"]
    bits_rounded: Annotated[float, "bits of a rounded sampled net"]
    bits_original: Annotated[float, "bits of the net itself"]
    log10_entropy: Annotated[float, "log10 of the covering entropy, an order of growth"]
    log10_risk_rate: Annotated[
        float, "log10 of the risk rate and selection penalty, an order of growth"
    ]


class CompositeCover(NamedTuple):
    """Theorem 1's. NaN unless the activation is like ReLU."""

    log10_composite_bound: Annotated[float, "log10 of L·v/√M, for the composite sampler"]
    log10_composite_paths_needed: Annotated[
        float, "log10 of the paths that this bound needs for paths.epsilon"
    ]
    log_cardinality_composite: Annotated[float, "natural log of the size of Theorem 1's cover"]


class Selection(NamedTuple):
    squared_error: Annotated[
        float, "mean squared error of output coordinate 0, or the mean e² of cross_entropy"
    ]
    log10_score: Annotated[
        float, "log10 of squared_error plus the penalty times paths.constant, or 1"
    ]
    log10_constant_from: Annotated[
        float, "log10 of the least constant at which it wins on its data"
    ] = nan
    log10_constant_to: Annotated[float, "log10 of the greatest, or NaN if it never wins"] = nan
    selection_score: Annotated[
        float, "such a winner's score on held-out rows, or else on training rows"
    ] = nan
    selected: Annotated[int, "1 for a table's chosen net, or the one selected on this data_id"] = 0


def checked_paths(paths: int) -> int:
    if (
        isinstance(paths, bool)
        or not isinstance(paths, Integral)
        or not 1 <= int(paths) <= limits.PATHS
    ):
        raise DepthboundError(
            f"the number of paths should be an integer from 1 to 2^53, not {paths!r}"
        )
    return int(paths)


@lru_cache(maxsize=1024)
def log_multisets(kinds: int, size: int) -> float:
    """ln C(kinds + size - 1, size), for integers of any magnitude."""
    small, large = sorted((size, kinds - 1))
    if small <= 1000:
        return log(comb(small + large, small))
    # Stirling's series, arranged so that `large` never has to fit a double
    ratio = small / large
    leading = log(large) - log(small) + log1p(ratio) + (log1p(ratio) / ratio if ratio else 1)
    correction = (1 / (small + large) - 1 / small - 1 / large) / 12
    return small * leading + (log1p(ratio) - log(2 * pi * small)) / 2 + correction


def log10_error_bound(net: PathNet, log10_variation: float, paths: int) -> float:
    """The plain sampler's mean error is at most L·V/√M."""
    return log10(len(net.matrices)) + log10_variation - log10(checked_paths(paths)) / 2


def covering(
    net: PathNet,
    log10_variation: float,
    paths: int = 10**6,
    epsilon: float = 0.1,
    samples: int | None = None,
) -> Covering:
    """`samples` is the n of the risk rate: by default, the number of the net's inputs."""
    if not 0 < epsilon < inf:
        raise DepthboundError(f"epsilon should be positive and finite, not {epsilon!r}")
    paths, widths, layers = checked_paths(paths), net.widths, len(net.matrices)
    plain = log_multisets(prod(widths), paths)
    largest_sum = np.max([np.abs(each).sum(axis=-1).max(axis=-1) for each in net.matrices], axis=0)
    rounded = plain + float((layers * paths + 1) // 2) * np.log(2 * (largest_sum + 1) * (paths + 1))
    squared_ratio = 2 * (log10_variation - log10(epsilon))
    squared_rate = layers**3 * log(max(widths[1:] or widths)) / (samples or net.inputs.shape[-1])
    found = Covering(
        log10_error_bound(net, log10_variation, paths),
        2 * log10(layers) + squared_ratio,
        plain,
        rounded,
        log_multisets(prod(width + 1 for width in widths), paths),
        plain / log(2) + 64 * sum(matrix.shape[-2] for matrix in net.matrices),
        rounded / log(2),
        64.0 * net.parameters,
        log10(layers**3 * log(max(widths))) + squared_ratio,
        log10(squared_rate) / 2 + log10_variation,
    )
    return Covering(**unboxed(found._asdict()))


def composite_cover(
    net: PathNet, log10_composite: float, paths: int = 10**6, epsilon: float = 0.1
) -> CompositeCover:
    """It covers all nets of these widths with a composite variation up to v, within (L + ½)·v/√M.

    A sampled net is fixed by its counts and its path norm, which is at most v. That is rounded to
    a multiple of v/√M.
    """
    sizes = covering(net, log10_composite, paths, epsilon)
    log_size: Any = np.where(
        np.isnan(log10_composite), nan, sizes.log_cardinality + log(isqrt(paths) + 2)
    )
    found = CompositeCover(sizes.log10_error_bound, sizes.log10_paths_needed, log_size)
    return CompositeCover(**unboxed(found._asdict()))


@np.errstate(divide="ignore")
def log10_score(mean_squared_error: Any, log10_risk_rate: Any) -> Any:
    """The penalised score mean((y - f)²) + λ_n·V."""
    return np.logaddexp(np.log(mean_squared_error), log10_risk_rate * log(10)) / log(10)


def select_penalised(log10_scores: Sequence[float], depths: Sequence[int]) -> int:
    """The index of the lowest score. Ties go to the smaller depth, then to the earlier net."""
    return min(range(len(depths)), key=lambda i: (log10_scores[i], depths[i]))


@np.errstate(divide="ignore", invalid="ignore")
def winners(errors: ArrayLike, log10_penalties: ArrayLike) -> dict[int, tuple[float, float]]:
    """The nets with the lowest error + c·penalty for some c > 0, and the range of log10 c for each.

    They lie on the lower convex hull, which is walked in logarithms since penalties overflow.
    """
    errors, logs = np.asarray(errors, float), np.asarray(log10_penalties, float)
    found, current, low = {}, int(np.lexsort([logs, errors])[0]), -inf
    while len(simpler := np.flatnonzero(logs < logs[current])):
        savings = logs[current] + np.log10(-np.expm1((logs[simpler] - logs[current]) * log(10)))
        crossings = np.log10(np.maximum(errors[simpler] - errors[current], 0)) - savings
        first = np.lexsort([logs[simpler], crossings])[0]
        found[current] = low, float(crossings[first])
        current, low = int(simpler[first]), float(crossings[first])
    return found | {current: (low, inf)}
