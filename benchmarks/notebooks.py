"""The estimators and the audit, beside what a user of scikit-learn would do."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from interfaces import SEED, measure
from public_tables import LABEL, REPORTED
from sklearn import datasets, linear_model, model_selection, pipeline, preprocessing
from tables import mlp
from threadpoolctl import threadpool_limits

import depthbound
from depthbound.data import splits


def _seconds(call: Callable, *arguments: object) -> float:
    began = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        call(*arguments)
    return time.process_time() - began


def estimators(_: Path) -> Iterator[dict]:
    """Test score in %. The grid search has five folds, and our depths and width."""
    depthbound.DepthRegressor().fit([[0], [1]], [0, 1])  # loads the kernels
    for name in ("pima", "vehicle", "airfoil", "credit", "phoneme", "satimage"):
        task, load = REPORTED[name]
        frame = load()
        rows, test, labels, truth = model_selection.train_test_split(
            frame.drop(columns=LABEL), frame[LABEL], test_size=0.2, random_state=SEED
        )
        is_real = task == "regression"
        ours = (depthbound.DepthRegressor if is_real else depthbound.DepthClassifier)(verbose=False)
        our_seconds, peer = _seconds(ours.fit, rows, labels), mlp(task)
        (key,) = (each for each in peer.get_params() if each.endswith("hidden_layer_sizes"))
        grid = {key: [(ours.net_.width,) * depth for depth in ours.depths]}
        their_seconds = _seconds(
            (search := model_selection.GridSearchCV(peer, grid)).fit, rows, labels
        )
        yield {
            "table": name,
            "our score": 100 * ours.score(test, truth),
            "grid search's score": 100 * search.score(test, truth),
            "our CPU s": our_seconds,
            "its CPU s": their_seconds,
            "times quicker": their_seconds / our_seconds,
        }


def first_fit(folder: Path) -> Iterator[dict]:
    """In a new process, imports included."""
    script = """if True:
        import depthbound, sklearn.datasets
        depthbound.DepthClassifier().fit(*sklearn.datasets.make_classification(500, random_state=0))
    """
    yield measure(folder, sys.executable, "-c", script).row("DepthClassifier on 500 rows")


def _states(rows: int, width: int, layers: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Those of a random residual net on made-up data with ten classes."""
    random = np.random.default_rng(SEED)
    inputs, labels = datasets.make_classification(
        rows, 40, n_informative=12, n_classes=10, random_state=SEED
    )
    states = [inputs @ random.normal(0, 0.1, (40, width))]
    while len(states) < layers:
        inner, outer = random.normal(0, width**-0.5, (2, width, width))
        states.append(states[-1] + 0.5 * np.maximum(states[-1] @ inner, 0) @ outer)
    return [each.astype(np.float32) for each in states], labels


def audit(_: Path) -> Iterator[dict]:
    """12 layers of 768 features on 5,000 rows, on two cores and the same number of folds."""
    states, labels = _states(5000, 768, 12)
    depthbound.audit(states[:1], labels, verbose=False)  # compiles, if the cache is empty
    no_ties = splits.Ties(copies=np.arange(len(labels)))
    masks = splits.folds(labels, no_ties, np.random.default_rng(0))
    folds = [tuple(map(np.flatnonzero, split)) for split in masks]
    probe = pipeline.make_pipeline(
        preprocessing.StandardScaler(), linear_model.LogisticRegression()
    )
    for name, scores_of in {
        "depthbound.audit": lambda: depthbound.audit(
            states, labels, n_jobs=2, verbose=False
        ).scores["validation_score"],
        "LogisticRegression": lambda: [
            model_selection.cross_val_score(probe, x, labels, cv=folds).mean() for x in states
        ],
    }.items():
        began = time.perf_counter()
        with threadpool_limits(2), warnings.catch_warnings(action="ignore"):
            scores = np.array(scores_of())
        yield {
            "probes": name,
            "wall s": time.perf_counter() - began,
            "first layer's score": 100 * scores[0],
            "best score": 100 * scores.max(),
        }
