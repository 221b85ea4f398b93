"""The views of a report."""

import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt
from support import ROOT, browse, cli, needs_chromium

from tosa_conformance.verifier.reports import html
from tosa_conformance.verifier.reports.jsonl import SCHEMA_FILE, read_report
from tosa_conformance.verifier.reports.report import Header
from tosa_conformance.verifier.results import Outcome, Result, Status

FAULTY = ROOT / "tests/faulty.py"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name, code in ("rank_5_slice", 1), ("nasty", 1), ("builtin", 0):
        backend = name if name == "builtin" else f"{FAULTY}:{name}"
        cli(
            "verify",
            "slice/ranks",
            "slice/past_end",
            "--backend",
            backend,
            "--report",
            folder / name,
            code=code,
        )
    return folder


def test_failures_are_grouped_by_likely_cause(reports):
    output = cli("report", reports / "rank_5_slice", code=1)
    assert output.startswith("SLICE: wrong only at rank 5 and above (60 cases)")
    assert re.search(r"at \[0, 0, 0, 0, 0\]: expected \S+, got \S+", output)
    assert len(output.splitlines()) < 20


def test_diff(reports):
    worse = cli("report", "--diff", reports / "builtin", reports / "rank_5_slice", code=1)
    assert "Regressions: 60 cases\n  SLICE: wrong only at rank 5 and above" in worse
    assert "Fixes: 60 cases" in cli(
        "report", "--diff", reports / "rank_5_slice", reports / "builtin"
    )


def test_a_backends_text_stays_text(reports, tmp_path):
    views = [
        "--junit",
        tmp_path / "j.xml",
        "--markdown",
        tmp_path / "m.md",
        "--html",
        tmp_path / "h.html",
    ]
    terminal = cli("report", reports / "nasty", *views, code=1)
    assert r"[red]x[/] \x1b[2J\x00\x07" in terminal
    failures = ElementTree.parse(tmp_path / "j.xml").findall(".//failure")
    assert len(failures) == len(read_report(reports / "nasty").results)
    assert "</script><img src=x" in failures[0].text
    rendered = MarkdownIt().render((tmp_path / "m.md").read_text())
    assert "&lt;img src=x" in rendered
    assert "<img" not in rendered + (tmp_path / "h.html").read_text()
    assert "@you" not in re.sub(r"<code.*?</code>", "", rendered, flags=re.S)


@needs_chromium
def test_a_cell_leads_to_its_cases_on_every_backend(reports, tmp_path):
    page = html.render([read_report(reports / name) for name in ("rank_5_slice", "nasty")])
    dom = browse(tmp_path, page, """document.querySelector('[title="SLICE i8"]').click()""")
    assert "18 of 186 cases in SLICE i8" in dom
    assert "&lt;img src=x" in dom
    assert "<img" not in dom
    search = "const box = document.getElementById('search'); box.value = 'i16 rank=6,form=input';"
    typed = "box.dispatchEvent(new Event('input', {bubbles: true}));"
    dom = browse(tmp_path, page, search + typed + "document.querySelector('details').open = true")
    assert "1 of 186 cases" in dom
    assert "<canvas" in dom


@needs_chromium
def test_a_large_report_draws_only_a_page_of_cases(reports, tmp_path):
    small = read_report(reports / "rank_5_slice")
    results = [replace(small.results[n % 186], id=f"slice/many/n={n}") for n in range(40_000)]
    dom = browse(tmp_path, html.render([replace(small, results=results)]))
    assert "40000 of 40000 cases" in dom
    assert dom.count("<details") == 100


def test_reports_of_every_format_fit_the_published_schema(reports):
    schema = json.loads(SCHEMA_FILE.read_text())
    validator = jsonschema.Draft202012Validator(schema)
    for path in [*reports.iterdir(), *ROOT.glob("tests/data/format-*/report.jsonl")]:
        for line in path.read_text().splitlines():
            validator.validate(json.loads(line))
    header, result = (schema["$defs"][name]["properties"] for name in ("header", "result"))
    assert header.keys() == {"type", "format_version", *Header.__annotations__}
    assert result.keys() == Result.__annotations__.keys() - {"outputs"}
    assert (result["outcome"]["enum"], result["status"]["enum"]) == (list(Outcome), list(Status))
