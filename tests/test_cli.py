import csv
import io
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from harness import BIN, NO_FIGURES, ROOT, archive_of, write_sklearn_table

from depthbound.cli import app
from depthbound.study.loading import load_config


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    write_sklearn_table(folder / "iris.csv", "iris")
    sweep = [
        {"samples": 12, "depth": [1, 3, 4], "noise": [0, 0.1 + 0.2]},
        {"samples": 8, "depth": 3, "p_x": "inf"},
        {"dataset": "iris", "depth": 4, "head": "fixed"},
    ]
    archive_of(
        folder,
        sweep=sweep,
        tables={"iris": {"path": folder / "iris.csv", "label": "kind"}},
        **NO_FIGURES,
    )
    return folder


@pytest.fixture
def call(folder, monkeypatch, capsys):
    """The exit message and the output of a command."""
    monkeypatch.chdir(folder)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(line):
        monkeypatch.setattr(
            sys, "argv", ["depthbound", *(line.split() if isinstance(line, str) else line)]
        )
        with pytest.raises(SystemExit) as stopped:
            app.main()
        return stopped.value.code, capsys.readouterr().out

    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(
    ("filters", "count"),
    [
        ("", 8),
        ("noise=0.3", 3),
        ("depth=1,4 dataset=spiral", 4),
        ("depth=3..", 6),
        ("depth=..3 samples=10..12", 4),
        ("p_x=inf", 1),
    ],
)
def test_query_filters_in_every_format(call, filters, count):
    assert len(call(f"query archive.nc {filters}")[1].splitlines()) == count + 1
    assert len(rows(call(f"query . {filters} --format csv")[1])) == count
    assert (
        len(json.loads(call(f"query . {filters} --format json")[1], parse_constant=pytest.fail))
        == count
    )


def test_query_columns(call):
    found = json.loads(
        call("query . depth=1 noise=0 --columns depth,bound_transfer --format json")[1]
    )
    missed = {f"bound_transfer_{metric}": None for metric in ("training", "l2", "linf", "worst")}
    assert found == [{"depth": 1, **missed, "bound_transfer_mean": pytest.approx(2.015, abs=1e-3)}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("query . depth=9", "These exist: 1, 3, 4"),
        ("query . dataset=wine", "These exist: iris, spiral"),
        ("query . dpth=1", "Did you mean 'depth'"),
        ("query . depth", "as in depth=5"),
        ("query . --columns riks", "Did you mean 'risk'"),
        ("query missing.nc", "No such file"),
        ("plot . samples=12", "6 cases match.*noise: 0, 0.3; depth: 1, 3, 4"),
        ("predict . iris.csv depth=1 noise=0 --crop", "no depth_witness"),
        ("predict . iris.csv depth=1 noise=0", "no columns named 'x1'"),
        ("predict . iris.csv dataset=iris --probabilities", "cross_entropy"),
        ("status missing.yaml", "cannot read the config"),
    ],
)
def test_errors_name_the_cause_and_stay_off_the_output(call, line, cause):
    message, output = call(line)
    assert re.search(cause, message)
    assert not output


@pytest.mark.parametrize("option", ["", "--crop", "--crop-accurate"])
def test_predict_scales_new_rows_whatever_their_column_order(call, folder, option):
    table = rows((folder / "iris.csv").read_text())
    lines = [
        ";".join(reversed(list(row)[:4])).replace(".", ",")
        for row in [table[0], *(row.values() for row in table)]
    ]
    (folder / "new.csv").write_text("\n".join(lines))
    predicted = rows(call(f"predict . new.csv dataset=iris {option}")[1])
    assert [row["row"] for row in predicted[:2]] == ["2", "3"]
    assert (
        sum(new["prediction"] == old["kind"] for new, old in zip(predicted, table, strict=True))
        >= 144
    )


def test_plot_draws_one_case(call, folder):
    written = call("plot . depth=3 noise=0.3 --output drawn")[1].split()
    assert len(written) == 10
    assert all((folder / name).stat().st_size > 5000 for name in written)


def test_a_closed_pipe_is_quiet_and_help_loads_no_heavy_library(folder):
    ran = subprocess.run(
        f"'{BIN}/depthbound' query . --format json | true",
        shell=True,
        cwd=folder,
        capture_output=True,
        check=True,
    )
    assert not ran.stderr
    script = (
        "import sys, depthbound.cli.app; print(*{'numpy', 'pydantic', 'rich'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script]).strip()


def test_a_snapshot_overwrites_no_other_kind_of_file(call, folder):
    (folder / "my.yaml").write_text("sweep: [{}]")
    assert "should end in .nc" in call("snapshot my.yaml iris.csv")[0]
    assert "no case of this study is solved yet" in call("snapshot my.yaml early.nc")[0]
    assert "pending: 1" in call("status my.yaml")[1]


def test_every_command_works_on_an_archive_of_format_one(call, folder):
    shutil.copytree(ROOT / "tests/formats/1/table", folder / "old")
    labels = [row["kind"] for row in rows((folder / "old/trees.csv").read_text())]
    predicted = [row["prediction"] for row in rows(call("predict old old/trees.csv")[1])]
    assert sum(map(str.__eq__, predicted, labels)) >= 14
    assert rows(call("query old head=fixed --format csv")[1])[0]["weight_count"] == "24"
    assert len(call("plot old --output old")[1].split()) == 6


@pytest.fixture
def trees(call, tmp_path, monkeypatch):
    """A folder whose table's class is the product of a number's sign and a category."""
    monkeypatch.chdir(tmp_path)
    size, soil = np.random.default_rng(0).normal(size=300), np.resize(["clay", "sand"], 300)
    kind = np.where((size > 0) == (soil == "clay"), "oak", "NA")
    columns = {"tree no": range(300), "size": size, "soil": soil, "plot": 7, "no": kind}
    pd.DataFrame(columns).to_csv("my: trees.csv.gz", index=False)
    return lambda *options: call(["init", "--table", "my: trees.csv.gz", "--label", "no", *options])


def test_init_writes_its_choices_or_names_the_option_that_it_needs(trees, call, tmp_path):
    assert "use --missing (with '' for none)" in trees()[0]
    assert not list(tmp_path.glob("*.yaml"))
    said = trees("--missing", "")[1]
    table = load_config([tmp_path / "config.yaml"]).tables["my: trees"]
    assert (table.task, table.categories, table.ignore) == (
        "classification",
        ["soil"],
        ["tree no", "plot"],
    )
    assert "Left out: tree no (a row number), plot (constant)." in said
    assert re.search("(?s)Used as categories: soil.*pending: 6", call("status")[1])


def test_predict_takes_the_chosen_net_and_rows_as_they_come(trees, call, tmp_path):
    trees("--missing", "")
    tables = load_config([tmp_path / "config.yaml"]).tables
    archive_of(tmp_path, sweep={"dataset": "my: trees", "depth": [0, 1, 2]}, tables=tables)
    (tmp_path / "new.csv").write_text("Soil,size\nClay,1\nsand,1\npeat,\nsand,-1\n")
    chosen = call("predict . new.csv --probabilities")[1]
    assert chosen == call("predict . new.csv depth=1 --probabilities")[1]
    frame = pd.read_csv(io.StringIO(chosen), na_filter=False)
    assert list(frame) == ["row", "probability NA", "probability oak", "prediction"]
    assert frame["prediction"][[0, 1, 3]].tolist() == ["oak", "NA", "oak"]
    assert frame["probability oak"][[0, 3]].min() > 0.9
    np.testing.assert_allclose(frame.filter(like="probability").sum(axis=1), 1)
