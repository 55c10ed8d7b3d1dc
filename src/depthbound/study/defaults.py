"""The defaults that depend on the data or on the head.

A rule sees the values of the axes that are declared before its own.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from depthbound.model.costs import StageCost
from depthbound.model.losses import DIFFERENCE
from depthbound.model.tasks import task_for


class Dimensions(NamedTuple):
    features: int
    classes: int  # 0 for real values
    rows: int | None  # None if any number of samples can be generated

    @property
    def least_width(self) -> int:
        """With a fixed head, the state holds the input and later the target."""
        return max(self.features, task_for(self.classes, DIFFERENCE).outputs)


Rule = Callable[[Mapping[str, Any], Dimensions], Any]


def _by_head(fixed: Any, learned: Rule) -> Rule:
    return lambda case, data: learned(case, data) if case["head"] == "learned" else fixed


def samples(case: Mapping[str, Any], data: Dimensions) -> int:
    return data.rows or 100


def width(case: Mapping[str, Any], data: Dimensions) -> int:
    if case["head"] == "fixed":
        return data.least_width
    return max(32 if case["samples"] < 2000 else 64, data.classes)


hidden = _by_head(0, lambda case, data: 2 * case["width"])
activation = _by_head("tanh", lambda case, data: "relu")
terminal = _by_head("squared", lambda case, data: "cross_entropy" if data.classes else "squared")
q = _by_head(StageCost().q, lambda case, data: 0.02)
r = _by_head(StageCost().r, lambda case, data: min(2.0, float(f"{case['samples'] / 2000:.1g}")))
loss_weight = _by_head(100.0, lambda case, data: 1.0)
