"""Validate candidates in this process and choose one, with the workflow's folds and rule."""

import sys
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from depthbound.analysis.choice import Gaps, Predictions, best_of, choose
from depthbound.data.datasets import Dataset
from depthbound.study.case import Case
from depthbound.study.config import Grid
from depthbound.study.loading import validated
from depthbound.study.study import expand

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NAME = "inputs"
QUIET_SECONDS = 3  # for which a fit says nothing by default


def cases_for(dataset: Dataset, source: str, **axes: Any) -> list[Case]:
    """An axis that is None has its default."""
    given = {name: np.asarray(value).tolist() for name, value in axes.items() if value is not None}
    return list(expand(validated(Grid, given | {"dataset": NAME}, source), tables_with(dataset)))


def tables_with(dataset: Dataset) -> dict[tuple[str, str], Dataset]:
    return {(NAME, "learned"): dataset}


def validate_all(
    validate: Callable[[int], Predictions],
    candidates: pd.Index,
    n_jobs: int | None,
    verbose: bool | None,
) -> tuple[int, pd.DataFrame]:
    """The first candidate that is as good as the best, and a table of them all."""
    began, runs = time.monotonic(), []
    threads = Parallel(n_jobs, prefer="threads", return_as="generator")  # the kernels free the GIL
    for candidate, run in zip(candidates, threads(map(delayed(validate), candidates))):
        runs.append(run)
        seconds = time.monotonic() - began
        if verbose or (verbose is None and seconds > QUIET_SECONDS):
            progress = f"{len(runs)} of {len(candidates)}, {seconds:.0f} s"
            print(
                f"{candidates.name} {candidate} scores {run.score:.4f} ({progress})",
                file=sys.stderr,
            )
    return int(candidates[choose(_errors(runs))]), _scores(runs).set_index(candidates)


def _errors(runs: Sequence[Predictions]) -> list[np.ndarray]:
    return [np.array([run.errors for run in runs])]


def _scores(runs: Sequence[Predictions]) -> pd.DataFrame:
    gaps = Gaps.below(best_of(_errors(runs)), _errors(runs))
    table = pd.DataFrame(
        [(r.score, *r.interval) for r in runs], columns=["validation_score", "low", "high"]
    )
    return table.assign(gap=gaps.size, gap_error=gaps.error, as_good_as_best=~gaps.is_clear)


def plot(scores: pd.DataFrame, chosen: int, has_classes: bool, axes: "Axes | None") -> "Axes":
    from depthbound.report.figures.scores import draw_scores

    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(layout="constrained")[1]
    point = chosen, scores.loc[chosen, "validation_score"]
    draw_scores(axes, {"validation, with its 95% interval": scores}, point, has_classes)
    axes.legend(frameon=False)
    return axes
