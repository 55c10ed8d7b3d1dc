"""95% upper limits on the mean of a loss that is at most 1, which hold for any distribution."""

from bisect import bisect_left
from itertools import takewhile
from math import log, sqrt

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv

RISK = 0.05
LARGEST_BET = 0.9  # of the capital, so that no row loses it all
MOST_ROWS = 1_000_000


def _betting_limit(losses: np.ndarray) -> float:
    """Waudby-Smith and Ramdas's limit: the least mean m at which bets on m - loss gain twentyfold.

    At the true mean the bets are fair, so that happens in at most one draw in 20. Each bet is
    sized by the variance of the rows before it.
    """
    losses = np.random.default_rng(0).permutation(losses)
    seen = np.arange(1, len(losses) + 1)
    squares = (losses - np.cumsum(losses) / seen) ** 2
    variances = (0.01 + np.cumsum(squares) - squares) / seen
    bets = np.minimum(np.sqrt(-2 * log(RISK) / (len(losses) * variances)), LARGEST_BET)

    def surplus(mean: float) -> float:
        return float(np.log1p(bets * (mean - losses)).sum() + log(RISK))

    return 0.0 if surplus(0) >= 0 else 1.0 if surplus(1) <= 0 else brentq(surplus, 0, 1)


def upper_limit(losses: np.ndarray, is_yes_or_no: bool) -> float:
    """The limit from independent rows. It is Clopper and Pearson's if a loss is 0 or 1."""
    if not is_yes_or_no:
        return _betting_limit(losses)
    misses, hits = losses.sum(), len(losses) - losses.sum()
    return float(betaincinv(misses + 1, hits, 1 - RISK)) if hits else 1.0


def count_within(limits: list[float], tolerance: float) -> int:
    """How many of the first limits are within the tolerance.

    In an order that was fixed before the rows were seen, the last of those holds with 95%
    confidence: to pass any that is not within it, the first such must have been passed.
    """
    return len(list(takewhile(lambda limit: limit <= tolerance, limits)))


def rows_needed(losses: np.ndarray, is_yes_or_no: bool, tolerance: float) -> int | None:
    """How many rows like these would bring the limit within the tolerance, if any would."""
    counts = np.geomspace(len(losses), max(len(losses), MOST_ROWS), 400).astype(int)

    def would_do(count: int) -> bool:
        margin = losses.std() / sqrt(count)  # for rows that turn out a little worse
        return upper_limit(np.resize(losses, count), is_yes_or_no) + margin <= tolerance

    return int(counts[bisect_left(counts, True, key=would_do)]) if would_do(counts[-1]) else None
