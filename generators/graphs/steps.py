"""Adds one operator to a graph, making whatever operands it is not given."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tosa_conformance.core.blocks import BLOCK_SIZE
from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Node, Tensor
from tosa_conformance.generators.data.appendix_a import DATA_SETS
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.data.recipe import Activation, Request, draw, is_recipe
from tosa_conformance.generators.graphs.argument_recipes import (
    attribute_value,
    shape_elements,
    size_recipes,
)
from tosa_conformance.generators.graphs.builder import GraphBuilder, arguments_checked
from tosa_conformance.generators.graphs.known import Known
from tosa_conformance.generators.graphs.operand_forms import Arrival
from tosa_conformance.generators.graphs.repair import repaired
from tosa_conformance.generators.graphs.settings import Contents, StepSettings
from tosa_conformance.generators.graphs.shapes import SAME_TENSOR, broadcast_from
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Operand, RuleKind, TypeRow, Value
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import Windowed


class Seeds(NamedTuple):
    """Constants are the same in every invocation of a case; inputs are not."""

    text: str
    invocation: int = 0
    with_data: bool = True  # False when only the graph's outline is wanted
    attempt: int = 0  # how often the case has been drawn in vain


_UNSEEN = Activation()
_PADDINGS = (Role.PADDING, Role.OUTPUT_PADDING)  # which may follow from the other attributes
# A quantiser derives each of these from the ones before it.
_DERIVED = (Role.ZERO_POINT, Role.OUTPUT_ZERO_POINT, Role.SHIFT, Role.MULTIPLIER)


class _Slot(NamedTuple):
    """One input of the operator."""

    operand: Operand
    item: int  # in a list of operands
    fed_by: str | None  # the earlier tensor, unless it is drawn


def contents_of(operand: Operand, settings: StepSettings) -> Contents:
    """What fills a tensor operand. Appendix A's sets define the weights and the bias too."""
    own: Contents | None = settings.arguments.get(operand.name)
    if operand.constant:
        return 0 if own is None else own
    if own is None or settings.data in DATA_SETS:
        return "random" if settings.data is None else settings.data
    return own


