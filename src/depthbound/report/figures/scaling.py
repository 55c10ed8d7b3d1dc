"""Scaling laws: the least depth over any one or two axes, and the bounds against ε."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from depthbound.analysis.metrics import PAPER_METRICS, SAMPLE_METRICS
from depthbound.report.answer import TASK, hardest_seed
from depthbound.report.figures.heat_maps import draw_grid
from depthbound.report.figures.layout import legend, panels
from depthbound.report.figures.series import setting
from depthbound.report.figures.style import Sketch, literal, log_scale, look
from depthbound.report.markup import cell
from depthbound.report.names import name_of
from depthbound.results.archive import schema
from depthbound.results.archive.query import varying
from depthbound.results.archive.read import config_of
from depthbound.study.case import AXES, SEED_AXES
from depthbound.study.defaults import followers


def _largest_task(frame: pd.DataFrame, axes: Sequence[str]) -> tuple[int, list[str], pd.DataFrame]:
    """The most cells that a task has over these axes, and its other axes with their values."""
    apart = {*axes, *followers(axes, set(frame["head"].unique()))}
    fixed = [axis for axis in TASK if axis not in apart]
    cells = frame.drop_duplicates([*fixed, *axes]).groupby(fixed)["samples"].agg(["size", "max"])
    best = cells.sort_values(["size", "max"], ascending=False, kind="stable").head(1)
    return best["size"].item(), fixed, best.index.to_frame(index=False)


def _least_depths(frame: pd.DataFrame, axes: Sequence[str]) -> tuple[str, pd.DataFrame]:
    """The title and the cells of the task that has the most of them over these axes."""
    _, fixed, task = _largest_task(frame, axes)
    cases = frame.merge(task)
    cells = hardest_seed(cases, "depth_witness", axes)
    cells["floor"] = cases.groupby(list(axes))["depth_floor"].max()
    cells["enough"] = cells["depth_witness"].where(cells["reached"] == cells["seeds"], np.inf)
    return setting(cases.iloc[0], fixed), cells[["floor", "enough"]]


def _line(title: str, cells: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1)
    places = np.arange(len(cells))
    axes.plot(
        places, cells["enough"].replace(np.inf, np.nan), label=name_of("depth_witness"), **look(0)
    )
    axes.plot(places, cells["floor"], "--", label=name_of("depth_floor"), **look(1))
    step = -(-len(cells) // 8)
    axes.set_xticks(places[::step], [literal(cell(value), 18) for value in cells.index[::step]])
    axes.set(title=title, xlabel=schema.COORDINATES[cells.index.name], ylabel="layers", ylim=0)
    axes.locator_params(axis="y", integer=True)
    legend(figure)
    return figure


def _plane(title: str, cells: pd.DataFrame) -> Figure:
    def span(floor: float, enough: float) -> str:
        if floor == np.inf:
            return "impossible"
        if enough == np.inf:
            return f"≥ {floor:.0f}"
        return f"{enough:.0f}" if floor == enough else f"{floor:.0f}–{enough:.0f}"

    texts = pd.Series([span(*row) for row in cells.to_numpy()], cells.index)
    return draw_grid(cells["enough"].unstack(0), texts.unstack(0), name_of("depth_witness"), title)


def _default_axes(frame: pd.DataFrame) -> list[tuple[str, ...]]:
    swept = varying(frame, TASK[1:])
    options = [*combinations(swept, 1), *combinations(swept, 2)]
    sizes = {axes: _largest_task(frame, axes)[0] for axes in options}
    return [axes for axes in sorted(sizes, key=lambda axes: -sizes[axes])[:1] if sizes[axes] > 1]


def _against_epsilon(case: pd.Series, epsilon: float) -> Figure:
    """S/(q·ε^s) holds for every ε above the residual."""
    figure, (axes,) = panels(1)
    for index, (name, metric) in enumerate((PAPER_METRICS | SAMPLE_METRICS).items()):
        radii = np.geomspace(max(case[f"residual_{name}"], epsilon / 100), 2 * epsilon, 20)
        bounds = case[f"bound_transfer_{name}"] * (epsilon / radii) ** metric.cost.s_x
        if np.isfinite(bounds).all():
            axes.plot(radii, bounds, label=name, markevery=[0], **look(index))
    axes.axhline(case["depth"], color="black", linestyle=":", label="the net's depth")
    title = setting(case, [axis for axis in AXES if axis not in SEED_AXES])
    axes.set(title=title, xlabel="ε", ylabel="transfer bound, in layers")
    log_scale(axes, "x")
    log_scale(axes, "y")
    legend(figure, 3)
    return figure


def scaling_sketches(archive: xr.Dataset, frame: pd.DataFrame) -> Iterator[Sketch]:
    if frame.empty:
        return
    config = config_of(archive)
    asked = config.figures.least_depth
    for axes in _default_axes(frame) if asked is None else asked:
        yield Sketch(
            "least_depth_" + "_".join(axes),
            f"The layers needed for zero risk, over {' and '.join(axes)}: from the depth floor, "
            "below which no net can do it, to the depth that suffices.",
            partial(_line if len(axes) == 1 else _plane, *_least_depths(frame, axes)),
        )
    reached = frame.dropna(subset="bound_transfer_worst").query("depth > 0")
    if len(reached):
        closest = reached.sort_values(["samples", "residual_worst"], ascending=[False, True]).iloc[
            0
        ]
        yield Sketch(
            "bounds_by_epsilon",
            "The transfer bound against the radius ε, in each metric. A line ends at the net's "
            "residual, below which its premise fails, or at a hundredth of the study's ε.",
            partial(_against_epsilon, closest, config.bounds.epsilon),
        )
