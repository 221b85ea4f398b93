"""Applies, writes and prunes expectation files, from a report alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.requirements import Claim
from tosa_conformance.testcase.case import TIERS
from tosa_conformance.verifier.gate import baseline
from tosa_conformance.verifier.gate.expectations import (
    FORMAT_VERSION,
    Catalogue,
    Expectations,
    Tested,
    expectations_from,
    read_expectations,
)
from tosa_conformance.verifier.gate.status import Gate
from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.workflows.options import Options

_REPORT = Path("the report's header")


def files_to_apply(options: Options) -> Sequence[Path]:
    """A file that is to be written is left out, and one that is to be pruned is taken in."""
    if options.write_baseline and options.prune_baseline:
        raise InputError("give only one of --write-baseline and --prune-baseline")
    path = options.write_baseline or options.prune_baseline
    if path is None:
        return options.expect
    if options.prune_baseline or path.is_file():
        read_expectations(path)  # refuse now, not after the run
    others = [each for each in options.expect if each.resolve() != path.resolve()]
    return [*others, path] if options.prune_baseline else others


def gated_again(report: Report, options: Options, catalogue: Catalogue) -> Report:
    """The report as it would be, had its run been given these files instead of its own."""
    header, claim = report.header, _backends_claim(report)
    expectations = Expectations(
        [read_expectations(path) for path in files_to_apply(options)],
        [expectations_from(data, _REPORT) for data in header.backends_expectations],
    )
    if options.write_baseline:
        expectations.edition = header.edition
    claims = (tested.selection.claim for tested in expectations.tested)
    if header.outside_claim and any(each.narrowed_to(claim) != each for each in claims):
        raise InputError(
            "the backend claims less than when the baseline was written, and the report lacks "
            "the cases that it has lost; run `verify` with the baseline"
        )
    gate = Gate(
        expectations,
        partial=bool(header.backend.get("partial")),
        needs_models=header.needs_models,
        relax=header.relax,
        edition=header.edition,
        pruned=options.prune_baseline,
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
    header = replace(header, gated_edition=gate.edition)
    stale = expectations.stale_globs((), catalogue, is_whole_run=header.whole)
    return Report(header, results, stale)


def update_baseline(report: Report, options: Options, catalogue: Catalogue) -> str:
    """Write or prune the file that the options name, and say what was done."""
    if options.write_baseline and not report.is_complete and not report.header.earlier_failures:
        raise InputError("the run stopped early, so it cannot make a baseline")
    run = baseline.Run(report.results, _tested(report), _backends_claim(report), catalogue)
    if path := options.prune_baseline:
        return (
            f"Took {summary.cases(baseline.prune_baseline(path, run))} that now pass out of {path}."
        )
    assert options.write_baseline
    count = baseline.write_baseline(options.write_baseline, run)
    return f"Listed {summary.cases(count)} in {options.write_baseline}. Gate on it with --expect."


def _backends_claim(report: Report) -> Claim:
    return Claim(**report.header.backend.get("claim", {}))


def _tested(report: Report) -> Tested:
    """A selection that has the cases of the run, and no others."""
    header = report.header
    table = header.selected or {"tier": TIERS[-1], "edition": header.edition}
    if (
        not header.selected
        or header.shard[1] > 1
        or header.earlier_failures
        or not report.is_complete
    ):
        table = table | {"cases": sorted(result.id for result in report.results)}
    flags = {
        "validates_only": bool(header.backend.get("validates_only")),
        "within_target": bool(header.target),
    }
    file = {"format_version": FORMAT_VERSION, "edition": header.edition}
    data = file | {"tested": [table | flags | {"claim": header.claim}]}
    return expectations_from(data, _REPORT).tested[0]
