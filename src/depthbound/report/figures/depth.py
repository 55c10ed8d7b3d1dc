"""Figures of a whole study: the turnpike, accuracy, and the bounds."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from depthbound.report.answer import least_witness
from depthbound.report.figures.series import (
    REACHED_NOTE,
    SEED_NOTE,
    Series,
    has_seeds,
    plot_band,
    plot_median,
    quartiles,
    series,
    setting,
)
from depthbound.report.figures.style import (
    Sketch,
    legend,
    literal,
    log_scale,
    look,
    panels,
    whole_ticks,
)
from depthbound.report.markup import NOT_REACHED, cell, number
from depthbound.results import schema
from depthbound.results.query import varying
from depthbound.results.read import config_of, open_group
from depthbound.study.case import AXES, SEED_AXES
from depthbound.study.config import HeatMapConfig

MOST_DEPTHS = 6
MOST_SEEDS = 200  # whose distances the turnpike reads for one depth
MOST_CELLS_WITH_TEXT = 64

_BOUNDS = {
    "bound_exponential": "exponential",
    "bound_transfer_l2": "transfer, l2",
    "bound_certified_l2": "certified, l2",
    "bound_transfer_linf": "transfer, linf",
    "bound_certified_linf": "certified, linf",
    "bound_transfer_worst": "transfer, worst",
}


def _distances(study: xr.Dataset, cases: pd.DataFrame) -> dict[int, np.ndarray]:
    """For some of the depths, each seed's distances by layer."""
    depths = np.unique(cases["depth"])
    depths = depths[np.unique(np.linspace(0, len(depths) - 1, MOST_DEPTHS).round().astype(int))]
    with open_group(study, "trajectories") as group:
        return {
            depth: group["distance"]
            .sel(case=cases.loc[cases["depth"] == depth, "case"][:MOST_SEEDS].tolist())
            .values[:, : depth + 1]
            for depth in depths
        }


def _turnpike(distances: dict[str, dict[int, np.ndarray]], epsilon: float) -> Figure:
    figure, all_axes = panels(len(distances))
    depths = sorted({depth for by_depth in distances.values() for depth in by_depth})
    for axes, (title, by_depth) in zip(all_axes, distances.items()):
        for depth, values in by_depth.items():
            plot_band(
                axes,
                np.arange(depth + 1),
                *quartiles(values),
                label=f"N = {depth}",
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


def _bounds(chosen: list[Series]) -> Figure:
    figure, all_axes = panels(len(chosen), share_y=True)
    for axes, (title, cases) in zip(all_axes, chosen):
        for index, (column, label) in enumerate(_BOUNDS.items()):
            dashes = "--" if "certified" in column else "-"
            plot_median(
                axes, cases, "samples", column, True, label=label, linestyle=dashes, **look(index)
            )
        plot_median(
            axes,
            cases,
            "samples",
            "witness",
            True,
            label="witnessed depth",
            color="black",
            marker="*",
            markersize=6,
        )
        axes.set(title=title, xlabel="samples D", ylabel="layers")
        log_scale(axes, "x", sorted(set(cases["samples"])))
    log_scale(all_axes[0], "y")
    legend(figure, 3)
    return figure


def _heat_map(chosen: Series, settings: HeatMapConfig) -> Figure:
    figure, (axes,) = panels(1)
    cells = chosen.cases.groupby([settings.y, settings.x])[settings.value]
    grid = cells.agg(lambda values: quartiles(values.to_numpy())[1]).unstack()
    values = np.ma.masked_invalid(grid.to_numpy(float))
    is_wide = values.count() and 0 < 20 * values.min() < values.max()
    image = axes.pcolormesh(values, cmap="cividis", norm=LogNorm() if is_wide else Normalize())
    shades = np.asarray(image.norm(values))
    figure.colorbar(image, label=literal(settings.value))
    reached, seeds = cells.count().unstack().to_numpy(), cells.size().unstack().to_numpy()
    for (row, column), value in np.ndenumerate(
        grid.to_numpy(float) if grid.size <= MOST_CELLS_WITH_TEXT else []
    ):
        if not np.isnan(value):
            text = NOT_REACHED.replace(" ", "\n") if value == np.inf else number(value, 3)
            text += f"\n{reached[row, column]:.0f}/{seeds[row, column]:.0f}" * int(
                reached[row, column] < seeds[row, column] > 1
            )
            is_dark = np.isfinite(value) and shades[row, column] < 0.55
            axes.text(
                column + 0.5,
                row + 0.5,
                text,
                ha="center",
                va="center",
                fontsize=7,
                color="white" if is_dark else "black",
            )
    for axis, name, ticks in (
        (axes.xaxis, settings.x, grid.columns),
        (axes.yaxis, settings.y, grid.index),
    ):
        step = -(-len(ticks) // 8)
        axis.set_ticks(
            np.arange(len(ticks))[::step] + 0.5, [literal(cell(tick)) for tick in ticks[::step]]
        )
        axis.set_label_text(schema.COORDINATES[name])
    axes.set_title(chosen.title)
    return figure


def _largest_plane(frame: pd.DataFrame) -> list[HeatMapConfig]:
    swept = varying(frame, [axis for axis in AXES if axis not in (*SEED_AXES, "dataset", "solver")])
    sizes = {
        (x, y): len(chosen.cases.drop_duplicates([x, y]))
        for x, y in combinations(swept, 2)
        for chosen in series(frame, [x, y], 1)
    }
    return [HeatMapConfig(x=x, y=y) for x, y in sorted(sizes, key=lambda plane: -sizes[plane])[:1]]


def depth_sketches(study: xr.Dataset, frame: pd.DataFrame) -> Iterator[Sketch]:
    config = config_of(study)
    frame = frame.assign(witness=least_witness(frame))
    if chosen := series(frame, ["samples"], 4, prefer="bound_exponential"):
        caption = (
            "Each bound against the number of samples, beside the least witnessed depth on the "
            "same data. "
            "Where a line is flat, a subsample predicts the full set. A missing point was not "
            "reached."
        )
        yield Sketch(
            "bounds_by_samples",
            caption + (SEED_NOTE + REACHED_NOTE) * has_seeds(chosen, "samples"),
            partial(_bounds, chosen),
        )

    first = frame.iloc[0]
    alone = [Series(setting(first, [a for a in AXES if a not in SEED_AXES]), frame.iloc[:1])]
    chosen = series(frame, ["depth"], 4, prefer="bound_exponential") or alone
    caption = (
        "The turnpike: the distance of all states to their targets, in the training norm, by "
        "layer and depth."
    )
    distances = {title: _distances(study, cases) for title, cases in chosen}
    yield Sketch(
        "turnpike",
        caption + SEED_NOTE * has_seeds(chosen, "depth"),
        partial(_turnpike, distances, config.bounds.epsilon),
    )

    if chosen := series(frame, ["depth"], 2):
        caption = "Training and test score against depth." + SEED_NOTE * has_seeds(chosen, "depth")
        yield Sketch("accuracy_by_depth", caption, partial(_accuracy, chosen))

    heat_maps = (
        _largest_plane(frame) if config.figures.heat_maps is None else config.figures.heat_maps
    )
    for index, settings in enumerate(heat_maps, start=1):
        for plane in series(frame, [settings.x, settings.y], 1):
            caption = f"{settings.value} over {settings.x} and {settings.y}."
            caption += (" Cells show the median over seeds." + REACHED_NOTE) * has_seeds(
                [plane], settings.x, settings.y
            )
            yield Sketch(
                f"heat_map_{index}_{settings.x}_{settings.y}",
                caption,
                partial(_heat_map, plane, settings),
            )
