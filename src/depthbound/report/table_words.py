"""The answer for a table in plain words."""

from collections.abc import Iterator, Sequence
from math import ceil, isnan, nan

import pandas as pd
import xarray as xr

from depthbound.analysis.scores import SCORES, Score
from depthbound.report.answer import NET_CLASS, TASK
from depthbound.report.description import counted, joined, listed
from depthbound.report.markup import number
from depthbound.report.names import setting_of
from depthbound.report.table_answer import answer_row, deeper_gain, on_test_rows, recall_rows
from depthbound.results.archive.contest import SAME_ROWS, Contest, contests
from depthbound.results.archive.query import varying
from depthbound.training.solution import Status

RECALLS_IN_WORDS = 10
AUC_CLASSES = 30  # past which its interval takes long, and says little
RARELY_FOUND = 0.25  # a recall below which the predicted class says little


def _is_percentage(score: Score) -> bool:
    return score.is_share and score.needs == "classes"


def _spelt(score: Score, value: float) -> str:
    if _is_percentage(score):
        return f"{value:.1%}"
    return f"{value:z.3f}" if score.perfect else number(value, 3)


def _at_most(score: Score, gain: float) -> str:
    """An upper limit on a gain, rounded up. It is never said to be zero, which no test can show."""
    if not score.perfect:
        return f"{number(1.005 * max(gain, 0), 3)} in {score.label}"
    steps = max(1, ceil(1000 * gain))
    amount = f"{steps / 10:.1f} points" if _is_percentage(score) else f"{steps / 1000:.3f}"
    return f"{amount} in {score.label}"


class _Words:
    def __init__(self, contest: Contest) -> None:
        self.contest, self.choice, self.row = contest, contest.choice, answer_row(contest)
        self.score, self.depth = self.choice.scoring.shown, self.row["depth_chosen"]
        self.layers, self.depths = counted(self.depth, "layer"), contest.candidates["depth"]
        self.constant = "the most common class" if contest.facts.classes else "the mean"
        recalls = (
            recall_rows(contest)
            if contest.facts.classes
            else pd.DataFrame(columns=["class", "validation_recall"])
        )
        self.recalls = recalls.dropna(subset="validation_recall")
        is_quick = len(contest.facts.classes) <= AUC_CLASSES
        self.has_auc = is_quick and not isnan(self.row.get("test_auc", nan))
        self.misses_a_class = self.recalls["validation_recall"].min() < RARELY_FOUND

    def spelt(self, name: str) -> str:
        return _spelt(self.score, self.row[name])

    def verdict(self) -> str:
        if not self.choice.beats_constant:
            return (
                f"no net {'clearly ' if self.choice.has_too_few_rows else ''}beats {self.constant}"
            )
        if self.depths.nunique() == 1:
            return f"only {self.layers} {'was' if self.depth == 1 else 'were'} tried"
        if self.depth == self.depths.max():
            return f"still improving at the deepest net tried, {self.layers}. Add greater depths"
        if not self.depth:
            return "a linear model is enough (0 layers)"
        return f"{self.layers} {'is' if self.depth == 1 else 'are'} enough"

    def _tested(self, score: Score) -> str:
        value, low, high = on_test_rows(self.contest, score)
        ends = (
            "" if isnan(low) else f" (95% interval {_spelt(score, low)} to {_spelt(score, high)})"
        )
        return f"{_spelt(score, value)} on test rows{ends}"

    def scores(self) -> Iterator[str]:
        start = f"With {self.layers}, the {self.score.label} is"
        validated = f"{self.spelt('validation_score')} on validation rows"
        if isnan(self.row["test_score"]):
            yield f"{start} {validated}. An interval for the final net would need test rows."
        else:
            yield f"{start} {self._tested(self.score)}, and {validated}."
        others = [SCORES[name] for name in ("accuracy", "auc") if SCORES[name] != self.score]
        if self.has_auc:
            parts = [f"{each.label} is {self._tested(each)}" for each in others]
            loss = on_test_rows(self.contest, SCORES["log_loss"])[0]
            if self.score != SCORES["log_loss"]:
                parts.append(f"log loss is {number(loss, 3)}")
            yield f"Its {', its '.join(parts[:-1])}, and its {parts[-1]}."
        if self.row["seeds"] > 1:
            kinds = [kind for kind in ("validation", "test") if not isnan(self.row[f"{kind}_min"])]
            ranges = (
                f"{self.spelt(f'{k}_min')} to {self.spelt(f'{k}_max')} on {k} rows" for k in kinds
            )
            yield (
                f"The test rows speak of the first seed's net, which predicts. Over "
                f"{self.row['seeds']} seeds the score runs from {' and from '.join(ranges)}."
            )

    def setting(self) -> Iterator[str]:
        facts = self.contest.facts
        if facts.group:
            yield (
                f"The scores are for new subjects: the rows of each of the {facts.subjects:,} "
                f"values of {facts.group!r} were kept together."
            )
        if facts.time:
            yield (
                f"Every net was judged on later rows, by {facts.time!r}, than it was trained on. "
                "The scores hold while the future is like the test rows' time."
            )
        if self.row["ramp_count"]:
            yield (
                "This net also gets its numbers in bins, which do part of a layer's work. "
                "Set 'bins: 0' to see the depth without them."
            )

    def comparisons(self) -> Iterator[str]:
        equals = sorted(set(self.depths[self.choice.as_good_as_best]))
        if len(equals) > 1 and self.choice.beats_constant:
            by = f"by the {self.choice.scoring.decisive.label} on validation rows"
            yield f"Depths {joined(list(map(str, equals)), 'and')} do about equally well, {by}."
        if self.choice.has_too_few_rows:
            what = "periods" if self.contest.facts.time else "rows"
            yield f"The {what} are too few to tell: a large difference could have gone unseen."
        score = SCORES["auc"] if self.has_auc and self.misses_a_class else self.score
        gains = [
            (each, deeper_gain(self.contest, each)) for each in dict.fromkeys([self.score, score])
        ]
        if limits := [_at_most(each, gain) for each, gain in gains if not isnan(gain)]:
            deepest = counted(self.depths.max(), "layer")
            yield (
                f"The deeper nets, of up to {deepest}, gain at most {' and '.join(limits)} "
                "(95% limit, from the test rows)."
            )
        has_linear = self.depth and not isnan(self.row["linear_score"])
        linear = f", and a linear model {self.spelt('linear_score')}" if has_linear else ""
        yield f"Always predicting {self.constant} scores {self.spelt('constant_score')}{linear}."

    def classes(self) -> Iterator[str]:
        rows = self.recalls.sort_values("validation_recall", kind="stable")
        parts = [
            f"{name} ({share:.0%})" for name, share in rows[["class", "validation_recall"]].values
        ]
        if rows["validation_recall"].min() == 1:
            yield "Recall on validation rows is 100% for every class."
        elif parts:
            yield f"Recall on validation rows, lowest first: {listed(parts, RECALLS_IN_WORDS)}."
        if self.misses_a_class and self.has_auc and self.choice.beats_constant:
            yield "To find the rows of a rare class, rank them by 'predict --probabilities'."

    def paragraph(self, title: str) -> list[str]:
        parts = self.scores(), self.setting(), self.comparisons(), self.classes()
        return [f"{title}: {self.verdict()}.", *(line for part in parts for line in part)]


