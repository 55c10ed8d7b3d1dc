import os
import shutil
from contextlib import suppress

import psutil
import pytest
from harness import BIN, ROOT, Project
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
