"""Makes a failure as small as it gets, for a bug report."""

from collections.abc import Iterable

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.generators.relatives.cuts import CUTS, fewer_invocations, fewer_outputs
from tosa_conformance.generators.relatives.smaller import SIMPLIFICATIONS
from tosa_conformance.testcase.case import CaseSource, Verdict
from tosa_conformance.verifier.results import NO_FAULT, OVER_BUDGET, Outcome
from tosa_conformance.verifier.workers.runner import Runner
from tosa_conformance.workflows.reducer import Failure, Reducer

_NOT_FAILURES = (*NO_FAULT, Outcome.UNSUPPORTED, Outcome.UNANSWERED)


def first_failure(sources: Iterable[CaseSource], runner: Runner) -> Failure | None:
    claimed = (source for source in sources if runner.backend.claim.covers(source.requirements))
    for source in claimed:
        (result,) = runner.run([source], keep_outputs=True)
        if result.outcome not in _NOT_FAILURES:
            return Failure(source.load(), result)
    return None


@standard_arithmetic()
def shrunk(failure: Failure, runner: Runner, seconds: float) -> Failure:
    """A negative case is one edit away from a small valid one already, and stays as it is.

    So does a case that is only over its budget, which a few elements would pass or fail by luck.
    """
    if failure.case.verdict is not Verdict.VALID or failure.result.kind == OVER_BUDGET:
        return failure
    passes = fewer_invocations, fewer_outputs, *CUTS, *SIMPLIFICATIONS
    return Reducer(failure, runner, seconds).reduce(passes)
