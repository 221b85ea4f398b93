"""The report for a pull request or a job summary, within the 65,536 characters of a comment."""

import re
from collections.abc import Iterator, Sequence

from tosa_conformance.formats.text import printable
from tosa_conformance.verifier.reports import statement, summary
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.triage.causes import foremost, likely_causes

_LISTED, _REASONS, _OTHER_LINES = 20, 50, 5


def code(text: str) -> str:
    """Inline code, in which no markup, link or mention is live."""
    text = " ".join(printable(text).split())[:300]
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}"


def block(text: str) -> str:
    text = printable(text)
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def render(reports: Sequence[Report]) -> str:
    return "\n\n".join(text for report in reports for text in _paragraphs(report)) + "\n"


def _paragraphs(report: Report) -> Iterator[str]:
    header = report.header
    yield f"## TOSA {'tests' if header.target else 'conformance'} of {code(header.title)}"
    yield f"**{summary.verdict(report)}** {summary.totals(report)}."
    yield "### What was tested"
    yield "\n".join(f"- {label}: {code(text)}" for label, text in statement.facts(report).items())
    yield f"Not run: {printable('; '.join(statement.not_run(report))) or 'nothing'}."
    causes = likely_causes(report.failures, report.results)
    for cause in (listed := foremost(causes, _LISTED)):
        example = cause.example
        yield f"### {code(cause.title)} ({summary.cases(len(cause.results))})"
        explanation = summary.explanation(example)[:1000]
        yield block(f"{example.id}\n{explanation}\n\n{summary.rerun_command(report, example)}")
    yield from filter(None, [summary.left_out(causes, listed)])
    for heading, lines in summary.outside_causes(report):
        yield f"### {heading} ({len(lines):,})"
        yield "\n".join(f"- {code(line)}" for line in lines[:_OTHER_LINES])
    if newer := likely_causes(summary.newer_failures(report), report.results):
        yield f"### New since edition {report.header.gated_edition}, and not yet in the gate"
        listed = foremost(newer, _LISTED)
        yield "\n".join(f"- {summary.cases(len(c.results))}: {code(c.title)}" for c in listed)
        yield from filter(None, [summary.left_out(newer, listed)])
    if deviations := statement.deviations(report):
        count = sum(len(results) for _, results in deviations)
        yield f"### Known failures and other deviations ({summary.cases(count)})"
        shown = deviations[:_REASONS]
        yield "\n".join(f"- {statement.outcomes_of(found)}: {code(why)}" for why, found in shown)
        if len(deviations) > _REASONS:
            yield f"{len(deviations) - _REASONS:,} more reasons are in the HTML report."
    if excluded := list(header.outside_target.items()):
        yield "### Not run, as they lie outside the target"
        yield "\n".join(f"- {summary.cases(n)}: {code(limit)}" for limit, n in excluded[:_LISTED])
    if report.unmatched:
        yield f"### Expectations that match no case ({len(report.unmatched)})"
        yield "\n".join(f"- {code(glob)}" for glob in report.unmatched[:_LISTED])
