"""Our solver beside its peers, in one process on one thread."""

import csv
import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import product
from math import inf
from pathlib import Path

import numpy as np
import pandas as pd
import peers

from depthbound import paths
from depthbound.cluster.worker import solve_case
from depthbound.model.losses import risk
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.pipeline.loading import load_study
from depthbound.report.figures.layout import legend, panels
from depthbound.report.figures.style import Sketch, log_scale, look
from depthbound.study import posing
from depthbound.study.case import Case
from depthbound.training.solvers import load, solve
from depthbound.training.starts import random_net
from depthbound.training.symbolic.ipopt import solve_from

SEED = 9001  # no constant of the search was fitted on this seed or its successors
SHAPES = [
    (20, 3, 2),
    (2000, 8, 2),
    (100_000, 5, 2),
    (300, 50, 2),
    (1000, 6, 4),
    (1000, 6, 8),
    (5000, 5, 16),
]
EFFORTS = (0.03, 0.1, 0.3, 1, 3, 10)
CAP = 20.0  # CPU seconds for one peer on one shape
FULL_SPACE_CAP = 3.0


def problem(**axes: object) -> Problem:
    posed = posing.posed(Case(**axes), {}).problem
    load("native")
    return posed


def ours(posed: Problem, effort: float = 1) -> peers.Points:
    began = time.process_time()
    net = solve(posed, effort=effort).net
    yield time.process_time() - began, net


def paper(_: Path) -> Iterator[dict]:
    """The paper's 20 cases. Ratios are objectives over the best known."""
    known = list(
        csv.DictReader(Path(__file__).with_name("best_known.csv").read_text().splitlines())
    )
    problems = [
        problem(samples=int(r["samples"]), depth=int(r["depth"]), noise=float(r["noise"]))
        for r in known
    ]
    for name, method in {
        "depthbound": ours,
        "depthbound, effort 20": partial(ours, effort=20),
        "IPOPT, weights only": partial(peers.ipopt, cap=1e6),
        "IPOPT, weights only, best of 5 starts": partial(peers.ipopt_restarted, starts=5),
        f"IPOPT, full space, {FULL_SPACE_CAP:g} s cap": partial(
            peers.ipopt_full_space, cap=FULL_SPACE_CAP
        ),
        "L-BFGS-B": partial(peers.lbfgsb, cap=1e6, starts=1),
    }.items():
        seconds, nets = zip(*(next(method(posed)) for posed in problems))
        ratios = [
            posed.objective(net) / float(row["objective"])
            for posed, net, row in zip(problems, nets, known)
        ]
        yield {
            "method": name,
            "CPU s": sum(seconds),
            "ratio, geometric mean": np.exp(np.log(ratios).mean()),
            "ratio, worst": max(ratios),
            "cases with zero risk": sum(
                risk(posed.final_errors(net)) == 0 for posed, net in zip(problems, nets)
            ),
        }


def effort(_: Path) -> Iterator[dict]:
    """The default effort over effort 30, on other sizes and seeds."""
    data = [(40, 0.2), (75, 0.0), (130, 0.1), (220, 0.2), (450, 0.15)]
    others = product((2, 3), ("activation arctan", "terminal margin"))
    for depth, setting in [*((depth, "") for depth in range(2, 11)), *others]:
        axes = {"depth": depth, "seed": SEED + depth} | dict([setting.split()] * bool(setting))
        problems = [problem(samples=samples, noise=noise, **axes) for samples, noise in data]
        ratios = [
            p.objective(solve(p).net) / p.objective(solve(p, effort=30).net) for p in problems
        ]
        yield {
            "depth": depth,
            "setting": setting,
            "ratio, geometric mean": np.exp(np.log(ratios).mean()),
            "ratio, worst": max(ratios),
        }


def _plot(points: pd.DataFrame) -> object:
    figure, all_axes = panels(points["shape"].nunique(), columns=3)
    methods = list(points["method"].unique())
    for axes, (shape, cases) in zip(all_axes, points.groupby("shape", sort=False)):
        for method, line in cases.sort_values("seconds").groupby("method"):
            axes.plot(
                line["seconds"], line["objective"], label=method, **look(methods.index(method))
            )
        axes.set(title=f"(D, N, width) = {shape}", xlabel="CPU seconds", ylabel="objective")
        log_scale(axes, "x")
        log_scale(axes, "y")
    legend(figure)
    return figure


