"""Runs random valid cases on a backend until a count or a time is used up."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count as numbers
from itertools import islice
from operator import attrgetter

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.progress import counted, stage
from tosa_conformance.core.requirements import Claim
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.fuzzing import FuzzedCase
from tosa_conformance.generators.specs.index import SpecCase
from tosa_conformance.testcase.case import OUTSIDE_TARGET
from tosa_conformance.testcase.targets.target import Target
from tosa_conformance.verifier.gate.status import Gate, Policy
from tosa_conformance.verifier.results import NO_FAULT, SUCCESSES, Result, Status
from tosa_conformance.verifier.triage.causes import Cause, foremost, likely_causes
from tosa_conformance.verifier.triage.sightings import Sighting, is_graph
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.blame import failing_part
from tosa_conformance.workflows.case_sources import planned_cases
from tosa_conformance.workflows.confirm import Confirmer
from tosa_conformance.workflows.diagnosis import diagnose
from tosa_conformance.workflows.findings import finding
from tosa_conformance.workflows.plan import RunPlan
from tosa_conformance.workflows.reducer import Failure

_SAVED_CAUSES = 20
_ROUND_SECONDS = 2
_KEPT_BYTES = 1 << 30  # of wrong outputs, which a flaky backend would not give again
_CUTTING_SECONDS = 300  # for all failing graphs together


@dataclass
class Findings:
    results: list[Result] = field(default_factory=list)
    failed: dict[str, FuzzedCase] = field(default_factory=dict)  # and not expected to, by id
    listed: Counter[str] = field(default_factory=Counter)  # how many more failed, by the reason
    crashes: list[Result] = field(default_factory=list)  # between two cases

    def causes(self) -> list[Cause]:
        failures = [result for result in self.results if result.id in self.failed]
        return likely_causes(failures, self.results)

    @property
    def exit_code(self) -> int:
        if self.failed or self.crashes:
            return 1
        if not self.results:
            return 2
        return 0 if any(each.outcome in SUCCESSES for each in self.results) else 1


@stage("Fuzzing")
def fuzz_backend(plan: RunPlan, pool: Pool, count: int, seconds: float) -> Findings:
    templates = planned_cases(replace(plan.selection, claim=Claim()), plan.origin.specs, 0)
    # No file was written for a random case, so none holds it to an earlier edition.
    gate = Gate(plan.files.expectations, Policy(pool.backend.partial, relax=plan.relax))
    cases = _draw_cases(templates, pool.claim, plan.origin.seed, pool.target)
    findings, kept_bytes = Findings(), 0
    for case, result in counted("Fuzzing", _run_for(cases, pool, plan.jobs, count, seconds)):
        findings.results.append(gate.admit(result))
        # An expectation cannot know which random cases will pass.
        if result.status.fails and result.outcome not in NO_FAULT:
            findings.failed[result.id] = case
            kept_bytes += sum(getattr(y, "nbytes", 0) for ys in result.outputs or () for y in ys)
        if result.id not in findings.failed or kept_bytes > _KEPT_BYTES:
            result.outputs = None
    pool.close_backends()
    findings.crashes = [each for each in pool.crashes if gate.admit_crash(each).status.fails]
    failures = sorted(
        (r for r in findings.results if r.id in findings.failed), key=attrgetter("id")
    )
    Confirmer(pool, plan.jobs).confirm(failures, findings.failed)
    deadline = time.monotonic() + _CUTTING_SECONDS
    for result in (each for each in failures if not each.is_unsteady):
        if is_graph(result):
            part = failing_part(
                result, findings.failed[result.id], pool, deadline - time.monotonic()
            )
            result.part = part.result if part else None
        if result.status is not Status.WORSE and (entry := gate.expectations.entry_like(result)):
            findings.listed[entry.reason] += 1
            del findings.failed[result.id]
    unlisted = [each for each in failures if each.id in findings.failed]
    diagnose(unlisted, findings.results, findings.failed, pool, 0)
    return findings


@stage("Shrinking")
def shrunk_examples(findings: Findings, pool: Pool, seconds: float) -> list[Failure]:
    """One for each cause. A graph that could not be cut up is then known by what it shrank to."""
    examples = []
    for cause in foremost(findings.causes(), _SAVED_CAUSES):
        result = cause.example
        failure = finding(Failure(findings.failed[result.id].load(), result), pool, seconds)
        if not Sighting.direct(result) and failure.result is not result:
            ops = [node.op for node in failure.case.model.graph.main.nodes if node.inputs]
            result.part = failure.result.as_part(ops[-1], ops) if ops else None
        examples.append(_named_after_its_graph(failure))
    return examples


def _named_after_its_graph(failure: Failure) -> Failure:
    """Shrinking may have removed the operator that a random case started from."""
    case, ops = failure.case, list(failure.result.traits)
    if not ops or case.info.op in ops:
        return failure
    signature = case.model.signature
    tensors = [*signature.inputs.values(), *signature.outputs.values()]
    dtypes = tuple(dict.fromkeys(tensor.dtype.label for tensor in tensors))
    numbers = case.id.rpartition("/")[2].partition(",")[2]
    name = f"{ops[-1].lower()}/fuzz/dtype={dtypes[0]},{numbers}"
    info = replace(case.info, id=name, op=ops[-1], dtypes=dtypes)
    return replace(failure, case=replace(case, info=info))


def _draw_cases(
    templates: Sequence[SpecCase], claim: Claim, seed: int, target: Target | None = None
) -> Iterator[FuzzedCase]:
    """An endless stream. Each operator is as likely as another, and half are random graphs."""
    pools: dict[bool, dict[str, list[SpecCase]]] = {}
    for template in templates:
        if not (template.info.twin or template.info.opt_in or OUTSIDE_TARGET in template.info.tags):
            by_op = pools.setdefault(template.is_random_graph, {})
            by_op.setdefault(template.info.op, []).append(template)
    random, number = Random(f"fuzz/{seed}"), numbers()
    while any(pools.values()):
        by_op = random.pick([each for each in pools.values() if each])
        op = random.pick(list(by_op))
        at = random.integer(0, len(by_op[op]) - 1)
        if claim == Claim() or claim.covers(by_op[op][at].requirements):
            yield FuzzedCase(by_op[op][at].planned, seed, next(number), claim, target)
            continue
        del by_op[op][at]
        if not by_op[op]:
            del by_op[op]
    raise InputError("the selection has no valid case inside the backend's claim to start from")


def _run_for(
    cases: Iterator[FuzzedCase], pool: Pool, jobs: int, count: int, seconds: float
) -> Iterator[tuple[FuzzedCase, Result]]:
    """Rounds grow while they are quick, so that a slow backend overshoots the time by little."""
    deadline, size = time.monotonic() + seconds, 2 * jobs
    while count > 0 and (started := time.monotonic()) < deadline:
        batch = {case.info.id: case for case in islice(cases, min(size, count))}
        count -= len(batch)
        results = pool.run(list(batch.values()), jobs, keep_outputs=True)
        yield from ((batch[result.id], result) for result in results)
        size *= 2 if time.monotonic() - started < _ROUND_SECONDS else 1
