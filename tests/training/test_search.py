import csv
from itertools import product
from math import inf

import numpy as np
import pytest
from harness import ROOT, problem, study

from depthbound.model.losses import risk
from depthbound.study.loading import load_config
from depthbound.training.solvers import solve
from depthbound.training.symbolic.ipopt import solve_from, solve_smooth


def final_risk(posed, solution):
    return risk(posed.final_errors(solution.net))


def geometric_mean(ratios):
    return np.exp(np.log(ratios).mean())


def test_the_papers_cases_converge_close_to_the_best_known():
    ratios = []
    for row in csv.DictReader((ROOT / "benchmarks/best_known.csv").read_text().splitlines()):
        posed = problem(
            samples=int(row["samples"]), depth=int(row["depth"]), noise=float(row["noise"])
        )
        solution = solve(posed)
        assert (solution.status, final_risk(posed, solution)) == ("converged", 0)
        ratios.append(posed.objective(solution.net) / float(row["objective"]))
    assert len(ratios) == 20
    # Another CPU may reach other minima, so these margins are wider than the benchmark's.
    assert geometric_mean(ratios) < 1.05
    assert max(ratios) < 1.3


@pytest.mark.slow
def test_the_default_is_close_to_a_much_longer_search():
    ratios = []
    for seed, (samples, depth) in enumerate(
        [(35, 4), (90, 5), (140, 6), (330, 7), (60, 10), (210, 4)], 700
    ):
        posed = problem(samples=samples, depth=depth, noise=0.15, seed=seed)
        usual, long = (posed.objective(solve(posed, effort=effort).net) for effort in (1, 30))
        ratios.append(usual / long)
    assert geometric_mean(ratios) < 1.05
    assert max(ratios) < 1.3


@pytest.mark.parametrize(
    "axes",
    [
        {"depth": 5},
        {"depth": 10},
        {"width": 3, "depth": 4},
        {"terminal": "margin", "depth": 3},
        {"activation": "arctan"},
    ],
)
def test_ipopt_cannot_improve_on_a_solution(axes):
    posed = problem(samples=50, noise=0.2, **axes)
    net = solve(posed).net
    assert posed.objective(solve_smooth(posed, net).net) > posed.objective(net) * (1 - 1e-6)


def test_a_seed_repeats_bit_for_bit_and_another_differs():
    posed = problem(samples=150, noise=0.2, depth=6)
    first, other, again = (solve(posed, seed=seed).net.parameters for seed in (3, 4, 3))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    "axes",
    [
        {"samples": 20_000},
        {"depth": 30},
        {"width": 5},
        {"hidden": 4, "depth": 3},
        {"step_size": 0.5, "depth": 8},
        {"head": "learned", "width": 2, "hidden": 2, "depth": 22, "activation": "tanh", "r": 1e-3},
        {"samples": 2, "depth": 3},
        {"turns": 2, "samples": 200, "depth": 8},
    ],
)
def test_other_shapes_reach_zero_risk(axes):
    posed = problem(**axes)
    solution = solve(posed)
    assert solution.net.architecture == posed.architecture
    assert final_risk(posed, solution) == 0


def test_running_out_of_steps_is_not_converged():
    solution = solve(problem(width=8, noise=0.2), effort=0.001)
    assert solution.status == "iteration_limit"
    assert solution.stationarity > 1e-6


@pytest.mark.slow
def test_the_example_config_solves_lang_and_witbrocks_task():
    config = load_config([ROOT / "config/examples/lang_witbrock.yaml"])
    cases = study(sweep=config.sweep).cases.values()
    for width, depth in ((2, 5), (3, 4)):
        listed = [case for case in cases if (case.width, case.depth) == (width, depth)]
        posed = problem(**listed[0]._asdict())
        solutions = (solve(posed, effort=case.effort, seed=case.search_seed) for case in listed)
        assert any(final_risk(posed, solution) == 0 for solution in solutions)


@pytest.mark.parametrize(
    "axes",
    [
        {"s_x": 1, "p_x": inf, "q": 1},
        {"s_x": 1, "p_x": 1, "s_u": 1, "p_u": 1},
        {"s_x": 1, "s_u": 1, "p_u": inf, "width": 3},
        {"p_x": 4, "terminal": "margin"},
        {"terminal": "absolute"},
        {"terminal": "absolute", "samples": 6},
    ],
    ids=str,
)
def test_where_j_has_kinks_ipopt_gains_nothing_on_a_converged_net(axes):
    posed = problem(**{"samples": 30, "noise": 0.1, "depth": 4} | axes)
    solution = solve(posed)
    found = posed.objective(solution.net)
    assert solution.status == "converged"
    assert posed.objective(solve_from(posed, solution.net).net) > found * (1 - 1e-3)
    assert found < 1.1 * posed.objective(solve(posed, "ipopt").net)


@pytest.mark.slow
def test_shallow_nets_come_close_to_a_much_longer_search():
    ratios = []
    for seed, (depth, axes) in enumerate(
        product((2, 3), ({}, {"activation": "arctan"}, {"terminal": "margin"})), 800
    ):
        posed = problem(samples=40, depth=depth, noise=0.1, seed=seed, **axes)
        usual, long = (posed.objective(solve(posed, effort=effort).net) for effort in (1, 10))
        ratios.append(usual / long)
    assert geometric_mean(ratios) < 1.08
