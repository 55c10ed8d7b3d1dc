"""The study's tables, and their files."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
import xarray as xr

from depthbound.report import markup, paper
from depthbound.report.answer import TASK, depth_answer, hardest_seed, in_order, pooled_bound
from depthbound.report.folder import write_captions
from depthbound.report.names import name_of
from depthbound.report.table_answer import answer_row, recall_rows
from depthbound.results.contest import Contest, contests, is_validated
from depthbound.results.query import to_frame, varying
from depthbound.results.read import config_of
from depthbound.study.case import Case
from depthbound.training.solution import Status

_PAPER_BOUNDS = {
    "bound_exponential": "exponential_l2",
    "bound_transfer_l2": "transfer_l2",
    "bound_transfer_linf": "transfer_linf",
}
PAPER_BOUNDS_CAPTION = (
    "The paper's own bounds, from nets trained as in the paper: the best net, and the hardest "
    "seed. In linf they do not promise zero risk."
)


class Captioned(NamedTuple):
    caption: str
    frame: pd.DataFrame

    @property
    def headings(self) -> list[str]:
        return list(map(name_of, self.frame))


def case_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that tell cases apart."""
    return ["case", *dict.fromkeys(["dataset", "samples", "depth", *varying(frame)])]


def _without_the_usual(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that only say that an optional axis, or a second seed, is not in use."""
    usual = {
        axis: Case._field_defaults[axis]
        for axis in ("turns", "radius", "head", "hidden", "step_size")
    }
    dropped = [axis for axis, value in usual.items() if (table[axis] == value).all()]
    if (table["seeds"] == 1).all():
        dropped += ["seeds", "witness_seeds", *table.filter(regex="_(min|max)$")]
    return table.drop(columns=dropped, errors="ignore")


def _answer(frame: pd.DataFrame, epsilon: float, judged: list[Contest]) -> Captioned:
    """`frame` has the cases that are judged by their training rows, and `judged` the others."""
    parts = {}
    if judged:
        caption = (
            "The depth chosen on validation rows. Scores are accuracies or R², with low and high "
            "as their 95% interval. The gain of deeper nets is a 95% upper limit."
        )
        parts[caption] = pd.DataFrame(map(answer_row, judged))
    if len(frame):
        caption = (
            "Layers needed for zero risk: the best net within a seed, and then the hardest seed. "
            "The depth that suffices covers the seeds reached, and a bound all seeds. A ratio is "
            "the bound over the depth that suffices. Bounds are left out where ε is above 1."
        )
        unshown = ["deepest", "best_accuracy", "accurate_seeds"]
        parts[caption] = depth_answer(frame, epsilon).drop(columns=unshown)
    table = _without_the_usual(pd.concat(parts.values())) if parts else pd.DataFrame()
    return Captioned(" ".join(parts), table)


def paper_bounds(frame: pd.DataFrame) -> Captioned:
    caption, frame = PAPER_BOUNDS_CAPTION, frame[frame["status"] != Status.FAILED]
    if (own := frame[paper.has_papers_cost(frame)]).empty:
        return Captioned(caption, own[TASK])
    witness = hardest_seed(frame, "depth_witness").loc[own.groupby(TASK).size().index]
    bounds = [pooled_bound(own, *each, witness["depth_witness"]) for each in _PAPER_BOUNDS.items()]
    table = witness[["seeds", "depth_witness"]].join(bounds)
    return Captioned(caption, _without_the_usual(in_order(table)))


def recall(judged: list[Contest]) -> Captioned:
    rows = [recall_rows(contest) for contest in judged if contest.facts.classes]
    table = pd.concat(rows) if rows else pd.DataFrame(columns=TASK)
    constant = [axis for axis in TASK[1:] if axis not in varying(table, TASK)]
    return Captioned(
        "The share of each class that the chosen net finds.", table.drop(columns=constant)
    )


def bound_columns(metrics: list[str]) -> list[str]:
    return [f"bound_{kind}_{metric}" for kind in ("transfer", "certified") for metric in metrics]


def failures(frame: pd.DataFrame) -> Captioned:
    failed = frame[frame["status"] == Status.FAILED]
    return Captioned("Cases that failed.", failed[[*case_columns(frame), "message"]])


def _results(validated: pd.Series, metrics: list[str]) -> list[str]:
    """The columns of the table of cases."""
    of_tables = ["weight_count", "score", "validation_score", "test_score"]
    of_others = [
        "objective",
        "risk",
        "accuracy",
        "test_accuracy",
        "depth_witness",
        "bound_exponential",
    ]
    if validated.all():
        of_others, metrics = [], ["mean"]
    return ["status", *of_tables * bool(validated.any()), *of_others, *bound_columns(metrics)]


def paper_tables(frame: pd.DataFrame, epsilon: float) -> dict[str, Captioned]:
    both = paper.comparison(frame, epsilon)
    ours = both.drop(columns=[name for name in both if name.startswith("printed_")])
    method = (
        "The paper's N₂ and N∞ are our transfer bounds in l2 and linf (bound_transfer_l2 and "
        "bound_transfer_linf). Its N̂(β,ρ) is our exponential bound with β and ρ fitted as in its "
        "tables, to ρ^(k+1) (paper_bound_exponential)."
    )
    return {
        "paper_table_1": Captioned(
            f"The paper's Table 1: noise-free data. {method}",
            ours[ours["noise"] == 0].drop(columns="noise"),
        ),
        "paper_table_2": Captioned(
            f"The paper's Table 2: noisy data. {method}",
            ours[ours["noise"] > 0].drop(columns="noise"),
        ),
        "paper_comparison": Captioned(
            f"Our values beside those printed in the paper. {method}", both
        ),
    }


def build_tables(study: xr.Dataset) -> dict[str, Captioned]:
    frame, metrics = to_frame(study), study["metric"].values.tolist()
    keys, epsilon = case_columns(frame), config_of(study).bounds.epsilon
    validated, judged = is_validated(study, frame), list(contests(study, frame, TASK))
    guarantees = [
        "log10_path_norm",
        "log10_norm_product",
        "log10_variation",
        "log10_variation_worst",
        "log10_paths_needed",
        "bits_plain",
        "bits_original",
    ]
    scores = ["score", "selection_score", "squared_error", "log10_risk_rate"]
    scores += ["log10_constant_from", "log10_constant_to", "selected"]
    has_rivals = frame.duplicated("data_id", keep=False)
    rivals = frame[has_rivals & frame["log10_constant_to"].notna()].sort_values(
        ["dataset", "noise", "samples", "data_id", "log10_constant_to"]
    )
    tables = {
        "depth_answer": _answer(frame[~validated], epsilon, judged),
        "recall": recall(judged),
        "paper_bounds": paper_bounds(frame),
        **paper_tables(frame, epsilon),
        "cases": Captioned(
            "Every case and its bounds.", frame[[*keys, *_results(validated, metrics)]]
        ),
        "path_variation": Captioned(
            "Path quantities of output coordinate 0. The norms, variations, paths needed and "
            "bits are exact or "
            "guarantees; the entropy and the penalty (the risk rate) are only orders of growth.",
            frame[[*keys, *guarantees, "log10_entropy", "log10_risk_rate"]],
        ),
        "selection": Captioned(
            "The nets whose squared error + constant · penalty is lowest on their data for some "
            "constant, and the range of that. Unless paths.constant is set, the selected one has "
            "the best selection score, which is on held-out rows where the data have any.",
            rivals[["data_id", *keys, *scores]],
        ),
        "failures": failures(frame),
    }
    return {name: table for name, table in tables.items() if len(table.frame)}


def write_tables(study: xr.Dataset, folder: Path) -> None:
    tables = build_tables(study)
    write_captions(folder, {name: table.caption for name, table in tables.items()})
    for name, table in tables.items():
        parts = table.frame, markup.columns_of(table.frame), table.headings, table.caption
        for suffix, text in {
            "md": markup.markdown(*parts),
            "tex": markup.latex(*parts),
            "csv": markup.csv(table.frame),
        }.items():
            (folder / f"{name}.{suffix}").write_text(text, "utf-8")
