import json
from itertools import product
from math import comb, log, log10, sqrt
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthbound import DepthboundError, paths
from depthbound.analysis.paths.covers import log_multisets
from depthbound.analysis.paths.samplers import SAMPLERS, Draws
from depthbound.model.activations import ACTIVATIONS
from depthbound.model.architecture import Architecture
from depthbound.model.network import Net

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CASES = json.loads(Path(__file__).with_name("reference_cases.json").read_text())


def random_net(seed, depth=3, width=2, scale=1.0, **others):
    random, shape = np.random.default_rng(seed), Architecture(depth, width, **others)
    return Net(shape, random.normal(0, scale, shape.size)), random.normal(size=(20, shape.inputs))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_values(case):
    net, other = (
        paths.residual(Net.of(case[a], case[b]), case["X"], case["c"])
        for a, b in (("A", "b"), ("A_ref", "b_ref"))
    )
    norms = paths.variation(net)
    sizes = paths.covering(net, norms.log10_variation, case["M"], case["eps"])
    outputs = net.values[0][0]
    logarithms = {
        "path_norm": norms.log10_path_norm,
        "norm_product": norms.log10_norm_product,
        "prefix": norms.log10_prefix,
        "suffix": norms.log10_suffix,
        "terms": norms.log10_terms,
        "V": norms.log10_variation,
        "V_worst": norms.log10_variation_worst,
        "remark1": norms.log10_remark1,
        "V_star": norms.log10_variation_star,
        "V_star_ref": paths.variation(net, paths.row_sums(other)).log10_variation_star,
        "bound": sizes.log10_error_bound,
        "M_eps": sizes.log10_paths_needed,
        "entropy": sizes.log10_entropy,
        "risk": sizes.log10_risk_rate,
        "lambda_n": sizes.log10_risk_rate - norms.log10_variation,
        "score": paths.log10_score(np.mean((outputs - case["y"]) ** 2), sizes.log10_risk_rate),
    }
    found = {name: 10**value for name, value in logarithms.items()} | {
        "R": net.matrices[-1][0, 0],
        "L": len(net.matrices),
        "widths": net.widths,
        "f": outputs,
        "logcard10": sizes.log_cardinality,
        "logcard18": sizes.log_cardinality_rounded,
        "logcard_star": sizes.log_cardinality_star,
        "bits_plain": sizes.bits_plain,
        "bits_rounded": sizes.bits_rounded,
    }
    if "K" in case:
        drawn = Draws(case["M"], *([np.array([layer]) for layer in case[key]] for key in "KT"))
        for name in SAMPLERS[:3]:
            found[f"f_{name}"] = paths.sampled_outputs(
                net, paths.sampled_weights(net, drawn, name)
            )[0]
    assert found.keys() == case["expected"].keys()
    for name, expected in case["expected"].items():
        np.testing.assert_allclose(found[name], expected, rtol=1e-10, atol=1e-12, err_msg=name)


@given(
    st.integers(0, 999),
    st.integers(0, 6),
    st.integers(1, 5),
    st.sampled_from(list(ACTIVATIONS)),
    st.sampled_from([0, 1, 20]),
    st.sampled_from([1, 0.3]),
    st.sampled_from([None, (3, 2)]),
)
def test_the_embedding_gives_the_residual_nets_outputs(
    seed, depth, width, activation, hidden, step_size, head
):
    others = {"activation": activation, "hidden": hidden, "step_size": step_size, "head": head}
    net, inputs = random_net(seed, depth if head else depth + 1, width, 0.4, **others)
    output = seed % net.architecture.outputs
    embedded, expected = paths.residual(net, inputs, output), net.outputs(inputs)[:, output]
    np.testing.assert_allclose(embedded.values[0][0], expected, rtol=0, atol=1e-12)
    doubled = paths.sampled_outputs(embedded, [weights[None] for weights in embedded.doubled])
    np.testing.assert_allclose(doubled[0], expected, rtol=0, atol=1e-12)
    norms = paths.variation(embedded)
    assert norms.log10_path_norm <= norms.log10_norm_product + 1e-12
    assert norms.log10_variation <= min(norms.log10_variation_worst, norms.log10_remark1) + 1e-12


