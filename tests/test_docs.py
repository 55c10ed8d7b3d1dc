"""The docs' examples run, and their generated parts are current."""

import os
import re
import runpy
import shlex
import shutil

import pytest
from harness import BIN, ROOT, write_sklearn_table

from depthbound.study.loading import load_config
from depthbound.study.study import Study

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"\]\(.*?\)|[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_generated_files_are_current():
    for path, text in runpy.run_path(ROOT / "docs/generate.py")["generated"]().items():
        assert path.read_text("utf-8") == text, "run: ./run python docs/generate.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run(page, project, default_study, monkeypatch):
    shutil.copytree(default_study.output, project.folder / "results/paper")
    shutil.copytree(ROOT / "config", project.folder / "config")
    write_sklearn_table(project.folder / "iris.csv", "iris")
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("MPLBACKEND", "agg")
    text = page.read_text("utf-8")
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python" and not re.match("import (torch|joblib)", code):  # tested elsewhere
            exec(code, {})
        elif language == "snakemake":
            (project.folder / "mine.smk").write_text(code)
            assert "Running the rule best_nets" in project.call("run", "--snakefile", "mine.smk")
            assert (
                len((project.folder / "results/paper/best_nets.csv").read_text().splitlines()) == 4
            )
        elif language == "yaml":
            (project.folder / "example.yaml").write_text(code)
            assert Study.of(load_config([project.folder / "example.yaml"])).cases
        elif language == "sh" and page != ROOT / "README.md":  # see the next test
            for line in code.splitlines():
                assert project.call(*shlex.split(line.removeprefix("depthbound "), comments=True))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)


@pytest.mark.slow
def test_the_readmes_table_example_runs_as_printed(project):
    readme = (ROOT / "README.md").read_text("utf-8")
    commands = re.search(r"pip install \. .*?\n(.*?)```", readme, re.DOTALL)[1]
    project.program, project.environment["PATH"] = ["bash", "-ec"], f"{BIN}:{os.environ['PATH']}"
    answer = re.search(r"(digits: .* enough.*)\n .*accuracy is (9[6-9])", project.call(commands))
    assert answer[1] in (project.folder / "results/study/report.html").read_text()


@pytest.mark.slow
def test_the_example_of_both_papers_shows_each_part(project):
    project.call("run", "--configfile", ROOT / "config/examples/both_papers.yaml")
    output = project.folder / "results/both_papers"
    page = (output / "report.html").read_text("utf-8")
    for words in ("covers that", "How far all samples may move", "L·v/√M", "a simpler net costs"):
        assert words in page
    assert "log10_composite" in (output / "tables/path_variation.csv").read_text()
