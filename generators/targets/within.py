"""The planned cases that a target runs: those inside it, and those that can be fitted to it."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.progress import counted
from tosa_conformance.generators.specs.index import (
    IndexedCase,
    IndexedGroup,
    OperatorIndex,
    SpecCase,
    target_index,
)
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.specs.reader import Place
from tosa_conformance.generators.targets.fitting import EDITION, Fitter
from tosa_conformance.testcase.case import FITTED, Case, CaseInfo, CaseSource, original_of
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.testcase.targets.sieve import Sieve
from tosa_conformance.testcase.targets.target import Breach, Target


def before_fitting(selection: Selection) -> Selection:
    """The cases from which those that a selection names may have been fitted."""
    starts = (glob.partition(FITTED) for glob in selection.ids)
    ids = [
        start.removesuffix(",") + "*" * (not start.endswith(",")) if word else start
        for start, word, _ in starts
    ]
    return replace(selection, ids=ids, tags=() if FITTED in selection.tags else selection.tags)


class Within:
    """For the targets that we ship, an index has each case's breach and its fitted case."""

    def __init__(
        self, target: Target, can_fail: Callable[[Case], bool], *, is_indexed: bool
    ) -> None:
        self.target, self.fitter = target, Fitter(target, can_fail)
        self._index = cache(partial(target_index, target, EDITION)) if is_indexed else None
        self.sieve = Sieve(target, self._known)

    def _index_of(self, op: str) -> OperatorIndex | None:
        index = self._index(op) if self._index else None
        return index if index and fitted_key(self.target) in index else None

    def _known(self, case: CaseSource) -> Breach | None:
        if not (index := self._index_of(case.info.op)):
            raise KeyError(case.info.id)
        words = index.breaches[case.info.id]
        return Breach(*words) if words else None

    def fitted(self, cases: Sequence[SpecCase], outside: Container[str]) -> list[SpecCase]:
        by_op: dict[str, dict[str, SpecCase]] = defaultdict(dict)
        for case in cases:
            if case.info.id in outside and case.info.op in self.target.operators:
                by_op[case.info.op][case.info.id] = case
        indices = {op: self._index_of(op) for op in by_op}
        known = (self._indexed(index, by_op[op]) for op, index in indices.items() if index)
        others = [case for case in cases if not indices.get(case.info.op)]
        built = (planned for planned, _ in self.built(others, outside))
        return [*(case for some in known for case in some), *built]

    def built(
        self, selected: Sequence[SpecCase], outside: Container[str]
    ) -> Iterator[tuple[PlannedCase, Case]]:
        groups: dict[object, list[SpecCase]] = defaultdict(list)
        for case in selected:
            groups[case.group if isinstance(case, IndexedCase) else case.place].append(case)
        wanted = {c.info.id: c for c in selected if c.info.id in outside and self.fitter.may_fit(c)}
        to_fit = [some for some in groups.values() if any(c.info.id in wanted for c in some)]
        for group in counted("Fitting groups of cases to the target", to_fit):
            if isinstance(first := group[0], IndexedCase):  # the selection must not matter
                group = list(filter(None, first.group.index.cases(first.group)))
            inside, others = list[SpecCase](), list[SpecCase]()
            for case in filter(self.fitter.may_fit, group):
                (others if self.sieve.first_breach(case) else inside).append(case)
            yield from self.fitter.distinct(inside, others, wanted)

    def _indexed(self, index: OperatorIndex, outside: Mapping[str, SpecCase]) -> Iterator[SpecCase]:
        def planned(position: int, info: CaseInfo) -> PlannedCase:
            found = self.fitter.fitted(outside[original_of(info.id)])
            if not found or found[0].info != info:
                raise InputError(f"{info.id} has changed; run scripts/write_index.py")
            return found[0]

        group = IndexedGroup(index, fitted_key(self.target), Place(Path()), 0, False, planned)
        return (c for c in index.cases(group) if c and original_of(c.info.id) in outside)


def fitted_key(target: Target) -> str:
    return f"{target.sha256}/{FITTED}"