def shapes(folder: Path) -> Iterator[dict]:
    """The peer with the lowest objective, and our quickest effort that reaches it."""
    methods = {"IPOPT, weights only": peers.ipopt, "L-BFGS-B": peers.lbfgsb}
    methods |= {"JAX": peers.jax_training} if find_spec("optax") else {}
    everything = []
    for samples, depth, width in SHAPES:
        posed = problem(samples=samples, depth=depth, width=width, noise=0.1, seed=SEED)
        points = [
            ("depthbound", s, posed.objective(net), e) for e in EFFORTS for s, net in ours(posed, e)
        ]
        for name, method in methods.items():
            best = inf
            for seconds, net in method(posed, CAP):
                if (objective := posed.objective(net)) < best:
                    points.append((name, seconds, best := objective, np.nan))
        frame = pd.DataFrame(points, columns=["method", "seconds", "objective", "effort"])
        everything.append(frame.assign(shape=str((samples, depth, width))))
        mine, theirs = (
            frame[frame["method"] == "depthbound"],
            frame[frame["method"] != "depthbound"],
        )
        rival = theirs.loc[theirs["objective"].idxmin()]
        enough = mine[mine["objective"] <= rival["objective"] * (1 + 1e-6)].sort_values("seconds")
        match = (enough if len(enough) else mine.sort_values("objective")).iloc[0]
        yield {
            "D, N, width": f"{samples}, {depth}, {width}",
            "best peer": rival["method"],
            "its objective": rival["objective"],
            "its CPU s": rival["seconds"],
            "our effort": match["effort"],
            "our objective": match["objective"],
            "our CPU s": match["seconds"],
            "times quicker": rival["seconds"] / match["seconds"] if len(enough) else np.nan,
            "objective at effort 1": mine.loc[mine["effort"] == 1, "objective"].item(),
            "CPU s at effort 1": mine.loc[mine["effort"] == 1, "seconds"].item(),
        }
    Sketch("peers", "", partial(_plot, pd.concat(everything))).save(folder)


def _timed(posed: Problem, solver: str) -> tuple[float, Net]:
    load(solver)
    began = time.process_time()
    net = solve(posed, solver).net
    return time.process_time() - began, net


def stage_costs(_: Path) -> Iterator[dict]:
    """13 cases with other stage costs. Ratios are objectives over the best known."""
    known = pd.read_csv(Path(__file__).with_name("best_known_costs.csv"))
    problems = [problem(**axes) for axes in known.drop(columns="objective").to_dict("records")]
    for solver in ("native", "ipopt"):
        seconds, nets = zip(*(_timed(posed, solver) for posed in problems))
        found = np.array([posed.objective(net) for posed, net in zip(problems, nets)])
        polished = [p.objective(solve_from(p, net).net) for p, net in zip(problems, nets)]
        yield {
            "solver": solver,
            "CPU s": sum(seconds),
            "ratio, geometric mean": np.exp(np.log(found / known["objective"]).mean()),
            "ratio, worst": (found / known["objective"]).max(),
            "most that IPOPT then gains, %": 100 * (1 - polished / found).max(),
        }


def large_stage_costs(_: Path) -> Iterator[dict]:
    """The native solver on other stage costs and losses."""
    for axes in ({"s_x": 1, "p_x": inf, "q": 1}, {"s_x": 1, "p_x": 1}, {"terminal": "absolute"}):
        posed = problem(samples=100_000, noise=0.1, seed=SEED, **axes)
        name = ", ".join(f"{axis} {value}" for axis, value in axes.items())
        yield {"case": f"D = 100,000, {name}", "CPU s": _timed(posed, "native")[0]}
    study = load_study([Path(__file__).parents[1] / "config/examples/stage_costs.yaml"])
    seconds = sum(solve_case(case, {}).cpu_seconds for case in study.cases.values())
    yield {"case": f"all {len(study.cases)} of stage_costs.yaml", "CPU s": seconds}


def path_norms(_: Path) -> Iterator[dict]:
    """All path quantities of one net."""
    for samples, depth, width in ((500, 10, 2), (500, 200, 2), (100_000, 5, 2), (5000, 5, 16)):
        posed = problem(samples=samples, depth=depth, width=width)
        net, began = (
            random_net(posed.architecture, 1, np.random.default_rng(SEED)),
            time.process_time(),
        )
        for _repeat in range(20):
            embedded = paths.residual(net, posed.inputs)
            paths.covering(embedded, paths.variation(embedded).log10_variation)
        yield {
            "D, N, width": f"{samples}, {depth}, {width}",
            "CPU ms": (time.process_time() - began) * 50,
        }
