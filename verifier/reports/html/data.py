"""What the page's script needs to know of the cases."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tosa_conformance.core.dtypes import DType
from tosa_conformance.formats.text import printable
from tosa_conformance.testcase.case import MODEL, WHOLE_MODEL
from tosa_conformance.verifier.reports import statement, summary
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import Outcome, Result, Status
from tosa_conformance.verifier.triage.causes import Cause, likely_causes

# The state gives a chip its colour and sign, and the words say the same.
_STATES = {
    Status.OK: ("ok", "{}"),
    Status.TOLERATED: ("tolerated", "{}, tolerated"),
    Status.KNOWN: ("known", "{}, known"),
    Status.NEWER: ("known", "{}, not yet in the gate"),
    Status.NEW: ("fail", "{}, new"),
    Status.CHANGED: ("fail", "changed to {}"),
    Status.WORSE: ("fail", "{}, and worse than before"),
    Status.OPEN: ("tolerated", "{}: no verdict"),
    Status.UNEXPECTED_PASS: ("fail", "unexpected {}: listed as a failure"),
    Status.LOST: ("fail", "{}, but passed before"),
}
_SILENT = (
    Outcome.UNSUPPORTED,
    Outcome.UNJUDGED,
    Outcome.UNANSWERED,
    Outcome.ACCEPTED,
    Outcome.INCONCLUSIVE,
)


@dataclass(frozen=True)
class Listed:
    failing: list[Cause]
    newer: list[Cause]
    deviations: list[Cause]
    unguarded: list[Cause]

    @property
    def all(self) -> list[Cause]:
        return [*self.failing, *self.newer, *self.deviations, *self.unguarded]


def causes_listed(report: Report) -> Listed:
    unguarded = defaultdict(list)
    for result in summary.unguarded(report):
        unguarded[result.reason].append(result)
    return Listed(
        likely_causes(report.failures, report.results),
        likely_causes(summary.newer_failures(report), report.results),
        [Cause(reason, results) for reason, results in statement.deviations(report)],
        [Cause(reason, results) for reason, results in unguarded.items()],
    )


def disagreements(reports: Sequence[Report]) -> set[str]:
    """The cases that two backends answered in different ways."""
    answers = defaultdict(set)
    for result in (result for report in reports for result in report.results):
        if result.outcome not in _SILENT:
            answers[result.id].add(result.outcome)
    return {case_id for case_id, outcomes in answers.items() if len(outcomes) > 1}


def page_data(
    reports: Sequence[Report], names: Sequence[str], listed: Sequence[Listed]
) -> dict[str, Any]:
    cases = {result.id: result for report in reports for result in report.results}
    position = {case_id: index for index, case_id in enumerate(cases)}
    return {
        "types": [dtype.label for dtype in DType],
        "cases": [
            [printable(r.id), r.op, " ".join(r.dtypes) or "any", " ".join(r.tags)]
            for r in cases.values()
        ],
        "outcomes": list(Outcome),
        "disagreements": sorted(position[case_id] for case_id in disagreements(reports)),
        "runs": [_run(*each, position) for each in zip(reports, names, listed, strict=True)],
    }


def _run(report: Report, name: str, listed: Listed, position: dict[str, int]) -> dict[str, Any]:
    # Many cases share a verdict or a text, and each is stored once.
    verdicts: dict[tuple[str, ...], int] = {}
    texts: dict[str, int] = {}
    results: list[Any] = [None] * len(position)
    for result in report.results:
        state, words = _STATES[result.status]
        is_layer = MODEL in result.tags and WHOLE_MODEL not in result.tags
        how = " when run alone" if is_layer else ""
        verdict = result.outcome, state, words.format(f"{result.outcome}{how}")
        text = printable(summary.explanation(result))
        numbers = verdicts.setdefault(verdict, len(verdicts)), texts.setdefault(text, len(texts))
        results[position[result.id]] = [*numbers, *_picture(result)]
    return {
        "name": printable(name),
        "rerun": printable(summary.rerun_prefix(report)),
        "verdicts": list(verdicts),
        "texts": list(texts),
        "results": results,
        "reproducers": {
            position[each.id]: printable(each.reproducer)
            for each in report.results
            if each.reproducer
        },
        "causes": [
            [printable(cause.title), _example_first(cause, position)] for cause in listed.all
        ],
    }


def _example_first(cause: Cause, position: dict[str, int]) -> list[int]:
    return list(dict.fromkeys(position[each.id] for each in (cause.example, *cause.results)))


def _picture(result: Result) -> list[Any]:
    if not (mismatch := result.mismatch):
        return []
    rows = " ".join(mismatch["map"])
    return [mismatch["shape"], rows, mismatch.get("origin"), mismatch.get("axes", [])]
