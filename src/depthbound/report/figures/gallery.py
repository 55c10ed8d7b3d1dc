"""Choose a study's figures, and draw them."""

from functools import partial
from pathlib import Path

import pandas as pd
import xarray as xr

from depthbound.processes import forked_map
from depthbound.report.criteria import views
from depthbound.report.figures import fonts
from depthbound.report.figures.complexity import complexity_sketches
from depthbound.report.figures.depth import depth_sketches
from depthbound.report.figures.heat_maps import heat_map_sketches
from depthbound.report.figures.one_case import case_sketches
from depthbound.report.figures.scaling import scaling_sketches
from depthbound.report.figures.series import matching
from depthbound.report.figures.style import Sketch
from depthbound.report.folder import write_captions
from depthbound.results.archive.query import to_frame
from depthbound.results.archive.read import config_of
from depthbound.study.config import FiguresConfig
from depthbound.training.solution import Status


def _chosen_cases(frame: pd.DataFrame, answers: list[str], settings: FiguresConfig) -> list[str]:
    """Those that pass the filters: first each data set's answer, or its shallowest accurate net."""
    frame = matching(frame, settings.filters)
    ranked = frame.assign(is_answer=frame["case"].isin(answers)).sort_values(
        ["is_answer", "samples", "depth_accurate", "risk", "depth"],
        ascending=[False, False, True, True, True],
    )
    place = ranked.groupby("dataset").cumcount().sort_values(kind="stable")
    return frame.loc[sorted(place.index[: settings.max_cases]), "case"].tolist()


def sketches(archive: xr.Dataset) -> list[Sketch]:
    frame, settings = to_frame(archive), config_of(archive).figures
    if (frame := frame[frame["status"] != Status.FAILED]).empty:
        return []
    shown = views(archive, frame)
    compared = pd.concat([view.compared() for view in shown]).sort_index()
    answers = {case: why for view in shown for case, why in view.telling().items()}
    is_drawable = frame["case"].isin([*answers, *compared["case"]]) | bool(settings.filters)
    drawn = _chosen_cases(frame[is_drawable], list(answers), settings)
    return [
        *(sketch for view in shown for sketch in view.sketches()),
        *depth_sketches(archive, compared),
        *scaling_sketches(archive, compared),
        *heat_map_sketches(archive, frame, compared),
        *(sketch for key in drawn for sketch in case_sketches(archive, key, answers.get(key, ""))),
        *complexity_sketches(archive, frame[frame["log10_path_norm"].notna()]),
    ]


def write_figures(archive: xr.Dataset, folder: Path, processes: int) -> None:
    chosen = sketches(archive)
    write_captions(folder, {sketch.name: sketch.caption for sketch in chosen})
    fonts.usual_family()  # once, for all processes
    list(forked_map(partial(Sketch.save, folder=folder), chosen, processes))
