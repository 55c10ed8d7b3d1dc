"""Choose a study's figures, and draw them."""

from functools import partial
from pathlib import Path

import pandas as pd
import xarray as xr

from depthbound.processes import forked_map
from depthbound.report.figures import fonts
from depthbound.report.figures.complexity import complexity_sketches
from depthbound.report.figures.depth import depth_sketches
from depthbound.report.figures.heat_maps import heat_map_sketches
from depthbound.report.figures.one_case import case_sketches
from depthbound.report.figures.scaling import scaling_sketches
from depthbound.report.figures.style import Sketch
from depthbound.report.figures.validation import leading_contests, table_sketches
from depthbound.report.folder import write_captions
from depthbound.results.contest import Contest, is_validated
from depthbound.results.query import to_frame
from depthbound.results.read import config_of
from depthbound.study.case import AXES, Case
from depthbound.study.config import FiguresConfig
from depthbound.training.solution import Status


def _chosen_cases(frame: pd.DataFrame, answers: list[str], settings: FiguresConfig) -> list[str]:
    """Those that pass the filters: first each data set's answer, or its shallowest accurate net."""
    if settings.filters is not None:
        cases = (Case(**axes) for axes in frame[list(AXES)].to_dict("records"))
        frame = frame[[case.matches(settings.filters) for case in cases]]
    ranked = frame.assign(is_answer=frame["case"].isin(answers)).sort_values(
        ["is_answer", "samples", "depth_accurate", "risk", "depth"],
        ascending=[False, False, True, True, True],
    )
    place = ranked.groupby("dataset").cumcount().sort_values(kind="stable")
    return frame.loc[sorted(place.index[: settings.max_cases]), "case"].tolist()


def _telling_case(contest: Contest) -> str:
    """The chosen net or, since a linear model has no layers to show, the deepest."""
    chosen = contest.candidates.iloc[contest.chosen]
    return (chosen if chosen["depth"] else contest.candidates.iloc[-1])["case"]


def sketches(study: xr.Dataset) -> list[Sketch]:
    frame, settings = to_frame(study), config_of(study).figures
    frame = frame[frame["status"] != Status.FAILED]
    if frame.empty:
        return []
    leading, validated = leading_contests(study, frame), is_validated(study, frame)
    answers = list(map(_telling_case, leading))
    # Of a table's nets only those are drawn, unless others are asked for.
    drawable = frame if settings.filters else frame[~validated | frame["case"].isin(answers)]
    return [
        *table_sketches(study, leading),
        *depth_sketches(study, frame[~validated]),
        *scaling_sketches(study, frame[~validated]),
        *heat_map_sketches(study, frame, frame[~validated]),
        *(
            s
            for key in _chosen_cases(drawable, answers, settings)
            for s in case_sketches(study, key)
        ),
        *complexity_sketches(study, frame),
    ]


def write_figures(study: xr.Dataset, folder: Path, processes: int) -> None:
    chosen = sketches(study)
    write_captions(folder, {sketch.name: sketch.caption for sketch in chosen})
    fonts.usual_family()  # once, for all processes
    list(forked_map(partial(Sketch.save, folder=folder), chosen, processes))
