"""Data sets, activations, losses and scores from outside the package."""

import pickle
import shutil
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from harness import ROOT, archive_of, render, study

import depthbound
from depthbound import Activation, DepthboundError, Loss, select, to_frame, trajectory
from depthbound.data.spirals import AS_TABULATED
from depthbound.model.formulas import Formula
from depthbound.training.solvers import load
from depthbound.training.symbolic.ipopt import solve_smooth

EXAMPLE = (ROOT / "config/examples/parts.py").read_text()
MORE = """
def sigmoid(math, z):
    return 1 / (1 + math.exp(-1.702 * z))

ACTIVATIONS["gelu"] = depthbound.Activation(
    lambda math, z: z * sigmoid(math, z),
    lambda math, z, value: sigmoid(math, z) + 1.702 * value * (1 - sigmoid(math, z)),
)
DATASETS["plane"] = lambda samples, random: (x := random.normal(size=(samples, 4)), 7 + 3 * x[:, 0])
"""
SOFTSIGN = Activation(lambda m, z: z / (1 + abs(z)), lambda m, z, s: (1 - m.fabs(s)) ** 2, 1)
HUBER = Loss(lambda m, size: (1 + size) ** 0.5 - 1, lambda m, size: 0.5 * (1 + size) ** -0.5)
SPIRAL = AS_TABULATED.evenly(40, 1)


@pytest.fixture
def plugin(tmp_path):
    def write(text):
        (tmp_path / "parts.py").write_text(text)
        return [tmp_path / "parts.py"]

    return write


@pytest.mark.slow  # it compiles the kernels once more
def test_an_activation_and_a_loss_train_as_their_formulas_with_every_solver():
    load("native"), load("adam")  # a warm cache must not stand in for them
    own = {"activation": SOFTSIGN, "terminal": HUBER, "depth": 6}
    fit = depthbound.train(*SPIRAL, **own)
    state = SPIRAL.inputs
    for weights, bias in zip(fit.net.weights, fit.net.bias):
        state = state + (z := state @ weights.T + bias) / (1 + np.abs(z))
    final, bounds = ((state - fit.problem.targets) ** 2).sum(axis=1), depthbound.depth_bounds(fit)
    assert fit.status == "converged" and bounds.risk == 0
    assert bounds.loss == pytest.approx(np.mean(np.sqrt(1 + final) - 1))
    assert fit.problem.objective(solve_smooth(fit.problem, fit.net).net) > fit.objective * (
        1 - 1e-6
    )

    fit = depthbound.train(*SPIRAL, **own, head="learned")
    assert fit.status == "trained" and np.mean(fit.predict(SPIRAL.inputs) == SPIRAL.labels) > 0.9
    assert (
        pickle.loads(pickle.dumps(fit.net)).outputs(state).tolist()
        == fit.net.outputs(state).tolist()
    )


@pytest.mark.slow
def test_a_data_set_and_other_targets_reach_the_archive(plugin, tmp_path):
    sweep = {"dataset": "shells", "samples": 30, "depth": 4, "terminal": "in_a_row", "seed": [0, 1]}
    sweep = [sweep | {"effort": 0.2}, {"dataset": "plane", "head": "learned", "depth": 0}]
    archive = archive_of(tmp_path, plugins=plugin(EXAMPLE + MORE), sweep=sweep)
    first, second = (trajectory(archive, case) for case in archive["case"][:2])
    radii = np.linalg.norm(first["state"][0], axis=1)
    np.testing.assert_allclose(
        first["target"], np.c_[2.5 * radii - 2, np.zeros((30, 2))], atol=1e-12
    )
    assert not np.allclose(first["state"][0], second["state"][0])
    nearest = np.clip(np.round(first["state"][-1, :, 0] / 2), 0, 2)
    assert archive["accuracy"][0] == np.mean(nearest == first["target"][:, 0] / 2) > 0.8
    assert np.isnan(archive["depth_floor_accurate"][0]) and archive["test_score"][2] > 0.999

    depthbound.export(archive, tmp_path / "net.onnx", dataset="plane")
    row = {f"x{i}": np.array([2.0]) for i in (1, 2, 3, 4)}
    value = onnxruntime.InferenceSession(tmp_path / "net.onnx").run(None, row)[0]
    assert value == pytest.approx(13, abs=0.1)


@pytest.mark.slow
def test_where_a_premise_fails_the_quantity_is_nan_and_no_plugin_runs_unasked(plugin, tmp_path):
    files = plugin(EXAMPLE + MORE + f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    sweep = {"samples": 10, "depth": 3, "activation": ["gelu", "softsign"], "solver": "ipopt"}
    archive = archive_of(tmp_path, plugins=files, sweep=sweep, paths={"draws": 2})
    assert np.isnan(archive["log10_variation"]).values.tolist() == [True, False]
    assert np.isfinite(archive["objective"]).all() and render(archive, tmp_path)
    assert np.isnan(to_frame(select(archive, activation="gelu"))["log10_error_bound"]).all()

    (tmp_path / "ran").unlink()
    (tmp_path / "rows.csv").write_text("x1,x2\n0.25,0\n-0.25,0\n")
    command = [sys.executable, "-c", "from depthbound.cli.app import main; main()", "predict", "."]

    def predict(*options):
        arguments = [*command, "rows.csv", "activation=softsign", *options]
        return subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False)

    assert "--plugin FILE" in predict().stderr and not (tmp_path / "ran").exists()
    assert predict("--plugin", "parts.py").stdout.split()[1:] == ["2,class", "1", "3,class", "2"]


