"""The time of a plugin's activation, beside the same formula built in."""

import time
from collections.abc import Iterator
from pathlib import Path

import depthbound
from depthbound.data.spirals import AS_TABULATED

REPEATS = 5
OWN = {
    "tanh": depthbound.Activation(
        lambda math, z: math.tanh(z), lambda math, z, value: 1 - value * value, 1.0, True
    ),
    "relu": depthbound.Activation(
        lambda math, z: math.fmax(z, 0), lambda math, z, value: math.sign(value), has_kinks=True
    ),
}


def _seconds(**axes: object) -> float:
    began = time.process_time()
    depthbound.train(*AS_TABULATED.evenly(500, 1), depth=6, **axes)
    return time.process_time() - began


def own_activation(folder: Path) -> Iterator[dict]:
    """`train` on a spiral of 500 samples at depth 6. Each time is the least of five."""
    for name, axes in {
        "tanh": {"solver": "native"},
        "relu": {"head": "learned", "effort": 3},
    }.items():
        pairs = [
            [_seconds(activation=a, **axes) for a in (name, OWN[name])] for _ in range(REPEATS)
        ]
        built_in, own = map(min, zip(*pairs))
        solver = axes.get("solver", "adam")
        yield {
            "formula": name,
            "solver": solver,
            "built in, CPU s": built_in,
            "own, CPU s": own,
            "ratio": own / built_in,
        }
