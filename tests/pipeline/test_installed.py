"""The package as a user installs it. It borrows our libraries, to need no network."""

import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
import slurm_cluster
from harness import ROOT, can_mount

pytestmark = pytest.mark.slow

PACKAGED = ("src", "workflow", "profiles", "Snakefile", "pyproject.toml", "README.md", "LICENSE")


def call(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def install(folder, source):
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python = folder / "bin/python"
    call(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        source,
    )
    assert Path(
        call(python, "-c", "import depthbound; print(depthbound.__file__)", cwd="/")
    ).is_relative_to(packages)
    return folder / "bin/depthbound"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    for name in PACKAGED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def from_wheel(sources, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, sources)
    return install(folder / "mon environnement privé", *folder.glob("*.whl"))


def test_a_read_only_wheel_runs_a_study_in_an_empty_folder(from_wheel, project):
    environment = from_wheel.parents[1]
    before = {path: path.stat().st_mtime_ns for path in environment.rglob("*")}
    if can_mount():  # root ignores permissions, but not mounts
        project.prefix = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            'mount --bind -o ro "$0" "$0" && exec "$@"',
            environment,
        ]
    project.program = [from_wheel]
    project.call("init")
    assert "needs exactly 2 layers" in project.call("run")
    assert (project.folder / "results/study/report.html").exists()
    assert {path: path.stat().st_mtime_ns for path in environment.rglob("*")} == before


def test_the_wheel_runs_on_slurm(from_wheel, project, require):
    require(slurm_cluster.can_start(), "Slurm, munge and root, inside .ci/sealed")
    project.program = [from_wheel]
    with slurm_cluster.two_nodes() as slurm:
        project.prefix = slurm.prefix
        text = project.configure(sweep={"samples": 10, "depth": [2, 3]}).run_archive(
            "--profile", "slurm"
        )
    assert re.search(r"Slurm job \d+ .* is", text)
    assert set(project.archive()["node"].values) <= set(slurm_cluster.NODES)


def test_installing_from_a_git_url(sources, project, tmp_path):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "sources"]):
        call("git", *command, cwd=sources)
    project.program = [install(tmp_path / "environment", f"git+file://{sources}")]
    project.call("init", "--slurm")
    assert "cpus_per_task" in (project.folder / "slurm/config.yaml").read_text()
    assert "10 of 10 cases to solve" in project.call("run", "--dry-run")
