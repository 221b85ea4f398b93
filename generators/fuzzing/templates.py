"""Deals out the cases that fuzzing starts from, to each operator in turn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.fuzzing.cases import FuzzedCase, new_graphs
from tosa_conformance.generators.fuzzing.scope import Scope
from tosa_conformance.generators.graphs.links import Link
from tosa_conformance.generators.graphs.random_graphs import RandomGraph
from tosa_conformance.generators.specs.index import SpecCase
from tosa_conformance.generators.specs.linked import built_in_links
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.targets.fitting import Fitter
from tosa_conformance.testcase.case import OUTSIDE_TARGET
from tosa_conformance.testcase.targets.sieve import Sieve

_GRAPHS_TRIED = 8  # before a link counts as unable to start one inside the scope


class Templates:
    """A case is held against the scope only when it is drawn, so that fuzzing starts at once."""

    def __init__(self, cases: Sequence[SpecCase], scope: Scope, seed: int) -> None:
        self.scope, self.seed, self.random = scope, seed, Random(f"fuzz/{seed}")
        # By operator, and then by whether they are random graphs.
        self.pools: dict[str, dict[bool, list[SpecCase]]] = defaultdict(lambda: defaultdict(list))
        for case in cases:
            if not (case.info.twin or case.info.opt_in or OUTSIDE_TARGET in case.info.tags):
                self.pools[case.info.op][case.is_random_graph].append(case)
        self.sieve = scope.target and Sieve(scope.target)
        self.fitter = scope.target and Fitter(scope.target, lambda _: True)
        self._starts: dict[tuple[Link, str], PlannedCase | None] = {}
        self._links: dict[int, list[Link]] = {}

    def fuzzed_cases(self) -> Iterator[FuzzedCase]:
        """An endless stream. Half are random graphs, if the selection has both kinds."""
        links = self.scope.links(link for some in built_in_links().values() for link in some)
        numbers = count()
        while operators := list(self.pools):
            for at in self.random.permutation(len(operators)):
                if template := self._template_of(operators[at]):
                    further = () if template.is_random_graph else links
                    yield FuzzedCase(template, self.seed, next(numbers), self.scope, further)
        raise InputError("the selection has no valid case inside the backend's claim to start from")

    @standard_arithmetic()
    def _template_of(self, op: str) -> PlannedCase | None:
        kinds = self.pools[op]
        while kinds:
            cases = kinds[is_random := self.random.pick(list(kinds))]
            while cases:
                at = self.random.integer(0, len(cases) - 1)
                if found := (self._start if is_random else self._inside)(cases[at]):
                    return found
                cases[at] = cases[-1]
                cases.pop()
            del kinds[is_random]
        del self.pools[op]
        return None

    def _inside(self, case: SpecCase) -> PlannedCase | None:
        if not (self.sieve and self.fitter and self.sieve.first_breach(case)):
            return case.planned if self.scope.claim.covers(case.requirements) else None
        found = self.fitter.fitted(case) if self.fitter.may_fit(case) else None
        return found[0] if found and self.scope.claim.covers(found[1].requirements) else None

    def _start(self, case: SpecCase) -> PlannedCase | None:
        """A random graph with the same first operator, whose links lie inside the scope."""
        if self.scope == Scope():
            return case.planned
        if self.scope.target and case.info.op not in self.scope.target.operators:
            return None
        plan = case.planned.plan
        assert isinstance(plan, RandomGraph)
        if (key := (plan.first, plan.row.name)) not in self._starts:
            self._starts[key] = self._narrowed(case.planned, plan)
        return self._starts[key]

    def _narrowed(self, planned: PlannedCase, plan: RandomGraph) -> PlannedCase | None:
        scope = self.scope
        if not scope.takes(plan.first.record, plan.row):
            return None
        if id(plan.links) not in self._links:
            self._links[id(plan.links)] = scope.links(plan.links)
        (first,), links = scope.links([plan.first]), self._links[id(plan.links)]
        allows = scope.can_be_fitted if scope.target else None
        plan = replace(plan, first=first, links=links, allows=allows)
        draws = islice(new_graphs(replace(planned, plan=plan), self.random), _GRAPHS_TRIED)
        return next(filter(scope.inside, draws), None)
