"""A run leaves other people's files alone, and heals its own."""

import json
import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from harness import (
    ROOT,
    Project,
    can_mount,
    contents,
    stages_run,
    study,
    wait_until,
    write_sklearn_table,
)

from depthbound import DepthboundError
from depthbound.cluster.worker import solve_case
from depthbound.pipeline import workfiles
from depthbound.pipeline.obstacles import refuse_obstacles
from depthbound.report.folder import RESULTS
from depthbound.results.solves.record import Record
from depthbound.results.solves.store import read_records, write_records
from depthbound.study.case import Case

SWEEP = {"samples": 10, "depth": [2, 3]}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished")).configure(sweep=SWEEP)
    project.call("run")
    return project


@pytest.fixture
def finished(original, project):
    """A copy, without Snakemake's records and with new times."""
    shutil.copytree(original.output, project.output, copy_function=shutil.copy)
    for path in project.output.rglob("*"):
        os.utime(path, (1e9, 1e9))
    return project.configure(sweep=SWEEP)


@pytest.mark.parametrize(
    "name",
    [
        *("tables/cases.csv", "tables/index.json", "figures/turnpike.png", "report.html"),
        *("archive.nc", "logs/report.log", ".work/notes.txt"),
    ],
)
def test_a_file_in_the_way_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(DepthboundError, match=name.removesuffix("/notes.txt")):
        refuse_obstacles(tmp_path, [])


@pytest.mark.slow
def test_all_results_are_known_without_hidden_files_but_not_once_they_are_read(finished):
    output = finished.output
    with pytest.raises(DepthboundError, match=r"cases\.csv"):
        refuse_obstacles(output, [output / "tables/cases.csv"])
    shutil.rmtree(output / ".work")
    shutil.rmtree(output / ".receipts")
    refuse_obstacles(output, [])


def test_every_result_has_a_name_that_is_known_ahead(hostile):
    for stage in ("tables", "figures"):
        folder, names = RESULTS[stage]
        written = [path.name for path in (hostile[1] / folder).iterdir()]
        assert written and all(map(names.fullmatch, written))


@pytest.mark.slow
def test_the_output_may_be_the_working_folder(project):
    for name in ("tables/cases.csv", "store/v1-notes.txt", "store/v1-2.zip", "figures/mine.png"):
        (project.folder / name).parent.mkdir(exist_ok=True)
        write_sklearn_table(project.folder / name, "iris")
    tables = {"iris": {"path": "tables/cases.csv", "label": "kind"}}
    project.configure(output=".", sweep={"dataset": "iris", "depth": 0}, tables=tables)
    before = contents(project.folder)
    assert "did not make: tables/cases.csv" in project.call("run", succeeds=False)
    assert contents(project.folder) == before

    (project.folder / "tables/cases.csv").rename(project.folder / "tables/iris.csv")
    before = contents(project.configure(output=".", sweep=SWEEP).folder)
    assert "Report: report.html" in project.call("run")
    assert before.items() <= contents(project.folder).items()


@pytest.mark.slow
def test_the_stages_work_in_the_directory_that_snakemake_is_given(finished, new_project):
    (finished.output / "report.html").unlink()
    (elsewhere := new_project("elsewhere")).call("run", "--directory", finished.folder)
    assert (finished.output / "report.html").exists() and not elsewhere.output.exists()


@pytest.mark.parametrize("name", ["2027_01", "1.10"])
def test_an_output_is_named_as_typed(project, name):
    text = project.configure(sweep=SWEEP).call("run", "--dry-run", "--config", f"output={name}")
    assert f" {name}/archive.nc" in text


@pytest.mark.slow
@pytest.mark.parametrize("option", ["-n", "-S", "-D", "--lc=params", "--lt", "--dag", "--lint"])
def test_a_call_that_only_looks_changes_nothing(finished, option):
    before = contents(finished.configure(sweep={"samples": 12}).output)
    assert "needs" not in finished.call("run", option)
    assert contents(finished.output) == before


@pytest.mark.slow
def test_cut_files_and_edits_are_healed(finished):
    assert "Nothing to be done" in finished.call("run")
    table = finished.output / "tables/cases.tex"
    whole = table.read_text()
    table.write_text(whole + "% my edit")
    for name in (".work/bounds.npz", "archive.nc", "figures/turnpike.png"):
        os.truncate(finished.output / name, 100)
    text = finished.call("run")
    assert stages_run(text) == {"bounds", "archive", "tables", "figures", "report"}
    assert finished.archive().sizes["case"] == 2
    assert (finished.output / "figures/turnpike.png").stat().st_size > 5000
    assert table.read_text() == whole
    (kept,) = (finished.output / "edited").glob("*-cases.tex")
    assert kept.read_text().endswith("% my edit") and kept.name in text


def kept(project, name):
    return [path.read_text() for path in (project.output / "edited").glob(f"*-{name}")]


@pytest.mark.slow
@pytest.mark.parametrize("deleted", [[], [".work"], [".work", ".receipts"]])
def test_an_edit_to_a_first_line_is_kept_whatever_was_deleted(finished, deleted):
    edits = {}
    for name in ("tables/cases.csv", "report.html"):
        edits[name] = "my first line\n" + (finished.output / name).read_text()
        (finished.output / name).write_text(edits[name])
    for name in deleted:
        shutil.rmtree(finished.output / name)
    text = finished.call("run")
    for name, edit in edits.items():
        assert kept(finished, Path(name).name) == [edit] and f"{name} is not as a run" in text
        assert "my first line" not in (finished.output / name).read_text()


