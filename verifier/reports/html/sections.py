"""The part of the page that reads and prints without a script."""

from collections.abc import Iterator, Sequence

from tosa_conformance.verifier.reports import statement, summary
from tosa_conformance.verifier.reports.html.chart import chart
from tosa_conformance.verifier.reports.html.data import Listed, disagreements
from tosa_conformance.verifier.reports.html.markup import definitions, items, link, table, text
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import Outcome, Status
from tosa_conformance.verifier.triage.causes import Cause

_STATES = {Status.OK: "ok", Status.TOLERATED: "tolerated"}


def outcomes() -> str:
    return definitions({str(name): meaning for name, meaning in statement.MEANINGS.items()})


def side_by_side(reports: Sequence[Report], names: Sequence[str]) -> str:
    seen = [outcome for outcome in Outcome if any(outcome in each.counts for each in reports)]
    ids = [{result.id for result in report.results} for report in reports]

    def row(backend: int, report: Report, name: str) -> list[str]:
        gate = "passed" if report.passed else "failed" if report.has_verdict else "no verdict"
        counts = [
            link(f"{count:,}", backend=backend, show=outcome) if count else "0"
            for outcome, count in ((each, report.counts.get(each, 0)) for each in seen)
        ]
        return [text(name), gate, f"{len(report.results):,}", *counts]

    rows = map(row, range(1, len(reports) + 1), reports, names)
    common, different = len(set.intersection(*ids)), summary.cases(len(disagreements(reports)))
    return f"""<section id="joint">
<h2>Side by side</h2>
{table(["Backend", "Gate", "Cases", *seen], rows)}
<p>Of {summary.cases(len(set.union(*ids)))}, every backend ran {common:,}.
Those that answered {link(f"disagree on {different}", show="backends disagree")}.</p>
</section>"""


def run(number: int, report: Report, name: str, listed: Listed) -> str:
    title = name + report.header.title.removeprefix(report.header.backend_name)
    models = (result for result in report.results if result.layers)
    return f"""<section class="run{"" if report.passed else " failed"}">
<h2>{text(title)}</h2>
<p><strong>{text(summary.verdict(report))}</strong> {text(summary.totals(report))}.</p>
<div class="columns">
<div>{"".join(_findings(number, report, listed))}</div>
<div>{"".join(_statement(report))}</div>
</div>
{"".join(chart(model, report.results, number + 1) for model in models)}
</section>"""


def _findings(number: int, report: Report, listed: Listed) -> Iterator[str]:
    positions = {cause: f"{number}.{at}" for at, cause in enumerate(listed.all)}

    def section(heading: str, causes: Sequence[Cause], *, has_names: bool = False) -> str:
        lines = (
            _cause(cause, positions[cause]) + (_left_out(cause) if has_names else "")
            for cause in causes
        )
        return f"<h3>{heading} ({len(causes):,})</h3>{items(lines, 'causes')}"

    yield section("Causes that fail the gate", listed.failing, has_names=True)
    for heading, lines in summary.outside_causes(report):
        yield f"<h3>{heading} ({len(lines):,})</h3>{items(map(text, lines))}"
    if listed.newer:
        since = f"New since edition {report.header.gated_edition}, and not yet in the gate"
        yield section(since, listed.newer, has_names=True)
    yield section("Known failures and other deviations", listed.deviations)
    if listed.unguarded:
        yield section("Entries that would let a passing case fail", listed.unguarded)
    if report.unmatched:
        yield f"<h3>Expectations that match no case ({len(report.unmatched):,})</h3>"
        yield items(map(text, report.unmatched))


def _cause(cause: Cause, position: str) -> str:
    status = cause.results[0].status
    state = "fail" if status.fails else _STATES.get(status, "known")
    count = statement.outcomes_of(cause.results)
    return f'<span class="chip {state}">{count}</span> {link(cause.title, cause=position)}'


def _left_out(cause: Cause) -> str:
    names = text(", ".join(cause.left_out))
    return names and f'<div class="faint">The others are {names}.</div>'


def _statement(report: Report) -> Iterator[str]:
    yield f"<h3>What was tested</h3>{definitions(statement.facts(report))}"
    limits = report.header.outside_target.items()
    parts = [*statement.not_run(report), *(f"{summary.cases(n)}: {limit}" for limit, n in limits)]
    yield f"<h3>What was not run</h3>{items(map(text, parts))}"
