"""Reduces a failing case for as long as the backend fails it in the same way."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from tosa_conformance.generators.simplify import SIMPLIFICATIONS, Draft
from tosa_conformance.testcase.assess import assess
from tosa_conformance.testcase.case import OUTSIDE_TARGET, Case, CaseSource, Verdict
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.results import NO_FAULT, OVER_BUDGET, Outcome, Result
from tosa_conformance.verifier.triage.sightings import gist_of
from tosa_conformance.verifier.workers.runner import Runner

_NOT_FAILURES = (*NO_FAULT, Outcome.UNSUPPORTED, Outcome.UNANSWERED)
_TELLING_WORDS = 10  # after these, a message tends to quote the graph


@dataclass(frozen=True)
class Failure:
    case: Case
    result: Result
    ran_out: bool = False  # of time, while it was being shrunk


def attempt(case: Case, runner: Runner) -> Failure:
    return Failure(case, runner.attempt(case))


def first_failure(sources: Iterable[CaseSource], runner: Runner) -> Failure | None:
    claimed = (source for source in sources if runner.backend.claim.covers(source.requirements))
    for source in claimed:
        (result,) = runner.run([source], keep_outputs=True)
        if result.outcome not in _NOT_FAILURES:
            return Failure(source.load(), result)
    return None


def shrunk(failure: Failure, runner: Runner, seconds: float) -> Failure:
    """A negative case is one edit away from a small valid one already, and stays as it is.

    So does a case that is only over its budget, which a few elements would pass or fail by luck.
    """
    if failure.case.verdict is not Verdict.VALID or failure.result.kind == OVER_BUDGET:
        return failure
    deadline = time.monotonic() + seconds
    symptom = _symptom(failure.result)
    tried: set[int] = set()
    while True:
        for case in _smaller_cases(failure.case):
            if time.monotonic() > deadline:
                return replace(failure, ran_out=True)
            inputs = (array.tobytes() for each in case.invocations for array in each.inputs)
            key = hash((case.model.flatbuffer, *inputs))
            if key not in tried and (OUTSIDE_TARGET in case.info.tags or runner.takes(case)):
                tried.add(key)
                found = attempt(case, runner)
                if _symptom(found.result) == symptom:
                    failure = found
                    break
        else:
            return failure


def _symptom(result: Result) -> tuple[str, ...]:
    """A smaller graph that fails with another complaint has met another fault."""
    words = [] if result.outcome is Outcome.WRONG else gist_of(result.message).split()
    return result.outcome, result.kind, *words[:_TELLING_WORDS]


def _smaller_cases(case: Case) -> Iterator[Case]:
    graph, runs = case.model.graph, [each.inputs for each in case.invocations]
    if len(runs) > 1:
        for fewer in runs[:1], runs[-1:], runs[:-1]:
            yield assess(case.info, case.model, fewer)
    # Sub-graphs, variables and later invocations all tie the types down.
    if len(runs) > 1 or len(graph.blocks) > 1 or case.model.signature.variables or graph.is_dynamic:
        return
    draft = Draft(graph, dict(zip(graph.main.inputs, runs[0], strict=True)))
    size = draft.size()
    for smaller in (each for simplify in SIMPLIFICATIONS for each in simplify(draft)):
        found = None
        # Most blind edits leave arguments that contradict each other.
        with suppress(LookupError, ValueError, ArithmeticError), np.errstate(all="ignore"):
            smaller.settle()
            if smaller.size() < size:
                found = assess(case.info, Model(smaller.graph), [list(smaller.inputs.values())])
        if found and found.verdict is Verdict.VALID:
            shapes = [data.shape for data in smaller.tensors().values()]
            yield replace(found, info=replace(case.info, rank=len(shapes[0]) if shapes else None))
