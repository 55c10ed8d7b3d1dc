"""Small weighted sets of samples that stand in for a problem's data."""

from dataclasses import replace

import numpy as np

from depthbound.model.problem import Problem
from depthbound.training.objective import Candidate, Objective
from depthbound.training.search import tuning


def thinned(problem: Problem, size: int, random: np.random.Generator) -> Problem:
    """The problem on at most `size` random samples, with its factors scaled to keep its balance."""
    if problem.samples <= size:
        return problem
    rows = random.choice(problem.samples, size, replace=False)
    cost, share = problem.cost, size / problem.samples
    cost = cost._replace(q=cost.q * share ** (1 - cost.s_x / cost.p_x), r=cost.r * share)
    paths = problem.paths._replace(weight=problem.paths.weight * share)
    inputs, targets = problem.inputs[rows], problem.targets[rows]
    return replace(problem, inputs=inputs, targets=targets, cost=cost, paths=paths)


def _cells(problem: Problem, count: int) -> np.ndarray:
    """Each sample's nearest centre of its own class, among centres as far apart as possible.

    Unlike an even subsample, such centres include the outliers that shape the class boundary.
    """
    points = np.vstack([problem.inputs.T, tuning.TARGET_STRETCH * problem.targets.T])
    distances, centres = np.full(problem.samples, np.inf), np.zeros(problem.samples, int)
    for _ in range(count):
        centre = distances.argmax()
        offsets = points - points[:, centre, None]
        to_centre = np.einsum("ij,ij->j", offsets, offsets)
        centres[to_centre < distances] = centre
        np.minimum(distances, to_centre, out=distances)
    return centres


def _hardest_first(problem: Problem, leaders: list[Candidate]) -> np.ndarray:
    misses = np.sum([problem.loss.of(problem.final_errors(each.net)) for each in leaders], axis=0)
    return np.argsort(-misses, kind="stable")


class Cover:
    """`size` samples: spread-out centres that count for their cells, and the hardest samples."""

    def __init__(self, problem: Problem, size: int, hard_share: float = tuning.HARD_SHARE) -> None:
        self._problem = problem
        if problem.samples <= size:
            self._hard, self._centres = 0, np.arange(problem.samples)
        else:
            self._hard = int(size * hard_share)
            self._centres = _cells(problem, size - self._hard)

    def objective(self, leaders: list[Candidate]) -> Objective:
        centres = self._centres.copy()
        if leaders and self._hard:
            hardest = _hardest_first(self._problem, leaders)[: self._hard]
            centres[hardest] = hardest
        return Objective(self._problem, *np.unique(centres, return_counts=True))

    def outward(self) -> list[Objective]:
        """Nested subsets, from the innermost samples to nearly all of them."""
        rows, counts = np.unique(self._centres, return_counts=True)
        offsets = self._problem.inputs[rows] - self._problem.inputs.mean(axis=0)
        order = np.argsort((offsets**2).sum(axis=1), kind="stable")
        shares = np.linspace(tuning.INNERMOST_SHARE, 1, tuning.RINGS, endpoint=False)
        sizes = np.ceil(shares * len(rows)).astype(int)
        return [Objective(self._problem, rows[order[:n]], counts[order[:n]]) for n in sizes]


def stratified(
    problem: Problem, size: int, leaders: list[Candidate], random: np.random.Generator
) -> Objective:
    """An unbiased estimate of J: the hardest samples once each, and a random draw of the rest."""
    hard, rest = np.split(_hardest_first(problem, leaders), [int(size * tuning.HARD_SHARE)])
    drawn = random.choice(rest, size - len(hard), replace=False)
    counts = np.r_[np.ones(len(hard)), np.full(len(drawn), len(rest) / len(drawn))]
    return Objective(problem, np.r_[hard, drawn], counts)