def enumerate_paths(net):
    """The path norm and V, from every path one by one."""
    weights, terms = net.doubled, []
    for level, matrix in enumerate(weights):
        a, p = np.zeros(len(matrix)), np.zeros(len(matrix))
        for path in product([0], *(range(w.shape[1]) for w in weights[:level])):
            steps = [(w[j, k], w[j].sum()) for w, j, k in zip(weights, path, path[1:])]
            if all(step for step, _ in steps):
                a[path[-1]] += np.prod([step for step, _ in steps])
                p[path[-1]] += np.prod([step / total for step, total in steps])
        units, term = np.vstack([net.values[level + 1], -net.values[level + 1]]), 0
        for j in np.flatnonzero(p * matrix.sum(axis=1)):
            shares = matrix[j] / matrix[j].sum()
            term += (
                a[j]
                * matrix[j].sum()
                * sqrt(np.mean(shares @ (units - shares @ units) ** 2) / p[j])
            )
        terms.append(term)
    return a @ matrix.sum(axis=1), np.mean(terms)


def plain_net(seed, activation):
    random = np.random.default_rng(seed)
    matrices = [random.normal(size=shape) for shape in ((3, 2), (4, 3), (2, 4))]
    return (
        matrices,
        paths.feed_forward(matrices, inputs := random.normal(size=(15, 2)), activation, output=1),
        inputs,
    )


@pytest.mark.parametrize("seed", range(3))
def test_small_nets_match_path_enumeration(seed):
    for net in (
        paths.residual(*random_net(seed)),
        paths.residual(*random_net(seed, 2, 2, hidden=3, head=(3, 1), activation="relu")),
        paths.residual(*random_net(seed, 1, 3, hidden=30)),
        plain_net(seed, "relu")[1],
        plain_net(seed, np.sin)[1],
    ):
        norms, (path_norm, variation) = paths.variation(net), enumerate_paths(net)
        assert 10**norms.log10_path_norm == pytest.approx(path_norm, rel=1e-10)
        assert 10**norms.log10_variation == pytest.approx(variation, rel=1e-10)
        assert norms.log10_variation <= norms.log10_variation_worst


def test_a_plain_net_computes_what_its_matrices_say():
    (first, second, last), net, inputs = plain_net(0, "relu")
    expected = last @ np.maximum(second @ np.maximum(first @ inputs.T, 0), 0)
    np.testing.assert_allclose(net.values[0][0], expected[1], atol=1e-12)


@pytest.mark.parametrize(
    "net", [paths.residual(*random_net(1)), plain_net(1, "relu")[1]], ids=["residual", "relu"]
)
def test_the_plain_error_is_under_its_bound_and_falls_as_one_over_root_m(net):
    variation = 10 ** paths.variation(net).log10_variation
    counts = [10**4, 10**8, 10**12, 2**53]
    means = np.array([paths.sampling_errors(net, count)[0, 0] for count in counts])
    assert (means < len(net.matrices) * variation / np.sqrt(counts)).all()
    assert np.polyfit(np.log(counts), np.log(means), 1)[0] == pytest.approx(-0.5, abs=0.02)


@pytest.mark.parametrize("scale", [0, 0.5, 30])
def test_deep_and_zero_nets_stay_finite_at_the_largest_m(scale):
    net = paths.residual(*random_net(0, depth=200, scale=scale))
    norms = paths.variation(net)
    for value in (
        *norms[:6],
        norms.log10_prefix,
        norms.log10_suffix,
        *paths.covering(net, norms.log10_variation, 2**53),
    ):
        assert np.isfinite(value).all()
    for count in (1, 2**53):
        assert np.isfinite(paths.sampling_errors(net, count, draws=3)).all()


def test_zero_variation_is_legal():
    net = paths.feed_forward([[[0.5]]], [[1.0]])
    assert paths.variation(net).log10_variation == -np.inf
    assert paths.covering(net, -np.inf).log10_risk_rate == -np.inf
    # The counterexample to the truncated sampler's printed bound: V = 0, yet the error is w/M.
    assert paths.sampling_errors(net, 2)[:2, 0] == pytest.approx([0, 0.25])
    assert (
        paths.variation(paths.feed_forward([np.zeros((2, 2))] * 2, [[1, 2]])).log10_path_norm
        == -np.inf
    )


