"""Race many starts on small subsamples while the loss weight rises.

A low loss weight smooths the objective, so a net can unfold the data before it has to fit it.
"""

from collections.abc import Iterable
from math import ceil, log

import numpy as np

from depthbound.model.problem import Problem
from depthbound.training.objective import Candidate
from depthbound.training.search.subsamples import Cover

RISE = 4.5  # the loss weight's factor from one stage to the next
COARSE_STAGES = 3  # that run on the smaller subsample
SURVIVAL = (0.56, 0.56, 0.78)  # the share that outlives the first, second and each later stage
RINGS = 10


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Best first, and only one of those that seem to have met in the same minimum."""
    distinct: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: c.objective):
        if not distinct or candidate.objective > 1.001 * distinct[-1].objective:
            distinct.append(candidate)
    return distinct


def steps(candidate: Candidate, per_weight: float) -> int:
    """BFGS needs about one step per weight to learn the curvature."""
    return min(300, ceil(per_weight * max(candidate.layers.size, 24)))


class Race:
    """Holds the best nets of one shape that its heats have found."""

    def __init__(self, problem: Problem, subsample: int, places: int) -> None:
        self.problem, self.places = problem, places
        self.leaders: list[Candidate] = []
        self._coarse = Cover(problem, subsample, hard_share=0)
        self._fine = Cover(problem, 2 * subsample)

    def heat(
        self, starts: Iterable[np.ndarray], first_weight: float, outward: bool = False
    ) -> None:
        """Train the starts, dropping the worst at each stage. The best may join the leaders.

        `first_weight` is the first loss weight over q, so that scaling J changes nothing.
        `outward` first fits the centre of the data and then ring after ring. That unwinds
        tangled classes, which are untangled near the centre.
        """
        last = self.problem.loss_weight
        first = min(first_weight * self.problem.cost.q, last)
        coarse, fine = self._coarse.objective([]), self._fine.objective(self.leaders)
        field = [Candidate(layers) for layers in starts]
        for objective in self._coarse.outward(RINGS) if outward else []:
            for candidate in field:
                objective.descend(candidate, first, steps(candidate, 2), 1e-3)
        finishers = max(min(2, len(field)), len(field) // 10)
        for stage, weight in enumerate(
            np.geomspace(first, last, 1 + ceil(log(last / first, RISE)))
        ):
            objective = coarse if stage < COARSE_STAGES and weight < last else fine
            for candidate in field:
                objective.descend(candidate, weight, steps(candidate, 1.9 if stage else 1.2), 1e-3)
            field = ranked(field)[: max(finishers, int(len(field) * SURVIVAL[min(stage, 2)]))]
        for leader in self.leaders:
            fine.descend(leader, last, steps(leader, 3), 1e-4)
        self.leaders = ranked(field + self.leaders)[: self.places]
