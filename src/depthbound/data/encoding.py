"""From a table's values to a net's inputs. Everything here is fitted on training rows alone.

The result is plain arrays, which an archive can hold without a pickle.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from depthbound.data.samples import Scaling, is_constant
from depthbound.data.tables import Table

MOST_CATEGORIES = 100  # of one column. The rarer ones count as unseen.
KNEE = 3.0  # standard deviations, beyond which a classifier's input grows only as a logarithm
CYCLES = {365.2425: 2, 7: 3, 1: 2}  # the days of a year, a week and a day, and their harmonics
PART_ENTRIES = 2**22
NOTHING = -2.0  # the index of no category, seen or unseen


class Input(NamedTuple):
    source: int  # its feature
    category: float  # the index for which it is 1, or NaN if it is the feature's number
    fill: float  # where the feature is missing
    frequency: float = 0.0  # if it is the wave sin(frequency·days + phase) of a date
    phase: float = 0.0


class Encoding(NamedTuple):
    """Each array has an entry for each input of the net."""

    source: np.ndarray
    category: np.ndarray
    fill: np.ndarray
    mean: np.ndarray
    scale: np.ndarray
    low: np.ndarray  # the knees, after scaling
    high: np.ndarray
    frequency: np.ndarray
    phase: np.ndarray
    tail: np.ndarray  # 1 if it grows as a logarithm beyond its knees, and 0 if it stops there

    @classmethod
    def only_scaling(cls, scaling: Scaling) -> "Encoding":
        mean, scale = scaling
        zeros, ones = np.zeros(len(mean)), np.ones(len(mean))
        return cls(
            source=np.arange(len(mean)),
            category=np.nan * ones,
            fill=mean,
            mean=mean,
            scale=scale,
            low=-np.inf * ones,
            high=np.inf * ones,
            frequency=zeros,
            phase=zeros,
            tail=ones,
        )

    def apply(self, values: np.ndarray) -> np.ndarray:
        inputs = _unscaled(
            values, self.source, self.category, self.fill, self.frequency, self.phase
        )
        inputs -= self.mean
        inputs /= self.scale
        for knees, sign, beyond in (
            (self.low, -1, inputs < self.low),
            (self.high, 1, inputs > self.high),
        ):
            knee, tail = (each[np.nonzero(beyond)[1]] for each in (knees, self.tail))
            inputs[beyond] = knee + sign * tail * np.log1p(sign * (inputs[beyond] - knee))
        return inputs


def _unscaled(
    values: np.ndarray,
    source: np.ndarray,
    category: np.ndarray,
    fill: np.ndarray,
    frequency: np.ndarray,
    phase: np.ndarray,
) -> np.ndarray:
    inputs, is_flag = np.take(values, source, axis=1), ~np.isnan(category)
    missing = np.isnan(inputs)
    inputs[:, is_flag] = (inputs[:, is_flag] == category[is_flag]) & (category[is_flag] >= 0)
    is_wave = frequency > 0
    inputs[:, is_wave] = np.sin(inputs[:, is_wave] * frequency[is_wave] + phase[is_wave])
    np.copyto(inputs, fill, where=missing)
    return inputs


def _gappy_inputs(source: int, column: np.ndarray) -> list[Input]:
    """The number, and a flag for where it is missing."""
    present = column[~np.isnan(column)]
    median = np.median(present) if len(present) else 0.0
    return [Input(source, np.nan, median), Input(source, NOTHING, 1)]


def _category_inputs(source: int, column: np.ndarray) -> list[Input]:
    # In the order of its first training row, a category's place owes nothing to its spelling.
    _, first_rows, counts = np.unique(column, return_index=True, return_counts=True)
    common = column[np.sort(first_rows[np.lexsort([first_rows, counts])[-MOST_CATEGORIES:]])]
    return [Input(source, NOTHING, 1) if np.isnan(c) else Input(source, c, 0) for c in common]


def _calendar_inputs(source: int, days: np.ndarray) -> list[Input]:
    """Waves for each cycle that the dates both span and resolve."""
    distinct = np.unique(days[~np.isnan(days)])
    if len(distinct) < 2:
        return []
    span, step = np.ptp(distinct), np.median(np.diff(distinct))
    return [
        Input(source, np.nan, 0, 2 * np.pi * harmonic / period, phase)
        for period, harmonics in CYCLES.items()
        for harmonic in range(1, harmonics + 1)
        if span >= period and 2 * step < period / harmonic
        for phase in (0, np.pi / 2)
    ]


def _parts(inputs: int, rows: int) -> list[np.ndarray]:
    """Encode a few inputs at a time, since categories can make the result a hundred times the
    table's size."""
    count = min(ceil(inputs * rows / PART_ENTRIES), inputs // 2 or 1)
    return np.array_split(np.arange(inputs), count)


def fit_encoding(table: Table, values: np.ndarray, order: np.ndarray) -> Encoding:
    """The features in this order. An input that is constant on `values` stays zero on any row."""
    inputs, means = [], values.mean(axis=0)
    is_categorical, is_date = table.is_categorical, table.is_date
    for i in order:
        if is_categorical[i]:
            inputs += _category_inputs(i, values[:, i])
        elif np.isnan(means[i]):
            inputs += _gappy_inputs(i, values[:, i])
        else:
            inputs.append(Input(i, np.nan, means[i]))
        if is_date[i]:
            inputs += _calendar_inputs(i, values[:, i])
    source, category, fill, frequency, phase = map(np.array, zip(*inputs))
    mean, scale = np.zeros((2, len(source)))
    fill, constant = fill.astype(float), np.zeros(len(source), bool)
    for part in _parts(len(source), len(values)):
        unscaled = _unscaled(
            values, *(each[part] for each in (source, category, fill, frequency, phase))
        )
        (mean[part], scale[part]), constant[part] = (
            Scaling.standardising(unscaled),
            is_constant(unscaled),
        )
    category[constant], fill[constant], mean[constant] = NOTHING, 0, 0
    frequency[constant] = 0
    scale[~np.isnan(category) | (frequency > 0)] = 1  # or a rare category would be a huge input
    plain = Encoding.only_scaling(Scaling(mean, scale))
    return plain._replace(
        source=source, category=category, fill=fill, frequency=frequency, phase=phase
    )


def live_inputs(encoding: Encoding) -> np.ndarray:
    return (encoding.category != NOTHING) | (encoding.fill != 0)


def tamed(encoding: Encoding, values: np.ndarray, has_classes: bool, wild: list[int]) -> Encoding:
    """The encoding without its constant inputs, and with knees.

    Beyond a knee an input grows more slowly, so that no outlier throws the net far off.

    Bending an input would bend a linear truth too. That hardly moves a class, but it does move a
    real value, so there the knees are at the ends of the training rows. The features with `wild`
    cells stop at their knees.
    """
    live = live_inputs(encoding)
    live[0] |= not live.any()
    encoding = Encoding(*(array[live] for array in encoding))
    low, high = np.full((2, live.sum()), [[-KNEE], [KNEE]])
    if not has_classes:
        for part in _parts(len(low), len(values)):
            inputs = Encoding(*(array[part] for array in encoding)).apply(values)
            low[part], high[part] = (
                inputs.min(axis=0, initial=-KNEE),
                inputs.max(axis=0, initial=KNEE),
            )
    return encoding._replace(low=low, high=high, tail=1.0 - np.isin(encoding.source, wild))
