"""One run of a backend over cases, from the claim to the closing line of the report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tosa_conformance import __version__
from tosa_conformance.case import CaseSource
from tosa_conformance.errors import InputError
from tosa_conformance.formats.case_files import digest
from tosa_conformance.requirements import Claim
from tosa_conformance.selection import families, within
from tosa_conformance.verifier.expectations import Expectations
from tosa_conformance.verifier.pool import Pool
from tosa_conformance.verifier.reports.stream import Header, Report, ReportWriter, read_report
from tosa_conformance.verifier.results import Result


@dataclass(frozen=True)
class Cases:
    """The selected cases, and where they come from."""

    sources: Sequence[CaseSource]
    identity: str  # of the stored suite, or of the specs and seed
    claim: Claim  # that the selection applied
    whole: bool  # nothing but that claim narrows them from the standard tier


@dataclass(frozen=True)
class RunOptions:
    jobs: int = 1
    expectations: Sequence[Path] = ()
    report: Path | None = None
    shard: tuple[int, int] = (1, 1)
    fail_fast: bool = False
    resume: bool = False
    last_failed: bool = False
    rerun_command: str = ""  # runs one case again, when an id is added


class Gate:
    """Applies the twin rule and the expectations to results, which come twin first."""

    def __init__(self, expectations: Expectations, *, partial: bool) -> None:
        self.expectations, self.partial = expectations, partial
        self.results: dict[str, Result] = {}

    def admit(self, result: Result) -> Result:
        twin = self.results.get(result.twin or "")
        result.apply_twin_rule(twin.outcome if twin else None)
        self.expectations.classify(result, partial=self.partial, twin=twin)
        self.results[result.id] = result
        return result


def run_cases(
    cases: Cases,
    pool: Pool,
    options: RunOptions,
    on_progress: Callable[[Result, int], object] = lambda result, total: None,
) -> Report:
    backend = pool.backend
    gate = Gate(
        Expectations([*options.expectations, *backend.expectations]), partial=backend.partial
    )
    claimed = within(cases.sources, backend.claim)
    chosen = _failed_last_time(claimed, options.report) if options.last_failed else claimed
    number, count = options.shard
    shard = [source for family in families(chosen)[number - 1 :: count] for source in family]
    if not shard:
        raise InputError("no case is left to run, once the backend's claim and the shard apply")
    header = Header(
        tool=f"tosa-conformance {__version__}",
        backend=backend.to_json(),
        claim=backend.claim.narrowed_to(cases.claim).to_json(),
        suite=cases.identity,
        selection=digest("\n".join(source.info.id for source in chosen).encode()),
        cases=len(shard),
        outside_claim=len(cases.sources) - len(claimed),
        whole=cases.whole and not options.last_failed,
        shard=list(options.shard),
        relax=sorted(pool.relax),
        rerun=options.rerun_command,
    )
    finished = [gate.admit(result) for result in _resumed(header, options)]
    remaining = [source for source in shard if source.info.id not in gate.results]
    with ReportWriter(options.report, header, finished) as writer:
        for result in finished:
            on_progress(result, len(shard))
        for result in map(gate.admit, pool.run(remaining, options.jobs)):
            writer.add(result)
            on_progress(result, len(shard))
            if options.fail_fast and result.status.fails:
                break
        results = [gate.results[s.info.id] for s in shard if s.info.id in gate.results]
        unmatched = gate.expectations.unmatched
        stale = [glob for glob, path in unmatched.items() if path in options.expectations]
        report = Report(header, results, stale)
        writer.finish(report)
    return report


def _resumed(header: Header, options: RunOptions) -> list[Result]:
    if not options.resume or options.report is None or not options.report.exists():
        return []
    earlier = read_report(options.report, unfinished=True)
    if difference := header.difference(earlier.header) or (
        earlier.header.shard != header.shard and "shard"
    ):
        raise InputError(f"{options.report}: cannot resume a run with another {difference}")
    return earlier.results


def _failed_last_time(sources: Sequence[CaseSource], report: Path | None) -> list[CaseSource]:
    if report is None:
        raise InputError("rerunning the last failures needs the report of the last run")
    results = read_report(report, unfinished=True).results
    failed = [result for result in results if result.status.fails]
    if not failed:
        raise InputError(f"{report}: no case failed the gate in that run")
    ids = {case_id for result in failed for case_id in (result.id, result.twin)}
    return [source for source in sources if source.info.id in ids]
