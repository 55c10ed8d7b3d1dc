"""What holds for every solver."""

import numpy as np
import pytest
from harness import case, problem

from depthbound import DepthboundError
from depthbound.study.posing import posed, source_of
from depthbound.training.solvers import solve
from depthbound.training.symbolic.ipopt import solve_smooth

LEARNED = {"samples": 200, "noise": 0.2, "head": "learned", "width": 6, "hidden": 12, "depth": 4}


@pytest.mark.parametrize("solver", ["adam", "native"])
@pytest.mark.parametrize("terminal", ["squared", "cross_entropy"])
@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_a_learned_head_learns_the_noisy_spirals(solver, terminal, activation):
    chosen = case(**LEARNED, terminal=terminal, activation=activation)
    (training, task, _), test = posed(chosen, {}), source_of(chosen, {}).test(chosen)
    net = solve(training, solver, effort=1 if solver == "adam" else 0.2).net
    assert task.score(task.predict(net.outputs(test.inputs)), test.labels) > 0.97


def test_adam_repeats_bit_for_bit_and_claims_no_convergence():
    first, other, again = (solve(problem(**LEARNED), "adam", 0.1, seed) for seed in (3, 4, 3))
    assert np.array_equal(first.net.parameters, again.net.parameters)
    assert not np.array_equal(first.net.parameters, other.net.parameters)
    assert first.status == "trained"


def test_adam_minimises_the_same_objective_as_the_native_solver():
    linear = problem(**LEARNED | {"depth": 0}, r=2)
    adam, native = (linear.objective(solve(linear, name).net) for name in ("adam", "native"))
    assert native <= adam < 1.001 * native


@pytest.mark.parametrize("solver", ["native", "ipopt"])
@pytest.mark.parametrize("factor", [1e-8, 1e8])
def test_converged_is_true_at_any_scale_of_the_objective(solver, factor):
    usual = problem(samples=20)
    scaled = problem(samples=20, q=0.01 * factor, r=0.001 * factor, loss_weight=100 * factor)
    solution = solve(scaled, solver)
    polished = usual.objective(solve_smooth(usual, solution.net).net)
    assert solution.status == "converged"
    assert usual.objective(solution.net) < polished * (1 + 1e-6)


def test_a_search_that_ends_at_a_kink_has_stalled():
    solution = solve(problem(samples=20, depth=1, hidden=2, activation="relu"))
    assert solution.status == "stalled"
    assert solution.stationarity > 1e-6


@pytest.mark.parametrize("solver", ["native", "adam", "ipopt"])
def test_an_overflow_is_an_error_and_no_status(solver):
    huge = problem(samples=6, depth=2, terminal="margin")
    huge.inputs[:] *= 1e100
    with pytest.raises(DepthboundError, match="overflows"):
        solve(huge, solver)
