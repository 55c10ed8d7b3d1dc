import shutil
from collections import Counter
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr
from harness import NO_FIGURES, archive_of

import depthbound
from depthbound import DepthboundError, cube, paths, select, to_frame, trajectory
from depthbound.results.archive import netcdf, schema
from depthbound.results.archive.archived import ArchivedCase
from depthbound.results.archive.read import config_of

SWEEP = [
    {"samples": [10, 24], "depth": [1, 3, 4], "noise": [0, 0.1 + 0.2]},
    {"samples": 8, "depth": 3, "width": 3, "activation": "arctan", "terminal": "margin"},
    {"samples": 8, "depth": 4, "s_x": 1, "p_x": ["inf", 1], "s_u": 1, "p_u": 1.5},
    {"samples": 6, "depth": [1, 4], "terminal": ["exact", "absolute"]},
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    metrics = {"l1": {"s_x": 1, "p_x": 1}}
    return archive_of(
        tmp_path_factory.mktemp("archive"),
        sweep=SWEEP,
        bounds={"metrics": metrics},
        paths={"max_cases": 4, "draws": 20},
    )


def test_the_archived_objective_is_the_formula_on_the_archived_weights(study):
    for row in to_frame(study).itertuples():
        arrays = trajectory(study, row.case)
        state, target, total = arrays["state"].values[0], arrays["target"].values, 0
        for k, (a, b) in enumerate(zip(arrays["weights"].values, arrays["bias"].values)):
            stage = row.q * np.linalg.norm((state - target).ravel(), row.p_x) ** row.s_x
            stage += row.r * np.linalg.norm(np.r_[a.ravel(), b], row.p_u) ** row.s_u
            assert arrays["stage_cost"].values[k] == pytest.approx(stage, rel=1e-9)
            state, total = state + getattr(np, row.activation)(state @ a.T + b), total + stage
        squares = ((state - target) ** 2).sum(axis=1)
        losses = {
            "squared": squares,
            "margin": np.maximum(squares - 0.81, 0) ** 2,
            "absolute": np.abs(state - target),
            "exact": 0,
        }
        assert row.objective == pytest.approx(
            total + row.loss_weight * np.sum(losses[row.terminal]), rel=1e-9
        )
        np.testing.assert_allclose(arrays["state"].values[-1], state, atol=1e-10)
        assert not any(np.isnan(array).any() for array in arrays.data_vars.values())


def test_plain_netcdf_reads_it_and_every_variable_has_a_long_name(study):
    with netCDF4.Dataset(study.encoding["source"]) as file:
        assert file.format_version == 3
        assert all(
            v.long_name for group in (file, *file.groups.values()) for v in group.variables.values()
        )
    with xr.open_dataset(study.encoding["source"], group="trajectories") as group:
        assert group["state"].dims == ("case", "layer", "point", "feature")
        assert np.isnan(group["state"][0, 2]).all()
    assert set(study.data_vars) == set(schema.ROOT)
    assert study["metric"].values.tolist() == ["training", "l2", "linf", "worst", "mean", "l1"]
    assert study["objective"].groupby("depth").mean().size == 3


def test_an_infeasible_case_has_no_certificate(study):
    exact = to_frame(select(study, terminal="exact")).set_index("status")
    assert exact.loc["infeasible", ["gamma_star", "bound_certified_linf"]].isna().all()
    assert exact.loc["converged", ["gamma_star", "bound_certified_linf"]].notna().all()


def test_selection_picks_a_net_that_has_learnt_unless_a_constant_is_set(tmp_path):
    sweep = {"samples": 30, "depth": [1, 4, 5], "r": [1e-3, 1e-2]}
    free, fixed = (
        to_frame(archive_of(tmp_path, sweep=sweep, paths={"max_cases": 0, **own}))
        for own in ({}, {"constant": 10})
    )
    assert free.query("selected == 1")["test_accuracy"].item() > 0.95
    assert free.query("selected == 1")["selection_score"].item() == free["selection_score"].max()
    scores = fixed["squared_error"] + 10 * 10 ** fixed["log10_risk_rate"]
    np.testing.assert_allclose(10 ** fixed["log10_score"], scores)
    assert fixed["selected"].idxmax() == scores.idxmin()
    assert (
        fixed["log10_constant_from"][scores.idxmin()]
        < 1
        < fixed["log10_constant_to"][scores.idxmin()]
    )


def test_nets_of_one_shape_on_the_same_data_share_the_reference_of_v_star(tmp_path):
    archive = archive_of(tmp_path, sweep={"samples": 10, "depth": 4, "r": [1e-3, 1]}, **NO_FIGURES)
    cases = [ArchivedCase(archive, key) for key in archive["case"]]
    nets = [paths.residual(case.net, case.samples.inputs) for case in cases]
    shared = [
        paths.variation(net, paths.shared_reference(nets)).log10_variation_star for net in nets
    ]
    assert archive["log10_variation_star"].values == pytest.approx(shared)
    assert shared[1] > paths.variation(nets[1]).log10_variation_star


def test_sampled_cases_are_spread_over_the_depths(study):
    with xr.open_dataset(study.encoding["source"], group="sampling") as sampling:
        assert sampling.sizes["sampled_case"] == 4
        assert set(study["depth"].sel(case=sampling["sampled_case"]).values) == {1, 3, 4}
        assert (
            sampling["error"].sel(sampler="plain", statistic="mean") < 10 ** sampling["log10_bound"]
        ).all()


def test_filters_take_values_lists_and_ranges(study):
    def count(**filters):
        return select(study, **filters).sizes["case"]

    assert count(noise=0.3) == count(noise=slice(0.3, None)) == count(noise=slice(0.1, 0.3)) == 6
    assert count(samples=10, depth=[1, 4]) == count(samples=10, depth=range(3, 5)) == 4
    assert count(p_x=np.inf) == count(p_x="inf") == count(status="infeasible") == 1
    assert (
        count(samples=10, depth=slice(1, None, 3)) == count(samples=10, depth=slice(1, 4, 2)) == 4
    )
    assert count(case=study["case"][:2]) == 2


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"dept": 3}, "Did you mean 'depth'.*samples"),
        ({"depth": [3, 9]}, "no case has depth=9. These exist: 1, 3, 4"),
        ({"samples": 8, "depth": 1}, "samples=8 depth=1. These exist there: 3, 4"),
        ({"depth": slice(4, 3)}, "backwards; write 3..4"),
        ({"depth": slice(None, 4, 2)}, "needs a start"),
        ({"depth": "deep"}, "should be a number"),
    ],
)
def test_a_filter_that_finds_nothing_lists_what_exists(study, filters, message):
    with pytest.raises(DepthboundError, match=message):
        select(study, **filters)


