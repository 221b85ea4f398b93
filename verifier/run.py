"""One run of a backend over cases, from the claim to the closing line of the report."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.requirements import Claim
from tosa_conformance.core.version import VERSION
from tosa_conformance.formats.text import read_toml
from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.case import NEGATIVE, TIERS, WHOLE_MODEL, CaseSource
from tosa_conformance.testcase.selection import Selection, families, within
from tosa_conformance.verifier.backends.fingerprint import fingerprint
from tosa_conformance.verifier.gate.expectations import Catalogue, Expectations, Tested
from tosa_conformance.verifier.gate.status import Gate
from tosa_conformance.verifier.reports.jsonl import ReportWriter, read_report
from tosa_conformance.verifier.reports.report import Header, Report
from tosa_conformance.verifier.results import Result
from tosa_conformance.verifier.workers.pool import Pool


@dataclass(frozen=True)
class Cases:
    """The selected cases, and where they come from."""

    sources: Sequence[CaseSource]
    identity: str  # of the stored suite, or of the specs and seed
    selection: Selection  # with the edition of a stored suite, if that is older
    whole: bool  # nothing but a claim and an edition narrows them from the standard tier
    outside_target: Mapping[str, int] = field(default_factory=dict)  # how many, by the limit
    origin: str = ""  # in words
    catalogue: Catalogue = lambda selection: ()


@dataclass(frozen=True)
class RunOptions:
    jobs: int = 1
    expectations: Sequence[Path] = ()
    report: Path | None = None
    shard: tuple[int, int] = (1, 1)
    fail_fast: bool = False
    resume: bool = False
    last_failed: bool = False
    for_baseline: bool = False  # every case counts, however old the other expectation files are
    pruned: Path | None = None  # one of the expectations, whose fixed cases are about to go
    rerun_command: str = ""  # runs one case again, when an id is added
    # Runs a whole model, and then asks the backend about its layers.
    examine: Callable[[CaseSource], Result] | None = None
    # Finds the part at fault in failing graphs. It is told how long the run took.
    blame: Callable[[Sequence[Result], Mapping[str, CaseSource], Pool, float], None] | None = None


def run_cases(
    cases: Cases,
    pool: Pool,
    options: RunOptions,
    on_progress: Callable[[Result, int], object] = lambda result, total: None,
) -> Report:
    backend, edition, started = pool.backend, cases.selection.edition, datetime.now(UTC)
    expectations = Expectations.read(options.expectations, backend.expectations)
    if options.for_baseline:
        expectations.edition = edition
    gate = Gate(
        expectations,
        partial=backend.partial,
        needs_models=not pool.spec.partial,
        relax=pool.relax,
        edition=edition,
        pruned=options.pruned,
    )
    claimed = within(cases.sources, backend.claim)
    dropped = gate.dropped(cases.sources, claimed)
    chosen = [*claimed, *(source for source in cases.sources if source.info.id in dropped)]
    outside_claim = len(cases.sources) - len(chosen)

    earlier_failures, (number, count) = [], options.shard
    if options.last_failed:
        earlier = _last_run(options.report)
        earlier_failures = [*(result.id for result in earlier.failures), *earlier.not_rerun]
        chosen = _with_twins(chosen, earlier_failures)
        if earlier.header.shard[1] > 1:
            number = count = 1  # these are the failures of one shard already
    shard = {s.info.id: s for family in families(chosen)[number - 1 :: count] for s in family}
    if not shard:
        raise InputError("no case is left to run, once the backend's claim and the shard apply")

    identity = {"fingerprint": fingerprint(pool.spec, backend)} if options.report else {}
    header = Header(
        tool=f"tosa-conformance {VERSION}",
        backend=backend.to_json() | identity,
        claim=pool.claim.to_json(),
        suite=cases.identity,
        selection=digest("\n".join(source.info.id for source in chosen).encode()),
        cases=len(shard),
        outside_claim=outside_claim,
        whole=cases.whole and not options.last_failed,
        shard=[number, count],
        relax=pool.relax,
        rerun=options.rerun_command,
        edition=edition,
        gated_edition=gate.edition,
        precision=pool.claim.precision,
        earlier_failures=earlier_failures,
        target={"name": pool.target.name, "sha256": pool.target.sha256} if pool.target else {},
        outside_target=dict(cases.outside_target),
        date=started.isoformat(timespec="seconds"),
        origin=cases.origin,
        selected=_selected(cases.selection, chosen),
        backends_expectations=[read_toml(path) for path in backend.expectations],
        needs_models=gate.needs_models,
    )
    finished = [gate.admit(each) for each in _resumed(header, options, shard)]
    remaining = [source for case_id, source in shard.items() if case_id not in gate.results]
    fresh = chain(
        (dropped[source.info.id] for source in remaining if source.info.id in dropped),
        _results([source for source in remaining if source.info.id not in dropped], pool, options),
    )
    with ReportWriter(options.report, header, finished) as writer:
        for result in finished:
            on_progress(result, len(shard))
        for result in fresh:
            writer.add(gate.admit(result))
            on_progress(result, len(shard))
            if options.fail_fast and result.status.fails:
                break
        results = [gate.results[case_id] for case_id in shard if case_id in gate.results]
        if options.blame:
            options.blame(results, shard, pool, (datetime.now(UTC) - started).total_seconds())
        stale = expectations.stale_globs(cases.sources, cases.catalogue, is_whole_run=cases.whole)
        report = Report(header, results, stale)
        writer.finish(report)
    return report


def _results(sources: Sequence[CaseSource], pool: Pool, options: RunOptions) -> Iterator[Result]:
    others = []
    for source in sources:
        if options.examine and WHOLE_MODEL in source.info.tags:
            yield options.examine(source)
        else:
            others.append(source)
    yield from pool.run(others, options.jobs)


def _selected(selection: Selection, chosen: Sequence[CaseSource]) -> dict[str, Any]:
    twins = {source.info.twin for source in chosen}  # they come along from any tier
    tier = max((each.info.tier for each in chosen if each.info.id not in twins), key=TIERS.index)
    tags = [*selection.exclude_tags, NEGATIVE] if selection.valid_only else selection.exclude_tags
    plain = replace(selection, tier=tier, claim=Claim(), exclude_tags=list(dict.fromkeys(tags)))
    return Tested(plain).to_table()


def _resumed(header: Header, options: RunOptions, ids: Collection[str]) -> list[Result]:
    if not options.resume or options.report is None or not options.report.exists():
        return []
    earlier = read_report(options.report, unfinished=True)
    difference = header.difference(earlier.header)
    if earlier.header.shard != header.shard or any(r.id not in ids for r in earlier.results):
        difference = difference or "shard"
    if difference:
        raise InputError(f"{options.report}: cannot resume a run with another {difference}")
    return earlier.results


def _last_run(report: Path | None) -> Report:
    if report is None:
        raise InputError("rerunning the last failures needs the report of the last run")
    earlier = read_report(report, unfinished=True)
    if not earlier.failures and not earlier.not_rerun:
        raise InputError(f"{report}: no case failed the gate in that run")
    return earlier


def _with_twins(sources: Sequence[CaseSource], ids: Collection[str]) -> list[CaseSource]:
    wanted = set(ids)
    twins = {source.info.twin for source in sources if source.info.id in wanted}
    return [source for source in sources if source.info.id in wanted or source.info.id in twins]
