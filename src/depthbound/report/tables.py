"""The study's tables, and their files."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
import xarray as xr

from depthbound.report import markup, paper
from depthbound.report.answer import depth_answer
from depthbound.report.folder import indexed
from depthbound.results.query import to_frame, varying
from depthbound.results.read import config_of
from depthbound.study.case import AXES, Case
from depthbound.training.solution import Status

_SYMBOLS = {
    "beta": "β",
    "rho": "ρ",
    "bound_exponential": "N(β,ρ)",
    "bound_l2": "N2",
    "bound_linf": "N∞",
}
_HEADINGS = {
    **{f"ours_{name}": symbol for name, symbol in _SYMBOLS.items()},
    **{f"printed_{name}": f"{symbol} printed" for name, symbol in _SYMBOLS.items()},
    **{f"{kind}_ratio": "× too large" for kind in ("exponential", "transfer", "certified")},
    **{f"{kind}_metric": "in metric" for kind in ("transfer", "certified")},
    **{axis: axis for axis in AXES},
    "depth_floor": "at least",
    "depth_witness": "layers that suffice",
    "witness_case": "proved by",
    "witness_seeds": "seeds reached",
    "test_accuracy_cropped": "test accuracy there",
    "log10_risk_rate": "log10 penalty",
}


class Captioned(NamedTuple):
    caption: str
    frame: pd.DataFrame

    @property
    def headings(self) -> list[str]:
        return [_HEADINGS.get(name, name.replace("_", " ")) for name in self.frame]


def case_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that tell cases apart."""
    return ["case", *dict.fromkeys(["dataset", "samples", "depth", *varying(frame)])]


def _answer(frame: pd.DataFrame, metrics: list[str]) -> Captioned:
    answer = depth_answer(frame, metrics)
    dropped = ["deepest", "best_accuracy", "accurate_seeds"]
    optional = ("turns", "head", "hidden", "step_size")
    dropped += [axis for axis in optional if (answer[axis] == Case._field_defaults[axis]).all()]
    dropped += ["seeds", "witness_seeds"] * bool((answer["seeds"] == 1).all())
    return Captioned(
        "Layers needed for zero risk, and the tightest bound of each kind over the witnessed "
        "depth. "
        "Where seeds are pooled, the depth that suffices is the hardest seed's among those "
        "reached.",
        answer.drop(columns=dropped),
    )


def _paper_tables(frame: pd.DataFrame, epsilon: float) -> dict[str, Captioned]:
    both = paper.comparison(frame, epsilon)
    ours = both.drop(columns=[name for name in both if name.startswith("printed_")])
    method = "As in the paper's tables, β and ρ are fitted with ρ^(k+1)."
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
    keys = case_columns(frame)
    bounds = [f"bound_{kind}_{metric}" for kind in ("transfer", "certified") for metric in metrics]
    results = [
        "status",
        "objective",
        "risk",
        "accuracy",
        "test_accuracy",
        "depth_witness",
        "bound_exponential",
    ]
    guarantees = [
        "log10_path_norm",
        "log10_norm_product",
        "log10_variation",
        "log10_variation_worst",
        "log10_paths_needed",
        "bits_plain",
        "bits_original",
    ]
    scores = ["squared_error", "log10_risk_rate", "log10_score", "selected"]
    rivals = frame[frame.duplicated("data_id", keep=False)].sort_values(
        ["dataset", "noise", "samples", "data_id", "log10_score"]
    )
    tables = {
        "depth_answer": _answer(frame, metrics),
        **_paper_tables(frame, config_of(study).bounds.epsilon),
        "cases": Captioned("Every case and its bounds.", frame[[*keys, *results, *bounds]]),
        "path_variation": Captioned(
            "Path quantities of output coordinate 0. The norms, variations, paths needed and "
            "bits are exact or "
            "guarantees; the entropy and the penalty (the risk rate) are only orders of growth.",
            frame[[*keys, *guarantees, "log10_entropy", "log10_risk_rate"]],
        ),
        "selection": Captioned(
            "Penalised selection among the nets trained on the same data: score = squared error "
            "+ penalty. "
            "The penalty is only an order of growth, not a guarantee, and it usually dominates.",
            rivals[["data_id", *keys, *scores]],
        ),
        "failures": Captioned(
            "Cases that failed.", frame.loc[frame["status"] == Status.FAILED, [*keys, "message"]]
        ),
    }
    return {name: table for name, table in tables.items() if len(table.frame)}


def write_tables(study: xr.Dataset, folder: Path) -> None:
    tables = build_tables(study)
    with indexed(folder, list(tables), (".md", ".csv", ".tex")) as captions:
        for name, table in tables.items():
            captions[name] = table.caption
            for suffix, text in {
                "md": markup.markdown(table.frame, table.headings, table.caption),
                "tex": markup.latex(table.frame, table.headings, table.caption),
                "csv": markup.csv(table.frame),
            }.items():
                (folder / f"{name}.{suffix}").write_text(text, "utf-8")
