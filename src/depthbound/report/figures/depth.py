"""Figures of a whole study: the turnpike, accuracy, and the bounds."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from depthbound.report.answer import least_witness
from depthbound.report.figures.layout import legend, panels
from depthbound.report.figures.series import (
    Series,
    SeriesFigures,
    plot_band,
    plot_median,
    quartiles,
)
from depthbound.report.figures.style import Sketch, log_scale, look, whole_ticks
from depthbound.report.names import name_of
from depthbound.results.archive.read import config_of, open_group

MOST_DEPTHS = 6
MOST_SEEDS = 200  # whose distances the turnpike reads for one depth

_BOUNDS = (
    "bound_exponential",
    *(f"bound_{kind}_{metric}" for metric in ("l2", "linf") for kind in ("transfer", "certified")),
    "bound_transfer_worst",
)


def _distances(archive: xr.Dataset, cases: pd.DataFrame) -> dict[int, np.ndarray]:
    """For some of the depths, each seed's distances by layer."""
    depths = np.unique(cases["depth"])
    depths = depths[np.unique(np.linspace(0, len(depths) - 1, MOST_DEPTHS).round().astype(int))]
    with open_group(archive, "trajectories") as group:
        return {
            depth: group["distance"]
            .sel(case=cases.loc[cases["depth"] == depth, "case"][:MOST_SEEDS].tolist())
            .values[:, : depth + 1]
            for depth in depths
        }


def _turnpike(archive: xr.Dataset, epsilon: float, chosen: list[Series]) -> Figure:
    distances = {title: _distances(archive, cases) for title, cases in chosen}
    figure, all_axes = panels(len(distances))
    depths = sorted({depth for by_depth in distances.values() for depth in by_depth})
    for axes, (title, by_depth) in zip(all_axes, distances.items()):
        for depth, values in by_depth.items():
            plot_band(
                axes,
                np.arange(depth + 1),
                *quartiles(values),
                label=f"depth {depth}",
                **look(depths.index(depth)),
            )
        axes.axhline(
            epsilon, color="black", linestyle="--", linewidth=0.8, label=f"ε = {epsilon:g}"
        )
        axes.set(title=title, xlabel="layer k", ylabel="distance to the targets")
        log_scale(axes, "y")
        whole_ticks(axes)
    legend(figure, 7)
    return figure


def _accuracy(chosen: list[Series]) -> Figure:
    figure, all_axes = panels(len(chosen), share_y=True)
    for axes, (title, cases) in zip(all_axes, chosen):
        plot_median(axes, cases, "depth", "score", label="training", **look(0))
        if cases["test_score"].notna().any():
            plot_median(axes, cases, "depth", "test_score", label="test", linestyle="--", **look(1))
        axes.set(
            title=title,
            xlabel="depth N",
            ylabel="accuracy" if cases["accuracy"].notna().any() else "R²",
        )
        whole_ticks(axes)
    legend(figure)
    return figure


def _radii(chosen: list[Series]) -> Figure:
    figure, all_axes = panels(len(chosen), share_y=True)
    for axes, (title, cases) in zip(all_axes, chosen):
        cases = cases.fillna({"radius_certified": 0})
        plot_median(axes, cases, "depth", "radius_certified", label="certified", **look(0))
        plot_median(
            axes, cases, "depth", "radius_broken", label="broken", linestyle="--", **look(1)
        )
        axes.set(title=title, xlabel="depth N", ylabel="radius, in the max norm")
        whole_ticks(axes)
    all_axes[0].set_ylim(bottom=0)
    legend(figure)
    return figure


def _bounds(chosen: list[Series]) -> Figure:
    figure, all_axes = panels(len(chosen), share_y=True)
    for axes, (title, cases) in zip(all_axes, chosen):
        for index, column in enumerate(_BOUNDS):
            label, dashes = name_of(column), "--" if "certified" in column else "-"
            plot_median(
                axes, cases, "samples", column, True, label=label, linestyle=dashes, **look(index)
            )
        plot_median(
            axes,
            cases,
            "samples",
            "witness",
            True,
            label=name_of("depth_witness"),
            color="black",
            marker="*",
            markersize=6,
        )
        axes.set(title=title, xlabel="samples D", ylabel="layers")
        log_scale(axes, "x", sorted(set(cases["samples"])))
    log_scale(all_axes[0], "y")
    legend(figure, 3)
    return figure


def depth_sketches(archive: xr.Dataset, frame: pd.DataFrame) -> Iterator[Sketch]:
    if frame.empty:
        return
    config = config_of(archive)
    figures = SeriesFigures(frame.assign(witness=least_witness(frame)), config.figures)
    caption = (
        "Each bound against the number of samples, beside the depth that suffices on the same "
        "data. Where a line is flat, a subsample predicts the full set. A missing point was not "
        "reached, and k/n says how many seeds reached it."
    )
    yield from figures.sketch(
        "bounds_by_samples", caption, _bounds, ["samples"], prefer="bound_exponential"
    )
    caption = (
        "The turnpike: the distance of all samples from their targets, layer by layer. Where it "
        "falls early and then stays low, the further layers add little."
    )
    draw = partial(_turnpike, archive, config.bounds.epsilon)
    yield from figures.sketch(
        "turnpike", caption, draw, ["depth"], prefer="bound_exponential", may_be_flat=True
    )
    caption = "Training and test score against depth."
    yield from figures.sketch("accuracy_by_depth", caption, _accuracy, ["depth"], most=2)
    if config.bounds.robustness:
        caption = (
            "How far all samples may move. Within the certified radius the net is proved to keep "
            "zero risk, and at the broken one a point misses. Both are 0 without zero risk."
        )
        yield from figures.sketch(
            "radius_by_depth",
            caption,
            _radii,
            ["depth"],
            prefer="radius_certified",
            may_be_flat=True,
        )
