import csv
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from depthbound import DepthboundError, limits
from depthbound.data.reading.compression import contents_of
from depthbound.data.reading.screening import Kind
from depthbound.study.config import TableConfig

CLEAN = "leaf size,mass,kind\n1.5,20,oak\n2.25,-3,élm\n0.5,7,oak\n4,1e2,élm\n"
LINES = CLEAN.splitlines()
VALUES = [[1.5, 20], [2.25, -3], [0.5, 7], [4, 100]]


def trees(rows=30, **columns):
    random = np.random.default_rng(0)
    numbers = {
        "length": random.normal(10, 1, rows).round(2),
        "mass": random.integers(700, 990, rows),
    }
    return pd.DataFrame(numbers | {"kind": np.resize(["oak", "ash"], rows)} | columns)


@pytest.fixture
def read(tmp_path):
    def from_text(text, codec="utf-8", name="t.csv", **options):
        text = text if isinstance(text, str) else text.to_csv(index=False)
        (tmp_path / name).write_bytes(text.encode(codec))
        return TableConfig(**{"path": tmp_path / name, "label": "kind", **options}).read()

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        "Trees, by kind; 2026\nkind,,\n\n" + CLEAN,
        "label,kind\n" + CLEAN,
        "size,size,class\n" + CLEAN,
        CLEAN + "Source: a made-up survey\n",
        CLEAN + "3,3,\n",
        CLEAN.replace("leaf size,mass,kind", " Leaf  Size ,MASS, Kind"),
        CLEAN.replace("leaf size,mass", "2019,2020"),
        "\n".join(f"{i - 1 if i else ''},{line}" for i, line in enumerate(LINES)),
        "\n".join(f"{i or 'Unnamed: 0'},{line}" for i, line in enumerate(LINES)),
        "\n".join(f"{i or 'Id'},{line}" for i, line in enumerate(LINES)),
        "\n".join(f'"{i}",{line}' if i else line for i, line in enumerate(LINES)),
        "\n".join(
            ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(",")) for line in LINES
        ),
        CLEAN.replace("é", "e\u0301", 1).replace("-", "−"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_table(read, text):
    table = read(text)
    assert table.values.tolist() == VALUES
    assert (table.classes.tolist(), table.labels.tolist()) == (["oak", "élm"], [0, 1, 0, 1])


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "csv.xz", "zip", "xlsx", "parquet"])
def test_every_format_gives_the_same_table(read, tmp_path, suffix):
    frame = trees(soil=np.resize(["clay", None, "sand"], 30), wet=np.resize([True, False], 30))
    frame.loc[3, "length"], frame["seen"] = np.nan, pd.date_range("2026-01-01", periods=30)
    path = tmp_path / f"t.{suffix}"
    {"xlsx": frame.to_excel, "parquet": frame.to_parquet}.get(suffix, frame.to_csv)(path)
    table, plain = TableConfig(path=path, label="kind").read(), read(frame)
    np.testing.assert_array_equal(table.values, plain.values)
    assert table.categories == {"soil": {"clay": 0, "sand": 1}} and table.values[
        :2, 3
    ].tolist() == [1, 0]
    assert table.values[0, -1] == 20_454 and table.time == "seen"
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(DepthboundError, match="cannot read"):
        TableConfig(path=path, label="kind").read()


def test_a_workbook_is_read_from_the_sheet_with_the_label(tmp_path):
    def write(**sheets):
        with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
            for name, frame in sheets.items():
                frame.to_excel(workbook, sheet_name=name, startrow=2, startcol=1, index=False)
        return {"path": tmp_path / "t.xlsx", "label": "kind"}

    assert TableConfig(**write(notes=pd.DataFrame({"a": [1]}), data=trees())).read().lines[0] == 4
    with pytest.raises(DepthboundError, match=r"'sheet' to one of \['old', 'new'\]"):
        TableConfig(**write(old=trees(12), new=trees())).read()
    assert len(TableConfig(**write(old=trees(12), new=trees()), sheet="new").read().values) == 30


