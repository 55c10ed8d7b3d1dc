"""IPOPT solves: of a smooth problem in one go, and of any other from a native net."""

from dataclasses import replace
from math import inf, isclose, nan

import numpy as np

from depthbound.model.costs import StageCost
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.training.solution import TOLERANCE, Solution, Status, stationarity_of
from depthbound.training.symbolic.formulation import formulate
from depthbound.training.symbolic.program import Result

WATCHED = 12  # entries per layer that each round adds to an ∞-norm
WATCH_ALL = 100  # entries per layer, up to which rounds do not pay
PENALTIES = (1e3, 1e5, 1e7)  # over q, tried in turn until x_N = x̄ holds
CHECKING_FACTOR, STABLE = 10, 0.05  # γ* may change so much under so much higher a penalty
STATUSES = {  # any other exit has stalled
    "Solve_Succeeded": Status.CONVERGED,
    "Solved_To_Acceptable_Level": Status.ACCEPTABLE,
    "Maximum_Iterations_Exceeded": Status.ITERATION_LIMIT,
}


def _warm(barrier: float) -> dict:
    """Options that keep IPOPT near its start, and epigraph variables strictly positive."""
    return {
        "ipopt.mu_init": barrier,
        "ipopt.bound_push": 1e-8,
        "ipopt.slack_bound_push": 1e-8,
        "ipopt.bound_relax_factor": 0,
        "ipopt.bound_mult_init_method": "mu-based",
    }


def _solution(problem: Problem, result: Result) -> Solution:
    net = Net(problem.architecture, result.variables[: problem.architecture.size])
    status = STATUSES.get(result.return_status, Status.STALLED)
    message = "" if status == Status.CONVERGED else f"IPOPT: {result.return_status}"
    if problem.is_smooth:
        stationarity = stationarity_of(problem, problem.objective(net), result.gradient)
        return Solution(net, status, stationarity, message)
    return Solution(net, status, result.kkt_error, message)


def _run(problem: Problem, start: Net, options: dict, watched: np.ndarray | None = None) -> Result:
    # IPOPT's tolerances are absolute, so a small J would pass them far from a minimum.
    unit = min(1, max(problem.cost.q, problem.cost.r) / StageCost().q)
    return formulate(problem, start, watched)[0].solve(options, unit)


def solve_smooth(problem: Problem, start: Net) -> Solution:
    """One weights-only solve with IPOPT's defaults."""
    return _solution(problem, _run(problem, start, {}))


def infeasible(net: Net, residual: float) -> Solution:
    return Solution(net, Status.INFEASIBLE, message=f"the residual stalls at {residual:.2g}")


def _largest(sizes: np.ndarray) -> np.ndarray:
    """Marks the `WATCHED` largest entries of each layer."""
    flat = sizes.reshape(len(sizes), -1)
    marks = np.zeros(flat.shape, bool)
    np.put_along_axis(marks, np.argsort(-flat, axis=1, kind="stable")[:, :WATCHED], True, axis=1)
    return marks.reshape(sizes.shape)


def _solve_watching(problem: Problem, start: Net, barrier: float) -> Result:
    """Solve with an ∞-norm over few entries, adding more until no other entry exceeds it."""
    sizes = np.abs(problem.trajectory(start).errors[:-1])
    watched = _largest(sizes)
    while True:
        result = _run(problem, start, _warm(barrier), watched)
        start = _solution(problem, result).net
        sizes = np.abs(problem.trajectory(start).errors[:-1])
        ceilings = np.where(watched, sizes, 0).max(axis=(1, 2), keepdims=True)
        missed = sizes > ceilings + 1e-9
        if not missed.any():
            return result
        watched |= missed & _largest(sizes * missed)


def _solve_epigraph(problem: Problem, start: Net, every_sample: bool) -> tuple[Solution, Result]:
    is_large = problem.architecture.depth and problem.targets.size > WATCH_ALL
    watch = problem.cost.p_x == inf and is_large and not every_sample
    to_beat = problem.objective(start)
    # A larger barrier converges more surely, but it may push the net into a worse minimum.
    for barrier in (1e-5, 1e-8):
        if watch:
            result = _solve_watching(problem, start, barrier)
        else:
            result = _run(problem, start, _warm(barrier))
        solution = _solution(problem, result)
        excess = problem.objective(solution.net) - to_beat
        if excess <= 0:
            return solution, result
        if excess <= TOLERANCE * to_beat:  # the start was the solution, up to the last barrier
            return replace(solution, net=start), result
    return Solution(start, Status.STALLED, message="IPOPT did not improve on its start"), result


def solve_from(problem: Problem, start: Net, every_sample: bool = False) -> Solution:
    """Solve any stage cost with a terminal loss. The result is never worse than the start."""
    return _solve_epigraph(problem, start, every_sample)[0]


def _solve_elastic(problem: Problem, start: Net, penalty: float) -> Solution:
    """x_N - x̄ lies between ∓slack, and the slack has a price. `gamma_star` is D·‖μ‖∞."""
    elastic = replace(problem, terminal="absolute", loss_weight=penalty)
    solution, result = _solve_epigraph(elastic, start, every_sample=False)
    above, below = result.multipliers[: 2 * problem.targets.size].reshape(2, -1)
    return replace(solution, gamma_star=problem.samples * np.abs(above - below).max())


def solve_exact(problem: Problem, start: Net) -> Solution:
    """Solve (8) in elastic form. At zero slack that is a KKT point of (8), with its multipliers.

    Plain equalities would not do, since IPOPT refuses more of them than there are weights, however
    many are redundant.
    """
    for penalty in problem.cost.q * np.array(PENALTIES):
        solution = _solve_elastic(problem, start, penalty)
        if (residual := problem.residual(solution.net)) <= TOLERANCE:
            dearer = _solve_elastic(problem, solution.net, CHECKING_FACTOR * penalty)
            if isclose(solution.gamma_star, dearer.gamma_star, rel_tol=STABLE):
                return solution
            note = "gamma_star is left out, since the multipliers move with the penalty"
            message = "; ".join(filter(None, [solution.message, note]))
            return replace(solution, gamma_star=nan, message=message)
    if problem.residual(start) <= TOLERANCE:
        return Solution(start, Status.STALLED, message="IPOPT did not stay feasible")
    return infeasible(solution.net, residual)
