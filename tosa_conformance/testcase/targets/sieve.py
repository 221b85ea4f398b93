"""Tells the cases inside a target from those outside, with as little of each case as will do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.core.progress import counted
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Kind
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.case import OUTSIDE_TARGET, WHOLE_MODEL, AnyCase, CaseSource
from tosa_conformance.testcase.features import values_in
from tosa_conformance.testcase.sketch import Sketched, graph_around, op_of
from tosa_conformance.testcase.targets.target import FEATURES, Breach, Target, lacking


def sift(sources: Sequence[AnyCase], target: Target) -> tuple[list[AnyCase], dict[str, int]]:
    """The cases inside, and how many the limits exclude. Each counts for the first it breaks.

    A negative case must be inside, and so must its twin.
    """
    found: dict[str, Breach | None] = {}
    sieve, ordered = _Sieve(target), sorted(sources, key=lambda each: each.info.twin is not None)
    for source in counted("Holding the cases against the target", ordered):
        info = source.info
        found[info.id] = breach = found.get(info.twin or "") or sieve.first_breach(source)
        if breach and WHOLE_MODEL in info.tags:
            raise InputError(
                f"{info.id} lies outside the target {target.name}: {breach}. `show --model` "
                "lists such layers; to test only the others, select 'model/*/[0-9]*'."
            )
    counts = Counter(breach.limit for breach in found.values() if breach)
    return [each for each in sources if not found[each.info.id]], dict(counts.most_common())


class _Sieve:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.unclaimed, self.of_use = cache(target.unclaimed), cache(self._of_use)
        rows = (row for each in OPERATORS.values() for row in each.types if target.claims(row))
        self.claimed_types = {label for row in rows for label in row.labels}
        # The operators with a limit on values that an outline lacks, and that a sketch lacks too.
        self.judged_by_data = {op for op, _ in _limited_values(target)}
        self.judged_by_tensors = {op for op, is_scalar in _limited_values(target) if not is_scalar}

    def first_breach(self, source: CaseSource) -> Breach | None:
        info = source.info
        if OUTSIDE_TARGET in info.tags:
            return None
        if info.op in OPERATORS and info.op not in self.target.operators:
            return lacking(info.op)
        if not self.claimed_types.issuperset(info.dtypes):
            unclaimed = min(set(info.dtypes) - self.claimed_types)
            return Breach("profiles", FEATURES, f"it has the type {unclaimed}")
        if breach := self.unclaimed(source.requirements):
            return breach
        if isinstance(source, Sketched):
            uses, has_scalars = source.sketch()
            hidden = self.judged_by_tensors if has_scalars else self.judged_by_data
            if not hidden or hidden.isdisjoint(map(op_of, uses)):
                return next(filter(None, map(self.of_use, uses)), None)
        graph = source.outline()
        if not isinstance(graph, Graph) or any(n.op in self.judged_by_data for n in graph.nodes()):
            graph = source.load().model.graph
        return _first(self.target.breaches(graph))

    def _of_use(self, use: str) -> Breach | None:
        graph, node = graph_around(use)
        if node is None:
            return _first(self.target.breaches(graph))
        found = self.target.breaches_of(node, graph.main, values_in(graph.main), Analysis(graph))
        return next(found, None)


def _first(breaches: Iterator[tuple[Node, Breach]]) -> Breach | None:
    return next((breach for _, breach in breaches), None)


def _limited_values(target: Target) -> Iterator[tuple[str, bool]]:
    """For each limit on a value that follows from the data: its operator, and if it is a scalar."""
    for op, tables in target.own.items():
        record = OPERATORS[op]
        names = {name for table in tables for name in table.get("allowed", ())}
        for attribute in record.attributes:
            if attribute.name in names and attribute.kind is Kind.ELEMENT:
                yield op, True
        for operand in record.input_operands:
            if operand.name in names and not operand.is_shape:
                yield op, operand.sizes == ("1",)
