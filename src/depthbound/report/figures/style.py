"""The look that all figures share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from PIL import Image

from depthbound.report.figures import fonts
from depthbound.report.figures.layout import fit
from depthbound.report.markup import number

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ as well.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^Dv<>P"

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
    "figure.dpi": 200,
    "axes.titley": 1.0,  # which Matplotlib would work out anew at each drawing
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


class Sketch(NamedTuple):
    """A figure that is ready to be drawn."""

    name: str
    caption: str
    draw: Callable[[], Figure]

    @contextmanager
    def drawn(self) -> Iterator[Figure]:
        with matplotlib.style.context(["default", _STYLE, {"font.family": fonts.usual_family()}]):
            figure = self.draw()
            if fonts.assign_fonts(figure):  # that font's outlines cannot be embedded as TrueType
                matplotlib.rcParams["pdf.fonttype"] = 3
            fit(figure)
            yield figure

    def save(self, folder: Path) -> None:
        with self.drawn() as figure:
            figure.canvas.draw()
            pixels = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")  # type: ignore[attr-defined]
            pixels.save(folder / f"{self.name}.png", compress_level=2, dpi=(figure.dpi,) * 2)
            figure.savefig(folder / f"{self.name}.pdf", metadata={"CreationDate": None})


def look(index: int) -> dict:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[(index + index // len(COLOURS)) % len(MARKERS)],
    }


def literal(text: object, width: int = 48) -> str:
    """Users' text, wrapped, and safe from Matplotlib's mathematics and its hiding of `_a`."""
    plain = fonts.drawable(" ".join(str(text).split()))
    lines = wrap(plain, width * (len(plain) + 1) // (fonts.display_width(plain) + 1))
    return (" " if plain.startswith("_") else "") + "\n".join(lines).replace("$", r"\$")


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
                (number(value) if value < 1e6 else f"{value:.4g}")
                .replace("e-0", "e-")
                .replace("e+0", "e")
                .replace("e+", "e")
            )
        )
    )
    axis.set_minor_locator(NullLocator())
