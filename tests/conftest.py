import os
from contextlib import suppress

import psutil
import pytest
from harness import Project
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
def require():
    """Skip a test that a laptop cannot run. In CI, fail instead."""

    def check(condition, what):
        if not condition:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check
