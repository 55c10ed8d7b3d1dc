"""What the page shows of a study. Each kind of case gets only the results that speak of it."""

import re
from collections.abc import Iterator
from functools import cached_property

import pandas as pd
import xarray as xr

from depthbound.report import tables
from depthbound.report.answer import TASK, depth_answer, sentences
from depthbound.report.table_answer import answer_row, paragraphs
from depthbound.report.tables import Captioned
from depthbound.results.contest import contests, is_validated
from depthbound.results.query import to_frame, varying
from depthbound.results.read import config_of, tables_of

ALL_BOUNDS_UP_TO = 50_000  # cases, beyond which the page would be too large to send

_LEADS = "validation_by_depth", "least_depth", "accuracy_by_depth", r"c\w+_scores", ""
_OF_THEORY = re.compile(r"least_depth|bounds_by|turnpike$|complexity|sampling|\w+_stage_cost")


def _narrowed(table: pd.DataFrame, results: list[str]) -> pd.DataFrame:
    """The axes that tell its rows apart, and those of the results that it has."""
    axes = varying(table, [axis for axis in TASK if axis in table])
    shown = [name for name in results if name in table and not ("seeds" in name and _one(table))]
    return table[[*dict.fromkeys(["dataset", *axes]), *shown]]


def _one(table: pd.DataFrame) -> bool:
    return bool((table["seeds"].fillna(1) == 1).all())


def _span(values: pd.Series) -> str:
    ends = (f"{end:,.{int(end < 10)}f}" for end in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))


class Sections:
    """A table is judged on unseen rows or, with a fixed head, by its training accuracy.

    All other cases are judged by zero risk.
    """

    def __init__(self, study: xr.Dataset) -> None:
        self._study, self.config, self.frame = study, config_of(study), to_frame(study)
        fixed = tables_of(study, "fixed")
        self._classified = [name for name, facts in fixed.items() if facts.classes]
        self._validated = is_validated(study, self.frame)
        self._by_risk = ~self._validated & ~self.frame["dataset"].isin(self._classified)
        self.judged = list(contests(study, self.frame, TASK))
        self.has_risk = bool(self._by_risk.any())
        self.has_accuracy = bool((~self._validated & ~self._by_risk).any())

    @cached_property
    def _answer(self) -> pd.DataFrame:
        others = self.frame[~self._validated]
        return depth_answer(others, self.config.bounds.epsilon) if len(others) else others

    @cached_property
    def _paper_bounds(self) -> pd.DataFrame:
        return tables.paper_bounds(self.frame[self._by_risk]).frame

    def answers(self) -> list[list[str]]:
        """Each is a verdict, and then any sentences that support it."""
        found = paragraphs(self._study, self.frame)
        if len(self._answer):
            said = sentences(self._answer, tables_of(self._study), self.config.bounds.accuracy)
            found += [[each] for each in said]
        return found

    def looseness(self) -> list[str]:
        """How many times too large each of the paper's bounds is, from the tightest."""
        ratios = self._paper_bounds.filter(like="_ratio").dropna(axis=1, how="all")
        return [_span(ratios[name]) for name in ratios.median().sort_values().index]

    def depths(self) -> Iterator[Captioned]:
        if self.judged:
            results = ["seeds", "depth_chosen", "validation_score", "test_score", "deeper_gain"]
            results += ["constant_score", "linear_score", "chosen_case"]
            rows = pd.DataFrame(map(answer_row, self.judged))
            yield Captioned("The chosen depth, and its scores.", _narrowed(rows, results))
            yield tables.recall(self.judged)
        is_classified = self._answer["dataset"].isin(self._classified)
        if self.has_accuracy:
            results = ["status", "seeds", "depth_floor_accurate", "depth_accurate"]
            yield Captioned(
                "The layers needed to classify the training rows.",
                _narrowed(self._answer[is_classified], [*results, "test_accuracy_cropped"]),
            )
        if self.has_risk:
            results = ["status", "seeds", "depth_floor", "depth_witness", "witness_seeds"]
            results += ["witness_case", "bound_transfer", "transfer_ratio", "bound_certified"]
            yield Captioned(
                "The layers needed for zero risk, and two bounds that promise it. Each is from the "
                "best net and, where there are several seeds, from the hardest one.",
                _narrowed(self._answer[~is_classified], [*results, "certified_ratio"]),
            )
        if len(bounds := self._paper_bounds):
            results = ["depth_witness", *bounds.filter(regex="^bound_|_ratio$")]
            yield Captioned(tables.PAPER_BOUNDS_CAPTION, _narrowed(bounds, results))

    @property
    def is_abridged(self) -> bool:
        return self.has_risk and len(self.frame) > ALL_BOUNDS_UP_TO

    def cases(self) -> Captioned:
        results = ["status"]
        if self._validated.any():
            results += ["weight_count", "score", "validation_score", "test_score"]
        if self.has_accuracy:
            results += ["accuracy", "test_accuracy", "depth_accurate"]
        if self.has_risk:
            results += ["risk", "accuracy", "test_accuracy", "depth_witness"]
        if self.has_risk and not self.is_abridged:
            results += ["objective", "bound_exponential"]
            results += tables.bound_columns(self._study["metric"].values.tolist())
        return Captioned(
            "", self.frame[[*tables.case_columns(self.frame), *dict.fromkeys(results)]]
        )

    def figures(self, names: list[str]) -> list[str]:
        """Those that apply, from the one that shows the answer."""
        shown = [name for name in names if self.has_risk or not _OF_THEORY.match(name)]
        leads = (name for lead in _LEADS for name in shown if re.match(lead, name))
        return list(dict.fromkeys([next(leads), *shown])) if shown else []
