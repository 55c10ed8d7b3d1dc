"""Rows that are copies of others, and cells that lie far from all others in their column."""

import numpy as np

CHANCE = 0.1  # the expected number of equal rows, above which a repeat may be a coincidence
WILD_JUMP = 10  # the factor in distance from the median that sets the wild cells apart
WILD_SHARE = 0.1  # of a column, at most


def first_equal_rows(values: np.ndarray) -> np.ndarray:
    """For each row, the first one with the same values."""
    rows = np.ascontiguousarray(values).view(np.dtype((np.void, values[0].nbytes))).ravel()
    _, firsts, inverse = np.unique(rows, return_index=True, return_inverse=True)
    return firsts[inverse]


def originals(values: np.ndarray) -> np.ndarray:
    """For each row, the one that it is a copy of, or itself.

    Where the features take few values, new rows will equal old ones too, and so are no copies.
    """
    firsts, rows = first_equal_rows(values), len(values)
    repeats = np.bincount(firsts)[firsts]
    repeated = np.flatnonzero(repeats > 1)
    log_expected = np.full(len(repeated), np.log(rows))  # if the columns were independent
    for column in values.T if len(repeated) else ():
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        log_expected += np.log((counts[codes[repeated]] - repeats[repeated] + 1) / rows)
    coincidences = repeated[log_expected > np.log(CHANCE)]
    firsts[coincidences] = coincidences
    return firsts


def wild_cells(column: np.ndarray) -> np.ndarray:
    """Mark the few cells that lie beyond a wide gap, such as a 99999.

    A long tail has no such gap.
    """
    present = column[~np.isnan(column)]
    distances = np.abs(column - np.median(present)) if len(present) else column
    ordered = np.sort(distances[distances > 0])
    largest = ordered[-1 - max(1, int(WILD_SHARE * len(ordered))) :]
    gaps = np.flatnonzero(largest[1:] > WILD_JUMP * largest[:-1])
    return distances > (largest[gaps[0]] if len(gaps) else np.inf)


def without_wild_cells(values: np.ndarray, columns: list[int]) -> np.ndarray:
    """The values, with the median in place of the wild cells of these columns."""
    tame = values.copy() if columns else values
    for index in columns:
        if (is_wild := wild_cells(values[:, index])).any():
            tame[is_wild, index] = np.nanmedian(values[:, index])
    return tame
