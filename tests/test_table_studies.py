"""What a study answers for a table."""

import json
import re
from itertools import repeat

import numpy as np
import pandas as pd
import pytest
from harness import archive_of, render, study
from sklearn import datasets

from depthbound import cube, select, to_frame
from depthbound.analysis.choice import Choice
from depthbound.analysis.scores import Scoring
from depthbound.cluster.worker import solve_case
from depthbound.report.table_files import build_tables
from depthbound.report.table_words import paragraphs
from depthbound.results.solves.store import Store
from depthbound.study.posing import fold_rows
from depthbound.study.training import TableTraining

RANDOM = np.random.default_rng(0)
POINTS = pd.DataFrame(RANDOM.normal(size=(400, 3)), columns=list("abc"))
NOISE = RANDOM.normal(size=400)
PRODUCT = POINTS["a"] * POINTS["b"]


@pytest.fixture
def settings(tmp_path):
    def of(frame, labels, **axes):
        frame.assign(kind=labels).to_csv(tmp_path / "t.csv", index=False)
        tables = {"t": {"path": tmp_path / "t.csv", "label": "kind"}}
        return {"tables": tables, "sweep": {"dataset": "t", "depth": [0, 1, 2], **axes}}

    return of


@pytest.fixture
def answer(settings, tmp_path):
    def of(frame, labels, **axes):
        archive = archive_of(tmp_path, **settings(frame, labels, **axes))
        text = " ".join(line for lines in paragraphs(archive, to_frame(archive)) for line in lines)
        return build_tables(archive)["depth_answer"].frame, text, archive

    return of


@pytest.mark.parametrize(
    ("labels", "depths", "depth", "words"),
    [
        (POINTS["a"] + 0.5 * NOISE > 0, [0, 1, 2], 0, "a linear model is enough"),
        (POINTS["a"] + 0.5 * NOISE, [0, 1, 2], 0, "Always predicting the mean scores 0.000"),
        (PRODUCT > 0, [0, 1, 2], 1, "1 layer is enough.* gain at most"),
        (PRODUCT, [0, 1], 1, "still improving at the deepest net tried, 1 layer"),
        (PRODUCT > 0, [2], 2, "only 2 layers were tried"),
        (NOISE > 1.6, [0, 1, 2], 0, "no net beats the most common class.*True .0%., False .100%."),
        (NOISE, [0, 1, 2], 0, "no net beats the mean"),
    ],
)
def test_it_always_answers(answer, labels, depths, depth, words):
    table, text, archive = answer(POINTS, labels, depth=depths)
    chosen, row = to_frame(select(archive, depth=depth)).iloc[0], table.iloc[0]
    assert re.search(words, text), text
    assert (row["depth_chosen"], row["chosen_case"]) == (depth, chosen["case"])
    assert ("and a linear model" in text) == (depth > 0 and 0 in depths)
    assert "nothing" not in text and "-0.000" not in text
    assert to_frame(select(archive, selected=1))["case"].tolist() == [chosen["case"]]
    for amount, points in re.findall(r"gain at most (\d+\.\d+)( points)?", text):
        assert 0 <= float(amount) / (100 if points else 1) - row["deeper_gain"] < 0.001
    for kind in ("validation", "test"):
        assert row[f"{kind}_score"] == pytest.approx(chosen[f"{kind}_score"])
        assert row[f"{kind}_low"] < row[f"{kind}_score"] <= row[f"{kind}_high"]


def test_seeds_give_a_mean_and_a_range_and_widths_a_cheapest_net(answer, tmp_path):
    table, text, archive = answer(
        POINTS, PRODUCT > 0, seed=[0, 1], width=[1, 24, 32], effort=0.5, bins=0
    )
    scores = to_frame(select(archive, width=32, depth=1))["validation_score"]
    row = table.set_index("width").loc[32]
    assert scores.nunique() == row["seeds"] == 2
    assert row[["validation_min", "validation_score", "validation_max"]].tolist() == pytest.approx(
        scores.agg(["min", "mean", "max"])
    )
    assert "Over 2 seeds the score runs from" in text
    assert "as good as the best has 1 layer with width 24, hidden 48" in text
    assert cube(archive, "depth", "width", "seed")["validation_score"].shape == (3, 3, 2)


def test_a_table_with_both_heads_beside_the_spirals_gets_a_whole_report(settings, tmp_path):
    frame = POINTS[:60].assign(note="same", soil=np.resize(["clay", "sand", None], 60))
    both = settings(
        frame, np.resize(["z", "y", "x"], 60), head=["learned", "fixed"], depth=[1, 2], effort=0.1
    )
    both["sweep"] = [both["sweep"], {"samples": 10, "depth": 3}]
    archive = archive_of(tmp_path, **both, paths={"draws": 2})
    lines = render(archive, tmp_path)
    assert [line.split()[0] for line in lines] == ["t:", "t", "spiral"]
    assert "Left out: note (constant)." in (tmp_path / "report.html").read_text()
    assert pd.read_csv(tmp_path / "tables/recall.csv")["class"].tolist() == ["x", "y", "z"]
    assert "not reached" not in (tmp_path / "tables/depth_answer.md").read_text().splitlines()[4]
    names = json.loads((tmp_path / "figures/index.json").read_text())
    assert {"validation_by_depth_1", "turnpike_mean_1", "turnpike"} <= set(names)


