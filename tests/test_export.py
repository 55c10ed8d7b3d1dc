import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from harness import ROOT, archive_of

import depthbound
from depthbound import DepthboundError, export
from depthbound.cli import explore
from depthbound.data.reading.dialect import Dialect
from depthbound.model.activations import ACTIVATIONS

RANDOM = np.random.default_rng(0)
INPUTS = RANDOM.normal(20, 10, size=(60, 3))


def run(path, inputs):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    if isinstance(inputs, pd.DataFrame):
        kinds = {each.name: each.type for each in session.get_inputs()}
        feed = {
            name: inputs[name].fillna("").to_numpy(object)
            if "string" in kind
            else inputs[name].to_numpy(float)
            for name, kind in kinds.items()
        }
        return session.run(None, feed)
    return session.run(None, {"inputs": inputs})


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("hidden", [0, 5])
@pytest.mark.parametrize("head", ["fixed", "learned"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_onnxruntime_predicts_as_we_do_for_every_architecture(
    activation, hidden, head, classes, tmp_path
):
    labels = 10 + INPUTS[:, :classes].argmax(axis=1) if classes else INPUTS.prod(axis=1)
    axes = {"activation": activation, "hidden": hidden, "head": head, "width": 4, "step_size": 0.7}
    fit = depthbound.train(INPUTS, labels, 2, solver="adam", effort=0.02, **axes)
    export(fit, tmp_path / "net.onnx")
    new = RANDOM.normal(20, 15, size=(200, 3))
    assert len(set(fit.predict(new))) > 1
    np.testing.assert_allclose(
        run(tmp_path / "net.onnx", new)[0], fit.predict(new), rtol=1e-7, atol=0.01 * (not classes)
    )


@pytest.fixture(scope="module")
def frames():
    """Training rows, their labels, and new rows with outliers and unseen categories."""
    soils = RANDOM.choice(["Clay", "clay", "sänd", "NA", None], 200)
    size = np.where(RANDOM.random(200) < 0.1, np.nan, RANDOM.lognormal(size=200))
    frame = pd.DataFrame(
        {"flat": 1.0, "v5": size, "soil": soils, "prediction": RANDOM.normal(size=200)}
    )
    labels = np.where(soils == "sänd", "é", np.where(frame["prediction"] > 0, "z", "a"))
    new = frame.assign(
        flat=5.0, prediction=4 * frame["prediction"], soil=np.resize(["peat", *soils[:20]], 200)
    )
    return frame, labels, new


def test_an_estimator_on_text_and_missing_values(frames, tmp_path):
    frame, labels, new = frames
    model = depthbound.DepthClassifier([2]).fit(frame, labels)
    export(model, tmp_path / "net.onnx")
    predicted, probabilities = run(tmp_path / "net.onnx", new)
    assert predicted.tolist() == model.predict(new).tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(new), atol=1e-12)
    (classes,) = onnx.load(tmp_path / "net.onnx").metadata_props
    assert json.loads(classes.value) == model.classes_.tolist()


@pytest.mark.parametrize("filters", [{}, {"head": "fixed", "depth": 2}], ids=str)
def test_an_archives_chosen_net_or_a_filtered_one(frames, filters, tmp_path):
    frame, labels, new = frames
    frame.assign(kind=labels).to_csv(tmp_path / "t.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    sweep = {
        "dataset": "t",
        "depth": [1, 2],
        "head": ["fixed", "learned"],
        "solver": "adam",
        "effort": 0.2,
    }
    archive = archive_of(
        tmp_path,
        sweep=sweep,
        tables={"t": {"path": tmp_path / "t.csv", "label": "kind"}},
        paths={"max_cases": 0},
    )
    export(tmp_path, tmp_path / "net.onnx", **filters)
    ours = explore.predict(
        depthbound.select(archive, **filters), tmp_path / "new.csv", Dialect(), None, False
    )
    assert run(tmp_path / "net.onnx", new)[0].tolist() == ours["prediction"].tolist()


def test_what_cannot_be_exported_is_named(tmp_path):
    with pytest.raises(DepthboundError, match=r"should end in \.onnx"):
        export(ROOT / "tests/formats/1/table", tmp_path / "rows.csv")
    with pytest.raises(DepthboundError, match="a fitted estimator"):
        export(depthbound.DepthRegressor(), tmp_path / "net.onnx")
    with pytest.raises(DepthboundError, match="2 cases match"):
        export(ROOT / "tests/formats/1", tmp_path / "net.onnx")
