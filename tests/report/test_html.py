import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from context_rot.report.html.chart import Series, line_chart
from tests.report.formats import html
from tests.support import reports


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report from disk. Any request, dialog or console message fails the test."""
    trouble, pages = [], []

    def open_page(report, **options):
        path = tmp_path / f"{len(pages)}.html"
        path.write_text(html(report), "utf-8")
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(str(what)))
        page.goto(path.as_uri())
        return page

    open_page.trouble = trouble
    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def test_a_regression_shows_every_part_on_a_phone_and_in_the_dark(visit):
    page = visit(reports.regressed(), viewport={"width": 360, "height": 700})
    assert "recall fell from 90% to 36%" in page.inner_text("h1")
    assert set(page.locator("figcaption").all_text_contents()) >= {
        "Recall",
        "Adherence",
        "Rules kept, by length",
        "Kinds of probe",
        "Cost per right answer",
        "Effective context",
    }
    assert page.locator(".chart").first.locator(".band").count() == 2
    assert page.locator(".heat .h5").all_inner_texts() == ["0%"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light


@pytest.mark.parametrize(
    ("kind", "words", "charts"),
    [("pass", "Passed", 5), ("first_run", "context-rot baseline", 5), ("error", "HTTP 401", 0)],
)
def test_other_verdicts_show_what_there_is(visit, kind, words, charts):
    page = visit(reports.EVERY_KIND[kind]())
    assert words in page.inner_text("header")
    assert page.locator(".chart").count() == charts
    assert "None" not in page.inner_text("main")


def test_cases_are_paged_filtered_and_show_both_replies(visit):
    page = visit(reports.report("regressed", {"a": reports.regressed_suite(cases=200)}))
    rows = page.locator(".case:visible")
    assert (rows.count(), page.inner_text("output")) == (25, "25 of 200")
    page.click("text=Show more")
    assert rows.count() == 125
    page.select_option("[name=length]", label="32k")
    assert page.inner_text("output") == "25 of 50"
    page.fill("input", "SORRY 4002")
    assert rows.count() == 1
    assert not page.is_visible("text=Show more")
    rows.locator("summary").click()
    base, head = rows.locator("blockquote").all_inner_texts()
    assert (base, head[:9]) == ("Your locker code is 4002.", "I'm sorry")
    page.select_option("[name=change]", "passing")
    assert page.inner_text("output") == "No case matches"


def test_without_scripts_every_case_is_listed(visit):
    page = visit(reports.regressed(), java_script_enabled=False)
    assert page.locator(".case:visible").count() == 40
    assert not page.is_visible("input")


def test_every_string_stays_text(visit):
    def elements(page):
        return page.evaluate(
            """[...document.querySelectorAll(':not(code)')]
               .map(e => [e.tagName, ...e.getAttributeNames()].join())"""
        )

    text = f'"\' onclick="alert(1)" {reports.HOSTILE}'
    page = visit(reports.with_text(reports.mixed(), text), viewport={"width": 360, "height": 700})
    assert elements(page) == elements(visit(reports.with_text(reports.mixed(), "x")))
    assert "</script><script>alert(1)</script>" in page.locator("blockquote").first.text_content()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_policy_stops_a_script_that_got_in(visit):
    page = visit(replace(reports.passing(), suites={}))
    page.evaluate(
        """const script = document.createElement('script');
           script.textContent = 'document.title = "ran"';
           document.body.append(script)"""
    )
    assert page.title() == "context-rot: pass"
    assert "Content Security Policy" in visit.trouble.pop()


def test_a_chart_leaves_a_gap_where_nothing_was_measured():
    series = [Series("a<b", [1.0, 0.5, None, 0.0]), Series("unmeasured", [None] * 4)]
    chart = ElementTree.fromstring(line_chart("t", list("wxyz"), series, axis="x"))
    line = chart.find("svg/g/path[@class='line']").get("d")
    assert (line.count("M"), line.count("L")) == (2, 1)
    assert [hint.text for hint in chart.iter("title")][1] == "a<b at x: 50%"
    assert len(chart.find("ul")) == 1
    assert line_chart("t", list("wxyz"), series[1:], axis="x") == ""


@pytest.mark.parametrize(
    ("highest", "ticks"), [(0, "0 1"), (0.0031, "0 0.001 0.002 0.003 0.004"), (8, "0 2 4 6 8")]
)
def test_a_chart_of_amounts_has_round_ticks(highest, ticks):
    chart = line_chart("t", ["a"], [Series("s", [highest])], axis="x", show="{:g}".format)
    found = ElementTree.fromstring(chart).findall("svg/text[@class='y']")
    assert " ".join(text.text for text in found) == ticks
