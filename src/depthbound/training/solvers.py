"""Choose and chain the solvers for a problem. Each loads only when it is needed."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from depthbound.model.costs import StageCost
from depthbound.model.problem import Problem
from depthbound.training.solution import Solution

HOPELESS = 1e-5  # a residual that IPOPT does not bring to zero once the native solver has stalled


def load(problem: Problem, solver: str) -> None:
    """Import and compile ahead, so that a timed solve holds neither."""
    if solver == "native" or not problem.is_smooth:
        import_module("depthbound.training.search.multistart")
    if solver == "ipopt":
        import_module("depthbound.training.symbolic.ipopt")


def _smoothed(problem: Problem) -> Problem:
    """The nearest problem that the native solver takes."""
    terminal = "margin" if problem.terminal == "margin" else "squared"
    return replace(problem, cost=StageCost(q=problem.cost.q, r=problem.cost.r), terminal=terminal)


def _nearly_exact(problem: Problem, effort: float, seed: int) -> np.ndarray:
    """A net as close to x_N = x̄ as rising loss weights bring it."""
    from depthbound.training.search.finish import tighten

    stiff = replace(_smoothed(problem), loss_weight=1e6 * problem.cost.q)
    return tighten(replace(stiff, cost=problem.cost), _search(stiff, effort, seed).layers)


def _search(problem: Problem, effort: float, seed: int) -> Solution:
    from depthbound.training.search.multistart import search

    return search(problem, effort, seed)


def solve(problem: Problem, solver: str = "native", effort: float = 1.0, seed: int = 0) -> Solution:
    if solver == "native":
        return _search(problem, effort, seed)
    return _solve_with_ipopt(problem, effort, seed)


def _solve_with_ipopt(problem: Problem, effort: float, seed: int) -> Solution:
    from depthbound.training.symbolic import ipopt

    if problem.is_smooth:
        return ipopt.solve_smooth(problem)
    starts = []
    if problem.terminal != "exact":
        starts.append(_search(_smoothed(problem), effort, seed).layers)
    if problem.terminal in ("exact", "absolute"):
        layers = _nearly_exact(problem, effort, seed)
        residual = problem.residual(layers)
        if residual <= HOPELESS:
            starts.append(layers)
        elif problem.terminal == "exact":
            return Solution(layers, "infeasible", np.nan, f"the residual stalls at {residual:.2g}")
    if problem.terminal == "exact":
        return ipopt.solve_exact(problem, starts[0])
    solutions = [ipopt.solve_from(problem, start) for start in starts]
    return min(solutions, key=lambda solution: problem.objective(solution.layers))
