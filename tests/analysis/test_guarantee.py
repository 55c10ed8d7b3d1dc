"""Upper limits on a bounded loss."""

import numpy as np
import pytest
from scipy.stats import binomtest

from depthbound.analysis.guarantee import count_within, rows_needed, upper_limit

LOSSES = {  # a way to draw them, and their mean
    "rare and total": (lambda random, n: 1.0 * (random.random(n) < 0.02), 0.02),
    "small": (lambda random, n: random.beta(2, 98, n), 0.02),
    "gained or lost": (lambda random, n: random.choice([-1, 0, 1], n, p=[0.03, 0.92, 0.05]), 0.02),
    "spread": (lambda random, n: random.random(n), 0.5),
}


@pytest.mark.parametrize("misses", [0, 1, 7, 200])
def test_yes_or_no_losses_get_the_exact_binomial_limit(misses):
    exact = binomtest(misses, 200, alternative="less").proportion_ci(0.95).high
    assert upper_limit(1.0 * (np.arange(200) < misses), True) == pytest.approx(exact)


@pytest.mark.parametrize("rows", [30, 1000])
@pytest.mark.parametrize("kind", LOSSES)
def test_the_betting_limit_holds_and_beats_hoeffdings(kind, rows):
    (draw, mean), random = LOSSES[kind], np.random.default_rng(0)
    limits = np.array([upper_limit(draw(random, rows), False) for _ in range(500)])
    assert (limits < mean).mean() <= 0.05 + 2 * (0.05 * 0.95 / 500) ** 0.5
    assert np.median(limits) < mean + (np.log(20) / (2 * rows)) ** 0.5


def test_the_order_of_the_rows_matters_little():
    losses = np.random.default_rng(0).beta(1, 9, 500)
    assert upper_limit(np.sort(losses), False) == pytest.approx(upper_limit(losses, False), 0.05)


def test_counting_stops_at_the_first_limit_past_the_tolerance():
    assert count_within([0, 0.02, 0.03, 0.01], 0.02) == 2


def test_rows_needed():
    assert rows_needed(np.zeros(20), True, 0.02) == pytest.approx(np.log(0.05) / np.log(0.98), 0.03)
    assert rows_needed(np.full(20, 0.03), False, 0.02) is None
