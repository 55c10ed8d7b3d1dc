"""What the page shows of a study. Each kind of case gets only the results that speak of it."""

import re

import pandas as pd
import xarray as xr

from depthbound.report import tables
from depthbound.report.criteria import views
from depthbound.report.tables import Captioned
from depthbound.results.archive.query import to_frame
from depthbound.results.archive.read import config_of
from depthbound.study.case import BLOCK_AXES

ALL_BOUNDS_UP_TO = 50_000  # cases, beyond which the page would be too large to send

_LEADS = "validation_by_depth", "least_depth", "accuracy_by_depth", r"c\w+_scores", ""
_OF_THEORY = re.compile(
    r"least_depth|bounds_by|turnpike$|complexity|error_by|sampling|\w+_stage_cost"
)


def _span(values: pd.Series) -> str:
    ends = (f"{end:,.{int(end < 10)}f}" for end in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))


class Sections:
    def __init__(self, archive: xr.Dataset) -> None:
        self._archive, self.config, self.frame = archive, config_of(archive), to_frame(archive)
        self.views = views(archive, self.frame)
        self.has_theory = any(view.has_theory for view in self.views)
        self.is_abridged = self.has_theory and len(self.frame) > ALL_BOUNDS_UP_TO

    def answers(self) -> list[list[str]]:
        return [answer for view in self.views for answer in view.answers()]

    def looseness(self) -> list[str]:
        """How many times too large each of the paper's bounds is, from the tightest."""
        for view in (view for view in self.views if view.has_theory):
            bounds = tables.paper_bounds(view.cases, self.config.bounds.epsilon).frame
            ratios = bounds.filter(like="_ratio").dropna(axis=1, how="all")
            return [_span(ratios[name]) for name in ratios.median().sort_values().index]
        return []

    def depths(self) -> list[Captioned]:
        return [table for view in self.views for table in view.page_tables()]

    def cases(self) -> Captioned:
        results = ["status", *(name for view in self.views for name in view.columns)]
        if self.has_theory and not self.is_abridged:
            results += ["objective", "bound_exponential"]
            results += tables.bound_columns(self._archive["metric"].values.tolist())
            results += self.views[-1].nearby_columns()
        table = self.frame[[*tables.case_columns(self.frame), *dict.fromkeys(results)]]
        of_blocks = [axis for axis in BLOCK_AXES if axis in table]
        masked = {axis: table[axis].where(table["depth"] > 0) for axis in of_blocks}
        return Captioned("", table.assign(**masked))

    def figures(self, names: list[str]) -> list[str]:
        """The figures that apply, starting with the one that shows the answer."""
        shown = [name for name in names if self.has_theory or not _OF_THEORY.match(name)]
        leads = (name for lead in _LEADS for name in shown if re.match(lead, name))
        return list(dict.fromkeys([next(leads), *shown])) if shown else []
