"""The figures that answer for a table: its scores and its turnpike against depth."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from depthbound.report.answer import NET_CLASS
from depthbound.report.figures.layout import legend, panels
from depthbound.report.figures.scores import draw_scores
from depthbound.report.figures.style import Sketch, literal, look, whole_ticks
from depthbound.report.names import setting_of
from depthbound.report.table_answer import mean_interval
from depthbound.results.archive.archived import ArchivedCase
from depthbound.results.archive.contest import SAME_ROWS, Contest, contests
from depthbound.results.archive.query import varying

MOST_LINES = 8
MOST_TURNPIKE_DEPTHS = 6
MOST_PER_TABLE = 3  # sizes or noise levels


class _Scores(NamedTuple):
    title: str
    label: str
    lines: dict[str, pd.DataFrame]  # the best candidate at each depth, with `low` and `high`
    chosen: pd.Series
    constant: float
    linear: float


def _scores_of(contest: Contest, title: str) -> _Scores:
    nets, choice = contest.candidates, contest.choice
    nets = nets.assign(validation_score=list(map(choice.shown_score, choice.runs)))
    intervals = [mean_interval(contest, index) for index in nets.index]
    nets, axes = (
        nets.join(pd.DataFrame(intervals, columns=["low", "high"])),
        varying(nets, NET_CLASS),
    )
    lines = {
        ", ".join(setting_of(axis, own[axis].iloc[0]) for axis in axes)
        or "validation": own.drop_duplicates("depth").set_index("depth")
        for _, own in list(nets.groupby(NET_CLASS))[:MOST_LINES]
    }
    linear, chosen = nets[nets["depth"] == 0].head(1), nets.iloc[choice.chosen]
    baselines = choice.shown_score(choice.constant), linear["validation_score"].max()
    return _Scores(title, choice.scoring.shown.label, lines, chosen, *baselines)


def _draw_scores(scores: _Scores) -> Figure:
    """The second panel leaves out what lies far below, so that the nets can be told apart."""
    figure, (whole, close) = panels(2)
    deep = pd.concat(scores.lines.values())
    deep = deep[deep.index >= min(scores.chosen["depth"], 1)]
    for axes in (whole, close):
        chosen = scores.chosen["depth"], scores.chosen["validation_score"]
        draw_scores(axes, scores.lines, chosen, scores.label)
        axes.axhline(scores.constant, color="grey", linestyle=":", label="constant prediction")
        if not np.isnan(scores.linear):
            axes.axhline(scores.linear, color="grey", linestyle="--", label="linear model")
    low, high = (
        deep[["low", "validation_score"]].min(axis=None),
        deep[["high", "validation_score"]].max(axis=None),
    )
    margin = 0.1 * (high - low) + 1e-4
    close.set(ylim=(low - margin, high + margin), title="close up")
    whole.set_title(scores.title)
    legend(figure)
    return figure


def _draw_turnpike(distances: dict, title: str) -> Figure:
    """The error by layer.

    A bound is left out: at any ε that a table's nets reach, it promises little.
    """
    figure, (axes,) = panels(1)
    for index, (depth, values) in enumerate(distances.items()):
        axes.plot(values, label=f"depth {depth}", **look(index))
    axes.set(title=title, xlabel="layer k", ylabel="root-mean-square training error", ylim=0)
    whole_ticks(axes)
    legend(figure, 3)
    return figure


def _sketches(archive: xr.Dataset, contest: Contest, title: str, number: int) -> Iterator[Sketch]:
    chosen, drawn = contest.chosen, literal(title)
    yield Sketch(
        f"validation_by_depth_{number}",
        f"{title}: the score of the folds' nets on rows that they have not seen, with its 95% "
        "interval. The chosen net is the cheapest that is not clearly worse than the best, by the "
        f"{contest.choice.scoring.decisive.label} on the same rows.",
        partial(_draw_scores, _scores_of(contest, drawn)),
    )
    nets = contest.candidates
    nets = nets[(nets[NET_CLASS] == chosen[NET_CLASS]).all(axis=1)].drop_duplicates("depth")
    shown = nets.iloc[
        np.unique(np.linspace(0, len(nets) - 1, MOST_TURNPIKE_DEPTHS).round()).astype(int)
    ]
    distances = {
        net.depth: ArchivedCase(archive, net.case).by_layer["mean_distance"].values
        for net in shown.itertuples()
    }
    yield Sketch(
        f"turnpike_mean_{number}",
        f"{title}: the training error after each layer. Where a line flattens, the further layers "
        "add little on the training rows.",
        partial(_draw_turnpike, distances, drawn),
    )


def leading_contests(archive: xr.Dataset, frame: pd.DataFrame) -> list[Contest]:
    """For each table, those with the most rows and the least noise."""
    rows = frame.sort_values(["samples", "noise"], ascending=[False, True]).drop_duplicates(
        SAME_ROWS
    )
    leading = frame.merge(rows.groupby("dataset").head(MOST_PER_TABLE)[SAME_ROWS])
    return list(contests(archive, leading, SAME_ROWS))


def table_sketches(archive: xr.Dataset, leading: list[Contest]) -> Iterator[Sketch]:
    for number, contest in enumerate(leading, start=1):
        first = contest.candidates.iloc[0]
        noise = f", noise {first['noise']:g}" if first["noise"] else ""
        title = f"{first['dataset']} ({first['samples']:,} training rows{noise})"
        yield from _sketches(archive, contest, title, number)
