"""Two runs compared case by case."""

from dataclasses import dataclass, replace

from tosa_conformance.core.requirements import Claim
from tosa_conformance.formats.text import printable
from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import RELAXABLE, Outcome, Result, Status
from tosa_conformance.verifier.triage.causes import likely_causes

_GOOD = (Outcome.PASS, Outcome.ACCEPTED)


@dataclass(frozen=True)
class Difference:
    old: Report
    new: Report
    regressions: list[Result]  # as they are now
    fixes: list[Result]  # as they were
    changes: list[Result]  # from one failure to another
    added: list[Result]
    removed: list[Result]


def compare_runs(old: Report, new: Report) -> Difference:
    before = {result.id: result for result in old.results}
    found = Difference(old, new, [], [], [], [], [])
    for result in new.results:
        earlier = before.pop(result.id, None)
        if earlier is None:
            found.added.append(result)
        elif earlier.outcome is not result.outcome:
            if result.outcome is Outcome.PASS or (
                result.outcome in _GOOD and earlier.outcome not in _GOOD
            ):
                found.fixes.append(earlier)
            else:
                (found.regressions if earlier.outcome in _GOOD else found.changes).append(result)
        elif _is_worse_kind(earlier, result):
            found.regressions.append(result)
    # A pass is lost too if the backend has since dropped its case from its claim.
    claim = Claim(**old.header.claim)
    has_shrunk = new.header.outside_claim and claim.narrowed_to(Claim(**new.header.claim)) != claim
    for earlier in before.values():
        if earlier.outcome in _GOOD and has_shrunk:
            found.regressions.append(replace(earlier, outcome=Outcome.UNSUPPORTED, kind=""))
        else:
            found.removed.append(earlier)
    return found


def _is_worse_kind(earlier: Result, result: Result) -> bool:
    """A result that was within its bound, and broke only a lesser rule, no longer is."""
    is_wrong = result.outcome is Outcome.WRONG
    return is_wrong and earlier.kind in RELAXABLE and result.kind not in RELAXABLE


def render(found: Difference) -> str:
    lines = []
    sections = (
        ("Regressions", found.regressions, found.new),
        ("Fixes", found.fixes, found.old),
        ("Failing in another way", found.changes, found.new),
    )
    for title, results, report in sections:
        lines.append(f"{title}: {summary.cases(len(results))}")
        plain = [replace(result, status=Status.NEW) for result in results]
        for cause in likely_causes(plain, report.results):
            lines += [
                f"  {cause.title} ({summary.cases(len(cause.results))})",
                f"    {cause.example.id}",
            ]
    for which, results in ("new", found.added), ("old", found.removed):
        if results:
            failing = sum(result.outcome not in _GOOD for result in results)
            lines.append(
                f"Only in the {which} run: {summary.cases(len(results))}, {failing} failing"
            )
    if not found.new.is_complete:
        lines.append("The new run stopped early, so it may hide regressions.")
    if found.old.header.suite != found.new.header.suite:
        lines.append("The runs used different suites, so a case's data may differ.")
    return printable("\n".join(lines)) + "\n"
