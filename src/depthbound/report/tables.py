"""The tables that the page and the files have in common."""

from typing import NamedTuple

import pandas as pd

from depthbound.report import paper
from depthbound.report.answer import TASK, hardest_seed, in_order, pooled_bound
from depthbound.report.names import name_of
from depthbound.report.table_answer import recall_rows
from depthbound.results.archive.contest import Contest
from depthbound.results.archive.query import varying
from depthbound.study.case import Case
from depthbound.study.values import AUTO_BINS
from depthbound.training.solution import Status

_ALWAYS_SHOWN = "dataset", "samples", "noise", "width", "activation"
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
    anchor: str = ""  # by which the page links to it

    @property
    def headings(self) -> list[str]:
        return list(map(name_of, self.frame))


def case_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that tell cases apart."""
    return ["case", *dict.fromkeys(["dataset", "samples", "depth", *varying(frame)])]


def narrowed(table: pd.DataFrame, results: list[str]) -> pd.DataFrame:
    """The axes that tell its rows apart, and those of the results that it has."""
    axes = varying(table, [axis for axis in TASK if axis in table])
    has_seeds = "seeds" in table and (table["seeds"].fillna(1) != 1).any()
    shown = [name for name in results if name in table and (has_seeds or "seeds" not in name)]
    return table[list(dict.fromkeys(["dataset", *axes, *shown]))]


def without_the_usual(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that only say that an optional axis, or a second seed, is not in use."""
    optional = [axis for axis in TASK if axis not in _ALWAYS_SHOWN]
    usual = {axis: [Case._field_defaults[axis]] for axis in optional} | {"bins": [0, AUTO_BINS]}
    dropped = [axis for axis in optional if table[axis].isin(usual[axis]).all()]
    if (table["seeds"] == 1).all():
        dropped += ["seeds", "witness_seeds", *table.filter(regex="_(min|max|first_seed)$")]
    return table.drop(columns=dropped, errors="ignore")


def paper_bounds(frame: pd.DataFrame, epsilon: float) -> Captioned:
    """Above ε = 1 a bound speaks of less than zero risk, and its ratio to that would mislead."""
    caption, frame = PAPER_BOUNDS_CAPTION, frame[frame["status"] != Status.FAILED]
    if (own := frame[paper.has_papers_cost(frame)]).empty:
        return Captioned(caption, own[TASK])
    witness = hardest_seed(frame, "depth_witness").loc[own.groupby(TASK).size().index]
    bounds = [pooled_bound(own, *each, witness["depth_witness"]) for each in _PAPER_BOUNDS.items()]
    table = witness[["seeds", "depth_witness"]].join(bounds)
    table = table if epsilon <= 1 else table.drop(columns=table.filter(like="_ratio").columns)
    return Captioned(caption, without_the_usual(in_order(table)))


def recall(judged: list[Contest]) -> Captioned:
    rows = [recall_rows(contest) for contest in judged if contest.facts.classes]
    table = pd.concat(rows) if rows else pd.DataFrame(columns=TASK)
    constant = [axis for axis in TASK if axis not in ("dataset", *varying(table, TASK))]
    return Captioned(
        "The share of each class that the chosen net finds.", table.drop(columns=constant)
    )


def bound_columns(metrics: list[str]) -> list[str]:
    return [f"bound_{kind}_{metric}" for kind in ("transfer", "certified") for metric in metrics]


def failures(frame: pd.DataFrame) -> Captioned:
    failed = frame[frame["status"] == Status.FAILED]
    return Captioned("Cases that failed.", failed[[*case_columns(frame), "message"]])


def paper_tables(frame: pd.DataFrame, epsilon: float) -> dict[str, Captioned]:
    both = paper.comparison(frame, epsilon)
    ours = both.drop(
        columns=[name for name in both if name.startswith(("printed_", "paper_table"))]
    )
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
