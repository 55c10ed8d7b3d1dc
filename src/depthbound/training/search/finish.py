"""Take the search's finalists to all samples, and the winner to a stationary point."""

import numpy as np

from depthbound.model.problem import Problem
from depthbound.training.objective import DENSE_LIMIT, Candidate, Objective
from depthbound.training.search.race import ranked, steps
from depthbound.training.search.subsamples import stratified
from depthbound.training.solution import TOLERANCE, Solution

FIRST_RUNG = 1024  # samples
WORK = 2.5e9  # units of `_step_work` for each stage at effort 1


def _step_work(problem: Problem, samples: int) -> float:
    """Roughly the nanoseconds that one BFGS step takes."""
    size = problem.depth * problem.width * (problem.width + 1)
    gradient = samples * problem.depth * problem.width * (0.9 + 0.05 * problem.width)
    return gradient + (0.15 * size**2 if size <= DENSE_LIMIT else 40 * size)


def _affordable(problem: Problem, samples: int, effort: float, most: float) -> int:
    return int(
        np.clip(effort * WORK / _step_work(problem, samples), 100 * min(effort, 1) + 1, most)
    )


def _winner(
    problem: Problem, finalists: list[Candidate], effort: float, random: np.random.Generator
) -> Candidate:
    """Halve the field on ever more samples, and then with ever more steps."""
    size = FIRST_RUNG
    while 2 * size <= problem.samples:
        estimate = stratified(problem, size, finalists, random)
        budget = _affordable(problem, size, effort / 16, 1000)
        for net in finalists:
            estimate.descend(net, problem.loss_weight, budget, 1e-5)
        spared = size == FIRST_RUNG  # the first estimate is too rough to trust fully
        finalists, size = ranked(finalists)[: (len(finalists) + 1) // 2 + spared], 4 * size

    objective, budget = Objective(problem), steps(finalists[0], 3)
    while len(finalists) > 1:
        for net in finalists:
            objective.descend(net, problem.loss_weight, budget, 1e-5)
        finalists, budget = ranked(finalists)[: (len(finalists) + 1) // 2], 2 * budget
    return finalists[0]


def finish(
    problem: Problem, finalists: list[Candidate], effort: float, random: np.random.Generator
) -> Solution:
    objective, net = Objective(problem), _winner(problem, finalists, effort, random)
    budget = _affordable(problem, problem.samples, effort, 30_000 * effort)
    for _ in range(5):
        objective.descend(net, problem.loss_weight, budget // 5 + 1, TOLERANCE / 2)
        stationarity = objective.stationarity(net.layers)
        if stationarity <= TOLERANCE:
            return Solution(net.layers, "converged", stationarity)
    return Solution(net.layers, "iteration_limit", stationarity, "a higher effort takes more steps")


def tighten(problem: Problem, layers: np.ndarray) -> np.ndarray:
    """Raise the loss weight until x_N = x̄ holds, or until that no longer helps."""
    objective, net = Objective(problem), Candidate(layers.copy())
    budget, previous = _affordable(problem, problem.samples, 0.05, 3000), np.inf
    for factor in np.logspace(1, 8, 8):
        objective.descend(net, factor * problem.loss_weight, budget, TOLERANCE)
        residual = problem.residual(net.layers)
        if not TOLERANCE < residual < 0.9 * previous:
            break
        previous = residual
    return net.layers
