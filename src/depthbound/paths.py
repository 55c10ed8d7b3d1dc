"""Path norms, covering estimates and sparse sampled nets, for residual and plain nets alike."""

from depthbound.analysis.paths.covers import (
    composite_cover,
    covering,
    log10_score,
    select_penalised,
    winners,
)
from depthbound.analysis.paths.embedding import PathNet, feed_forward, residual
from depthbound.analysis.paths.norms import rescaled, row_sums, shared_reference, variation
from depthbound.analysis.paths.samplers import (
    draw,
    sampled_net,
    sampled_outputs,
    sampled_weights,
    sampling_errors,
)

__all__ = [
    "PathNet",
    "composite_cover",
    "covering",
    "draw",
    "feed_forward",
    "log10_score",
    "rescaled",
    "residual",
    "row_sums",
    "sampled_net",
    "sampled_outputs",
    "sampled_weights",
    "sampling_errors",
    "select_penalised",
    "shared_reference",
    "variation",
    "winners",
]
