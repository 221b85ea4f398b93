"""What a fuzzed case must stay inside: the backend's claim, and its target if it has one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.requirements import LEVELS, Claim, Requirements
from tosa_conformance.generators.graphs.links import Link
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.targets.changes import changes_for
from tosa_conformance.generators.targets.fitting import Fitter
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import TypeRow
from tosa_conformance.testcase.case import Case
from tosa_conformance.testcase.features import features_in
from tosa_conformance.testcase.targets.target import Target


@dataclass(frozen=True)
class Scope:
    claim: Claim = Claim()
    target: Target | None = None

    def takes(self, record: type[Operator], row: TypeRow) -> bool:
        is_barred = self.target and not self.target.takes(record, row)
        return not is_barred and self.claim.covers(Requirements(row.since, LEVELS[0], row.needs))

    def links(self, links: Iterable[Link]) -> list[Link]:
        """With the rows that it takes, and the values that a target lists."""
        narrowed = (
            replace(
                link,
                rows=[row for row in link.rows if self.takes(link.record, row)],
                options=[(k, n, self.allowed(link.record, n) or v) for k, n, v in link.options],
            )
            for link in links
        )
        return [link for link in narrowed if link.rows]

    def allowed(self, record: type[Operator], argument: str) -> Sequence[Any]:
        """Empty if the target does not list the values of an argument."""
        if not self.target:
            return []
        common, *own = (
            table.get("allowed", {}).get(argument) for table in self.target.tables_for(record)
        )
        return common or ([value for values in own for value in values] if all(own) else [])

    def most(self, record: type[Operator], key: str, count: int = 1) -> list[float]:
        return self.target.most(record, key, count) if self.target else [math.inf] * count

    def can_be_fitted(self, graph: Graph) -> bool:
        """Whether it is inside the target, or lacks only such things as a last RESCALE."""
        assert self.target
        uses = features_in(graph, constants=False)
        return all(changes_for(self.target, use) is not None for use in uses)

    def inside(self, planned: PlannedCase) -> tuple[PlannedCase, Case] | None:
        """The case, fitted if need be. None if it is not valid, or cannot be brought inside."""
        try:
            case = planned.load()
        except InputError:
            return None
        if self.target and not self.target.admits(case.model.graph, case.requirements):
            if not (found := Fitter(self.target, lambda _: True).fitted(planned)):
                return None
            planned, case = found
        return (planned, case) if self.claim.covers(case.requirements) else None
