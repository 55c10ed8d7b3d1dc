"""A table's answer holds on rows that it has not seen."""

import re
import runpy

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import sklearn
from harness import ROOT, archive_of
from sklearn import metrics
from sklearn.model_selection import GroupKFold, cross_validate

import depthbound
from depthbound import DepthboundError, DepthClassifier, DepthRegressor, select, to_frame
from depthbound.analysis.predictions import Predictions
from depthbound.cli import explore
from depthbound.cli.starter import initialise
from depthbound.data.reading.dialect import Dialect
from depthbound.model.architecture import Architecture
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.model.tasks import Regression
from depthbound.report.table_files import build_tables
from depthbound.report.table_words import paragraphs
from depthbound.results.archive.read import config_of
from depthbound.study.study import Study
from depthbound.training.solution import Solution, Status
from depthbound.training.validation import Stop, Trial, Validation, Variant

SIMULATION = runpy.run_path(ROOT / "benchmarks/confidence.py")


@pytest.fixture
def answer(tmp_path):
    def of(frame, depth=(0, 1), table=(), **axes):
        frame.to_csv(tmp_path / "t.csv", index=False)
        tables = {"t": {"path": tmp_path / "t.csv", "label": "y", **dict(table)}}
        archive = archive_of(
            tmp_path, tables=tables, sweep={"dataset": "t", "depth": depth, **axes}
        )
        (lines,) = paragraphs(archive, to_frame(archive))
        return build_tables(archive)["depth_answer"].frame.iloc[0], " ".join(lines), archive

    return of


def held_out_in(archive):
    return Study.of(config_of(archive)).tables["t", "learned"].is_test


def visits():
    """60 subjects of 10 near-equal rows, with random labels."""
    random, subject = np.random.default_rng(0), np.repeat(range(60), 10)
    inputs = random.normal(size=(60, 8))[subject] + 0.05 * random.normal(size=(600, 8))
    return (
        pd.DataFrame(inputs)
        .add_prefix("x")
        .assign(patient=subject, y=random.integers(2, size=60)[subject])
    )


def test_random_labels_on_subjects_validate_at_chance(answer, tmp_path, monkeypatch):
    row, text, _ = answer(visits())
    assert abs(row["validation_score"] - 0.5) < 0.15 and row["test_low"] < 0.5 < row["test_high"]
    assert re.search(
        "no net .*beats the most common class.*new subjects.*60 values of 'patient'", text
    )
    assert answer(visits(), table={"group": "none"})[0]["validation_score"] > 0.95

    monkeypatch.chdir(tmp_path)
    assert "Split by subject" in " ".join(initialise({"path": "t.csv", "label": "y"}, False))
    assert "group: patient" in (tmp_path / "config.yaml").read_text()


def test_copies_of_rows_do_not_leak(answer):
    once = visits()[::10].drop(columns="patient")
    row, _, archive = answer(pd.concat(10 * [once]))
    assert abs(row["validation_score"] - 0.5) < 0.2
    assert '"repeated_test_rows": 0' in archive.attrs["tables"]


def test_dates_give_a_calendar_everywhere_and_nets_are_judged_on_later_rows(answer, tmp_path):
    days, random = pd.date_range("2020-01-01", periods=1200), np.random.default_rng(0)
    sales = 3 * (days.day_of_week >= 5) + np.cos(2 * np.pi * days.day_of_year / 365)
    frame = pd.DataFrame(
        {"day": days.strftime("%d/%m/%Y"), "y": sales + random.normal(size=1200) / 5}
    )
    row, text, archive = answer(frame)
    assert row["test_score"] > 0.95 and "later rows, by 'day'" in text
    assert np.flatnonzero(held_out_in(archive)).tolist() == list(range(960, 1200))

    ours = explore.predict(archive, tmp_path / "t.csv", Dialect(), None, False)["prediction"]
    depthbound.export(archive, tmp_path / "net.onnx")
    since_1970 = {"day": (days - pd.Timestamp(0)).days.to_numpy(float)}
    exported = onnxruntime.InferenceSession(tmp_path / "net.onnx").run(None, since_1970)[0]
    np.testing.assert_allclose(exported, ours, atol=1e-6)


