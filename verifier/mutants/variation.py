"""A named variation on the oracle, and the decorators that define one.

A decorated function stands in for `compute`. Its name is the variation's, its docstring says
what differs, and its parameter's annotation names the operators. It is given the oracle's own
operator, and returns the result, or None to leave the right one.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias, get_args

from tosa_conformance.core.errors import InputError
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import Value

Change: TypeAlias = Callable[[Any], Any]
Condition: TypeAlias = Callable[[Any], object]


@dataclass(frozen=True)
class Variation:
    name: str
    about: str
    clause: str  # of the specification: the one that it breaks, or the one that permits it
    ops: tuple[str, ...]
    change: Change = field(repr=False)
    when: Sequence[Condition] = ()
    tags: tuple[str, ...] = ()  # of the cases that hunt it
    source: str = ""  # a public report of such a bug
    rule: str = ""  # the ERROR_IF whose test `change` replaces, instead of `compute`
    always_wrong: str = ""  # why it may pass no case of its operators
    equivalent: str = ""  # why no graph can tell it from the oracle

    def acts_on(self, op: Operator) -> bool:
        return op.name in self.ops and all(holds(op) for holds in self.when)

    def result(self, op: Operator) -> Any:
        found = self.change(op) if self.acts_on(op) else None
        return op.compute() if found is None else found

    @cached_property
    def targets(self) -> set[str]:
        """The operators it computes differently, or the labels of the rules that it changes."""
        return {OPERATORS[op].label(self.rule) if self.rule else op for op in self.ops}

    @cached_property
    def operators(self) -> Mapping[str, type[Operator]]:
        return OPERATORS | {name: self._subclass(OPERATORS[name]) for name in self.ops}

    def _subclass(self, base: type[Operator]) -> type[Operator]:
        def compute(op: Operator) -> Any:
            return self.result(base(op.inputs, op.outputs, op.attribute_values, op.context))

        return type(base.__name__, (base,), {"compute": compute})


def together(variations: Sequence[Variation]) -> Variation:
    """Where several act on one operator, the first that changes its result wins."""
    if len(variations) == 1:
        return variations[0]
    if lax := next((each for each in variations if each.rule), None):
        raise InputError(f"{lax.name} changes a rule, and cannot be combined with others")

    def change(op: Operator) -> Any:
        acting = [each for each in variations if each.acts_on(op)]
        for each in acting[:-1]:
            if _stored(op, found := each.result(op)) != _stored(op, op.reference):
                return found
        return acting[-1].result(op) if acting else None

    ops = tuple(dict.fromkeys(op for each in variations for op in each.ops))
    return Variation("+".join(each.name for each in variations), "", "", ops, change)


def _stored(op: Operator, found: Any) -> list[bytes]:
    results = zip(op.outputs, found if isinstance(found, tuple) else [found], strict=False)
    return [
        (each.data if isinstance(each, Value) else output.dtype.narrow(each)).tobytes()
        for output, each in results
    ]


MISTAKES: dict[str, Variation] = {}
UNUSUAL: dict[str, Variation] = {}


def mutant(
    clause: str,
    tags: str = "",
    *when: Condition,
    each: bool = False,
    table: dict[str, Variation] = MISTAKES,
    **details: str,
) -> Callable[[Change], Change]:
    """Define a faulty implementation that acts wherever all of `when` hold.

    With `each`, every operator gets a mutant of its own, with the operator's name in front.
    """
    return _definer(table, clause, each, when=when, tags=tuple(tags.split()), **details)


def unusual(clause: str, *when: Condition, **details: str) -> Callable[[Change], Change]:
    """Define an implementation that the clause permits."""
    return _definer(UNUSUAL, clause, False, when=when, **details)


def _definer(
    table: dict[str, Variation], clause: str, each: bool, **details: Any
) -> Callable[[Change], Change]:
    def define(change: Change) -> Change:
        stem, ops = change.__name__, _annotated_operators(change)
        about = " ".join((change.__doc__ or "").split())
        groups = {f"{op}_{stem}": (op,) for op in ops} if each else {stem: ops}
        for words, group in groups.items():
            name = words.lower().replace("_", "-")
            if name in table:
                raise ValueError(f"{name} is defined twice")
            place = f"{', '.join(group)}: {clause}" if len(group) <= 4 else clause
            table[name] = Variation(name, about, place, group, change, **details)
        return change

    return define


def _annotated_operators(change: Change) -> tuple[str, ...]:
    """An operator's class stands for itself, and a family's base for all of its members."""
    (parameter,) = inspect.signature(change).parameters.values()
    names: list[str] = []
    for wanted in get_args(parameter.annotation) or [parameter.annotation]:
        members = [name for name, op in OPERATORS.items() if issubclass(op, wanted)]
        names += [wanted.name] if "name" in vars(wanted) else members
    return tuple(dict.fromkeys(names))
