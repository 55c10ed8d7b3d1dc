"""What holds for every solver."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from harness import ROOT, case, problem

from depthbound import DepthboundError
from depthbound.study.posing import held_out_samples, posed
from depthbound.training.solvers import solve
from depthbound.training.symbolic.ipopt import solve_smooth

LEARNED = {"samples": 200, "noise": 0.2, "head": "learned", "width": 6, "hidden": 12, "depth": 4}


@pytest.mark.parametrize("solver", ["adam", "native"])
@pytest.mark.parametrize("terminal", ["squared", "cross_entropy"])
@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_a_learned_head_learns_the_noisy_spirals(solver, terminal, activation):
    chosen = case(**LEARNED, terminal=terminal, activation=activation)
    (training, task, _), test = posed(chosen, {}), held_out_samples(chosen, {})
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


NEW_RECORDS = {
    "activations": """ACTIVATIONS["softsign"] = Activation(
        lambda math, z: z / (1 + math.fabs(z)), lambda math, z, s: (1 - math.fabs(s)) ** 2, 1
    )""",
    "losses": """LOSSES["huber"] = Loss(
        lambda math, size: math.sqrt(1 + size) - 1, lambda math, size: 0.5 / math.sqrt(1 + size)
    )""",
}
WITH_NEW_RECORDS = """
import numpy as np, depthbound
from depthbound.data.spirals import GENERATED
from depthbound.training.symbolic.ipopt import solve_smooth

inputs, labels = GENERATED["spiral"].evenly(40, 1)
new = {"activation": "softsign", "terminal": "huber", "depth": 6}
fit = depthbound.train(inputs, labels, **new)
assert fit.status == "converged" and depthbound.depth_bounds(fit).risk == 0
final = ((fit.net.outputs(inputs) - fit.problem.targets) ** 2).sum(axis=1)
assert np.isclose(depthbound.depth_bounds(fit).loss, np.mean(np.sqrt(1 + final) - 1))
assert fit.problem.objective(solve_smooth(fit.problem, fit.net).net) > fit.objective * (1 - 1e-6)
fit = depthbound.train(inputs, labels, **new, head="learned")
assert fit.status == "trained" and (fit.predict(inputs) == labels).mean() > 0.9
"""


@pytest.mark.slow
def test_a_new_activation_and_a_new_loss_need_only_their_records(tmp_path):
    shutil.copytree(ROOT / "src/depthbound", tmp_path / "depthbound")
    for module, record in NEW_RECORDS.items():
        with (tmp_path / f"depthbound/model/{module}.py").open("a") as file:
            file.write(record)
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-c", WITH_NEW_RECORDS], cwd=tmp_path, env=environment, check=True
    )
