"""Choose a study's figures, and draw them."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import xarray as xr

from depthbound.cluster.lifetime import end_with_parent
from depthbound.report.figures.complexity import complexity_sketches
from depthbound.report.figures.depth import depth_sketches
from depthbound.report.figures.one_case import case_sketches
from depthbound.report.figures.style import SUFFIXES, Sketch
from depthbound.report.folder import indexed
from depthbound.results.query import to_frame
from depthbound.results.read import config_of
from depthbound.study.config import FiguresConfig
from depthbound.training.solution import Status


def _chosen_cases(frame: pd.DataFrame, settings: FiguresConfig) -> list[str]:
    """Those that pass the filters, with the shallowest accurate net of each data set first."""
    if settings.filters is not None:
        passes = [frame[list(each)].isin(each).all(axis=1) for each in settings.filters]
        frame = frame[pd.concat([frame["case"].isna(), *passes], axis=1).any(axis=1)]
    ranked = frame.sort_values(
        ["samples", "depth_accurate", "risk", "depth"], ascending=[False, True, True, True]
    )
    place = ranked.groupby("dataset").cumcount().sort_values(kind="stable")
    return frame.loc[sorted(place.index[: settings.max_cases]), "case"].tolist()


def sketches(study: xr.Dataset) -> list[Sketch]:
    frame = to_frame(study)
    frame = frame[frame["status"] != Status.FAILED]
    if frame.empty:
        return []
    of_cases = [
        s
        for key in _chosen_cases(frame, config_of(study).figures)
        for s in case_sketches(study, key)
    ]
    return [*depth_sketches(study, frame), *of_cases, *complexity_sketches(study, frame)]


def _end_with_stage() -> None:
    """A pool's process would otherwise wait for ever if the stage is killed."""
    parent = multiprocessing.parent_process()
    assert parent
    end_with_parent(parent.sentinel)


def write_figures(study: xr.Dataset, folder: Path, processes: int) -> None:
    chosen = sketches(study)
    with indexed(folder, [sketch.name for sketch in chosen], SUFFIXES) as captions:
        captions.update({sketch.name: sketch.caption for sketch in chosen})
        # A forked process has the libraries already. No archive is open at this point.
        with ProcessPoolExecutor(
            processes, multiprocessing.get_context("fork"), _end_with_stage
        ) as pool:
            list(pool.map(partial(Sketch.save, folder=folder), chosen))
