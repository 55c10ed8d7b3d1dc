"""The answer for a table: the depth that unseen rows support, in a row and in plain words."""

from collections.abc import Iterator, Sequence
from math import ceil, isnan, nan

import numpy as np
import pandas as pd
import xarray as xr

from depthbound.analysis.choice import largest_gain
from depthbound.report.answer import NET_CLASS, TASK
from depthbound.report.description import counted, listed
from depthbound.report.markup import cell
from depthbound.results.contest import SAME_ROWS, Contest, contests, is_validated
from depthbound.results.query import varying
from depthbound.training.solution import Status

RECALLS_IN_WORDS = 10


def _scores(contest: Contest, kind: str) -> dict[str, float]:
    """The chosen net's mean score, its mean 95% interval, and its range over the seeds."""
    runs = contest.predictions(contest.chosen, kind)
    scores, (low, high) = (
        np.array([r.score for r in runs]),
        np.mean([r.interval for r in runs], axis=0),
    )
    found = {
        "score": scores.mean(),
        "low": low,
        "high": high,
        "min": scores.min(),
        "max": scores.max(),
    }
    return {f"{kind}_{name}": value for name, value in found.items()}


def answer_row(contest: Contest) -> dict:
    nets, chosen = contest.candidates, contest.candidates.iloc[contest.chosen]
    deeper = (nets["depth"] > chosen["depth"]).to_numpy()
    return {
        **chosen[TASK],
        "seeds": len(contest.predictions(contest.chosen, "test")),
        "depth_chosen": chosen["depth"],
        "chosen_case": chosen["case"],
        "weight_count": chosen["weight_count"],
        **_scores(contest, "validation"),
        **_scores(contest, "test"),
        "deeper_gain": largest_gain(contest.chosen, deeper, contest.errors)
        if deeper.any()
        else nan,
        "constant_score": contest.constant_score,
        "linear_score": nets.loc[nets["depth"] == 0, "validation_score"].max(),
        "bound_transfer_mean": chosen["bound_transfer_mean"],
    }


def recall_rows(contest: Contest) -> pd.DataFrame:
    """The chosen net's recall of each class, as a mean over the seeds."""
    classes, chosen = contest.facts.classes, contest.candidates.iloc[contest.chosen]
    recalls = {
        f"{kind}_recall": np.mean(
            [run.recalls(len(classes)) for run in contest.predictions(contest.chosen, kind)], axis=0
        )
        for kind in ("validation", "test")
    }
    columns = {"class": classes, "training_rows": contest.facts.class_sizes, **recalls}
    return pd.DataFrame({**chosen[TASK], **columns}).sort_values("class")


class _Words:
    def __init__(self, contest: Contest) -> None:
        self.contest, self.row = contest, answer_row(contest)
        self.has_classes = bool(contest.facts.classes)
        self.constant = "the most common class" if self.has_classes else "the mean"

    def score(self, name: str) -> str:
        return f"{100 * self.row[name]:.1f}%" if self.has_classes else f"{self.row[name]:.3f}"

    def verdict(self) -> str:
        depth, depths = self.row["depth_chosen"], self.contest.candidates["depth"]
        layers = counted(depth, "layer")
        if not self.contest.beats_constant:
            return f"no net beats {self.constant}"
        if depths.nunique() == 1:
            return f"only {layers} {'was' if depth == 1 else 'were'} tried"
        if depth == depths.max():
            return f"still improving at the deepest net tried, {layers}. Add greater depths"
        if not depth:
            return "a linear model is enough (0 layers)"
        return f"{layers} {'is' if depth == 1 else 'are'} enough"

    def scores(self) -> Iterator[str]:
        kinds = [kind for kind in ("validation", "test") if not isnan(self.row[f"{kind}_score"])]
        parts = [
            f"{self.score(f'{kind}_score')} on {kind} rows"
            + f" (95% interval {self.score(f'{kind}_low')} to {self.score(f'{kind}_high')})"
            * (not isnan(self.row[f"{kind}_low"]))
            for kind in kinds
        ]
        name, layers = (
            "accuracy" if self.has_classes else "R²",
            counted(self.row["depth_chosen"], "layer"),
        )
        yield f"With {layers}, the {name} is {' and '.join(parts)}."
        if self.row["seeds"] > 1:
            ranges = (
                f"{self.score(f'{k}_min')} to {self.score(f'{k}_max')} on {k} rows" for k in kinds
            )
            yield f"These are means over {self.row['seeds']} seeds, from {' and '.join(ranges)}."

    def comparisons(self) -> Iterator[str]:
        if not isnan(gain := self.row["deeper_gain"]):
            deepest = counted(self.contest.candidates["depth"].max(), "layer")
            steps = ceil(1000 * gain)  # an upper limit is rounded up
            amount = f"{steps / 10:.1f} points" if self.has_classes else f"{steps / 1000:.3f}"
            amount = f"at most {amount}" if steps else "nothing"
            yield f"Deeper nets, of up to {deepest}, gain {amount}."
        has_linear = bool(self.row["depth_chosen"]) and not isnan(self.row["linear_score"])
        linear = f", and a linear model {self.score('linear_score')}" * has_linear
        yield f"Always predicting {self.constant} scores {self.score('constant_score')}{linear}."

    def recalls(self) -> Iterator[str]:
        if self.has_classes:
            rows = recall_rows(self.contest).dropna(subset="validation_recall")
            rows = rows.sort_values("validation_recall", kind="stable")
            parts = [
                f"{name} ({share:.0%})"
                for name, share in rows[["class", "validation_recall"]].values
            ]
            if rows["validation_recall"].min() == 1:
                yield "Recall on validation rows is 100% for every class."
            else:
                yield f"Recall on validation rows, lowest first: {listed(parts, RECALLS_IN_WORDS)}."


def _setting(case: pd.Series, axes: Sequence[str]) -> str:
    return ", ".join(f"{axis} {cell(case[axis])}" for axis in axes)


def _title(case: pd.Series, axes: Sequence[str]) -> str:
    return f"{case['dataset']}{' with ' * bool(axes)}{_setting(case, axes)}"


def _cheapest(contest: Contest, title: str) -> str:
    chosen = contest.candidates.iloc[contest.chosen]
    return (
        f"{title}: the cheapest net that is as good as the best has "
        f"{counted(chosen['depth'], 'layer')} with "
        f"{_setting(chosen, varying(contest.candidates, NET_CLASS))} "
        f"({counted(chosen['weight_count'], 'weight')})."
    )


def paragraphs(study: xr.Dataset, frame: pd.DataFrame) -> list[list[str]]:
    """For each table and kind of net, a verdict and then the sentences that support it."""
    found = []
    for name, cases in frame[is_validated(study, frame)].groupby("dataset", sort=False):
        if (cases["status"] == Status.FAILED).all():
            found.append([f"{name} has no answer, because all its cases failed."])
        for whole in contests(study, cases, SAME_ROWS):
            kinds, axes = varying(whole.candidates, NET_CLASS), varying(cases, SAME_ROWS)
            if kinds:
                found.append([_cheapest(whole, _title(whole.candidates.iloc[0], axes))])
            for contest in (
                contests(study, whole.cases.drop(columns="candidate"), TASK) if kinds else [whole]
            ):
                words, title = _Words(contest), _title(contest.candidates.iloc[0], axes + kinds)
                verdict = f"{title}: {words.verdict()}."
                found.append([verdict, *words.scores(), *words.comparisons(), *words.recalls()])
    return found