def test_a_cube_has_axes_as_dimensions(study):
    grid = select(study, samples=[10, 24])
    with pytest.raises(DepthboundError, match="vary too: samples, noise"):
        cube(grid, "depth")
    with pytest.raises(DepthboundError, match="vary too: noise"):  # though no two share a depth
        cube(select(grid, samples=10).isel(case=[0, -1]), "depth")
    shaped = cube(grid, "depth", "samples", "noise")
    assert shaped["bound_transfer"].dims == ("depth", "samples", "noise", "metric")
    assert shaped["noise"].values.tolist() == [0, 0.3]
    one = select(grid, depth=3, samples=24, noise=0)
    assert shaped["objective"].sel(depth=3, samples=24, noise=0) == one["objective"].item()
    assert (
        cube(select(grid, samples=24, noise=0), "depth")["case_id"].sel(depth=3)
        == one["case"].item()
    )


def test_a_rebuild_disturbs_no_open_reader(tmp_path):
    first = archive_of(tmp_path, sweep={"samples": 8, "depth": [2, 3]}, **NO_FIGURES)
    with xr.open_dataset(tmp_path / "archive.nc", group="trajectories") as notebook:
        archive_of(tmp_path, sweep={"samples": 8, "depth": [3, 4]}, **NO_FIGURES)
        kept = notebook["weights"].values[1, :3]
    np.testing.assert_array_equal(trajectory(first, first["case"][1])["weights"], kept)
    with pytest.raises(DepthboundError, match="was rebuilt"):
        trajectory(first, first["case"][0])


