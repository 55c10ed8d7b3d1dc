"""From a table's values to a net's inputs. Everything here is fitted on training rows alone.

scikit-learn does the fitting, and loads only for a table that needs it. The result is plain
arrays, which an archive can hold without a pickle.
"""

from importlib import import_module
from typing import NamedTuple

import numpy as np

from depthbound.data.samples import Scaling, is_constant
from depthbound.data.tables import Table

MOST_CATEGORIES = 100  # of one column. The rarer ones count as unseen.
KNEE = 3.0  # standard deviations, beyond which a classifier's input grows only as a logarithm
NOTHING = -2.0  # the index of no category, seen or unseen


class Input(NamedTuple):
    source: int  # its feature
    category: float  # the index for which it is 1, or NaN if it is the feature's number
    fill: float  # where the feature is missing


class Encoding(NamedTuple):
    """Each array has an entry for each input of the net."""

    source: np.ndarray
    category: np.ndarray
    fill: np.ndarray
    mean: np.ndarray
    scale: np.ndarray
    low: np.ndarray  # the knees, after scaling
    high: np.ndarray

    @classmethod
    def only_scaling(cls, scaling: Scaling) -> "Encoding":
        count = len(scaling.mean)
        no_category, far = np.full(count, np.nan), np.full(count, np.inf)
        return cls(np.arange(count), no_category, scaling.mean, *scaling, -far, far)

    def apply(self, values: np.ndarray) -> np.ndarray:
        inputs = _unscaled(values, self.source, self.category, self.fill)
        inputs -= self.mean
        inputs /= self.scale
        for knees, sign, beyond in (
            (self.low, -1, inputs < self.low),
            (self.high, 1, inputs > self.high),
        ):
            knee = knees[np.nonzero(beyond)[1]]
            inputs[beyond] = knee + sign * np.log1p(sign * (inputs[beyond] - knee))
        return inputs


def _unscaled(
    values: np.ndarray, source: np.ndarray, category: np.ndarray, fill: np.ndarray
) -> np.ndarray:
    inputs, is_flag = np.take(values, source, axis=1), ~np.isnan(category)
    missing = np.isnan(inputs)
    inputs[:, is_flag] = (inputs[:, is_flag] == category[is_flag]) & (category[is_flag] >= 0)
    np.copyto(inputs, fill, where=missing)
    return inputs


def _gappy_inputs(source: int, column: np.ndarray) -> list[Input]:
    """The number, and a flag for where it is missing."""
    from sklearn.impute import SimpleImputer

    imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(column[:, None])
    return [Input(source, np.nan, imputer.statistics_[0]), Input(source, NOTHING, 1)]


def _category_inputs(source: int, column: np.ndarray) -> list[Input]:
    from sklearn.preprocessing import OneHotEncoder

    # Named by its first training row, a category's place owes nothing to its spelling.
    _, first_rows, index = np.unique(column, return_index=True, return_inverse=True)
    encoder = OneHotEncoder(max_categories=MOST_CATEGORIES + 1).fit(first_rows[index, None])
    (rare,) = encoder.infrequent_categories_
    common = column[np.setdiff1d(encoder.categories_[0], [] if rare is None else rare)]
    return [Input(source, NOTHING, 1) if np.isnan(c) else Input(source, c, 0) for c in common]


def load_for(table: Table) -> None:
    """Import ahead, so that a timed solve does not hold it."""
    if table.categories or np.isnan(table.values.sum()):
        import_module("sklearn.impute")


def fit_encoding(values: np.ndarray, is_categorical: np.ndarray, order: np.ndarray) -> Encoding:
    """The features in this order. An input that is constant here stays zero on any row."""
    inputs, means = [], values.mean(axis=0)
    for i in order:
        if is_categorical[i]:
            inputs += _category_inputs(i, values[:, i])
        elif np.isnan(means[i]):
            inputs += _gappy_inputs(i, values[:, i])
        else:
            inputs.append(Input(i, np.nan, means[i]))
    source, category, fill = map(np.array, zip(*inputs))
    unscaled, fill = _unscaled(values, source, category, fill), fill.astype(float)
    (mean, scale), constant = Scaling.standardising(unscaled), is_constant(unscaled)
    category[constant], fill[constant], mean[constant] = NOTHING, 0, 0
    scale[~np.isnan(category)] = 1  # or a rare category would be a huge input
    far = np.full(len(inputs), np.inf)
    return Encoding(source, category, fill, mean, scale, -far, far)


def live_inputs(encoding: Encoding) -> np.ndarray:
    return (encoding.category != NOTHING) | (encoding.fill != 0)


def tamed(encoding: Encoding, values: np.ndarray, has_classes: bool) -> Encoding:
    """Without its dead inputs, and with knees, so that no outlier throws the net far off.

    Bending an input would bend a linear truth too. That hardly moves a class, but it does move a
    real value, so there the knees are at the ends of the training rows.
    """
    live = live_inputs(encoding)
    live[0] |= not live.any()
    encoding = Encoding(*(array[live] for array in encoding))
    low, high = np.full((2, live.sum()), [[-KNEE], [KNEE]])
    if not has_classes:
        inputs = encoding.apply(values)
        low, high = np.minimum(low, inputs.min(axis=0)), np.maximum(high, inputs.max(axis=0))
    return encoding._replace(low=low, high=high)
