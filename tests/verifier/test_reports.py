"""The views of a report."""

import json
import os
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt
from support import ROOT, cli, write

from tosa_conformance.verifier.reports import junit
from tosa_conformance.verifier.reports.jsonl import SCHEMA_FILE, read_report
from tosa_conformance.verifier.reports.report import Header
from tosa_conformance.verifier.results import Outcome, Repeat, Result, Status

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


@pytest.mark.long
def test_failures_are_grouped_by_likely_cause(reports):
    output = cli("report", reports / "rank_5_slice", code=1)
    assert output.startswith("SLICE: wrong only at rank 5 and above (60 cases)")
    assert re.search(r"at \[0, 0, 0, 0, 0\]: expected \S+, got \S+", output)
    assert len(output.splitlines()) < 25


def test_a_damaged_sign_is_refused_though_the_line_before_has_the_same_keys(reports, tmp_path):
    header, *results = map(json.loads, (reports / "rank_5_slice").read_text().splitlines())
    whole = next(each for each in results if each.get("mismatch", {}).get("signs"))
    signs = dict.fromkeys(whole["mismatch"]["signs"], "no")
    damaged = whole | {"id": "other", "mismatch": whole["mismatch"] | {"signs": signs}}
    path = write(tmp_path / "r", "\n".join(map(json.dumps, [header, whole, damaged])))
    assert re.search(r"line 3.*signs", cli("report", path, code=2))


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


@pytest.mark.parametrize("view", ["terminal", "markdown", "html"])
def test_every_view_states_what_was_tested(tmp_path, view):
    known = '[[expect]]\ncases = "abs/basic/dtype=f16*"\noutcome = "crash"\nreason = "Ticket 7"'
    words = ["--op=abs", "--tier=smoke", "--exclude-tag=negative", "--relax=zero-sign"]
    words += ["--edition=1", "--tosa-version=1.0", "--expect", write(tmp_path / "k.toml", known)]
    words += ["--backend", f"{FAULTY}:on_f16", "--backend-option=fault=exit", "abs/basic"]
    views = ["--markdown=markdown", "--html=html", "--report=report"]
    text = cli("verify", *words, *views, cwd=tmp_path)
    if view != "terminal":
        text = re.sub(r"<script.*?</script>", "", (tmp_path / view).read_text(), flags=re.S)
    header = read_report(tmp_path / "report").header
    assert abs(datetime.now(UTC) - datetime.fromisoformat(header.date)) < timedelta(hours=1)
    facts = ["on_f16", "fault = exit", "TOSA 1.0", "smoke", "operators ABS", "zero-sign"]
    facts += ["without the tags negative", "every case after edition 1", "Ticket 7"]
    for fact in *facts, header.suite, header.tool, header.date, "no proof of conformance":
        assert fact in text


def test_a_clean_smoke_run_says_so_though_its_twins_come_from_the_standard_tier(tmp_path):
    output = cli("verify", "--tier=smoke", "--tag=negative", "--op=reverse,tile,reduce_sum")
    assert "Tier: smoke" in output
    assert "This was the smoke tier, a sample, and so it is no proof of conformance." in output


def test_markdown_is_added_to_a_step_summary_and_replaces_another_file(reports, tmp_path):
    step, other = (write(tmp_path / name, "Built in 3 s") for name in ("step", "other"))
    for path in step, other:
        environment = os.environ | {"GITHUB_STEP_SUMMARY": str(step)}
        cli("report", reports / "builtin", "--markdown", path, env=environment)
    assert step.read_text() == f"Built in 3 s\n{other.read_text()}"
    assert other.read_text().startswith("## ")


def test_reports_of_every_format_fit_the_published_schema(reports):
    schema = json.loads(SCHEMA_FILE.read_text())
    validator = jsonschema.Draft202012Validator(schema)
    for path in [*reports.iterdir(), *ROOT.glob("tests/data/format-*/report.jsonl")]:
        for line in path.read_text().splitlines():
            validator.validate(json.loads(line))
    header, result = (schema["$defs"][name]["properties"] for name in ("header", "result"))
    news, repeat = {"build", "crashes"}, schema["$defs"]["repeat"]["properties"]
    assert header.keys() - news == {"type", "format_version", *Header.__annotations__}
    assert (result | repeat).keys() - news == Result.__annotations__.keys() - {
        "outputs",
        "formats",
        "trials",
        "members",
    }
    assert schema["$defs"]["outcome"]["enum"] == list(Outcome)
    assert (result["status"]["enum"], repeat["repeat"]["enum"]) == (list(Status), list(Repeat))


@pytest.mark.long
def test_junit_stays_under_the_limit_of_gitlab_when_a_whole_tier_fails(reports):
    report = read_report(reports / "builtin")
    failure = Result("", Outcome.WRONG, "DEPTHWISE_CONV2D", message='"<wrong>"\n' * 100)
    ids = (f"depthwise_conv2d/group/{'x' * 80}{number}" for number in range(90_000))
    results = [replace(failure, id=each, status=Status.NEW, seconds=0.00123) for each in ids]
    text = junit.render([replace(report, results=results)])
    assert len(text.encode()) < 30_000_000
    assert text.count("<failure") == 90_000