def test_newer_foreign_and_missing_files_are_refused(study, tmp_path):
    newer = shutil.copy(study.encoding["source"], tmp_path / "newer.nc")
    with netCDF4.Dataset(newer, "a") as file:
        file.format_version = 4
    xr.Dataset({"a": 1}).to_netcdf(tmp_path / "other.nc")
    (tmp_path / "text.nc").write_text("no")
    causes = {
        "newer": "newer.nc has archive format version 4",
        "other": "not a depthbound",
        "text": "cannot open",
        "none": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(DepthboundError, match=cause):
            depthbound.open_archive(tmp_path / f"{name}.nc")


def test_an_archive_of_format_one_opens_whole():
    old = depthbound.open_archive(Path(__file__).parents[1] / "formats/1/archive.nc")
    assert to_frame(old)["depth"].tolist() == [1, 3]
    assert trajectory(old, old["case"][1])["state"].shape == (4, 4, 2)
    assert config_of(old).sweep[0].samples == [4]
    assert set(old.data_vars) == set(schema.ROOT)
    assert select(old, head="fixed", step_size=1)["weight_count"].values.tolist() == [6, 18]


@pytest.mark.parametrize(
    "axes",
    [
        {"head": "learned", "depth": [0, 2], "width": 3, "hidden": 5, "terminal": "squared"},
        {"head": "learned", "depth": 2, "width": 4, "hidden": 0, "step_size": 0.5},
        {"depth": 2, "hidden": [1, 7], "activation": "relu", "solver": "adam"},
    ],
)
def test_a_general_net_comes_back_whole_with_its_states(axes, tmp_path):
    sweep = [{"samples": 9, "noise": 0.1, "effort": 0.1, **axes}, {"samples": 12, "depth": 3}]
    archive = archive_of(tmp_path, sweep=sweep, paths={"draws": 2})
    for row in list(to_frame(archive).itertuples())[:-1]:
        arrays = {name: each.values for name, each in trajectory(archive, row.case).items()}
        state = arrays["state"][0]
        if row.head == "learned":
            state = arrays["inputs"] @ arrays["embedding"].T + arrays["embedding_bias"]
        for k in range(row.depth):
            units = np.maximum(state @ arrays["weights"][k].T + arrays["bias"][k], 0)
            state = state + row.step_size * (
                units @ arrays["outer_weights"][k].T if row.hidden else units
            )
        np.testing.assert_allclose(arrays["state"][-1], state, atol=1e-12)
        if row.head == "learned":
            state = state @ arrays["readout"].T + arrays["readout_bias"]
            np.testing.assert_allclose(arrays["outputs"][-1], state, atol=1e-12)
        if row.terminal == "squared":
            assert ((state - arrays["target"]) ** 2).sum() / 9 == pytest.approx(row.loss)
        assert arrays["score_by_layer"][-1] == row.accuracy
        assert arrays["test_score_by_layer"][-1] == row.test_accuracy
        assert not any(np.isnan(array).any() for array in arrays.values())


def test_the_archive_of_a_wide_learned_net_holds_no_states(tmp_path):
    sweep = {
        "samples": 5000,
        "head": "learned",
        "width": 32,
        "hidden": 32,
        "depth": 4,
        "effort": 0.01,
    }
    archive = archive_of(tmp_path, sweep=sweep, **NO_FIGURES)
    states = trajectory(archive, archive["case"][0])["state"]
    assert states.shape == (5, 5000, 32)
    assert (tmp_path / "archive.nc").stat().st_size < states.nbytes / 10


def test_a_case_is_measured_alike_alone_and_in_a_batch(tmp_path):
    grid = {"samples": 8, "noise": 0.6, "depth": 2, "effort": 0.03, "head": ["fixed", "learned"]}
    together = archive_of(tmp_path, sweep=grid | {"seed": list(range(12))}, **NO_FIGURES)
    assert set(together["depth_floor_accurate"].values) == {1, 2}
    for seed in range(12):
        alone = archive_of(tmp_path / "one", sweep=grid | {"seed": seed}, **NO_FIGURES)
        xr.testing.assert_allclose(
            alone.drop_vars("cpu_seconds"), select(together, seed=seed).drop_vars("cpu_seconds")
        )
        for key in alone["case"].values:
            xr.testing.assert_allclose(trajectory(alone, key), trajectory(together, key))


def test_tiny_cases_beside_a_huge_one_do_not_shred_it_into_chunks():
    shapes = Counter([(1, 3, 10, 2), (1, 4, 10, 2), (1, 25, 10**6, 2)])
    assert 10**4 < np.prod(netcdf._chunk(shapes)) <= netcdf.CHUNK_NUMBERS
    assert np.prod(netcdf._chunk(Counter({(1, 3, 10, 2): 10**5, (1, 25, 10**6, 2): 1}))) < 3000
