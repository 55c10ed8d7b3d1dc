import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn import metrics

from depthbound import DepthboundError
from depthbound.analysis.choice import Choice
from depthbound.analysis.predictions import Predictions
from depthbound.analysis.scores import SCORES, Scoring
from depthbound.analysis.uncertainty import Loss, interval, largest_gain

ACCURACY = SCORES["accuracy"]


def wrong_at(rows, count=1000, **options):
    labels = np.arange(count) // 7 % 2
    return Predictions.constant(labels, 2, **options).saying(labels ^ np.isin(range(count), rows))


@pytest.mark.parametrize("classes", [2, 4])
def test_the_scores_of_classes_match_scikit_learns(classes):
    random = np.random.default_rng(0)
    labels, weights = random.integers(classes, size=80), random.random(80)
    shares = special.softmax(random.integers(3, size=(80, classes)), axis=1)  # with ties
    run = Predictions.constant(labels, classes, weights).saying(shares)
    ranked = shares if classes > 2 else shares[:, 1]
    assert {name: SCORES[name].of(run) for name in list(SCORES)[:4]} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, run.predicted, sample_weight=weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(
                labels, run.predicted, sample_weight=weights
            ),
            "auc": metrics.roc_auc_score(labels, ranked, sample_weight=weights, multi_class="ovr"),
            "log_loss": metrics.log_loss(labels, shares, sample_weight=weights),
        }
    )


def test_the_scores_of_values_match_scikit_learns():
    labels, predicted, weights = np.random.default_rng(0).random((3, 50))
    run = Predictions.constant(labels, 0, weights).saying(predicted)
    for name, peer in {
        "r2": metrics.r2_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
    }.items():
        assert SCORES[name].of(run) == pytest.approx(peer(labels, predicted, sample_weight=weights))


def test_a_score_must_fit_the_labels():
    assert Scoring.of("roc_auc", True).shown == Scoring.of("AUC", True).decisive == SCORES["auc"]
    with pytest.raises(DepthboundError, match=r"'auc' is not a score for real values.*r2, rmse"):
        Scoring.of("auc", False)


def test_where_all_rows_are_right_the_probabilities_are_high_but_not_certain():
    rows = Predictions.constant(np.resize([0, 1], 200), 2)
    shares = rows.calibrated(np.eye(2)[rows.labels]).probabilities.max(axis=1)
    np.testing.assert_allclose(shares, 1 - 1 / 200, atol=1e-3)


@pytest.mark.parametrize("factor", [0.1, 1, 30])
def test_the_temperature_has_the_least_log_loss(factor):
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(3000, 3))
    rows = Predictions.constant((logits + random.gumbel(size=(3000, 3))).argmax(axis=1), 3)
    best = optimize.minimize_scalar(
        lambda t: metrics.log_loss(rows.labels, special.softmax(logits / t, axis=1)),
        bounds=(0.5, 2),
    )
    assert rows.temperature(factor * logits) == pytest.approx(factor * best.x, rel=0.01)


def test_on_few_rows_the_jackknife_is_the_paired_t_test_and_the_interval_near_wilsons():
    errors = np.random.default_rng(0).random((2, 40))
    first, second = (
        Loss.of(SCORES["mae"], Predictions.constant(np.zeros(40), 0).saying(e)) for e in errors
    )
    gap = first.minus(second)
    assert gap.value / gap.error == pytest.approx(stats.ttest_rel(*errors).statistic)
    for wrong in (0, 10):
        wilson = stats.binomtest(50 - wrong, 50).proportion_ci(method="wilson")
        assert interval(ACCURACY, wrong_at(range(wrong), 50)) == pytest.approx(wilson, abs=0.006)


def drawn(name, random, rows, copies):
    """Independent rows, or several alike for each subject. The second candidate is the better."""
    signal, noise, extra = np.repeat(random.normal(size=(3, rows)), copies, axis=1)
    units, guesses = np.repeat(range(rows), copies), (signal + 0.5 * extra, signal)
    if SCORES[name].needs == "values":
        return [Predictions.constant(signal + noise, 0, units=units).saying(g) for g in guesses]
    constant = Predictions.constant(signal + noise > 1, 2, units=units)
    return [constant.saying(special.softmax(np.c_[0 * g, 2 * (g - 1)], axis=1)) for g in guesses]


@pytest.mark.parametrize(("rows", "copies"), [(200, 1), (30, 5)])
@pytest.mark.parametrize(
    "name",
    [n if n in ("accuracy", "r2") else pytest.param(n, marks=pytest.mark.slow) for n in SCORES],
)
def test_intervals_and_limits_on_the_gain_hold(name, rows, copies):
    random, score, covered, passed = np.random.default_rng(0), SCORES[name], [], []
    worse, better = (score.of(run) for run in drawn(name, random, 400_000, 1))
    for _ in range(200):
        own, rival = drawn(name, random, rows, copies)
        low, high = interval(score, own)
        covered.append(not (worse < low or worse > high))
        passed.append(abs(better - worse) > largest_gain(score, own, [rival]))
    assert np.mean(covered) >= 0.9 and np.mean(passed) <= 0.08


def test_where_no_row_differs_the_limit_is_about_the_rule_of_three():
    run = wrong_at(range(12), 120)
    assert largest_gain(ACCURACY, run, [run]) == pytest.approx(3 / 120, rel=0.5)


@pytest.mark.parametrize(
    ("runs", "chosen"),
    [
        ([wrong_at(range(110)), wrong_at(range(100)), wrong_at(range(99))], 1),  # ten rows lost
        (
            [wrong_at(range(110), 600), wrong_at(range(300, 500, 2), 600)],
            0,
        ),  # among 210 that differ
        ([wrong_at(range(3)), wrong_at([])], 0),  # too few to tell
        ([wrong_at(range(100), 100_000), wrong_at([], 100_000)], 0),  # a tenth of a point
    ],
)
def test_the_first_that_is_not_clearly_worse_is_chosen_and_seeds_do_not_sharpen_that(runs, chosen):
    once, thrice = (
        Choice([n * [run] for run in runs], Scoring.of("accuracy", True)) for n in (1, 3)
    )
    assert once.chosen == thrice.chosen == chosen
    np.testing.assert_allclose(once.gaps, thrice.gaps, atol=1e-12)


def test_a_gain_that_one_folds_net_makes_is_noise_of_training():
    for folds, chosen in ((np.arange(1000) // 200, 0), (np.arange(1000) % 5, 1)):
        runs = [[wrong_at(rows, folds=folds)] for rows in (range(100), [])]
        assert Choice(runs, Scoring.of("accuracy", True)).chosen == chosen
