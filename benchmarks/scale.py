"""Studies of many cases: the stages after the solve, the driver's limit, and the report."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from interfaces import COMMAND, SEED, fresh, measure, run

DRIVER = """
import sys, time
from pathlib import Path
from threading import Event
import numpy as np
from depthbound.cluster import connection, slurm
from depthbound.results.solves.record import Record
from depthbound.results.solves.store import Store
from depthbound.study import estimates
from depthbound.study.case import Case
from depthbound.training.solution import Status

def at_once(cases, *_):
    return [Record(case, np.zeros(case.weight_count), Status.CONVERGED) for case in cases]

count, effort = int(sys.argv[1]), float(sys.argv[2])
cases = [Case(noise=0.1, seed=seed, effort=effort) for seed in range(count)]
with connection.private_cluster([slurm.Node("", 2, 0)], "", Event()):
    from depthbound.cluster.driver import Sweep
    Sweep(cases[:100], {}, Store(Path("warm")), at_once).run(Event())
    began = time.process_time()
    Sweep(cases, {}, Store(Path()), at_once).run(Event())
    print(time.process_time() - began, estimates.seconds(cases[0]))
"""


def _solved(folder: Path, name: str, seeds: int, **grid: object) -> Path:
    grid = {"noise": 0.1, "effort": 0.01, "seed": {"from": SEED, "to": SEED + seeds - 1}} | grid
    run(study := fresh(folder, name, json.dumps({"sweep": grid})))
    return study


def rebuild(folder: Path) -> Iterator[dict]:
    """Everything from the store alone, on one core and on two."""
    for name, study in {
        "15,000 of D = 6 and 10": _solved(folder, "tiny", 2500, samples=[6, 10], depth=[2, 3, 4]),
        "3,000 of D = 2,000": _solved(folder, "usual", 1000, samples=2000, depth=[5, 8, 12]),
        "200 of D = 100,000": _solved(folder, "big", 100, samples=100_000, depth=[4, 6]),
    }.items():
        for cores in (1, 2):
            shutil.move(study / "out/store", study / "store")
            shutil.move(study / "store", fresh(study, "out"))
            began, command = time.perf_counter(), [COMMAND, "run", "--config", "output=out"]
            subprocess.run(
                [*command, f"--cores={cores}"], cwd=study, check=True, capture_output=True
            )
            seconds = time.perf_counter() - began
            ends = {path.stem: path.stat().st_mtime for path in study.glob("out/.work/*.*")}
            yield {
                "cases": name,
                "cores": cores,
                "wall s": seconds,
                "of which measuring": max(ends["bounds"], ends["paths"]) - ends["nets"],
            }


def driver(folder: Path) -> Iterator[dict]:
    """The driver's own CPU time, when workers answer at once with nets of 30 weights."""
    for count, effort in ((3000, 20), (30_000, 1), (100_000, 0.1)):
        cost = measure(fresh(folder, "driver"), sys.executable, "-c", DRIVER, count, effort)
        seconds, each = map(float, cost.output.split()[-2:])
        yield {
            "estimated s a case": each,
            "results a second": round(count / seconds),
            "cores that it can keep busy": round(count / seconds * each),
        }


def report(folder: Path) -> Iterator[dict]:
    """The page of 30,000 cases in Chromium, until it has drawn the result."""
    from playwright.sync_api import sync_playwright

    page = _solved(folder, "page", 5000, samples=[6, 10], depth=[2, 3, 4]) / "out/report.html"
    drawn = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        row = {"MB": page.stat().st_size / 1e6}
        for name, act in {
            "open s": lambda: tab.goto(page.as_uri()),
            "filter s": lambda: tab.fill("#cases input", "depth=3 risk=0"),
            "sort s": lambda: tab.dispatch_event("#cases th:last-child", "click"),
            "find an id s": lambda: tab.fill("#cases input", "c12"),
        }.items():
            began = time.perf_counter()
            act()
            tab.evaluate(drawn)
            row[name] = time.perf_counter() - began
    yield row
