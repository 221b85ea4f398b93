"""The report for a pull request or a job summary, within the 65,536 characters of a comment."""

import re
from collections.abc import Iterator, Sequence

from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.reports.causes import likely_causes
from tosa_conformance.verifier.reports.report import Report

_LISTED = 20


def code(text: str) -> str:
    """Inline code, in which no markup, link or mention is live."""
    text = " ".join(summary.printable(text).split())[:300]
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}"


def block(text: str) -> str:
    text = summary.printable(text)
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def render(reports: Sequence[Report]) -> str:
    return "\n\n".join(text for report in reports for text in _paragraphs(report)) + "\n"


def _paragraphs(report: Report) -> Iterator[str]:
    header = report.header
    yield f"## TOSA {'tests' if header.target else 'conformance'} of {code(header.title)}"
    yield f"**{summary.verdict(report)}** {summary.totals(report)}."
    causes = likely_causes(report.failures, report.results)
    for cause in causes[:_LISTED]:
        example = cause.example
        yield f"### {code(cause.title)} ({summary.cases(len(cause.results))})"
        explanation = summary.explanation(example)[:1000]
        yield block(f"{example.id}\n{explanation}\n\n{summary.rerun_command(report, example)}")
    if len(causes) > _LISTED:
        yield f"{len(causes) - _LISTED} more groups of failures are in the full report."
    if newer := likely_causes(summary.newer_failures(report), report.results):
        yield f"### New since edition {report.header.gated_edition}, and not yet in the gate"
        yield "\n".join(
            f"- {summary.cases(len(cause.results))}: {code(cause.title)}"
            for cause in newer[:_LISTED]
        )
    if known := summary.known_failures(report):
        yield f"### Known failures ({summary.cases(sum(count for _, count in known))})"
        yield "\n".join(f"- {summary.cases(n)}: {code(reason)}" for reason, n in known[:_LISTED])
    if excluded := list(header.outside_target.items()):
        yield "### Not run, as they lie outside the target"
        yield "\n".join(f"- {summary.cases(n)}: {code(limit)}" for limit, n in excluded[:_LISTED])
    if report.unmatched:
        yield f"### Expectations that match no case ({len(report.unmatched)})"
        yield "\n".join(f"- {code(glob)}" for glob in report.unmatched[:_LISTED])
