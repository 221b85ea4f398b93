"""Changes the parameters of a chain, to the values of links and recipes or to their neighbours."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import Node
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.fuzzing.scope import Scope
from tosa_conformance.generators.graphs.argument_recipes import recipes_for
from tosa_conformance.generators.graphs.assembly import PREVIOUS
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.links import Link
from tosa_conformance.generators.graphs.operand_forms import DEPLOYED, INPUT, form_choices
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.steps import Seeds
from tosa_conformance.generators.specs.linked import built_in_links
from tosa_conformance.generators.targets.changes import ZERO_POINTS
from tosa_conformance.ops.base.arguments import Attribute, Kind, Operand
from tosa_conformance.ops.base.operator import Argument
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.fft import Transform

_DATA = ("random", "distinct", "any_size", "wide", "mixed", "special", "neighbours", "ties", "tiny")
_SIZES = (1, 2, 3, 4, 5, 7, 8, 9, 16, 17)
_LONGEST = (1, 70, 20, 9, 6, 4, 3)  # axis of a new shape, by its rank
_FOLLOW_THE_RANK = (
    *(Role.AXIS, Role.PERMUTATION, Role.NEW_SHAPE, Role.START),
    *(Role.EXTENT, Role.MULTIPLES, Role.AXIS_PADDING),
)
_LIMITED = (Role.KERNEL, Role.STRIDE, Role.DILATION, Role.PADDING)  # by a target's `max_` keys

Change: TypeAlias = Callable[[StepSettings], StepSettings]


class Changer:
    """What it makes need not be valid."""

    def __init__(self, chain: Chain, scope: Scope, random: Random) -> None:
        self.chain, self.scope, self.random = chain, scope, random
        self.builder = GraphBuilder()
        nodes: Sequence[Node | None] = [None]
        if not chain.subject.program:
            nodes = chain.assembled(self.builder, Seeds("", with_data=False)).nodes
        self.changes = [
            (at, change)
            for at, (step, node) in enumerate(zip(chain.steps, nodes, strict=True))
            for change in self._changes_of(step, node)
        ]

    def near(self) -> Chain:
        """With one or two parameters changed."""
        chosen = self.random.permutation(len(self.changes))[: self.random.integer(1, 2)]
        return self._with([self.changes[at] for at in chosen])

    def far(self, links: Sequence[Link]) -> Chain:
        """With a new shape, half of its other parameters changed, and up to two more operators."""
        chosen = [each for each in self.changes if self.random.integer(0, 1)]
        if _has_any_shape(self.chain.steps[0]):
            chosen.append((0, self._new_shape))
        chain = self._with(chosen)
        is_open = list(chain.outputs) == [PREVIOUS] and not chain.subject.program
        for _ in range(self.random.integer(0, 2) if is_open else 0):
            chain = self._followed(chain, links)
        return chain

    def _with(self, changes: Sequence[tuple[int, Change]]) -> Chain:
        steps = list(self.chain.steps)
        for at, change in changes:
            steps[at] = change(steps[at])
        return replace(self.chain, steps=steps)

    def _followed(self, chain: Chain, links: Sequence[Link]) -> Chain:
        builder = chain.build(Seeds("", with_data=False))[0]
        result = builder.values[builder.block.outputs[0]]
        takers = [k for k in links if k.takes_rank(result.rank) and k.rows_taking(result.dtype)]
        if not takers:
            return chain
        link: Link = self.random.pick([link for link in takers for _ in range(link.weight)])
        step = link.drawn(self.random, self.random.pick(link.rows_taking(result.dtype)))
        step = replace(step, form=self.random.pick([INPUT, DEPLOYED]))
        return replace(chain, steps=[*chain.steps, step])

    def _changes_of(self, step: StepSettings, node: Node | None) -> Iterator[Change]:
        record = step.record
        if _has_any_shape(step):
            yield from (self._resized, self._resized, self._with_other_rank)
        fed = {n for o in record.input_operands if o.name in step.feeds for n in o.sizes or ()}
        for name, size in step.sizes.items():
            if isinstance(size, int) and name not in fed:
                yield partial(self._set, "sizes", name, self._sizes_near(step, size))
        if node is None:
            return
        if len(record.data_operands) > len(step.feeds):
            forms = [some[0] for some in form_choices(record).values() if len(some) == 1]
            yield partial(self._set, "form", "", forms)
            if record.broadcasts:
                yield partial(self._set, "broadcast", "", ["crossed", *_linked(step, "broadcast")])
        # Other operators are accurate only on the data that their specs choose for them.
        if (record.elementwise or record.moves_data) and not step.calibrated:
            yield partial(self._set, "data", "", _DATA)
        arguments: list[Argument] = [*record.attributes, *record.input_operands]
        for each in arguments:
            values = self.scope.allowed(record, each.name) or self._values_of(each, step, node)
            if others := [v for v in values if v != step.arguments.get(each.name)]:
                yield partial(self._set, "arguments", each.name, others)

    def _set(self, key: str, name: str, values: Sequence[Any], step: StepSettings) -> StepSettings:
        return step.with_values([(key, name, self.random.pick(values))])

    def _sizes_near(self, step: StepSettings, size: int) -> list[int]:
        most = self.scope.most(step.record, "max_size")[0]
        sizes = [size - 1, size + 1, size // 2, size * 2] * 3 + [*_SIZES]
        return [each for each in sizes if 0 < each <= most and each != size] or [size]

    def _resized(self, step: StepSettings) -> StepSettings:
        if shape := list(step.base_shape):
            axis = self.random.integer(0, len(shape) - 1)
            shape[axis] = self.random.pick(self._sizes_near(step, shape[axis]))
        return replace(step, shape=shape)

    def _with_other_rank(self, step: StepSettings) -> StepSettings:
        shape = list(step.base_shape)
        axis = self.random.integer(0, len(shape))
        if len(shape) < self._highest_rank(step) and self.random.integer(0, 1):
            return self._reshaped(step, [*shape[:axis], self.random.integer(1, 3), *shape[axis:]])
        return self._reshaped(step, shape[:axis][:-1] + shape[axis:])

    def _new_shape(self, step: StepSettings) -> StepSettings:
        rank = self.random.integer(0, self._highest_rank(step))
        shape = self.random.integers(1, _LONGEST[rank], rank).tolist()
        if shape and step.row and step.row.is_mx:  # which has whole blocks
            shape[-1] = step.base_shape[-1]
        return self._reshaped(step, shape)

    def _highest_rank(self, step: StepSettings) -> int:
        return int(min(len(_LONGEST) - 1, *self.scope.most(step.record, "max_rank")))

    def _reshaped(self, step: StepSettings, shape: Sequence[int]) -> StepSettings:
        """A link's values suit any rank."""
        arguments = {
            each.name: self.random.pick(values)
            for role, each in step.record.roles.items()
            if role in _FOLLOW_THE_RANK and (values := _linked(step, each.name))
        }
        if order := step.record.roles.get(Role.PERMUTATION):
            arguments[order.name] = self.random.permutation(len(shape)).tolist()
        return replace(step.with_arguments(arguments), shape=shape)

    def _values_of(self, argument: Argument, step: StepSettings, node: Node) -> list[Any]:
        record, role = step.record, argument.role
        if role is Role.LOCAL_BOUND and issubclass(record, Transform):
            return []  # on some data, the pseudocode itself misses the local bound
        if role in ZERO_POINTS:
            is_int8 = step.row and DType.I8 in step.row.types.values()
            return [0, -128, 127, self.random.integer(-128, 127)] if is_int8 else []
        if role in (Role.VARIANT, Role.LOCAL_BOUND, Role.PER_CHANNEL):
            return [False, True]
        if isinstance(argument, Attribute) and argument.enumeration:
            return [each.lower() for each in argument.enumeration.values]
        named = [*recipes_for(argument), *_linked(step, argument.name)]
        return named + self._lists_near(argument, step, node)

    def _lists_near(self, argument: Argument, step: StepSettings, node: Node) -> list[list[int]]:
        """Each with one element moved by one, or for a permutation, two of them exchanged."""
        if isinstance(argument, Attribute) and argument.kind is Kind.INTS:
            now = list(node.attributes[argument.name])
        elif isinstance(argument, Operand) and argument.is_shape and not argument.is_list:
            name = node.inputs[step.record.input_operands.index(argument)]
            now = [] if argument.name in step.feeds else list(self.builder.values[name].ints)
        else:
            return []
        if argument.role is Role.PERMUTATION:
            return [[*now[: i - 1], now[i], now[i - 1], *now[i + 1 :]] for i in range(1, len(now))]
        key = f"max_{argument.role.name.lower()}" if argument.role in _LIMITED else ""
        most = self.scope.most(step.record, key, len(now))
        moved = ((at, now[at] + by) for at in range(len(now)) for by in (-1, 1))
        return [[*now[:at], new, *now[at + 1 :]] for at, new in moved if new <= most[at]]


def _has_any_shape(step: StepSettings) -> bool:
    first = next(iter(step.record.input_operands), None)
    is_given = step.feeds or step.shape in ("previous", "source")
    return not (is_given or (first and (first.sizes or first.is_shape)))


def _linked(step: StepSettings, setting: str) -> list[Any]:
    """The values that the operator's links give an argument or a field."""
    links = built_in_links().get(step.record.name, ())
    options = (option for link in links for option in link.options)
    return [value for key, name, values in options if setting == (name or key) for value in values]
