"""The HTML report, in a real browser."""

import shlex
from dataclasses import replace

import pytest
from faulty import NASTY
from playwright.sync_api import expect, sync_playwright
from support import CHROMIUM, ROOT, cli, needs_chromium

import tosa_conformance as tosa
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


@pytest.fixture
def report_of(tmp_path):
    def run(backend, *words, code=1):
        backend = backend if ":" in backend else f"{ROOT}/tests/faulty.py:{backend}"
        cli("verify", *words, "--backend", backend, "--report", tmp_path / "r", "-j1", code=code)
        return read_report(tmp_path / "r")

    return run


def count_of(page):
    return int(page.locator("#count").inner_text().partition(" ")[0])


def copied(page):
    expect(page.get_by_role("button", name="Copied")).to_have_count(1)
    return page.evaluate("navigator.clipboard.readText()")


def opened(page):
    return page.locator("#cases details[open] summary code")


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
        ("rank=5*", 30),
        ("wrong, new", 60),
        ("SLICE: wrong only at rank 5 and above", 60),
    ],
)
def test_search_takes_globs_outcomes_and_messages(visit, reports, search, count):
    page = visit(reports["rank_5_slice"])
    page.fill("#search", search)
    assert page.locator("#count").inner_text().startswith(f"{count} of")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_several_backends_fit_and_their_text_stays_text(visit, reports, viewport):
    first, *others = reports.values()
    backend = first.header.backend | {"name": "/a/long/path" * 8}
    first = replace(first, header=replace(first.header, backend=backend))
    page = visit(first, *others, viewport=viewport)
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


@pytest.fixture
def pair(reports):
    return reports["rank_5_slice"], reports["wrong_last_column"]


def test_a_search_or_a_control_chooses_one_backend(visit, pair):
    page = visit(*pair)
    wrong = [report.counts["wrong"] for report in pair]
    assert len({*wrong, sum(wrong)}) == 3
    for number, report in enumerate(pair):
        for name in report.header.backend_name, f"{report.header.backend_name.split(':')[-1]}:":
            page.fill("#search", f"{name} wrong")
            assert count_of(page) == wrong[number]
    page.click("#clear")
    page.select_option("#show", "wrong")
    assert count_of(page) == sum(wrong)
    page.select_option("#backend", index=2)
    assert count_of(page) == wrong[1]
    page.reload()
    assert count_of(page) == wrong[1]


@pytest.mark.parametrize("number", [0, 1])
def test_a_cause_leads_to_the_command_of_its_own_backend(visit, pair, number):
    page = visit(*pair)
    page.locator(".run").nth(number).locator(".causes a").first.click()
    expect(page.locator("#cases summary").first).to_be_focused()
    for key in "Tab", "Enter":
        page.keyboard.press(key)
    assert copied(page).startswith(pair[number].header.rerun)


def test_backends_with_different_cases_have_a_joint_summary(visit, pair):
    fewer = replace(pair[1], results=pair[1].results[:40])
    page = visit(pair[0], fewer)
    expect(page.locator("#joint")).to_contain_text("every backend ran 40.")
    link = page.locator("#joint tr").nth(2).get_by_role("link").first
    passes = int(link.inner_text())
    link.click()
    expect(page.locator("#backend")).to_have_value("2")
    assert count_of(page) == passes == fewer.counts["pass"]
    page.select_option("#show", "all")
    assert count_of(page) == 40


@pytest.mark.long
def test_a_cell_has_the_cases_that_its_operator_and_type_select(visit, report_of):
    words = "--op", "cast", "--tier", "smoke", "--valid-only"
    page = visit(report := report_of("zeros", *words))
    page.select_option("#show", "wrong")
    cell = page.get_by_role("link", name="CAST f32")
    listed = cli("list", *words, "--dtype", "f32").split()
    selected = [each for each in report.results if each.id in listed]
    assert any(each.dtypes[0] != "f32" for each in selected)
    assert sum(map(int, cell.locator(".chip").all_inner_texts())) == len(selected)
    cell.click()
    expect(page.locator("#count")).to_contain_text("in CAST f32")
    expect(page.locator("#show")).to_have_value("wrong")
    assert count_of(page) == sum(each.outcome == "wrong" for each in selected)


def test_the_address_names_the_failure_on_screen(visit, reports):
    page = visit(reports["rank_5_slice"])
    page.get_by_role("link", name="SLICE: wrong").click()
    expect(page.locator("#count")).to_contain_text("60 of")
    first, address = opened(page).inner_text(), page.url
    assert "case=slice/" in address
    for _ in range(2):
        page.locator("summary").nth(1).click()
    page.reload()
    expect(opened(page)).to_have_text(first)
    page.get_by_role("button", name="Copy a link").click()
    assert copied(page) == address
    page.get_by_role("button", name="Copy rerun command").click()
    expect(page.get_by_role("button", name="Copy a link")).to_be_visible()
    assert copied(page).startswith("tosa-conformance verify")


@pytest.mark.parametrize("part", ["cause=0.9", "case=abs/no", "backend=2", "op=FFT2D", "top"])
def test_an_address_of_another_report_says_so_and_opens_nothing(visit, reports, part):
    page = visit(reports["rank_5_slice"], address=f"#{part}")
    expect(page.get_by_role("alert")).to_contain_text(f"has no {part.replace('=', ' ')}.")
    expect(opened(page)).to_have_count(0)


