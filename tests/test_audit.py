import os

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

from depthbound import DepthboundError, audit
from depthbound.threads import one_thread

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(1200, 2))
PRODUCT = POINTS.prod(axis=1)
# Only from the third layer on does a linear map see the product. Units and widths differ.
STATES = [
    np.asfortranarray(POINTS),  # as a data frame has them
    np.tanh(POINTS @ RANDOM.normal(size=(2, 30))),
    np.c_[1e4 + 100 * POINTS, 1e-3 * PRODUCT, np.full(1200, 7)],
    np.c_[POINTS, PRODUCT] @ RANDOM.normal(size=(3, 20)),
]


def test_it_finds_the_first_layer_that_has_a_value_and_reads_it_out_in_raw_units():
    found = audit([states[:600] for states in STATES], 50 + 3 * PRODUCT[:600])
    assert (found.depth, len(found.scores)) == (2, 4)
    assert found.weight[0, 2:] == pytest.approx([3000, 0], rel=0.01)
    assert found.predict(STATES[2][600:]) == pytest.approx(50 + 3 * PRODUCT[600:], abs=0.15)
    assert found.plot(Figure().subplots()).get_xlabel() == "layer"


def test_its_read_out_of_classes_is_as_good_as_logistic_regression():
    labels = np.array(["z", "m", "a"])[
        np.digitize(PRODUCT + 0.2 * RANDOM.normal(size=1200), [-0.3, 0.3])
    ]
    found = audit([states[:600] for states in STATES], labels[:600])
    logits = STATES[2][600:] @ found.weight.T + found.bias
    peer = (
        LogisticRegression().fit(STATES[3][:600], labels[:600]).score(STATES[3][600:], labels[600:])
    )
    assert (found.depth, found.classes.tolist()) == (2, ["a", "m", "z"])
    assert np.mean(found.classes[logits.argmax(axis=1)] == labels[600:]) > peer - 0.02


def test_noise_beats_no_constant_and_few_rows_are_said_to_be_few():
    labels = RANDOM.integers(2, size=1200)
    with pytest.warns(UserWarning, match="no layer clearly beats a constant"):
        found = audit(STATES, labels)
    assert (found.depth, found.beats_constant) == (0, False) and "too few" not in found.verdict
    assert found.constant_score == pytest.approx(np.bincount(labels).max() / 1200)
    assert "too few to tell" in repr(audit([states[:15] for states in STATES], PRODUCT[:15]))


def test_ids_are_not_taken_for_amounts():
    with pytest.raises(DepthboundError, match="may be ids"):
        audit(STATES, RANDOM.integers(30_000, size=1200))


def test_a_subjects_rows_stay_together():
    subject = np.repeat(range(40), 10)
    states = [RANDOM.normal(size=(40, 60))[subject] + 0.01 * RANDOM.normal(size=(400, 60))]
    assert audit(states, labels := RANDOM.integers(2, size=40)[subject]).beats_constant
    with pytest.warns(UserWarning, match="no layer"):
        assert not audit(states, labels, groups=subject).beats_constant


def test_limits_on_threads_may_overlap(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    first, second = one_thread(), one_thread()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert os.environ["OMP_NUM_THREADS"] == "1"
    second.__exit__(None, None, None)
    assert os.environ["OMP_NUM_THREADS"] == "7" and "MKL_NUM_THREADS" not in os.environ


@pytest.mark.parametrize(
    ("states", "message"),
    [
        (POINTS, "one .* array for each layer"),
        ([POINTS, POINTS[:5]], "on the same rows"),
        ([POINTS[:, :, None]], "Pool any axes"),
        ([POINTS, POINTS * np.nan], r"states\[1\]\[0, 0\] is nan"),
    ],
)
def test_bad_states_are_named(states, message):
    with pytest.raises(DepthboundError, match=message):
        audit(states, PRODUCT)
