"""The look that all figures share."""

import warnings
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ as well.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^Dv<>P"
PANEL_INCHES = (3.4, 2.7)

_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.title_fontsize": 7.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


class Sketch(NamedTuple):
    """A figure that is ready to be drawn."""

    name: str
    caption: str
    draw: Callable[[], Figure]

    def save(self, folder: Path) -> None:
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = self.draw()
            figure.savefig(folder / f"{self.name}.png", pil_kwargs={"compress_level": 3})
            figure.set_layout_engine("none")  # the layout costs more than the drawing
            figure.savefig(folder / f"{self.name}.pdf", metadata={"CreationDate": None})


def look(index: int) -> dict:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[(index + index // len(COLOURS)) % len(MARKERS)],
    }


def literal(text: object) -> str:
    """Users' text, safe from Matplotlib's mathematics and its hiding of labels such as _a."""
    return str(text).replace("$", r"\$").replace("_", " _", str(text).startswith("_"))


def panels(count: int, columns: int = 2, share_y: bool = False) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = -(-count // columns)
    width, height = PANEL_INCHES
    figure = Figure((max(width * columns, 4.4), height * rows + 0.5), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, sharey=share_y).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def legend(figure: Figure, columns: int = 4, note: str | None = None) -> None:
    """One legend under all panels."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels())
    }
    figure.legend(
        entries.values(),
        entries,
        title=note,
        loc="outside lower center",
        ncols=min(columns, 2 * len(figure.axes)),
    )


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def log_scale(axes: Axes, which: str, ticks: list[float] | None = None) -> None:
    """With plain labels and no minor ticks, which are slow to draw."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    if ticks is not None and len(ticks) <= 7:
        gap = (ticks[-1] / ticks[0]) ** 0.1  # closer labels would overlap
        axis.set_ticks([ticks[0], *(b for a, b in pairwise(ticks) if b > gap * a)])
    elif high < 20 * low:
        axis.set_major_locator(MaxNLocator(5))
    elif high < 300 * low:
        axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set_major_formatter(
        FuncFormatter(
            lambda value, _: (
                f"{value:g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
            )
        )
    )
    axis.set_minor_locator(NullLocator())
