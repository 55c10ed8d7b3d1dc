"""Scores against depth, for the report and for notebooks."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import SymmetricalLogLocator

from depthbound.report.figures.style import look, whole_ticks


def new_axes(count: int) -> list[Axes]:
    """Side by side, in a figure that a notebook shows."""
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=(1.5 + 4.5 * count, 4), layout="constrained")
    return list(figure.subplots(1, count, squeeze=False)[0])


def _mark_chosen(axes: Axes, point: tuple[float, float]) -> None:
    axes.plot(*point, "o", color="black", fillstyle="none", markersize=11, label="chosen")
    whole_ticks(axes)


def draw_scores(
    axes: Axes, lines: Mapping[str, pd.DataFrame], chosen: tuple[float, float], score: str
) -> None:
    """Each line has `validation_score`, `low` and `high`, against its index."""
    for number, (label, line) in enumerate(lines.items()):
        axes.plot(line["validation_score"], label=label, **look(number))
        band = line.index, line["low"], line["high"]
        axes.fill_between(*band, color=look(number)["color"], alpha=0.15, linewidth=0)
        axes.set_xlabel(str(line.index.name))
    _mark_chosen(axes, chosen)
    axes.set_ylabel(f"validation {score}")


def draw_shortening(
    axes: Sequence[Axes], scores: pd.DataFrame, chosen: int, tolerance: float, loss: str
) -> None:
    """What a net loses by its number of blocks, and what it saves."""
    losses, savings = axes
    losses.plot(scores["loss"], label="measured", **look(0))
    losses.plot(scores["limit"], label="95% upper limit", linestyle="--", **look(1))
    losses.axhline(tolerance, color="grey", linestyle=":", label="tolerance")
    _mark_chosen(losses, (chosen, scores.loc[chosen, "loss"]))
    losses.set_yscale("symlog", linthresh=tolerance)
    losses.yaxis.set_major_locator(
        SymmetricalLogLocator(base=10, linthresh=tolerance, subs=(1, 2, 5))
    )
    losses.yaxis.set_major_formatter("{x:g}")
    losses.set(xlabel="blocks", ylabel=loss)
    savings.plot(scores["weights"] / scores["weights"].iloc[0], label="weights", **look(2))
    savings.plot(1 / scores["speed"], label="measured time", **look(3))
    _mark_chosen(savings, (chosen, 1 / scores.loc[chosen, "speed"]))
    savings.set(xlabel="blocks", ylabel="share of the original's", ylim=0)
    for each in axes:
        each.legend(frameon=False)
