"""Shorten a trained net as far as unseen rows can certify."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from math import ceil
from numbers import Real
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from depthbound.analysis import guarantee
from depthbound.errors import DepthboundError
from depthbound.progress import Progress
from depthbound.shortening import judging
from depthbound.shortening.batches import Batch, Reader
from depthbound.shortening.blocks import copy_with, find, names_of, weights_of
from depthbound.shortening.bridges import Bridges
from depthbound.shortening.result import Shortened
from depthbound.shortening.rows import SAMPLE_SHARE, Rows
from depthbound.shortening.search import Search
from depthbound.shortening.tasks import Classes, Measured, Task, TaskName, ignores_padding, task_of
from depthbound.shortening.trials import Trials

# Rows to search on, for each that the bridges get. A single class for each row tells little.
SEARCH_SHARE, CLASSIFIER_SEARCH_SHARE = 0.2, 0.6


@contextmanager
def _plain_pytorch() -> Iterator[None]:
    """With gradients, and without nn.Transformer's fused path, which hides its blocks."""
    was_fused = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(was_fused)


def _too_few_rows(tolerance: float) -> DepthboundError:
    return DepthboundError(
        "the rows are too few to try a shorter net. Even one that loses nothing needs about "
        f"{_rows_needed([0.0], False, tolerance) or 1e6:,.0f} to be certified"
    )


def _rows_needed(losses: list[float], is_yes_or_no: bool, tolerance: float) -> int | None:
    """The rows that the user should pass, the sample included, rounded up to two digits."""
    if (judged := guarantee.rows_needed(np.array(losses), is_yes_or_no, tolerance)) is None:
        return None
    rows = ceil(judged / (1 - SAMPLE_SHARE))
    unit = 10 ** max(0, len(str(rows)) - 2)
    return unit * ceil(rows / unit)


def _scores(judged: list[Measured], task: Task, tolerance: float) -> pd.DataFrame:
    """Each net's loss and limit, after a first row for the original."""
    rows = [(0.0, 0.0, len(judged[0].losses), 0.0)]
    for losses, distances in judged:
        limit = guarantee.upper_limit(np.array(losses), task.is_yes_or_no)
        rows.append((fmean(losses), limit, len(losses), fmean(distances)))
    scores = pd.DataFrame(rows, columns=["loss", "limit", "rows", "distance"])
    within = guarantee.count_within(list(scores["limit"]), tolerance)
    return scores.assign(certified=scores.index < within)


def _sample(trials: Trials, task: Task, rows: Rows) -> tuple[list[Batch], list[Batch]]:
    counts = task.read(trials.original(rows.example), rows.example).counts
    is_classifier = isinstance(task, Classes) and counts.shape[1] == 1
    share = CLASSIFIER_SEARCH_SHARE if is_classifier else SEARCH_SHARE
    return rows.sample(max(1, int(counts.sum()) / len(counts)), share)


@_plain_pytorch()
def shorten(
    model: nn.Module,
    batches: Iterable,
    tolerance: float = 0.02,
    *,
    blocks: Any = None,
    task: TaskName | None = None,
    output: Callable[[Any], Tensor] | None = None,
    random_state: int = 0,
    verbose: bool | None = None,
) -> Shortened:
    """Remove as many blocks as can go while the loss, with 95% confidence, is within `tolerance`.

    The rows of `batches` should be like those that the net will serve, and not its training rows.
    """
    if not isinstance(model, nn.Module) or not weights_of(model):
        raise DepthboundError("model should be a torch.nn.Module with weights")
    if not isinstance(tolerance, Real) or not 0 < tolerance < 1:
        raise DepthboundError(
            f"tolerance should lie between 0 and 1, as 0.02 does for 2%, and not be {tolerance!r}"
        )
    progress, names = Progress(verbose), None if blocks is None else names_of(model, blocks)
    original = copy_with(model, torch.detach).eval()
    rows = Rows(batches, Reader(model), random_state)
    found, depth = find(original, (example := rows.example).take([0]), names)
    judged_by = task_of(original, example, found[-1].width, task, output)
    rows.trims = ignores_padding(original, example, judged_by)
    trials = Trials(original, found)

    fitting, searching = _sample(trials, judged_by, rows)
    if not searching:
        raise _too_few_rows(tolerance)
    bridges = Bridges(trials, found, judged_by, random_state)
    for done, batch in enumerate(fitting, start=1):
        bridges.record(batch, batch.rows / sum(each.rows for each in fitting))
        progress.say("recording the states", done, len(fitting))

    nets, near = [], 1
    for net, losses in Search(original, found, trials, bridges, judged_by, searching).nets():
        nets.append(net)
        near = near if judging.is_far_past(losses, tolerance) else len(nets)
        progress.say("removing blocks", len(nets), len(found))

    judged = judging.judge(trials, nets, near, judged_by, rows, progress)
    if not judged[-1].losses:
        raise _too_few_rows(tolerance)
    scores, nets = _scores(judged, judged_by, tolerance), [{}, *nets]
    models = [copy_with(original, torch.detach, **net) for net in nets]
    scores["weights"] = list(map(weights_of, models))
    scores["speed"] = judging.speeds(models, searching[0], progress)
    scores.index = pd.Index([depth - len(net) for net in nets], name="blocks")

    removed, needed = scores["certified"].sum() - 1, None
    if removed < len(judged):
        needed = _rows_needed(judged[removed].losses, judged_by.is_yes_or_no, tolerance)
    by_depth = dict(zip(scores.index, nets))
    return Shortened(int(depth - removed), scores, tolerance, needed, original, by_depth, judged_by)