def with_last_row(frame, **cells):
    return pd.concat([frame, pd.DataFrame([cells])])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\n" + CLEAN.replace("-3", "3 kg"), "row 5, column 'mass': '3 kg' is not a number"),
        (CLEAN.replace("-3", "inf"), "row 3, column 'mass'"),
        (CLEAN.replace("-3", "1e999"), "row 3, column 'mass'.*too large"),
        (CLEAN.replace("7,oak", "oak"), "row 4: has fewer cells than the header's 3"),
        (CLEAN.replace("1.5", "1,5"), "row 2: has more cells"),
        (CLEAN.replace("7,oak", "7,Oak"), "'Oak' and 'oak' may be one class"),
        (CLEAN.replace("7,oak", "7,oak."), "may be one class"),
        (CLEAN.replace("20", '"1,20"'), "row 2, column 'mass'"),
        ("a\tkind\n1,200\tx\n3\ty\n", "may be a decimal or thousands"),
        ("a\tkind\n1.203\tx\n916\ty\n", "may be a decimal or thousands"),
        ("a;kind\n1,203;x\n916;y\n", "may be a decimal or thousands"),
        (trees(mass=[f"{i},{i + 10}.5" for i in range(1, 31)]), r"row 2, column 'mass' \(and 29"),
        (trees(mass=[f"{'$€'[i % 2]}{i}" for i in range(30)]), r"'\$0' is not a number"),
        (trees(mass=[f"{i}{'%' * (i % 2)}" for i in range(30)]), "'1%' is not a number"),
        ("soil,kind\nResponse,Response\n" + 15 * "clay,oak\nsand,ash\n", "row 2: .* second header"),
        (
            with_last_row(trees(), length="Source: us", mass="2026 a", kind="see p. 3"),
            "row 32: .* a note",
        ),
        (CLEAN.replace("oak", "o" * 140_000, 1), "line 2: .* limit of 131,072 characters"),
        (trees(mass=[f"{i % 15} kg" for i in range(30)]), "'0 kg' is not a number"),
        (CLEAN.replace("kind", "sort"), "no columns named 'kind'"),
        (CLEAN.replace("leaf size", "mass"), "2 columns named"),
        (CLEAN.replace("mass", ""), "column 2 has values but no name"),
        (CLEAN.replace("élm", "oak"), "two or more classes"),
        (CLEAN.replace("élm", "NA"), "'NA'.*'missing: \\[\\]'"),
        (trees(kind=["EU", "AS"] * 14 + ["NA", "EU"]), "'NA', the label of 1 rows"),
        (CLEAN + CLEAN, "row 6: repeats the header"),
        (CLEAN.replace("7,oak", '7,"oak'), "line 4: a quote opens here"),
        (CLEAN.replace("20,oak", '20,"oak').replace("7,oak", '7,oak"'), "line 2: a quote opens"),
        (with_last_row(trees(), length=10.1, mass=850, kind="Average"), "row 32: .* totals"),
        (
            with_last_row(trees(), **trees().sum(numeric_only=True), kind="Alle"),
            "row 32: .* totals",
        ),
        ("\n".join(LINES[1:]), "no header"),
        (LINES[0], "rows under its header"),
        ("", "no header"),
        ("@relation trees\n@attribute kind {a,b}\n@data\na\n", "ARFF"),
    ],
)
def test_a_faulty_file_is_refused_by_cause(read, text, message):
    with pytest.raises(DepthboundError, match=message):
        read(text)


@pytest.mark.parametrize("label", ["oak", "élm", "1.5"])
@pytest.mark.parametrize("text", ["\n".join(LINES[1:]), "red,oak\nblue,élm\nred,élm\nblue,oak\n"])
def test_a_row_of_data_never_becomes_the_header(read, text, label):
    with pytest.raises(DepthboundError, match=r"no header\. Add a first row"):
        read(text, label=label)


def test_a_class_may_have_the_name_of_its_column(read):
    table = read(trees(kind=np.resize(["ham", "kind"], 30)).to_csv())
    assert (table.features, len(table.values)) == (["length", "mass"], 30)


def test_a_footnote_under_the_labels_is_no_class(read):
    table = read(trees()[["kind", "mass"]].to_csv(index=False) + "Source: a survey,\n```\n")
    assert (table.classes.tolist(), table.unlabelled) == (["oak", "ash"], 2)


def test_all_problems_are_named_at_once(read):
    with pytest.raises(DepthboundError, match=r"(?s)3 problems.*'1 m'.*'x'.*'Oak'"):
        read(CLEAN.replace("1.5", "1 m").replace("-3", "x").replace("7,oak", "7,Oak"))


