"""A case is one training problem, named by a hash of its parameters."""

import json
from hashlib import sha256
from typing import Any, NamedTuple

from depthbound import limits
from depthbound.errors import DepthboundError
from depthbound.model.costs import StageCost, is_smooth

SEED_AXES = ("seed", "search_seed")
DATA_AXES = ("dataset", "samples", "noise", "turns", "seed")


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:15]


class Case(NamedTuple):
    """Resolved values of every axis.

    An id leaves out the axes that have the values below, so a new axis keeps old ids valid. For
    the same reason these values must never change.
    """

    dataset: str = "spiral"
    samples: int = 100
    noise: float = 0.0
    turns: float = 1.0
    seed: int = 0
    search_seed: int = 0
    depth: int = 5
    width: int = 2
    activation: str = "tanh"
    s_x: float = 2.0
    s_u: float = 2.0
    p_x: float = 2.0
    p_u: float = 2.0
    q: float = 0.01
    r: float = 0.001
    loss_weight: float = 100.0
    terminal: str = "squared"
    solver: str = "native"
    effort: float = 1.0
    table: str = ""  # not an axis: the digest of a table's parsed values

    @property
    def id(self) -> str:
        usual = self._field_defaults
        # The letter keeps spreadsheets from reading an id as a number.
        return "c" + digest({k: v for k, v in zip(self._fields, self) if v != usual[k]})

    @property
    def cost(self) -> StageCost:
        return StageCost(self.s_x, self.s_u, self.p_x, self.p_u, self.q, self.r)

    @property
    def weight_count(self) -> int:
        return self.depth * self.width * (self.width + 1)

    @property
    def state_entries(self) -> int:
        return (self.depth + 1) * self.samples * self.width

    def matches(self, filters: list[dict[str, list]] | None) -> bool:
        """Whether one of the filters allows this case's value of each axis that it names."""
        return filters is None or any(
            all(getattr(self, axis) in values for axis, values in each.items()) for each in filters
        )

    def describe(self) -> str:
        usual = self._field_defaults
        shown = [
            a for a in AXES if a in ("dataset", "samples", "depth") or getattr(self, a) != usual[a]
        ]
        return " ".join(f"{axis}={getattr(self, axis)}" for axis in shown)

    def resolved(self) -> "Case":
        """This case with its solver chosen and its unused axes reset. Raises if it cannot run."""
        smooth = is_smooth(self.cost, self.terminal)
        if self.solver == "native" and not smooth:
            raise DepthboundError(
                "solver: 'native' needs s_x = s_u = p_x = p_u = 2 and terminal squared or margin. "
                f"Use 'auto' or 'ipopt' for {self.describe()}"
            )
        case = self
        if self.solver == "auto":
            case = case._replace(solver="native" if smooth else "ipopt")
        elif self.solver == "ipopt" and smooth:  # one start from zero, with no search
            case = case._reset("effort", "search_seed")
        if self.terminal == "exact":
            case = case._reset("loss_weight")
        case._check_size()
        return case

    def _reset(self, *axes: str) -> "Case":
        return self._replace(**{axis: self._field_defaults[axis] for axis in axes})

    def _check_size(self) -> None:
        most_weights = limits.WEIGHTS if self.solver == "native" else limits.IPOPT_WEIGHTS
        for size, limit, what in (
            (self.weight_count, most_weights, f"weights per net with solver {self.solver}"),
            (self.state_entries, limits.STATE_ENTRIES, "state entries per case"),
        ):
            if size > limit:
                raise DepthboundError(
                    f"depth {self.depth}, width {self.width} and {self.samples} samples need "
                    f"{size:,} {what}; the limit is {limit:,}"
                )


AXES = tuple(name for name in Case._fields if name != "table")
