"""Names the outcome of a backend's answer to one case."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.rounding import Rounding
from tosa_conformance.testcase.case import Case, Verdict
from tosa_conformance.verifier.backend import (
    BadOutput,
    NoRoom,
    Rejected,
    Session,
    Unanswered,
    describe,
)
from tosa_conformance.verifier.complaints import shortened
from tosa_conformance.verifier.judge.answer import Answer, ask
from tosa_conformance.verifier.judge.outputs import worst_mismatch
from tosa_conformance.verifier.judge.rounding import rounded_case
from tosa_conformance.verifier.judge.tolerance import Rules, correcting_editions
from tosa_conformance.verifier.results import (
    BY_VALUE,
    NO_FAULT,
    NO_ROOM,
    RELAXABLE,
    Outcome,
    Result,
    Uncorrected,
)


def ask_here(load: Callable[[], Session], case: Case) -> Answer:
    """Run a case in this process."""
    if not case.is_run:
        return Answer([])
    return ask(load, [each.inputs for each in case.invocations], case.model.signature.outputs)


@standard_arithmetic()
def judge_answer(
    case: Case, answer: Answer, rules: Rules, *, validates_only: bool = False
) -> Result:
    """The result before the twin rule and the gate are applied."""
    result = _outcome(case, answer, rules, validates_only)
    if result.outcome is Outcome.WRONG and result.kind in BY_VALUE:
        case, result = _allowing_rounding(case, answer, rules, result)
    result.uncorrected = tuple(_uncorrected(result, case, answer, rules, validates_only))[::-1]
    result.message, result.seconds = shortened(result.message), answer.seconds
    result.formats = answer.formats
    result.needing(case.requirements)
    if case.verdict is Verdict.ERROR:
        result.kind = result.kind or case.rules[0]
    return result


def _allowing_rounding(
    case: Case, answer: Answer, rules: Rules, strict: Result
) -> tuple[Case, Result]:
    """Without a rule of rounding, this only notes whether one would let the result pass."""
    is_close = strict.extent and strict.extent.error <= 1 and not strict.extent.has_floats
    if not (rules.rounding or is_close):
        return case, strict
    rounded = rounded_case(case, rules.rounding or Rounding.DOUBLE, rules.version)
    if rounded is case:
        return case, strict
    result = _outcome(rounded, answer, rules, validates_only=False)
    if not rules.rounding:
        strict.rounded = result.outcome is Outcome.PASS
        return case, strict
    result.rounded = result.outcome in NO_FAULT
    if result.mismatch:
        result.message += f"\n  The {rules.rounding} rule of rounding does not explain that."
    return rounded, result


def _uncorrected(
    result: Result, case: Case, answer: Answer, rules: Rules, validates_only: bool
) -> Iterator[Uncorrected]:
    """For each correction that changed the result, the latest first."""
    outputs = (output for each in case.invocations for output in each.expected)
    editions = {edition for each in outputs for edition in correcting_editions(each, rules)}
    for edition in sorted(editions, reverse=True):
        before = _outcome(case, answer, replace(rules, edition=edition - 1), validates_only)
        if _verdict(before) != _verdict(result):
            yield Uncorrected(edition, *_verdict(before))
        result = before


_verdict = attrgetter("outcome", "kind", "extent")


def _outcome(case: Case, answer: Answer, rules: Rules, validates_only: bool) -> Result:
    info, error = case.info, answer.error
    if not case.is_run:
        return Result.of(info, Outcome.UNJUDGED, case.reason)
    if isinstance(error, Unanswered):
        return Result.of(info, Outcome.UNANSWERED, str(error))
    if isinstance(error, NoRoom):
        return Result.of(info, Outcome.UNSUPPORTED, str(error), NO_ROOM)
    if error and not isinstance(error, Unsupported | Rejected | BadOutput):
        return Result.of(info, Outcome.CRASH, describe(error))
    if case.verdict is Verdict.ERROR:
        if isinstance(error, Unsupported):
            return Result.of(info, Outcome.UNSUPPORTED, str(error))
        if isinstance(error, Rejected):
            return Result.of(info, Outcome.PASS)
        return Result.of(info, Outcome.ACCEPTED_INVALID, f"it breaks {case.reason}")

    # The worst fault wins, so a late refusal does not hide what earlier invocations gave.
    if isinstance(error, BadOutput) and not validates_only:
        return Result.of(info, Outcome.WRONG, str(error), "output")
    mismatch = None if validates_only else worst_mismatch(case, answer.outputs, rules)
    if isinstance(error, Rejected) and (mismatch is None or mismatch.kind in RELAXABLE):
        return Result.of(info, Outcome.REJECTED_VALID, str(error))
    if mismatch:
        result = Result.of(info, Outcome.WRONG, mismatch.message, mismatch.kind)
        result.mismatch, result.extent = mismatch.details, mismatch.extent
        return result
    if isinstance(error, Unsupported):
        return Result.of(info, Outcome.UNSUPPORTED, str(error))
    if validates_only:
        return Result.of(info, Outcome.ACCEPTED)
    if len(answer.outputs) != len(case.invocations):
        return Result.of(info, Outcome.WRONG, "an invocation has no outputs", "output")
    if case.verdict is Verdict.UNBOUNDED:
        return Result.of(info, Outcome.UNJUDGED, case.reason)
    return Result.of(info, Outcome.PASS)
