"""scikit-learn estimators that choose their own depth, as the workflow does for a table."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from depthbound.api import arguments, selection
from depthbound.data.datasets import Dataset
from depthbound.data.dialect import Dialect, tidy
from depthbound.data.labels import TaskName
from depthbound.data.reading import table_beside, values_of
from depthbound.data.sheets import Sheet, from_frame
from depthbound.data.tables import Table, unnamed
from depthbound.errors import DepthboundError
from depthbound.results.predictor import Predictor
from depthbound.study.defaults import TABLE_DEPTHS
from depthbound.study.training import train_case, validate_case

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _has_text(array: Any) -> bool:
    kind = getattr(getattr(array, "dtype", None), "kind", "")
    return kind == "U" or (kind == "O" and any(isinstance(cell, str) for cell in array.flat))


class _DepthEstimator(BaseEstimator):
    """Each depth is validated on folds, and the least that is as good as the best is trained.

    `width`, `hidden`, `activation`, `r` and `effort` are the config's axes, and None is their
    default for a table. `random_state` is its `seed`. `n_jobs` depths train at a time. By default,
    `verbose` reports each depth once a fit has taken a few seconds.

    After `fit`, `depth_` is the chosen depth, `scores_` a table by depth, `net_` the net, and
    `left_out_` the columns that are not used, with the reasons.
    """

    _task: TaskName

    def __init__(
        self,
        depths: Sequence[int] = TABLE_DEPTHS,
        *,
        width: int | None = None,
        hidden: int | None = None,
        activation: str | None = None,
        r: float | None = None,
        effort: float = 1.0,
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
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _read(self, X: Any, reset: bool) -> np.ndarray | Sheet:
        """Plain numbers, or the cells of a data frame or of an array with text."""
        X = np.array(X, object) if isinstance(X, list) else X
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
        y = column_or_1d(np.array(y, object) if isinstance(y, list) else y, warn=True)
        labels, classes = arguments.labels_and_classes(y, rows, self._task)
        if len(classes) and classes.dtype.kind == "f":
            check_classification_targets(classes[labels])
        if not isinstance(inputs, Sheet):
            return Table(self._names, inputs, labels, classes)
        kinds = enumerate(getattr(X, "dtypes", ()))
        categorical = {i for i, kind in kinds if isinstance(kind, pd.CategoricalDtype)}
        return table_beside(inputs, labels, classes, categorical)

    def _dataset(self, table: Table) -> Dataset:
        return Dataset.of(table, is_learned=True, test_share=0)

    def fit(self, X: Any, y: Any) -> Self:
        dataset, seed = self._dataset(self._table(X, y)), self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        axes = {
            name: getattr(self, name) for name in ("width", "hidden", "activation", "r", "effort")
        }
        if several := [name for name, value in axes.items() if np.ndim(value)]:
            raise DepthboundError(f"{several[0]} takes one value; GridSearchCV can try several")
        found = selection.cases_for(
            dataset, type(self).__name__, depth=self.depths, seed=seed, **axes
        )
        cases = {case.depth: case for case in found}
        self.depth_, self.scores_ = selection.validate_all(
            lambda depth: validate_case(cases[depth], dataset),
            pd.Index(sorted(cases), name="depth"),
            self.n_jobs,
            self.verbose,
        )
        chosen, has_names = cases[self.depth_], hasattr(self, "feature_names_in_")
        self.net_ = train_case(chosen, selection.tables_with(dataset)).net
        self.predictor_ = Predictor(self.net_, chosen.terminal, dataset.facts, has_names)
        self.left_out_ = dataset.facts.left_out
        return self

    def _values(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        inputs, facts = self._read(X, reset=False), self.predictor_.facts
        if isinstance(inputs, Sheet):
            return values_of(inputs, facts)
        if facts.features == self._names and not facts.categories:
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
        return selection.plot(self.scores_, self.depth_, self._task == "classification", axes)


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
        activation: str | None = None,
        r: float | None = None,
        effort: float = 1.0,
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
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.class_weight = class_weight

    def _dataset(self, table: Table) -> Dataset:
        self.classes_, dataset = table.classes, super()._dataset(table)
        if self.class_weight is None:
            return dataset
        weights = compute_class_weight(
            self.class_weight, classes=table.classes, y=table.classes[table.labels]
        )
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise DepthboundError(f"class_weight should be positive, not {self.class_weight}")
        in_order = weights[np.searchsorted(table.classes, dataset.labelling.classes)]
        return replace(dataset, class_weights=in_order)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Shaped (rows, `classes_`)."""
        values = self._values(X)
        return self.predictor_.probabilities(values)