@pytest.mark.parametrize("is_trend", [True, False])
def test_validation_decides_whether_a_net_follows_the_date_itself(answer, is_trend):
    random, time = np.random.default_rng(0), np.linspace(0, 1, 600)
    level = 4 * time if is_trend else np.sin(40 * time)
    columns = {"year": 2000 + 20 * time, "x": random.normal(size=600)}
    row, _, archive = answer(pd.DataFrame(columns).assign(y=columns["x"] + level), depth=1)
    assert ("run with time" in archive["message"].item()) != is_trend
    columns = depthbound.trajectory(archive, row["chosen_case"])["embedding"][:, :2]
    assert (columns == 0).all("feature").any() != is_trend


def test_a_rare_class_gets_a_calibrated_risk_model_and_its_auc(answer, tmp_path):
    frame, fresh = (SIMULATION["rare_class"](n, np.random.default_rng(n)) for n in (3000, 20_000))
    row, text, archive = answer(frame)
    assert "no net" not in text and row["test_auc"] > 0.7 and "in AUC (95% limit" in text
    assert row["test_score"] == pytest.approx(row["constant_score"], abs=0.01)

    fresh.to_csv(tmp_path / "fresh.csv", index=False)
    risk = explore.predict(archive, tmp_path / "fresh.csv", Dialect(), None, True)["probability 1"]
    for _, rows in fresh.assign(risk=risk).groupby(pd.qcut(risk, 4)):
        assert rows["risk"].mean() == pytest.approx(rows["y"].mean(), abs=0.025)
    depthbound.export(archive, tmp_path / "net.onnx")
    columns = {name: fresh[name].to_numpy() for name in fresh.columns[:-1]}
    exported = onnxruntime.InferenceSession(tmp_path / "net.onnx").run(None, columns)[1]
    np.testing.assert_allclose(exported[:, 1], risk, atol=1e-9)

    is_test = held_out_in(archive)
    risk = explore.predict(archive, tmp_path / "t.csv", Dialect(), None, True)["probability 1"]
    assert row["test_auc"] == pytest.approx(
        metrics.roc_auc_score(frame["y"][is_test], risk[is_test])
    )
    assert row["test_log_loss"] == pytest.approx(
        metrics.log_loss(frame["y"][is_test], risk[is_test])
    )


def test_scoring_changes_what_is_shown_and_no_net(answer, tmp_path):
    frame = SIMULATION["smooth"](300, np.random.default_rng(0)).eval("y = 50 + 10 * y")
    usual, (row, text, archive) = answer(frame)[2], answer(frame, table={"scoring": "mae"})
    assert usual["case"].equals(archive["case"]) and "the MAE is" in text and "in MAE" not in text
    is_test = held_out_in(archive)
    errors = (
        explore.predict(archive, tmp_path / "t.csv", Dialect(), None, False)["prediction"]
        - frame["y"]
    )
    assert select(archive, selected=1)["test_score"].item() == pytest.approx(
        errors[is_test].abs().mean()
    )
    assert row["test_low"] < row["test_score"] < row["test_high"] < row["constant_score"]


