from dataclasses import replace
from math import inf

import numpy as np
import pytest
from harness import problem

from depthbound.model.network import Net
from depthbound.training import solvers
from depthbound.training.objective import Objective
from depthbound.training.solvers import solve
from depthbound.training.symbolic import ipopt, program
from depthbound.training.symbolic.formulation import formulate

COSTS = [
    (1, 2, inf, 2),
    (2, 2, inf, inf),
    (1, 1, 1, 1),
    (2, 2, 1, 1),
    (1, 1, 2, 2),
    (3, 3, 3, 3),
    (1.5, 1.5, 1.5, 1.5),
    (2, 3, 4, 1.5),
]


def with_cost(cost, **axes):
    return problem(**dict(zip(("s_x", "s_u", "p_x", "p_u"), cost)), **axes)


@pytest.mark.parametrize("cost", COSTS, ids=str)
def test_an_epigraph_solve_finds_a_local_minimum_below_the_native_start(cost):
    # The third coordinate starts at exactly zero, where powers of norms have kinks.
    posed = with_cost(cost, samples=12, depth=4, width=3)
    solution = solve(posed, "ipopt")
    found = posed.objective(solution.net)
    assert solution.status == "converged"
    assert found <= posed.objective(solve(problem(samples=12, depth=4, width=3)).net)
    nearby = np.random.default_rng(0).normal(solution.net.parameters, 1e-4, (100, 48))
    assert min(posed.objective(Net(posed.architecture, each)) for each in nearby) > found * (
        1 - 1e-6
    )


@pytest.mark.parametrize("cost", COSTS, ids=str)
def test_a_zero_net_is_a_valid_start(cost):
    posed = with_cost(cost, samples=4, depth=2)
    solution = ipopt.solve_from(posed, Net.zeros(posed.architecture))
    assert posed.objective(solution.net) < posed.objective(Net.zeros(posed.architecture))


def test_watching_few_samples_solves_the_whole_problem():
    posed = with_cost((1, 2, inf, 2), samples=120, depth=4)
    watched = solve(posed, "ipopt")
    checked = ipopt.solve_from(posed, watched.net, every_sample=True)
    assert watched.status == "converged"
    assert posed.objective(checked.net) == pytest.approx(posed.objective(watched.net), rel=1e-6)


def test_an_iteration_limit_is_not_converged(monkeypatch):
    assert solve(problem(samples=20), "ipopt").status == "converged"
    monkeypatch.setattr(program, "ITERATIONS", 3)
    solution = solve(problem(samples=20), "ipopt")
    assert (solution.status, solution.message) == (
        "iteration_limit",
        "IPOPT: Maximum_Iterations_Exceeded",
    )


def test_an_acceptable_exit_is_not_converged(monkeypatch):
    monkeypatch.setitem(program.QUIET, "ipopt.acceptable_iter", 1)
    monkeypatch.setitem(program.QUIET, "ipopt.acceptable_tol", 1e-1)
    solution = solve(problem(samples=20), "ipopt")
    assert (solution.status, solution.message) == (
        "acceptable",
        "IPOPT: Solved_To_Acceptable_Level",
    )


def test_gamma_star_matches_the_multipliers_of_plain_equalities():
    import casadi as ca

    from depthbound.training.symbolic.formulation import layer

    posed = problem(samples=6, depth=4, noise=0.2, terminal="exact")
    solution = solve(posed, "ipopt")
    stages, weights = formulate(replace(posed, terminal="squared", loss_weight=0), solution.net)
    state = ca.DM(posed.inputs)
    for control in ca.vertsplit(weights, 6):
        state = layer(posed.architecture, state, control)
    nlp = {"x": weights, "f": stages.objective, "g": ca.vec(state - posed.targets)}
    found = ca.nlpsol("plain", "ipopt", nlp, program.QUIET)(
        x0=solution.net.parameters, lbg=0, ubg=0
    )
    assert solution.status == "converged"
    assert posed.objective(solution.net) == pytest.approx(float(found["f"]), rel=1e-6)
    assert solution.gamma_star == pytest.approx(6 * np.abs(found["lam_g"].full()).max(), rel=1e-2)


