"""A seeded search for a good minimum. Every stage stops on counts, never on time.

It races random starts at a modest shape, varies the leaders, and grows them to the full shape.
The constants were fitted on spirals with other sizes and seeds than the depth paper's.
"""

from dataclasses import replace
from itertools import cycle
from math import ceil, prod, sqrt

import numpy as np

from depthbound.model.problem import Problem
from depthbound.model.tasks import risk
from depthbound.training.objective import Candidate
from depthbound.training.search.finish import finish
from depthbound.training.search.race import Race
from depthbound.training.search.subsamples import thinned
from depthbound.training.solution import Solution

POOL = 4096  # samples that the races draw from
RACING_DEPTH = 20  # later layers only hold the states at their targets
RACING_WIDTH = 3  # unless the data need more
HEAT_WEIGHTS = 1600  # in all the starts of one heat
FIRST_WEIGHTS = (10, 100, 5, 20)  # that heats take in turn, since each leads to other minima


def search(problem: Problem, effort: float = 1.0, seed: int = 0) -> Solution:
    """Solve a problem that has a quadratic stage cost and the squared or margin loss."""
    random = np.random.default_rng(seed)
    pool = thinned(problem, POOL, random)
    filled = np.flatnonzero(problem.inputs.any(axis=0) | problem.targets.any(axis=0))[-1] + 1
    depth = min(problem.depth, RACING_DEPTH)
    width = min(problem.width, max(RACING_WIDTH, int(filled)))

    # Where the finish on many samples is dear anyway, a wider search adds little to the cost.
    breadth = effort * float(np.clip(sqrt(problem.samples / 1000), 1, 8))
    race = _race(pool, depth, width, breadth)
    _explore(race, breadth, random)
    if risk(race.problem.errors(race.leaders[0].layers)[-1]) > 0:
        leaders, race = race.leaders, _race(pool, depth, width, effort, thorough=True)
        race.leaders = leaders
        _explore(race, effort / 4, random, outward=True)

    while (depth, width) != (problem.depth, problem.width):
        depth, width = min(problem.depth, 4 * depth), min(problem.width, 3 * width)
        leaders, race = race.leaders[: ceil(sqrt(effort))], _race(pool, depth, width, effort)
        race.leaders = [
            Candidate(_grown(net.layers, race.problem, 0.01, random)) for net in leaders
        ]
        race.heat([_grown(net.layers, race.problem, 0.05, random) for net in leaders], 100)
    return finish(problem, race.leaders[: ceil(2 * sqrt(effort))], effort, random)


def _race(pool: Problem, depth: int, width: int, effort: float, thorough: bool = False) -> Race:
    inputs, targets = pool.inputs[:, :width], pool.targets[:, :width]
    subsample = 32 * width * (3 if thorough else 2 if effort >= 8 else 1)
    problem = replace(pool, depth=depth, inputs=inputs, targets=targets)
    return Race(problem, subsample, places=ceil(5 * sqrt(effort)))


def _explore(race: Race, effort: float, random: np.random.Generator, outward: bool = False) -> None:
    """Race random starts, and then leaders whose last layers are drawn again."""
    depth, size = race.problem.depth, prod(race.problem.shape)
    heats = effort * (2 if depth < 5 else 1)  # shallow nets have the most rugged objective
    for heat, first_weight in zip(range(ceil(heats)), cycle(FIRST_WEIGHTS)):
        count = ceil(min(1, heats - heat) * min(64, HEAT_WEIGHTS / size))
        scales = 0.47 * (5 / depth) ** 0.6 * random.lognormal(0, 0.3, count)
        starts = [_draw(race.problem, scale, random) for scale in scales]
        race.heat(starts, first_weight / 2 if outward else first_weight, outward)

    rounds = round(2 * sqrt(effort) * min(1, 200 / size)) if depth > 1 else 0
    for _ in range(rounds):
        variants = []
        for number in range(ceil(9 * sqrt(effort * min(1, 30 / size)))):
            kept = random.integers(1, depth)
            layers = _draw(race.problem, 0.5, random)
            layers[:kept] = race.leaders[number % len(race.leaders)].layers[:kept]
            variants.append(layers)
        race.heat(variants, 4)


def _draw(problem: Problem, scale: float, random: np.random.Generator) -> np.ndarray:
    return random.normal(0, scale * sqrt(2 / problem.width), problem.shape)


def _grown(
    layers: np.ndarray, problem: Problem, scale: float, random: np.random.Generator
) -> np.ndarray:
    """The net inside a larger one, whose new weights are small but not at the saddle at zero."""
    depth, width, _ = layers.shape
    grown = _draw(problem, scale, random)
    grown[depth:] /= problem.depth - depth + 1
    grown[:depth, :width, :width], grown[:depth, :width, -1] = layers[:, :, :-1], layers[:, :, -1]
    return grown
