"""Nets that were validated on the same rows of a table, and the one that those rows support."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from depthbound.analysis import choice
from depthbound.analysis.choice import Gaps, Predictions
from depthbound.results import schema
from depthbound.results.read import open_group, tables_of
from depthbound.study.case import AXES, SEED_AXES
from depthbound.training.solution import Status

SAME_ROWS = [name for name, axis in AXES.items() if axis.of_data and not axis.is_seed]
SETTING = [name for name in AXES if name not in SEED_AXES]  # what makes a candidate


def is_validated(study: xr.Dataset, frame: pd.DataFrame) -> pd.Series:
    return (frame["head"] == "learned") & frame["dataset"].isin(list(tables_of(study)))


def _comparable(cases: pd.DataFrame) -> pd.DataFrame:
    """Only the seeds that have the same candidates as the most complete one."""
    field = cases.groupby(SETTING).ngroup().groupby(cases["seed"]).agg(frozenset)
    return cases[cases["seed"].map(field) == max(field, key=len)]


class Contest:
    """`candidates` has each setting's first case, with scores that are means over its seeds.

    They are listed from the cheapest, and from the best among those that cost the same.
    """

    def __init__(self, study: xr.Dataset, cases: pd.DataFrame) -> None:
        self._study, cases = study, _comparable(cases).sort_values(SEED_AXES, kind="stable")
        self.facts = tables_of(study)[cases["dataset"].iloc[0]]
        means = cases.groupby(SETTING)[["validation_score", "test_score"]].transform("mean")
        self.candidates = (
            cases.assign(**means)
            .drop_duplicates(SETTING)
            .sort_values(["weight_count", "validation_score"], ascending=[True, False])
            .reset_index(drop=True)
        )
        self.cases = cases.merge(self.candidates[SETTING].reset_index(names="candidate"))

    @cached_property
    def _predictions(self) -> dict[str, list[Predictions]]:
        with open_group(self._study, "trajectories") as group:
            rows = group[list(schema.UNSEEN_ROWS)].sel(case=self.cases["case"].tolist()).load()
        return {
            kind: [
                Predictions(
                    own[~np.isnan(labels)], labels[~np.isnan(labels)], bool(self.facts.classes)
                )
                for own, labels in zip(
                    rows[f"{kind}_prediction"].values, rows[f"{kind}_label"].values
                )
            ]
            for kind in ("validation", "test")
        }

    def predictions(self, candidate: int, kind: str) -> list[Predictions]:
        """On the `validation` or the `test` rows, for each of the candidate's seeds."""
        own = np.flatnonzero(self.cases["candidate"] == candidate)
        return [self._predictions[kind][index] for index in own]

    @cached_property
    def errors(self) -> list[np.ndarray]:
        """For each seed, every candidate's error on every validation row."""
        validation = self._predictions["validation"]
        return [
            np.array(
                [
                    np.mean([validation[index].errors for index in restarts.index], axis=0)
                    for _, restarts in cases.groupby("candidate")
                ]
            )
            for _, cases in self.cases.groupby("seed")
        ]

    @cached_property
    def chosen(self) -> int:
        return choice.choose(self.errors)

    @cached_property
    def best(self) -> int:
        return choice.best_of(self.errors)

    @cached_property
    def _constant_errors(self) -> list[np.ndarray]:
        """Of always predicting the training rows' most common class, or their mean."""
        constant = np.array(np.argmax(self.facts.class_sizes) if self.facts.classes else 0)
        firsts = self.cases.drop_duplicates("seed").index
        return [
            self._predictions["validation"][i]._replace(predicted=constant).errors for i in firsts
        ]

    @property
    def constant_score(self) -> float:
        return float(1 - np.mean([errors.mean() for errors in self._constant_errors]))

    @property
    def beats_constant(self) -> bool:
        pairs = zip(self.errors, self._constant_errors)
        return bool(Gaps.below(0, [np.array([own[self.best], c]) for own, c in pairs]).is_clear[1])


def contests(study: xr.Dataset, frame: pd.DataFrame, apart: list[str]) -> Iterator[Contest]:
    """One for each combination of the axes `apart`, which include `SAME_ROWS`."""
    solved = frame[is_validated(study, frame) & (frame["status"] != Status.FAILED)]
    tables = solved.groupby("dataset", sort=False)  # as the sweep lists them
    return (Contest(study, cases) for _, own in tables for _, cases in own.groupby(apart))
