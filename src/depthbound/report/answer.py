"""The depth answer: how many layers each data set needs for zero risk, and how loose a bound is.

Seeds are pooled in one way throughout: the best net within a seed, and then the hardest seed.
"""

from collections.abc import Callable, Sequence
from math import inf, isnan
from typing import Any

import numpy as np
import pandas as pd

from depthbound.report.description import counted, joined
from depthbound.report.markup import cell, number
from depthbound.study.case import AXES, Case
from depthbound.training.solution import Status

TASK = [name for name, axis in AXES.items() if not axis.pooled]
NET_CLASS = [name for name in TASK if not AXES[name].of_data]
SAME_NET_CLASS = ["data_id", *NET_CLASS]


def hardest_seed(frame: pd.DataFrame, column: str, keys: Sequence[str] = TASK) -> pd.DataFrame:
    """For each task, its hardest seed's case with the least value, among the seeds that have one.

    `reached` counts those seeds, and `seeds` all.
    """
    cases = pd.DataFrame(
        {
            "task": (tasks := frame.groupby(list(keys))).ngroup(),
            "data": frame["data_id"].factorize()[0],
            "value": frame[column],
            "depth": frame["depth"],
        }
    ).reset_index(drop=True)
    best = cases.dropna().sort_values(["value", "depth"], kind="stable")
    best = best.drop_duplicates(["task", "data"])
    hardest = best.sort_values("value", ascending=False, kind="stable").drop_duplicates("task")
    index = tasks.size().index
    return (
        frame.iloc[hardest.index]
        .set_index(list(keys))
        .reindex(index)
        .assign(
            seeds=cases.groupby("task")["data"].nunique().to_numpy(),
            reached=np.bincount(best["task"], minlength=len(index)),
        )
    )


def least_witness(frame: pd.DataFrame) -> pd.Series:
    """For each case, the least witnessed depth of any net of its kind on its training data."""
    return frame.groupby(SAME_NET_CLASS)["depth_witness"].transform("min")


def pooled_bound(frame: pd.DataFrame, column: str, name: str, witness: pd.Series) -> pd.DataFrame:
    """A bound that holds for every seed, or else NaN, with its net and its ratio to the witness."""
    hardest = hardest_seed(frame, column)
    hardest = hardest.loc[hardest["reached"] == hardest["seeds"], [column, "case"]]
    hardest = hardest.reindex(witness.index)
    bound, case = hardest[column].to_numpy(), hardest["case"].to_numpy()
    ratio = bound / witness.where(witness > 0).to_numpy()
    columns = {f"bound_{name}": bound, f"{name}_ratio": ratio, f"{name}_case": case}
    return pd.DataFrame(columns, witness.index)


def in_order(answer: pd.DataFrame) -> pd.DataFrame:
    first = [axis for axis in TASK if axis != "samples"]
    return answer.reset_index().sort_values([*first, "samples"])


def depth_answer(frame: pd.DataFrame, epsilon: float) -> pd.DataFrame:
    """One row per task. Its floor is its hardest seed's, so no less depth serves every seed.

    Failed cases are left out. Where that leaves a task none, a column `status` says so.
    """
    every, frame = frame.groupby(TASK).size().index, frame[frame["status"] != Status.FAILED]
    tasks = frame.groupby(TASK)
    witness, accurate = (hardest_seed(frame, name) for name in ("depth_witness", "depth_accurate"))
    answer = pd.DataFrame(
        {
            "seeds": witness["seeds"],
            "depth_floor": tasks["depth_floor"].max(),
            "depth_witness": witness["depth_witness"],
            "witness_case": witness["case"],
            "witness_seeds": witness["reached"],
            "depth_floor_accurate": tasks["depth_floor_accurate"].max(),
            "depth_accurate": accurate["depth_accurate"],
            "test_accuracy_cropped": accurate["test_accuracy_cropped"],
            "accurate_seeds": accurate["reached"],
            "has_conflict": tasks["has_conflict"].max(),
            "deepest": tasks["depth"].max(),
            "best_accuracy": tasks["accuracy"].max(),
        }
    )
    # Only the worst metric, and only within ε ≤ 1, speaks of zero risk.
    for kind in ("transfer", "certified") if epsilon <= 1 else ():
        bound = pooled_bound(frame, f"bound_{kind}_worst", kind, answer["depth_witness"])
        answer = answer.join(bound).assign(**{f"{kind}_metric": "worst"})
    if len(answer) < len(every):
        answer = (
            answer.assign(status="solved").reindex(every).fillna({"status": Status.FAILED.value})
        )
    return in_order(answer)


