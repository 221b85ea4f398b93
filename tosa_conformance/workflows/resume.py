"""Takes up an earlier run, once it is clear that the backend is still the same."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.progress import stage
from tosa_conformance.testcase.case import WHOLE_MODEL, CaseSource
from tosa_conformance.verifier.reports.jsonl import read_report
from tosa_conformance.verifier.reports.report import Header, Report
from tosa_conformance.verifier.results import Outcome, Result
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.confirm import spread
from tosa_conformance.workflows.plan import RunPlan

_CHECKED, _CHECKED_SHARE = 100, 0.02  # finished cases, whichever is more
_AT_A_TIME, _SECONDS = 20, 120


def resumed(plan: RunPlan, header: Header, sources: Mapping[str, CaseSource], pool: Pool) -> Report:
    """What the interrupted run has found, under the new header."""
    path = plan.report
    assert path and pool.build
    earlier = read_report(path)
    files = [*pool.build.files.values(), *pool.build.as_now(earlier.build)]
    difference = Report(header, [], build=files).difference(earlier)
    if earlier.header.shard != header.shard or any(r.id not in sources for r in earlier.results):
        difference = difference or "shard"
    if difference:
        raise InputError(f"{path}: cannot resume a run with another {difference}")
    if not pool.spec.is_recorded and (change := _change(earlier, sources, pool, plan)):
        raise InputError(
            f"{path}: cannot resume, as {change}. The backend has changed, or is flaky; "
            "start again without --resume"
        )
    return replace(earlier, header=header, unmatched=[], out_of_time=None, is_finished=True)


@stage("Checking that the backend is unchanged")
def _change(
    earlier: Report, sources: Mapping[str, CaseSource], pool: Pool, plan: RunPlan
) -> str | None:
    """No file shows the environment or a remote board, so some finished cases run again."""
    credited = spread(each for each in earlier.results if _is_worth_checking(each, pool, plan))
    credited = credited[: max(_CHECKED, int(_CHECKED_SHARE * len(credited)))]
    deadline = time.monotonic() + _SECONDS
    for first in range(0, len(credited), _AT_A_TIME):
        if time.monotonic() > deadline:
            break
        some = {each.id: each for each in credited[first : first + _AT_A_TIME]}
        for now in list(pool.run([sources[case_id] for case_id in some], plan.jobs)):
            if now.outcome is not (then := some[now.id]).outcome:
                return f"{now.id} was `{then.outcome}` and is now `{now.outcome}`"
            if now.extent and then.extent and now.extent.exceeds(then.extent.loosened()):
                return f"{now.id} is now more wrong than it was"
    return None


def _is_worth_checking(result: Result, pool: Pool, plan: RunPlan) -> bool:
    """A failure stays one whatever it does now, and a case that takes long shows no more."""
    if result.status.fails or result.outcome in (Outcome.TIMEOUT, Outcome.INCONCLUSIVE):
        return False
    is_examined = WHOLE_MODEL in result.tags and result.outcome is not Outcome.PASS
    may_vary = any(not each.entry.strict for each in plan.files.expectations.listings_of(result))
    return not (is_examined or may_vary) and pool.claim.covers(result.requirements)


def last_failures(path: Path | None) -> tuple[list[str], bool]:
    """The ids that --last-failed must run, and whether they are those of one shard."""
    if path is None:
        raise InputError("rerunning the last failures needs the report of the last run")
    earlier = read_report(path)
    unsettled = (*earlier.failures, *earlier.failing_crashes, *earlier.open)
    ids = [name for each in unsettled for name in filter(None, (each.after, each.id))]
    if not (ids := list(dict.fromkeys([*ids, *earlier.not_rerun]))):
        raise InputError(f"{path}: no case failed the gate in that run")
    return ids, earlier.header.shard[1] > 1
