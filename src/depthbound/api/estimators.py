"""scikit-learn estimators that choose their own depth, as the workflow does for a table."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from depthbound.analysis.predictions import Predictions
from depthbound.analysis.scores import Score, Scoring
from depthbound.api import choosing
from depthbound.data.datasets import TABLE_DEPTHS, Dataset, LearnedDataset, Preparation
from depthbound.data.labels import TaskName, labels_and_classes
from depthbound.data.reading.assembly import table_beside
from depthbound.data.reading.dependence import names_an_identifier
from depthbound.data.reading.dialect import Dialect, tidy
from depthbound.data.reading.new_rows import values_of
from depthbound.data.reading.screening import Kind
from depthbound.data.reading.sheets import Sheet, from_frame
from depthbound.data.splits import Split
from depthbound.data.tables import Table, unnamed
from depthbound.errors import DepthboundError
from depthbound.model.activations import Activation
from depthbound.results.using.predictor import Predictor
from depthbound.study.case import Case
from depthbound.study.config import Grid
from depthbound.study.loading import validated
from depthbound.study.plugins import parts_among
from depthbound.study.study import expand
from depthbound.study.training import TableTraining

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SETTINGS = "width", "hidden", "activation", "r", "effort", "bins", "stopping"  # which are axes


def _has_text(array: Any) -> bool:
    kind = getattr(getattr(array, "dtype", None), "kind", "")
    return kind == "U" or (kind == "O" and any(isinstance(cell, str) for cell in array.flat))


class _DepthEstimator(BaseEstimator):
    """Each depth is validated on folds, and the least that is as good as the best is trained.

    `width`, `hidden`, `activation`, `r`, `effort`, `bins` and `stopping` are the config's axes, and
    None is their default for a table. `random_state` is its `seed`. `cv` is a number of folds or a
    splitter, and `scoring` the score to choose by. `n_jobs` depths train at a time. By default,
    `verbose` reports each depth once a fit has taken a few seconds.

    After `fit`, `depth_` is the chosen depth, `verdict_` says so in words, `scores_` is a table by
    depth, `net_` the net, and `left_out_` has the columns that are not used, with the reasons.
    """

    _task: TaskName

    def __init__(
        self,
        depths: Sequence[int] = TABLE_DEPTHS,
        *,
        width: int | None = None,
        hidden: int | None = None,
        activation: str | Activation | None = None,
        r: float | None = None,
        effort: float = 1.0,
        bins: int | str | None = None,
        stopping: str | None = None,
        cv: Any = None,
        scoring: str | Score | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self.depths = depths
        self.width = width
        self.hidden = hidden
        self.activation = activation
        self.r = r
        self.effort = effort
        self.bins = bins
        self.stopping = stopping
        self.cv = cv
        self.scoring = scoring
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _read(self, X: Any, reset: bool) -> np.ndarray | Sheet:
        """Plain numbers, or the cells of a data frame or of an array with text."""
        X = np.array(X, object) if isinstance(X, list) else choosing.as_pandas(X)
        if not (isinstance(X, pd.DataFrame) or _has_text(X)):
            return validate_data(
                self, X, reset=reset, dtype=float, order="C", ensure_all_finite="allow-nan"
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        return from_frame(pd.DataFrame(X).set_axis(self._names, axis=1), "X", Dialect())

    @property
    def _names(self) -> list[str]:
        return list(map(tidy, getattr(self, "feature_names_in_", unnamed(self.n_features_in_))))

    def _table(self, X: Any, y: Any) -> Table:
        if y is None:
            raise DepthboundError("fit requires y to be passed, but the target y is None")
        inputs = self._read(X, reset=True)
        rows = len(inputs.lines if isinstance(inputs, Sheet) else inputs)
        if rows < 2:
            raise DepthboundError("1 sample is too few to validate a net on")
        choosing.warn_of_indexes(X, y)
        y = column_or_1d(np.array(y, object) if isinstance(y, list) else y, warn=True)
        labels, classes = labels_and_classes(y, rows, self._task)
        if len(classes) and classes.dtype.kind == "f":
            check_classification_targets(classes[labels])
        if not isinstance(inputs, Sheet):
            return Table(self._names, inputs, labels, classes)
        return table_beside(inputs, labels, classes)

    def _weights(self, table: Table, sample_weight: Any) -> np.ndarray | None:
        return choosing.checked_weights(sample_weight, len(table.labels))

    def _dataset(self, table: Table, groups: Any, sample_weight: Any, seed: int) -> Dataset:
        ties = choosing.ties_of(table.labels, groups, self.cv)
        for name, column in zip(table.features, table.values.T):
            may_be_them = ties.subjects is not None and (
                name in table.categories or names_an_identifier(name)
            )
            if may_be_them and (pd.factorize(column)[0] == ties.subjects).all():
                table = table.without(name, Kind.IDENTIFIER)
        table = replace(table, subjects=ties.subjects, times=ties.times)
        dataset = LearnedDataset.of(table, Preparation(test_share=0))
        folds = choosing.folds_of(
            dataset.labels, dataset.ties(dataset.training_rows), self.cv, seed
        )
        if (weights := self._weights(table, sample_weight)) is not None:
            folds = [Split(*(rows[weights[rows] > 0] for rows in fold)) for fold in folds]
            if not (folds := [fold for fold in folds if all(map(len, fold))]):
                raise DepthboundError("too few rows have a weight above zero to validate a net on")
        return replace(dataset, weights=weights, folds=folds)

    def _cases(self, dataset: Dataset, seed: int) -> dict[int, Case]:
        axes = {name: getattr(self, name) for name in SETTINGS if getattr(self, name) is not None}
        own = parts_among(axes)
        if several := [name for name, value in axes.items() if np.ndim(value)]:
            raise DepthboundError(f"{several[0]} takes one value; GridSearchCV can try several")
        axes |= {"depth": self.depths, "seed": seed, "dataset": "X"}
        given = {name: np.asarray(value).tolist() for name, value in axes.items()}
        grid = validated(Grid, given, type(self).__name__)
        return {case.depth: case for case in expand(grid, {("X", "learned"): dataset}, own)}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows with the same entry in `groups` stay on one side of each fold."""
        table, seed = self._table(X, y), self.random_state
        seed = int(seed) if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        scoring = Scoring.of(self.scoring, table.has_classes)
        choosing.warn_of_ties(X, groups, self.cv)
        dataset = self._dataset(table, groups, sample_weight, seed)
        cases, labelling = self._cases(dataset, seed), dataset.labelling
        trainings = {depth: TableTraining(case, dataset) for depth, case in sorted(cases.items())}

        def validate(own: TableTraining) -> Predictions:
            return own.rows.calibrated(own.stop.said).decoded(labelling.mean, labelling.scale)

        threads = Parallel(self.n_jobs, require="sharedmem", return_as="generator")
        runs = threads(map(delayed(validate), trainings.values()))  # the kernels free the GIL
        depths = pd.Index(list(trainings), name="depth")
        self._chosen = chosen = choosing.choose(runs, depths, scoring, self.verbose)
        self.depth_, self.scores_, self.verdict_ = chosen.depth, chosen.scores, chosen.verdict
        training, has_names = trainings[chosen.depth], hasattr(self, "feature_names_in_")
        self.net_, temperature = training.final().net, training.rows.temperature(training.stop.said)
        self.predictor_ = Predictor(self.net_, training.task, dataset.facts, has_names, temperature)
        self.left_out_ = dataset.facts.left_out
        return self

    def _values(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        inputs, facts = self._read(X, reset=False), self.predictor_.facts
        if isinstance(inputs, Sheet):
            return values_of(inputs, facts)
        if facts.features == self._names and not (facts.categories or facts.dates):
            return inputs
        return values_of(
            from_frame(pd.DataFrame(inputs, columns=self._names), "X", Dialect()), facts
        )

    def predict(self, X: Any) -> np.ndarray:
        values = self._values(X)
        return self.predictor_.labels(values)

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """The validation score against depth."""
        check_is_fitted(self)
        return self._chosen.plot(axes)


class DepthRegressor(RegressorMixin, _DepthEstimator):
    __doc__ = (
        f"A residual net for real values, of the depth that they need.\n\n{_DepthEstimator.__doc__}"
    )

    _task = "regression"


class DepthClassifier(ClassifierMixin, _DepthEstimator):
    __doc__ = f"""A residual net for classes, of the depth that they need.

    `class_weight` is None, "balanced" or a dictionary. It weighs training and validation alike.

    {_DepthEstimator.__doc__}"""

    _task = "classification"

    def __init__(
        self,
        depths: Sequence[int] = TABLE_DEPTHS,
        *,
        width: int | None = None,
        hidden: int | None = None,
        activation: str | Activation | None = None,
        r: float | None = None,
        effort: float = 1.0,
        bins: int | str | None = None,
        stopping: str | None = None,
        cv: Any = None,
        scoring: str | Score | None = None,
        class_weight: dict | str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        super().__init__(
            depths,
            width=width,
            hidden=hidden,
            activation=activation,
            r=r,
            effort=effort,
            bins=bins,
            stopping=stopping,
            cv=cv,
            scoring=scoring,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.class_weight = class_weight

    def _weights(self, table: Table, sample_weight: Any) -> np.ndarray | None:
        self.classes_, given = table.classes, super()._weights(table, sample_weight)
        if self.class_weight is None:
            return given
        labels = table.classes[table.labels]
        weights = compute_class_weight(
            self.class_weight, classes=table.classes, y=labels, sample_weight=given
        )
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise DepthboundError(f"class_weight should be positive, not {self.class_weight}")
        return weights[table.labels] * (1 if given is None else given)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Shaped (rows, `classes_`)."""
        values = self._values(X)
        return self.predictor_.probabilities(values)