def test_back_returns_to_the_cell_that_was_chosen(visit, reports):
    page = visit(reports["rank_5_slice"], viewport=PHONE)
    cell = page.get_by_role("link", name="SLICE f32")
    cell.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    cell.click()
    expect(page.locator("#count")).to_contain_text("in SLICE f32")
    page.go_back()
    expect(cell).to_be_focused()
    expect(cell).to_be_in_viewport()
    assert page.evaluate("scrollY") == top > 0
    assert page.locator("#grid a:not([tabindex])").count() == 1


@pytest.fixture
def model_report(report_of, tmp_path):
    _, case, _ = tosa.cases(specs=[ROOT / "tests/data/networks.json"])
    (tmp_path / "net.tosa").write_bytes(case.model.flatbuffer)
    words = "--model", tmp_path / "net.tosa", "--reproducers", tmp_path / "small"
    return report_of("mutant:conv-with-sum-and-relu-is-misplaced", *words)


@pytest.mark.long
def test_a_model_names_what_fails_together_and_leads_to_each_red_layer(visit, model_report):
    page = visit(model_report, viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(page.locator(".causes a")).to_contain_text("CLAMP together with CONV2D, ADD: wrong")
    expect(page.locator(".run ul.plain")).to_have_text("every built-in case, as only a model ran")
    page.get_by_role("button", name="Copy the small case's command").click()
    assert "1 case: 1 wrong" in cli(*shlex.split(copied(page))[1:], code=1)
    page.locator(".figures").first.get_by_role("link").first.press("Enter")
    expect(page.locator("#cases details[open] summary")).to_contain_text("pass when run alone")
    assert "-add-" in opened(page).inner_text()
    page.emulate_media(media="print")
    for words in "ADD+CLAMP t19 (first at fault)", "0.01", "When run alone":
        assert words in page.locator(".run").inner_text()


def test_a_model_of_hundreds_of_layers_fits_a_phone(visit, model_report):
    whole = next(each for each in model_report.results if each.layers)
    whole.layers = [{"ops": "ADD", "tensor": f"{NASTY}{n}", "share": n / 300} for n in range(600)]
    page = visit(model_report, viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(page.locator(".run")).to_contain_text("past their bound: 299 of 600")
    assert [each.locator("tr").count() for each in page.locator(".figures").all()] == [21, 601]
    assert page.locator("img").count() == 0


def test_a_passing_case_that_an_entry_leaves_unguarded_has_a_link(visit, report_of, tmp_path):
    entry = 'reason = "Now and then"\noutcome = "crash"\nstrict = false\ncases = "abs/*i32*rank=2*"'
    (tmp_path / "known.toml").write_text(f"[[expect]]\n{entry}")
    page = visit(
        report_of("rank_5_slice", "abs/ranks", "--expect", tmp_path / "known.toml", code=0)
    )
    page.get_by_role("link", name="Now and then").click()
    expect(opened(page)).to_contain_text("dtype=i32,rank=2")
    expect(page.locator(".run strong")).to_contain_text(opened(page).inner_text())


def test_a_title_that_counts_operators_has_the_others_named_below(visit, report_of):
    ops = "ABS", "CEIL", "CLZ", "EXP", "FLOOR", "NEGATE"
    page = visit(report_of("nasty", *(f"{op.lower()}/ranks/*rank=1*" for op in ops)))
    (cause,) = page.locator(".causes li").all_inner_texts()
    assert "and 3 more" in cause and all(op in cause for op in ops)


def test_a_number_is_not_broken_at_its_exponent(visit, reports):
    report = reports["rank_5_slice"]
    long = replace(report.failures[0], message=" ".join(f"{'x' * n} -1.25e-07" for n in range(50)))
    page = visit(replace(report, results=[long]), viewport=PHONE)
    lines = page.locator(".number").evaluate_all("all => all.map(n => n.getClientRects().length)")
    assert lines == [1] * 50


@pytest.mark.long
def test_a_stopped_run_with_a_time_out_that_is_a_changed_outcome(visit, report_of, tmp_path):
    (tmp_path / "known.toml").write_text(
        '[[expect]]\nreason = "Old"\noutcome = "wrong"\ncases = "abs/ranks/dtype=f16*"'
    )
    words = "--backend-option", "fault=hang", "--timeout", "1", "--fail-fast"
    page = visit(report_of("on_f16", "abs/ranks", *words, "--expect", tmp_path / "known.toml"))
    expect(page.locator(".run")).to_contain_text("as the run stopped early")
    page.get_by_role("link", name="changed to timeout").click()
    expect(page.locator(".detail")).to_contain_text("no answer in 1 s")


def test_a_run_within_a_target_says_so(visit, report_of):
    page = visit(report_of("rank_5_slice", "add/ranks", "--target", "ethos-u55", code=0))
    expect(page.locator(".run h2")).to_contain_text("within the target")
    expect(page.locator(".run ul.plain")).to_contain_text("outside the target")


@pytest.mark.long
def test_a_zeroed_slice_is_one_cause_whose_cases_all_have_its_rank(visit, report_of):
    report = report_of("zeroed_slice", "slice/ranks", "slice/feeds*/*reshape*")
    page = visit(report)
    expect(page.locator(".causes a")).to_have_text(
        "SLICE: wrong giving 0, only at rank 4 and above"
    )
    page.locator(".causes a").click()
    expect(page.locator("#count")).to_contain_text(f"{len(report.failures)} of")
    assert min(len(each.mismatch["shape"]) for each in report.failures) == 4
    assert any("RESHAPE" in each.part.traits for each in report.failures if each.part)
