"""Whole runs that go well."""

import json
import os
import re
import shutil
import socket
import subprocess

import numpy as np
import pandas as pd
import psutil
import pytest
from harness import (
    BIN,
    LOOPBACK,
    PATIENCE,
    ROOT,
    TRACE,
    addresses_in,
    same_weights,
    seeds,
    stages_run,
    study,
    wait_until,
    write_sklearn_table,
)

from depthbound import select, to_frame
from depthbound.cluster.worker import solve_case


def test_the_default_study_from_the_clone(default_study):
    project, text = default_study, default_study.started[0].log.read_text()
    assert (
        "spiral with noise 0 (20, 50, 100, 250, 300 or 500 samples) needs exactly 2 layers." in text
    )
    assert "Report: out/report.html" in text
    assert "Ray runs on" in text and len(text.splitlines()) < 25
    assert not project.processes()

    paper = to_frame(
        select(project.archive(), samples=[20, 50, 100, 250, 500], depth=[5, 10], q=0.01, r=0.001)
    )
    assert len(paper) == 20
    assert (paper[["status", "risk", "solver"]] == ["converged", 0, "native"]).all(axis=None)
    answer = pd.read_csv(project.output / "tables/depth_answer.csv").query("noise == 0")
    assert (answer[["depth_floor", "depth_witness"]] == 2).all(axis=None)
    comparison = pd.read_csv(project.output / "tables/paper_comparison.csv")
    assert comparison["printed_bound_linf"].iloc[[0, -1]].tolist() == [6.31, 18.75]
    shallow = [
        line
        for line in (project.output / "tables/cases.md").read_text().splitlines()
        if "| spiral | 20 | 1 |" in line
    ]
    assert [line.count("not reached") for line in shallow] == [10, 10]
    figures = json.loads((project.output / "figures/index.json").read_text())
    assert sum(name.endswith("_decision") for name in figures) == 3
    assert all(
        (project.output / f"figures/{name}.{kind}").stat().st_size > 5000
        for name in figures
        for kind in ("png", "pdf")
    )

    again = project.call("--config", "output=out")
    assert "Nothing to be done" in again
    assert again.endswith("Report: out/report.html\n")
    assert "good condition" in project.call("--lint")


@pytest.mark.slow
def test_a_study_grows_shrinks_and_changes_without_repeating_work(project):
    small, large = ({"samples": 30, "noise": 0.1, "depth": depths} for depths in ([3], [2, 3, 4]))
    project.configure(sweep=small)
    assert "1 of 1 cases to solve" in project.call("run", "--dry-run")
    assert not project.output.exists()
    assert "Ray" not in project.run_archive("--cores", "1")
    alone = project.weights()

    assert "2 of 3 cases to solve" in project.configure(sweep=large).run_archive("--cores", "2")
    ((key, weights),) = alone.items()
    assert np.array_equal(project.weights()[key][:3], weights[:3])
    for key, case in study(sweep=large).cases.items():
        assert np.array_equal(project.records()[key].net.layers, solve_case(case, {}).net.layers)

    text = project.configure(sweep=large, bounds={"epsilon": 0.5}).run_archive()
    assert stages_run(text) == {"bounds", "archive"}
    text = project.configure(sweep=large, bounds={"epsilon": 0.5}, paths={"draws": 3}).run_archive()
    assert stages_run(text) == {"paths", "archive"}

    shutil.rmtree(project.folder / ".snakemake")
    (project.output / "tables").mkdir()
    (project.output / "tables/mine.csv").touch()
    assert "Ray" not in project.configure(sweep=small).call("run")
    assert same_weights(project.weights(), alone)
    assert len(project.records()) == 3
    assert (project.output / "tables/mine.csv").exists()


def test_a_bad_config_stops_the_run_before_any_work(project):
    (project.folder / "my.yaml").write_text("sweep:\n- {depth: 3, depth: 4}")
    assert "'depth' is repeated" in project.call("run", "--configfile", "my.yaml", succeeds=False)
    (project.folder / "my.yaml").write_text("sweep: " + "[" * 600 + "]" * 600)
    assert "nested too deeply" in project.call("run", "--configfile", "my.yaml", succeeds=False)
    assert "cannot read the config" in project.call("run", "--configfile=no.yaml", succeeds=False)
    assert "depthbound init" in project.call("run", succeeds=False)
    assert not (project.folder / "results").exists()


