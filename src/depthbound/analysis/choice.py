"""Choose among candidates by what they say of the same unseen rows."""

from collections.abc import Sequence
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np

from depthbound.analysis.predictions import Predictions
from depthbound.analysis.scores import Scoring
from depthbound.analysis.uncertainty import Loss

ONE_SIDED = 1.64  # standard errors, for 95% confidence
# As shares of a scale. That is 1 for a score whose best value is 1, and else a constant's loss.
NEGLIGIBLE, LARGE = 0.002, 0.1
FEW_UNITS = 20


class Gap(NamedTuple):
    """How much worse one candidate is than another, as a share of the scale."""

    size: float
    error: float
    grain: float

    @classmethod
    def between(cls, worse: Sequence[Loss], better: Sequence[Loss], scale: float) -> "Gap":
        """`worse` and `better` hold a loss for each seed.

        More seeds do not shrink the error, since they all use the same rows.
        """
        gaps = [own.minus(other) for own, other in zip(worse, better)]
        size, error, grain = np.mean([(gap.value, gap.error, gap.grain) for gap in gaps], axis=0)
        if len(gaps) > 1:
            error = max(error, np.std([gap.value for gap in gaps], ddof=1) / sqrt(len(gaps)))
        return cls(size / scale, error / scale, grain / scale)

    @property
    def is_clear(self) -> bool:
        """Whether the gap is real.

        The block of rows that adds most is left out of it, as in McNemar's test, or three lucky
        rows could decide.
        """
        return bool(self.size - self.grain > ONE_SIDED * self.error and self.size > NEGLIGIBLE)


class Choice:
    """The first candidate that is not clearly worse than the best.

    `runs` lists the candidates from the cheapest, and has for each its predictions by seed.
    """

    def __init__(self, runs: Sequence[Sequence[Predictions]], scoring: Scoring) -> None:
        self.runs, self.scoring = runs, scoring.for_runs([run for own in runs for run in own])
        self.constant = [run.of_a_constant() for run in runs[0]]
        self._losses = [self._losses_of(own) for own in runs]
        self._constant_losses = self._losses_of(self.constant)
        of_constant = float(np.mean([loss.value for loss in self._constant_losses]))
        self._scale = 1.0 if self.scoring.decisive.perfect else of_constant or 1.0

    def _losses_of(self, runs: Sequence[Predictions]) -> list[Loss]:
        return [Loss.of(self.scoring.decisive, run) for run in runs]

    def shown_score(self, runs: Sequence[Predictions]) -> float:
        return float(np.mean([self.scoring.shown.of(run) for run in runs]))

    @cached_property
    def best(self) -> int:
        return int(np.argmin([np.mean([loss.value for loss in own]) for own in self._losses]))

    @cached_property
    def gaps(self) -> list[Gap]:
        return [Gap.between(own, self._losses[self.best], self._scale) for own in self._losses]

    @cached_property
    def as_good_as_best(self) -> list[int]:
        return [index for index, gap in enumerate(self.gaps) if not gap.is_clear]

    @cached_property
    def _lead(self) -> Gap:
        return Gap.between(self._constant_losses, self._losses[self.best], self._scale)

    @property
    def beats_constant(self) -> bool:
        return self._lead.is_clear

    @property
    def chosen(self) -> int:
        """The cheapest candidate as good as the best, or the first if none beats a constant."""
        return self.as_good_as_best[0] if self.beats_constant else 0

    @property
    def has_too_few_rows(self) -> bool:
        """Whether a large difference could have gone unseen."""
        gap = self.gaps[self.chosen] if self.beats_constant else self._lead
        is_sharp = gap.size + ONE_SIDED * gap.error < LARGE
        return not is_sharp or len(np.unique(self.constant[0].units)) < FEW_UNITS


def has_failed(final_loss: float, validation_loss: float, constant_loss: float) -> bool:
    """Whether a final model does far worse on rows it has seen than the folds' did without them."""
    return not final_loss <= 1.25 * validation_loss + LARGE * constant_loss + 1e-9
