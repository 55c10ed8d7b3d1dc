"""Whether a table's 95% statements hold for the net that the user gets, on fresh rows."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import depthbound
from depthbound.analysis.predictions import Predictions
from depthbound.analysis.scores import SCORES
from depthbound.cluster.worker import solve_case
from depthbound.report.table_answer import deeper_gain, on_test_rows
from depthbound.results.archive.archived import ArchivedCase
from depthbound.results.archive.contest import SAME_ROWS, contests
from depthbound.results.archive.write import write_archive
from depthbound.results.measuring.bounds import measure_bounds
from depthbound.results.measuring.columns import Columns
from depthbound.results.measuring.sampling import sample
from depthbound.study.config import Config
from depthbound.study.study import Study

DRAWS, FRESH_ROWS = 200, 10_000

Draw = Callable[[int, np.random.Generator], pd.DataFrame]


def _table(inputs: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(inputs).add_prefix("x").assign(y=labels)


def chequerboard(rows: int, random: np.random.Generator) -> pd.DataFrame:
    inputs = random.uniform(0, 4, (rows, 2))
    return _table(inputs, inputs.astype(int).sum(axis=1) % 2)


def smooth(rows: int, random: np.random.Generator) -> pd.DataFrame:
    x = random.normal(size=(rows, 4))
    return _table(
        x, np.sin(2 * x[:, 0]) + x[:, 1] + x[:, 2] ** 2 / 2 + random.normal(size=rows) / 2
    )


def rare_class(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """About one row in twenty."""
    x = random.normal(size=(rows, 4))
    logits = 1.2 * x[:, 0] + 0.6 * x[:, 1] * x[:, 2] - 3.7
    return _table(x, (logits > random.logistic(size=rows)).astype(int))


def subjects(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Each has five similar rows, and one label."""
    traits = random.normal(size=(rows // 5, 4))
    labels = traits[:, 0] + traits[:, 1] * traits[:, 2] + random.normal(size=rows // 5) / 2 > 0
    subject = np.repeat(range(rows // 5), 5)
    inputs = traits[subject] + 0.2 * random.normal(size=(rows, 4))
    return _table(inputs, labels[subject].astype(int)).assign(patient=subject)


KINDS: dict[str, tuple[Draw, int]] = {
    "chequerboard": (chequerboard, 400),
    "smooth task": (smooth, 150),
    "rare class": (rare_class, 800),
    "subjects": (subjects, 400),
}


def _archive(table: pd.DataFrame, folder: Path, **axes: object) -> object:
    """As the workflow makes it, but without the path quantities."""
    table.to_csv(folder / "t.csv", index=False)
    settings = {
        "tables": {"t": {"path": folder / "t.csv", "label": "y"}},
        "paths": {"max_cases": 0},
    }
    study = Study.of(config := Config(output=folder, sweep={"dataset": "t", **axes}, **settings))
    records = [solve_case(case, study.tables) for case in study.cases.values()]
    bounds = measure_bounds(records, study.tables, config.bounds, 1)
    paths = Columns({}, {}, {}, sample(records, study.tables, config.paths, 1))
    write_archive(folder / "archive.nc", records, study.tables, config, bounds, paths)
    return depthbound.open_archive(folder)


def _on_fresh_rows(net: ArchivedCase, fresh: pd.DataFrame) -> Predictions:
    values, labels = fresh[net.facts.features].to_numpy(), fresh["y"].to_numpy()
    said = net.predictor.probabilities if net.facts.classes else net.predictor.labels
    return Predictions.constant(labels, len(net.facts.classes)).saying(said(values))


def outcome(kind: str, seed: int, **axes: object) -> dict:
    """Of one table: each statement that its answer can print, against the truth."""
    (draw, rows), random = KINDS[kind], np.random.default_rng([9001, seed])
    with tempfile.TemporaryDirectory() as folder:
        archive = _archive(draw(rows, random), Path(folder), **axes)
        (contest,) = contests(archive, depthbound.to_frame(archive), SAME_ROWS)
        nets, fresh = contest.candidates, draw(FRESH_ROWS, random)
        cases = nets["case"][nets["depth"] >= contest.chosen["depth"]]
        runs = [_on_fresh_rows(ArchivedCase(archive, case), fresh) for case in cases]
        found = {
            "depth": contest.chosen["depth"],
            "failed cases": archive.sizes["case"] - len(nets),
        }
        scores = {"score": contest.choice.scoring.shown}
        for name, score in (
            scores | {"AUC": SCORES["auc"]} if contest.facts.classes else scores
        ).items():
            (own, *deeper), (_, low, high) = map(score.of, runs), on_test_rows(contest, score)
            found[name], found[f"{name} covered"] = own, not (own < low or own > high)
            found[f"{name} gain passed"] = max(deeper, default=0) - own > deeper_gain(
                contest, score
            )
    return found


def confidence(folder: Path) -> Iterator[dict]:
    """Means over 200 tables of each kind. The scores and the shares of the tables are in %."""
    for kind in KINDS:
        draws = pd.DataFrame(Parallel(-1)(delayed(outcome)(kind, seed) for seed in range(DRAWS)))
        shares = 100 * draws.drop(columns=["depth", "failed cases"]).mean()
        counts = {"depth": draws["depth"].mean(), "failed cases": draws["failed cases"].sum()}
        yield {"table": kind, "rows": KINDS[kind][1], **counts, **shares}