def test_other_formats_and_sizes_are_refused_by_name(read, monkeypatch):
    with pytest.raises(DepthboundError, match="JSON format"):
        read("[]", name="t.json")
    monkeypatch.setattr(limits, "FEATURES", 1)
    with pytest.raises(DepthboundError, match="should be 1 to 1, not 2"):
        read(CLEAN)
    monkeypatch.setattr(limits, "TABLE_BYTES", 20)
    with pytest.raises(DepthboundError, match="limit of 20 bytes"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (range(1, 31), "a row number"),
        (range(9000, 8970, -1), "a row number"),
        (np.random.default_rng(0).permutation(30), "a row number"),
        ([f"tree-{i}" for i in range(30)], "different text in most rows"),
        ([f"{i % 9 + 1}.03.2026" for i in range(30)], Kind.UNREAD_DATES),
        ([""] * 30, "empty"),
    ],
)
def test_some_columns_are_no_features(read, column, reason):
    table = read(trees(extra=column))
    assert (table.features, table.left_out) == (["length", "mass"], {"extra": reason})


def test_options_choose_columns_and_spelling(read):
    with pytest.raises(DepthboundError, match="encoding"):
        read(CLEAN, "cp1252")
    assert read(CLEAN, "cp1252", encoding="cp1252").classes.tolist() == ["oak", "élm"]
    assert read(CLEAN.replace(",", ":"), separator=":").values.tolist() == VALUES
    assert (
        read(CLEAN, features="MASS").features
        == read(CLEAN, ignore="leaf_size").features
        == ["mass"]
    )
    assert read(CLEAN.replace("leaf size", "Mass")).features == ["Mass", "mass"]
    assert read("a\tkind\n1,200\tx\n3\ty\n", decimal=",").values.tolist() == [[1.2], [3]]
    assert read(trees(extra=range(30)), features="extra").features == ["extra"]
    assert read(CLEAN, categories="mass").categories["mass"] == {"20": 0, "-3": 1, "7": 2, "1e2": 3}
    assert read(CLEAN.replace("élm", "NA"), missing=[]).classes.tolist() == ["oak", "NA"]
    assert np.isnan(read(CLEAN, missing=-3).values[1, 1])


def test_text_missing_values_and_rows_without_a_label(read):
    table = read("soil,size,kind\nClay,1,a\nsand,NA,b\n,3,a\nclay. ,?,b\nloam,5,\n")
    np.testing.assert_array_equal(table.values, [[0, 1], [1, np.nan], [np.nan, 3], [0, np.nan]])
    assert (table.categories, table.unlabelled) == ({"soil": {"Clay": 0, "sand": 1, "clay.": 0}}, 1)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (np.resize([0.5, 1.5], 300), 2),
        (np.resize(range(26), 300), 26),
        (np.linspace(0, 1, 300), 0),
        (np.random.default_rng(0).poisson(40, 300), 0),
    ],
)
def test_the_task_follows_from_the_labels_unless_it_is_given(read, labels, classes):
    assert len(read(trees(300, kind=labels)).classes) == classes
    np.testing.assert_array_equal(read(trees(300, kind=labels), task="regression").labels, labels)


WORDS = ["kind", "size", "mass", "oak", "a,b", "x;y", 'say "so"', "t|u"]


@st.composite
def files(draw):
    """A table whose names, labels and cells share their words, and one way to save it."""
    rows, names = draw(st.integers(4, 9)), draw(st.permutations(WORDS))[: draw(st.integers(2, 4))]
    numbers = st.integers(-2000, 2000) | st.integers(-(10**7), 10**7).map(lambda n: n / 1000)
    words, label = st.sampled_from(WORDS), draw(st.sampled_from(names))
    kinds = {name: words if name == label or draw(st.booleans()) else numbers for name in names}
    table = {
        name: draw(st.lists(kind, min_size=rows, max_size=rows)) for name, kind in kinds.items()
    }
    decimal, index = draw(st.sampled_from(".,")), draw(st.sampled_from([None, [], [""]]))
    lines = [
        [cell if isinstance(cell, str) else str(cell).replace(".", decimal) for cell in row]
        for row in [names, *zip(*table.values())]
    ]
    if index is not None:  # as R or pandas writes one
        lines = [([str(i)] if i else index) + line for i, line in enumerate(lines)]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t|")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r", "\n\n"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows([[title] for title in draw(st.lists(words, max_size=2))] + lines)
    return table, label, draw(st.sampled_from(["", "\ufeff"])) + text.getvalue()


