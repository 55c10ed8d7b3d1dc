"""One Adam step beside PyTorch's, on one thread."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from depthbound.model.architecture import Architecture
from depthbound.model.losses import DIVERGENCE
from depthbound.model.problem import Problem
from depthbound.training.schedule import BATCH, Schedule

DEPTH, FEATURES, CLASSES, ROWS = 4, 16, 10, 10_000
STEPS, REPEATS = 300, 5


def _ours(shape: Architecture, inputs: np.ndarray, labels: np.ndarray) -> Callable:
    from depthbound.training.minibatch import descent

    targets, random = DIVERGENCE.class_targets(CLASSES)[labels], np.random.default_rng(0)
    problem = Problem(shape, inputs, targets, terminal="cross_entropy")
    return lambda: next(descent(problem, Schedule(STEPS, 1e-3), random))


def _pytorch(shape: Architecture, inputs: np.ndarray, labels: np.ndarray) -> Callable:
    """With its fused Adam, and a loss at the last layer only, which is less work than ours."""
    import torch
    from torch import nn

    torch.set_num_threads(1)
    width, hidden = shape.width, shape.hidden
    blocks = [
        nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width, bias=False))
        for _ in range(DEPTH)
    ]
    first, last = nn.Linear(FEATURES, width), nn.Linear(width, CLASSES)
    adam = torch.optim.Adam(nn.ModuleList([first, *blocks, last]).parameters(), fused=True)
    table, classes = torch.tensor(inputs, dtype=torch.float32), torch.tensor(labels)

    def train() -> None:
        for rows in torch.randint(ROWS, (STEPS, BATCH)):
            state = first(table[rows])
            for block in blocks:
                state = state + block(state)
            adam.zero_grad()
            nn.functional.cross_entropy(last(state), classes[rows]).backward()
            adam.step()

    return train


def _microseconds(train: Callable) -> float:
    moments = [time.process_time()]
    for _ in range(REPEATS):
        train()
        moments.append(time.process_time())
    return float(np.median(np.diff(moments))) / STEPS * 1e6


def adam_step(_: Path) -> Iterator[dict]:
    """One step at depth 4 and batch 128, with ReLU and twice as many hidden units as the width."""
    random = np.random.default_rng(0)
    data = random.normal(size=(ROWS, FEATURES)), random.integers(CLASSES, size=ROWS)
    for width in (16, 32, 64, 128):
        shape = Architecture(DEPTH, width, "relu", 2 * width, head=(FEATURES, CLASSES))
        ours, theirs = (_microseconds(method(shape, *data)) for method in (_ours, _pytorch))
        yield {"width": width, "our µs": ours, "PyTorch µs": theirs, "times quicker": theirs / ours}