@pytest.mark.parametrize("bins", ["auto", 8, 0])
def test_bins_are_said_to_be_used_and_the_archive_has_their_net(answer, bins):
    row, text, archive = answer(
        SIMULATION["chequerboard"](500, np.random.default_rng(0)), 1, bins=bins
    )
    assert row["ramp_count"] == {"auto": 32, 8: 16, 0: 0}[bins]
    assert ("in bins" in text) == bool(bins) and (not bins or row["test_score"] > 0.8)
    arrays = depthbound.trajectory(archive, row["chosen_case"])
    inputs = arrays["inputs"].values
    np.testing.assert_allclose(
        arrays["state"][0],
        inputs @ arrays["embedding"].values.T + arrays["embedding_bias"].values,
        atol=1e-12,
    )
    for column, (source, low, high, slope, offset) in enumerate(
        arrays["ramps"].values if bins else [], 2
    ):
        np.testing.assert_allclose(
            inputs[:, column], slope * inputs[:, int(source)].clip(low, high) - offset, atol=1e-12
        )
    assert np.isfinite(archive["log10_variation"]).all() and np.isfinite(archive["objective"]).all()


@pytest.mark.parametrize("kind", [DepthClassifier, DepthRegressor])
def test_one_wild_cell_does_no_harm(kind):
    inputs, fresh = np.random.default_rng(0).normal(size=(2, 300, 2))
    labels, truth = (
        (x[:, 0] > 0) if kind is DepthClassifier else x[:, 0].copy() for x in (inputs, fresh)
    )
    inputs[7, 0] = 99_999
    assert kind([0, 1]).fit(inputs, labels).score(fresh, truth) > 0.95


def test_the_estimators_take_groups_and_weights_also_by_routing():
    frame = visits()
    labels, model = frame.pop("y"), DepthClassifier([1], effort=0.3)
    with pytest.warns(UserWarning, match="'patient' seems to name subjects"):
        assert model.fit(frame, labels).scores_["validation_score"].item() > 0.9
    for cv in (None, 3, GroupKFold(3)):
        model.set_params(cv=cv).fit(frame, labels, groups=frame["patient"])
        assert model.scores_["validation_score"].item() < 0.65
        assert model.left_out_ == {"patient": "an identifier"}

    inputs = np.random.default_rng(0).normal(size=(400, 1))
    slopes = np.resize([1, -1], 400)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = DepthRegressor([0]).set_fit_request(sample_weight=True, groups=True)
        metadata = {"sample_weight": 2 + slopes, "groups": np.arange(400) // 2}
        found = cross_validate(
            routed.set_score_request(sample_weight=False),
            inputs,
            slopes * inputs[:, 0],
            cv=GroupKFold(2),
            params=metadata,
            return_estimator=True,
        )
    assert np.mean([each.predict([[1]]) for each in found["estimator"]]) == pytest.approx(
        0.5, abs=0.15
    )


@pytest.mark.parametrize(("good_from", "is_handed_over"), [(0, True), (2, True), (9, False)])
def test_a_final_net_that_falls_short_is_trained_again_or_refused(good_from, is_handed_over):
    inputs, shape, calls = np.linspace(-1, 1, 20)[:, None], Architecture(0, 1, head=(1, 1)), []

    def trainer(trial, bins):
        calls.append(trial.seed)
        yield Solution(Net(shape, np.array([len(calls) > good_from, 0, 1, 0.0])), Status.TRAINED)

    validation = Validation(trainer, Regression(), Predictions.constant(inputs[:, 0], 0))
    arguments = (
        Trial(Problem(shape, inputs, inputs), inputs[:, 0], None, [0]),
        Stop(0.01, 0, Variant(), None, 0),
        inputs,
    )
    if is_handed_over:
        assert validation.final(*arguments).net.outputs(inputs).tolist() == inputs.tolist()
        assert len(set(map(tuple, calls))) == good_from + 1
    else:
        with pytest.raises(DepthboundError, match="training failed"):
            validation.final(*arguments)


@pytest.mark.slow
def test_the_statements_hold_for_the_net_that_the_user_gets():
    quick = {"depth": [0, 1, 2], "effort": 0.3}
    draws = pd.DataFrame(
        [SIMULATION["outcome"](k, seed, **quick) for k in SIMULATION["KINDS"] for seed in range(12)]
    )
    assert draws["score covered"].mean() >= 0.85 and draws["score gain passed"].mean() <= 0.1
    assert not draws["failed cases"].any()
