"""The report in a browser."""

import re
import shutil
from pathlib import Path

import pytest
from harness import NAMES, NO_FIGURES, archive_of, render, study, write_sklearn_table

from depthbound import open_archive, to_frame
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


SMALLEST_POINTS = """() => Math.min(...[...document.querySelectorAll("body *")]
    .filter((each) => each.checkVisibility())
    .filter((each) => [...each.childNodes].some((node) => node.nodeType == 3 && node.data.trim()))
    .map((each) => 0.75 * each.currentCSSZoom * parseFloat(getComputedStyle(each).fontSize)))"""


@pytest.mark.parametrize("output", ["many", "hostile"])
def test_printing_cuts_no_table_and_keeps_to_seven_points(visit, request, output):
    folder = request.getfixturevalue(output)[output == "hostile"]
    tab = visit(folder, {"width": 690, "height": 900})
    headings = tab.locator("#cases thead th").all_text_contents()[1:]
    tab.emulate_media(media="print")
    tab.wait_for_selector("#cases .sheets table")
    assert tab.evaluate(SMALLEST_POINTS) >= 7
    assert list(dict.fromkeys(tab.locator("#cases .sheets th").all_text_contents())) == headings
    for table in tab.locator(".sheets table").all():
        is_wide = table.evaluate("table => !!table.closest('#cases')")
        assert table.bounding_box()["width"] <= (950 if is_wide else 690)
        if is_wide:
            assert table.locator("th").first.inner_text() == "case"
            assert output != "many" or table.locator("tbody tr").count() == 2000


def test_search_says_what_it_understood_and_what_it_did_not(visit, default_study):
    tab, frame = visit(default_study.output), to_frame(open_archive(default_study.output))
    one = "samples == 100 and depth == 10 and noise == 0.2"
    for query, wanted in {
        "samples=100,depth=10,noise=0.2": one,
        "samples = 100, depth: 10; noise 0.2": one,
        "100, 10, 0.2": one,
        "depth=5,10,samples=20,50": "depth in (5, 10) and samples in (20, 50)",
        "20, 50 margin": "samples in (20, 50) and terminal == 'margin'",
        "depth>5": "depth > 5",
        "depth >= 5 and risk<0.01 noise != 0": "depth >= 5 and risk < 0.01 and noise != 0",
        "tanh 0": "noise == 0",
    }.items():
        tab.fill("#cases input", query)
        assert column(tab, "case") == frame.query(wanted)["case"].tolist() != [], query
    for query, said in {
        "100, 10, 0.2": "1 case with samples=100 and depth=10 and noise=0.2",
        "depth=five": "depth takes numbers or ranges, not five.",
        "depth=5 777": "No id, axis or status has the value 777.",
        "terminal>2": "terminal>2 should compare a column of numbers with one number.",
        "depth>": "Type a value after depth>",
    }.items():
        tab.fill("#cases input", query)
        assert tab.inner_text("#cases output") == said


def test_a_bare_value_of_an_axis_that_does_not_vary(visit, many):
    tab = visit(many[0])
    tab.fill("#cases input", "0.2 417")
    assert tab.inner_text("#cases output") == "4 cases with noise=0.2 and seed=417"


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_a_jump_to_a_case_takes_the_focus_along_and_shows_its_bounds(
    visit, default_study, viewport
):
    tab = visit(default_study.output, viewport)
    tab.locator(".link").first.press("Enter")
    card = tab.locator(".card:focus")
    assert tab.locator(".link").first.inner_text() in card.inner_text()
    entry = card.locator(".results div", has_text="certified bound (mean)").locator("strong")
    assert [entry.inner_text()] == column(tab, "certified bound (mean)")
    assert entry.bounding_box()["x"] + entry.bounding_box()["width"] <= viewport["width"]


