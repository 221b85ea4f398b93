"""Interpreters that run a variation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Block, Graph
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import Rule, RuleKind, Value
from tosa_conformance.oracle.analysis import Invalid, check_errors
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.verifier.mutants.variation import Change, Variation


class Traced(Value):
    """A result that knows where it came from, as a compiler's values do."""

    def __init__(self, value: Value, producer: Operator, name: str, block: Block) -> None:
        super().__init__(value.tensor, value.data)
        self.producer, self.name, self.block = producer, name, block
        self.constant: bool = producer.name.startswith("CONST") or (
            bool(producer.inputs) and all(map(is_constant, producer.inputs))
        )


def is_constant(value: Value) -> bool:
    return isinstance(value, Traced) and value.constant


class Varied(Interpreter):
    """Computes as a variation does. Like a real implementation, it checks no REQUIRE."""

    def __init__(self, graph: Graph, operators: Mapping[str, type[Operator]] = OPERATORS) -> None:
        super().__init__(graph, operators)
        self.applied: list[Operator] = []
        self.memory: dict[Any, Any] = {}  # whatever a mutant keeps from one invocation to the next

    def check(self) -> "Varied":
        Interpreter(self.graph).check()
        return self

    def apply(self, op: Operator) -> list[Value]:
        self.applied.append(op)
        assert self.place
        node, block = self.place
        results = zip(super().apply(op), node.outputs, strict=True)
        return [Traced(value, op, name, block) for value, name in results]

    def guard(self, op: Operator) -> None:
        if op.has_run_time_errors:
            check_errors(op)


class Lax(Interpreter):
    """Has another test for one ERROR_IF. A graph that gets past the checks gives any result."""

    def __init__(self, graph: Graph, variation: Variation) -> None:
        changed = {op: _lax_operator(op, variation.rule, variation.change) for op in variation.ops}
        super().__init__(graph, OPERATORS | changed)
        self.overlooked = False

    def check(self) -> "Lax":
        with self._carrying_on():
            super().check()
        return self

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        with self._carrying_on():
            return super().run(inputs)
        return [np.zeros((), tensor.dtype.storage) for tensor in self.graph.main.output_types]

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, Invalid) or not self.overlooked:
                raise


def interpreter_for(variation: Variation, graph: Graph) -> Interpreter:
    return Lax(graph, variation) if variation.rule else Varied(graph, variation.operators)


@cache
def _lax_operator(name: str, rule: str, replacement: Change) -> type[Operator]:
    base = OPERATORS[name]

    def broken_signature_rule(op: Any) -> str | None:
        broken = base.broken_signature_rule(op)
        if broken == rule == "types":
            op.context.overlooked, op.matching_rows = True, list(op.types)
            return base.broken_signature_rule(op)
        op.context.overlooked |= broken == rule
        return None if broken == rule else broken

    def is_broken(original: Rule, op: Any) -> Any:
        try:
            holds = original.test(op)
            if original.name != rule:
                return holds
            noticed = replacement(op)
            op.context.overlooked |= bool(holds and not noticed)
            return noticed
        except (AttributeError, IndexError, ValueError, ZeroDivisionError):
            if op.context.overlooked:
                return False  # it rests on the rule that was overlooked
            raise

    def wrapped(original: Rule) -> Rule:
        test: Callable[[Any], Any] = partial(is_broken, original)
        test.__name__, test.__doc__ = original.name, original.text
        return Rule(original.kind, test, original.since)

    lax: Any = type(base.__name__, (base,), {"broken_signature_rule": broken_signature_rule})
    lax.rules = tuple(wrapped(r) if r.kind is RuleKind.ERROR_IF else r for r in base.rules)
    return lax  # type: ignore[no-any-return]
