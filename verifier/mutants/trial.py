"""Runs one variation on one case in this process, within limits on time and memory."""

import resource
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from functools import partial

import psutil

from tosa_conformance.core.graph import Graph
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.testcase.case import Case, Verdict
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Crashed
from tosa_conformance.verifier.backends.builtin import Builtin
from tosa_conformance.verifier.judge.outcome import ask_here, judge_answer
from tosa_conformance.verifier.judge.tolerance import Rules
from tosa_conformance.verifier.mutants.interpreters import Varied, interpreter_for
from tosa_conformance.verifier.mutants.variation import Variation
from tosa_conformance.verifier.results import Outcome, Result

CPU_SECONDS = 60  # for one variation on one case
EXTRA_BYTES = 4 << 30  # beyond what the process holds once the case is loaded


class Finding(Enum):
    NOTHING = auto()
    FAILS = auto()  # the gate would fail, by the variation's own doing
    BROKE = auto()  # its code raised an error that it does not model, or passed a limit


def subjects(outline: Graph | tuple[str, ...]) -> set[str]:
    """The operators of a valid graph, or the labels of the rules that another breaks."""
    return {node.op for node in outline.nodes()} if isinstance(outline, Graph) else set(outline)


def worth_trying(variations: Iterable[Variation], case: Case) -> list[Variation]:
    """Those that can differ from the oracle here. One run of it spares one for each other."""
    if case.verdict is Verdict.UNPREDICTABLE:
        return []
    present = subjects(case.rules if case.verdict is Verdict.ERROR else case.model.graph)
    relevant = [each for each in variations if each.targets & present]
    if sum(bool(each.when) for each in relevant) < 2 or case.model.graph.is_dynamic:
        return relevant
    oracle = Varied(case.model.graph)
    for invocation in case.invocations:
        oracle.run(invocation.inputs)
    return [each for each in relevant if any(map(each.acts_on, oracle.applied))]


def try_on(variation: Variation, case: Case) -> tuple[Finding, Result]:
    with _bounded_time():
        answer = ask_here(partial(_OnCase(variation, case).load, case.model), case)
    result = judge_answer(case, answer, Rules())
    if result.outcome in (Outcome.PASS, Outcome.UNJUDGED):
        return Finding.NOTHING, result
    if result.outcome is Outcome.CRASH and not isinstance(answer.error, Crashed):
        return Finding.BROKE, result
    return Finding.FAILS, result


class _OnCase(Builtin):
    def __init__(self, variation: Variation, case: Case) -> None:
        self.variation, self.is_valid = variation, case.verdict is not Verdict.ERROR

    def interpreter(self, model: Model) -> Interpreter:
        interpreter = interpreter_for(self.variation, model.graph)
        if not self.is_valid:  # checking a valid graph again would only take time
            interpreter.check()
        return interpreter


@contextmanager
def bounded_memory() -> Iterator[None]:
    before = resource.getrlimit(resource.RLIMIT_AS)
    limits = [psutil.Process().memory_info().vms + EXTRA_BYTES, *before]
    lowest = min(limit for limit in limits if limit != resource.RLIM_INFINITY)
    resource.setrlimit(resource.RLIMIT_AS, (lowest, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


@contextmanager
def _bounded_time() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TimeoutError(f"it ran for more than {CPU_SECONDS} s")

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
