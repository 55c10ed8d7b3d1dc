"""Validate candidates through joblib and choose one, with the workflow's folds and rule."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from depthbound.analysis.choice import Choice
from depthbound.analysis.predictions import Predictions
from depthbound.analysis.scores import SCORES, Scoring
from depthbound.analysis.uncertainty import interval
from depthbound.data import splits
from depthbound.data.reading.dependence import dependence_in
from depthbound.data.reading.dialect import Dialect
from depthbound.data.reading.sheets import from_frame
from depthbound.data.samples import numbers
from depthbound.data.splits import Split, Ties
from depthbound.errors import DepthboundError
from depthbound.progress import Progress
from depthbound.study.posing import FOLDS

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Chosen:
    depth: int
    scores: pd.DataFrame  # by candidate
    scoring: str  # what `validation_score` is
    constant_score: float
    beats_constant: bool
    verdict: str

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """The validation score of each candidate."""
        from depthbound.report.figures.scores import draw_scores, new_axes

        axes = axes or new_axes(1)[0]
        point = self.depth, self.scores.loc[self.depth, "validation_score"]
        lines = {"the folds' models, with a 95% interval": self.scores}
        draw_scores(axes, lines, point, self.scoring)
        if not self.beats_constant:
            axes.axhline(self.constant_score, color="grey", linestyle=":", label="a constant")
        axes.legend(frameon=False)
        return axes

    def __repr__(self) -> str:
        return f"{type(self).__name__}(depth={self.depth}): {self.verdict}"


def _scores(choice: Choice) -> pd.DataFrame:
    shown, runs = choice.scoring.shown, [run for (run,) in choice.runs]
    table = pd.DataFrame(
        [(shown.of(run), *interval(shown, run)) for run in runs],
        columns=["validation_score", "low", "high"],
    )
    for name in ("log_loss", "auc") if runs[0].probabilities is not None else ():
        table[name] = list(map(SCORES[name].of, runs))
    table[["gap", "gap_error"]] = [(gap.size, gap.error) for gap in choice.gaps]
    return table.assign(as_good_as_best=table.index.isin(choice.as_good_as_best))


def _verdict(choice: Choice, candidates: pd.Index) -> str:
    score, own = choice.scoring.shown, choice.shown_score(choice.runs[choice.chosen])
    constant = f"a constant has {choice.shown_score(choice.constant):z.4g}"
    if choice.beats_constant:
        first = f"{candidates.name} {candidates[choice.chosen]}"
        verdict = f"{first} is the first that is as good as the best"
    else:
        verdict = f"no {candidates.name} clearly beats a constant"
    doubt = "; the rows are too few to tell" if choice.has_too_few_rows else ""
    return f"{verdict}{doubt} ({score.label} {own:.4g}, where {constant})"


def choose(
    runs: Iterable[Predictions], candidates: pd.Index, scoring: Scoring, verbose: bool | None
) -> Chosen:
    """The first candidate that is as good as the best. `runs` may be validated as they are read."""
    progress, seen = Progress(verbose), []
    for candidate, run in zip(candidates, runs, strict=True):
        seen.append([run])
        if not scoring.shown.can_judge(run):
            raise DepthboundError(
                f"scoring: {scoring.shown.label} needs a model with predict_proba"
            )
        score = scoring.shown.of(run)
        progress.say(
            f"{candidates.name} {candidate} scores {score:z.4f}", len(seen), len(candidates)
        )
    choice = Choice(seen, scoring)
    return Chosen(
        int(candidates[choice.chosen]),
        _scores(choice).set_index(candidates),
        scoring.shown.label,
        choice.shown_score(choice.constant),
        choice.beats_constant,
        _verdict(choice, candidates),
    )


def _by_row(values: Any, rows: int, name: str) -> np.ndarray:
    if (array := np.asarray(values)).shape != (rows,):
        raise DepthboundError(
            f"{name} should have one entry for each of the {rows} rows, not shape {array.shape}"
        )
    return array


def checked_weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = numbers(_by_row(sample_weight, rows, "sample_weight"), "sample_weight")
    if weights.min() < 0 or not weights.any():
        raise DepthboundError("sample_weight should not be negative, nor all weights zero")
    return weights


def ties_of(copies: np.ndarray, groups: Any, cv: Any) -> Ties:
    """What ties rows together. A row without a group forms a group of its own."""
    from sklearn.model_selection import TimeSeriesSplit

    rows, subjects = np.arange(len(copies)), None
    if groups is not None:
        codes = pd.factorize(_by_row(groups, len(rows), "groups"))[0]
        subjects = np.where(codes < 0, -1 - rows, codes)
    return Ties(copies, subjects, rows if isinstance(cv, TimeSeriesSplit) else None)


def folds_of(labels: np.ndarray, ties: Ties, cv: Any, seed: int) -> list[Split]:
    """The folds, as indexes. `cv` is None, a number of folds, or whatever scikit-learn takes."""
    from sklearn.model_selection import check_cv

    if cv is None or isinstance(cv, Integral):
        if (count := None if cv is None else int(cv)) is not None and count < 2:
            raise DepthboundError(f"cv should be at least 2, not {cv}")
        masks = splits.folds(labels, ties, np.random.default_rng([seed, FOLDS]), count)
        folds = [Split(*map(np.flatnonzero, each)) for each in masks]
    else:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            found = check_cv(cv).split(np.empty((len(labels), 0)), labels, ties.subjects)
            folds = [Split(*(np.arange(len(labels))[rows] for rows in each)) for each in found]
    if not folds or not all(len(rows) for fold in folds for rows in fold):
        raise DepthboundError("the rows or the groups are too few to leave any to validate on")
    for training, held in folds if ties.subjects is not None else ():
        if np.isin(ties.subjects[held], ties.subjects[training]).any():  # type: ignore[index]
            raise DepthboundError(
                "cv puts a group on both sides of a split. Leave it out, or use GroupKFold"
            )
    return folds


def as_pandas(frame: Any) -> Any:
    """A frame of another library, such as Polars, through Arrow. Anything else stays as it is."""
    if isinstance(frame, pd.DataFrame) or not (
        hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "columns")
    ):
        return frame
    import pyarrow

    return pyarrow.table(frame).to_pandas(integer_object_nulls=True)


def warn_of_indexes(frame: Any, labels: Any) -> None:
    are_indexed = isinstance(frame, pd.DataFrame) and isinstance(labels, pd.Series | pd.DataFrame)
    if are_indexed and not frame.index.equals(labels.index):
        warnings.warn(
            "the rows and their labels have different indexes, and are paired by position. To pair "
            "them by index, pass labels.loc[frame.index]",
            stacklevel=4,
        )


def warn_of_ties(frame: Any, groups: Any, cv: Any) -> None:
    """Warn if a data frame plainly has subjects or dates, and the splits would ignore them."""
    if not isinstance(frame := as_pandas(frame), pd.DataFrame) or not (
        cv is None or isinstance(cv, Integral)
    ):
        return
    sheet = from_frame(frame.rename(columns=lambda name: f"{name}" or "_"), "X", Dialect())
    found = dependence_in(sheet, list(range(len(sheet.header))), {})
    if found.group is not None and groups is None:
        warnings.warn(
            f"the column {sheet.header[found.group]!r} seems to name subjects with several rows, "
            "which would leak between the folds. Pass it as groups, and not as a feature",
            stacklevel=3,
        )
    if found.time is not None:
        warnings.warn(
            f"the rows are in order of the date {sheet.header[found.time]!r}, so random folds "
            "would judge a net on earlier rows. Pass cv=TimeSeriesSplit(), with the oldest first",
            stacklevel=3,
        )
