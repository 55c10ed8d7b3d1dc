"""Whole runs that are killed, or that meet a fault."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress

import numpy as np
import psutil
import pytest
from harness import can_mount, exit_status, same_weights, seeds, study, wait_until

from depthbound.cluster.worker import solve_case

pytestmark = pytest.mark.slow


def find(project, word):
    return [process for process in project.processes() if word in " ".join(process.info["cmdline"])]


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def await_removal(folders):
    """Another test's run may have found them abandoned first, and still be removing them."""
    wait_until(lambda: not any(folder.exists() for folder in folders), "Ray's folders are gone", 10)


def test_a_sweep_that_is_killed_at_many_moments_ends_as_an_uninterrupted_one(new_project):
    project, calm = (new_project(name).configure(sweep=seeds(300)) for name in ("killed", "calm"))
    project.slowed()

    def while_starting():
        wait_until(lambda: find(project, "gcs_server"), "Ray is starting")

    def while_solving():
        wait_until(lambda: "Ray runs" in run.log.read_text(), "Ray is up")
        project.await_records(more_than=len(project.records()))

    def while_measuring():
        wait_until(lambda: "Measuring" in run.log.read_text(), "the nets are being measured")

    blows = [
        (while_starting, lambda run: os.killpg(run.pid, signal.SIGINT), True),
        (while_starting, lambda _: kill(project.processes()), False),
        (while_solving, lambda run: os.killpg(run.pid, signal.SIGINT), True),
        (while_solving, lambda run: run.terminate(), True),
        (while_solving, lambda run: run.kill(), False),
        (while_solving, lambda run: os.killpg(run.pid, signal.SIGKILL), False),
        (while_measuring, lambda run: os.killpg(run.pid, signal.SIGKILL), False),
    ]
    folders = set()
    for moment, blow, is_orderly in blows:
        stored = len(project.records())
        if moment is while_measuring:
            project.at_full_speed()
        run = project.start_archive()
        moment()
        folders |= project.session_folders()
        blow(run)
        assert exit_status(run) != 0
        assert int(re.search(r"(\d+) of 300 cases to", run.log.read_text())[1]) <= 300 - stored
        if is_orderly:
            project.finish(run, succeeds=False)
            assert not project.processes()
            await_removal(folders)

    assert "0 of 300 cases to solve" in project.run_archive()
    assert not project.processes()
    await_removal(folders)
    calm.run_archive()
    assert same_weights(project.weights(), calm.weights())
    assert (
        project.archive().drop_vars("cpu_seconds").equals(calm.archive().drop_vars("cpu_seconds"))
    )


def test_a_case_whose_worker_dies_is_retried(project):
    run = project.slowed().configure(sweep=seeds(40)).start_archive()
    with project.held_midway():
        kill(wait_until(lambda: find(project, "ray::solve_batch"), "a worker is solving"))
    project.finish(run)
    assert project.archive().sizes["case"] == 40
    assert "failed" not in project.archive()["status"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("import os; os._exit(1)", "its worker died 3 times"),
        ("raise ImportError('broken')", "ImportError: broken"),
    ],
)
def test_a_case_that_keeps_failing_is_recorded_and_tried_again(project, tmp_path, fault, message):
    (tmp_path / "casadi.py").write_text(fault)
    project.environment["PYTHONPATH"] = str(tmp_path)
    project.configure(sweep={"samples": 10, "depth": 3, "solver": ["native", "ipopt"]})
    assert re.search(
        f"1 of the cases failed.*solver=ipopt.*{message}",
        project.call("run", succeeds=False),
        re.DOTALL,
    )
    assert project.archive()["status"].values.tolist() == ["converged", "failed"]
    for name in ("tables/failures.csv", "report.html"):
        assert message in (project.output / name).read_text()
    assert "failed:  1" in project.call("status", "config.yaml")

    (tmp_path / "casadi.py").unlink()
    assert "1 of 2 cases to solve" in project.call("run")
    assert project.archive()["status"].values.tolist() == ["converged"] * 2
    assert not (project.output / "tables/failures.csv").exists()


