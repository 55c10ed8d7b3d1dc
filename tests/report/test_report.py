import csv
import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
from harness import NAMES, NO_FIGURES, archive_of, case, render, study

from depthbound import to_frame
from depthbound.cli import explore
from depthbound.cluster.worker import solve_case
from depthbound.report import markup
from depthbound.report.answer import depth_answer, risk_verdict, sentences
from depthbound.report.figures.gallery import sketches
from depthbound.report.figures.series import quartiles
from depthbound.report.sections import Sections
from depthbound.report.table_files import build_tables
from depthbound.results.solves.record import Record


def test_names_stay_text_in_tables_and_file_names(hostile):
    _, folder, lines = hostile
    assert sorted(path.name for path in folder.parent.iterdir()) == ["out", "t.csv"]
    assert all(path.stem.replace("_", "").isalnum() for path in folder.glob("*/[!.]*"))
    with (folder / "tables/cases.csv").open() as file:
        assert {row["dataset"] for row in csv.DictReader(file)} == {*NAMES, "'=1+1", "spiral"} - {
            "=1+1"
        }
    assert r'| \<b\>\&"x"\_% |' in (folder / "tables/cases.md").read_text()
    assert (
        r"\textless{}b\textgreater{}\&\texttt{\char34}x\texttt{\char34}\_\%"
        in (folder / "tables/cases.tex").read_text()
    )
    assert any("no depth can separate them: rows 2, 26" in line for line in lines)


