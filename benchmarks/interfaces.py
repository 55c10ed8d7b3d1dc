"""Wall time and memory of what users call: the workflow, the command line and Python."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import psutil

import depthbound

ROOT = Path(__file__).parents[1]
COMMAND = Path(sys.executable).with_name("depthbound")
SEED = 9001


class Cost(NamedTuple):
    seconds: float
    total_mb: float  # the peak over time of all its processes' proportional set sizes
    largest_mb: float  # the peak resident size of any one process
    output: str

    def row(self, name: str) -> dict:
        return {
            "call": name,
            "wall s": self.seconds,
            "MB, all processes": round(self.total_mb),
            "MB, largest process": round(self.largest_mb),
        }


def measure(folder: Path, *command: object, environment: dict | None = None) -> Cost:
    total = largest = 0
    began = time.perf_counter()
    with (folder / "output.txt").open("w") as log:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            stdout=log,
            stderr=log,
            env=os.environ | (environment or {}),
        )
    while True:
        try:  # sample often at first, and later too seldom to disturb
            process.wait(min(1, 0.02 + (time.perf_counter() - began) / 20))
            break
        except subprocess.TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                parent = psutil.Process(process.pid)
                sizes = [
                    each.memory_full_info() for each in [parent, *parent.children(recursive=True)]
                ]
                total, largest = (
                    max(total, sum(s.pss for s in sizes)),
                    max(largest, *(s.rss for s in sizes)),
                )
    seconds, output = time.perf_counter() - began, (folder / "output.txt").read_text()
    if process.wait():
        raise SystemExit(f"{command} failed:\n{output}")
    return Cost(seconds, total / 1e6, largest / 1e6, output)


def fresh(folder: Path, name: str, config: str | None = None) -> Path:
    shutil.rmtree(folder / name, ignore_errors=True)
    (folder / name).mkdir()
    if config:
        (folder / name / "config.yaml").write_text(config)
    return folder / name


def run(folder: Path, *options: str, environment: dict | None = None) -> Cost:
    return measure(
        folder,
        COMMAND,
        "run",
        "--cores",
        "2",
        "--config",
        "output=out",
        *options,
        environment=environment,
    )


def workflow(folder: Path) -> Iterator[dict]:
    """Whole runs on two cores."""
    default = (ROOT / "config/config.yaml").read_text()
    cold = {"XDG_CACHE_HOME": str(fresh(folder, "cache"))}
    yield run(fresh(folder, "default", default), environment=cold).row("default study, first time")
    yield run(study := fresh(folder, "default", default), environment=cold).row(
        "default study, compiled"
    )
    yield run(study).row("default study, nothing to do")
    run(fresh(folder, "one", "sweep: [{}]"))  # compiles, if the user's own cache is empty
    yield run(fresh(folder, "one", "sweep: [{}]")).row("one case")
    yield run(fresh(folder, "large", "sweep: {samples: 1e5, noise: 0.1}")).row("D = 100,000")
    mixed = "sweep: [{samples: 10, depth: [2, 3]}, {samples: 1e6, depth: 24, effort: 0.001}]"
    run(study := fresh(folder, "mixed", mixed))
    archive = run(study, "--forcerun", "archive", "--until", "archive")
    yield archive.row("the archive of two tiny cases and one of D = 1,000,000, N = 24")
    shapes = "sweep: [{samples: 1000, width: [4, 8, 16]}, {depth: 50, activation: [tanh, arctan]}]"
    yield run(fresh(folder, "shapes", shapes)).row("widths 4 to 16, and depth 50")


def sweep(folder: Path) -> Iterator[dict]:
    """Sweeps over D = 50 and 250, N = 4 to 8 and seeds, with noise 0.2, on two cores."""
    for count in (1000, 10_000):
        grid = {
            "samples": [50, 250],
            "depth": [4, 5, 6, 7, 8],
            "noise": 0.2,
            "seed": {"from": SEED, "to": SEED + count // 10 - 1},
        }
        study = fresh(folder, f"sweep{count}", json.dumps({"sweep": [grid]}))
        cost, ended = run(study), datetime.now()
        log = (study / "out/logs/solve.log").read_text()
        solving = float(re.findall(r"cases in ([\d.]+) s", log)[0])
        solved_at = datetime.strptime(log.splitlines()[-1][:23], "%Y-%m-%d %H:%M:%S,%f")
        yield cost.row(f"{count:,} cases") | {
            "solving s": solving,
            "cores busy, %": 50
            * depthbound.open_archive(study / "out")["cpu_seconds"].sum().item()
            / solving,
            "later stages s": (ended - solved_at).total_seconds(),
            "store files": len(list((study / "out/store").iterdir())),
            "idle rerun s": run(study).seconds,
        }


def commands(folder: Path) -> Iterator[dict]:
    """The command line and the archive's Python functions, on what the sections above left."""
    yield measure(folder, COMMAND, "--help").row("--help")
    for name, case in {
        "default": ["samples=300", "depth=10"],
        "sweep10000": ["samples=250", "depth=5", f"seed={SEED}"],
    }.items():
        study = folder / name
        (study / "new.csv").write_text("x1,x2\n" + "0.5,-0.25\n" * 100_000)
        for label, arguments in {
            "status": ["status", "config.yaml", "--output", "out"],
            "query": ["query", "out"],
            "query, all as CSV": ["query", "out", "--format", "csv"],
            "query, all as JSON": ["query", "out", "--format", "json"],
            "plot": ["plot", "out", *case],
            "predict, 100,000 rows": ["predict", "out", "new.csv", *case],
            "snapshot": ["snapshot", "config.yaml", "snapshot.nc", "--output", "out"],
        }.items():
            yield measure(study, COMMAND, *arguments).row(f"{label} ({name})")
        script = (
            "import depthbound as d; s = d.open_archive('out'); d.to_frame(d.select(s, "
            "depth=5)); d.trajectory(s, s.case[-1])"
        )
        yield measure(study, sys.executable, "-c", script).row(f"open, select, trajectory ({name})")


def python(folder: Path) -> Iterator[dict]:
    """`train` and `depth_bounds` in a new process, imports included."""
    script = """if True:
        import json, sys, depthbound
        from depthbound.study.posing import training_samples
        from depthbound.study.case import Case
        samples, axes = int(sys.argv[1]), json.loads(sys.argv[2])
        inputs, labels = training_samples(Case(samples=samples, noise=0.1, seed=9001), {})
        fit = depthbound.train(inputs, labels, **axes)
        print(fit.status, depthbound.depth_bounds(fit).risk)
    """
    linf = {"s_x": 1, "p_x": "inf", "q": 1}
    for samples, axes in [
        (20, {"depth": 2}),
        (10_000, {}),
        (100_000, {}),
        (100_000, {"activation": "arctan"}),
        (300, {"depth": 50}),
        *((1000, {"width": width}) for width in (4, 8, 16)),
        (20, linf),
        (500, linf),
    ]:
        cost = measure(folder, sys.executable, "-c", script, samples, json.dumps(axes))
        status, risk = cost.output.split()
        name = ", ".join(
            f"{key} {value}" for key, value in {"D": samples, "depth": 5, **axes}.items()
        )
        yield cost.row(name) | {"status": status, "risk": float(risk)}
