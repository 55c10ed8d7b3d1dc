"""Path norms, covering estimates and sparse sampled nets, for residual and plain nets alike."""

from depthbound.analysis.paths.covers import covering, log10_score, select_penalised, winners
from depthbound.analysis.paths.embedding import PathNet, feed_forward, residual
from depthbound.analysis.paths.norms import row_sums, shared_reference, variation
from depthbound.analysis.paths.samplers import (
    draw,
    sampled_net,
    sampled_outputs,
    sampled_weights,
    sampling_errors,
)

__all__ = [
    "PathNet",
    "covering",
    "draw",
    "feed_forward",
    "log10_score",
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
