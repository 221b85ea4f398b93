"""The expectation files of a run: applying, writing and pruning them, from a report alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.requirements import Claim
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.gate import baseline
from tosa_conformance.verifier.gate.expectations import Catalogue, Expectations, read_expectations
from tosa_conformance.verifier.gate.status import Gate, Policy
from tosa_conformance.verifier.gate.tested import Tested
from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.reports.report import Report


@dataclass(frozen=True)
class GateFiles:
    expect: Sequence[Path] = ()
    written: Path | None = None  # lists the run's failures afterwards, and does not apply to it
    pruned: Path | None = None  # applies, and loses the cases that pass

    def __post_init__(self) -> None:
        if self.written and self.pruned:
            raise InputError("give only one of --write-baseline and --prune-baseline")

    @property
    def only_read(self) -> list[Path]:
        updated = self.written or self.pruned
        return [each for each in self.expect if not updated or each.resolve() != updated.resolve()]

    def check(self) -> None:
        """Refuse a bad file now, and not after the run."""
        if self.written and self.written.is_file():
            read_expectations(self.written)
        _ = self.expectations

    @cached_property
    def expectations(self) -> Expectations:
        return Expectations.read([*self.only_read, *filter(None, [self.pruned])])

    @cached_property
    def _for_own_specs(self) -> Expectations:
        return Expectations([file.without_built_in_runs() for file in self.expectations.files])

    def gate(self, policy: Policy, *, own_specs: bool) -> Gate:
        """For a baseline, every case counts, however old the other files are."""
        expectations = self._for_own_specs if own_specs else self.expectations
        edition = policy.edition if self.written else min(policy.edition, expectations.edition)
        return Gate(expectations, replace(policy, edition=edition, pruned=self.pruned))


def gated_again(report: Report, files: GateFiles, catalogue: Catalogue) -> Report:
    """The report as it would be, had its run been given these files instead of its own."""
    header, claim = report.header, report.header.backend_claim
    is_partial = bool(header.backend.get("partial"))
    policy = Policy(is_partial, header.needs_models, header.relax, header.edition)
    gate = files.gate(policy, own_specs=header.own_specs)
    expectations = gate.expectations
    claims = (tested.selection.claim for tested in expectations.tested)
    if header.outside_claim and any(each.narrowed_to(claim) != each for each in claims):
        raise InputError(
            "the backend claims less than when the baseline was written, and the report lacks "
            "the cases that it has lost; run `verify` with the baseline"
        )
    results = [
        replace(result)
        for result in report.results
        if claim.covers(result.requirements) or expectations.baseline_runs_of(result)
    ]
    for result in sorted(results, key=lambda result: result.twin is not None):
        gate.admit(result)
    gone = len(report.results) - len(results)  # they stood only for another baseline's lost ground
    header = replace(header, cases=header.cases - gone, outside_claim=header.outside_claim + gone)
    return replace(
        report,
        header=replace(header, gated_edition=gate.policy.edition),
        results=results,
        unmatched=expectations.stale_globs((), catalogue, is_whole_run=header.whole),
        crashes=[gate.admit_crash(replace(crash)) for crash in report.crashes],
    )


def update_baseline(report: Report, files: GateFiles, catalogue: Catalogue) -> tuple[str, int]:
    """Write or prune the file. Returns what was done, in words, and the exit code."""
    run = baseline.Run(report.results, _tested(report), report.header.backend_claim, catalogue)
    if files.pruned:
        count = baseline.prune_baseline(files.pruned, run)
        return f"Took {summary.cases(count)} that now pass out of {files.pruned}.", report.exit_code
    assert files.written
    if not report.is_complete and not report.header.earlier_failures:
        raise InputError("the run stopped early, so it cannot make a baseline")
    if report.open:
        unanswered = summary.cases(len(report.open))
        raise InputError(f"the run has no answer to {unanswered}, so it cannot make a baseline")
    count = baseline.write_baseline(files.written, run)
    done = f"Listed {summary.cases(count)} in {files.written}."
    if report.unsteady or report.failing_crashes:
        return f"{done} {_LEFT_OUT}", 1
    return f"{done} Gate on it with --expect.", 0 if report.has_success else report.exit_code


_LEFT_OUT = (
    "It leaves out the failures that did not repeat alone, and any crash between two cases, so "
    "those still fail the gate. To excuse one, type an entry for it with strict = false."
)


def _tested(report: Report) -> Tested:
    """The cases of the run, and no others."""
    header = report.header
    claim = Claim(**header.claim)
    how = {
        "validates_only": bool(header.backend.get("validates_only")),
        "rounded": bool(header.rounding),
    }
    is_all = header.shard[1] == 1 and report.is_complete and not header.earlier_failures
    if header.is_built_in and is_all:
        selection = replace(Selection.from_table(header.selected), claim=claim)
        return Tested(selection, frozenset(), built_in=True, **how)
    return Tested(
        Selection(claim=claim, edition=header.edition),
        frozenset(result.id for result in report.results),
        within_target=bool(header.target),
        **how,
    )
