"""Theorem 1's composite variation, sampler and cover."""

from itertools import pairwise, product

import numpy as np
import pytest
import xarray as xr
from harness import archive_of
from hypothesis import given
from hypothesis import strategies as st

from depthbound import DepthboundError, paths
from depthbound.model.architecture import Architecture
from depthbound.training.starts import random_net

seeds = st.integers(0, 10**6).map(np.random.default_rng)


def relu_matrices(random, most=6):
    """Some weights are zero, so that some units are dead."""
    sizes = [*random.integers(1, most, random.integers(1, 4)), 1]
    shapes = [(rows, columns) for columns, rows in pairwise([3, *sizes])]
    return [random.normal(size=shape) * (random.random(shape) < 0.85) for shape in shapes]


@given(seeds)
def test_it_is_the_sum_over_all_paths(random):
    net = paths.feed_forward(relu_matrices(random, 3), random.normal(size=(5, 3)))
    flows = [np.zeros(len(weights)) for weights in net.doubled]  # I·O, for each unit
    for path in product([0], *map(range, net.widths)):
        weight = np.prod([each[step] for each, step in zip(net.doubled, pairwise(path))])
        for flow, unit in zip(flows, path):
            flow[unit] += weight
    expected = np.sqrt(flows[0][0]) * np.mean([np.sqrt(flow).sum() for flow in flows])
    assert 10 ** paths.variation(net).log10_composite == pytest.approx(expected)


@given(seeds)
def test_rescaling_units_does_not_change_it(random):
    matrices, inputs = relu_matrices(random), random.normal(size=(20, 3))
    factors = [
        np.ones(3),
        *(10 ** random.uniform(-6, 6, len(m)) for m in matrices[:-1]),
        np.ones(1),
    ]
    scaled = [out[:, None] * m / into for m, (into, out) in zip(matrices, pairwise(factors))]
    net, other = (paths.feed_forward(each, inputs) for each in (matrices, scaled))
    found = paths.variation(net)
    for same in (other, paths.rescaled(other)):
        np.testing.assert_allclose(same.values[0], net.values[0], atol=1e-9)
        assert paths.variation(same).log10_composite == pytest.approx(found.log10_composite)
    first, *others = paths.row_sums(paths.rescaled(net))
    assert first == pytest.approx(10**found.log10_path_norm)
    assert all(set(sums.round(9)) <= {0, 1} for sums in others)


@given(seeds, st.sampled_from([1, 30, 10**4, 10**10]), st.booleans())
def test_the_samplers_mean_error_stays_under_the_bound(random, count, is_residual):
    inputs = random.normal(size=(30, 3))
    net = paths.feed_forward(relu_matrices(random), inputs)
    if is_residual:
        net = paths.residual(random_net(Architecture(3, 3, "relu", 4), 1, random), inputs)
    cover = paths.composite_cover(net, paths.variation(net).log10_composite, count)
    sampled = (paths.sampled_net(net, count, "composite", seed) for seed in range(8))
    errors = [paths.sampled_outputs(net, each) - net.values[0] for each in sampled]
    assert np.sqrt(np.square(errors).mean(axis=-1)).mean() <= 10**cover.log10_composite_bound


def test_all_nets_share_one_finite_set_of_sampled_nets():
    random, seen = np.random.default_rng(0), set()
    for seed in range(300):
        net = paths.feed_forward([random.normal(size=(1, 1)), random.normal(size=(1, 1))], [[1.0]])
        last, first = (each.toarray() for each in paths.sampled_net(net, 2, "composite", seed))
        seen.add((*(last / last.sum()).round(9).ravel(), *first.round(9).ravel()))
    assert 1 < len(seen) <= np.exp(paths.composite_cover(net, 0, 2).log_cardinality_composite) / 3


def test_only_relu_nets_have_it(tmp_path):
    sweep = {"samples": 20, "depth": 2, "hidden": 3, "activation": ["relu", "tanh"], "effort": 0.1}
    archive = archive_of(tmp_path, sweep=sweep, paths={"draws": 20}).swap_dims(case="activation")
    for name in ("log10_composite", "log10_composite_bound", "log_cardinality_composite"):
        assert np.isfinite(archive[name]).to_series().to_dict() == {"relu": True, "tanh": False}
    with xr.open_dataset(tmp_path / "archive.nc", group="sampling") as sampling:
        own = sampling.sel(sampled_case=archive["case"].sel(activation="relu").item())
        errors = own["error"].sel(sampler="composite", statistic="mean")
        assert (np.log10(errors) < own["log10_composite_bound"]).all() and errors[-1] < 1e-2
    with pytest.raises(DepthboundError, match="like ReLU"):
        paths.rescaled(paths.feed_forward([[[1.0]], [[1.0]]], [[1.0]], "tanh"))
