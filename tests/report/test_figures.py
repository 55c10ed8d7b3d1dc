"""Figures keep users' text, whole and inside them."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from harness import archive_of, render

from depthbound import DepthboundError
from depthbound.report.figures.gallery import sketches
from depthbound.report.figures.style import literal

CLASSES = ["target", "玫瑰花与向日葵的杂交品种", "A name that goes on " * 4 + "and ends"]
CLASSES += [f"Subspecies of the north-east {number:02}" for number in range(11)]
TABLES = ["花园 of the botanical garden, as surveyed in the spring of that year", "second", "third"]


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    folder, labels = tmp_path_factory.mktemp("crowded"), np.repeat(np.arange(14), 5)
    points = np.exp(2j * np.pi * labels / 14) + np.random.default_rng(0).normal(0, 0.05, 70)
    columns = {
        "花瓣 length along the longest axis, in millimetres " * 2: points.real,
        "b": points.imag,
    }
    pd.DataFrame(columns | {"kind": np.array(CLASSES)[labels]}).to_csv(
        folder / "t.csv", index=False
    )
    fine = {"from": 1e-4, "to": 1, "log": 22}
    return folder, archive_of(
        folder,
        tables={name: {"path": folder / "t.csv", "label": "kind"} for name in TABLES},
        sweep=[
            {"dataset": TABLES, "head": "fixed", "depth": [1, 2], "effort": 0.001},
            {"samples": 6, "depth": 2, "q": fine, "r": [1e-5, 1.2345e-5, 1e-3], "effort": 0.001},
        ],
        paths={"draws": 2},
        figures={"max_cases": 1, "least_depth": ["dataset"]},
    )


def shown_ticks(axis):
    low, high = sorted(axis.get_view_interval())
    ticks = zip(axis.get_ticklocs(), axis.get_ticklabels())
    return [label for at, label in ticks if low <= at <= high and label.get_text()]


def test_every_legend_and_label_lies_inside_its_figure_and_clear_of_the_others(crowded):
    for sketch in sketches(crowded[1]):
        with sketch.drawn() as figure, warnings.catch_warnings():
            warnings.simplefilter("error")  # a missing glyph warns
            figure.canvas.draw()
            parts = [*figure.legends]
            for axes in figure.axes:
                parts += [
                    t for t in (axes.title, axes.xaxis.label, axes.yaxis.label) if t.get_text()
                ]
                across = shown_ticks(axes.xaxis)
                parts += [*shown_ticks(axes.yaxis), *across]
                level = [label.get_window_extent() for label in across if not label.get_rotation()]
                assert not any(a.overlaps(b) for a, b in combinations(level, 2)), sketch.name
            for part in parts:
                corners = part.get_window_extent().corners()
                assert all(figure.bbox.contains(*corner) for corner in corners), (sketch.name, part)
            blocks = [each.get_tightbbox() for each in (*figure.axes, *figure.legends)]
            assert not any(a.fully_overlaps(b) for a, b in combinations(blocks, 2)), sketch.name


def test_the_legend_has_every_class_beside_the_targets_marker(crowded):
    (sketch,) = (each for each in sketches(crowded[1]) if each.name.endswith("_samples"))
    with sketch.drawn() as figure:
        labels = [" ".join(text.get_text().split()) for text in figure.legends[0].texts]
    assert sorted(labels) == sorted([*CLASSES, "each class's target"])


def test_every_table_has_a_figure_and_the_page_says_which_nets_have_none(crowded):
    (sketch,) = (each for each in sketches(crowded[1]) if each.name == "accuracy_by_depth")
    with sketch.drawn() as figure:
        assert sorted(axes.get_title()[:2] for axes in figure.axes) == ["se", "th", "花园"]
    render(crowded[1], crowded[0])
    assert "and for none on second, spiral, third" in (crowded[0] / "report.html").read_text()


def test_a_character_that_no_font_has_is_spelt_by_its_code():
    assert literal("a\U0010fffd") == "a‹U+10FFFD›"


def test_the_config_chooses_series_and_a_net_of_one_depth_is_not_passed_over(tmp_path):
    def turnpike(sizes, **series):
        sweep = [{"samples": 6, "depth": [1, 2]}, {"samples": sizes, "depth": 2}]
        archive = archive_of(
            tmp_path, sweep=sweep, paths={"max_cases": 0}, figures={"series": series}
        )
        (sketch,) = (each for each in sketches(archive) if each.name == "turnpike")
        with sketch.drawn() as figure:
            return [axes.get_title() for axes in figure.axes if axes.lines], sketch.caption

    titles, caption = turnpike([8])
    assert titles == ["spiral, samples=6", "spiral, samples=8"] and "series" not in caption
    assert "4 of 6 series; figures.series.turnpike" in turnpike([8, 9, 10, 11, 12])[1]
    assert turnpike([8, 9], turnpike={"samples": 9})[0] == ["spiral, samples=9"]
    with pytest.raises(DepthboundError, match=r"figures\.series\.turnpike: no case"):
        turnpike([8], turnpike={"samples": 7})