@pytest.mark.slow
def test_the_cluster_is_private_and_two_studies_run_side_by_side(new_project):
    first, second = (new_project(name).slowed().configure(sweep=seeds(100)) for name in "ab")
    runs = [first.start_archive(), second.start_archive()]
    with first.held_midway():
        processes = first.processes()
        listening = [
            c.laddr.ip
            for p in processes
            for c in p.net_connections()
            if c.status == psutil.CONN_LISTEN
        ]
        assert set(listening) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
        assert listening
        titles = " ".join(p.info["cmdline"][0] for p in processes)
        assert "ray::" in titles  # a title could hide the workers' marks
        (raylet,) = (p for p in processes if p.info["name"] == "raylet")
        assert raylet.environ()["RAY_AUTH_MODE"] == "token"
        assert not any(
            raylet.environ()["RAY_AUTH_TOKEN"] in " ".join(p.info["cmdline"]) for p in processes
        )
        (folder,) = first.session_folders()
        assert folder.stat().st_mode & 0o077 == 0

        assert "another run" in first.run_archive(succeeds=False)
        assert re.search(
            r"solved: +\d+ .*pending: +[1-9].*CPU time",
            first.call("status", "config.yaml"),
            re.DOTALL,
        )
        assert re.search(
            r"Wrote \d+ of 100 cases", first.call("snapshot", "config.yaml", "early.nc")
        )

    first.finish(runs[0])
    second.finish(runs[1])
    assert same_weights(first.weights(), second.weights())
    assert not folder.exists()
    assert not first.processes()


@pytest.mark.slow
@pytest.mark.parametrize("ray", ["installed", "oldest"])
def test_no_connection_leaves_the_machine(project, require, ray):
    require(shutil.which("strace"), "strace")
    project.slowed()
    if ray == "oldest":
        require(os.environ.get("OLDEST_RAY"), "the oldest Ray, in the folder that OLDEST_RAY names")
        project.environment["PYTHONPATH"] += os.pathsep + os.environ["OLDEST_RAY"]
    trace = project.folder / "trace"
    # Snakemake's Slurm plugin calls scontrol, which asks DNS for a config if it is given none.
    (project.folder / "slurm.conf").touch()
    project.environment["SLURM_CONF"] = str(project.folder / "slurm.conf")
    project.prefix = [*TRACE, trace]
    assert "Ray runs" in project.configure(sweep={"samples": 10}).run_archive()
    assert set() < addresses_in(trace) <= LOOPBACK
    used = json.loads(project.archive().attrs["versions"])["ray"]
    assert (f'"ray>={used};' in (ROOT / "pyproject.toml").read_text()) == (ray == "oldest")


@pytest.mark.slow
def test_awkward_surroundings(new_project, tmp_path):
    temporary = tmp_path / ("t" * 150)
    temporary.mkdir()
    cache = tmp_path / "empty cache"
    environment = {"TMPDIR": str(temporary), "OMP_NUM_THREADS": "64", "XDG_CACHE_HOME": str(cache)}
    environment |= {"RAY_enable_metrics_collection": "0", "RAY_RUNTIME_ENV_HOOK": "no.such_hook"}
    sweep = {"samples": 40, "noise": 0.1, "depth": [2, 3, 4], "activation": ["tanh", "arctan"]}
    project = new_project("mes études à l'été", environment=environment).configure(sweep=sweep)
    project.slowed().run_archive("--cores", "3")
    for key, case in study(sweep=sweep).cases.items():
        assert np.array_equal(project.records()[key].net.layers, solve_case(case, {}).net.layers)
    assert len(list(cache.rglob("*.nbc"))) == 1
    assert not list(temporary.glob("depthbound*"))


@pytest.mark.slow
def test_a_fixed_head_answers_with_the_layers_that_fit_the_training_rows(project):
    write_sklearn_table(project.folder / "iris.csv", "iris")
    sweep = {"dataset": "iris", "head": "fixed", "depth": {"from": 1, "to": 5}}
    project.configure(sweep=sweep, tables={"iris": {"path": "iris.csv", "label": "kind"}})
    sentence = re.search(
        r"iris \(120 samples\) reaches 100% training accuracy with \d layers?; "
        r"the test accuracy at that depth is [\d.]+%\.",
        project.call("run"),
    )
    assert sentence[0] in (project.output / "report.html").read_text()
    assert project.archive()["width"].values.tolist() == [4] * 5
    assert "exists already" in project.call("init", succeeds=False)


