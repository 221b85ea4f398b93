"""Makes the nearest case inside a target, for one that lies outside it only by the way."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph
from tosa_conformance.generators.graphs.assembly import step_name
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.operand_forms import FORM_TAGS, Arrival
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.specs.index import SpecCase
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.targets.changes import (
    ZERO_POINTS,
    Change,
    How,
    changed,
    changes_for,
)
from tosa_conformance.ops.base.arguments import NotKnownYet
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.case import (
    FITTED,
    FITTED_MARK,
    NEGATIVE,
    TARGET,
    TIERS,
    WEAK,
    Case,
    CaseInfo,
)
from tosa_conformance.testcase.features import Features, features_in, values_in
from tosa_conformance.testcase.sketch import NeedsGraph, graph_around
from tosa_conformance.testcase.targets.sieve import sketch_of
from tosa_conformance.testcase.targets.target import Target

EDITION = 3
_ROUNDS = 5  # a change may bring the next limit into view
_NEVER_FITTED = {NEGATIVE, "twin", WEAK, TARGET, "dynamic-shape", "dynamic-operands"}  # tags
# A case with such a tag exists for the very thing that the change would take away.
_PURPOSES: dict[Role | How | None, str] = {
    Role.PER_CHANNEL: "per-channel",
    Role.NAN_MODE: "nan-mode",
    How.LOWER_RANK: "high-rank",
}
_Changes: TypeAlias = list[list[Change] | None]  # for each step


@dataclass(frozen=True)
class _Draft:
    original: PlannedCase
    chain: Chain
    made: dict[tuple[int, How, str], Change]  # by the step, and what it changes there

    def with_changes(self, changes: _Changes) -> "_Draft":
        chain, made = self.chain, dict(self.made)
        for index, some in enumerate(changes[: len(chain.steps)]):
            if some is None:
                raise InputError("it would take more than a small change")
            for change in some:
                at = self._step_for(change, index)
                is_appended = at >= len(self.original.chain.steps)
                purpose = _PURPOSES.get(change.role) or _PURPOSES.get(change.how)
                if not is_appended and purpose in self._tags:
                    raise InputError("the change would take its purpose away")
                chain = changed(chain, at, change)
                how = How.SET if change.how is How.SET_NEXT else change.how
                made[at, how, change.name] = change
        return _Draft(self.original, chain, made)

    @property
    def _tags(self) -> tuple[str, ...]:
        return self.original.info.tags

    def _step_for(self, change: Change, index: int) -> int:
        if change.how is How.LOWER_RANK:
            return self.chain.subject_index
        if change.how is not How.SET_NEXT:
            return index
        names = {step_name(index), self.chain.steps[index].name}
        later = range(index + 1, len(self.chain.steps))
        feeds = ((at, keys) for at in later for keys in self.chain.steps[at].feeds.values())
        return next((at for at, keys in feeds if names.intersection(keys)), index + 1)

    @property
    def planned(self) -> PlannedCase:
        return replace(self.original, info=self._info(), plan=self.chain)

    def _info(self) -> CaseInfo:
        info, subject = self.original.info, self.chain.subject_index
        words = (
            f"{FITTED_MARK}{f'{step_name(at)}.' * (at != subject)}{change.word()}"
            for (at, _, _), change in self.made.items()
        )
        hows, tags, rank = {how for _, how, _ in self.made}, list(info.tags), info.rank
        if How.MAKE_CONSTANT in hows:
            tags = [tag for tag in tags if tag not in FORM_TAGS] + ["mixed-operands"]
        if How.LOWER_RANK in hows:
            rank = len(self.chain.steps[0].base_shape)
        tags += ["chain"] * (How.APPEND in hows) + [FITTED]
        new = {"id": info.id + "".join(words), "tags": tuple(dict.fromkeys(tags)), "rank": rank}
        return replace(info, **new, edition=max(EDITION, info.edition))  # type: ignore[arg-type]


class Fitter:
    def __init__(self, target: Target, can_fail: Callable[[Case], bool]) -> None:
        self.target, self.can_fail = target, can_fail
        self._changes_of_use = cache(self._sketched_changes)

    def may_fit(self, case: SpecCase) -> bool:
        """By its sketch alone. The exhaustive tier is too large to be built for this."""
        info = case.info
        if info.tier == TIERS[-1] or not _NEVER_FITTED.isdisjoint(info.tags):
            return False
        if info.op not in self.target.operators:
            return False
        is_too_new = case.requirements.version > self.target.claim.version
        return not is_too_new and None not in self._first_changes(case)

    def distinct(
        self,
        inside: Sequence[SpecCase],
        outside: Sequence[SpecCase],
        wanted: Mapping[str, SpecCase],
    ) -> Iterator[tuple[PlannedCase, Case]]:
        """Fit the wanted cases of one group, but none that would be the same as another of it."""
        seen = {_sameness(c.planned.chain) for c in inside if not c.is_random_graph}
        for case in sorted(outside, key=lambda each: TIERS.index(each.info.tier)):
            if case.is_random_graph and case.info.id not in wanted:
                continue
            if not (draft := self._first_draft(case)) or (first := _sameness(draft.chain)) in seen:
                continue
            if case.info.id in wanted and (found := self.fitted(wanted[case.info.id])):
                if (last := _sameness(found[0].chain)) not in seen:
                    yield found
                seen.add(last)
            seen.add(first)

    @standard_arithmetic()
    def fitted(self, case: SpecCase) -> tuple[PlannedCase, Case] | None:
        """With the case as built, which lies inside the target and can fail."""
        draft = self._first_draft(case)
        for _ in range(_ROUNDS if draft else 0):
            assert draft
            try:
                built = (planned := draft.planned).load()
                graph = built.model.graph
                if self.target.admits(graph, built.requirements):
                    is_good = draft.made and _keeps_purpose(draft, graph) and self.can_fail(built)
                    return (planned, built) if is_good else None
                uses = features_in(graph, constants=False)
                before, draft = (
                    draft,
                    draft.with_changes([changes_for(self.target, u) for u in uses]),
                )
            except InputError:
                return None
            if draft.made == before.made:
                return None
        return None

    @standard_arithmetic()
    def _first_draft(self, case: SpecCase) -> _Draft | None:
        planned = case.planned
        # Changes are matched with steps by position, which a further operator would shift.
        adds_operators = any(step.form.arrival is Arrival.COMPUTED for step in planned.chain.steps)
        if planned.chain.subject.program or adds_operators:
            return None
        try:
            return _Draft(planned, planned.chain, {}).with_changes(self._first_changes(case))
        except InputError:
            return None

    def _first_changes(self, case: SpecCase) -> _Changes:
        uses, has_scalars = sketch_of(case)
        return [each for use in uses for each in self._changes_of_use(use, has_scalars)]

    def _sketched_changes(self, use: str, has_scalars: bool) -> _Changes:
        """Nothing for what is no step, and no changes yet where the sketch says too little."""
        graph, node = graph_around(use, has_scalars=has_scalars)
        if node is None or node.is_constant:
            return []
        if node.op not in self.target.operators:
            return [None]
        try:
            op = Analysis(graph).bind(node, graph.main, values_in(graph.main))
            if not any(self.target.takes(type(op), row) for row in op.matching_rows):
                return [None]
            return [changes_for(self.target, Features(op, node, graph.main))]
        except NotKnownYet:  # a computed shape, which no limit can measure
            return [None]
        except NeedsGraph:
            return [[]]


def _keeps_purpose(draft: _Draft, graph: Graph) -> bool:
    """A case about zero points must have one left."""
    has_moved = any(change.role in ZERO_POINTS for change in draft.made.values())
    if not has_moved or "zero-point" not in draft.original.info.tags:
        return True
    uses = features_in(graph, constants=False)
    return any(each.role in ZERO_POINTS for use in uses for each in use.nonzero_scalars)


def _sameness(chain: Chain) -> Hashable:
    """Chains with one key differ only in the seed of their data."""
    return tuple(chain.outputs), *(repr(list(_meaning(step))) for step in chain.steps)


def _meaning(step: StepSettings) -> Iterator[object]:
    operands = step.record.input_operands
    arrivals: Iterable[Arrival] = (
        step.form.of(each, item, enters=each is operands[0] and not item and not step.feeds)
        for each in operands
        for item in range(2)
    )
    yield step.record.name, step.row and step.row.name, list(arrivals)
    yield step.shape if step.shape in ("previous", "source") else step.base_shape
    defaults = {
        a.name: a.enumeration.values[0].lower() for a in step.record.attributes if a.enumeration
    }
    arguments = {name: str(value).lower() for name, value in step.arguments.items()}
    yield sorted(pair for pair in (defaults | arguments).items() if pair[1] not in ("0", "false"))
    yield sorted(step.sizes.items()), step.feeds, step.data, step.count, step.broadcast
    yield step.runs, step.to, step.calibrated
