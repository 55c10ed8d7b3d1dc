"""Which solver takes which problem, and how they are chained. Each loads only when it is needed."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from depthbound.errors import DepthboundError
from depthbound.model.activations import ACTIVATIONS
from depthbound.model.architecture import Architecture
from depthbound.model.costs import StageCost
from depthbound.model.losses import LOSSES, Loss
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.training.schedule import Schedule
from depthbound.training.search import tuning
from depthbound.training.solution import OVERFLOW, Solution, Status
from depthbound.training.starts import random_net

SOLVERS = ("native", "adam", "ipopt")
HOPELESS = 1e-5  # a residual that IPOPT does not bring to zero once the native solver has stalled
QUADRATIC = "s_x = s_u = p_x = p_u = 2"


def _lacks(solver: str, shape: Architecture, cost: StageCost, loss: Loss) -> list[str]:
    """What would have to change for this solver to take the problem."""
    if solver == "ipopt":
        smooth = " or ".join(name for name, each in ACTIVATIONS.items() if not each.has_kinks)
        needs = {
            f"activation {smooth}": shape.sigma.has_kinks,
            f"{QUADRATIC} for this terminal": not (loss.error.is_difference or cost.is_quadratic),
        }
    elif solver == "native":
        needs = {"a terminal that is no constraint": loss.is_constraint}
    else:
        smooth = " or ".join(name for name, each in LOSSES.items() if each.is_smooth)
        needs = {QUADRATIC: not cost.is_quadratic, f"terminal {smooth}": not loss.is_smooth}
    return [need for need, is_lacking in needs.items() if is_lacking]


def choose(wanted: str, shape: Architecture, cost: StageCost, loss: Loss) -> str:
    """The solver for a problem. `auto` takes the first that can."""
    order = ("adam", "native", "ipopt") if shape.head else ("native", "ipopt")
    tried = order if wanted == "auto" else (wanted,)
    lacks = {name: _lacks(name, shape, cost, loss) for name in (*tried, *order)}
    for name in tried:
        if not lacks[name]:
            return name
    reasons = [f"{name!r} needs {', and '.join(lacks[name])}" for name in tried]
    reasons += [f"{name!r} would take it as it is" for name in order if not lacks[name]][:1]
    raise DepthboundError(f"solver: {'; '.join(reasons)}")


def load(solver: str, is_smooth: bool = True, sigma: Any = "tanh", loss: Any = "squared") -> None:
    """Import and compile ahead, so that a timed solve holds neither."""
    shape, zeros = Architecture(1, 1, sigma), np.zeros((1, 1))
    example = Problem(shape, zeros, zeros, terminal=loss)
    if solver == "adam":
        from depthbound.training import minibatch

        minibatch.kernel_for(minibatch.Minibatches.of(example, Net.zeros(shape)))
    if solver == "native" or not is_smooth:
        from depthbound.training.objective import Objective

        import_module("depthbound.training.search.multistart")
        Objective(example)
    if solver == "ipopt":
        import_module("depthbound.training.symbolic.ipopt")


@np.errstate(over="ignore", invalid="ignore")
def solve(
    problem: Problem, solver: str = "native", effort: float = 1.0, seed: int | list[int] = 0
) -> Solution:
    """Raises if the numbers overflow, since no status would then be true."""
    solution = {"native": _search, "adam": _adam, "ipopt": _ipopt}[solver](problem, effort, seed)
    is_finite = np.isfinite(solution.net.parameters).all() and (
        solution.status == Status.TRAINED or np.isfinite(problem.objective(solution.net))
    )
    if not is_finite:
        raise DepthboundError(OVERFLOW)
    return solution


def _adam(problem: Problem, effort: float, seed: int | list[int]) -> Solution:
    from depthbound.training.minibatch import descent

    schedule = Schedule.of(problem.architecture, problem.samples, effort, stops_early=False)
    return Solution(next(descent(problem, schedule, np.random.default_rng(seed))), Status.TRAINED)


def _search(problem: Problem, effort: float, seed: int | list[int]) -> Solution:
    from depthbound.training.search.multistart import search

    return search(problem, effort, np.random.default_rng(seed))


def _smoothed(problem: Problem) -> Problem:
    """The nearest problem that the native solver takes."""
    terminal = problem.terminal if problem.loss.is_smooth else "squared"
    return replace(problem, cost=StageCost(q=problem.cost.q, r=problem.cost.r), terminal=terminal)


def _nearly_exact(problem: Problem, effort: float, seed: int | list[int]) -> Net:
    """A net as close to e_N = 0 as rising loss weights bring it."""
    from depthbound.training.search.finish import tighten

    stiff = replace(_smoothed(problem), loss_weight=tuning.STIFF_WEIGHT * problem.cost.q)
    return tighten(replace(stiff, cost=problem.cost), _search(stiff, effort, seed).net)


def _exact(problem: Problem, effort: float, seed: int | list[int]) -> Solution:
    from depthbound.training.symbolic import ipopt

    net = _nearly_exact(problem, effort, seed)
    if (residual := problem.residual(net)) > HOPELESS:
        return ipopt.infeasible(net, residual)
    return ipopt.solve_exact(problem, net)


def _exact_or_padded(problem: Problem, effort: float, seed: int | list[int]) -> Solution:
    """Zero layers hold the state, so a shallower net that meets the constraints is a start too."""
    from depthbound.training.symbolic import ipopt

    shape, solution = problem.architecture, _exact(problem, effort, seed)
    depths = range(min(shape.depth - 1, tuning.RACING_DEPTH), shape.least_depth - 1, -1)
    for depth in depths if solution.status == Status.INFEASIBLE else ():
        shallow = _exact(replace(problem, architecture=shape._replace(depth=depth)), effort, seed)
        if shallow.status != Status.INFEASIBLE:
            return ipopt.solve_exact(problem, shallow.net.with_depth(shape.depth))
    return solution


def _ipopt(problem: Problem, effort: float, seed: int | list[int]) -> Solution:
    from depthbound.training.symbolic import ipopt

    shape = problem.architecture
    if problem.is_smooth:
        # The paper starts from zero. Where two matrices multiply, that is a saddle point.
        drawn = random_net(shape, tuning.START_SCALE, np.random.default_rng(seed))
        return ipopt.solve_smooth(problem, Net.zeros(shape) if shape.is_plain else drawn)
    if problem.loss.is_constraint:
        return _exact_or_padded(problem, effort, seed)
    starts = [_search(_smoothed(problem), effort, seed).net]
    if problem.loss.is_absolute:
        net = _nearly_exact(problem, effort, seed)
        if problem.residual(net) <= HOPELESS:
            starts.append(net)
    solutions = [ipopt.solve_from(problem, start) for start in starts]
    return min(solutions, key=lambda solution: problem.objective(solution.net))