@pytest.fixture
def start_cluster(project):
    """A Ray head that this test owns, as a site would run one."""
    script = """if True:
        import sys
        from pathlib import Path
        from threading import Event
        from depthbound.cluster import connection, slurm
        with connection.private_cluster([slurm.Node("", 2, 0)], "", Event()):
            import os, ray
            print(ray.get_runtime_context().gcs_address, os.environ["RAY_AUTH_TOKEN"], flush=True)
            sys.stdin.read()
    """
    heads = []

    def start():
        heads.append(
            subprocess.Popen(
                [BIN / "python", "-c", script],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        address, token = heads[-1].stdout.readline().split()
        project.environment |= {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": token,
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        return address

    yield start
    for head in heads:
        head.communicate(timeout=PATIENCE)


@pytest.mark.slow
def test_an_existing_cluster_is_checked_and_then_used(
    project, start_cluster, tmp_path, monkeypatch
):
    # While this file exists, the cluster's workers find what it says in place of the package.
    impostor = tmp_path / "site/impostor.py"
    impostor.parent.mkdir()
    (impostor.parent / "sitecustomize.py").write_text(
        f"""
import os, sys
class Finder:
    def find_spec(self, name, *_):
        if name == "depthbound.cluster.worker" and os.path.exists({str(impostor)!r}):
            exec(open({str(impostor)!r}).read())
sys.meta_path.insert(0, Finder())
"""
    )
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(impostor.parent))
        address = start_cluster()
    project.configure(sweep={"samples": 10, "depth": [2, 3]}, ray={"address": address})

    impostor.write_text("raise ImportError('not here')")
    assert "lacks depthbound" in project.run_archive(succeeds=False)
    impostor.write_text("sys.modules['depthbound'].__version__ = '0.0.1'")
    assert "runs depthbound 0.0.1" in project.run_archive(succeeds=False)
    assert not project.records()
    impostor.unlink()
    project.run_archive()
    assert project.archive()["status"].values.tolist() == ["converged"] * 2

    shutil.copy(ROOT / "config/examples/parts.py", project.folder)  # the workers run elsewhere
    own = {"dataset": "shells", "samples": 9, "activation": "softsign", "solver": "ipopt"}
    project.configure(sweep=own, plugins="parts.py", ray={"address": address}).run_archive()
    assert project.archive()["status"].item() == "converged"

    project.configure(sweep={"samples": 12}, ray={"address": "127.0.0.1:1"})
    assert "nothing answers at 127.0.0.1:1" in project.run_archive(succeeds=False)
    with socket.create_server(("127.0.0.1", 0)) as far_head:
        address = f"127.0.0.1:{far_head.getsockname()[1]}"
        text = project.configure(sweep={}, ray={"address": address}).run_archive(succeeds=False)
    assert f"ray start --address={address} --num-cpus=0" in text
    wait_until(lambda: not project.processes(), "the run has gone")


def test_the_users_own_profiles_add_to_ours(project):
    site = project.folder / "settings/snakemake/slurm/config.yaml"
    for path, text in {
        site: "default-resources: {slurm_partition: mine, mem_mb: 3000}",
        project.folder / "profiles/default/config.yaml": "set-threads: {figures: 1}",
    }.items():
        path.parent.mkdir(parents=True)
        path.write_text(text)
    project.environment["XDG_CONFIG_HOME"] = str(project.folder / "settings")
    project.configure(sweep=[{"depth": [2, 3]}, {"samples": 10**6, "depth": 24}])
    text = project.call("run", "-n", "--profile", "slurm", "--set-resources", "solve:nodes=4")
    asked = {
        rule: dict(re.findall(r"(\w+)=(\w+)", resources))
        for rule, resources in re.findall(r"rule (\w+):.*?resources: (.*?)\n", text, re.DOTALL)
    }
    expected = {"nodes": "4", "tasks": "4", "cpus_per_task": "2", "slurm_partition": "mine"}
    assert asked["solve"].items() >= (expected | {"runtime": "60"}).items()
    assert int(asked["solve"]["mem_mb"]) > 3000 and int(asked["paths"]["mem_mb"]) >= 3000


@pytest.mark.slow
def test_the_docs_two_lines_choose_a_depth_on_a_ray_cluster(project, start_cluster):
    lines = re.search(
        r"```python\n(import joblib.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL
    )[1]
    script = f"""
import depthbound, os
from sklearn import datasets, tree
inputs, labels = datasets.load_iris(return_X_y=True)
def make_model(depth):
    model = tree.DecisionTreeClassifier(max_depth=depth)
    open(f"{project.folder}/made-by-{{os.getpid()}}", "w").close()
    return model
{lines}
print("depth", found.depth)
"""
    project.environment["RAY_ADDRESS"], project.program = start_cluster(), [BIN / "python", "-c"]
    assert re.search("depth [23]", project.call(script))
    assert len(list(project.folder.glob("made-by-*"))) > 1