@pytest.mark.slow
def test_an_edit_during_a_run_is_kept(finished):
    run = finished.slowed().configure(sweep={"samples": 12, "depth": [2, 3]}).start("run")
    wait_until(lambda: "Solving what" in run.log.read_text(), "the run has begun")
    for name in ("tables/cases.csv", "report.html"):
        (finished.output / name).write_text("mine")
    finished.finish(run)
    assert kept(finished, "cases.csv") == kept(finished, "report.html") == ["mine"]
    assert len(list((finished.output / "edited").iterdir())) == 2


@pytest.mark.slow
def test_the_results_of_the_last_release_do_not_count_as_edits(finished):
    (finished.output / ".receipts").rename(finished.output / ".work/receipts")
    for path in (finished.output / ".work/receipts").iterdir():
        files = json.loads(path.read_text())[1]
        as_then = {name: [size, crc, "00ff", time] for name, (size, crc, time) in files.items()}
        path.write_text(json.dumps(["key", as_then]))
    finished.configure(sweep={"samples": 12}).call("run")
    assert not (finished.output / "edited").exists()


@pytest.mark.slow
def test_a_change_of_our_code_remakes_what_follows_from_the_store(finished, tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "pulled/src")
    for name in ("Snakefile", "workflow", "profiles"):
        (tmp_path / "pulled" / name).symlink_to(ROOT / name)
    finished.environment["PYTHONPATH"] = str(tmp_path / "pulled/src")
    assert "Nothing to be done" in finished.call("run")
    with (tmp_path / "pulled/src/depthbound/results/archive/schema.py").open("a") as file:
        file.write("TITLE = 'changed'")
    assert "0 of 2 cases to solve" in finished.call("run")
    assert finished.archive().attrs["title"] == "changed"


@pytest.mark.slow
def test_a_read_only_output_gives_a_plain_error(finished, require):
    require(can_mount(), "root, to mount a folder")
    script = 'mount --bind -o ro out out && exec "$@"'
    finished.prefix = ["unshare", "--mount", "sh", "-c", script, "sh"]
    assert "Report: out/report.html" in finished.call("run")
    text = finished.configure(sweep={"samples": 12}).call("run", succeeds=False)
    assert "Error: out is read-only" in text


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["archive.nc", ".work/nets.zip", ".work/cases.npz", ".receipts/archive.json"]
)
def test_each_cut_file_is_healed_alone(finished, name):
    os.truncate(finished.output / name, 20)
    assert "archive" in stages_run(finished.run_archive())
    assert finished.archive().sizes["case"] == 2


@pytest.mark.slow
def test_store_files_that_are_copied_in_reach_the_archive(finished):
    records = [each._replace(node="elsewhere") for each in finished.records().values()]
    store = finished.store()
    store.add(records)
    max(store.folder.iterdir()).rename(store.folder / "v2-0 (copy).zip")
    assert "0 of 2 cases to solve" in finished.run_archive()
    assert set(finished.archive()["node"].values) == {"elsewhere"}


@pytest.mark.slow
def test_a_failed_run_prints_its_fault_and_no_old_answer(finished):
    shutil.rmtree(finished.output / "tables")
    (finished.output / "tables").symlink_to("/proc/self")  # which not even root can write to
    text = finished.call("run", succeeds=False)
    assert "Error in the tables stage: cannot write out/tables" in text
    assert "needs" not in text and "Report:" not in text and "File " not in text
    assert len(text.splitlines()) < 8


class Bomb:
    def __reduce__(self):
        return Path.touch, (Path("exploded"),)


@pytest.mark.slow
def test_nothing_in_an_output_is_unpickled(finished):
    for path in (finished.output / ".work").glob("*.npz"):
        np.savez(path, json=np.array([Bomb()]))
    (finished.output / ".work/datasets-0.pickle").write_bytes(pickle.dumps(Bomb()))
    with pytest.raises(ValueError, match="allow_pickle"):
        workfiles.load(finished.output / ".work/bounds.npz")
    finished.run_archive()
    assert not (finished.folder / "exploded").exists()


def test_work_files_return_what_was_saved(tmp_path):
    write_sklearn_table(tmp_path / "t.csv", "iris")
    sweep = {
        "dataset": "t",
        "depth": 1,
        "head": ["fixed", "learned"],
        "seed": [3, 4],
        "effort": 0.01,
    }
    made = study(sweep=sweep, tables={"t": {"path": tmp_path / "t.csv", "label": "kind"}})
    cases, file = list(made.cases.values()), tmp_path / "file.npz"
    workfiles.save_tables(file, made.tables, "")
    tables = workfiles.load_tables(file)
    records = [Record.failure(cases[0], "é"), *(solve_case(case, tables) for case in cases[1:])]
    assert np.array_equal(records[-1].validation, solve_case(cases[-1], made.tables).validation)
    assert [each.digest for each in tables.values()] == [e.digest for e in made.tables.values()]
    write_records(file, records)
    np.testing.assert_equal(read_records(file), records)
    workfiles.save(file, cases)
    assert [Case._make(each).id for each in workfiles.load(file)] == list(made.cases)


@pytest.mark.slow
def test_snakemakes_own_report_has_the_figures_and_their_captions(original):
    original.call("run", "--report", "report.zip")
    with zipfile.ZipFile(original.folder / "report.zip") as file:
        assert any(name.endswith("/turnpike.png") for name in file.namelist())
        assert b"The turnpike: the distance" in file.read("report/report.html")
