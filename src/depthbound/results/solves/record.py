"""One solved case."""

from math import nan
from typing import Annotated, NamedTuple

import numpy as np

from depthbound.model.architecture import Architecture
from depthbound.model.network import Net
from depthbound.model.ramps import NO_RAMPS
from depthbound.study.case import Case
from depthbound.study.estimates import kind_of
from depthbound.training.solution import Status
from depthbound.version import __version__

LISTED_FAILURES = 10


class Record(NamedTuple):
    case: Case
    parameters: np.ndarray | None = None  # of its net, unless the case failed
    status: Annotated[Status, ", ".join(Status)] = Status.FAILED
    message: Annotated[str, "the solver's remark, or why the case failed"] = ""
    stationarity: Annotated[
        float, "largest gradient entry over max(J, r), or IPOPT's KKT error"
    ] = nan
    gamma_star: Annotated[float, "γ*, above which the absolute loss is an exact penalty"] = nan
    cpu_seconds: Annotated[float, "CPU time of the whole solve, without compilation"] = nan
    solver_version: Annotated[str, "depthbound version that solved the case"] = __version__
    node: Annotated[str, "machine that solved the case"] = ""
    validation: np.ndarray | None = None  # of its rows: logits, or else classes or values
    ramps: np.ndarray = NO_RAMPS

    @classmethod
    def failure(cls, case: Case, message: str) -> "Record":
        return cls(case, message=message)

    @property
    def failed(self) -> bool:
        return self.status == Status.FAILED

    def describe(self) -> str:
        return f"{self.case.id} ({self.case.describe()}): {self.message}"

    @property
    def architecture(self) -> Architecture:
        return self.case.architecture.with_ramps(len(self.ramps))

    @property
    def net(self) -> Net:
        assert self.parameters is not None
        return Net(self.architecture, self.parameters, self.ramps)

    @property
    def kind(self) -> tuple:
        """Equal for records whose arrays can be stacked."""
        unseen = None if self.validation is None else self.validation.shape
        return kind_of(self.case), len(self.ramps), unseen