def test_no_path_takes_a_zero_weight_and_none_is_lost():
    net = paths.residual(*random_net(2))
    for weights, counts in zip(
        net.doubled, paths.draw(net, 2**53, 50, np.random.default_rng(0)).counts
    ):
        assert not counts[:, weights == 0].any()
        assert (counts.sum(axis=(1, 2)) == 2**53).all()


@pytest.mark.parametrize(
    ("kinds", "size"),
    [(5, 3), (1002, 1001), (10**6, 5000), (10**400, 1500), (1500, 2**53)],
    ids=range(5),
)
def test_log_multisets_matches_the_exact_binomial(kinds, size):
    assert log_multisets(kinds, size) == pytest.approx(log(comb(kinds + size - 1, size)), rel=1e-12)


def test_selection_breaks_ties_by_depth_and_then_order():
    assert paths.select_penalised([2, 1, 1, 1], [1, 5, 3, 3]) == 2
    assert paths.log10_score(0.0, log10(7)) == pytest.approx(log10(7))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda net: paths.sampling_errors(net, 2**53 + 1), "2\\^53"),
        (lambda net: paths.covering(net, 1, 0), "2\\^53"),
        (lambda net: paths.covering(net, 1, 2.5), "integer"),
        (lambda net: paths.covering(net, 1, epsilon=0), "positive"),
        (lambda net: paths.variation(net, [sums / 2 for sums in paths.row_sums(net)]), "at least"),
        (lambda _: paths.feed_forward([[[np.nan]]], [[1]]), "finite"),
        (lambda _: paths.feed_forward([[[1]]], np.empty((0, 1))), "non-empty"),
        (lambda _: paths.feed_forward([[[1, 2]]], [[1]]), "1 columns"),
        (lambda _: paths.feed_forward([[[1]]], [[1]], np.cos), "zero at zero"),
        (lambda _: paths.residual(Net.zeros(Architecture(0, 2)), [[1, 2]]), "one layer"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(DepthboundError, match=cause):
        call(paths.residual(*random_net(0)))


def test_remark_twos_sampler_meets_its_bound_where_v_gives_none():
    # The counterexample to Theorem 2: every w has V = 0, and V* = 0 with a reference of its own.
    nets = [paths.feed_forward([[[w]]], [[1.0]]) for w in (0.3, 1)]
    reference = paths.shared_reference(nets)
    star = 10 ** paths.variation(nets[0], reference).log10_variation_star
    drawn = paths.draw(nets[0], 50, 4000, np.random.default_rng(0), reference)
    outputs = paths.sampled_outputs(nets[0], paths.sampled_weights(nets[0], drawn, "reference"))
    assert star == pytest.approx(sqrt(0.3 * 0.7))
    assert np.sqrt(np.mean((outputs - 0.3) ** 2)) == pytest.approx(star / sqrt(50), rel=0.05)
    assert set(np.round(50 * outputs[:, 0], 9)) <= set(range(51))  # one finite cover for every w


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_sampled_net_is_sparse_and_tends_to_the_net(sampler):
    net = paths.residual(*random_net(3, scale=0.3))
    few, many = (paths.sampled_net(net, count, sampler) for count in (5, 10**14))
    assert [matrix.shape for matrix in few] == [weights.shape for weights in net.doubled]
    assert max(matrix.nnz for matrix in few) <= 5
    np.testing.assert_allclose(paths.sampled_outputs(net, many), net.values[0], atol=1e-4)


@given(st.integers(0, 999), st.integers(1, 8))
def test_the_winners_are_those_of_a_scan_over_the_constant(seed, count):
    errors, logs = np.random.default_rng(seed).uniform([[0], [0]], [[1], [6]], (2, count))
    ranges = paths.winners(errors, logs)
    for constant in np.linspace(-12, 4, 200):
        low, high = ranges[int(np.argmin(errors + 10 ** (constant + logs)))]
        assert low <= constant <= high
    assert paths.winners(errors, logs + 5000).keys() == ranges.keys()