@pytest.mark.parametrize("viewport", [{"width": 1100, "height": 800}, PHONE])
def test_the_focus_never_hides_under_pinned_columns(visit, default_study, viewport):
    tab = visit(default_study.output, viewport)
    tab.locator("#cases th button").last.focus()
    for _ in range(14):
        tab.keyboard.press("Shift+Tab")
        assert tab.evaluate("""() => [...document.activeElement.getClientRects()].every(
            ({ x, y, height }) =>
                document.elementFromPoint(x + 2, y + height / 2) === document.activeElement)""")


def test_a_phone_sorts_by_the_identifying_columns(visit, default_study):
    tab = visit(default_study.output, PHONE)
    tab.select_option("#cases select", label="samples ▼")
    sizes = list(map(int, column(tab, "samples")))
    assert sizes == sorted(sizes, reverse=True) and sizes[0] == 500


def test_an_enlarged_figure_is_whole_or_pans_and_the_page_stays(visit, default_study):
    tab = visit(default_study.output)
    tab.locator(".enlarge").nth(2).click()
    box = tab.locator("dialog img").bounding_box()
    assert box["y"] >= 0 and box["y"] + box["height"] <= DESKTOP["height"]
    tab.set_viewport_size(PHONE | {"height": 300})
    top = tab.evaluate("scrollY")
    for key in ["ArrowRight", *["ArrowDown"] * 30]:
        tab.keyboard.press(key)
    tab.wait_for_function("() => document.querySelector('.pane').scrollTop > 0")
    tab.wait_for_timeout(300)  # until the scrolling has ended
    assert tab.evaluate("scrollY") == top
    tab.keyboard.press("Escape")
    tab.locator(".enlarge").nth(1).click()
    assert tab.locator(".pane").evaluate("pane => pane.scrollLeft + pane.scrollTop") == 0


def test_reloading_after_a_run_that_adds_a_table(visit, many, hostile, tmp_path):
    shutil.copy(many[0] / "report.html", tmp_path)
    tab = visit(tmp_path)
    tab.fill("#cases input", "depth=2")
    sort_by(tab, "certified bound (mean)")
    shutil.copy(hostile[1] / "report.html", tmp_path)
    tab.reload()
    assert set(column(tab, "depth")) == {"2"}
    tab.fill("#cases input", "spiral")
    sort_by(tab, "seed")
    assert column(tab, "seed") == sorted("012" * 4)


@pytest.mark.slow
def test_search_sorting_and_a_figure_in_firefox(default_study, require):
    require(driver := shutil.which("geckodriver"), "Firefox and geckodriver")
    from selenium import webdriver
    from selenium.webdriver import Keys

    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = str(Path(shutil.which("firefox")).resolve())
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as firefox:

        def every(selector):
            return firefox.find_elements("css selector", selector)

        firefox.set_window_size(1400, 900)
        firefox.get((default_study.output / "report.html").as_uri())
        every("#cases input")[0].send_keys("depth>5,noise=0.2")
        assert every("#cases output")[0].text == "6 cases with depth>5 and noise=0.2"
        for _ in range(2):
            every("#cases [title='Sort by samples']")[0].click()
        sizes = [cell.text for cell in every("#cases td:nth-child(4)")]
        assert sizes == ["500", "300", "250", "100", "50", "20"]
        every(".enlarge")[1].click()
        top = firefox.execute_script("return scrollY")
        firefox.switch_to.active_element.send_keys(Keys.PAGE_DOWN)
        height = every("dialog img")[0].rect["height"]
        assert 500 < height <= firefox.execute_script("return innerHeight")
        assert firefox.execute_script("return scrollY") == top
        every("dialog button")[0].click()
        assert not every("dialog[open]")


def test_the_first_screens_ratios_link_to_their_table_and_the_papers_rows_are_named(
    visit, default_study
):
    tab = visit(default_study.output)
    target = tab.locator(".context a").get_attribute("href")
    assert "exponential bound ÷ depth that suffices" in tab.inner_text(target)
    assert tab.locator("#paper td:nth-child(2)").all_text_contents() == ["1"] * 10 + ["2"] * 10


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
