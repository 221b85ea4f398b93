"""A target, and what lies inside it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.core.requirements import LEVELS, Claim, Requirements
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import NotKnownYet, TypeRow, Value
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.features import Features, values_in
from tosa_conformance.testcase.targets.limits import CONDITIONS, LIMITS, Limits, bounds_on, is_named

OPERATOR_LIST = "operators"  # the key of a breach by an operator that the device lacks
_NOT_MEASURED = "it cannot be measured"
FEATURES = "profiles and extensions"
# What measuring an invalid graph may raise. Such a graph does not count as inside the limit.
_UNMEASURABLE = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, NotKnownYet)


@dataclass(frozen=True)
class Breach:
    key: str  # of the target file
    limit: str  # the key with its value, and its operator if it has one
    found: str = ""
    stated: Any = field(default=None, compare=False)  # the key's value, or one of the conditions

    def __str__(self) -> str:
        return f"{self.found} ({self.limit})" if self.found else self.limit


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    sha256: str  # of what the file says, however it is laid out
    claim: Claim
    stated: Sequence[str]  # the profiles and extensions that the file names
    operators: frozenset[str]
    common: Limits = field(default_factory=dict)  # each holds for the operators that it applies to
    # An operator's use must also meet one of its own tables.
    own: Mapping[str, Sequence[Limits]] = field(default_factory=dict)
    lanes: Sequence[int] = ()
    tile_bytes: Sequence[int] = ()
    tests_outside: bool = False
    _tables: dict[type[Operator], list[Limits]] = field(default_factory=dict)

    def check_claimed_by(self, claim: Claim) -> None:
        """A backend could otherwise drop part of its target without failing a case."""
        offered = {*(claim.profiles or ()), *(claim.extensions or ())}
        lacks_version = self.claim.states_version and claim.version < self.claim.version
        if lacks_version or not offered.issuperset(self.stated):
            stated = f"the target {self.name} states {self.claim}"
            raise InputError(f"{stated}, but the backend claims only {claim}")

    def tables_for(self, record: type[Operator]) -> list[Limits]:
        """The common limits that apply to an operator, and then each of its own tables."""
        if record not in self._tables:
            common = {key: v for key, v in self.common.items() if LIMITS[key].applies_to(record)}
            self._tables[record] = [common, *self.own.get(record.name, ())]
        return self._tables[record]

    def most(self, record: type[Operator], key: str, count: int = 1) -> list[float]:
        """The loosest bound that some use of an operator has on each of `count` entries."""
        common, *own = (bounds_on(count, table.get(key, [])) for table in self.tables_for(record))
        loosest = [max(each) for each in zip(*own, strict=True)] or common
        return list(map(min, common, loosest))

    def claims(self, row: TypeRow) -> bool:
        return self.claim.covers(Requirements(row.since, LEVELS[0], row.needs))

    def takes(self, record: type[Operator], row: TypeRow) -> bool:
        return self.claims(row) and not self.key_against(record, row)

    def key_against(self, record: type[Operator], row: TypeRow) -> str | None:
        """The key that leaves out every use of a type row, if there is one."""

        def against(table: Limits) -> str | None:
            if not set(row.labels) - {"shape"} <= set(table.get("dtypes", row.labels)):
                return "dtypes"
            return None if is_named(row, table.get("type_rows", [row.name])) else "type_rows"

        if record.name not in self.operators:
            return OPERATOR_LIST
        common, *own = map(against, self.tables_for(record))
        return common or (own[0] if own and all(own) else None)

    def breaches(self, graph: Graph) -> Iterator[tuple[Node, Breach]]:
        """Of the limits. The claim is held against a case's requirements instead."""
        context = Analysis(graph)
        for block in graph.blocks.values():
            values = values_in(block)
            for node in block.nodes:
                for breach in self.breaches_of(node, block, values, context):
                    yield node, breach
            for name in block.inputs:
                if name in values and not block.readers(name):
                    node = Node("IDENTITY", [name], [name])  # no operator would show its limits
                    use = Features(context.bind(node, block, values), node, block)
                    for breach in _beyond(self.tables_for(OPERATORS[node.op])[0], "", use):
                        yield node, breach

    def breaches_of(
        self, node: Node, block: Block, values: Mapping[str, Value], context: Analysis
    ) -> Iterator[Breach]:
        """Of the operator's own tables, the one that it comes nearest to counts."""
        if node.op not in self.operators:
            yield lacking(node.op)
            return
        use = None
        with suppress(*_UNMEASURABLE):
            use = Features(context.bind(node, block, values), node, block)
        yield from min(self.shortfalls(OPERATORS[node.op], use), key=len)

    def shortfalls(self, record: type[Operator], use: Features | None) -> list[list[Breach]]:
        """What keeps a use outside, by each of the operator's own tables until it meets one."""
        common, *own = self.tables_for(record)
        everywhere, missed = _beyond(common, "", use), []
        for table in own:
            if not (breaches := _beyond(table, f"{record.name} ", use)):
                return [everywhere]
            missed.append(everywhere + breaches)
        return missed or [everywhere]

    def unclaimed(self, requirements: Requirements) -> Breach | None:
        claim, found = self.claim, f"it needs {requirements}"
        if claim.covers(requirements):
            return None
        if requirements.version > claim.version:
            return Breach("tosa_version", f'tosa_version = "{claim.version}"', found)
        if claim.covers(Requirements(requirements.version, LEVELS[0], requirements.needs)):
            return Breach("level", f'level = "{claim.level}"', found)
        return Breach("profiles", FEATURES, found)

    def admits(self, graph: Graph, requirements: Requirements) -> bool:
        return self.claim.covers(requirements) and not any(self.breaches(graph))


def _beyond(table: Limits, prefix: str, use: Features | None) -> list[Breach]:
    """Conditions may need the case's data, so they wait until the other limits are met."""
    breaches = [_breach(key, table[key], prefix, use) for key in table if key != CONDITIONS]
    if not any(breaches):
        breaches = [_breach(CONDITIONS, each, prefix, use) for each in table.get(CONDITIONS, ())]
    return list(filter(None, breaches))


def _breach(key: str, stated: Any, prefix: str, use: Features | None) -> Breach | None:
    try:
        found = LIMITS[key].excess(use, stated) if use else _NOT_MEASURED
    except _UNMEASURABLE:
        found = _NOT_MEASURED
    if not found:
        return None
    limit = stated if key == CONDITIONS else f"{key} = {json.dumps(stated)}"
    return Breach(key, prefix + limit, found, stated)


@cache
def lacking(op: str) -> Breach:
    return Breach(OPERATOR_LIST, "the list of operators", f"the device has no {op}")
