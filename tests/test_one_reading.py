"""A value means the same in training, in `predict`, in the estimators and in ONNX."""

import tracemalloc
from importlib.util import find_spec

import numpy as np
import onnxruntime
import pandas as pd
import polars
import pytest
from harness import archive_of, study
from typer.testing import CliRunner

import depthbound
from depthbound import DepthboundError, DepthClassifier, DepthRegressor, limits
from depthbound.cli.app import app
from depthbound.report.status import describe_status

COLUMNS = {
    "number": lambda random, n: (2000 * random.normal(size=n)).round(2),
    "gappy": lambda random, n: np.where(random.random(n) < 0.2, np.nan, random.integers(9, size=n)),
    "truth": lambda random, n: random.random(n) < 0.5,
    "word": lambda random, n: random.choice([" clay", "Sand ", "old mill", "é"], n),
    "padded": lambda random, n: pd.Categorical(random.choice(["01", "001", "1"], n)),
    "version": lambda random, n: pd.Categorical(random.choice(["1.1", "1.10", "2"], n)),
    "code": lambda random, n: pd.Categorical(random.choice([1, 2, 30, np.nan], n)),
    "long": lambda random, n: pd.Categorical(10**17 + random.integers(3, size=n)),
    "day": lambda random, n: (
        pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(900, size=n), "D")
    ),
}
RETYPED = {
    "number": [lambda c: c.map("{:,.2f}".format), lambda c: c.map("${:,.2f}".format)],
    "gappy": [lambda c: c.astype("Int64"), lambda c: c.astype(object).fillna("NA")],
    "truth": [lambda c: c * 1, lambda c: c * 1.0, lambda c: c.astype(str).str.upper()],
    "word": [lambda c: c.str.strip(), lambda c: c.astype("category")],
    "padded": [lambda c: c.astype(str)],
    "version": [lambda c: c.astype(str)],
    "code": [lambda c: c.astype(float), lambda c: c.astype(float).astype("Int64")],
    "long": [lambda c: c.astype("int64"), lambda c: c.astype(str)],
    "day": [
        lambda c: c.dt.strftime("%Y-%m-%d"),
        lambda c: c.dt.date,
        lambda c: c.dt.strftime("%d %b %Y"),
    ],
}


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def from_onnx(path, frame, typed):
    """Text goes in as it is spelt in `frame`, and numbers as they are in `typed`."""
    session, feeds = onnxruntime.InferenceSession(path), {}
    for each in session.get_inputs():
        if each.type == "tensor(string)":
            feeds[each.name] = frame[each.name].astype("str").fillna("").to_numpy(object)
        else:
            column = typed[each.name]
            feeds[each.name] = (
                (column - pd.Timestamp(0)).dt.days if each.name == "day" else column
            ).to_numpy(float)
    return session.run(None, feeds)[0]


@pytest.mark.parametrize("seed", range(6))
def test_a_retyped_and_resaved_frame_gets_the_same_predictions_everywhere(seed, tmp_path):
    random = np.random.default_rng(seed)
    names = random.permutation(list(COLUMNS))[:7]
    frame = pd.DataFrame({name: COLUMNS[name](random, 120) for name in names})
    labels = sum(random.normal(size=121)[pd.factorize(column)[0]] for _, column in frame.items())
    frame.assign(y=labels).to_parquet(tmp_path / "t.parquet")
    table = {"path": tmp_path / "t.parquet", "label": "y", "test_share": 0, "time": "none"}
    archive = archive_of(
        tmp_path, tables={"t": table}, sweep={"dataset": "t", "depth": 1, "effort": 0.1}
    )
    model = DepthRegressor([1], effort=0.1).fit(frame, labels)
    depthbound.export(archive, tmp_path / "net.onnx")
    expected = model.predict(frame)
    assert len(np.unique(expected.round(6))) == len(frame.drop_duplicates())

    for suffix in (".csv", ".parquet", ".xlsx"):
        new = pd.DataFrame(
            {k: RETYPED[k][random.integers(len(RETYPED[k]))](frame[k]) for k in names}
        )
        path, saved = tmp_path / f"new{suffix}", new
        if suffix != ".csv":  # Parquet takes no mixed column, and a workbook rounds long numbers
            saved = new.astype({name: "str" for name in ("gappy", "long") if name in new})
        {".csv": saved.to_csv, ".parquet": saved.to_parquet, ".xlsx": saved.to_excel}[suffix](path)
        printed = command("predict", tmp_path, path)
        for found in (
            model.predict(new),
            [float(line.split(",")[1]) for line in printed.stdout.split()[1:]],
            from_onnx(tmp_path / "net.onnx", new, frame),
        ):
            np.testing.assert_allclose(found, expected, atol=1e-8)
        assert not printed.stderr


