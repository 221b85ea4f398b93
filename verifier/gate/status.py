"""Decides what each outcome means for the exit code."""

from collections.abc import Collection, Sequence
from pathlib import Path

from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.testcase.case import (
    OUTSIDE_TARGET,
    STRICTER,
    UNSETTLED,
    WHOLE_MODEL,
    CaseSource,
)
from tosa_conformance.verifier.gate.expectations import Expectations
from tosa_conformance.verifier.results import Outcome, Result, Status

_HARMLESS = (Outcome.ACCEPTED, Outcome.UNJUDGED)
NO_FAULT = (Outcome.PASS, *_HARMLESS)
_REFUSALS = (Outcome.UNSUPPORTED, Outcome.REJECTED_VALID)


class Gate:
    """Applies the twin rule and the expectations to results, which come twin first."""

    def __init__(
        self,
        expectations: Expectations,
        *,
        partial: bool,
        needs_models: bool = False,
        relax: Collection[str] = (),
        edition: int = LATEST_EDITION,
        pruned: Path | None = None,
    ) -> None:
        """`pruned` is a file that is about to lose its entries for the cases that pass."""
        self.pruned = pruned
        self.expectations, self.partial, self.relax = expectations, partial, relax
        self.needs_models = needs_models  # a whole model must run, even on a partial backend
        self.edition = min(edition, expectations.edition)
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
        if result.status.fails and result.edition > self.edition:
            result.status = Status.NEWER
        self.results[result.id] = result
        return result

    def _classify(self, result: Result, twin: Result | None) -> tuple[Status, str]:
        listings, passed = self.expectations.listings_of(result), result.outcome in NO_FAULT
        entries = [each.entry for each in listings]
        if known := next((entry for entry in entries if entry.describes(result)), None):
            return Status.KNOWN, known.reason
        if passed:
            entries = [
                each.entry
                for each in listings
                if each.file.path != self.pruned or not each.entry.strict
            ]
        if strict := next((entry for entry in entries if entry.strict), None):
            return Status.UNEXPECTED_PASS if passed else Status.CHANGED, str(strict)
        if result.outcome is Outcome.PASS:
            return Status.OK, str(entries[0]) if entries else ""
        if not self._tolerates(result, twin):
            return (Status.CHANGED, str(entries[0])) if entries else (Status.NEW, "")
        if self._is_lost(result):
            return Status.LOST, "it passed when the baseline was written"
        return Status.TOLERATED, ""

    def _tolerates(self, result: Result, twin: Result | None) -> bool:
        if result.outcome in _HARMLESS or self._is_lifted(result):
            return True
        if result.outcome is Outcome.INCONCLUSIVE and twin:
            result = twin
        if UNSETTLED in result.tags or OUTSIDE_TARGET in result.tags:
            return result.outcome in _REFUSALS
        is_needed = self.needs_models and WHOLE_MODEL in result.tags
        return self.partial and not is_needed and result.outcome is Outcome.UNSUPPORTED

    def _is_lifted(self, result: Result) -> bool:
        return STRICTER in result.tags and STRICTER in self.relax

    def _is_lost(self, result: Result) -> bool:
        if result.outcome is Outcome.UNJUDGED or self._is_lifted(result):
            return False
        runs = self.expectations.baseline_runs_of(result)
        if result.outcome is Outcome.ACCEPTED:
            return any(not run.validates_only for run in runs)
        return bool(runs)
