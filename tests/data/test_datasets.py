import numpy as np
import pytest
from harness import problem
from hypothesis import given
from hypothesis import strategies as st

from depthbound.data.splits import subsample
from depthbound.study.case import Case
from depthbound.study.posing import data_id, source_of, training_samples


def held_out_samples(case, tables):
    return source_of(case, tables).test(case)


@pytest.mark.parametrize(("samples", "mean"), [(100, 2.245), (250, 2.264), (500, 2.271)])
def test_the_spiral_has_the_first_stage_cost_that_the_papers_tables_imply(samples, mean):
    posed = problem(samples=samples)
    assert ((posed.inputs - posed.targets) ** 2).sum() / samples == pytest.approx(mean, abs=5e-4)


def test_the_printed_spiral_and_the_classic_one():
    printed = training_samples(Case("spiral_printed", samples=8), {}).inputs
    np.testing.assert_allclose(
        printed[[0, 3, 4]], np.pi / 8 * np.array([[0, 1], [4, 0], [0, -1]]), atol=1e-15
    )
    classic = training_samples(Case("lang_witbrock", samples=194), {}).inputs
    np.testing.assert_allclose(classic[[0, 96, 97]], [[0, 2], [0, 0.5 / 3.25], [0, -2]], atol=1e-15)


@pytest.mark.parametrize("dataset", ["spiral", "spiral_printed"])
def test_a_radius_scales_the_training_and_the_test_points(dataset):
    usual, scaled = (Case(dataset, turns=3, radius=radius) for radius in (0, 1.5))
    factor = 1.5 / np.linalg.norm(training_samples(usual, {}).inputs, axis=1).max()
    for samples_of in (training_samples, held_out_samples):
        np.testing.assert_allclose(
            samples_of(scaled, {}).inputs, factor * samples_of(usual, {}).inputs, atol=1e-14
        )
    assert data_id(usual, {}) != data_id(scaled, {})


def test_noise_comes_from_the_seed_and_odd_sizes_favour_class_one():
    clean, noisy = (
        training_samples(Case(samples=7, noise=noise, seed=5), {}) for noise in (0, 0.2)
    )
    np.testing.assert_allclose(
        noisy.inputs - clean.inputs, np.random.default_rng(5).uniform(-0.2, 0.2, (7, 2))
    )
    assert clean.labels.tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_test_points_are_fresh_points_of_the_same_spiral():
    inputs, labels = held_out_samples(Case(), {})
    angles = 4 * np.linalg.norm(inputs, axis=1) - 1
    signs = (1 - 2 * labels)[:, None]
    assert len(labels) == 2000
    np.testing.assert_allclose(
        signs * inputs,
        (1 + angles[:, None]) / 4 * np.c_[np.cos(angles), np.sin(angles)],
        atol=1e-12,
    )


def test_data_ids_are_equal_exactly_for_identical_data():
    cases = [
        Case(dataset, samples, noise, seed=seed, depth=depth)
        for dataset, samples in (("spiral", 20), ("lang_witbrock", 20), ("lang_witbrock", 194))
        for noise in (0.0, 0.1)
        for seed, depth in ((0, 2), (0, 3), (1, 2))
    ]
    pairs = {(data_id(case, {}), training_samples(case, {}).inputs.tobytes()) for case in cases}
    assert len(pairs) == len({key for key, _ in pairs}) == len({data for _, data in pairs}) == 10


@given(st.lists(st.integers(1, 40), min_size=2, max_size=5), st.floats(0, 1))
def test_a_subsample_is_stratified(sizes, share):
    labels = np.repeat(range(len(sizes)), sizes)
    size = round(len(sizes) + share * (sum(sizes) - len(sizes)))
    counts = np.bincount(labels[subsample(labels, size, np.random.default_rng(0))])
    assert counts.sum() == size
    assert counts.min() >= 1
    assert np.abs(counts - np.array(sizes) * size / sum(sizes)).max() <= len(sizes)
