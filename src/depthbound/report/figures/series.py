"""Cut any grid into series: cases that differ only in some axes and in their seeds."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from depthbound.report.figures.style import Sketch, literal
from depthbound.report.markup import cell
from depthbound.results.archive.query import varying
from depthbound.study.case import AXES, SEED_AXES, Case
from depthbound.study.config import FiguresConfig
from depthbound.study.defaults import followers

MOST_PANELS = 12
SEED_NOTE = " Seeds show as a median and an interquartile band."


class Series(NamedTuple):
    title: str
    cases: pd.DataFrame


def setting(case: pd.Series, axes: Collection[str], always: Sequence[str] = ()) -> str:
    """The case's values on these axes, leaving out most of those that have their defaults."""
    usual, always = Case._field_defaults, ["samples", "depth", *always]
    shown = [a for a in axes if a != "dataset" and (a in always or case[a] != usual[a])]
    parts = ([case["dataset"]] if "dataset" in axes else []) + [
        f"{a}={cell(case[a])}" for a in shown
    ]
    return literal(", ".join(parts))


def _follow(swept: pd.DataFrame, axes: set[str]) -> bool:
    """Whether the other axes tell all cases apart without these."""
    return axes.isdisjoint(swept) or not swept.drop(columns=axes & set(swept)).duplicated().any()


def series(
    frame: pd.DataFrame,
    along: Sequence[str],
    most: int,
    prefer: str | None = None,
    may_be_flat: bool = False,
) -> tuple[list[Series], int]:
    """The `most` series with the most points that have `prefer`, and how many there are in all.

    A series varies on each of `along`, unless it `may_be_flat`. Where there is room for several,
    every data set gets one, up to `MOST_PANELS`.
    """
    # The solver follows from the stage cost, unless a case is there with both solvers.
    swept = frame[list(dict.fromkeys([*along, *varying(frame)]))]
    ignored = [*along, *SEED_AXES] + (["solver"] if _follow(swept, {"solver"} - set(along)) else [])
    fixed = [axis for axis in AXES if axis not in ignored]
    following = followers(along, set(frame["head"].unique())) - set(along)
    if _follow(swept, following):
        fixed = [axis for axis in fixed if axis not in following]
    numbers = frame.groupby([axis for axis in fixed if axis in swept] or "dataset").ngroup()
    by_series = frame.groupby(numbers)
    spans = (by_series[list(along)].nunique() > 1).all(axis=1) | may_be_flat
    counts = frame[prefer].notna() if prefer else pd.Series(True, frame.index)
    points = counts.groupby([numbers, *(frame[axis] for axis in along)]).max()
    merit = pd.DataFrame(
        {
            "length": points.groupby(level=0).sum(),
            "samples": by_series["samples"].max(),
            "dataset": by_series["dataset"].first(),
        }
    )
    ranked = merit[spans].sort_values(["length", "samples"], ascending=False, kind="stable")
    places = ranked.groupby("dataset").cumcount().sort_values(kind="stable")
    best = places.index[: most if most == 1 else max(most, min((places == 0).sum(), MOST_PANELS))]
    groups = [frame[numbers == number] for number in sorted(best)]
    differing = varying(swept[numbers.isin(best)], [axis for axis in fixed if axis in swept])
    return [Series(setting(g.iloc[0], fixed, differing), g) for g in groups], len(ranked)


def matching(frame: pd.DataFrame, filters: list[dict[str, list]] | None) -> pd.DataFrame:
    if filters is None or frame.empty:
        return frame
    cases = (Case(**axes) for axes in frame[list(AXES)].to_dict("records"))
    return frame[[case.matches(filters) for case in cases]]


class SeriesFigures(NamedTuple):
    """Figures with a panel for each series, which the config may choose."""

    frame: pd.DataFrame
    settings: FiguresConfig

    def sketch(
        self,
        name: str,
        caption: str,
        draw: Callable[[list[Series]], Figure],
        along: Sequence[str],
        most: int = 4,
        prefer: str | None = None,
        may_be_flat: bool = False,
    ) -> Iterator[Sketch]:
        """Yield the figure, unless no series varies along those axes."""
        if filters := self.settings.series_filters.get(name):
            most, may_be_flat = MOST_PANELS, True
        if (frame := matching(self.frame, filters)).empty:
            return
        chosen, count = series(frame, along, most, prefer, may_be_flat)
        if any(each.cases.duplicated(list(along)).any() for each in chosen):
            caption += SEED_NOTE
        if count > len(chosen):
            caption += (
                f" These are {len(chosen)} of {count:,} series; figures.series.{name} in the "
                "config chooses others."
            )
        if chosen:
            yield Sketch(name, caption, partial(draw, chosen))


def quartiles(values: np.ndarray) -> np.ndarray:
    """Along the first axis, with NaN counted as infinite."""
    ordered = np.sort(np.where(np.isnan(values), np.inf, values), axis=0)
    positions = (len(ordered) - 1) * np.array([0.25, 0.5, 0.75])
    return (ordered[np.floor(positions).astype(int)] + ordered[np.ceil(positions).astype(int)]) / 2


def plot_band(
    axes: Axes,
    x: np.ndarray,
    low: np.ndarray,
    median: np.ndarray,
    high: np.ndarray,
    **style: object,
) -> None:
    (line,) = axes.plot(x, np.where(np.isfinite(median), median, np.nan), **style)  # type: ignore[arg-type]
    if (low < high).any():
        finite = np.concatenate([low, median, high])
        top = 2 * finite[np.isfinite(finite)].max()  # an open-ended band runs well above the rest
        shown = np.isfinite(low)
        axes.fill_between(
            x,
            np.where(shown, low, np.nan),
            np.where(np.isfinite(high), high, top),
            color=line.get_color(),
            alpha=0.15,
            linewidth=0,
        )


def plot_median(
    axes: Axes, cases: pd.DataFrame, x: str, y: str, count_reached: bool = False, **style: object
) -> None:
    groups = {at: values.to_numpy() for at, values in cases.groupby(x)[y]}
    low, median, high = np.transpose([quartiles(values) for values in groups.values()])
    plot_band(axes, np.array(list(groups)), low, median, high, **style)
    for (at, values), height in zip(groups.items(), median):
        reached = np.isfinite(values).sum()
        if count_reached and len(values) > 1 and 0 < reached < len(values) and len(groups) <= 20:
            spot = at, height if np.isfinite(height) else np.nanmax(values)
            axes.plot(*spot, alpha=0)  # keeps the note within the limits
            axes.annotate(
                f"{reached}/{len(values)}",
                spot,
                (0, 3),
                textcoords="offset points",
                ha="center",
                fontsize=7,
                color=style.get("color"),
            )
