"""The sentences that every view of a report shares."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from tosa_conformance.core.requirements import VERSIONS, Claim
from tosa_conformance.formats.text import printable
from tosa_conformance.testcase.case import FLAWED, STRICTER, TARGET, TIERS
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import OVER_BUDGET, Outcome, Repeat, Result, Status
from tosa_conformance.verifier.triage.causes import Cause
from tosa_conformance.verifier.triage.sightings import is_graph

SELF_CHECK = (
    "This was a self-check: `builtin` is our own oracle, and no implementation was tested. "
    "Name yours with --backend."
)
FLAWS = "The flaws of the model"


def cases(count: int) -> str:
    return "1 case" if count == 1 else f"{count:,} cases"


def packing(size: int) -> str:
    return f"Up to {size} cases shared a graph, where a case may pass that would fail alone."


def totals(report: Report) -> str:
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in report.counts.items())
    header = report.header
    outside = {
        "the backend's claim": header.outside_claim,
        "the target": sum(header.outside_target.values()),
    }
    notes = [f" ({count:,} more lie outside {what})" for what, count in outside.items() if count]
    return f"{cases(len(report.results))}{': ' * bool(counts)}{counts}{''.join(notes)}"


def verdict(report: Report) -> str:
    return " ".join([_gate(report), *_doubts(report), *_remarks(report)])


def _gate(report: Report) -> str:
    if not report.is_finished:
        return "No verdict: the report is truncated. `verify --resume` finishes its run."
    if report.passed:
        short = len(report.results) - report.counts.get(Outcome.PASS, 0)
        return f"Gate passed, with {cases(short)} short of a pass." if short else "Gate passed."
    if report.failures:
        return f"Gate failed on {cases(len(report.failures))}."
    if not report.has_verdict:
        return "No verdict." if report.open else "No verdict: no case could be judged."
    is_empty = report.is_complete and not report.has_success
    return "Gate failed. No case passed." if is_empty else "Gate failed."


def _doubts(report: Report) -> Iterator[str]:
    """What no count of outcomes shows."""
    if crashes := report.failing_crashes:
        times = f"{len(crashes):,} times" if len(crashes) > 1 else "once"
        yield f"The backend crashed {times} between two cases."
    if any(FLAWED in result.tags for result in report.results):
        yield "The model is flawed, so only its valid layers ran, and not the whole."
    elif count := sum(not result.rounded for result in report.open):
        yield f"There is no answer to {cases(count)}, which is no fault of the backend."
    if any(result.rounded for result in report.open):
        yield "The whole model could not be judged. `--partial` gates on its layers alone."
    repeats = Counter(result.repeat for result in report.failures)
    if count := repeats[Repeat.FLAKY]:
        yield f"Flaky, and not failing every time: {cases(count)}."
    if count := repeats[Repeat.AFTER_OTHERS]:
        yield f"Failing only after an earlier case, and not alone: {cases(count)}."
    count = repeats.total() - repeats[None]
    if count and any(each.repeat is None and each.can_be_confirmed for each in report.failures):
        yield f"Of the failures, {count:,} ran again by themselves."
    if report.header.backend.get("validates_only") and report.passed:
        yield "The backend computes nothing, so no result was checked."


def _remarks(report: Report) -> Iterator[str]:
    """Whatever makes the verdict say more, or less, than it seems to."""
    header, results, failures = report.header, report.results, report.failures
    if (unrun := header.cases - len(report.results)) and report.out_of_time is not None:
        yield f"The time ran out, with {cases(unrun)} to go."
        if report.out_of_time:
            yield f"`--sample {report.out_of_time}` in place of `--seconds` repeats what ran."
    elif unrun:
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
    elif header.selected.get("tier") == TIERS[0] and report.passed and not header.target:
        yield "This was the smoke tier, a sample, and so it is no proof of conformance."
    elif report.passed and not header.target and not header.is_self_check:
        yield "This run is no proof of conformance, which needs a pass in every case of the claim."
    if header.pack > 1:
        yield packing(header.pack)
    if header.relaxed:
        yield f"Relaxed: {printable(', '.join(header.relaxed))}."
    yield from _about_rounding(report)
    if passed := unguarded(report):
        yield (
            f"Entries with strict = false would hide a failure of {cases(len(passed))} that passed"
            f"{', such as' if len(passed) > 1 else ':'} {printable(passed[0].id)}."
        )
    if failures and all(STRICTER in result.tags for result in failures):
        yield "These cases are stricter than the specification; `--relax stricter` lifts them."
    elif failures and all(result.kind == OVER_BUDGET for result in failures):
        yield "The error budget is stricter than the specification; `--relax budget` lifts it."
    elif failures and all(result.version != VERSIONS[0] for result in failures):
        yield "Every failure is in a case of the 1.1 draft; `--tosa-version 1.0` leaves those out."
    if newer := [each for each in results if _is_newer(each, header.gated_edition)]:
        yield (
            f"New since edition {header.gated_edition}: {cases(len(newer))}, "
            f"{len(newer_failures(report)):,} failing. They join the gate when it moves to "
            f"edition {max(result.newest_edition for result in newer)}, as by --write-baseline."
        )


def _about_rounding(report: Report) -> Iterator[str]:
    counts = Counter(result.outcome for result in report.results if result.rounded)
    if count := counts[Outcome.PASS]:
        yield f"Passing only by the {report.header.rounding} rule of rounding: {cases(count)}."
    if count := counts[Outcome.UNJUDGED]:
        yield f"Not judged, since other rounding could explain almost any result: {cases(count)}."
    if count := sum(each.rounded and each.outcome is Outcome.WRONG for each in report.failures):
        yield (
            f"Wrong only in rounding, as ONNX and TFLite allow: {cases(count)}. "
            "`--relax rounding` accepts that."
        )


def _is_newer(result: Result, edition: int) -> bool:
    is_added = result.edition > edition and TARGET not in result.tags
    return is_added or result.status is Status.NEWER


def unguarded(report: Report) -> list[Result]:
    """The passing cases that an entry would let fail."""
    return [result for result in report.results if result.status is Status.OK and result.reason]


def newer_failures(report: Report) -> list[Result]:
    return [result for result in report.results if result.status is Status.NEWER]


def left_out(causes: Sequence[Cause], shown: Collection[Cause]) -> str:
    """What a view with little room does not list."""
    counts = Counter(cause.outcome for cause in causes if cause not in shown)
    kinds = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
    return f"{counts.total():,} more causes ({kinds}) are in the HTML report" if counts else ""


def explanation(result: Result) -> str:
    return "\n".join(
        filter(None, [about_repeat(result), result.message, result.reason, *_about_part(result)])
    )


def about_repeat(result: Result) -> str:
    if result.repeat is Repeat.FLAKY:
        return "It is flaky: alone, in a fresh process, it does not fail like this every time."
    if result.repeat is Repeat.AFTER_OTHERS:
        earlier = f"the earlier case {result.after}" if result.after else "earlier cases"
        return f"It does not fail like this alone, but only after {earlier}."
    return ""


def outside_causes(report: Report) -> Iterator[tuple[str, list[str]]]:
    """Headings, with their lines, for what a view must show beside the causes."""
    unanswered: dict[str, list[Result]] = {}
    for result in (each for each in report.open if FLAWED not in each.tags):
        is_told = result.outcome is not Outcome.INCONCLUSIVE
        why = (
            re.sub(r"(?<=is recorded) in .*", "", result.message)
            if is_told
            else "its twin has no answer"
        )
        unanswered.setdefault(why, []).append(result)
    sections = {
        "The backend crashed between two cases": [
            f"after {crash.id}: {' '.join(crash.message.split())[:200]}"
            for crash in report.failing_crashes
        ],
        "Failures that did not repeat alone": [
            f"{result.id}: {about_repeat(result)}" for result in report.unsteady
        ],
        "Cases without an answer": [
            f"{cases(len(found))}, such as {found[0].id}: {why}"
            for why, found in unanswered.items()
        ],
        FLAWS: [
            line
            for each in report.results
            if FLAWED in each.tags
            for line in each.message.splitlines()
        ],
        "Packs that failed twice, though each of their cases passes": [
            f"{result.id}: {' '.join(result.only_packed.split())[:200]}"
            for result in report.results
            if result.only_packed
        ],
        "What the cases cannot show": report.header.untested,
    }
    return ((heading, lines) for heading, lines in sections.items() if lines)


def _about_part(result: Result) -> Iterator[str]:
    if (part := result.part) and not result.tensor:  # a model's message has said it
        how = "only together" if is_graph(part) else "by itself"
        yield f"The smallest part that fails, {how}: {', '.join(part.traits)}"
        yield part.message if part.message != result.message else ""


def rerun_command(report: Report, result: Result) -> str:
    return f"{rerun_prefix(report)} {shlex.quote(result.id)}"


def rerun_prefix(report: Report) -> str:
    # A report of format 1 may have no command, and the default tests the oracle.
    backend = shlex.quote(str(report.header.backend.get("name")))
    command = report.header.rerun or f"tosa-conformance verify --backend {backend}"
    return command if "--no-settings" in command else f"{command} --no-settings"
