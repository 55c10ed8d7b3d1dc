"""Figures of the path quantities."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from depthbound.analysis.paths.samplers import COMPOSITE
from depthbound.report.figures.layout import legend, panels
from depthbound.report.figures.series import (
    SEED_NOTE,
    Series,
    has_seeds,
    plot_median,
    series,
    setting,
)
from depthbound.report.figures.style import Sketch, log_scale, look, whole_ticks
from depthbound.results.archive import schema
from depthbound.results.archive.read import open_group
from depthbound.study.case import AXES

SAMPLED_PANELS = 4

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


@np.errstate(divide="ignore")
def _sampling(sampled: list[tuple[str, xr.Dataset]]) -> Figure:
    figure, all_axes = panels(len(sampled))
    for axes, (title, case) in zip(all_axes, sampled):
        paths = np.log10(case["paths"].values)
        axes.plot(paths, case["log10_bound"], "--", color="black", label="L·V/√M")
        case = case.dropna("sampler", how="all", subset=["error"])
        if COMPOSITE in case["sampler"]:
            axes.plot(paths, case["log10_composite_bound"], ":", color="black", label="L·v/√M")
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
    for x in ("depth", "r"):
        if chosen := series(frame, [x], 2):
            caption = (
                f"The nets' complexity against {x}. All three are exact values. V gives a "
                "guarantee on the "
                "sampling error; the entropy and risk rates made from it are only orders of growth."
            )
            yield Sketch(
                f"complexity_by_{x}",
                caption + (SEED_NOTE if has_seeds(chosen, x) else ""),
                partial(_norms, chosen, x),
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
