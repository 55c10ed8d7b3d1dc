"""The answer for a table as numbers: the depth that unseen rows support, and its net's scores.

A 95% statement about a net comes from that very net on the test rows, which chose nothing.
"""

from math import nan

import numpy as np
import pandas as pd

from depthbound.analysis.scores import SCORES, Score
from depthbound.analysis.uncertainty import interval, largest_gain
from depthbound.report.answer import TASK
from depthbound.results.archive import schema
from depthbound.results.archive.contest import Contest


def mean_interval(contest: Contest, candidate: int) -> np.ndarray:
    """The validation score's interval. It speaks of the folds' nets, and not of the final one."""
    runs = contest.runs["validation"][candidate]
    return np.mean([interval(contest.choice.scoring.shown, run) for run in runs], axis=0)


def on_test_rows(contest: Contest, score: Score) -> tuple[float, float, float]:
    """The score of the net that predicts, which is the first seed's, and its 95% interval."""
    runs = contest.runs["test"][contest.choice.chosen]
    return (score.of(runs[0]), *interval(score, runs[0])) if runs else (nan, nan, nan)


def deeper_gain(contest: Contest, score: Score) -> float:
    runs, depths = contest.runs["test"], contest.candidates["depth"]
    if not (own := runs[contest.choice.chosen]):
        return nan
    deeper = np.flatnonzero(depths > contest.chosen["depth"])
    return largest_gain(score, own[0], [runs[index][0] for index in deeper])


def _over_seeds(contest: Contest, kind: str) -> dict[str, float]:
    runs = contest.runs[kind][contest.choice.chosen]
    scores = pd.Series([contest.choice.scoring.shown.of(run) for run in runs], dtype=float)
    found = {"score": scores.mean(), "min": scores.min(), "max": scores.max()}
    for name in schema.SIDE_SCORES if contest.facts.classes else ():
        found[name] = pd.Series([SCORES[name].of(run) for run in runs], dtype=float).mean()
    return {f"{kind}_{name}": value for name, value in found.items()}


def answer_row(contest: Contest) -> dict:
    chosen, choice, nets = contest.chosen, contest.choice, contest.candidates
    linear = [choice.shown_score(choice.runs[index]) for index in nets.index[nets["depth"] == 0]]
    of_test = "test_first_seed", "test_low", "test_high"
    return {
        **chosen[TASK],
        "seeds": len(choice.runs[0]),
        "depth_chosen": chosen["depth"],
        "chosen_case": chosen["case"],
        "weight_count": chosen["weight_count"],
        "ramp_count": chosen["ramp_count"],
        "scoring": choice.scoring.shown.label,
        **_over_seeds(contest, "validation"),
        **dict(zip(("validation_low", "validation_high"), mean_interval(contest, choice.chosen))),
        **_over_seeds(contest, "test"),
        **dict(zip(of_test, on_test_rows(contest, choice.scoring.shown))),
        "deeper_gain": deeper_gain(contest, choice.scoring.shown),
        "constant_score": choice.shown_score(choice.constant),
        "linear_score": linear[0] if linear else nan,
        "bound_transfer_mean": chosen["bound_transfer_mean"],
    }


def recall_rows(contest: Contest) -> pd.DataFrame:
    """The chosen net's recall of each class, as a mean over the seeds."""
    columns = {"class": contest.facts.classes, "training_rows": contest.facts.class_sizes}
    for kind in schema.UNSEEN:
        recalls = [run.recalls() for run in contest.runs[kind][contest.choice.chosen]]
        columns[f"{kind}_recall"] = np.mean(recalls, axis=0) if recalls else nan
    return pd.DataFrame({**contest.chosen[TASK], **columns}).sort_values("class")