def soils(rows=60):
    frame = pd.DataFrame(
        {"soil": np.resize(["clay", "sand", "loam"], rows), "mass": np.arange(rows) % 7.5}
    )
    return frame, frame["soil"] == "clay"


def test_dummies_as_booleans_or_floats_and_polars_frames():
    frame, labels = soils()
    dummies = pd.get_dummies(frame)
    for training, new in (
        (dummies, dummies * 1.0),
        (dummies * 1.0, dummies),
        (dummies, dummies.to_numpy(float)),
    ):
        model = DepthClassifier([0]).fit(training, labels)
        assert model.score(pd.DataFrame(new, columns=dummies.columns), labels) == 1
    other = polars.from_pandas(frame)
    expected = DepthClassifier([0]).fit(frame, labels).predict_proba(frame)
    model = DepthClassifier([0]).fit(other, polars.Series(labels))
    assert np.array_equal(model.predict_proba(other), expected)


def test_unseen_columns_unclear_codes_and_other_indexes_are_named():
    frame, labels = soils()
    frame["lot"] = np.resize(["01", "1"], 60)
    with pytest.warns(UserWarning, match="different indexes"):
        model = DepthClassifier([0]).fit(frame, labels[::-1])
    with pytest.warns(UserWarning, match="'soil': 60 of 60 values, such as 'C'"):
        model.predict(frame.assign(soil=frame["soil"].str[0].str.upper()))
    with pytest.raises(DepthboundError, match="the number 1 could be any of several codes"):
        model.predict(frame.assign(lot=1))


def test_the_command_warns_of_unseen_values_and_refuses_a_row_of_totals(tmp_path):
    frame, labels = soils()
    frame.assign(y=labels).to_csv(tmp_path / "<b>.csv", index=False)
    tables = {"t": {"path": tmp_path / "<b>.csv", "label": "y"}}
    archive_of(tmp_path, tables=tables, sweep={"dataset": "t", "depth": 0})
    frame.assign(soil="peat").to_csv(tmp_path / "new.csv", index=False)
    assert "Warning: " in command("predict", tmp_path, tmp_path / "new.csv").stderr
    (tmp_path / "new.csv").write_text(frame[["mass", "soil"]].to_csv(index=False) + "Source: ours")
    assert len(command("predict", tmp_path, tmp_path / "new.csv").stdout.split()) == 61
    (tmp_path / "new.csv").write_text(frame.to_csv(index=False) + f"Total,{frame['mass'].sum()}")
    with pytest.raises(DepthboundError, match="row 62: looks like a row of totals"):
        command("predict", tmp_path, tmp_path / "new.csv")


def test_many_categories_are_described_in_little_memory_and_refused_by_a_limit(
    tmp_path, monkeypatch
):
    codes = np.random.default_rng(0).integers(100, size=(5000, 41))
    ("c" + pd.DataFrame(codes).add_prefix("x").astype(str)).to_csv(tmp_path / "t.csv", index=False)
    monkeypatch.setattr(limits, "INPUT_ENTRIES", 10**7)
    monkeypatch.setattr("depthbound.data.encoding.PART_ENTRIES", 10**5)
    tracemalloc.start()
    planned = study(
        tables={"t": {"path": tmp_path / "t.csv", "label": "x0"}}, sweep={"dataset": "t"}
    )
    text, (_, peak) = describe_status(planned), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 4000 * 4000 / 2  # half of the inputs
    assert "would be refused" in text and "4,000 inputs" in text


@pytest.mark.slow
def test_the_audit_takes_tensors_as_they_come(require):
    require(find_spec("torch"), "PyTorch")
    import torch

    states = torch.randn(300, 4, generator=torch.manual_seed(0), requires_grad=True)
    found = depthbound.audit([states[:, 1:], states.bfloat16()], states[:, 0].bfloat16())
    assert found.depth == 1 and found.predict(states) == pytest.approx(
        states[:, 0].tolist(), abs=0.1
    )
