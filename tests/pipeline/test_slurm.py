import os
import re
import shutil
import signal
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
import slurm_cluster
from harness import BIN, LOOPBACK, ROOT, same_weights, seeds, study, wait_until, write_sklearn_table

from depthbound.cluster.worker import solve_case

pytestmark = pytest.mark.slow

SWEEP = seeds(120)
ONE_NODE = (
    "--set-resources",
    "solve:nodes=1",
    "solve:cpus_per_task=1",
    "solve:slurm_partition=whole",
)
# While the workers are held, this squeue answers only after the run has been interrupted.
LINGERING_SQUEUE = """\
#!/bin/sh
if [ -e held ]; then
  touch asking
  until grep -q Stopping run-0.txt; do sleep 0.1; done
  sleep 0.5
fi
exec {} "$@"
"""


@pytest.fixture(scope="module")
def slurm(require):
    require(slurm_cluster.can_start(), "Slurm, munge and root, inside .ci/sealed")
    with slurm_cluster.two_nodes() as cluster:
        yield cluster


def submitted(project):
    """Each job's rule or group, in order. A short job can end before the run says that it runs."""
    logs = sorted(project.folder.glob(".snakemake/slurm_logs/*/*.log"), key=lambda p: int(p.stem))
    return [re.search(r"(?<=rule_)\w+|(?<=group_)[a-z]+", path.parent.name)[0] for path in logs]


def assert_nothing_is_left(slurm, project):
    def left():
        return slurm.jobs() + [(each.pid, each.info["cmdline"]) for each in project.processes()]

    with suppress(AssertionError):  # the assertion below names what is left
        wait_until(lambda: not left(), "everything has ended", 20)
    assert not left()


def assert_as_if_solved_here(project, sweep):
    records, cases = project.records(), study(sweep=sweep).cases
    assert project.archive()["case"].values.tolist() == list(cases)
    for key in list(cases)[::10]:
        assert np.array_equal(records[key].net.layers, solve_case(cases[key], {}).net.layers)


def test_a_clone_solves_on_both_nodes_and_resumes_a_cancelled_job(slurm, new_project):
    project = new_project("clone à moi", program=[BIN / "snakemake"])
    for name in ("workflow", "profiles"):
        shutil.copytree(ROOT / name, project.folder / name)
    for name in ("Snakefile", "slurm"):
        shutil.copy(ROOT / name, project.folder, follow_symlinks=False)
    project.prefix = slurm.prefix
    run = project.slowed().configure(sweep=SWEEP).start("--profile", "slurm")

    with project.held_midway():
        processes, folders = project.processes(), project.session_folders()
        (token,) = {
            p.info["environ"].get("RAY_AUTH_TOKEN") for p in processes if p.info["name"] == "raylet"
        }
        assert not any(token in " ".join(p.info["cmdline"]) for p in processes)
        assert len(folders) == 2
        files = [path for folder in folders for path in folder.rglob("*.*") if path.is_file()]
        assert not any(token.encode() in path.read_bytes() for path in files)
        (job,) = slurm.jobs()
        slurm.ask("scancel", job)

    text = project.finish(run)
    resumed = re.search(r"Finished (\d+) of \1 cases", text)
    assert 0 < int(resumed[1]) < 120
    assert "Ray runs on 4 CPUs, on 2 of 2 nodes" in text
    inside = {*LOOPBACK, slurm_cluster.LOGIN, *slurm_cluster.NODES.values()}
    for node in slurm_cluster.NODES:
        assert set(slurm_cluster.NODES.values()) <= slurm.addresses_from(node) <= inside
    assert set(project.archive()["node"].values) == set(slurm_cluster.NODES)
    assert submitted(project) == ["solve", "solve", "analysis"]
    assert "Report: out/report.html" in text
    assert_as_if_solved_here(project, SWEEP)
    assert not any(
        token.encode() in path.read_bytes() for path in project.folder.rglob("*") if path.is_file()
    )
    assert_nothing_is_left(slurm, project)
    assert not any(folder.exists() for folder in folders)