@pytest.mark.parametrize(
    ("old", "new", "axis"),
    [
        ("0.8 * (1", "0.7 * (1", "dataset"),
        (
            "labels = np.arange(samples) % 3",
            "labels = (np.arange(samples) + (samples == 9)) % 3",
            "dataset",
        ),
        ("reach=1.0", "reach=2.0", "activation"),
        ("2.0 * np.arange", "3.0 * np.arange", "terminal"),
        ("directions", "arrows", None),
    ],
)
def test_editing_a_part_changes_the_ids_of_its_cases_alone(plugin, old, new, axis):
    grids = {"dataset": "shells", "activation": "softsign", "terminal": "in_a_row"}
    sweep = [{"samples": 9, name: value} for name, value in grids.items()]
    before, after = (
        study(plugins=plugin(text), sweep=sweep).cases
        for text in (EXAMPLE, EXAMPLE.replace(old, new))
    )
    assert [name for name, a, b in zip(grids, before, after) if a != b] == ([axis] if axis else [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "(value)) ** 2",
            "(value))",
            "line 17: the activation 'softsign': its slope is not the deriv",
        ),
        (
            "z / (1 + math.fabs(z))",
            "1 + z / (1 + math.fabs(z))",
            "line 17: .* at 0 should be 0, not 1",
        ),
        ("reach=1.0", "reach=0.9", "line 17: .*beyond its reach of 0.9"),
        ("reach=1.0", "reach=1.0, is_odd=1", "line 16: TypeError"),
        ("math.fabs(z))", "(z if z > 0 else -z))", "line 17: .*cannot compare or branch"),
        ("math.fabs(value)", "math.erf(value)", "line 18: .*erf.*may use arithmetic"),
        ("random.normal", "np.random.normal", "line 8: the data set 'shells': .*from `random`"),
        ("% 3", "% three", "line 10: the data set 'shells': NameError"),
        ("* directions, labels", "* directions, labels[1:]", "line 8: .*one entry for each"),
        ("DATASETS =", "DATASETS", "line 23: SyntaxError"),
        ('{"softsign":', '{"tanh":', "'tanh' is built in"),
        (": softsign}", ": np.tanh}", "should be a depthbound.Activation"),
        (
            "Loss(",
            "Loss(lambda math, size: size - 1, ",
            "line 21: the loss 'in_a_row': .* negative",
        ),
    ],
)
def test_a_fault_in_a_plugin_names_its_file_and_line(plugin, old, new, message):
    with pytest.raises(DepthboundError, match=rf"parts\.py.*{message}"):
        study(plugins=plugin(EXAMPLE.replace(old, new)), sweep={})


def test_a_formula_keeps_its_values():
    def formula(math, z):
        return 2**z - np.float64(3) / z**-2 + abs(-z) ** 1.7 * math.sqrt(2) + z**1.5 / math.pi

    points = np.random.default_rng(0).random(20)
    np.testing.assert_allclose(Formula.of(formula, "z")(np, points), formula(np, points))


def test_a_score_of_ones_own_chooses_and_is_shown():
    def brier(run):
        return np.average((run.probabilities[:, 1] - run.labels) ** 2, weights=run.weights)

    inputs = np.random.default_rng(0).normal(size=(300, 2))
    score = depthbound.Score("Brier score", brier, needs="probabilities", perfect=0)
    model = depthbound.DepthClassifier([0, 1], scoring=score).fit(
        inputs, labels := inputs.prod(axis=1) > 0
    )
    assert model.depth_ == 1 and "Brier score" in model.verdict_
    assert model.scores_["validation_score"][0] == pytest.approx(labels.var(), abs=0.01)
    assert model.scores_["validation_score"][1] < 0.05


@pytest.mark.slow
def test_the_example_runs_and_an_edit_solves_only_its_own_cases_again(project):
    shutil.copytree(ROOT / "config", project.folder / "config")
    command = "run", "--configfile", "config/examples/plugin.yaml"
    text = project.call(*command)
    assert EXAMPLE.split("\n", 2)[2] in (ROOT / "docs/plugins.md").read_text()
    assert "shells with activation softsign (90 samples) needs exactly 6 layers" in text
    (project.folder / "config/examples/parts.py").write_text(
        EXAMPLE.replace("reach=1.0", "reach=2")
    )
    assert "3 of 6 cases to solve" in project.call(*command)
