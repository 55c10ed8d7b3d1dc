"""The files in `tables/`."""

from pathlib import Path

import pandas as pd
import xarray as xr

from depthbound.report import markup
from depthbound.report.criteria import View, views
from depthbound.report.folder import write_captions
from depthbound.report.tables import (
    Captioned,
    case_columns,
    failures,
    paper_bounds,
    paper_tables,
    without_the_usual,
)
from depthbound.results.archive.query import to_frame
from depthbound.results.archive.read import config_of


def _answer(shown: list[View]) -> Captioned:
    parts = [(view.caption, rows) for view in shown if len(rows := view.answer_rows())]
    table = without_the_usual(pd.concat([rows for _, rows in parts])) if parts else pd.DataFrame()
    return Captioned(" ".join(dict(parts)), table)


def build_tables(archive: xr.Dataset) -> dict[str, Captioned]:
    shown = views(archive, frame := to_frame(archive))
    keys, epsilon = case_columns(frame), config_of(archive).bounds.epsilon
    results = dict.fromkeys(name for view in shown for name in view.file_columns())
    guarantees = [
        "log10_path_norm",
        "log10_norm_product",
        "log10_variation",
        "log10_variation_worst",
        "log10_paths_needed",
        "bits_plain",
        "bits_original",
    ]
    if frame["log10_composite"].notna().any():
        guarantees += ["log10_composite", "log10_composite_paths_needed"]
    scores = ["score", "selection_score", "squared_error", "log10_risk_rate"]
    scores += ["log10_constant_from", "log10_constant_to", "selected"]
    has_rivals = frame.duplicated("data_id", keep=False)
    rivals = frame[
        has_rivals & (frame["log10_constant_to"].notna() | (frame["selected"] == 1))
    ].sort_values(["dataset", "noise", "samples", "data_id", "log10_constant_to"])
    tables = {
        "depth_answer": _answer(shown),
        **{name: table for view in shown for name, table in view.files().items()},
        "paper_bounds": paper_bounds(frame, epsilon),
        **paper_tables(frame, epsilon),
        "cases": Captioned("Every case and its bounds.", frame[[*keys, "status", *results]]),
        "path_variation": Captioned(
            "Path quantities of output coordinate 0. The norms, variations, paths needed and "
            "bits are exact or "
            "guarantees; the entropy and the penalty (the risk rate) are only orders of growth.",
            frame[[*keys, *guarantees, "log10_entropy", "log10_risk_rate"]],
        ),
        "selection": Captioned(
            "The nets whose squared error + constant · penalty is lowest on their data for some "
            "constant, and the range of that. Unless paths.constant is set, the selected one has "
            "the best selection score, which is on held-out rows where the data have any. On a "
            "table with a learned head, it is the answer's chosen net.",
            rivals[["data_id", *keys, *scores]],
        ),
        "failures": failures(frame),
    }
    return {name: table for name, table in tables.items() if len(table.frame)}


def write_tables(archive: xr.Dataset, folder: Path) -> None:
    tables = build_tables(archive)
    write_captions(folder, {name: table.caption for name, table in tables.items()})
    for name, table in tables.items():
        parts = table.frame, markup.columns_of(table.frame), table.headings, table.caption
        for suffix, text in {
            "md": markup.markdown(*parts),
            "tex": markup.latex(*parts),
            "csv": markup.csv(table.frame),
        }.items():
            (folder / f"{name}.{suffix}").write_text(text, "utf-8")
