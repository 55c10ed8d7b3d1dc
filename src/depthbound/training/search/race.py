"""Race many starts on small subsamples while the loss weight rises.

A low loss weight smooths the objective, so a net can unfold the data before it has to fit it.
"""

from collections.abc import Iterable
from math import ceil, log

import numpy as np

from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.training.objective import Candidate, Objective
from depthbound.training.search import tuning
from depthbound.training.search.subsamples import Cover


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Best first, and only one of those that seem to have met in the same minimum."""
    distinct: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: c.objective):
        if not distinct or candidate.objective > tuning.SAME_MINIMUM * distinct[-1].objective:
            distinct.append(candidate)
    return distinct


def steps(problem: Problem, descent: tuning.Descent) -> int:
    weights = max(problem.architecture.size, tuning.LEAST_WEIGHTS)
    return min(tuning.MOST_STEPS, ceil(descent.steps_per_weight * weights))


def _quadratic_q(problem: Problem) -> float:
    """The q of the quadratic stage cost that is as high as this one at the start."""
    errors, cost = problem.final_errors(Net.zeros(problem.architecture))[None], problem.cost
    if (squares := np.square(errors).sum()) and not cost.is_quadratic:
        return cost.q * cost.distances(errors)[0] ** cost.s_x / squares
    return cost.q


class Race:
    """Holds the best nets of one shape that its heats have found."""

    def __init__(self, problem: Problem, subsample: int, places: int) -> None:
        self.problem, self.places = problem, places
        self._q = _quadratic_q(problem)
        self.leaders: list[Candidate] = []
        self._coarse = Cover(problem, subsample, hard_share=0)
        self._fine = Cover(problem, tuning.FINE_FACTOR * subsample)

    def heat(self, starts: Iterable[Net], first_weight: float, outward: bool = False) -> None:
        """Train the starts, dropping the worst at each stage. The best may join the leaders.

        `first_weight` is the first loss weight over q, so that scaling J changes nothing.
        `outward` first fits the centre of the data and then ring after ring. That unwinds
        tangled classes, which are untangled near the centre.
        """
        last = self.problem.loss_weight
        first = min(first_weight * self._q, last)
        coarse, fine = self._coarse.objective([]), self._fine.objective(self.leaders)
        field = [Candidate(net) for net in starts]
        for objective in self._coarse.outward() if outward else []:
            self._descend(objective, field, first, tuning.RING)
        finishers = max(tuning.LEAST_FINISHERS, len(field) // tuning.STARTS_PER_FINISHER)
        weights = np.geomspace(first, last, 1 + ceil(log(last / first, tuning.RISE)))
        for stage, weight in enumerate(weights):
            objective = coarse if stage < tuning.COARSE_STAGES and weight < last else fine
            descent = tuning.LATER_STAGE if stage else tuning.FIRST_STAGE
            self._descend(objective, field, weight, descent)
            survival = tuning.SURVIVAL[min(stage, len(tuning.SURVIVAL) - 1)]
            field = ranked(field)[: max(finishers, int(len(field) * survival))]
        self._descend(fine, self.leaders, last, tuning.LEADERS)
        self.leaders = ranked(field + self.leaders)[: self.places]

    def _descend(
        self, objective: Objective, field: list[Candidate], weight: float, descent: tuning.Descent
    ) -> None:
        iterations = steps(self.problem, descent)
        smoothing = (
            tuning.RACING_SMOOTHING * (self.problem.loss_weight / weight) ** tuning.SMOOTHING_POWER
        )
        smoothing = min(tuning.MOST_SMOOTHING, smoothing)
        for candidate in field:
            objective.descend(candidate, weight, iterations, descent.tolerance, smoothing)