def test_one_whole_node_an_interrupt_and_a_job_that_outlives_its_killed_run(slurm, project):
    project.prefix = slurm.prefix
    sweep = seeds(120)
    command = ("--profile", "slurm", *ONE_NODE)
    (project.folder / "squeue").write_text(LINGERING_SQUEUE.format(shutil.which("squeue")))
    (project.folder / "squeue").chmod(0o755)
    project.environment["PATH"] = f"{project.folder}:{os.environ['PATH']}"

    # The worst interrupt: it comes while the job is being checked, and goes to a background thread.
    run = project.slowed().configure(sweep=sweep).start_archive(*command)
    with project.held_midway():
        wait_until((project.folder / "asking").exists, "the run is asking about its job")
        os.kill(psutil.Process(run.pid).threads()[-1].id, signal.SIGTERM)
        project.finish(run, succeeds=False)
        assert_nothing_is_left(slurm, project)

    run = project.start_archive(*command)
    with project.held_midway(more_than=len(project.records())):
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        (job,) = slurm.jobs()
        assert f"Slurm job {job} of an earlier run is still solving" in project.run_archive(
            *command, succeeds=False
        )
    wait_until(lambda: not slurm.jobs(), "that job has finished")
    assert "Ray runs on 3 CPUs, on 1 of 1 nodes" in (project.output / "logs/solve.log").read_text()
    assert "0 of 120 cases to solve" in project.run_archive()
    assert_as_if_solved_here(project, sweep)


def test_an_edit_while_queued_a_node_that_stays_away_and_a_job_that_leaves_unseen(slurm, project):
    project.prefix, sweep = slurm.prefix, {"samples": 10, "depth": [2, 3]}
    project.slowed().configure(sweep=sweep).environment["MEMBERS_FAIL"] = "yes"
    slurm.ask("scontrol", "update", "PartitionName=shared", "State=DOWN")
    run = project.start_archive("--configfile", "config.yaml", "--profile", "slurm")
    wait_until(lambda: "is pending" in run.log.read_text(), "the job is queued")
    (project.folder / "config.yaml").write_text("sweep: [half an edit")
    run.send_signal(signal.SIGSTOP)
    slurm.ask("scontrol", "update", "PartitionName=shared", "State=UP")
    wait_until(lambda: not slurm.jobs("--states=all"), "Slurm has forgotten the job")
    run.send_signal(signal.SIGCONT)
    text = project.finish(run)
    assert "Node two has not joined" in text and "on 1 of 2 nodes" in text
    assert_as_if_solved_here(project, sweep)


def test_spirals_and_tables_with_a_users_rule_and_a_cancelled_job_equal_a_local_run(
    slurm, new_project
):
    rule = re.search(r"```snakemake\n(.*?)```", (ROOT / "docs/workflow.md").read_text(), re.DOTALL)
    tables = {
        "iris": {"path": "iris.csv", "label": "kind"},
        "petals": {"path": "iris.csv", "label": "petal width (cm)"},
    }
    sweep = [seeds(60), {"dataset": list(tables), "depth": [0, 1, 2]}]
    sweep.append({"dataset": "shells", "samples": 12, "depth": 2, "terminal": "in_a_row"})
    settings = {"sweep": sweep, "tables": tables, "plugins": str(ROOT / "config/examples/parts.py")}
    there, here = (new_project(name).configure(**settings) for name in "ab")
    for project in (there, here):
        write_sklearn_table(project.folder / "iris.csv", "iris")
        (project.folder / "mine.smk").write_text(rule[1])
    there.prefix = slurm.prefix
    there.environment |= {"SQUEUE_PARTITION": "whole", "SQUEUE_NAMES": "another"}
    there.environment["SERVER_LOG"] = str(servers := there.folder / "servers.txt")

    run = there.slowed().start("run", "--snakefile", "mine.smk", "--profile", "slurm")
    with there.held_midway():
        (job,) = slurm.jobs()
        slurm.ask("scancel", job)
    text = there.finish(run)
    # This Slurm may forget the job before the run looks at it again.
    ended = re.findall(r"Slurm job (\d+) has ended as (\w+)", text)
    assert ended in ([(job, "CANCELLED")], [(job, "UNFINISHED")])
    assert submitted(there) == ["solve", "solve", "analysis", "best_nets"]
    # The libraries load for the run, for each of two solves, and once for the whole analysis.
    assert len(servers.read_text().split()) == 4

    here.call("run", "--snakefile", "mine.smk")
    left, right = (each.archive().drop_vars(["cpu_seconds", "node"]) for each in (there, here))
    assert left.equals(right) and set(left["dataset"].values) == {"spiral", "shells", *tables}
    assert same_weights(there.weights(), here.weights())
    best = [pd.read_csv(each.output / "best_nets.csv")["objective"] for each in (there, here)]
    assert len(best[0]) == 3 and best[0].equals(best[1])
