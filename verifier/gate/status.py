"""Decides what each outcome means for the exit code."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.core.rounding import rounding_in_force
from tosa_conformance.testcase.case import (
    FLAWED,
    OUTSIDE_TARGET,
    STRICTER,
    TARGET,
    UNSETTLED,
    WHOLE_MODEL,
    CaseSource,
)
from tosa_conformance.verifier.gate.expectations import Expectations, extent_of
from tosa_conformance.verifier.results import NO_FAULT, NO_ROOM, Outcome, Result, Status

_REFUSALS = (Outcome.UNSUPPORTED, Outcome.REJECTED_VALID)


@dataclass(frozen=True)
class Policy:
    """What a gate asks of a run, apart from what expectation files say."""

    partial: bool = False
    needs_models: bool = False  # a whole model must run, even on a partial backend
    relax: Collection[str] = ()
    edition: int = LATEST_EDITION  # the last whose cases and corrections count
    pruned: Path | None = None  # a file that is about to lose its entries for the cases that pass


class Gate:
    """Applies the twin rule and the expectations to results, which come twin first."""

    def __init__(self, expectations: Expectations, policy: Policy) -> None:
        self.expectations, self.policy = expectations, policy
        self.results: dict[str, Result] = {}

    def dropped(
        self, sources: Sequence[CaseSource], claimed: Sequence[CaseSource]
    ) -> dict[str, Result]:
        """A result for each case that passed in the baseline, and is no longer claimed."""
        claimed_ids = {source.info.id for source in claimed}
        message = "the backend's claim no longer covers it"
        return {
            source.info.id: Result.of(source.info, Outcome.UNSUPPORTED, message).needing(
                source.requirements
            )
            for source in sources
            if source.info.id not in claimed_ids
            and self.expectations.baseline_runs_of(source)
            and not any(each.entry.strict for each in self.expectations.listings_of(source))
        }

    def admit(self, result: Result) -> Result:
        twin = self.results.get(result.twin or "")
        result.apply_twin_rule(twin.outcome if twin else None)
        result.status, result.reason = self._classify(result, twin)
        if result.status.fails and _was_never_asked(result, twin):
            result.status, result.reason = Status.OPEN, ""
        elif result.status.fails and self._is_newer(result, twin):
            result.status = Status.NEWER
        self.results[result.id] = result
        return result

    def admit_crash(self, crash: Result) -> Result:
        """Of one between two cases. Only an entry that lets the case before it crash excuses it."""
        entries = (each.entry for each in self.expectations.listings_of(crash))
        known = next((entry for entry in entries if entry.describes(crash)), None)
        crash.status, crash.reason = (Status.KNOWN, known.reason) if known else (Status.NEW, "")
        return crash

    def _is_newer(self, result: Result, twin: Result | None) -> bool:
        """Whether it fails only by what later editions brought. A target's cases are its own."""
        if result.edition > self.policy.edition and TARGET not in result.tags:
            return True
        return not self._classify(result.as_in(self.policy.edition), twin)[0].fails

    def _classify(self, result: Result, twin: Result | None) -> tuple[Status, str]:
        listings, passed = self.expectations.listings_of(result), result.outcome in NO_FAULT
        entries = [each.entry for each in listings]
        if known := next((entry for entry in entries if entry.describes(result)), None):
            if limit := self.expectations.exceeded_by(result):
                return Status.WORSE, f"{extent_of(result)}; the baseline permits {limit}"
            return Status.KNOWN, known.reason
        if exceeded := next((entry for entry in entries if entry.names(result)), None):
            return Status.WORSE, f"{extent_of(result)}; it is {exceeded}"
        if passed:
            entries = [
                each.entry
                for each in listings
                if each.file.path != self.policy.pruned or not each.entry.strict
            ]
        if strict := next((entry for entry in entries if entry.strict), None):
            return Status.UNEXPECTED_PASS if passed else Status.CHANGED, str(strict)
        if result.rounded and passed and self._was_exact(result):
            return Status.LOST, "it gave TOSA's own result when the baseline was written"
        if result.outcome is Outcome.PASS:
            return Status.OK, str(entries[0]) if entries else ""
        if not self._tolerates(result, twin):
            return (Status.CHANGED, str(entries[0])) if entries else (Status.NEW, "")
        if self._is_lost(result):
            return Status.LOST, "it passed when the baseline was written"
        return Status.TOLERATED, ""

    def _was_exact(self, result: Result) -> bool:
        """A backend cannot loosen a gate by starting to declare a rule. Only the user can."""
        runs = self.expectations.baseline_runs_of(result)
        is_asked = rounding_in_force(self.policy.relax, None)
        return not is_asked and any(not (run.rounded or run.validates_only) for run in runs)

    def _tolerates(self, result: Result, twin: Result | None) -> bool:
        if _is_unjudged_model(result):
            return not (self.policy.needs_models or FLAWED in result.tags)
        if result.outcome in NO_FAULT or self._is_lifted(result):
            return True
        result = _deciding(result, twin)
        if UNSETTLED in result.tags or OUTSIDE_TARGET in result.tags:
            return result.outcome in _REFUSALS
        is_needed = TARGET in result.tags or (
            self.policy.needs_models and WHOLE_MODEL in result.tags
        )
        return self.policy.partial and not is_needed and result.outcome is Outcome.UNSUPPORTED

    def _is_lifted(self, result: Result) -> bool:
        return STRICTER in result.tags and STRICTER in self.policy.relax

    def _is_lost(self, result: Result) -> bool:
        if result.outcome is Outcome.UNJUDGED or self._is_lifted(result):
            return False
        runs = self.expectations.baseline_runs_of(result)
        if result.outcome is Outcome.ACCEPTED:
            return any(not run.validates_only for run in runs)
        return bool(runs)


def _deciding(result: Result, twin: Result | None) -> Result:
    """A rejection that shows nothing is as good or as bad as what became of its twin."""
    return twin if twin and result.outcome is Outcome.INCONCLUSIVE else result


def _was_never_asked(result: Result, twin: Result | None) -> bool:
    deciding = _deciding(result, twin)
    is_unanswered = deciding.outcome is Outcome.UNANSWERED or deciding.kind == NO_ROOM
    return is_unanswered or _is_unjudged_model(result)


def _is_unjudged_model(result: Result) -> bool:
    is_unjudged = result.outcome is Outcome.UNJUDGED and WHOLE_MODEL in result.tags
    return is_unjudged and (result.rounded or FLAWED in result.tags)
