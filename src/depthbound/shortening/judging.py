"""What each net loses on rows that had no part in making it, and how quick it is."""

import time
from math import sqrt
from statistics import mean, stdev

import numpy as np
import torch
from torch import nn

from depthbound.progress import Progress
from depthbound.shortening.batches import Batch, tensors_in
from depthbound.shortening.rows import Rows
from depthbound.shortening.tasks import Measured, Task
from depthbound.shortening.trials import Net, Trials

FAR_ROWS = 64  # suffice for a net that is far past the tolerance
TIMINGS = 3


def is_far_past(losses: list[float], tolerance: float) -> bool:
    """Whether a net clearly fails on the search's rows.

    The rows that judge it must have no say in how many of them it gets, or its limit would not
    hold.
    """
    return len(losses) > 1 and mean(losses) - stdev(losses) / sqrt(len(losses)) > tolerance


def judge(
    trials: Trials, nets: list[Net], near: int, task: Task, rows: Rows, progress: Progress
) -> list[Measured]:
    """Measure the first `near` nets on all rows outside the sample, and the others on a few."""
    found = [Measured([], []) for _ in nets]
    for done, batches in enumerate(rows.others(FAR_ROWS), start=1):
        for batch, is_marked in batches:
            outputs = trials.outputs(batch, [{}, *(nets if is_marked else nets[:near])])
            original = task.read(next(outputs), batch)
            for own, output in zip(found, outputs):
                own.add(task, task.read(output, batch), original)
        progress.say("judging the nets on unseen rows", done, len(rows))
    return found


@torch.no_grad()
def speeds(models: list[nn.Module], batch: Batch, progress: Progress) -> np.ndarray:
    """How many times quicker each is than the first, by the best of a few calls in turn."""
    seconds = np.empty((TIMINGS, len(models)))
    for done, (turn, index) in enumerate(np.ndindex(seconds.shape), start=1):
        began = time.perf_counter()
        for part in tensors_in(batch.through(models[index]))[:1]:
            part.sum().item()  # waits for the device
        seconds[turn, index] = time.perf_counter() - began
        progress.say("timing the nets", done, seconds.size)
    return seconds[:, 0].min() / seconds.min(axis=0)
