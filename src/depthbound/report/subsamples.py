"""Does a bound from a subsample cover the depth that the largest set needs?"""

from math import isnan
from typing import Any

import pandas as pd

from depthbound.report.answer import TASK, titles
from depthbound.report.description import counted, joined
from depthbound.report.markup import cell

METRICS = "linf", "worst"  # the paper's, and the one that speaks of zero risk
MOST_SENTENCES = 6
CAPTION = (
    "Whether the transfer bound from a smaller training set covers the depth that suffices on the "
    "largest one. Each bound is the lowest of any net and seed at that size."
)

_SAME = [axis for axis in TASK if axis != "samples"]


def _covers(bound: float, floor: float, witness: float) -> str:
    if isnan(bound):
        return "no bound"
    if bound >= witness:
        return "yes"
    return "unknown" if isnan(witness) and bound >= floor else "no"


def comparison(cases: pd.DataFrame, answer: pd.DataFrame) -> pd.DataFrame:
    """A row for each size but the largest. `answer` has the depths of each task."""
    bounds = [f"bound_transfer_{metric}" for metric in METRICS]
    largest = (
        answer.dropna(subset="depth_floor")
        .sort_values("samples")
        .drop_duplicates(_SAME, keep="last")
    )
    largest = largest[[*_SAME, "depth_floor"]].assign(
        largest_samples=largest["samples"],
        largest_depth=largest["depth_witness"].where(largest["witness_seeds"] == largest["seeds"]),
    )
    table = cases.groupby([*_SAME, "samples"])[bounds].min().reset_index().merge(largest, on=_SAME)
    table = table[table["samples"] < table["largest_samples"]]
    results: dict[str, Any] = {}
    for metric, bound in zip(METRICS, bounds):
        verdicts = map(_covers, table[bound], table["depth_floor"], table["largest_depth"])
        results |= {bound: table[bound], f"covers_{metric}": list(verdicts)}
    return table[[*TASK, "largest_samples", "largest_depth"]].assign(**results)


def _sentence(title: str, rows: pd.DataFrame) -> str:
    first: Any = rows.iloc[0]
    need = None if isnan(first.largest_depth) else counted(first.largest_depth, "layer")
    start = f"On {first.largest_samples:,} samples of {title}, "
    start += f"zero risk takes at most {need}" if need else "no net reached zero risk"
    phrases = {
        "yes": "The bound from {} samples covers that.",
        "no": "The bound from {} samples falls short.",
        "unknown": "So the bound from {} samples is not confirmed.",
        "no bound": "On {} samples there is no bound.",
    }
    sizes = rows.groupby("covers_worst")["samples"].agg(
        lambda own: joined(list(map(cell, own)), "or")
    )
    return " ".join(
        [f"{start}.", *(text.format(sizes[k]) for k, text in phrases.items() if k in sizes)]
    )


def caption(table: pd.DataFrame, epsilon: float) -> str:
    """With a sentence for each task, on the bound in the metric `worst`."""
    tasks = list(table.groupby(pd.Series(titles(table), table.index), sort=False))
    doubt = [f"At ε = {epsilon:g}, a bound does not promise zero risk."] if epsilon > 1 else []
    return " ".join([CAPTION, *doubt, *(_sentence(*task) for task in tasks[:MOST_SENTENCES])])