def test_the_absolute_loss_is_an_exact_penalty_and_the_squared_one_is_not():
    axes = {"samples": 6, "depth": 4, "noise": 0.2}
    weight = 1.5 * solve(problem(**axes, terminal="exact"), "ipopt").gamma_star / 6
    absolute, squared = (
        problem(**axes, terminal=name, loss_weight=weight) for name in ("absolute", "squared")
    )
    assert absolute.residual(solve(absolute, "ipopt").net) < 1e-6
    assert squared.residual(solve(squared).net) > 1e-4


@pytest.mark.parametrize(
    "axes", [{"samples": 6, "depth": 1}, {"samples": 200, "depth": 3, "noise": 0.2}]
)
def test_an_infeasible_case_is_a_result(axes):
    solution = solve(problem(**axes, terminal="exact"), "ipopt")
    assert solution.status == "infeasible"
    assert np.isnan(solution.gamma_star)
    assert np.isfinite(solution.net.parameters).all()


def test_an_exit_on_nan_is_no_iteration_limit():
    posed = problem(samples=4, depth=2)
    solution = ipopt.solve_smooth(posed, Net(posed.architecture, np.full(12, 1e200)))
    assert (solution.status, solution.message) == ("stalled", "IPOPT: Invalid_Number_Detected")


def test_stationarity_means_the_same_as_for_the_native_solver(monkeypatch):
    monkeypatch.setattr(program, "ITERATIONS", 5)
    posed = problem(samples=20)
    solution = solve(posed, "ipopt")
    objective, gradient = Objective(posed).value_and_gradient(solution.net)
    assert solution.stationarity == pytest.approx(np.abs(gradient).max() / objective)


@pytest.mark.parametrize(
    "axes",
    [
        {"terminal": "cross_entropy"},
        {"terminal": "cross_entropy", "depth": 0},
        {"terminal": "absolute", "depth": 0},
        {"terminal": "squared", "p_x": inf, "s_u": 1},
        {"terminal": "squared", "head": "fixed", "step_size": 0.5},
    ],
    ids=str,
)
def test_ipopt_takes_the_general_net_away_from_the_saddle_at_zero(axes):
    general = {"head": "learned", "depth": 2, "width": 2, "hidden": 3, "activation": "tanh"}
    posed = problem(**general | axes, samples=12, r=0.01, solver="ipopt")
    solution = solve(posed, "ipopt")
    assert solution.status == "converged"
    assert posed.objective(solution.net) < 0.95 * posed.objective(Net.zeros(posed.architecture))


def test_gamma_star_is_never_just_our_penalty(monkeypatch):
    posed, found = problem(samples=14, depth=6, terminal="exact"), []
    for factor in (1, 3):
        monkeypatch.setattr(ipopt, "PENALTIES", factor * np.array([1e3, 1e5, 1e7]))
        found.append(solve(posed, "ipopt"))
    first, second = (each.gamma_star for each in found)
    assert posed.residual(found[0].net) <= 1e-6
    assert first == pytest.approx(second, rel=0.1) or "left out" in found[0].message


def test_a_case_is_not_infeasible_where_a_shallower_net_is_feasible(monkeypatch):
    def fails_when_deep(posed, *rest, search=solvers._nearly_exact):
        return (
            Net.zeros(posed.architecture) if posed.architecture.depth > 4 else search(posed, *rest)
        )

    monkeypatch.setattr(solvers, "_nearly_exact", fails_when_deep)
    posed = problem(samples=6, depth=6, noise=0.2, terminal="exact")
    solution = solve(posed, "ipopt")
    assert (solution.status, solution.net.depth) == ("converged", 6)
    assert posed.residual(solution.net) <= 1e-6