def test_a_damaged_store_file_is_set_aside_and_a_newer_one_refused(project):
    project.configure(sweep={"samples": 10, "depth": [2, 3]}).run_archive()
    before, damaged = project.weights(), next((project.output / "store").glob("v3-*"))
    damaged.write_bytes(damaged.read_bytes()[:-40])
    assert f"set aside as out/store/damaged/{damaged.name}" in project.run_archive()
    assert same_weights(project.weights(), before)

    (project.output / f"store/v4-{10**18}.zip").touch()
    assert "store format version 4" in project.run_archive(succeeds=False)
    assert (project.output / "archive.nc").exists()


def test_a_full_disk_gives_a_clear_error_and_harms_nothing(project, require):
    require(can_mount(), "root, to mount a small disk")
    project.output.mkdir()
    script = f"mount -t tmpfs -o size=4m small '{project.output}' && echo ready && cat"
    with subprocess.Popen(
        ["unshare", "--mount", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        project.prefix = [
            "nsenter",
            f"--target={holder.pid}",
            "--mount",
            "--",
            "env",
            "-C",
            project.folder,
        ]
        disk = type(project.output)(f"/proc/{holder.pid}/root{project.output}")
        sweep = seeds(500)
        run = project.slowed().configure(sweep=sweep).start_archive()
        wait_until(lambda: list(disk.glob("store/v3-*")), "results are stored")
        with suppress(OSError):
            (disk / "filler").write_bytes(bytes(2**22))
        stored = {path: path.read_bytes() for path in disk.glob("store/v3-*")}
        assert re.search(
            "cannot write out/store/.*No space left", project.finish(run, succeeds=False)
        )
        assert "No space left" in project.at_full_speed().run_archive(succeeds=False)
        assert all(path.read_bytes() == content for path, content in stored.items())

        (disk / "filler").unlink()  # now there is room for the store, but not for the archive
        assert re.search("cannot write out/archive.nc.*full", project.run_archive(succeeds=False))
        subprocess.run([*project.prefix, "mount", "-o", "remount,size=40m", "out"], check=True)
        assert "0 of 500 cases to solve" in project.run_archive()
        shutil.copytree(disk, project.folder / "copy")
    project.output.rmdir()
    (project.folder / "copy").rename(project.output)
    key, case = next(iter(study(sweep=sweep).cases.items()))
    assert np.array_equal(project.weights()[key][:4], solve_case(case, {}).net.layers)


def test_no_process_outlives_a_run_that_is_killed_while_drawing(project):
    project.configure(sweep={"samples": 10, "depth": [2, 3]}, figures={"max_cases": 2})
    run = project.start("run", "--cores", "2")
    wait_until(lambda: list(project.output.rglob("drafts/**/*.png")), "the pool is drawing")
    run.kill()
    wait_until(lambda: not project.processes(), "every process has ended", 10)
    assert "Report: out/report.html" in project.call("run")


@pytest.mark.parametrize("victim", ["stage", "server"])
def test_a_killed_stage_or_its_server_gives_a_plain_error(project, victim):
    run = project.slowed().configure(sweep=seeds(20)).start_archive()
    (stage,) = {each.parent() for each in wait_until(lambda: find(project, "gcs_server"), "Ray")}
    (stage if victim == "stage" else stage.parent()).kill()
    goes_on = victim == "server" and not exit_status(run)  # with a new server
    assert goes_on != ("a process was killed" in project.finish(run, succeeds=goes_on))
    wait_until(lambda: not project.processes(), "every process has ended", 10)


def test_a_stage_that_is_killed_while_it_shuts_ray_down_leaves_nothing_behind(project):
    run = project.slowed().configure(sweep=seeds(20)).start_archive()
    (stage,) = {each.parent() for each in wait_until(lambda: find(project, "gcs_server"), "Ray")}
    (folder,) = project.session_folders()
    wait_until(lambda: "Measuring" in run.log.read_text(), "the solve stage has answered")
    kill([stage])
    project.finish(run)
    await_removal([folder])
    wait_until(lambda: not project.processes(), "every process has ended", 10)
