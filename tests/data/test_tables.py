import numpy as np
import pytest
from harness import study, write_sklearn_table

from depthbound import DepthboundError
from depthbound.study.config import TableConfig

CLEAN = "leaf size,mass,kind\n1.5,20,oak\n2.25,-3,élm\n0.5,7,oak\n4,1e2,élm\n"
LINES = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def from_text(text, codec="utf-8", **options):
        (tmp_path / "t.csv").write_bytes(text.encode(codec))
        return TableConfig(**{"path": tmp_path / "t.csv", "label": "kind", **options}).read()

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
        CLEAN.replace("leaf size,mass,kind", " Leaf  Size ,MASS, Kind"),
        "\n".join(f"{i - 1 if i else ''},{line}" for i, line in enumerate(LINES)),
        "\n".join(f"{i or 'Unnamed: 0'},{line}" for i, line in enumerate(LINES)),
        "\n".join(f'"{i}",{line}' if i else line for i, line in enumerate(LINES)),
        "\n".join(
            ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(",")) for line in LINES
        ),
        CLEAN.replace("é", "e\u0301", 1).replace("-", "−"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_table(read, text):
    clean, saved = read(CLEAN, test_share=0), read(text, test_share=0)
    assert (saved.digest, saved.classes) == (clean.digest, ["oak", "élm"])
    np.testing.assert_allclose(
        saved.training.inputs * saved.scaling.scale + saved.scaling.mean,
        [[1.5, 20], [2.25, -3], [0.5, 7], [4, 100]],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-3", ""), "row 3, column 'mass': is empty"),
        ("Title\n\n" + CLEAN.replace("-3", "3 kg"), "row 5, column 'mass': '3 kg' is not a number"),
        (CLEAN.replace("-3", "NaN"), "row 3, column 'mass'"),
        (CLEAN.replace("-3", "1e999"), "row 3, column 'mass'"),
        (CLEAN.replace("7,oak", "7"), "row 4, column 'kind': the label is missing"),
        (CLEAN.replace("7,oak", "7,Oak"), "'Oak' and 'oak' may be one class"),
        (CLEAN.replace("7,oak", "7,oak."), "may be one class"),
        ("note,a,kind\nx,1,p\ny,2,q\n", "column 'note'.*'ignore'"),
        (CLEAN.replace("1.5", "1,5"), "row 2: has more cells"),
        (CLEAN.replace("20", '"1,200"'), "row 2, column 'mass'"),
        ("a\tkind\n1,200\tx\n3\ty\n", "may be a decimal or thousands"),
        (CLEAN.replace("kind", "sort"), "no columns named 'kind'"),
        (CLEAN.replace("leaf size", "Mass"), "2 columns named"),
        (CLEAN.replace("leaf size", "Id"), "looks like a row number"),
        (CLEAN.replace("mass", ""), "column 2 has values but no name"),
        (CLEAN.replace("élm", "oak"), "two or more classes"),
        ("\n".join(LINES[1:]), "no header"),
        (LINES[0], "rows under its header"),
        ("", "no header"),
    ],
)
def test_a_faulty_file_is_refused_by_cause(read, text, message):
    with pytest.raises(DepthboundError, match=message):
        read(text)


def test_options_choose_columns_and_spelling(read):
    with pytest.raises(DepthboundError, match="encoding"):
        read(CLEAN, "cp1252")
    assert read(CLEAN, "cp1252", encoding="cp1252").digest == read(CLEAN).digest
    assert read(CLEAN.replace(",", ":"), separator=":").digest == read(CLEAN).digest
    assert (
        read(CLEAN, features="MASS").features
        == read(CLEAN, ignore="leaf_size").features
        == ["mass"]
    )
    assert read("a\tkind\n1,200\tx\n3\ty\n", decimal=",").scaling.mean == [2.1]


def test_conflicting_rows_are_named(read):
    assert read(CLEAN + "\n1.50,20,élm\n").conflicts == [[2, 7]]


def test_the_split_is_stratified_and_the_scaling_sees_only_training_rows(tmp_path):
    write_sklearn_table(tmp_path / "iris.csv", "iris")
    table = TableConfig(path=tmp_path / "iris.csv", label="kind").read()
    assert np.bincount(table.test.labels).tolist() == [10, 10, 10]
    np.testing.assert_allclose(table.training.inputs.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(table.training.inputs.std(axis=0), 1)


def test_a_constant_column_does_not_divide_by_zero(read):
    assert np.abs(read("a,b,kind\n0.1,1,x\n0.1,2,y\n0.1,3,y\n").training.inputs[:, 0]).max() < 1e-15


def test_ids_follow_the_values_and_not_the_file(tmp_path):
    def ids(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return list(
            study(
                sweep={"dataset": "t"}, tables={"t": {"path": tmp_path / name, "label": "kind"}}
            ).cases
        )

    assert ids("a.csv", CLEAN) == ids("b.tsv", CLEAN.replace(",", "\t").replace("1.5", "1.50"))
    assert ids("a.csv", CLEAN) != ids("a.csv", CLEAN.replace("1.5", "1.6"))
