"""Breaks the side conditions of a pattern one at a time.

A rewrite goes wrong where it fires and should not. Each near miss is a valid graph that differs
from the pattern in one respect that a rewrite has to check.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeGuard

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import Node
from tosa_conformance.generators.graphs.assembly import (
    PREVIOUS,
    SOURCE,
    SUBJECT,
    step_name,
)
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.operand_forms import Arrival, Form
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.shapes import SAME_TENSOR, broadcast_from
from tosa_conformance.generators.graphs.steps import Seeds, contents_of
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Operand, Value
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.binary import Pow, Shift, Sub
from tosa_conformance.ops.type_conversion import Cast

_READERS = ("NEGATE", "LOGICAL_NOT", "RESCALE", "CAST")  # some one of them takes any type
_FEW_STEPS = 4  # in a longer pattern, a result is either exported or read again
_SIBLINGS = (
    ("ADD", "SUB"),
    ("MAXIMUM", "MINIMUM"),
    ("REDUCE_MAX", "REDUCE_MIN"),
    ("GREATER", "GREATER_EQUAL"),
    ("FLOOR", "CEIL"),
)


class _Miss(NamedTuple):
    name: str
    chain: Chain
    keeps_shapes: bool = True  # and so is valid if the pattern is


@dataclass(frozen=True)
class _Site:
    """One step of the pattern, with its operator in the built graph."""

    chain: Chain
    index: int
    node: Node
    builder: GraphBuilder
    defaults: Callable[[str], StepSettings]

    @property
    def step(self) -> StepSettings:
        return self.chain.steps[self.index]

    @property
    def result(self) -> Value:
        return self.builder.values[self.node.outputs[0]]

    @property
    def drawn(self) -> list[Operand]:
        operands = self.step.record.data_operands
        if self.step.broadcast == SAME_TENSOR:
            return []
        return [each for each in operands if each.name not in self.step.feeds and not each.is_list]

    def value(self, operand: Operand) -> Value:
        return self.builder.values[self.node.inputs[self.step.record.input_operands.index(operand)]]

    def changed(self, **changes: Any) -> Chain:
        steps = list(self.chain.steps)
        steps[self.index] = replace(self.step, **changes)
        return replace(self.chain, steps=steps)

    def with_argument(self, name: str, value: Any, **changes: Any) -> Chain:
        return self.changed(arguments={**self.step.arguments, name: value}, **changes)


def near_misses(
    chain: Chain, defaults: Callable[[str], StepSettings]
) -> Iterator[tuple[str, Chain]]:
    """Each with its name. `defaults` gives the settings of an operator that is added."""
    chain, builder = _with_numbered_steps(chain), GraphBuilder()
    nodes = chain.assembled(builder, Seeds("", with_data=False)).nodes
    for index, node in enumerate(nodes):
        site = _Site(chain, index, node, builder, defaults)
        for miss in (miss for edit in _EDITS for miss in edit(site)):
            if miss.keeps_shapes or miss.chain.is_valid():
                yield f"{step_name(index)}_{miss.name.lower()}", miss.chain


def _with_numbered_steps(chain: Chain) -> Chain:
    """So that a step can be added, and two names for one result compare equal."""
    numbers: dict[str, str] = {}

    def numbered(key: str) -> str:
        name, dot, operand = key.partition(".")
        return numbers.get(name, name) + dot + operand

    steps = []
    for index, step in enumerate(chain.steps):
        feeds = {operand: list(map(numbered, keys)) for operand, keys in step.feeds.items()}
        steps.append(replace(step, feeds=feeds, name=None))
        names = [PREVIOUS, step.name, SUBJECT if index == chain.subject_index else None]
        numbers |= dict.fromkeys(filter(None, names), step_name(index))
    return replace(chain, steps=steps, outputs=list(map(numbered, chain.outputs)))


def _second_uses(site: _Site) -> Iterator[_Miss]:
    chain, name, dtype = site.chain, step_name(site.index), site.result.dtype
    if name in chain.outputs or dtype is DType.SHAPE:
        return
    takes_turns = len(chain.steps) > _FEW_STEPS
    if not (takes_turns and site.index % 2):
        yield _Miss("exported", replace(chain, outputs=[*chain.outputs, name]))
        if takes_turns:
            return
    op = next(op for op in _READERS if any(row.first is dtype for row in OPERATORS[op].types))
    reader = replace(site.defaults(op), feeds={OPERATORS[op].input_operands[0].name: [name]})
    outputs = [*chain.outputs, PREVIOUS]
    yield _Miss("read_again", replace(chain, steps=[*chain.steps, reader], outputs=outputs))


def _arrivals(site: _Site) -> Iterator[_Miss]:
    form = site.step.form
    for operand in site.drawn if site.step.feeds else site.drawn[1:]:
        is_constant = site.value(operand).known is not None
        other = Form(Arrival.INPUT if is_constant else Arrival.CONST, operand.name.lower())
        changed = site.changed(form=replace(form, others=(other, *form.others)))
        yield _Miss(f"{operand.name}_{'at_run_time' if is_constant else 'constant'}", changed)


def _broadcasts(site: _Site) -> Iterator[_Miss]:
    step, shape = site.step, site.result.shape
    if not (step.record.broadcasts and site.drawn and shape):
        return
    operand = site.drawn[-1]
    name, names = operand.name, [each.name for each in step.record.data_operands]
    patterns: dict[str, str] = {}
    if not _is_number(contents_of(operand, step)):
        patterns |= {"whole": "none", "scalar": f"{name}_all"}
        patterns |= {f"along_{axis}": f"{name}_only_{axis}" for axis in range(len(shape))}
    seen = {site.value(operand).shape}
    for label, pattern in patterns.items():
        if (other := broadcast_from(shape, name, names, pattern)) not in seen:
            seen.add(other)
            keeps_shapes = "wider" not in step.broadcast and step.broadcast != "crossed"
            yield _Miss(f"{name}_{label}", site.changed(broadcast=pattern), keeps_shapes)
    if 1 in shape:
        yield _Miss(f"{name}_wider", site.changed(broadcast=f"{name}_wider"), keeps_shapes=False)


def _constants(site: _Site) -> Iterator[_Miss]:
    step = site.step
    for operand in site.drawn:
        contents, dtype = contents_of(operand, step), site.value(operand).dtype
        if contents == "mean_factor":
            yield _Miss(f"{operand.name}_other", site.with_argument(operand.name, 0.3))
        if not _is_number(contents):
            continue
        others = _beside(contents, dtype)
        for label, value in others.items():
            yield _Miss(f"{operand.name}_{label}", site.with_argument(operand.name, value))
        if step.record.broadcasts and site.result.rank:
            uneven = [contents, contents, others["larger"]]
            changed = site.with_argument(
                operand.name, uneven, broadcast=f"{operand.name}_only_last"
            )
            yield _Miss(f"{operand.name}_uneven", changed, keeps_shapes=False)


def _limits(site: _Site) -> Iterator[_Miss]:
    step, dtype = site.step, site.result.dtype
    for role in Role.LOWER_LIMIT, Role.UPPER_LIMIT, Role.FILL:
        if argument := step.record.roles.get(role):
            old = step.arguments.get(argument.name)
            if _is_number(old) and old < dtype.maximum:
                new: Any = old + (0.25 if dtype.is_float else 1)
            else:
                new = 3 if role is Role.FILL else "calibrated"
            if new != old:
                changed = site.with_argument(argument.name, new)
                yield _Miss(f"other_{argument.name}", changed, keeps_shapes=False)


def _odd_inputs(site: _Site) -> Iterator[_Miss]:
    """A fused formula is often right for moderate numbers only."""
    records = [step.record for step in site.chain.steps]
    if site.index or not site.drawn or all(record.moves_data for record in records):
        return
    operand = site.drawn[0]
    if not site.value(operand).dtype.is_float or contents_of(operand, site.step) != "calibrated":
        return
    # One such element would widen the bound of every dot product, or leave a domain.
    if not any(issubclass(record, DotProduct | Pow) for record in records):
        yield _Miss("far_input", site.with_argument(operand.name, "rare_far"))
        if Cast not in records:
            yield _Miss("special_input", site.with_argument(operand.name, "rare_special"))


def _is_number(contents: Any) -> TypeGuard[float]:
    return isinstance(contents, int | float)


def _beside(number: Any, dtype: DType) -> dict[str, Any]:
    if not dtype.is_float:
        return {"larger": (number + 1) % 2 if dtype is DType.BOOL else number + 1}
    step = 2.0**-14 if dtype is DType.F32 else 2.0**-4
    beside = {"nearly": number * (1 + step) if number else step, "larger": number + 1.5}
    return beside | {"negated": -number} if number else beside


def _operand_orders(site: _Site) -> Iterator[_Miss]:
    step, operands = site.step, site.step.record.data_operands
    if operands and operands[0].is_list and len(step.feeds.get(operands[0].name, ())) > 1:
        yield _Miss("swapped", site.changed(feeds={k: v[::-1] for k, v in step.feeds.items()}))
    if not (step.record.broadcasts and step.feeds) or issubclass(step.record, Shift):
        return
    first, second = (each.name for each in operands[-2:])
    other = {first: second, second: first}
    if step.feeds.get(first) != step.feeds.get(second):
        operand, mark, pattern = step.broadcast.partition("_")
        forms = [step.form, *step.form.others]
        swapped = site.changed(
            feeds={other.get(name, name): keys for name, keys in step.feeds.items()},
            arguments={other.get(name, name): value for name, value in step.arguments.items()},
            broadcast=other.get(operand, operand) + mark + pattern,
        )
        if not any(form.operand for form in forms):
            yield _Miss("swapped", swapped)
        # Later steps would have only zeros to work on.
        is_last = site.index == len(site.chain.steps) - 1
        if (step.record is Sub or step.record.compares) and not is_last:
            return
        if any(_is_number(contents_of(each, step)) for each in site.drawn):
            return
        both = dict.fromkeys(other, step.feeds.get(first) or step.feeds[second])
        yield _Miss("same_operand", site.changed(feeds={**step.feeds, **both}), keeps_shapes=False)


def _other_tensors(site: _Site) -> Iterator[_Miss]:
    """Where the pattern reads a tensor a second time, a new input takes its place."""
    step = site.step
    before = site.chain.steps[: site.index]
    earlier = {key for each in before for keys in each.feeds.values() for key in keys}
    if not step.record.broadcasts or len(step.feeds) < 2:
        return
    for name, (key, *_) in step.feeds.items():
        if key == SOURCE or key in earlier:
            feeds = {other: keys for other, keys in step.feeds.items() if other != name}
            changed = site.changed(feeds=feeds, form=Form(Arrival.INPUT))
            yield _Miss(f"other_{name}", changed, keeps_shapes=False)


def _axes(site: _Site) -> Iterator[_Miss]:
    roles, rank = site.step.record.roles, site.builder.values[site.node.inputs[0]].rank
    if rank < 2:
        return
    if axis := roles.get(Role.AXIS):
        other = (site.node.attributes[axis.name] - 1) % rank
        yield _Miss("other_axis", site.with_argument(axis.name, other), keeps_shapes=False)
    if permutation := roles.get(Role.PERMUTATION):
        for at in range(rank - 1):
            order = list(site.node.attributes[permutation.name])
            order[at : at + 2] = order[at + 1], order[at]
            yield _Miss(f"other_order_{at}", site.with_argument(permutation.name, order), False)


def _siblings(site: _Site) -> Iterator[_Miss]:
    name = site.step.record.name
    if site.index == site.chain.subject_index:
        return
    for pair in (pair for pair in _SIBLINGS if name in pair):
        other = OPERATORS[pair[1 - pair.index(name)]]
        yield _Miss(f"as_{other.name}", site.changed(record=other, row=None))


_EDITS = (
    _second_uses,
    _arrivals,
    _broadcasts,
    _constants,
    _limits,
    _odd_inputs,
    _operand_orders,
    _other_tensors,
    _axes,
    _siblings,
)
