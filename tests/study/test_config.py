from math import inf
from pathlib import Path

import pytest
from harness import ROOT, write_sklearn_table

from depthbound import DepthboundError
from depthbound.pipeline.loading import load_study
from depthbound.study.case import AXES, Case
from depthbound.study.config import Config
from depthbound.study.loading import load_config
from depthbound.study.study import Study


@pytest.fixture
def load(tmp_path):
    def from_text(text, **overrides):
        (tmp_path / "my.yaml").write_text(text, "utf-8")
        return load_study([tmp_path / "my.yaml"], overrides)

    return from_text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sweep: [{deph: 5}]", ["sweep[0].deph", "5", "Did you mean 'depth'", "loss_weight"]),
        ("sweep: [{}]\nbound: {}", ["bound", "Did you mean 'bounds'"]),
        ("sweep: [{}]\nbounds: {metrics: {q: {px: 1}}}", ["bounds.metrics.q.px", "p_x"]),
        ("sweep: [{depth: {form: 1, to: 3}}]", ["form", "Did you mean 'from'"]),
        ("sweep: [{}, {depth: [3, -1]}]", ["sweep[1].depth", "got -1", "or equal to 0"]),
        ("sweep: [{}, {depth: [0, 3]}]", ["sweep[1]", "depth: 0 needs 'head: learned'"]),
        ("sweep: [{terminal: cross_entropy}]", ["cross_entropy", "needs 'head: learned'"]),
        ("sweep: [{solver: adam, terminal: absolute}]", ["squared or", "'native' would take it"]),
        ("sweep: [{solver: ipopt, activation: relu}]", ["tanh or arctan", "'native' would take"]),
        (
            "sweep: [{activation: relu, terminal: exact}]",
            ["'native' needs a terminal", "'ipopt' needs activation"],
        ),
        ("sweep: [{head: learned, solver: ipopt, p_x: 1}]", ["p_u = 2 for this terminal"]),
        ("sweep: [{step_size: 0}]", ["step_size", "got 0"]),
        ("sweep: [{}]\nbounds: {metrics: {mean: {}}}", ["'mean' is built in"]),
        ("sweep: [{depth: 2.5}]", ["depth", "2.5", "integer"]),
        ("sweep: [{depth: true}]", ["depth", "true", "integer"]),
        ("sweep: [{q: -1e-3}]", ["q", "-0.001", "greater than"]),
        ("sweep: [{noise: nan}]", ["noise", "nan"]),
        ("sweep: [{p_x: nan}]", ["p_x", "nan"]),
        ("sweep: [{p_x: 0.5}]", ["p_x", "0.5"]),
        ("sweep: [{samples: []}]", ["samples", "at least one value"]),
        ("sweep: []", ["sweep", "at least 1"]),
        ("bounds: {}", ["sweep", "required"]),
        ("sweep:\n  - depth: 3\n    depth: 4", ["line 3", "'depth' is repeated"]),
        ("sweep: [{activation: gelu}]", ["gelu", "'arctan' or 'relu'"]),
        ("sweep: [{dataset: iris}]", ["iris", "lang_witbrock"]),
        ("sweep: [{solver: adam, p_x: inf}]", ["'adam' needs s_x", "'native' would", "p_x=inf"]),
        ("sweep: [{solver: native, terminal: exact}]", ["native", "terminal=exact"]),
        ("sweep: [{width: 1}]", ["width", "at least 2"]),
        ("sweep: [{dataset: lang_witbrock, samples: 195}]", ["195", "194"]),
        ("sweep: [{noise: {from: 0, to: 0.5}}]", ["noise", "step"]),
        ("sweep: [{seed: {from: 3, to: 1}}]", ["seed", "at least 'from'"]),
        ("sweep: [{seed: {from: 0, to: 1e15}}]", ["seed", "250,000"]),
        (
            "sweep: [{seed: {from: 0, to: 9999}, search_seed: {from: 0, to: 9999}}]",
            ["100,000,000 cases", "250,000"],
        ),
        ("sweep: [{samples: 1e9}]", ["samples", "1000000"]),
        ("sweep: [{depth: 100, width: 100}]", ["1,010,000 weights", "100,000"]),
        ("sweep: [{depth: 1000, samples: 1e6}]", ["output entries"]),
        ("sweep: [{}]\npaths: {paths: 9007199254740993}", ["paths.paths", "9007199254740992"]),
        ("sweep: [{}]\nbounds: {metrics: {l2: {}}}", ["'l2' is built in"]),
        ("sweep: [{}]\nfigures: {cases: {depth: 7}}", ["figures.cases", "no case"]),
        ("sweep: [{}]\nfigures: {heat_maps: {x: q, y: r, value: bound}}", ["'bound'", "objective"]),
        ("sweep: [{depth: [1, 2}]", ["line 1"]),
        ("", ["sweep"]),
    ],
)
def test_a_bad_config_names_the_key_the_value_and_what_is_allowed(load, text, words):
    with pytest.raises(DepthboundError) as caught:
        load(text)
    assert all(word in str(caught.value) for word in words), caught.value


def test_spellings_of_one_case_run_once(load):
    text = (
        "sweep:\n- {r: [1e-3, 0.001, 1.0E-3], noise: [0, -0.0]}\n- "
        "{depth: 5.0, samples: 1e2, width: 2, solver: native}"
    )
    assert list(load(text).cases.values()) == [Case()]


