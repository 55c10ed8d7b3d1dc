"""Panels on a plain grid, in a figure that then grows around all its text.

Matplotlib's own layouts shrink the panels instead, let a legend overflow, and take longer.
"""

from itertools import pairwise
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from depthbound.report.figures.fonts import display_width

PANEL = 2.75, 2.05  # inches, as are all lengths here
GAP, MARGIN = 0.25, 0.08  # between panels at the least, and around all labels


def panels(
    count: int,
    columns: int = 2,
    share_y: bool = False,
    size: tuple[float, float] | None = None,
) -> tuple[Figure, list[Axes]]:
    columns, (width, height) = min(count, columns), size or (PANEL if count > 1 else (3.6, 2.4))
    rows = -(-count // columns)
    total = columns * (width + GAP) - GAP, rows * (height + GAP) - GAP
    figure = Figure(total)
    FigureCanvasAgg(figure)
    for index in range(count):
        row, column = divmod(index, columns)
        left, bottom = column * (width + GAP), (rows - 1 - row) * (height + GAP)
        box = left / total[0], bottom / total[1], width / total[0], height / total[1]
        figure.add_axes(box, sharey=figure.axes[0] if share_y and index else None)
        figure.axes[-1].tick_params(labelleft=not (share_y and column))
    return figure, list(figure.axes)


def colour_axes(figure: Figure) -> Axes:
    """For a colour bar, to the right of all panels."""
    width = figure.get_figwidth()
    return figure.add_axes((1 + 0.15 / width, 0, 0.13 / width, 1))


def legend(figure: Figure, columns: int = 4, note: str | None = None) -> None:
    """One legend, which `fit` puts under all panels, in as many columns as there is room for."""
    entries = {  # a class may be named like anything else, so the look counts too
        (label, str(handle.get_color()), handle.get_marker()): handle  # type: ignore[attr-defined]
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels())
    }
    labels = [label for label, *_ in entries]
    longest = max(display_width(line) for label in labels for line in label.splitlines() or [""])
    room = int((figure.get_figwidth() + 0.8) // (0.5 + 0.06 * longest))
    columns = max(1, min(room, max(columns, len(labels) // 4)))
    columns = ceil(len(labels) / ceil(len(labels) / columns))  # no more than its rows need
    key = figure.legend(entries.values(), labels, title=note, loc="upper center", ncols=columns)
    for line in key.get_lines():  # a sample's marker is too small to tell its shape
        line.set_markersize(max(line.get_markersize(), 4.5))


def _turn_crowded_ticks(axes: Axes) -> None:
    low, high = sorted(axes.get_xlim())
    labels = [each for each in axes.get_xticklabels() if low <= each.get_position()[0] <= high]
    boxes = [label.get_window_extent().padded(3) for label in labels if label.get_text()]
    if any(left.overlaps(right) for left, right in pairwise(boxes)):
        axes.tick_params("x", labelrotation=40, labelrotation_mode="xtick")


def _shifts(places: np.ndarray, extents: np.ndarray) -> np.ndarray:
    """Along one direction, how far each panel must move so that no labels touch.

    Each row of the arguments has a panel's two ends: without its labels, and with them.
    """
    shifts = np.zeros(len(places))
    for edge in np.unique(places[:, 0])[1:]:
        before, after = places[:, 1] < edge, places[:, 0] >= edge
        ends = extents + shifts[:, None]
        shifts[after] += max(0, ends[before, 1].max() + 2 * MARGIN - ends[after, 0].min())
    return shifts


def fit(figure: Figure) -> None:
    for axes in figure.axes:
        _turn_crowded_ticks(axes)
    inches, dpi = figure.dpi_scale_trans, figure.dpi
    # Shaped (panels, ends, directions), in inches
    places = np.array([axes.get_position(original=True) for axes in figure.axes])
    places = (places * figure.get_size_inches()).round(6)
    extents = np.array([axes.get_tightbbox(bbox_extra_artists=[]) for axes in figure.axes]) / dpi
    shifts = np.transpose([_shifts(places[..., i], extents[..., i]) for i in (0, 1)])[:, None]
    places, whole = places + shifts, Bbox.union(list(map(Bbox, extents + shifts)))
    anchor = np.array([(places[:, 0, 0].min() + places[:, 1, 0].max()) / 2, whole.y0])
    for key in figure.legends:
        key.set_bbox_to_anchor(tuple(anchor), inches)
        whole = Bbox.union([whole, key.get_window_extent().transformed(inches.inverted())])
    whole = whole.padded(MARGIN)
    figure.set_size_inches(whole.width, whole.height)
    for axes, place in zip(figure.axes, places):
        axes.set_position(Bbox((place - whole.min) / whole.size))
    for key in figure.legends:
        key.set_bbox_to_anchor(tuple(anchor - whole.min), inches)
