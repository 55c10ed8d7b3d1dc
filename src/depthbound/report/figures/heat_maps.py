"""A result over two swept axes."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from depthbound.report.figures.layout import colour_axes, panels
from depthbound.report.figures.series import Series, quartiles, series
from depthbound.report.figures.style import Sketch, literal
from depthbound.report.markup import NOT_REACHED, cell, number
from depthbound.report.names import name_of
from depthbound.results.archive import schema
from depthbound.results.archive.query import varying
from depthbound.results.archive.read import config_of, tables_of
from depthbound.study.case import AXES, SEED_AXES
from depthbound.study.config import HeatMapConfig

MOST_CELLS_WITH_TEXT = 64

SEEDS_NOTE = (
    ' Cells show the median over seeds. "Not reached" counts as infinite, and k/n says how many '
    "seeds reached."
)


def _label_cells(axes: Axes, texts: pd.DataFrame, is_dark: np.ndarray) -> None:
    """As large as a cell allows, since a phone shows the figure small."""
    width, height = np.divide(axes.bbox.size, texts.shape[::-1]) * 72 / axes.figure.dpi  # points
    words = " ".join(map(str, texts.to_numpy().flat)).split()
    size = np.clip(min(width / max(map(len, words), default=1), height / 4), 7, 11)
    write = partial(axes.text, ha="center", va="center", size=size)
    for (row, column), text in np.ndenumerate(texts):
        if isinstance(text, str):
            write(column + 0.5, row + 0.5, text, color="white" if is_dark[row, column] else "black")


def draw_grid(grid: pd.DataFrame, texts: pd.DataFrame, label: str, title: str) -> Figure:
    """An infinite value gets no colour. The grid's index and columns are named by their axes."""
    figure, (axes,) = panels(1)
    values = np.ma.masked_invalid(grid.to_numpy(float))
    is_wide = values.count() and 0 < 20 * values.min() < values.max()
    image = axes.pcolormesh(values, cmap="cividis", norm=LogNorm() if is_wide else Normalize())
    is_dark = np.ma.filled(np.ma.asarray(image.norm(values)) < 0.55, False)
    is_whole = not (values.compressed() % 1).any() and not is_wide
    figure.colorbar(
        image,
        colour_axes(figure),
        label=literal(label, 36),
        ticks=MaxNLocator(integer=True) if is_whole else None,
    )
    if grid.size <= MOST_CELLS_WITH_TEXT:
        _label_cells(axes, texts, is_dark)
    for axis, ticks in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
        step = -(-len(ticks) // 8)
        labels = [literal(cell(tick), 18) for tick in ticks[::step]]
        axis.set_ticks(np.arange(len(ticks))[::step] + 0.5, labels)
        axis.set_label_text(schema.COORDINATES[ticks.name])
    axes.set_title(title)
    return figure


def _median(values: pd.Series) -> float:
    return quartiles(values.to_numpy())[1]


def _text(values: pd.Series) -> str:
    median, reached = _median(values), values.count()
    text = NOT_REACHED.replace(" ", "\n") if median == np.inf else number(median, 3)
    return text + (f"\n{reached}/{len(values)}" if reached < len(values) > 1 else "")


def _heat_map(chosen: Series, settings: HeatMapConfig) -> Figure:
    cells = chosen.cases.groupby([settings.y, settings.x])[settings.value]
    grid, texts = (cells.apply(summary).unstack() for summary in (_median, _text))
    return draw_grid(grid, texts, name_of(settings.value), chosen.title)


def _largest_plane(frame: pd.DataFrame, tables: list[str]) -> list[HeatMapConfig]:
    swept = varying(frame, [axis for axis in AXES if axis not in (*SEED_AXES, "dataset", "solver")])
    sizes = {
        (x, y): len(chosen.cases.drop_duplicates([x, y]))
        for x, y in combinations(swept, 2)
        for chosen in series(frame, [x, y], 1)[0]
    }
    # On a table the answer is about accuracy, and the bounds are seldom reached.
    value = {"value": "score"} if (frame["dataset"].isin(tables)).all() else {}
    largest = sorted(sizes, key=lambda plane: -sizes[plane])[:1]
    return [HeatMapConfig(x=x, y=y, **value) for x, y in largest]


def heat_map_sketches(
    archive: xr.Dataset, frame: pd.DataFrame, usual: pd.DataFrame
) -> Iterator[Sketch]:
    """Those that the config asks for, or else one of the `usual` cases."""
    asked = config_of(archive).figures.heat_maps
    frame = usual if asked is None else frame
    heat_maps = _largest_plane(usual, list(tables_of(archive))) if asked is None else asked
    for index, settings in enumerate(heat_maps, start=1):
        for plane in series(frame, [settings.x, settings.y], 1)[0]:
            caption = f"The {name_of(settings.value)} over {settings.x} and {settings.y}."
            caption += SEEDS_NOTE if plane.cases.duplicated([settings.x, settings.y]).any() else ""
            yield Sketch(
                f"heat_map_{index}_{settings.x}_{settings.y}",
                caption,
                partial(_heat_map, plane, settings),
            )
