"""The three questions about depth. Each case is asked exactly one of them."""

from enum import Enum, auto

import pandas as pd
import xarray as xr

from depthbound.results.archive.read import tables_of


class Criterion(Enum):
    UNSEEN_ROWS = auto()  # the least depth that unseen rows support: a table with a learned head
    ACCURACY = auto()  # the least that reaches a training accuracy: its classes with a fixed head
    ZERO_RISK = auto()  # the least with zero risk: all others

    def judges(self, archive: xr.Dataset, frame: pd.DataFrame) -> pd.Series:
        """Mark the cases that this criterion judges."""
        tables = tables_of(archive)
        is_validated = (frame["head"] == "learned") & frame["dataset"].isin(list(tables))
        is_classified = frame["dataset"].isin([name for name in tables if tables[name].classes])
        return {
            Criterion.UNSEEN_ROWS: is_validated,
            Criterion.ACCURACY: ~is_validated & is_classified,
            Criterion.ZERO_RISK: ~is_validated & ~is_classified,
        }[self]
