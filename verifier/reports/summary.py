"""The sentences that every view of a report shares."""

import re
import shlex
from collections import Counter

from tosa_conformance.verifier.reports.stream import Report
from tosa_conformance.verifier.results import Outcome, Result, Status

# Control characters, bidirectional overrides, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out the characters that would act on a terminal or break a file."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def cases(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"


def totals(report: Report) -> str:
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in report.counts.items())
    outside = report.header.outside_claim
    return f"{cases(len(report.results))}: {counts}" + (
        f" ({outside:,} more lie outside the backend's claim)" if outside else ""
    )


def known_failures(report: Report) -> list[tuple[str, int]]:
    """Each reason that an expectation gives, with its number of cases."""
    return Counter(r.reason for r in report.results if r.status is Status.KNOWN).most_common()


def verdict(report: Report) -> str:
    if report.conforms:
        return "Gate passed. The backend conforms on every case inside its claim."
    if report.passed:
        short = len(report.results) - report.counts[Outcome.PASS]
        return "Gate passed" + (f", with {cases(short)} short of a pass." if short else ".")
    unrun = report.header.cases - len(report.results)
    stopped = f" The run stopped early, with {cases(unrun)} to go." if unrun else ""
    if report.failures:
        return f"Gate failed on {cases(len(report.failures))}.{stopped}"
    return f"Gate failed.{stopped or ' No case passed.'}"


def explanation(result: Result) -> str:
    return "\n".join(text for text in (result.message, result.reason) if text)


def rerun_command(report: Report, result: Result) -> str:
    return f"{report.header.rerun or 'tosa-conformance verify'} {shlex.quote(result.id)}"
