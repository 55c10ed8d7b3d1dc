"""One solved case."""

from math import nan
from typing import NamedTuple

import numpy as np

from depthbound.model.network import Net
from depthbound.study.case import Case
from depthbound.version import __version__


class Record(NamedTuple):
    case: Case
    layers: np.ndarray | None  # None if the case failed
    status: str
    message: str = ""
    stationarity: float = nan
    gamma_star: float = nan
    cpu_seconds: float = nan
    solver_version: str = __version__
    node: str = ""

    @classmethod
    def failure(cls, case: Case, message: str) -> "Record":
        return cls(case, None, "failed", message)

    @property
    def failed(self) -> bool:
        return self.layers is None

    @property
    def net(self) -> Net:
        assert self.layers is not None
        return Net(self.layers, self.case.activation)