def test_the_latex_tables_compile(hostile, tmp_path, require):
    require(shutil.which("pdflatex"), "pdflatex")
    inputs = "\n\n".join(path.read_text() for path in (hostile[1] / "tables").glob("*.tex"))
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}"
    )
    ran = subprocess.run(
        ["pdflatex", "-halt-on-error", "all.tex"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout


def test_every_kind_of_figure_is_drawn(hostile):
    names = json.loads((hostile[1] / "figures/index.json").read_text())
    assert {
        "bounds_by_samples",
        "turnpike",
        "least_depth_samples",
        "bounds_by_epsilon",
        "accuracy_by_depth",
        "heat_map_1_dataset_depth",
        "complexity_by_depth",
        "sampling_error",
    } <= set(names)
    assert "how many seeds reached" in names["bounds_by_samples"]
    assert len(sketches(hostile[0])) == len(names) == 13


def test_a_single_case_and_a_wholly_failed_study_still_get_a_report(tmp_path):
    settings = {"sweep": {"samples": 10, "depth": 1}, "paths": {"draws": 2}}
    assert render(archive_of(tmp_path, **settings), tmp_path) == [
        "spiral (10 samples) needs at least 2 layers, and no net up to depth 1 reached zero risk."
    ]
    failures = [Record.failure(case, "lost") for case in study(**settings).cases.values()]
    tmp_path /= "failed"
    assert render(archive_of(tmp_path, failures, **settings), tmp_path) == [
        "spiral (10 samples) has no answer, because all its cases failed."
    ]
    assert not list(tmp_path.glob("figures/*.png"))
    assert "not reached" not in (tmp_path / "tables/depth_answer.md").read_text()
    assert "<td>not reached" not in (tmp_path / "report.html").read_text()


def test_the_pooled_answer_holds_for_every_seed_that_it_counts(hostile):
    frame = to_frame(hostile[0]).query("dataset == 'spiral' and samples == 20").copy()
    assert frame[["depth", "seed"]].values.tolist() == [
        [depth, seed] for depth in (2, 4) for seed in range(3)
    ]
    frame["depth_witness"] = [2, np.nan, np.nan, 3, 4, np.nan]
    frame["bound_transfer_worst"] = [np.nan, np.nan, np.nan, 9, 8, np.nan]
    answer = depth_answer(frame, 1)
    assert answer[["seeds", "depth_witness", "witness_seeds"]].values.tolist() == [[3, 4, 2]]
    assert answer["witness_case"].item() == frame["case"].iloc[4]
    assert answer["bound_transfer"].isna().all()
    assert sentences(answer, risk_verdict) == [
        "spiral with noise 0.2 (20 samples) needs at least 2 layers on the hardest of 3 seeds, and "
        "4 layers suffice on 2 of 3 seeds."
    ]
    frame["bound_transfer_worst"] = [5, np.nan, np.nan, 9, 8, 6]
    bound = depth_answer(frame, 1)[["bound_transfer", "transfer_ratio", "transfer_case"]]
    assert bound.values.tolist() == [[8, 2, frame["case"].iloc[4]]]
    assert "bound_transfer" not in depth_answer(frame, 1.5)


def test_no_pooled_bound_lies_below_a_floor_or_its_witness(tmp_path):
    random = np.random.default_rng(0)
    sweep = [
        {
            "samples": int(random.integers(2, 8)),
            "noise": noise,
            "seed": [0, 1, 2, 3],
            "depth": [1, 3, 6],
            "effort": 0.03,
        }
        for noise in random.uniform(0.1, 2, 8)
    ]
    archive = archive_of(tmp_path, sweep=sweep, **NO_FIGURES)
    answer = depth_answer(to_frame(archive), 1).dropna(subset="bound_transfer")
    floors = (
        to_frame(archive).groupby("noise")["depth_floor"].agg(["min", "max"]).loc[answer["noise"]]
    )
    assert len(answer) > 4 and (floors["min"] < floors["max"]).any()
    assert (floors["max"].to_numpy() <= answer["depth_witness"]).all()
    for kind in ("transfer", "certified"):
        assert (answer["depth_witness"] <= answer[f"bound_{kind}"]).all()
        np.testing.assert_allclose(
            answer[f"{kind}_ratio"] * answer["depth_witness"], answer[f"bound_{kind}"]
        )


def test_not_reached_counts_as_infinite():
    assert quartiles(np.array([1, 2, 3, np.nan, np.nan])).tolist() == [2, 3, np.inf]
    assert quartiles(np.array([1, np.nan, np.nan]))[1] == np.inf


def test_only_a_missed_premise_reads_not_reached():
    frame = pd.DataFrame(
        {"status": ["converged", "failed"], "bound_exponential": np.nan, "test_accuracy": np.nan}
    )
    assert markup.as_text(frame) == [["converged", "not reached", "–"], ["failed", "–", "–"]]


def test_a_failed_seed_or_case_never_reads_not_reached(tmp_path):
    settings = {"sweep": {"samples": [10, 12], "noise": 0.1, "seed": [0, 1]}, **NO_FIGURES}
    solved, *others = study(**settings).cases.values()
    records = [solve_case(solved, {}), *(Record.failure(case, "lost") for case in others)]
    archive = archive_of(tmp_path, records, **settings)
    assert (
        "(12 samples) has no answer, because all its cases failed" in render(archive, tmp_path)[1]
    )
    texts = [path.read_text() for path in tmp_path.glob("tables/*.md")]
    texts.append(explore.query(archive, "depth,bound_transfer_linf", "table"))
    assert not any("not reached" in text for text in texts)


def test_no_two_columns_share_a_heading_and_the_paper_names_ours(default_study):
    for table in build_tables(default_study.archive()).values():
        assert len(set(table.headings)) == len(table.headings)
    comparison = (default_study.output / "tables/paper_comparison.md").read_text()
    assert all(each in comparison for each in ("N₂, ours", "N̂(β,ρ)", "bound_transfer_linf"))


def test_above_an_epsilon_of_one_no_bound_is_held_against_zero_risk(tmp_path):
    sweep = {"samples": [10, 20], "depth": 5}
    render(archive_of(tmp_path, sweep=sweep, bounds={"epsilon": 2}, **NO_FIGURES), tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert (
        not re.search("times the layers|÷ depth|promise it", page) and "transfer bound (l2)" in page
    )


def test_a_linear_answer_says_what_is_drawn_and_has_no_hidden_units(tmp_path):
    points = np.random.default_rng(0).normal(size=(200, 2))
    pd.DataFrame({"a": points[:, 0], "b": points[:, 1], "y": points.sum(1)}).to_csv(
        tmp_path / "t.csv"
    )
    settings = {
        "tables": {"t": {"path": tmp_path / "t.csv", "label": "y"}},
        "paths": {"max_cases": 0},
    }
    archive = archive_of(
        tmp_path, sweep={"dataset": "t", "depth": [0, 2], "hidden": [8, 56]}, **settings
    )
    assert render(archive, tmp_path)[0] == "t: a linear model is as good as the best net."
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "This is the deepest net tried. The chosen model is linear" in page
    assert not re.search(
        r"-0\.0+\b|turnpike bound|ε = ", page.split("<script>")[0].split("</style>")[1]
    )
    assert Sections(archive).cases().frame.query("depth == 0")["hidden"].isna().all()
    assert "hidden" not in case(head="learned", depth=0, hidden=56).describe()
