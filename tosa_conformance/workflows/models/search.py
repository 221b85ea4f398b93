"""Finds the smallest part of a failing model that still fails.

A longer prefix of a model is not always more wrong, so no layer is blamed by inference. Each
step runs a part by itself, on the oracle's inputs to it, and is kept only if that part fails.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TypeAlias

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Node
from tosa_conformance.generators.models.cases import info_of
from tosa_conformance.generators.models.layers import CutModel, Layer
from tosa_conformance.testcase.assess import assess, assess_with_budget
from tosa_conformance.testcase.case import WHOLE_MODEL
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.results import FINE_POINTS, OVER_BUDGET, Outcome, Result
from tosa_conformance.verifier.workers.runner import Runner
from tosa_conformance.workflows.models.profile import LayerError, unjudged
from tosa_conformance.workflows.shrink import Failure, attempt

# Runs of operators, by their positions, that are kept or dropped together.
Groups: TypeAlias = Sequence[tuple[int, ...]]

SEARCH_SECONDS = 900
FEW_LAYERS = 4  # as many as a compiler fuses as a rule
_SUSPECTS = 12
_FEW_OPERATORS = 32


class Search:
    def __init__(
        self, whole: Failure, cut: CutModel, runner: Runner, seconds: float = SEARCH_SECONDS
    ) -> None:
        self.whole, self.cut, self.runner = whole, cut, runner
        self.deadline, self.ran_out = time.monotonic() + seconds, False
        # Of the last part that failed, which is the smallest so far.
        self.positions: tuple[int, ...] = ()
        self.failure: Failure | None = None
        self.constant: Node | None = None  # of that part, if it is wrong even alone
        self._passed: set[tuple[int, ...]] = set()

    def suspects(self, errors: Sequence[LayerError]) -> list[Layer]:
        """Layers that break the specification come before those that are only over a budget."""
        wrong = [each for each in errors if self._shows_the_fault(each.result)]
        return [each.layer for each in sorted(wrong, key=lambda e: e.result.kind == OVER_BUDGET)]

    def run(self, suspects: Sequence[Layer]) -> None:
        layers = [layer.positions for layer in self.cut.layers]
        # A suspect may only have been rewritten, legally, together with the layers before it.
        around = (
            layers[max(0, suspect.number - count) : suspect.number]
            for suspect in suspects[:_SUSPECTS]
            for count in (1, FEW_LAYERS)
        )
        found = self._first_failing(around)
        if not found and self.whole.result.outcome is not Outcome.PASS:
            found = self._first_failing([layers])
        while found:
            found = self._trimmed(found)
            if len(found) > FEW_LAYERS:
                found = self._first_failing(_windows(found)) or found
            self._thinned(self._trimmed([(position,) for position in sorted(chain(*found))]))
            # Exposing the ends of layers may have hidden an earlier fault.
            last = next(at for at, layer in enumerate(layers) if self.positions[-1] in layer)
            found = self._first_failing([layers[:last]])
        self._blame_a_constant()

    def alone(self, position: int) -> Result:
        """The result of one operator, judged in full."""
        return self._attempt([position], is_judged=True).result

    def _blame_a_constant(self) -> None:
        if not self.cut.layers:  # the whole graph can be folded
            nodes = enumerate(self.cut.main.nodes)
            self._first_failing([(at,)] for at, node in nodes if self.cut.gives_tensors(node))
        elif self.failure and self.failure.result.outcome is Outcome.WRONG:
            positions = self.positions
            if self._first_failing([(at,)] for at in self.cut.constants_of(positions)):
                self.constant, self.positions = self.cut.main.nodes[self.positions[0]], positions

    def _trimmed(self, groups: Groups) -> Groups:
        """Drop what can go from either end. The end goes first, which favours early faults."""
        step = len(groups) // 2
        while step:
            if shorter := self._first_failing([groups[:-step], groups[step:]]):
                groups, step = shorter, min(step, len(shorter) - 1)
            else:
                step //= 2
        return groups

    def _thinned(self, groups: Groups) -> None:
        while 2 < len(groups) <= _FEW_OPERATORS:
            fewer = ([*groups[:at], *groups[at + 1 :]] for at in range(len(groups)))
            groups = self._first_failing(fewer) or ()

    def _first_failing(self, candidates: Iterable[Groups]) -> Groups | None:
        for groups in candidates:
            positions = tuple(sorted(chain(*groups)))
            if time.monotonic() > self.deadline:
                self.ran_out = True
                return None
            if positions and positions not in self._passed:
                failure = self._attempt(positions)
                if self._shows_the_fault(failure.result):
                    self.positions, self.failure = positions, failure
                    return groups
                self._passed.add(positions)
        return None

    def _attempt(self, positions: Sequence[int], *, is_judged: bool = False) -> Failure:
        whole, part = self.whole.case, self.cut.part(positions)
        inputs = [self._activations[name] for name in part.main.inputs]
        case_id = f"{whole.id.rpartition('/')[0]}/reproducer"
        info = info_of(case_id, self.cut.main.nodes[positions[-1]].op, part)
        if is_judged or self.whole.result.outcome in (Outcome.WRONG, Outcome.PASS):
            if WHOLE_MODEL in whole.info.tags:
                return attempt(assess_with_budget(info, Model(part), inputs), self.runner)
            return attempt(assess(info, Model(part), [inputs]), self.runner)
        return attempt(replace(unjudged(whole, part, inputs), info=info), self.runner)

    @cached_property
    def _activations(self) -> dict[str, Array]:
        computed = (
            name for node in self.cut.main.nodes if node.op != "CONST" for name in node.outputs
        )
        return self.cut.activations(self.whole.case.invocations[0].inputs, computed)

    def _shows_the_fault(self, result: Result) -> bool:
        """A lesser kind of wrong result, such as the sign of a zero, explains no worse one."""
        known = (self.failure or self.whole).result
        if known.outcome not in (Outcome.WRONG, Outcome.PASS):
            return result.outcome is known.outcome
        return result.outcome is Outcome.WRONG and _gravity(result) >= _gravity(known)


def _gravity(result: Result) -> int:
    if result.kind in FINE_POINTS:
        return 0
    return 1 if result.kind == OVER_BUDGET else 2


def _windows(groups: Groups) -> Iterator[Groups]:
    """For a fault that shows only close to where it is made."""
    return (groups[at : at + FEW_LAYERS] for at in range(len(groups) - FEW_LAYERS + 1))