def chosen_depth(planned):
    dataset, cases = planned.tables["t", "learned"], list(planned.cases.values())
    runs = [
        [each.rows.calibrated(each.stop.said)]
        for each in map(TableTraining, cases, repeat(dataset))
    ]
    return cases[Choice(runs, Scoring.of(None, dataset.table.has_classes)).chosen].depth


@pytest.mark.slow
@pytest.mark.parametrize(
    ("observe", "noise", "draws"), [(np.sign, 0, 20), (np.sign, 0.5, 10), (np.positive, 0.5, 10)]
)
def test_a_linear_truth_gets_no_layer_and_a_product_always_does(settings, observe, noise, draws):
    def depth_for(truth, seed):
        random = np.random.default_rng([100, seed])
        points, extra = pd.DataFrame(random.normal(size=(500, 5))), noise * random.normal(size=500)
        labels = observe(truth(points, random) + extra)
        return chosen_depth(
            study(**settings(points.add_prefix("x"), labels, depth=[0, 1, 2, 3, 4, 6]))
        )

    linear = [depth_for(lambda x, random: x @ random.normal(size=5), seed) for seed in range(draws)]
    assert linear.count(0) >= 0.9 * draws
    assert all(depth_for(lambda x, _: x[0] * x[1], seed) for seed in range(2))


def solved(planned):
    return [solve_case(case, planned.tables) for case in planned.cases.values()]


def test_names_and_the_order_of_columns_change_nothing_and_units_little(settings):
    wine = datasets.load_wine(as_frame=True)
    frame = wine.data.assign(soil=np.resize(["clay", "sand", "loam", "clay"], 178))
    renamed = (
        frame.replace({"clay": "zz", "sand": "aa"})
        .iloc[:, ::-1]
        .set_axis(list("qwertyuiopasdf"), axis=1)
    )
    rescaled = frame.assign(**(wine.data * np.geomspace(1e-6, 1e6, 13) + 7))
    usual, respelt, other_units = (
        solved(study(**settings(rows, np.array(list(names))[wine.target], depth=1)))[0]
        for rows, names in ((frame, "abc"), (renamed, "zay"), (rescaled, "abc"))
    )
    assert np.array_equal(usual.parameters, respelt.parameters)
    assert np.array_equal(usual.validation, respelt.validation)
    assert (usual.validation.argmax(1) != other_units.validation.argmax(1)).sum() <= 1


@pytest.mark.parametrize("labels", [PRODUCT > 0, PRODUCT], ids=["classes", "real values"])
def test_the_test_rows_change_no_weight_and_no_choice(settings, answer, labels):
    frame = POINTS.assign(soil=np.resize(["clay", "sand", "loam"], 400), flat=1.0)
    planned = study(**settings(frame, labels))
    before, table = solved(planned), answer(frame, labels)[0]

    is_test = planned.tables["t", "learned"].is_test
    frame.loc[is_test, ["a", "b", "c", "flat"]] = [1e6, np.nan, -3, 2]
    frame.loc[is_test, "soil"] = np.resize(["peat", "loam", None], is_test.sum())
    labels = labels if labels.dtype == bool else labels.mask(is_test, 100 * NOISE)
    for old, new in zip(before, solved(study(**settings(frame, labels))), strict=True):
        assert np.array_equal(old.parameters, new.parameters)
        assert np.array_equal(old.validation, new.validation)
    changed, choice = (
        answer(frame, labels)[0],
        ["depth_chosen", "validation_score", "constant_score"],
    )
    assert changed[choice].equals(table[choice])
    assert changed["test_score"].item() < table["test_score"].item() - 0.2


def test_folds_part_the_training_rows_and_are_scaled_by_their_own(settings, tmp_path):
    planned = study(**settings(POINTS, PRODUCT, depth=0))
    (case,), dataset = planned.cases.values(), planned.tables["t", "learned"]
    folds = fold_rows(case, dataset)
    assert sorted(np.concatenate([held for _, held in folds])) == dataset.training_rows.tolist()
    assert not any(set(own) & set(held) for own, held in folds)
    for training, _ in TableTraining(case, dataset).folds():
        np.testing.assert_allclose(training.problem.inputs.mean(axis=0), 0, atol=1e-12)

    Store(tmp_path).add(records := 2 * solved(planned))
    assert np.array_equal(Store(tmp_path).read()[case.id].validation, records[0].validation)