def _setting(case: pd.Series, axes: Sequence[str]) -> str:
    return ", ".join(setting_of(axis, case[axis]) for axis in axes)


def _title(case: pd.Series, axes: Sequence[str]) -> str:
    return f"{case['dataset']} with {_setting(case, axes)}" if axes else case["dataset"]


def _cheapest(contest: Contest, title: str) -> str:
    if not contest.chosen["depth"]:
        return f"{title}: a linear model is as good as the best net."
    return (
        f"{title}: the cheapest net that is as good as the best has "
        f"{counted(contest.chosen['depth'], 'layer')} with "
        f"{_setting(contest.chosen, varying(contest.candidates, NET_CLASS))} "
        f"({counted(contest.chosen['weight_count'], 'weight')})."
    )


def paragraphs(archive: xr.Dataset, validated: pd.DataFrame) -> list[list[str]]:
    """For each table and kind of net, a verdict and then the sentences that support it."""
    found = []
    for name, cases in validated.groupby("dataset", sort=False):
        if (cases["status"] == Status.FAILED).all():
            found.append([f"{name} has no answer, because all its cases failed."])
        for whole in contests(archive, cases, SAME_ROWS):
            kinds, axes = varying(whole.candidates, NET_CLASS), varying(cases, SAME_ROWS)
            if kinds:
                found.append([_cheapest(whole, _title(whole.chosen, axes))])
            own = whole.cases.drop(columns="candidate")
            for contest in contests(archive, own, TASK) if kinds else [whole]:
                found.append(_Words(contest).paragraph(_title(contest.chosen, axes + kinds)))
    return found
