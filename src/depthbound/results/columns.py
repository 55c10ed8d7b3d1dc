"""Results gathered case by case, ready to be written."""

from collections.abc import Mapping
from typing import Any

import numpy as np


class Columns:
    """For each variable, one entry per case. A failed case keeps its NaN."""

    def __init__(self, cases: int) -> None:
        self._cases = cases
        self.root: dict[str, np.ndarray] = {}
        self.arrays: dict[str, dict[int, np.ndarray]] = {}
        self.sampling: dict[str, Any] = {}

    def put(self, index: int, results: Mapping[str, Any]) -> None:
        """A result is a number, a dictionary of numbers by metric, or an array."""
        for name, value in results.items():
            if isinstance(value, np.ndarray):
                self.arrays.setdefault(name, {})[index] = value
                continue
            if isinstance(value, dict):
                value = list(value.values())
            if name not in self.root:
                self.root[name] = np.full((self._cases, *np.shape(value)), np.nan)
            self.root[name][index] = value