@pytest.mark.slow
def test_a_random_file_gives_its_own_rows_back_or_is_refused(read):
    outcomes = []

    @settings(max_examples=400, suppress_health_check=list(HealthCheck))
    @given(files())
    def check(file):
        written, label, text = file
        try:
            table = read(text, label=label)
        except DepthboundError as error:
            assert re.search("header|decimal or thousands|two or more classes", str(error))
            return outcomes.append(len(set(written[label])) == 1)  # which has to be refused
        found = {label: [table.classes[i] for i in table.labels]}
        for name, column in zip(table.features, table.values.T):
            known = list(table.categories.get(name, {}))
            found[name] = [known[int(i)] for i in column] if known else column.tolist()
        assert found == written
        return outcomes.append(True)

    check()
    assert np.mean(outcomes) > 0.78


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip", "tar", "tar.gz", "zst"])
def test_a_compressed_file_has_the_contents_of_a_plain_one(tmp_path, suffix):
    frame, path = pd.DataFrame({"a": [1, 2]}), tmp_path / f"t.csv.{suffix}"
    if suffix == "zst":
        path.write_bytes(pyarrow.compress(frame.to_csv().encode(), "zstd", asbytes=True))
    else:
        frame.to_csv(path)
    assert contents_of(path) == frame.to_csv().encode()


@pytest.mark.parametrize(
    ("spelling", "factor"),
    [("{:,.2f}", 1), ("${:,.0f}", 1), ("{:,.1f} €", 1), ("{}%", 0.01), ("{:_}", 1), ("{:,}", 1)],
)
def test_thousands_marks_currencies_and_percentages_are_numbers(read, spelling, factor):
    masses = np.random.default_rng(0).integers(-5000, 9000, 30)
    table = read(
        trees(mass=[spelling.format(each).replace("_", "\u202f") for each in masses]), label="mass"
    )
    np.testing.assert_allclose(table.labels, factor * masses)


def test_a_german_file_with_thousands(read):
    assert read("a;b;kind\n1.200,5;3.000;x\n7;2;y\n").values.tolist() == [[1200.5, 3000], [7, 2]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('"leaf size" mass  kind\n' + "\n".join(LINES[1:]).replace(",", "  "), {}),
        (LINES[0] + ",spare\n" + LINES[1] + ",\n" + "\n".join(LINES[2:]), {}),
        (
            "\n".join(f"{line},note,note" for line in LINES)
            .replace("k,note,note", "k,1,2")
            .replace("m,note,note", "m,3,4"),
            {"ignore": "note"},
        ),
    ],
)
def test_spaces_an_empty_last_column_and_ignored_twins(read, text, options):
    assert read(text, **options).values.tolist() == VALUES


def test_a_dose_is_no_row_number_and_two_common_classes_are_no_slip(read):
    table = read(trees(dose=range(10, 160, 5), kind=np.resize(["hid", "hId", "had"], 30)))
    assert "dose" in table.features and len(table.classes) == 3 and not table.doubts
    assert "may number the rows" in read(trees(extra=np.arange(30) ** 2)).doubts[0]


def test_codes_keep_their_identity(read, tmp_path):
    frame = trees(lot=np.resize(["01", "001", "1"], 30), version=np.resize(["1.1", "1.10"], 30))
    table = read(frame, categories="version")
    assert [len(set(each.values())) for each in table.categories.values()] == [3, 2]
    (folder := tmp_path / "parts").mkdir()
    trees(postal=pd.Categorical(np.resize([10115, 80331], 30))).to_parquet(
        folder / "part-0.parquet"
    )
    assert list(TableConfig(path=folder, label="kind").read().categories) == ["postal"]


def test_merged_cells_and_errors_in_a_workbook_and_a_stray_cell(tmp_path):
    book = openpyxl.Workbook()
    for row in [["soil", "mass", "kind"], ["clay", 1, "a"], [None, "#REF!", "b"], ["sand", 3, "a"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active["Z1048576"].number_format = "0%"  # no value, and so no harm
    book.save(tmp_path / "t.xlsx")
    table = TableConfig(path=tmp_path / "t.xlsx", label="kind").read()
    np.testing.assert_equal(table.values, [[0, 1], [0, np.nan], [1, 3]])
    assert table.errors == {"mass": 1}
    book.active["Z1048576"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(DepthboundError, match="up to Z1048576 are nearly all empty"):
        TableConfig(path=tmp_path / "t.xlsx", label="kind").read()


def test_a_parquet_file_past_the_limit_is_not_expanded(tmp_path, monkeypatch):
    pd.DataFrame({"kind": np.zeros(limits.SAMPLES + 1, "i1")}).to_parquet(tmp_path / "t.parquet")
    monkeypatch.delattr("pyarrow.parquet.ParquetDataset.read")
    with pytest.raises(DepthboundError, match="1,000,000 rows"):
        TableConfig(path=tmp_path / "t.parquet", label="kind").read()
