"""What each criterion shows of its cases: its answer, its columns and its figures."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar

import pandas as pd
import xarray as xr

from depthbound.report import answer, subsamples, tables
from depthbound.report.answer import TASK
from depthbound.report.table_answer import answer_row
from depthbound.report.table_words import paragraphs
from depthbound.report.tables import Captioned, narrowed
from depthbound.results.archive.contest import Contest, contests
from depthbound.results.archive.criteria import Criterion
from depthbound.results.archive.read import config_of
from depthbound.training.solution import Status

if TYPE_CHECKING:
    from depthbound.report.figures.style import Sketch


class View(ABC):
    """One criterion's cases."""

    criterion: ClassVar[Criterion]
    caption: ClassVar[str]  # of its rows in the file of answers
    headlines: ClassVar[list[str]]  # the results that a query shows by default
    columns: ClassVar[list[str]]  # those in the page's list of cases
    has_theory: ClassVar[bool] = False  # whether the page shows its bounds and its path norms
    may_not_reach: ClassVar[bool] = False  # whether it has a goal that every net may miss

    def __init__(self, archive: xr.Dataset, cases: pd.DataFrame) -> None:
        self.archive, self.cases = archive, cases

    @property
    @abstractmethod
    def note(self) -> str:
        """What a reader of the page must know to read the answers."""

    @abstractmethod
    def answers(self) -> list[list[str]]:
        """Each is a verdict, and then any sentences that support it."""

    @abstractmethod
    def answer_rows(self) -> pd.DataFrame: ...

    @abstractmethod
    def page_tables(self) -> Iterator[Captioned]: ...

    def files(self) -> dict[str, Captioned]:
        """Any tables of its own."""
        return {}

    def nearby_columns(self) -> list[str]:
        if not config_of(self.archive).bounds.robustness:
            return []
        return ["radius_certified", "radius_broken", "bound_nearby_worst"]

    def file_columns(self) -> list[str]:
        """Those in the file of cases."""
        results = ["objective", "risk", "accuracy", "test_accuracy", "depth_witness"]
        bounds = tables.bound_columns(self.archive["metric"].values.tolist())
        return [*results, "bound_exponential", *bounds, *self.nearby_columns()]

    def sketches(self) -> list["Sketch"]:
        """Any figures of its own."""
        return []

    def compared(self) -> pd.DataFrame:
        """Its cases that the figures of depths and bounds compare."""
        return self.cases

    def telling(self) -> dict[str, str]:
        """Cases to draw before any of those, each with a sentence that says why."""
        return {}


class UnseenRows(View):
    criterion = Criterion.UNSEEN_ROWS
    caption = (
        "The depth chosen on validation rows. The test score's low and high are the 95% interval "
        "of the net that predicts, and the gain of deeper nets is a 95% upper limit from the test "
        "rows. The validation score's low and high speak of the folds' nets only."
    )
    headlines = columns = ["weight_count", "score", "validation_score", "test_score"]

    @cached_property
    def _contests(self) -> list[Contest]:
        return list(contests(self.archive, self.cases, TASK))

    @cached_property
    def _leading(self) -> list[Contest]:
        from depthbound.report.figures.validation import leading_contests

        return leading_contests(self.archive, self.cases)

    @property
    def note(self) -> str:
        note = (
            "A layer is one residual block. Validation rows were held out of training, and chose "
            "the depth. Test rows took no part in any choice."
        )
        if any(contest.facts.classes for contest in self._contests):
            note += (
                " A class's recall is the share of its rows that the net finds. AUC is 1 where the "
                "probabilities rank the rows perfectly, and 0.5 for guessing. Log loss is lower "
                "for better probabilities."
            )
        if not all(contest.facts.classes for contest in self._contests):
            note += " R² is 1 for perfect predictions, and 0 for always predicting the mean."
        return note

    def answers(self) -> list[list[str]]:
        return paragraphs(self.archive, self.cases)

    def answer_rows(self) -> pd.DataFrame:
        return pd.DataFrame(map(answer_row, self._contests))

    def page_tables(self) -> Iterator[Captioned]:
        if self._contests:
            results = ["seeds", "depth_chosen", "scoring", "validation_score", "test_score"]
            results += ["deeper_gain", "constant_score", "linear_score", "chosen_case"]
            yield Captioned(
                "The chosen depth, and its scores.", narrowed(self.answer_rows(), results)
            )
            yield tables.recall(self._contests)

    def files(self) -> dict[str, Captioned]:
        return {"recall": tables.recall(self._contests)}

    def file_columns(self) -> list[str]:
        return [*self.columns, *tables.bound_columns(["mean"])]

    def sketches(self) -> list["Sketch"]:
        from depthbound.report.figures.validation import table_sketches

        return list(table_sketches(self.archive, self._leading))

    def compared(self) -> pd.DataFrame:
        return self.cases[:0]

    def telling(self) -> dict[str, str]:
        found = {}
        for contest in self._leading:
            if contest.chosen["depth"]:
                found[contest.chosen["case"]] = "This is the chosen net."
            elif (deepest := contest.candidates.iloc[-1])["depth"]:
                found[deepest["case"]] = (
                    "This is the deepest net tried. The chosen model is linear, and so has no "
                    "layers to show."
                )
            else:
                found[deepest["case"]] = "This is the chosen model, which is linear."
        return found


