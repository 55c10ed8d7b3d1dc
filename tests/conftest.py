import os
import shutil
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
from harness import BIN, NAMES, ROOT, Project, archive_of, render
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def new_project(tmp_path):
    projects = []

    def make(name="project", **options):
        projects.append(Project(tmp_path / name, **options))
        projects[-1].folder.mkdir()
        return projects[-1]

    yield make
    for project in projects:
        for process in project.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.fixture(scope="session")
def default_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("default")
    shutil.copytree(ROOT / "config", folder / "config")
    project = Project(folder, program=[BIN / "snakemake", "--snakefile", ROOT / "Snakefile"])
    project.call("--config", "output=out")
    return project


@pytest.fixture(scope="session")
def require():
    """Skip a test that a laptop cannot run. In CI, fail instead."""

    def check(condition, what):
        if not condition:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """A study whose tables, classes, columns and metrics all have awkward names."""
    base = tmp_path_factory.mktemp("hostile")
    points = np.random.default_rng(0).normal(size=(24, 2)) + np.repeat(
        [[4, 0], [0, 4], [-4, 0], [0, -4]], 6, axis=0
    )
    frame = pd.DataFrame(points, columns=[NAMES[0], NAMES[3]]).assign(kind=np.repeat(NAMES, 6))
    pd.concat([frame, frame[:1].assign(kind=NAMES[1])]).to_csv(base / "t.csv", index=False)
    tables = {name: {"path": base / "t.csv", "label": "kind"} for name in NAMES}
    sweep = [
        {"dataset": NAMES, "depth": [2, 3], "head": "fixed"},
        {"samples": [10, 20], "depth": [2, 4], "noise": 0.2, "seed": [0, 1, 2]},
    ]
    heat_maps = {"x": "dataset", "y": "depth", "value": f"residual_{NAMES[3]}"}
    settings = {
        "bounds": {"metrics": {NAMES[3]: {}}},
        "paths": {"draws": 5},
        "figures": {"max_cases": 1, "heat_maps": heat_maps},
    }
    archive = archive_of(base / "out", sweep=sweep, tables=tables, **settings)
    return archive, base / "out", render(archive, base / "out")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs the whole default study is a slow one.

    The tests that share a costly fixture go to one process, so that it is made once.
    """
    for item in items:
        if "default_study" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        for name in {"default_study", "hostile", "original"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))
