"""What many tests share: small problems, and studies run as a user runs them."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil
import yaml

import depthbound
from depthbound.cluster.worker import solve_case
from depthbound.results.archive.write import write_archive
from depthbound.results.measuring.bounds import measure_bounds
from depthbound.results.measuring.paths import measure_paths
from depthbound.results.solves.store import Store
from depthbound.study.config import Config
from depthbound.study.loading import validated
from depthbound.study.posing import posed, source
from depthbound.study.resolving import resolve
from depthbound.study.study import Study

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
NO_FIGURES = {"figures": {"max_cases": 0}, "paths": {"max_cases": 0}}
NAMES = ['<b>&"x"_%', "=1+1", "../x", r"_$\oops$ | [y]"]
TRACE = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto", "-o"]
PATIENCE = 900  # seconds. It only ends a hang, so it is far more than a busy machine needs.
LOOPBACK = {"127.0.0.1", "::1"}
ANNOUNCEMENTS = {
    "datasets": "Listing the cases",
    "solve": "Solving what",
    "bounds": "Measuring the depth",
    "paths": "Measuring the path",
    "figures": "Drawing the figures",
    **{name: f"Writing the {name}" for name in ("archive", "tables", "report")},
}


def seeds(count):
    """A sweep of this many quick cases."""
    return {"samples": 60, "noise": 0.2, "depth": 4, "seed": list(range(count)), "effort": 0.1}


def case(**axes):
    return resolve(axes, source(axes.get("dataset", "spiral"), "", {}).dimensions)


def problem(**axes):
    return posed(case(**axes), {}).problem


def study(output="unused", **settings):
    return Study.of(validated(Config, {"output": output, **settings}, "test"))


def archive_of(folder, records=None, **settings):
    """Solve a study in this process, and open its archive."""
    made = study(folder, **settings)
    records = records or [solve_case(case, made.tables) for case in made.cases.values()]
    path = folder / "archive.nc"
    bounds = measure_bounds(records, made.tables, made.config.bounds, 1)
    paths = measure_paths(records, made.tables, made.config.paths, 1)
    write_archive(path, records, made.tables, made.config, bounds, paths)
    return depthbound.open_archive(path)


def render(archive, folder):
    """Write all that follows from an archive, and return the answer's lines."""
    from depthbound.report.figures.gallery import write_figures
    from depthbound.report.page import write_report
    from depthbound.report.table_files import write_tables

    write_tables(archive, folder / "tables")
    write_figures(archive, folder / "figures", 2)
    return write_report(archive, folder / "figures", folder / "report.html")


def wait_until(condition, what, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return result


def exit_status(process):
    """A process that hangs fails the test, with its output and what each thread was doing."""
    try:
        return process.wait(PATIENCE)
    except subprocess.TimeoutExpired:
        process.send_signal(signal.SIGABRT)  # on which Python's fault handler prints the stacks
        process.wait(PATIENCE)
        raise AssertionError(f"the command hangs:\n{process.log.read_text()}") from None


def write_sklearn_table(path, name):
    """Fisher's iris or the UCI wine data, as scikit-learn ships them."""
    from sklearn import datasets

    data = getattr(datasets, f"load_{name}")(as_frame=True)
    data.data.assign(kind=data.target_names[data.target]).to_csv(path, index=False)


def stages_run(text):
    return {name for name, words in ANNOUNCEMENTS.items() if words in text}


def addresses_in(trace):
    pattern = r'(?:inet_addr\(|inet_pton\(AF_INET6, )"(?:::ffff:)?([^"]+)"'
    return set(re.findall(pattern, trace.read_text()))


def contents(folder):
    """Every file's bytes and time, but for Snakemake's own and the tests' logs."""
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
        if path.is_file() and ".snakemake" not in path.parts and not path.match("run-*.txt")
    }


def can_mount():
    return os.geteuid() == 0 and os.system("unshare --mount true 2>/dev/null") == 0


def same_weights(left, right):
    return left.keys() == right.keys() and all(np.array_equal(left[k], right[k]) for k in left)


@dataclass
class Project:
    """A folder with a config.yaml, whose output is out/."""

    folder: Path
    environment: dict = field(default_factory=dict)
    prefix: list = field(default_factory=list)
    program: list = field(default_factory=lambda: [BIN / "depthbound"])
    started: list = field(default_factory=list)

    @property
    def output(self):
        return self.folder / "out"

    def configure(self, **settings):
        self.folder.mkdir(parents=True, exist_ok=True)
        text = yaml.safe_dump({"output": "out", **NO_FIGURES, **settings})
        (self.folder / "config.yaml").write_text(text)
        return self

    def slowed(self):
        """Each solve first sleeps for a quarter of a second."""
        self.environment["PYTHONPATH"] = str(ROOT / "tests/sleepy")
        return self

    def at_full_speed(self):
        del self.environment["PYTHONPATH"]
        return self

    def start(self, *arguments):
        log = self.folder / f"run-{len(self.started)}.txt"
        ours = {"TEST_PROJECT": str(self.folder), "PYTHONFAULTHANDLER": "1"}
        with log.open("w") as file:
            process = subprocess.Popen(
                [*self.prefix, *self.program, *arguments],
                cwd=self.folder,
                env=os.environ | ours | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        process.log = log
        self.started.append(process)
        return process

    def finish(self, process, succeeds=True):
        status, text = exit_status(process), process.log.read_text()
        assert (status == 0) == succeeds, text
        assert "Traceback" not in text, text
        return text

    def call(self, *arguments, succeeds=True):
        return self.finish(self.start(*arguments), succeeds)

    def start_archive(self, *arguments):
        return self.start("run", "out/archive.nc", *arguments)

    def run_archive(self, *arguments, succeeds=True):
        return self.finish(self.start_archive(*arguments), succeeds)

    def store(self):
        return Store(self.output)

    def records(self):
        return self.store().read()

    def await_records(self, more_than=0):
        def is_stored():
            assert self.started[-1].poll() is None, self.started[-1].log.read_text()
            time.sleep(0.1)
            return len(self.records()) > more_than

        wait_until(is_stored, "results are stored")

    @contextmanager
    def held_midway(self, more_than=0):
        """Some results of a slowed run are stored, and it cannot finish before the block ends."""
        self.await_records(more_than)
        (self.folder / "held").touch()
        yield
        (self.folder / "held").unlink()

    def archive(self):
        return depthbound.open_archive(self.output)

    def weights(self):
        """By case id, from the archive."""
        from depthbound.results.archive.read import open_group

        with open_group(self.archive(), "trajectories") as group:
            layers = np.concatenate(
                [group["weights"].values, group["bias"].values[..., None]], axis=-1
            )
            return dict(zip(group["case"].values, np.nan_to_num(layers)))

    def processes(self):
        """Every live process that this project's commands have started."""
        return [
            process
            for process in psutil.process_iter(["environ", "cmdline", "name"])
            if (process.info["environ"] or {}).get("TEST_PROJECT") == str(self.folder)
            and process.info["cmdline"]  # a process that is just ending has none
        ]

    def session_folders(self):
        marks = (process.info["environ"].get("DEPTHBOUND_SESSION") for process in self.processes())
        return {Path(mark) for mark in marks if mark}
