"""A run of a backend over cases, from the claim to the closing line of the report."""

import math
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.progress import stage
from tosa_conformance.core.requirements import Claim
from tosa_conformance.core.version import VERSION
from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.case import (
    FITTED,
    MODEL,
    TIERS,
    CaseSource,
)
from tosa_conformance.testcase.order import shard_of
from tosa_conformance.verifier.backends.fingerprint import fingerprint
from tosa_conformance.verifier.reports.jsonl import ReportWriter
from tosa_conformance.verifier.reports.report import Header, Report
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.case_sources import Cases
from tosa_conformance.workflows.degeneracy import degenerate_cases
from tosa_conformance.workflows.diagnosis import diagnose
from tosa_conformance.workflows.plan import RunPlan
from tosa_conformance.workflows.resume import last_failures, resumed
from tosa_conformance.workflows.run import Run

_SHARE_FOR_CAUSES = 0.2  # of --seconds, once a failure has settled the verdict


def untested(plan: RunPlan, cases: Cases) -> list[str]:
    """What the user may take for tested, though no case can show a fault there."""
    return [*cases.untested, *(degenerate_cases(cases.sources) if plan.origin.specs else ())]


def verify(plan: RunPlan, *, diagnoses: bool = True) -> Report:
    """A diagnosis only serves to name causes."""
    deadline = time.monotonic() + (plan.seconds or math.inf)
    plan.files.check()
    with plan.pool() as pool:
        pool.start()
        run = Run(plan, plan.origin.select(plan.selection, for_run=True), pool, deadline)
        started, (header, shard) = time.monotonic(), chosen_cases(run)
        report = Report(header, [])
        if plan.resume and plan.report and plan.report.exists():
            report = resumed(plan, header, shard, pool)
        for result in report.results:
            run.gate.admit(result)
        for crash in report.crashes:
            run.gate.admit_crash(crash)
        _note_news(report, run, pool)
        with ReportWriter(plan.report, report) as writer:
            has_stopped = _run_cases(run, pool, shard, writer)
            pool.close_backends()
            _note_news(report, run, pool)
            ran = (run.gate.results.get(source.info.id) for source in run.cases.sources)
            report.results[:] = filter(None, ran)
            if plan.seconds and len(report.results) < len(shard) and not has_stopped:
                report = replace(report, out_of_time=run.sample_so_far())
            seconds = time.monotonic() - started
            run.confirm(report.results, shard, deadline)
            if diagnoses:
                news = [each for each in report.results if each.status.is_news]
                diagnose(news, report.results, shard, pool, seconds, deadline - time.monotonic())
            report.unmatched[:] = run.gate.expectations.stale_globs(
                run.cases.sources, plan.catalogue, is_whole_run=run.cases.whole
            )
            writer.finish(report)
    return report


def _run_cases(run: Run, pool: Pool, shard: Mapping[str, CaseSource], writer: ReportWriter) -> bool:
    """Returns whether --fail-fast has stopped the run."""
    plan, has_failed = run.plan, False
    time_for_causes = run.deadline - _SHARE_FOR_CAUSES * (plan.seconds or 0)
    with stage("Verifying", len(shard)) as verifying:
        verifying.done = len(run.gate.results)
        for result in run.results([s for i, s in shard.items() if i not in run.gate.results]):
            _note_news(writer.report, run, pool)
            writer.add(result)
            verifying.done += 1
            has_failed |= bool(result.status.fails or writer.report.failing_crashes)
            if has_failed and plan.fail_fast and not plan.files.written:
                return True
            if has_failed and time.monotonic() > time_for_causes:
                run.start_no_more()
    return False


def _note_news(report: Report, run: Run, pool: Pool) -> None:
    report.crashes.extend(run.new_crashes())
    if pool.build:
        report.build.extend(file for file in pool.build.news() if file not in report.build)


def chosen_cases(run: Run) -> tuple[Header, dict[str, CaseSource]]:
    """The cases that this shard runs, by id and in their order."""
    plan, cases, runner = run.plan, run.cases, run.runner
    chosen = run.claimed(cases.sources)
    outside_claim = len(cases.sources) - len(chosen)
    earlier_failures, (number, count) = list[str](), plan.shard
    if plan.last_failed:
        earlier_failures, is_one_shard = last_failures(plan.report)
        chosen = _with_twins(chosen, earlier_failures)
        if is_one_shard:
            number = count = 1
    ordered = cases.ordered(chosen)
    shard = {s.info.id: s for s in (shard_of(ordered, number, count) if count > 1 else ordered)}
    if not shard:
        raise InputError("no case is left to run, once the backend's claim and the shard apply")
    identity = {"fingerprint": fingerprint(plan.backend)} if plan.report else {}
    selected, target = _selected(cases, chosen), runner.target
    # A whole id brings its case from any tier, where the rest of the selection does not reach.
    has_strays = selected.get("tier") == TIERS[-1] and cases.selection.tier != TIERS[-1]
    header = Header(
        tool=f"tosa-conformance {VERSION}",
        backend=runner.backend.to_json() | identity,
        claim=runner.claim.to_json(),
        suite=cases.identity,
        selection=digest("\n".join(source.info.id for source in chosen).encode()),
        cases=len(shard),
        outside_claim=outside_claim,
        whole=cases.whole and not plan.last_failed,
        shard=[number, count],
        relax=runner.relax,
        rerun=plan.rerun_command(),
        edition=cases.selection.edition,
        gated_edition=run.gate.policy.edition,
        precision=runner.claim.precision,
        earlier_failures=earlier_failures,
        pack=plan.pack,
        target={"name": target.name, "sha256": target.sha256} if target else {},
        outside_target=dict(cases.outside_target),
        fitted=sum(FITTED in source.info.tags for source in chosen),
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        origin=cases.origin,
        selected=selected,
        untested=untested(plan, cases),
        needs_models=run.gate.policy.needs_models,
        own_specs=bool(plan.origin.specs),
        is_built_in=cases.is_built_in and not has_strays,
    )
    return header, shard


def _selected(cases: Cases, chosen: Sequence[CaseSource]) -> dict[str, Any]:
    """With the highest tier that ran. A model's cases belong to none."""
    twins = {source.info.twin for source in chosen}  # they come along from any tier
    infos = (each.info for each in chosen if each.info.id not in twins)
    tier = max(
        (each.tier for each in infos if MODEL not in each.tags), key=TIERS.index, default=None
    )
    return replace(cases.selection, tier=tier, claim=Claim()).to_table()


def _with_twins(sources: Sequence[CaseSource], ids: Collection[str]) -> list[CaseSource]:
    wanted = set(ids)
    twins = {source.info.twin for source in sources if source.info.id in wanted}
    return [source for source in sources if source.info.id in wanted or source.info.id in twins]
