"""Training with the path norm in J."""

import numpy as np
import pytest
from harness import NO_FIGURES, archive_of, case, problem, render, write_sklearn_table

from depthbound import paths, to_frame
from depthbound.training.solvers import solve
from depthbound.training.starts import random_net


def log10_path_norm(posed, net):
    return paths.variation(paths.residual(net, posed.inputs)).log10_path_norm


def test_the_penalty_is_the_archives_path_norm_but_for_its_smoothing():
    posed = problem(depth=4, width=3, path_weight=0.5)
    net = random_net(posed.architecture, 30, np.random.default_rng(0))
    assert posed.paths.of(net) == pytest.approx(0.5 * 10 ** log10_path_norm(posed, net), rel=1e-4)


def test_without_it_a_case_keeps_its_id():
    assert case(path_weight=0.0).id == case().id != case(path_weight=0.1).id
    assert "path_weight" not in case().unusual


@pytest.mark.parametrize(
    "axes",
    [
        {"solver": "native"},
        {"solver": "native", "terminal": "absolute", "s_x": 1.0},
        {"solver": "ipopt"},
        {"solver": "adam", "head": "learned", "width": 4, "hidden": 4},
    ],
    ids=str,
)
def test_every_solver_trades_error_for_a_smaller_path_norm(axes):
    plain, penalised = (problem(samples=30, depth=4, path_weight=w, **axes) for w in (0.0, 1.0))
    before, after = (solve(each, axes["solver"], 0.3).net for each in (plain, penalised))
    assert penalised.objective(after) < penalised.objective(before)
    assert log10_path_norm(plain, after) < log10_path_norm(plain, before) - 0.1


def test_in_a_study_with_a_table(tmp_path):
    write_sklearn_table(tmp_path / "iris.csv", "iris")
    tables = {"iris": {"path": tmp_path / "iris.csv", "label": "kind"}}
    sweep = [
        {"samples": 30, "depth": 4, "noise": 0.1, "seed": [0, 1], "path_weight": [0, 1]},
        {"dataset": "iris", "depth": 1, "path_weight": [0, 1]},
    ]
    frame = to_frame(archive := archive_of(tmp_path, sweep=sweep, tables=tables, **NO_FIGURES))
    norms = frame.groupby(["dataset", "path_weight"])["log10_path_norm"].mean().unstack()
    assert (norms.max(axis=1) == norms[0]).all()
    row = frame.query("path_weight == 1 and seed == 1").iloc[0]
    posed = problem(samples=30, depth=4, noise=0.1, seed=1, path_weight=1.0)
    assert row["objective"] == pytest.approx(posed.objective(solve(posed).net), rel=0.2)
    render(archive, tmp_path)
    assert (tmp_path / "figures/error_by_variation.png").exists()
