"""Nets that were validated on the same rows of a table, read from the archive for the chooser."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from depthbound.analysis.choice import Choice
from depthbound.analysis.predictions import Predictions
from depthbound.analysis.scores import Scoring
from depthbound.results.archive import schema
from depthbound.results.archive.criteria import Criterion
from depthbound.results.archive.read import open_group, tables_of
from depthbound.study.case import AXES, SEED_AXES
from depthbound.training.solution import Status

SAME_ROWS = [name for name, axis in AXES.items() if axis.of_data and not axis.is_seed]
SETTING = [name for name in AXES if name not in SEED_AXES]  # what makes a candidate


def _comparable(cases: pd.DataFrame) -> pd.DataFrame:
    """Only the seeds that have the same candidates as the most complete one."""
    seeds = cases.groupby(SEED_AXES).ngroup()
    field = cases.groupby(SETTING).ngroup().groupby(seeds).agg(frozenset)
    return cases[seeds.map(field) == max(field, key=len)]


class Contest:
    """`candidates` has each setting's first case, with scores that are means over its seeds.

    They are listed from the cheapest, and from the best among those that cost the same. Ramps do
    not count in the cost, or a deeper net without them could come before a shallower one.
    """

    def __init__(self, archive: xr.Dataset, cases: pd.DataFrame) -> None:
        self._archive, cases = archive, _comparable(cases).sort_values(SEED_AXES, kind="stable")
        self.facts = tables_of(archive)[cases["dataset"].iloc[0]]
        self._scoring = Scoring.of(self.facts.scoring, bool(self.facts.classes))
        means = cases.groupby(SETTING)[["validation_score", "test_score"]].transform("mean")
        order = pd.DataFrame(
            {
                "cost": cases["weight_count"] - cases["ramp_count"] * cases["width"],
                "loss": (means["validation_score"] - self._scoring.shown.perfect).abs(),
            }
        ).sort_values(["cost", "loss"])
        firsts = cases.assign(**means).drop_duplicates(SETTING)
        self.candidates = firsts.loc[order.index.intersection(firsts.index, sort=False)]
        self.candidates = self.candidates.reset_index(drop=True)
        self.cases = cases.merge(self.candidates[SETTING].reset_index(names="candidate"))

    def _run(self, stored: xr.Dataset, kind: str) -> Predictions | None:
        """Format 2 has only the labels and the predictions."""
        is_row, classes = ~np.isnan(stored[f"{kind}_label"].values), len(self.facts.classes)
        if not is_row.any():
            return None
        names = [name for name in schema.ROW_FIELDS if f"{kind}_{name}" in stored]
        own = {name: stored[f"{kind}_{name}"].values for name in names}
        own = {name: each[is_row] for name, each in own.items() if not np.isnan(each.flat[0])}
        rows = Predictions.constant(own["label"], classes, None, own.get("unit"), own.get("fold"))
        said = own["probability"][:, :classes] if "probability" in own else own["prediction"]
        return rows.saying(said).decoded(self.facts.labelling.mean, self.facts.labelling.scale)

    @cached_property
    def runs(self) -> dict[str, list[list[Predictions]]]:
        """On the `validation` and the `test` rows: for each candidate, a run for each seed."""
        with open_group(self._archive, "trajectories") as group:
            names = [name for name in schema.UNSEEN_ROWS if name in group]
            stored = group[names].sel(case=self.cases["case"].tolist()).load()
        by_candidate = [own.index for _, own in self.cases.groupby("candidate")]
        return {
            kind: [
                [run for index in own if (run := self._run(stored.isel(case=index), kind))]
                for own in by_candidate
            ]
            for kind in schema.UNSEEN
        }

    @cached_property
    def choice(self) -> Choice:
        return Choice(self.runs["validation"], self._scoring)

    @property
    def chosen(self) -> pd.Series:
        return self.candidates.iloc[self.choice.chosen]


def contests(archive: xr.Dataset, frame: pd.DataFrame, apart: list[str]) -> Iterator[Contest]:
    """A contest of nets for each combination of the axes `apart`, which include `SAME_ROWS`."""
    solved = frame[
        Criterion.UNSEEN_ROWS.judges(archive, frame) & (frame["status"] != Status.FAILED)
    ]
    tables = solved.groupby("dataset", sort=False)  # as the sweep lists them
    return (Contest(archive, cases) for _, own in tables for _, cases in own.groupby(apart))
