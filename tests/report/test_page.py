"""The report in a browser."""

import re
import shutil

import pytest
from harness import NAMES, NO_FIGURES, archive_of, render, study, write_sklearn_table

from depthbound import to_frame
from depthbound.cluster.worker import solve_case
from depthbound.report import page, sections

DESKTOP, PHONE = {"width": 1400, "height": 800}, {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser(require):
    from playwright.sync_api import sync_playwright

    require(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens an output's report, which must make no complaint and no request."""
    faults, tabs = [], []

    def opened(output, viewport=DESKTOP, **options):
        tabs.append(tab := browser.new_page(viewport=viewport, **options))
        tab.set_default_timeout(10_000)
        address = (output / "report.html").as_uri()
        tab.on("console", faults.append)
        tab.on("pageerror", faults.append)
        tab.on("request", lambda r: r.url.startswith(("data:", address)) or faults.append(r.url))
        tab.goto(address)
        return tab

    yield opened
    for tab in tabs:
        tab.close()
    assert not faults


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """2,000 cases over seeds, which share four nets."""
    folder = tmp_path_factory.mktemp("many")
    sweep = {"samples": 6, "noise": 0.2, "depth": [1, 3], "q": [0.01, 0.0123456]}
    settings = {"sweep": sweep | {"seed": {"from": 0, "to": 499}}, **NO_FIGURES}
    nets = {(c.depth, c.q): solve_case(c, {}) for c in study(sweep=sweep).cases.values()}
    records = [nets[c.depth, c.q]._replace(case=c) for c in study(**settings).cases.values()]
    render(archive := archive_of(folder, records, **settings), folder)
    return folder, archive


def place(tab, heading):
    return tab.locator("#cases thead th").all_text_contents().index(heading) + 1


def column(tab, heading):
    return tab.locator(f"#cases td:nth-child({place(tab, heading)})").all_text_contents()


def sort_by(tab, heading):
    tab.click(f"#cases thead th:nth-child({place(tab, heading)}) button")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_names_stay_text_and_the_page_fits_the_screen(visit, hostile, viewport):
    tab = visit(hostile[1], viewport)
    assert all(name in tab.text_content(".answer") for name in NAMES)
    assert set(column(tab, "dataset")) == {*NAMES, "spiral"}
    assert tab.locator("b").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    assert tab.evaluate("[...document.images].filter(image => image.naturalWidth).length") > 5


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_first_screen_has_the_answer_and_its_figure(visit, default_study, viewport):
    tab = visit(default_study.output, viewport)
    assert "needs exactly 2 layers" in tab.inner_text(".verdicts")
    assert re.search(r"tightest asks for 2\.\d to \d\.\d times", tab.inner_text(".context"))
    for part in [".answer img", *[".context"] * (viewport is DESKTOP)]:
        box = tab.locator(part).bounding_box()
        assert box["y"] + box["height"] < viewport["height"]
    terms = tab.locator("dt").all_text_contents()
    assert len(terms) == len(set(terms)) and {"transfer bound", "(linf)", "risk"} <= set(terms)


def test_any_case_is_found_by_its_id_or_its_values(visit, many):
    tab, frame = visit(many[0]), to_frame(many[1])
    last = frame["case"].iloc[-1]
    for query, wanted in {
        last: f"case == '{last}'",
        f" {last[:9].upper()} ": f"case == '{last}'",
        "seed=499 depth = 3": "seed == 499 and depth == 3",
        "spiral 417": "seed == 417",
        "noise=0.2 q=0.0123456 seed=7, 9": "q > 0.011 and seed in (7, 9)",
        "q=1e-2 seed=490..": "q == 0.01 and seed >= 490",
        "seed=..30 depth_witness=2..3": "seed <= 30 and 2 <= depth_witness <= 3",
        "noise=0.3": "noise == 0.3",
    }.items():
        tab.fill("#cases input", query)
        assert column(tab, "case") == frame.query(wanted)["case"].tolist(), query
    tab.fill("#cases input", "sede=1")
    assert "There is no column sede" in tab.inner_text("#cases output")
    tab.fill("#cases input", "depth=3")
    assert "The first 100 of 1,000 rows" in tab.inner_text("#cases .extent")
    tab.click("#cases .more")
    assert len(column(tab, "case")) == 500


def test_missing_values_sort_last_both_ways(visit, default_study):
    tab = visit(default_study.output)
    for is_descending in (False, True):
        sort_by(tab, "transfer bound (l2)")
        texts = column(tab, "transfer bound (l2)")
        present = texts.index("not reached")
        assert present and set(texts[present:]) == {"not reached"}
        values = list(map(float, texts[:present]))
        assert values == sorted(values, reverse=is_descending)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_a_case_stays_named_beside_its_last_result(visit, default_study, viewport):
    tab = visit(default_study.output, viewport)
    tab.fill("#cases input", "samples=250 depth=10 noise=0.2")
    seen = tab.evaluate("""() => {
        const box = document.querySelector("#cases .scroll");
        box.scrollIntoView();
        box.scrollLeft = 1e6;
        return [...box.querySelector("tbody tr").cells].filter((cell) => {
            const { x, y, width, height } = cell.getBoundingClientRect();
            return width && document.elementFromPoint(x + width / 2, y + height / 2) === cell;
        }).map((cell) => cell.textContent);
    }""")
    assert {*column(tab, "case"), "250", "10", "0.2"} <= set(re.split("[ =]", " ".join(seen)))
    assert seen[-1:] == column(tab, "certified bound (mean)")


def test_back_keeps_the_controls_and_the_rows_in_step(visit, default_study):
    tab = visit(default_study.output)
    tab.fill("#cases input", "depth=10")
    sort_by(tab, "objective")
    rows, link = column(tab, "case"), tab.locator(".link").first
    link.click()
    assert column(tab, "case") == [link.inner_text()]
    tab.go_back()
    for _ in ("within the page", "from another"):
        tab.wait_for_function("() => document.querySelector('#cases input').value == 'depth=10'")
        assert column(tab, "case") == rows
        assert tab.locator("#cases [aria-sort=ascending]").inner_text() == "objective"
        tab.goto("about:blank")
        tab.go_back()


def test_a_figure_enlarges_on_a_phone_and_the_page_follows_dark_mode(visit, default_study):
    tab = visit(default_study.output, PHONE, color_scheme="dark")
    background = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", background))) < 50
    tab.click(".answer img")
    assert tab.locator("dialog img").bounding_box()["width"] > 2 * PHONE["width"]
    tab.click("dialog button")
    assert not tab.locator("dialog").is_visible()


def test_printing_cuts_no_table(visit, many):
    tab = visit(many[0], {"width": 700, "height": 900})
    tab.emulate_media(media="print")
    tab.wait_for_function("() => document.querySelectorAll('#cases tbody tr').length == 2000")
    for table in tab.locator("table").all():
        is_wide = table.evaluate("table => !!table.closest('#cases')")
        assert table.bounding_box()["width"] <= (960 if is_wide else 700)
        assert table.evaluate("table => getComputedStyle(table.parentNode).overflow") == "visible"


def test_a_page_that_leaves_columns_out_names_the_query(many, tmp_path, monkeypatch):
    monkeypatch.setattr(sections, "ALL_BOUNDS_UP_TO", 1000)
    page.write_report(many[1], many[0] / "figures", tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    assert "depthbound query OUTPUT case=ID" in text and many[1]["case"].values[-1] in text


@pytest.mark.parametrize("head", ["fixed", "learned"])
def test_a_tables_report_leaves_out_what_does_not_apply(visit, tmp_path, head):
    write_sklearn_table(tmp_path / "iris.csv", "iris")
    sweep = {"dataset": "iris", "head": head, "depth": [2, 3]}
    tables = {"iris": {"path": tmp_path / "iris.csv", "label": "kind"}}
    render(archive_of(tmp_path, sweep=sweep, tables=tables, **NO_FIGURES), tmp_path)
    text = visit(tmp_path).inner_text("body")
    assert all(word in text for word in ("petal width (cm)", "virginica", "accuracy"))
    assert not re.search("zero risk|depth floor|suffices|certified", text)
