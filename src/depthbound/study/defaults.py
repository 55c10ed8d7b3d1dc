"""The defaults that depend on the data or on the head.

A rule sees the values that the user has given, and those of the rules before it.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from math import inf
from typing import Any, NamedTuple

from depthbound.model import parts
from depthbound.model.losses import Loss
from depthbound.model.tasks import task_for
from depthbound.study.values import AUTO_BINS


class Dimensions(NamedTuple):
    features: int
    classes: int  # 0 for real values
    rows: int | None  # None if any number of samples can be generated

    def least_width(self, loss: Loss) -> int:
        """With a fixed head, the state holds the input and later the target."""
        return max(self.features, task_for(self.classes, loss.error).outputs)


class _Size(NamedTuple):
    below: float  # samples
    width: int
    units_per_width: int
    r: float


# Of a learned head's net, by `stopping`. docs/performance.md names the tables that chose these.
_SIZES = {
    "early": (
        _Size(1500, 32, 2, 0.6),
        _Size(6700, 32, 4, 0.5),
        _Size(10_000, 32, 8, 0.4),
        _Size(inf, 64, 4, 0.4),
    ),
    "never": (
        _Size(1500, 32, 2, 4.0),
        _Size(3000, 32, 4, 4.0),
        _Size(10_000, 32, 8, 2.5),
        _Size(inf, 64, 4, 2.5),
    ),
}
FEW_ROWS = 1000  # below which r shrinks with them

Rule = Callable[[Mapping[str, Any], Dimensions], Any]


def _samples(case: Mapping[str, Any], data: Dimensions) -> int:
    return data.rows or 100


def _size(case: Mapping[str, Any]) -> _Size:
    return next(size for size in _SIZES[case["stopping"]] if case["samples"] < size.below)


def _prior(case: Mapping[str, Any], data: Dimensions) -> float:
    """The default r on a table.

    It acts as a prior that more rows outweigh. Very few rows get a smaller r, or it would drown
    them.
    """
    if case["stopping"] == "never" and not (case["table"] and case["depth"]):
        return 0.1  # little noise, or little room to fit it
    smallest = _SIZES[case["stopping"]][0]
    return min(_size(case).r, float(f"{smallest.r * case['samples'] / FEW_ROWS:.2g}"))


def _least_width(case: Mapping[str, Any], data: Dimensions) -> int:
    return data.least_width(parts.loss("", case["loss_digest"]) if case["loss_digest"] else Loss())


# An axis that a head does not list has its field's own default, which is the paper's.
_BY_HEAD: dict[str, dict[str, Rule]] = {
    "fixed": {"width": _least_width},
    "learned": {
        "stopping": lambda case, data: "early" if case["table"] else "never",
        "bins": lambda case, data: AUTO_BINS if case["stopping"] == "early" else 0,
        "width": lambda case, data: max(_size(case).width, data.classes),
        "hidden": lambda case, data: _size(case).units_per_width * case["width"],
        "activation": lambda case, data: "relu",
        "q": lambda case, data: 0.02,
        "r": _prior,
        "loss_weight": lambda case, data: 1.0,
        "terminal": lambda case, data: "cross_entropy" if data.classes else "squared",
    },
}


def rules(head: str) -> dict[str, Rule]:
    """The rule for each axis's default, in the order in which they are applied."""
    return {"samples": _samples, "solver": lambda case, data: "auto", **_BY_HEAD[head]}


# The axes whose defaults may change with another axis, where a head is learned
_FOLLOWERS = {"depth": ["r"], "width": ["hidden"], "samples": ["width", "hidden", "r"]}
_FOLLOWERS["stopping"] = ["bins", "hidden", "r"]
_FOLLOWERS["solver"] = ["stopping", "bins"]
_FOLLOWERS["head"] = list(_BY_HEAD["learned"])
_FOLLOWERS["dataset"] = ["head", *_FOLLOWERS["head"]]


def followers(axes: Iterable[str], heads: Collection[str]) -> set[str]:
    """The axes whose defaults change with these axes, and so vary without having been swept."""
    return {name for axis in axes if "learned" in heads for name in _FOLLOWERS.get(axis, ())}
