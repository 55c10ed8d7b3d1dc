"""The depth answer: how many layers each data set needs, and how loose each bound is."""

from collections.abc import Collection
from math import isnan
from typing import Any

import pandas as pd

from depthbound.report.description import counted
from depthbound.report.markup import cell, number
from depthbound.study.case import AXES, Case

TASK = [name for name, axis in AXES.items() if not axis.pooled]
NET_CLASS = [name for name in TASK if not AXES[name].of_data]
SAME_NET_CLASS = ["data_id", *NET_CLASS]


def _best_by_data(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """For each task and training set, the case with the least value, if any has one."""
    reached = frame.dropna(subset=column).sort_values([column, "depth"], kind="stable")
    return reached.drop_duplicates([*TASK, "data_id"])


def _enough_for_every_seed(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """For each task, the best case of its hardest training set, and how many sets have one."""
    best = _best_by_data(frame, column)
    hardest = best.sort_values(column, ascending=False, kind="stable").drop_duplicates(TASK)
    return hardest.set_index(TASK).assign(reached=best.groupby(TASK).size())


def least_witness(frame: pd.DataFrame) -> pd.Series:
    """For each case, the least witnessed depth of any net of its kind on its training data."""
    return frame.groupby(SAME_NET_CLASS)["depth_witness"].transform("min")


def _tightest(frame: pd.DataFrame, kind: str, metrics: list[str]) -> pd.DataFrame:
    columns = {f"bound_{kind}_{metric}": metric for metric in metrics} or {f"bound_{kind}": ""}
    bounds = frame.assign(witness=least_witness(frame)).melt(
        [*TASK, "witness"], list(columns), "column", "bound"
    )
    best = (
        bounds.dropna(subset="bound")
        .sort_values("bound", kind="stable")
        .drop_duplicates(TASK)
        .set_index(TASK)
    )
    table = {f"bound_{kind}": best["bound"], f"{kind}_ratio": best["bound"] / best["witness"]}
    return pd.DataFrame(
        table | ({f"{kind}_metric": best["column"].map(columns)} if metrics else {})
    )


def depth_answer(frame: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """One row per task. Its floor holds for every seed, and its witness for all that have one."""
    tasks = frame.groupby(TASK)
    metrics = [name for name in metrics if name != "mean"]  # which says nothing of the worst sample
    witness, accurate = (
        _enough_for_every_seed(frame, name) for name in ("depth_witness", "depth_accurate")
    )
    answer = pd.DataFrame(
        {"seeds": tasks["data_id"].nunique(), "depth_floor": tasks["depth_floor"].min()}
    )
    answer = answer.assign(
        depth_witness=witness["depth_witness"],
        witness_case=witness["case"],
        witness_seeds=witness["reached"].reindex(answer.index, fill_value=0),
        depth_accurate=accurate["depth_accurate"],
        test_accuracy_cropped=accurate["test_accuracy_cropped"],
        accurate_seeds=accurate["reached"].reindex(answer.index, fill_value=0),
        deepest=tasks["depth"].max(),
        best_accuracy=tasks["accuracy"].max(),
    )
    for kind, in_metrics in {"exponential": [], "transfer": metrics, "certified": metrics}.items():
        answer = answer.join(_tightest(frame, kind, in_metrics))
    return answer.reset_index().sort_values(["dataset", "turns", "noise", *NET_CLASS, "samples"])


def _layers(count: float) -> str:
    return counted(count, "layer")


def _percent(share: float) -> str:
    return f"{number(100 * share, 3 if share < 0.999 else 6)}%"


def _seeds(reached: int, seeds: int) -> str:
    if seeds == 1:
        return ""
    return f" on all {seeds} seeds" if reached == seeds else f" on {reached} of {seeds} seeds"


def _verdict(row: Any) -> str:
    floor, witness = row.depth_floor, row.depth_witness
    necessary, seeds = f"needs at least {_layers(floor)}", _seeds(row.witness_seeds, row.seeds)
    if isnan(witness):
        missed = f"no net up to depth {row.deepest} reached zero risk"
        return f"{necessary}, and {missed}" if floor else f"has no answer, because {missed}"
    if not floor and witness:
        return f"reaches zero risk with {_layers(witness)}{seeds}"
    if floor == witness:
        return f"needs exactly {_layers(floor)}{seeds}"
    return f"{necessary}, and {_layers(witness)} {'suffices' if witness == 1 else 'suffice'}{seeds}"


def _table_verdict(row: Any, wanted: float) -> str:
    goal = f"{_percent(wanted)} training accuracy"
    if isnan(row.best_accuracy):  # real values
        return _verdict(row)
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


def sentences(answer: pd.DataFrame, tables: Collection[str], wanted_accuracy: float) -> list[str]:
    """One for each task, or for several that differ only in their number of samples."""
    shown = [axis for axis in TASK[2:] if answer.groupby("dataset")[axis].nunique().max() > 1]
    unusual = [a for a in TASK[2:] if (answer[a] != Case._field_defaults[a]).any()]
    shown += [axis for axis in unusual if axis not in (*shown, "width", "activation")]
    sizes: dict[tuple[str, str, str], list[int]] = {}
    for row in answer.itertuples():
        if isnan(row.depth_floor):
            verdict = "has no answer, because all its cases failed"
        else:
            verdict = (
                _table_verdict(row, wanted_accuracy) if row.dataset in tables else _verdict(row)
            )
        setting = ", ".join(f"{axis} {cell(getattr(row, axis))}" for axis in shown)
        sizes.setdefault((row.dataset, setting, verdict), []).append(row.samples)
    return [
        f"{dataset}{' with ' * bool(setting)}{setting} ({_listed(samples)} samples) {verdict}."
        for (dataset, setting, verdict), samples in sizes.items()
    ]


def _listed(sizes: list[int]) -> str:
    if len(sizes) > 8:
        return f"{len(sizes)} sizes from {sizes[0]} to {sizes[-1]}"
    return " or ".join(filter(None, [", ".join(map(str, sizes[:-1])), str(sizes[-1])]))