class _OnTrainingRows(View):
    caption = (
        "Layers needed for zero risk: the best net within a seed, and then the hardest seed. "
        "The depth that suffices covers the seeds reached, and a bound all seeds. A ratio is "
        "the bound over the depth that suffices. Bounds are left out where ε is above 1."
    )
    may_not_reach = True
    headlines = [
        *("objective", "risk", "accuracy", "test_accuracy", "depth_witness", "bound_transfer_linf")
    ]

    @cached_property
    def _epsilon(self) -> float:
        return config_of(self.archive).bounds.epsilon

    @cached_property
    def _answer(self) -> pd.DataFrame:
        return answer.depth_answer(self.cases, self._epsilon)

    def answer_rows(self) -> pd.DataFrame:
        return self._answer.drop(
            columns=["deepest", "best_accuracy", "accurate_seeds", "has_conflict"]
        )


class Accuracy(_OnTrainingRows):
    criterion = Criterion.ACCURACY
    columns = ["accuracy", "test_accuracy", "depth_accurate"]
    note = (
        "Training accuracy is the share of the training rows that get their own class. Test "
        "accuracy is that share of rows which the net has not seen."
    )

    def answers(self) -> list[list[str]]:
        verdict = partial(answer.accuracy_verdict, config_of(self.archive).bounds.accuracy)
        return [[each] for each in answer.sentences(self._answer, verdict)]

    def page_tables(self) -> Iterator[Captioned]:
        results = ["status", "seeds", "depth_floor_accurate", "depth_accurate"]
        yield Captioned(
            "The layers needed to classify the training rows.",
            narrowed(self._answer, [*results, "test_accuracy_cropped"]),
        )


class ZeroRisk(_OnTrainingRows):
    criterion = Criterion.ZERO_RISK
    columns = ["risk", "accuracy", "test_accuracy", "depth_witness"]
    has_theory = True
    note = (
        "The goal is zero risk: every training sample ends within distance 1 of its target. “At "
        "least” is proved for every net. That a depth “suffices” is shown by a trained one."
    )

    def answers(self) -> list[list[str]]:
        return [[each] for each in answer.sentences(self._answer, answer.risk_verdict)]

    def page_tables(self) -> Iterator[Captioned]:
        results = ["status", "seeds", "depth_floor", "depth_witness", "witness_seeds"]
        results += ["witness_case", "bound_transfer", "transfer_ratio", "bound_certified"]
        promise = ", and two bounds that promise it" if self._epsilon <= 1 else ""
        yield Captioned(
            f"The layers needed for zero risk{promise}. Each number is from the best net and, "
            "where there are several seeds, from the hardest one.",
            narrowed(self._answer, [*results, "certified_ratio"]),
        )
        if len(bounds := tables.paper_bounds(self.cases, self._epsilon).frame):
            results = ["depth_witness", *bounds.filter(regex="^bound_|_ratio$")]
            yield Captioned(tables.PAPER_BOUNDS_CAPTION, narrowed(bounds, results), "paper-bounds")
        yield from self.files().values()

    def files(self) -> dict[str, Captioned]:
        solved = self.cases[self.cases["status"] != Status.FAILED]
        if (table := subsamples.comparison(solved, self._answer)).empty:
            return {}
        results = [name for name in table if name not in TASK]
        shown = narrowed(table, ["samples", *results])
        return {"subsamples": Captioned(subsamples.caption(table, self._epsilon), shown)}


def views(archive: xr.Dataset, frame: pd.DataFrame) -> list[View]:
    """One for each criterion that has any of these cases."""
    cases = {
        kind: frame[kind.criterion.judges(archive, frame)]
        for kind in (UnseenRows, Accuracy, ZeroRisk)
    }
    return [kind(archive, own) for kind, own in cases.items() if len(own)]
