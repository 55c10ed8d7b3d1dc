import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from depthbound.analysis.choice import Gaps, Predictions, choose, largest_gain


def wrong_at(*rows):
    return np.array([np.isin(np.arange(1000), each) for each in rows], float)


def test_scores_intervals_and_recalls_match_the_libraries():
    random = np.random.default_rng(0)
    labels, predicted = random.integers(3, size=(2, 50))
    found, right = Predictions(predicted, labels, True), int((labels == predicted).sum())
    assert found.interval == pytest.approx(
        stats.binomtest(right, 50).proportion_ci(method="wilson"), 1e-3
    )
    np.testing.assert_allclose(
        found.recalls(4), [*metrics.recall_score(labels, predicted, average=None), np.nan]
    )
    real = Predictions(predicted + 0.0, labels + 0.0, False)
    assert real.score == pytest.approx(metrics.r2_score(labels, predicted))


def test_the_interval_of_r_squared_covers_the_truth_nineteen_times_in_twenty():
    signal, noise = np.random.default_rng(0).normal(size=(2, 1000, 500))
    low, high = np.transpose([Predictions(s, s + n, False).interval for s, n in zip(signal, noise)])
    assert np.mean((low < 0.5) & (high > 0.5)) == pytest.approx(0.95, abs=0.02)


def test_gaps_are_those_of_a_paired_test_and_seeds_do_not_shrink_them():
    errors = np.random.default_rng(0).random((2, 40))
    once, thrice = Gaps.below(0, [errors]), Gaps.below(0, 3 * [errors])
    assert once.size[1] / once.error[1] == pytest.approx(stats.ttest_rel(*errors[::-1]).statistic)
    np.testing.assert_allclose(once, thrice)


@pytest.mark.parametrize(
    ("errors", "chosen"),
    [
        (wrong_at(range(110), range(100), range(99)), 1),  # ten rows, all lost by the first
        (wrong_at(range(110), range(500, 600)), 0),  # ten rows among 210 that differ
        (wrong_at(range(3), []), 0),  # too few to tell
        (np.tile(wrong_at(range(1), []), 100), 0),  # certain, but a tenth of a point
    ],
)
def test_the_first_that_is_not_clearly_worse_is_chosen(errors, chosen):
    assert choose([errors]) == chosen


def test_the_largest_gain_is_an_upper_limit():
    errors = wrong_at(range(110), range(500, 600), range(400))
    limit = 0.01 + 1.64 * stats.sem(errors[0] - errors[1])
    assert largest_gain(0, np.array([False, True, True]), [errors]) == pytest.approx(limit)
    assert largest_gain(0, np.array([False, False, True]), [errors]) == 0
