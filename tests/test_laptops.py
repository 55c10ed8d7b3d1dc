"""Against stand-ins: Linux, without what macOS and Windows lack."""

import pytest
from harness import ROOT, write_sklearn_table

pytestmark = pytest.mark.slow


def test_a_mac_runs_a_study_and_windows_does_all_else(project):
    write_sklearn_table(project.folder / "iris.csv", "iris")
    project.environment |= {"PYTHONPATH": str(ROOT / "tests/laptop"), "LAPTOP": "Windows"}
    project.call("init", "--table", "iris.csv", "--label", "kind")
    assert "Run it in WSL" in project.call("run", succeeds=False)

    project.environment["LAPTOP"] = "macOS"
    assert "Report: out/report.html" in project.call("run", "--config", "output=out")

    project.environment["LAPTOP"] = "Windows"
    assert "pending: 0" in project.call("status", "--output", "out")
    assert "Wrote" in project.call("snapshot", "config.yaml", "so-far.nc", "--output", "out")
    assert "iris" in project.call("query", "so-far.nc")
    assert "setosa" in project.call("predict", "out", "iris.csv")
    assert ".png" in project.call("plot", "out")
    project.call("export", "out", "net.onnx")
    assert (project.folder / "net.onnx").stat().st_size