def _layers(count: float) -> str:
    return counted(count, "layer")


def _percent(share: float) -> str:
    return f"{number(100 * share, 3 if share < 0.999 else 6)}%"


def _seeds(reached: int, seeds: int) -> str:
    if seeds == 1:
        return ""
    return f" on {'all' if reached == seeds else f'{reached:,.0f} of'} {seeds:,.0f} seeds"


def _impossible(goal: str, row: Any) -> str:
    if row.has_conflict:
        why = "two samples have the same inputs and different classes"
    else:
        why = (
            f"a block of {row.activation} can only raise a coordinate, and some samples need one "
            "lowered. With hidden units or a learned head it could do both"
        )
    seeds = f" on at least one of {row.seeds:,.0f} seeds" if row.seeds > 1 else ""
    return f"makes {goal} impossible at any depth{seeds}: {why}"


def risk_verdict(row: Any) -> str:
    floor, witness = row.depth_floor, row.depth_witness
    if floor == inf:
        return _impossible("zero risk", row)
    hardest = f" on the hardest of {row.seeds:,.0f} seeds" if row.seeds > 1 else ""
    necessary = f"needs at least {_layers(floor)}{hardest}"
    if isnan(witness):
        missed = f"no net up to depth {row.deepest:.0f} reached zero risk"
        return f"{necessary}, and {missed}" if floor else f"has no answer, because {missed}"
    seeds = _seeds(row.witness_seeds, row.seeds)
    if floor == witness and row.witness_seeds == row.seeds:
        return f"needs exactly {_layers(floor)}{hardest}"
    if not floor:
        return f"reaches zero risk with {_layers(witness)}{seeds}"
    return f"{necessary}, and {_layers(witness)} {'suffices' if witness == 1 else 'suffice'}{seeds}"


def accuracy_verdict(wanted: float, row: Any) -> str:
    goal = f"{_percent(wanted)} training accuracy"
    if row.depth_floor_accurate == inf and wanted == 1:
        return _impossible(goal, row)
    if isnan(row.depth_accurate):
        return (
            f"did not reach {goal} with up to {_layers(row.deepest)}; the best was "
            f"{_percent(row.best_accuracy)}"
        )
    verdict = (
        f"reaches {goal} with {_layers(row.depth_accurate)}{_seeds(row.accurate_seeds, row.seeds)}"
    )
    if isnan(row.test_accuracy_cropped):
        return verdict
    return f"{verdict}; the test accuracy at that depth is {_percent(row.test_accuracy_cropped)}"


def titles(tasks: pd.DataFrame) -> list[str]:
    """Each row's data set, with the axes that set it apart, but for the number of samples."""
    axes = [axis for axis in TASK if axis not in ("dataset", "samples")]
    shown = [axis for axis in axes if tasks.groupby("dataset")[axis].nunique().max() > 1]
    unusual = [axis for axis in axes if (tasks[axis] != Case._field_defaults[axis]).any()]
    shown += [axis for axis in unusual if axis not in (*shown, "width", "activation")]
    settings = (
        ", ".join(f"{a} {cell(getattr(row, a))}" for a in shown) for row in tasks.itertuples()
    )
    return [f"{name} with {own}" if own else name for name, own in zip(tasks["dataset"], settings)]


def sentences(answer: pd.DataFrame, verdict_of: Callable[[Any], str]) -> list[str]:
    """One for each task, or for several that differ only in their number of samples."""
    sizes: dict[tuple[str, str], list[int]] = {}
    for row, title in zip(answer.itertuples(), titles(answer)):
        has_failed = isnan(row.depth_floor)
        verdict = "has no answer, because all its cases failed" if has_failed else verdict_of(row)
        sizes.setdefault((title, verdict), []).append(row.samples)
    return [
        f"{title} ({_listed(own)} samples) {verdict}." for (title, verdict), own in sizes.items()
    ]


def _listed(sizes: list[int]) -> str:
    if len(sizes) > 8:
        return f"{len(sizes)} sizes from {sizes[0]} to {sizes[-1]}"
    return joined(list(map(str, sizes)), "or")
