"""Tells the cases inside a target from those outside, with as little of each case as will do."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import TypeAlias

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.core.progress import counted
from tosa_conformance.ops import OPERATORS
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.case import OUTSIDE_TARGET, WHOLE_MODEL, CaseSource
from tosa_conformance.testcase.features import values_in
from tosa_conformance.testcase.sketch import NeedsGraph, Sketch, Sketched, graph_around, uses_in
from tosa_conformance.testcase.targets.target import FEATURES, Breach, Target, lacking

# Given a case, what is known of it already. It raises KeyError if nothing is.
Known: TypeAlias = Callable[[CaseSource], Breach | None]


class Sieve:
    def __init__(self, target: Target, known: Known | None = None) -> None:
        self.target, self.known = target, known
        self.unclaimed, self.of_use = cache(target.unclaimed), cache(self._of_use)
        rows = (row for each in OPERATORS.values() for row in each.types if target.claims(row))
        self.claimed_types = {label for row in rows for label in row.labels}
        self.by_uses: dict[str, Breach | None] = {}  # the cases whose operators it had to look at

    def sift(self, sources: Sequence[CaseSource]) -> dict[str, Breach]:
        """The first limit that each case outside breaks, by its id.

        A negative case must be inside, and so must its twin.
        """
        found: dict[str, Breach] = {}
        ordered = sorted(sources, key=lambda each: each.info.twin is not None)
        for source in counted("Holding the cases against the target", ordered):
            info = source.info
            if breach := found.get(info.twin or "") or self.first_breach(source):
                found[info.id] = breach
            if breach and WHOLE_MODEL in info.tags:
                raise InputError(
                    f"{info.id} lies outside the target {self.target.name}: {breach}. `show "
                    "--model` lists such layers; to test only the others, select 'model/*/[0-9]*'."
                )
        return found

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
        if self.known:
            with suppress(KeyError):
                return self.known(source)
        if info.id not in self.by_uses:
            self.by_uses[info.id] = self._of_uses(source)
        return self.by_uses[info.id]

    def _of_uses(self, source: CaseSource) -> Breach | None:
        uses, has_scalars = sketch_of(source)
        with suppress(NeedsGraph):
            return next(filter(None, (self.of_use(use, has_scalars) for use in uses)), None)
        return _first(self.target.breaches(source.load().model.graph))

    def _of_use(self, use: str, has_scalars: bool) -> Breach | None:
        graph, node = graph_around(use, has_scalars=has_scalars)
        if node is None:
            return _first(self.target.breaches(graph))
        found = self.target.breaches_of(node, graph.main, values_in(graph.main), Analysis(graph))
        return next(found, None)


def _first(breaches: Iterator[tuple[Node, Breach]]) -> Breach | None:
    return next((breach for _, breach in breaches), None)


def sketch_of(source: CaseSource) -> Sketch:
    if isinstance(source, Sketched):
        return source.sketch()
    graph = source.outline()
    if isinstance(graph, Graph):
        return Sketch(list(uses_in(graph)), has_scalars=False)
    return Sketch(list(uses_in(source.load().model.graph)), has_scalars=True)