class Step:
    """One operator's settings from a spec, and the tensors that earlier operators feed it."""

    def __init__(
        self,
        builder: GraphBuilder,
        settings: StepSettings,
        row: TypeRow,
        fed: Mapping[str, Sequence[str]],
        source: Activation = _UNSEEN,
    ) -> None:
        self.builder, self.settings, self.fed = builder, settings, fed
        self.record, self.row = settings.record, row
        first = self.record.input_operands[0]
        dtype = row.types.get(first.dtype or "", DType.SHAPE)
        self.shape = settings.base_shape
        self.known = Known(self.record, row, self.shape, dtype, {}, {}, builder, source)
        self.slots = []
        for operand in self.record.input_operands:
            given = fed.get(operand.name, ())
            if given:
                self._adopt(operand, builder.values[given[0]])
            for item in range(max(len(given), settings.count) if operand.is_list else 1):
                self.slots.append(_Slot(operand, item, given[item] if item < len(given) else None))
        self.known.shape = self._shape_of(first) if first.sizes else self.shape
        if isinstance(weight := self.record.roles.get(Role.WEIGHT), Operand):
            self._shape_of(weight)  # named padding follows from the kernel's sizes

    def _adopt(self, operand: Operand, value: Value) -> None:
        fits_rank = not operand.sizes or len(operand.sizes) == value.rank
        if operand.is_shape != (value.dtype is DType.SHAPE) or not fits_rank:
            raise InputError(f"{self.record.name} cannot take {value.tensor} as {operand.name}")
        if operand.is_shape:
            self.known.arguments[operand.name] = value.ints
        elif operand.sizes:
            for name, size in zip(operand.sizes, value.shape, strict=True):
                self.known.sizes.setdefault(name, size)
        else:
            self.shape = value.shape

    def add(self, seeds: Seeds) -> Node:
        graph = self.builder.graph
        graph.version = max(graph.version, self.row.since)
        attributes = self.settle()
        op = self._outline(attributes)
        with arguments_checked(op, self.row):
            self._fill_constants(op, seeds)
            op.bind_outputs([Value(tensor) for tensor in op.output_types(self.row)])
            op = self._fill_data(op, seeds)
        names: list[str] = []
        for slot, value in zip(self.slots, op.inputs, strict=True):
            is_repeat = self.settings.broadcast == SAME_TENSOR and len(names) == 1
            names.append(names[0] if is_repeat else self._add_operand(slot, value))
        return self.builder.place(op, names, self.row)

    def settle(self) -> dict[str, Any]:
        """Choose the attributes, which it returns, and the sizes of the inputs."""
        attributes = dict.fromkeys(each.name for each in self.record.attributes)
        for each in sorted(self.record.attributes, key=lambda each: each.role in _PADDINGS):
            value = attribute_value(each, self.settings.arguments.get(each.name), self.known)
            attributes[each.name] = self.known.arguments[each.name] = value
        if issubclass(self.record, Windowed) and not self.slots[0].fed_by:
            op = self._outline(attributes)
            assert isinstance(op, Windowed)
            with arguments_checked(op, self.row):
                self._fit_window(op)
        return attributes

    def _add_operand(self, slot: _Slot, value: Value) -> str:
        if slot.fed_by:
            return slot.fed_by
        if self._arrival(slot) is Arrival.COMPUTED:
            moved = self.builder.input(value.dtype, np.moveaxis(value.data, -1, 0))
            return self.builder.apply("TRANSPOSE", moved, perms=(*range(1, value.rank), 0))
        add = self.builder.input if self._arrival(slot) is Arrival.INPUT else self.builder.constant
        return add(value.dtype, value.data)

    def _arrival(self, slot: _Slot) -> Arrival:
        return self.settings.form.of(
            slot.operand, slot.item, enters=slot is self.slots[0] and not self.fed
        )

    def _shape_of(self, operand: Operand, item: int = 0) -> Shape:
        if operand.sizes:
            return tuple(self._size(name) for name in operand.sizes)
        if operand.is_list:  # the parts differ on the joined axis, unless they are to be equal
            axis = self.known.argument(Role.AXIS)
            grow = 0 if self.settings.shape in ("equal", "ones") else (0, -1, 2)[item % 3]
            in_blocks = self.known.dtype.is_block_scaled and axis == len(self.shape) - 1
            unit = BLOCK_SIZE if in_blocks else 1
            return tuple(
                max(unit, n + grow * unit) if at == axis else n for at, n in enumerate(self.shape)
            )
        names = [each.name for each in self.record.data_operands]
        return broadcast_from(self.shape, operand.name, names, self.settings.broadcast)

    def _size(self, name: str) -> int:
        sizes = self.known.sizes
        if name not in sizes:
            size = int(name) if name.isdigit() else self.settings.sizes[name]
            if isinstance(size, str):
                size = int(size_recipes(self.record, name)[size].value(self.known))
            sizes[name] = size
        return sizes[name]

    def _outline(self, attributes: Mapping[str, Any]) -> Operator:
        """The operator with every input's type settled, and the values of its shape_t inputs."""
        op = self.record([], [], attributes, self.builder.context)
        inputs = []
        for operand, item, fed_by in self.slots:
            if fed_by:
                inputs.append(self.builder.values[fed_by])
            elif operand.is_shape:
                inputs.append(self._shape_value(operand, item))
            else:
                dtype = op.dtype_in(self.row, operand)
                inputs.append(Value(Tensor(dtype, self._shape_of(operand, item))))
        return op.bind_inputs(inputs)

    def _shape_value(self, operand: Operand, item: int) -> Value:
        elements = shape_elements(operand, self.settings.arguments.get(operand.name), self.known)
        data = np.array(elements, np.int64) + item  # tells the parts of a list apart
        self.known.arguments[operand.name] = data.tolist()
        return Value(Tensor(DType.SHAPE, data.shape), data)

    def _fit_window(self, op: Windowed) -> None:
        """Round the input's sizes up, so that the window's last step ends at its edge."""
        names = (self.record.input_operands[0].sizes or ())[1:-1]
        for name, (travel, stride) in zip(names, op.travel_and_stride(), strict=True):
            self.known.sizes[name] += -travel if travel < 0 else -travel % max(stride, 1)

    def _request(self, op: Operator, at: int, position: int, seeds: Seeds) -> Request:
        slot, value = self.slots[at], op.inputs[at]
        invocation = seeds.invocation if self._arrival(slot) is Arrival.INPUT else 0
        seed = f"{seeds.text}/{invocation}"
        random = Random(f"{seed}/{at}")
        return Request(
            value.dtype, value.shape, random, seed, position, op, slot.operand, self.known.source
        )

    def _fill_constants(self, op: Operator, seeds: Seeds) -> None:
        """Compile-time constants come first: the output's shape and the data may depend on them."""
        wanted = [
            (at, contents_of(slot.operand, self.settings))
            for at, slot in enumerate(self.slots)
            if slot.operand.constant and not slot.fed_by
        ]

        def turn(pair: tuple[int, Contents]) -> int:
            role = self.slots[pair[0]].operand.role
            return _DERIVED.index(role) if pair[1] == "calibrated" and role in _DERIVED else -1

        for at, contents in sorted(wanted, key=turn):
            op.inputs[at].known = draw(contents, self._request(op, at, 0, seeds))

    def _fill_data(self, op: Operator, seeds: Seeds) -> Operator:
        drawn = []
        bulk = [at for at, slot in enumerate(self.slots) if slot.operand.is_data]
        for position, at in enumerate(bulk):
            slot = self.slots[at]
            if slot.fed_by:
                continue
            contents = contents_of(slot.operand, self.settings)
            data = draw(contents, self._request(op, at, position, seeds), with_data=seeds.with_data)
            if self._arrival(slot) is Arrival.SPLAT:
                data = np.full(data.shape, data.flat[data.size // 2])
            op.inputs[at].known = data
            if is_recipe(contents):
                drawn.append(at)
        can_fail = op.elementwise and any(rule.kind is RuleKind.REQUIRE for rule in op.rules)
        if not (can_fail and seeds.with_data) or self.fed:
            return op
        # Constants stay as they are if an input can give way, so every invocation shares them.
        inputs = [at for at in drawn if self._arrival(self.slots[at]) is Arrival.INPUT]
        return repaired(repaired(op, inputs), drawn)
