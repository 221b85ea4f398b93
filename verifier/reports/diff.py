"""Two runs compared case by case."""

from dataclasses import dataclass, replace

from tosa_conformance.core.requirements import Claim
from tosa_conformance.formats.text import printable
from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import RELAXABLE, SUCCESSES, Outcome, Result, Status
from tosa_conformance.verifier.triage.causes import likely_causes


@dataclass(frozen=True)
class Difference:
    old: Report
    new: Report
    regressions: list[Result]  # as they are now
    fixes: list[Result]  # as they were
    changes: list[Result]  # from one failure to another
    added: list[Result]
    removed: list[Result]

    @property
    def has_new_crashes(self) -> bool:
        return bool(self.new.crashes and not self.old.crashes)

    @property
    def exit_code(self) -> int:
        if self.regressions or self.has_new_crashes or not self.new.has_run_its_course:
            return 1
        return 2 if self.new.open or not self.new.results else 0


def compare_runs(old: Report, new: Report) -> Difference:
    before = {result.id: result for result in old.results}
    found = Difference(old, new, [], [], [], [], [])
    for result in new.results:
        earlier = before.pop(result.id, None)
        if result.status is Status.OPEN:
            continue
        if earlier is None:
            found.added.append(result)
        elif earlier.outcome is not result.outcome:
            if result.outcome is Outcome.PASS or (
                result.outcome in SUCCESSES and earlier.outcome not in SUCCESSES
            ):
                found.fixes.append(earlier)
            else:
                (found.regressions if earlier.outcome in SUCCESSES else found.changes).append(
                    result
                )
        elif _is_worse(earlier, result):
            found.regressions.append(result)
    # A pass is lost too if the backend has since dropped its case from its claim.
    claim = Claim(**old.header.claim)
    has_shrunk = new.header.outside_claim and claim.narrowed_to(Claim(**new.header.claim)) != claim
    for earlier in before.values():
        if earlier.outcome in SUCCESSES and has_shrunk:
            found.regressions.append(replace(earlier, outcome=Outcome.UNSUPPORTED, kind=""))
        else:
            found.removed.append(earlier)
    return found


def _is_worse(earlier: Result, result: Result) -> bool:
    if result.outcome is not Outcome.WRONG:
        return False
    if (earlier.kind in RELAXABLE) != (result.kind in RELAXABLE):
        return earlier.kind in RELAXABLE  # it was within its bound, and broke only a lesser rule
    return bool(result.extent and earlier.limit and result.extent.exceeds(earlier.limit))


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
            failing = sum(result.outcome not in SUCCESSES for result in results)
            lines.append(
                f"Only in the {which} run: {summary.cases(len(results))}, {failing} failing"
            )
    if not found.new.is_complete:
        lines.append("The new run stopped early, so it may hide regressions.")
    if found.new.open:
        lines.append(f"The new run has no answer to {summary.cases(len(found.new.open))}.")
    if found.has_new_crashes:
        lines.append(f"The backend now crashes between cases, after {found.new.crashes[0].id}.")
    if found.old.header.suite != found.new.header.suite:
        lines.append("The runs used different suites, so a case's data may differ.")
    return printable("\n".join(lines)) + "\n"
