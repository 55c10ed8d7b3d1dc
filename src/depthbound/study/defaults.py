"""The defaults that depend on the data or on the head.

A rule sees the values of the axes that are declared before its own.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from math import inf
from typing import Any, NamedTuple

from depthbound.model import parts
from depthbound.model.costs import StageCost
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
TABLE_DEPTHS = 0, 1, 2, 3, 4, 6

Rule = Callable[[Mapping[str, Any], Dimensions], Any]


def _by_head(fixed: Any, learned: Rule) -> Rule:
    return lambda case, data: learned(case, data) if case["head"] == "learned" else fixed


def samples(case: Mapping[str, Any], data: Dimensions) -> int:
    return data.rows or 100


def _size(case: Mapping[str, Any]) -> _Size:
    return next(size for size in _SIZES[case["stopping"]] if case["samples"] < size.below)


def width(case: Mapping[str, Any], data: Dimensions) -> int:
    if case["head"] == "learned":
        return max(_size(case).width, data.classes)
    return data.least_width(
        Loss() if not case["loss_digest"] else parts.loss("", case["loss_digest"])
    )


def stopping(case: Mapping[str, Any], data: Dimensions) -> str:
    is_for_adam = case["table"] and case["head"] == "learned"
    return "early" if is_for_adam else "never"


def bins(case: Mapping[str, Any], data: Dimensions) -> int:
    return AUTO_BINS if case["stopping"] == "early" else 0


def _prior(case: Mapping[str, Any], data: Dimensions) -> float:
    """On a table, a prior that more rows outweigh. Very few rows get a weaker one, to be heard."""
    if case["stopping"] == "never" and not (case["table"] and case["depth"]):
        return 0.1  # little noise, or little room to fit it
    smallest = _SIZES[case["stopping"]][0]
    return min(_size(case).r, float(f"{smallest.r * case['samples'] / FEW_ROWS:.2g}"))


hidden = _by_head(0, lambda case, data: _size(case).units_per_width * case["width"])
activation = _by_head("tanh", lambda case, data: "relu")
terminal = _by_head("squared", lambda case, data: "cross_entropy" if data.classes else "squared")
q = _by_head(StageCost().q, lambda case, data: 0.02)
r = _by_head(StageCost().r, _prior)
loss_weight = _by_head(100.0, lambda case, data: 1.0)

# The axes whose defaults may change with another axis, where a head is learned
_FOLLOWERS = {"depth": ["r"], "width": ["hidden"], "samples": ["width", "hidden", "r"]}
_FOLLOWERS["stopping"] = ["bins", "hidden", "r"]
_FOLLOWERS["solver"] = ["stopping", "bins"]
_FOLLOWERS["head"] = [*_FOLLOWERS["samples"], "activation", "q", "loss_weight", "terminal"]
_FOLLOWERS["head"] += ["stopping", "bins"]
_FOLLOWERS["dataset"] = ["head", *_FOLLOWERS["head"]]


def followers(axes: Iterable[str], heads: Collection[str]) -> set[str]:
    """The axes that may vary along these without having been swept."""
    return {name for axis in axes if "learned" in heads for name in _FOLLOWERS.get(axis, ())}
