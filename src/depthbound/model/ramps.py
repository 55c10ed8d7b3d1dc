"""Bins for numbers: beside an input, a ramp that rises across each of its quantile bins.

A ramp is a row of (input, low, high, slope, offset), and has the value
slope·clip(x_input, low, high) - offset.
"""

import numpy as np

FIELDS = "input", "low", "high", "slope", "offset"
HEIGHT = 0.4  # of a ramp, beside an input's standard deviation of 1
MOST_RAMPS = 400  # past which each input gets fewer bins,
MOST_ENTRIES = 10**8  # and likewise for ramps times samples
QUANTILE_ROWS = 20_000
NO_RAMPS = np.empty((0, len(FIELDS)))


def ramp_values(ramps: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Shaped (samples, ramps), for one net or a batch."""
    source, low, high, slope, offset = np.moveaxis(ramps[..., None, :, :], -1, 0)
    values = np.take_along_axis(inputs, source.astype(int), axis=-1)
    np.clip(values, low, high, out=values)
    values *= slope
    values -= offset
    return values


def ramps_for(inputs: np.ndarray, bins: int) -> np.ndarray:
    """Ramps for the quantile bins of these inputs, with a mean of zero on them.

    An input with only two values, such as a category's, needs none.
    """
    sample = inputs[:: -(-len(inputs) // QUANTILE_ROWS)]
    is_inner = (sample.min(axis=0) < sample) & (sample < sample.max(axis=0))
    numbers = np.flatnonzero(is_inner.any(axis=0))
    bins = min(bins, min(MOST_RAMPS, MOST_ENTRIES // len(inputs)) // max(len(numbers), 1))
    if bins < 2 or not len(numbers):
        return NO_RAMPS
    edges = np.quantile(sample[:, numbers], np.linspace(0, 1, bins + 1), axis=0, method="nearest").T
    source, low, high = np.repeat(numbers, bins), edges[:, :-1].ravel(), edges[:, 1:].ravel()
    source, low, high = (each[high - low > 1e-4] for each in (source, low, high))
    ramps = np.column_stack([source, low, high, HEIGHT / (high - low), np.zeros(len(low))])
    ramps[:, -1] = ramp_values(ramps, sample).mean(axis=0)
    return ramps
