"""The HTML report, in a real browser."""

import shlex
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright
from support import CHROMIUM, ROOT, cli, needs_chromium

from tosa_conformance.verifier.reports import html
from tosa_conformance.verifier.reports.jsonl import read_report

pytestmark = needs_chromium
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 700}
BACKENDS = "rank_5_slice", "nasty", "wrong_last_column"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name in BACKENDS:
        backend = f"{ROOT}/tests/faulty.py:{name}"
        words = "slice/ranks", "abs/ranks/*rank=4*", "--backend", backend, "--partial"
        cli("verify", *words, "--report", folder / name, "-j1", code=1)
    return {name: read_report(folder / name) for name in BACKENDS}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    errors = []

    def open_page(*reports, address="", **options):
        path = tmp_path / "report.html"
        path.write_text(html.render(reports), encoding="utf-8")
        context = browser.new_context(**{"viewport": DESKTOP} | options)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("dialog", errors.append)
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not errors


def opened(page):
    return page.locator("details[open] summary code")


def test_the_address_holds_the_place_and_back_undoes_a_step(visit, reports):
    page = visit(reports["rank_5_slice"])
    title = page.title()
    page.fill("#search", "abs/")
    page.get_by_role("link", name="SLICE: wrong").click()
    expect(page.locator("#count")).to_contain_text("60 of")
    expect(page.locator("#search")).to_have_value("")
    page.click("#more")
    last = page.locator("summary code").last
    chosen = last.inner_text()
    last.click()
    assert chosen in page.title() != title
    expect(
        opened(visit(reports["rank_5_slice"], address=f"#{page.url.partition('#')[2]}"))
    ).to_have_text(chosen)
    page.reload()
    expect(opened(page)).to_have_text(chosen)
    expect(opened(page)).to_be_in_viewport()
    page.go_back()
    expect(opened(page)).not_to_have_text(chosen)
    page.go_back()
    expect(page.locator("#search")).to_have_value("abs/")
    expect(page.locator("summary").first).to_contain_text("abs/")


def test_a_few_keys_copy_a_command_that_runs(visit, reports):
    page = visit(reports["rank_5_slice"])
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("summary").first).to_be_focused()
    for key in "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text("Copied")
    words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert "1 case: 1 wrong" in cli(*words[1:], code=1)


def test_the_grid_is_one_tab_stop_and_its_cells_count_every_state(visit, reports):
    page = visit(reports["wrong_last_column"])
    assert page.locator("#grid a:not([tabindex])").count() == 1
    page.locator("#grid a").first.focus()
    for key in "ArrowDown", "ArrowRight":
        page.keyboard.press(key)
    assert page.locator(":focus").get_attribute("aria-label").startswith("SLICE bool")
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_contain_text("cases in SLICE bool")
    cell = page.get_by_role("link", name="SLICE i8")
    assert cell.locator(".chip").all_inner_texts() == ["3", "3", "12"]
    assert "3 unsupported or not judged, 12 passed" in cell.get_attribute("aria-label")


def test_the_picture_marks_the_wrong_elements_and_no_others(visit, reports):
    page = visit(reports["wrong_last_column"], address="#op=ABS&type=f32")
    rows = page.locator(".picture tr:has(td)").all()
    assert len(rows) > 1
    for row in rows:
        *right, wrong = row.locator("td").all_inner_texts()
        assert (set(right), wrong) == ({""}, "\N{MULTIPLICATION SIGN}")
    expect(page.locator(".detail")).to_contain_text(f"axis 2: all; axis 3: {len(right)}.")


@pytest.mark.parametrize(
    ("search", "count"),
    [
        ("slice/*rank=5*", 30),
        ("*/ranks/dtype=i8,rank=?,form=input", 6),
        ("WRONG", 60),
        ("differ i8", 6),
        ("[(*", 0),
    ],
)
def test_search_takes_globs_outcomes_and_messages(visit, reports, search, count):
    page = visit(reports["rank_5_slice"])
    page.fill("#search", search)
    assert page.locator("#count").inner_text().startswith(f"{count} of")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_several_backends_fit_and_their_text_stays_text(visit, reports, viewport):
    page = visit(*reports.values(), viewport=viewport)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("#wider").is_visible() == (viewport is PHONE)
    assert "nasty: crash, new" in page.locator("summary").first.inner_text()
    assert "</script><img src=x" in page.locator("#cases").inner_text()
    assert page.locator("img").count() == 0


def test_a_backend_that_declines_a_case_does_not_disagree(visit, reports):
    pair = reports["rank_5_slice"], reports["wrong_last_column"]
    page = visit(*pair)
    page.select_option("#show", "backends disagree")
    both = [{a.outcome, b.outcome} for a, b in zip(*(each.results for each in pair), strict=True)]
    assert {"pass", "unsupported"} in both
    assert page.locator("#count").inner_text().startswith(f"{both.count({'pass', 'wrong'})} of")


def test_the_statement_reads_and_prints_without_a_script(visit, reports):
    page = visit(reports["wrong_last_column"], java_script_enabled=False)
    page.emulate_media(media="print")
    shown = page.locator("body").inner_text()
    for words in "Gate failed", "ids slice/ranks", "What was not run", "does not cover the case":
        assert words in shown


def test_a_large_report_draws_only_a_page_of_cases(visit, reports):
    small = reports["rank_5_slice"]
    results = [replace(small.results[n % 150], id=f"slice/many/n={n}") for n in range(10_000)]
    page = visit(replace(small, results=results), address="#case=slice/many/n%3D9000")
    expect(opened(page)).to_have_text("slice/many/n=9000")
    assert page.locator("details").count() == 50
