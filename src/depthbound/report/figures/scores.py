"""Validation scores against depth, for the report and for notebooks."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes

from depthbound.report.figures.style import look, whole_ticks


def draw_scores(
    axes: Axes, lines: Mapping[str, pd.DataFrame], chosen: tuple[float, float], score: str
) -> None:
    """Each line has `validation_score`, `low` and `high`, against its index."""
    for number, (label, line) in enumerate(lines.items()):
        axes.plot(line["validation_score"], label=label, **look(number))
        band = line.index, line["low"], line["high"]
        axes.fill_between(*band, color=look(number)["color"], alpha=0.15, linewidth=0)
        axes.set_xlabel(str(line.index.name))
    axes.plot(*chosen, "o", color="black", fillstyle="none", markersize=11, label="chosen")
    axes.set_ylabel(f"validation {score}")
    whole_ticks(axes)