@pytest.mark.parametrize(
    ("axis", "text", "values"),
    [
        ("seed", "{from: 0, to: 3}", [0, 1, 2, 3]),
        ("seed", "010", [10]),
        ("noise", "{from: 0.1, to: 0.3, step: 0.1}", [0.1, 0.2, 0.3]),
        ("r", "{from: 1e-4, to: 1, log: 5}", [1e-4, 1e-3, 1e-2, 0.1, 1]),
        ("samples", "{from: 10, to: 100, log: 3}", [10, 32, 100]),
        ("p_x", "[1, inf, .inf]", [1, inf]),
    ],
)
def test_axis_values(load, axis, text, values):
    assert [
        getattr(case, axis) for case in load(f"sweep: [{{{axis}: {text}}}]").cases.values()
    ] == values


def test_axes_that_do_not_apply_make_no_new_case(load):
    for grid in (
        "dataset: lang_witbrock, turns: [1, 2]",
        "solver: ipopt, effort: [1, 2]",
        "terminal: exact, loss_weight: [1, 2]",
    ):
        assert len(load(f"sweep: [{{{grid}}}]").cases) == 1


def test_the_output_follows_the_file_unless_it_is_overridden(load):
    assert load("sweep: [{}]").config.output == Path("results/my")
    assert load("sweep: [{}]\noutput: a", output="2027").config.output == Path("2027")


def test_a_config_pasted_with_no_break_spaces_is_the_same(load):
    text = "output: a\xa0b\nsweep:\n  - samples: [20, 30]\n    depth: 3"
    pasted = load(text.replace(" ", "\xa0")).config
    assert pasted == load(text).config and pasted.output == Path("a\xa0b")


def test_ids_never_change():
    assert Case().id == "c44136fa355b3678"
    assert Case(samples=300).id == "cef333b26f069d87"
    assert Case(samples=300, noise=0.2, depth=10).id == "c17bac1ec13623b7"


OTHER_VALUES = {
    **{"dataset": "lang_witbrock", "head": "learned", "activation": "relu", "terminal": "margin"},
    **{"solver": "adam", "stopping": "never"},
}


@pytest.mark.parametrize("axis", AXES)
def test_every_axis_of_a_grid_reaches_the_case_and_its_id(load, tmp_path, axis):
    write_sklearn_table(tmp_path / "t.csv", "iris")
    data = "dataset: t, depth: 1" if axis in ("stopping", "bins") else "s_u: 2"
    value, table = OTHER_VALUES.get(axis, 7), f"{{t: {{path: {tmp_path}/t.csv, label: kind}}}}"
    changed = f"{axis}: {value}" if axis == "s_u" else f"{data}, {axis}: {value}"
    cases = load(f"tables: {table}\nsweep: [{{{data}}}, {{{changed}}}]").cases
    usual, other = cases.values()
    assert getattr(other, axis) == value != getattr(usual, axis)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "config").rglob("*.yaml")), ids=lambda path: path.stem
)
def test_shipped_configs_load_and_survive_the_archives_json(path, monkeypatch):
    monkeypatch.chdir(ROOT)
    config = load_config([path])
    assert Study.of(config).cases
    again = Config.model_validate_json(config.as_json())
    assert again == config
    assert again.figures.filters == config.figures.filters


def test_the_defaults_follow_the_head(load):
    fixed, learned = load("sweep: [{head: [fixed, learned], width: 2}]").cases.values()
    assert fixed == Case()
    assert (learned.hidden, learned.activation, learned.terminal, learned.solver) == (
        4,
        "relu",
        "cross_entropy",
        "adam",
    )


def test_values_that_differ_by_rounding_are_one_case_and_a_lone_one_keeps_its_id(load):
    both = load("sweep: [{noise: 0.30000000000000004}, {noise: [0.3, 0.2999999999999999]}]")
    lone = load("sweep: [{noise: 0.30000000000000004}]\nfigures: {cases: {noise: 0.3}}")
    assert [case.noise for each in (both, lone) for case in each.cases.values()] == [0.3, 0.1 + 0.2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sweep: {depth: {from: 1e-300, to: 1e300, log: 3}}", "should have ends of a size"),
        ("sweep: {depth: {from: 0, to: 1e30, step: 1e29}}", "less than or equal to 1000"),
        ("sweep: {depth: " + "[" * 600 + "]" * 600 + "}", "nested too deeply"),
        ("sweep: &a [*a]", "nested too deeply"),
        ("sweep: [{seed: &a {from: 1, to: 200000}}" + ", {seed: *a}" * 299 + "]", "60,000,000 val"),
        ("sweep: {solver: ipopt, samples: 1e6, depth: 100}", "bytes of memory with solver ipopt"),
    ],
    ids=lambda text: text[:40],
)
def test_an_outsize_config_is_refused_by_its_cause(load, text, words):
    with pytest.raises(DepthboundError, match=words):
        load(text)


def test_a_case_in_two_grids_counts_once_against_the_limit(load, monkeypatch):
    monkeypatch.setattr("depthbound.limits.CASES", 100)
    grids = "sweep: [{seed: {from: 1, to: 80}}, {seed: {from: 21, to: %d}}]"
    assert len(load(grids % 100).cases) == 100
    with pytest.raises(DepthboundError, match="101 cases so far; the limit is 100"):
        load(grids % 101)
