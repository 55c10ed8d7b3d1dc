"""Whole depth studies on tables: their scores beside peers', and how their cost grows."""

import logging
import re
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from interfaces import COMMAND, SEED, fresh, measure, run
from public_tables import LABEL, REPORTED
from sklearn import compose, datasets, impute, neural_network, pipeline, preprocessing
from sklearn.metrics import log_loss

import depthbound
from depthbound.data.datasets import LearnedDataset
from depthbound.study.config import TableConfig

SMALL, SMALL_SPLITS = 2000, 5  # rows, below which one split is too noisy


def _started(folder: Path, frame: pd.DataFrame, task: str = "classification") -> Path:
    study = fresh(folder, "table")
    frame.to_csv(study / "table.csv", index=False)
    measure(study, COMMAND, "init", "--table", "table.csv", "--label", LABEL, "--task", task)
    return study


def _busy_seconds() -> float:
    """Of the whole machine, since Ray's workers report theirs to no parent."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def _training_seconds(study: Path) -> float:
    return depthbound.open_archive(study / "out")["cpu_seconds"].sum().item()


def _ours(study: Path) -> dict:
    run(study)
    answer = pd.read_csv(study / "out/tables/depth_answer.csv")
    return {
        "depth": answer["depth_chosen"].item(),
        "score": 100 * answer["test_score"].item(),
        "log loss": answer.get("test_log_loss", pd.Series([np.nan])).item(),
        "training CPU s": _training_seconds(study),
    }


def mlp(task: str, **options: object) -> pipeline.Pipeline:
    """scikit-learn's, with the usual encoding, and standardised real values."""
    numbers = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    encoding = compose.make_column_transformer(
        (numbers, compose.make_column_selector(dtype_include="number")),
        remainder=preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    if task == "classification":
        return pipeline.make_pipeline(
            encoding, neural_network.MLPClassifier(random_state=0, **options)
        )
    net, scaler = (
        neural_network.MLPRegressor(random_state=0, **options),
        preprocessing.StandardScaler(),
    )
    return pipeline.make_pipeline(
        encoding, compose.TransformedTargetRegressor(net, transformer=scaler)
    )


def _peer_models(task: str, texts: list[str]) -> dict:
    from catboost import CatBoostClassifier, CatBoostRegressor
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    has_classes = task == "classification"
    real = RealMLP_TD_Classifier if has_classes else RealMLP_TD_Regressor
    boosted = CatBoostClassifier if has_classes else CatBoostRegressor
    quiet = {"verbose": False, "allow_writing_files": False}
    return {
        "RealMLP": real(device="cpu", n_threads=1, random_state=0),
        "CatBoost": boosted(cat_features=texts, thread_count=1, random_state=0, **quiet),
    }


def _peers(study: Path, task: str) -> dict:
    """One fit each with its defaults, on our training and test rows."""
    logging.disable(logging.WARNING)
    table = TableConfig(path=study / "table.csv", label=LABEL, task=task)
    training, test = LearnedDataset.of(table.read(), table.preparation).split
    rows = pd.read_csv(study / "table.csv")
    labels, texts = rows.pop(LABEL).to_numpy(), rows.select_dtypes(exclude="number").columns
    rows[texts] = rows[texts].fillna("missing").astype(str).astype(object).astype("category")
    rows = rows.fillna(rows[training].median(numeric_only=True))  # RealMLP takes no NaN
    found = {}
    for name, model in _peer_models(task, list(texts)).items():
        with warnings.catch_warnings(action="ignore"):
            began = time.process_time()
            model.fit(rows[training], labels[training])
            found[f"{name} CPU s"] = time.process_time() - began
            found[name] = 100 * model.score(rows[test], labels[test])
            if task == "classification":
                said = model.predict_proba(rows[test])
                found[f"{name} log loss"] = log_loss(labels[test], said, labels=model.classes_)
    return found


def shuffles(folder: Path, frame: pd.DataFrame, task: str) -> Iterator[Path]:
    for split in range(SMALL_SPLITS if len(frame) < SMALL else 1):
        yield _started(folder, frame.sample(frac=1, random_state=SEED + split), task)


def real_tables(folder: Path) -> Iterator[dict]:
    """Test accuracy or R² in %. Ours is the whole study, and a peer's is one fit."""
    means = []
    for name, (task, load) in REPORTED.items():
        studies = shuffles(folder, frame := load(), task)
        results = pd.DataFrame([_ours(study) | _peers(study, task) for study in studies])
        means.append(results.drop(columns="depth").mean())
        depths = ", ".join(map(str, results["depth"]))
        yield {"table": name, "rows": len(frame), "chosen depths": depths, **means[-1]}
    yield {"table": "mean", "chosen depths": "", **pd.DataFrame(means).mean()}


def table_sizes(folder: Path) -> Iterator[dict]:
    """Made-up tables with ten classes, on two cores."""
    iris = datasets.load_iris(as_frame=True).frame.rename(columns={"target": LABEL})
    run(_started(folder, iris))  # compiles, if the cache is empty
    for rows, features in ((1000, 20), (20_000, 20), (200_000, 20), (2000, 784), (20_000, 784)):
        inputs, labels = datasets.make_classification(
            rows, features, n_informative=12, n_classes=10, random_state=SEED
        )
        frame = pd.DataFrame(np.round(inputs, 4)).add_prefix("x").assign(**{LABEL: labels})
        study = _started(folder, frame)
        status = measure(study, COMMAND, "status")
        estimate = pd.Timedelta(re.findall(r"roughly (\S+) of CPU", status.output)[0])
        began = _busy_seconds()
        yield run(study).row(f"{rows:,} rows, {features} features") | {
            "all CPU s": _busy_seconds() - began,
            "training CPU s": _training_seconds(study),
            "as status estimates": estimate.total_seconds(),
            "status wall s": status.seconds,
        }
