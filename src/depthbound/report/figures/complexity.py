"""Figures of the path quantities."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from depthbound.analysis.paths.samplers import COMPOSITE
from depthbound.report.answer import TASK
from depthbound.report.figures.layout import legend, panels
from depthbound.report.figures.series import (
    Series,
    SeriesFigures,
    plot_median,
    setting,
)
from depthbound.report.figures.style import Sketch, log_scale, look, whole_ticks
from depthbound.report.markup import cell
from depthbound.results.archive import schema
from depthbound.results.archive.read import config_of, open_group
from depthbound.study.case import AXES

SAMPLED_PANELS = 4
LABELLED = 7  # points of a line

_NORMS = {
    "log10_norm_product": "product of norms",
    "log10_path_norm": "path norm",
    "log10_variation": "average path variation V",
}


def _norms(chosen: list[Series], x: str) -> Figure:
    figure, all_axes = panels(len(chosen), share_y=True)
    for axes, (title, cases) in zip(all_axes, chosen):
        for index, (column, label) in enumerate(_NORMS.items()):
            plot_median(axes, cases, x, column, label=label, **look(index))
        axes.set(title=title, xlabel=schema.COORDINATES[x], ylabel="log10 of the value")
        if x == "depth":
            whole_ticks(axes)
        else:
            log_scale(axes, "x", sorted(set(cases[x])))
    legend(figure, note="Exact values, not orders of growth. V enters the error guarantee.")
    return figure


def _trade_off(chosen: list[Series]) -> Figure:
    """One line raises `path_weight` at the least r, and the other raises r without it."""
    figure, all_axes = panels(len(chosen))
    for axes, (title, cases) in zip(all_axes, chosen):
        penalised = cases["r"] == cases.loc[cases["path_weight"] > 0, "r"].min()
        lines = {"path_weight": cases[penalised], "r": cases[cases["path_weight"] == 0]}
        for index, (axis, own) in enumerate(lines.items()):
            points = own.groupby(axis)[["log10_variation", "squared_error"]].median()
            axes.plot(*points.T.to_numpy(), label=f"along {axis}", **look(index))
            side: dict = {"ha": ("right", "left")[index], "va": ("top", "bottom")[index]}
            for value, x, y in points[:: len(points) // LABELLED + 1].itertuples():
                axes.text(x, y, f" {cell(value)} ", size=7, color=look(index)["color"], **side)
        axes.set(
            title=title, xlabel="log10 of the path variation V", ylabel="squared training error"
        )
        axes.margins(0.15)
        log_scale(axes, "y")
    legend(figure)
    return figure


@np.errstate(divide="ignore")
def _sampling(sampled: list[tuple[str, xr.Dataset]]) -> Figure:
    figure, all_axes = panels(len(sampled))
    for axes, (title, case) in zip(all_axes, sampled):
        paths = np.log10(case["paths"].values)
        axes.plot(paths, case["log10_bound"], "--", color="black", label="plain bound")
        case = case.dropna("sampler", how="all", subset=["error"])
        if COMPOSITE in case["sampler"]:
            axes.plot(
                paths, case["log10_composite_bound"], ":", color="black", label="composite bound"
            )
        for index, sampler in enumerate(case["sampler"].values):
            mean, median, _, rare = np.log10(case["error"].sel(sampler=sampler).values.T)
            axes.plot(
                paths, mean, label=f"{sampler} sampler", markersize=7 - 1.2 * index, **look(index)
            )
            axes.fill_between(
                paths, median, rare, color=look(index)["color"], alpha=0.15, linewidth=0
            )
        axes.set(title=title, xlabel="log10 of the paths M", ylabel="log10 of the error")
    legend(figure, note="Each bound is a guarantee for one sampler's mean only.")
    return figure


def complexity_sketches(archive: xr.Dataset, frame: pd.DataFrame) -> Iterator[Sketch]:
    figures = SeriesFigures(frame, config_of(archive).figures)
    for x in ("depth", "r"):
        caption = (
            f"The nets' complexity against {x}. All three are exact values. V gives a guarantee on "
            "the sampling error. The entropy and risk rates made from it are only orders of growth."
        )
        yield from figures.sketch(f"complexity_by_{x}", caption, partial(_norms, x=x), [x], most=2)

    if frame["path_weight"].any():
        caption = (
            "What a simpler net costs in error, along the factor of the path norm and along r. "
            "A line that lies nearer to the lower left is the better trade."
        )
        is_alike = frame.groupby([*TASK, "depth"])["path_weight"].transform("any")
        penalised = figures._replace(frame=frame[is_alike])
        along = ["path_weight", "r"]
        yield from penalised.sketch(
            "error_by_variation", caption, _trade_off, along, most=2, may_be_flat=True
        )

    with open_group(archive, "sampling") as group:
        sampling = group.load()
    if count := sampling.sizes["sampled_case"]:
        cases = [
            sampling.isel(sampled_case=i)
            for i in np.linspace(0, count - 1, min(count, SAMPLED_PANELS)).round().astype(int)
        ]
        by_id = frame.set_index("case")
        titled = [(setting(by_id.loc[case["sampled_case"].item()], AXES), case) for case in cases]
        caption = (
            "Mean error of sampled nets against the number of paths, with a band from the median "
            "to the 99% quantile. L·V/√M is the plain sampler's guarantee. ReLU nets also have "
            "the composite sampler, with the guarantee L·v/√M. The reference sampler has its own, "
            "with V*, and the other two have none."
        )
        yield Sketch("sampling_error", caption, partial(_sampling, titled))
