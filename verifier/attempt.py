"""Gives one case to a backend in this process, and names the outcome."""

import time
import traceback
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from tosa_conformance.case import Case, Verdict
from tosa_conformance.errors import InputError
from tosa_conformance.verifier.backend import BadOutput, Crashed, Rejected, Session, Unsupported
from tosa_conformance.verifier.mismatch import compare
from tosa_conformance.verifier.results import Outcome, Result

MESSAGE_LIMIT = 4000


@dataclass(frozen=True)
class Answer:
    """The outputs of the invocations that ran, and the exception that ended them, if any."""

    outputs: list[Any]
    error: Exception | None = None
    seconds: float = 0.0


def ask(load: Callable[[], Session], case: Case) -> Answer:
    if case.verdict is Verdict.UNPREDICTABLE:
        return Answer([])  # nothing could be held against the backend, so it is not asked
    started, outputs, error = time.perf_counter(), [], None
    try:
        session = load()
        for invocation in case.invocations:
            found = session([array.copy() for array in invocation.inputs])
            # A backend may write its next result into the same buffers.
            outputs.append(_copied(found) if len(case.invocations) > 1 else found)
    except ScratchError:
        raise
    except Exception as raised:
        error = raised
    return Answer(outputs, error, round(time.perf_counter() - started, 5))


class ScratchError(InputError):
    """Our own scratch files could not be written, which is no fault of the backend."""


def _copied(found: Any) -> Any:
    if isinstance(found, dict):
        return {name: _copied(value) for name, value in found.items()}
    if isinstance(found, list | tuple):
        return [_copied(value) for value in found]
    return found.copy() if isinstance(found, np.ndarray) else found


def judge_answer(
    case: Case, answer: Answer, relax: Collection[str] = (), *, validates_only: bool = False
) -> Result:
    """The result before the twin rule and the gate are applied."""
    result = _outcome(case, answer, relax, validates_only)
    result.message, result.seconds = shortened(result.message), answer.seconds
    if case.verdict is Verdict.ERROR:
        result.kind = case.rules[0]
    return result


def _outcome(case: Case, answer: Answer, relax: Collection[str], validates_only: bool) -> Result:
    info, error = case.info, answer.error
    if case.verdict is Verdict.UNPREDICTABLE:
        return Result.of(info, Outcome.UNJUDGED, case.reason)
    if isinstance(error, Unsupported):
        return Result.of(info, Outcome.UNSUPPORTED, str(error))
    if isinstance(error, Rejected):
        if case.verdict is Verdict.ERROR:
            return Result.of(info, Outcome.PASS)
        return Result.of(info, Outcome.REJECTED_VALID, str(error))
    if error and not isinstance(error, BadOutput):
        return Result.of(info, Outcome.CRASH, describe(error))
    if case.verdict is Verdict.ERROR:
        return Result.of(info, Outcome.ACCEPTED_INVALID, f"it breaks {case.reason}")
    if validates_only:
        return Result.of(info, Outcome.ACCEPTED)
    if error:
        return Result.of(info, Outcome.WRONG, str(error), "output")
    for number, outputs in enumerate(answer.outputs):
        if mismatch := compare(case, number, outputs, relax):
            result = Result.of(info, Outcome.WRONG, mismatch.message, mismatch.kind)
            result.mismatch = mismatch.details
            return result
    if case.verdict is Verdict.UNBOUNDED:
        return Result.of(info, Outcome.UNJUDGED, case.reason)
    return Result.of(info, Outcome.PASS)


def describe(error: BaseException) -> str:
    if isinstance(error, Crashed):
        return str(error)
    summary = "".join(traceback.format_exception_only(error)).strip()
    return "\n".join([summary, *map(str.rstrip, traceback.format_tb(error.__traceback__)[-3:])])


def shortened(text: str) -> str:
    half = MESSAGE_LIMIT // 2
    text = text.strip()
    return text if len(text) <= MESSAGE_LIMIT else f"{text[:half]}\n[...]\n{text[-half:]}"
