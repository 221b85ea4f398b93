"""The report as plain text: a few likely causes instead of a line for each failure."""

from collections.abc import Iterator
from textwrap import indent

from tosa_conformance.formats.text import printable
from tosa_conformance.testcase.case import FLAWED, WHOLE_MODEL
from tosa_conformance.verifier.reports import statement, summary
from tosa_conformance.verifier.reports.layers import chart
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import Result, Status
from tosa_conformance.verifier.triage.causes import foremost, likely_causes

_IN_FULL, _LISTED, _MESSAGE_LINES = 5, 30, 14
_STATEMENT = (
    ("Tool", "Date", "Suite"),
    ("Backend", "Settings"),
    ("Claim", "Target"),
    ("Tier", "Edition", "Selection", "Relaxed rules", "Packs"),
    ("Not run",),
)


def render(report: Report, *, verdict: bool = True) -> str:
    lines = list(_lines(report))
    if verdict:
        lines.append(summary.verdict(report))
    return printable("\n".join(lines)).strip() + "\n"


def _lines(report: Report) -> Iterator[str]:
    models = [result for result in report.results if WHOLE_MODEL in result.tags]
    for model in models:
        yield from _model_lines(report, model)
    others = [result for result in report.failures if WHOLE_MODEL not in result.tags]
    causes = likely_causes(others, report.results)
    listed, in_full = foremost(causes, _LISTED), foremost(causes, _IN_FULL)
    for cause in listed:
        yield f"{cause.title} ({summary.cases(len(cause.results))})"
        example = cause.example
        yield f"  {example.id}"
        if cause in in_full:
            lines = summary.explanation(example).splitlines()[:_MESSAGE_LINES]
            # The bar keeps a CI service from reading a backend's text as its own commands.
            yield from (indent(line, "  | ") for line in lines)
            yield f"  rerun: {summary.rerun_command(report, example)}\n"
    yield from filter(None, [summary.left_out(causes, listed)])

    for heading, lines in summary.outside_causes(report):
        if heading == summary.FLAWS:  # they are all told before the run
            continue
        yield f"\n{heading}:"
        yield from (f"  {line}" for line in lines[:_LISTED])
        yield from _more(len(lines), "lines")

    newer = likely_causes(summary.newer_failures(report), report.results)
    if newer:
        yield f"\nNew since edition {report.header.gated_edition}, and not yet in the gate:"
    for cause in (listed := foremost(newer, _LISTED)):
        yield f"  {cause.title} ({summary.cases(len(cause.results))})\n    {cause.example.id}"
    yield from filter(None, [summary.left_out(newer, listed)])

    if deviations := statement.deviations(report):
        count = sum(len(results) for _, results in deviations)
        yield f"\nKnown failures and other deviations ({summary.cases(count)}):"
    yield from (f"  {len(results):5,}  {reason}" for reason, results in deviations[:_LISTED])
    yield from _more(len(deviations), "reasons")

    if report.unmatched:
        yield "\nExpectations that match no case, in or outside the selection:"
    yield from (f"  {glob}" for glob in report.unmatched[:_IN_FULL])
    yield from _more(len(report.unmatched), "entries", _IN_FULL)

    if excluded := list(report.header.outside_target.items()):
        yield "\nNot run, as they lie outside the target:"
    yield from (f"  {count:6,}  {' '.join(limit.split())}" for limit, count in excluded[:_LISTED])
    yield from _more(len(excluded), "limits")

    yield ""
    facts = statement.facts(report) | {"Not run": "; ".join(statement.not_run(report)) or "nothing"}
    for labels in _STATEMENT:
        line = ". ".join(f"{label}: {facts[label]}" for label in labels if label in facts)
        yield " ".join(line.split())
    yield f"{' '.join(report.header.title.split())}: {summary.totals(report)}"


def _model_lines(report: Report, model: Result) -> Iterator[str]:
    is_told = model.status is Status.OK or FLAWED in model.tags  # before the run
    explanation = [] if is_told else summary.explanation(model).splitlines()
    if model.layers or explanation:
        yield f"{model.id}: {model.outcome}{f' ({model.kind})' if model.kind else ''}"
        yield from chart(model.layers, model.tensor) if model.layers else ()
        yield from (indent(line, "  | ") for line in explanation[: 2 * _MESSAGE_LINES])
        yield f"  rerun: {summary.rerun_command(report, model)}\n" if model.status.fails else ""


def _more(count: int, what: str, shown: int = _LISTED) -> Iterator[str]:
    if count > shown:
        yield f"  ... and {count - shown:,} more {what}"
