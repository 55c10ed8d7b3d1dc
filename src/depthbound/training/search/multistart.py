"""A seeded search for a good minimum. Every stage stops on counts, never on time.

It races random starts at a modest shape, varies the leaders, and grows them to the full shape.
"""

from dataclasses import replace
from itertools import cycle
from math import ceil, sqrt

import numpy as np

from depthbound.model.architecture import Architecture
from depthbound.model.losses import risk
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.training.objective import Candidate
from depthbound.training.search import tuning
from depthbound.training.search.finish import finish
from depthbound.training.search.race import Race
from depthbound.training.search.subsamples import thinned
from depthbound.training.solution import Solution
from depthbound.training.starts import random_net


def search(problem: Problem, effort: float, random: np.random.Generator) -> Solution:
    """Solve any problem without constraints."""
    pool, full = thinned(problem, tuning.POOL, random), problem.architecture
    shape = _racing_shape(problem)
    growth = np.clip(sqrt(problem.samples / tuning.CHEAP_SAMPLES), 1, tuning.MOST_BREADTH)
    race = _race(pool, shape, breadth := effort * float(growth))
    _explore(race, breadth, random)
    if risk(race.problem.final_errors(race.leaders[0].net)) > 0:
        leaders, race = race.leaders, _race(pool, shape, effort, outward=True)
        race.leaders = leaders
        _explore(race, effort * tuning.UNWINDING_EFFORT, random, outward=True)

    while shape != full:
        shape = full._replace(
            depth=min(full.depth, tuning.DEPTH_GROWTH * shape.depth),
            width=min(full.width, tuning.WIDTH_GROWTH * shape.width),
        )
        nets = [leader.net for leader in race.leaders[: ceil(sqrt(effort))]]
        race = _race(pool, shape, effort)
        race.leaders = [Candidate(_grown(net, shape, tuning.LEADER_SCALE, random)) for net in nets]
        rivals = [_grown(net, shape, tuning.RIVAL_SCALE, random) for net in nets]
        race.heat(rivals, tuning.RIVAL_FIRST_WEIGHT)
    return finish(problem, race.leaders[: ceil(tuning.FINALISTS * sqrt(effort))], effort, random)


def _racing_shape(problem: Problem) -> Architecture:
    full = problem.architecture
    shape = full._replace(depth=min(full.depth, tuning.RACING_DEPTH))
    if not full.is_plain:
        return shape
    used = np.flatnonzero(problem.inputs.any(axis=0) | problem.targets.any(axis=0))
    filled = int(used.max(initial=0)) + 1
    return shape._replace(width=min(full.width, max(tuning.RACING_WIDTH, filled)))


def _race(pool: Problem, shape: Architecture, effort: float, outward: bool = False) -> Race:
    inputs, targets = pool.inputs[:, : shape.inputs], pool.targets[:, : shape.outputs]
    factor = tuning.THOROUGH_FACTOR if effort >= tuning.THOROUGH_EFFORT else 1
    subsample = tuning.SAMPLES_PER_WIDTH * shape.width
    return Race(
        replace(pool, architecture=shape, inputs=inputs, targets=targets),
        subsample * (tuning.UNWINDING_FACTOR if outward else factor),
        places=ceil(tuning.PLACES * sqrt(effort)),
    )


def _explore(race: Race, effort: float, random: np.random.Generator, outward: bool = False) -> None:
    """Race random starts, and then variants of the leaders."""
    shape = race.problem.architecture
    more_heats, more_rounds = tuning.ruggedness(shape.depth, shape.size)
    if outward:  # which these do not help
        more_heats, more_rounds = min(2, more_heats), 1
    heats = effort * more_heats
    full_heat = min(tuning.HEAT_STARTS, tuning.HEAT_WEIGHTS / shape.size)
    scale = tuning.START_SCALE * (tuning.START_DEPTH / max(shape.depth, 1)) ** tuning.START_POWER
    for heat, (weight, size) in zip(range(ceil(heats)), cycle(tuning.HEATS)):
        spread = random.lognormal(0, tuning.START_SPREAD, ceil(min(1, heats - heat) * full_heat))
        starts = [random_net(shape, size * scale * factor, random) for factor in spread]
        race.heat(starts, weight * (tuning.UNWINDING_FIRST_WEIGHT if outward else 1), outward)

    rounds = tuning.VARIANT_ROUNDS * more_rounds
    rounds *= min(1, tuning.VARIANT_ROUND_WEIGHTS / shape.size)
    count = ceil(tuning.VARIANTS * sqrt(effort * min(1, tuning.VARIANT_WEIGHTS / shape.size)))
    rounds = round(rounds * sqrt(effort)) if shape.depth > 1 else 0
    for _, (weight, size) in zip(range(rounds), cycle(tuning.VARIANT_DRAWS)):
        parents = zip(range(count), cycle(race.leaders))
        variants = [_variant(leader.net, size, random) for _, leader in parents]
        race.heat(variants, weight)


def _variant(net: Net, scale: float, random: np.random.Generator) -> Net:
    kept = random.integers(1, net.depth)
    variant = random_net(net.architecture, scale, random)
    variant.controls[:kept], variant.head[:] = net.controls[:kept], net.head
    return variant


def _grown(net: Net, shape: Architecture, scale: float, random: np.random.Generator) -> Net:
    """The net inside a larger one, whose new weights are small but not at the saddle at zero."""
    grown, (depth, units, width) = random_net(shape, scale, random), net.weights.shape
    grown.controls[depth:] /= shape.depth - depth + 1
    grown.weights[:depth, :units, :width], grown.bias[:depth, :units] = net.weights, net.bias
    grown.outer[:depth, :width], grown.head[:] = net.outer, net.head
    return grown
