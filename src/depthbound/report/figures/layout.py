"""Panels on a plain grid, in a figure that then grows around all its text.

Matplotlib's own layouts shrink the panels instead, let a legend overflow, and take longer.
"""

from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from depthbound.report.figures.fonts import display_width

PANEL = 2.75, 2.05  # inches, as are all lengths here
GAP = 0.7, 0.95  # which holds three lines of a title and an axis
MARGIN = 0.08


def panels(
    count: int,
    columns: int = 2,
    share_y: bool = False,
    size: tuple[float, float] | None = None,
    gap: tuple[float, float] = GAP,
) -> tuple[Figure, list[Axes]]:
    columns, (width, height) = min(count, columns), size or (PANEL if count > 1 else (3.6, 2.4))
    rows = -(-count // columns)
    total = columns * (width + gap[0]) - gap[0], rows * (height + gap[1]) - gap[1]
    figure = Figure(total)
    FigureCanvasAgg(figure)
    for index in range(count):
        row, column = divmod(index, columns)
        left, bottom = column * (width + gap[0]), (rows - 1 - row) * (height + gap[1])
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
    figure.legend(entries.values(), labels, title=note, loc="upper center", ncols=columns)


def _turn_crowded_ticks(axes: Axes) -> None:
    low, high = sorted(axes.get_xlim())
    labels = [each for each in axes.get_xticklabels() if low <= each.get_position()[0] <= high]
    boxes = [label.get_window_extent().padded(3) for label in labels if label.get_text()]
    if any(left.overlaps(right) for left, right in pairwise(boxes)):
        axes.tick_params("x", labelrotation=40, labelrotation_mode="xtick")


def fit(figure: Figure) -> None:
    inches = figure.dpi_scale_trans
    for axes in figure.axes:
        _turn_crowded_ticks(axes)
    drawn = Bbox.union([axes.get_tightbbox(bbox_extra_artists=[]) for axes in figure.axes])  # type: ignore[misc]
    whole = drawn = drawn.transformed(inches.inverted())
    anchor = figure.get_figwidth() / 2, drawn.y0
    for key in figure.legends:
        key.set_bbox_to_anchor(anchor, inches)
        whole = Bbox.union([drawn, key.get_window_extent().transformed(inches.inverted())])
    whole, to_inches = whole.padded(MARGIN), figure.transFigure - inches
    places = [axes.get_position(original=True).transformed(to_inches) for axes in figure.axes]
    figure.set_size_inches(whole.width, whole.height)
    for axes, place in zip(figure.axes, places):
        moved = place.translated(-whole.x0, -whole.y0)
        axes.set_position(Bbox(moved.get_points() / whole.size))
    for key in figure.legends:
        key.set_bbox_to_anchor((anchor[0] - whole.x0, anchor[1] - whole.y0), inches)
