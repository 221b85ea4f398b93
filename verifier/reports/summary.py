"""The sentences that every view of a report shares."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator

from tosa_conformance.core.requirements import VERSIONS, Claim
from tosa_conformance.testcase.case import STRICTER
from tosa_conformance.verifier.judge.tolerance import OVER_BUDGET
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import Outcome, Result, Status

SELF_CHECK = (
    "This was a self-check: `builtin` is our own oracle, and no implementation was tested. "
    "Name yours with --backend."
)

# Control characters, bidirectional overrides, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out the characters that would act on a terminal or break a file."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def cases(count: int) -> str:
    return "1 case" if count == 1 else f"{count:,} cases"


def totals(report: Report) -> str:
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in report.counts.items())
    header = report.header
    outside = {
        "the backend's claim": header.outside_claim,
        "the target": sum(header.outside_target.values()),
    }
    notes = [f" ({count:,} more lie outside {what})" for what, count in outside.items() if count]
    return f"{cases(len(report.results))}: {counts}{''.join(notes)}"


def known_failures(report: Report) -> list[tuple[str, int]]:
    """Each reason that an expectation gives, with its number of cases."""
    return Counter(r.reason for r in report.results if r.status is Status.KNOWN).most_common()


def verdict(report: Report) -> str:
    return " ".join([_gate(report), *_remarks(report)])


def _gate(report: Report) -> str:
    if report.passed:
        short = len(report.results) - report.counts[Outcome.PASS]
        return f"Gate passed, with {cases(short)} short of a pass." if short else "Gate passed."
    if report.failures:
        return f"Gate failed on {cases(len(report.failures))}."
    return "Gate failed." if not report.is_complete else "Gate failed. No case passed."


def _remarks(report: Report) -> Iterator[str]:
    """Whatever makes the verdict say more, or less, than it seems to."""
    header, results, failures = report.header, report.results, report.failures
    if unrun := header.cases - len(report.results):
        yield f"The run stopped early, with {cases(unrun)} to go."
    elif report.not_rerun:
        yield f"Of the last run's failures, {cases(len(report.not_rerun))} did not run again."
    elif header.earlier_failures:
        yield "Only the last run's failures ran."
    if header.is_self_check:
        yield SELF_CHECK
    if header.target:
        yield "This holds only within the run's target, and is no statement of TOSA conformance."
    if report.conforms:
        claim = Claim(**header.claim)
        yield f"The backend conforms, by edition {header.edition}, to its claim: {claim}."
    if header.relax:
        yield f"Relaxed: {printable(', '.join(header.relax))}."
    if unguarded := sum(result.status is Status.OK and bool(result.reason) for result in results):
        yield f"Entries with strict = false would hide a failure of {cases(unguarded)} that passed."
    if failures and all(STRICTER in result.tags for result in failures):
        yield "These cases are stricter than the specification; `--relax stricter` lifts them."
    elif failures and all(result.kind == OVER_BUDGET for result in failures):
        yield "The error budget is stricter than the specification; `--relax budget` lifts it."
    elif failures and all(result.version != VERSIONS[0] for result in failures):
        yield "Every failure is in a case of the 1.1 draft; `--tosa-version 1.0` leaves those out."
    if newer := sum(result.edition > header.gated_edition for result in report.results):
        yield (
            f"New since edition {header.gated_edition}: {cases(newer)}, "
            f"{len(newer_failures(report)):,} failing. They join the gate when it moves to "
            f"edition {max(result.edition for result in report.results)}, as by --write-baseline."
        )


def newer_failures(report: Report) -> list[Result]:
    return [result for result in report.results if result.status is Status.NEWER]


def explanation(result: Result) -> str:
    return "\n".join(text for text in (result.message, result.reason) if text)


def rerun_command(report: Report, result: Result) -> str:
    # Reports that the API of release 0.1 wrote have no command, and the default tests the oracle.
    backend = shlex.quote(str(report.header.backend.get("name")))
    command = report.header.rerun or f"tosa-conformance verify --backend {backend}"
    if "--no-settings" not in command:
        command += " --no-settings"
    return f"{command} {shlex.quote(result.id)}"
