"""Take the search's finalists to all samples, and the winner to a stationary point."""

import numpy as np

from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.training.objective import Candidate, Objective
from depthbound.training.search import tuning
from depthbound.training.search.race import ranked, steps
from depthbound.training.search.subsamples import stratified
from depthbound.training.solution import TOLERANCE, Solution, Status, stationarity_of

MORE_EFFORT = "a higher effort takes more steps"


def _affordable(problem: Problem, samples: int, effort: float, most: float) -> int:
    """How many BFGS steps on so many samples a stage's work pays for."""
    shape, size = problem.architecture, problem.architecture.size
    work = samples * (tuning.UNIT_WORK * shape.depth * shape.units + tuning.WEIGHT_WORK * size)
    work += size * (tuning.DENSE_WORK * size if size <= tuning.DENSE_LIMIT else tuning.LIMITED_WORK)
    least = tuning.LEAST_STEPS * min(effort, 1) + 1
    return int(np.clip(effort * tuning.WORK / work, least, most))


def _play_off(
    objective: Objective, field: list[Candidate], weight: float, budget: int, spared: int = 0
) -> list[Candidate]:
    """Train each further, and keep the better half."""
    for each in field:
        objective.descend(
            each, weight, budget, tuning.PLAY_OFF.tolerance, tuning.PLAY_OFF_SMOOTHING
        )
    return ranked(field)[: (len(field) + 1) // 2 + spared]


def _winner(
    problem: Problem, finalists: list[Candidate], effort: float, random: np.random.Generator
) -> Candidate:
    """Halve the field on ever more samples, and then with ever more steps."""
    size, weight = tuning.FIRST_RUNG, problem.loss_weight
    while 2 * size <= problem.samples:
        estimate = stratified(problem, size, finalists, random)
        budget = _affordable(problem, size, effort * tuning.RUNG_EFFORT, tuning.RUNG_STEPS)
        spared = size == tuning.FIRST_RUNG  # the first estimate is too rough to trust fully
        finalists = _play_off(estimate, finalists, weight, budget, spared)
        size *= tuning.RUNG_GROWTH

    objective, budget = Objective(problem), steps(problem, tuning.PLAY_OFF)
    while len(finalists) > 1:
        finalists, budget = _play_off(objective, finalists, weight, budget), 2 * budget
    return finalists[0]


def _sharpen(problem: Problem, objective: Objective, winner: Candidate, effort: float) -> Solution:
    """Lower the smoothing until that no longer lowers the true J."""
    budget = _affordable(problem, problem.samples, effort / 4, tuning.KINK_STEPS * effort)
    previous = np.inf
    for smoothing in tuning.FINAL_SMOOTHINGS:
        objective.descend(winner, problem.loss_weight, budget, tuning.KINK_TOLERANCE, smoothing)
        stationarity = stationarity_of(
            problem, *objective.value_and_gradient(winner.net, smoothing)
        )
        has_ended = winner.stalled or stationarity <= tuning.KINK_TOLERANCE
        if has_ended and winner.objective > previous * (1 - tuning.LEAST_GAIN):
            return Solution(winner.net, Status.CONVERGED, stationarity)
        previous = winner.objective
    return Solution(winner.net, Status.ITERATION_LIMIT, stationarity, MORE_EFFORT)


def finish(
    problem: Problem, finalists: list[Candidate], effort: float, random: np.random.Generator
) -> Solution:
    objective, winner = Objective(problem), _winner(problem, finalists, effort, random)
    if not problem.is_smooth:
        return _sharpen(problem, objective, winner, effort)
    budget = _affordable(problem, problem.samples, effort, tuning.FINAL_STEPS * effort)
    iterations, previous = budget // tuning.FINAL_ROUNDS + 1, np.inf
    has_kinks = problem.architecture.sigma.has_kinks
    for _ in range(tuning.FINAL_ROUNDS):
        objective.descend(winner, problem.loss_weight, iterations, TOLERANCE / 2)
        stationarity = stationarity_of(problem, *objective.value_and_gradient(winner.net))
        if stationarity <= TOLERANCE:
            return Solution(winner.net, Status.CONVERGED, stationarity)
        if has_kinks and winner.objective > previous * (1 - TOLERANCE):
            message = "J no longer falls, and at a kink of the activation no gradient vanishes"
            return Solution(winner.net, Status.STALLED, stationarity, message)
        previous = winner.objective
    if winner.stalled:
        return Solution(winner.net, Status.STALLED, stationarity, "no step lowers J any more")
    return Solution(winner.net, Status.ITERATION_LIMIT, stationarity, MORE_EFFORT)


def tighten(problem: Problem, net: Net) -> Net:
    """Raise the loss weight until e_N = 0 holds, or until that no longer helps. In place."""
    objective, candidate, previous = Objective(problem), Candidate(net), np.inf
    budget = _affordable(
        problem, problem.samples, tuning.TIGHTENING_EFFORT, tuning.TIGHTENING_STEPS
    )
    for factor in tuning.TIGHTENINGS:
        objective.descend(candidate, factor * problem.loss_weight, budget, TOLERANCE)
        residual = problem.residual(net)
        if not TOLERANCE < residual < tuning.LEAST_TIGHTENING * previous:
            break
        previous = residual
    return net
