"""Adds one operator to a graph, making whatever operands it is not given."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Node, Tensor
from tosa_conformance.generators.data import DATA
from tosa_conformance.generators.data.appendix_a import DATA_SETS
from tosa_conformance.generators.data.general import Request
from tosa_conformance.generators.data.named_values import element
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.argument_recipes import Known, attribute_value, resolve
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.generators.graphs.operand_forms import data_operands, form_of
from tosa_conformance.generators.graphs.repair import repaired
from tosa_conformance.generators.graphs.shapes import SHAPES, broadcast_from
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Operand, RuleKind, TypeRow, Value
from tosa_conformance.ops.base.window import Windowed


@dataclass(frozen=True)
class Seeds:
    """Constants are the same in every invocation of a case; inputs are not."""

    text: str
    invocation: int = 0
    with_data: bool = True  # False when only the graph's outline is wanted


def base_shape(settings: Mapping[str, Any]) -> Shape:
    shape = settings.get("shape", "varied")
    return SHAPES[shape](settings.get("rank", 2)) if isinstance(shape, str) else tuple(shape)


def draw(recipe: Any, request: Request, *, with_data: bool = True) -> Array:
    """The data that a recipe's name, a value's name, a number or a list stands for."""
    dtype, shape = request.dtype, request.shape
    if min(shape, default=0) < 0:
        raise InputError(f"{dtype}{list(shape)} has a negative size")
    if request.size > limits.MAX_ELEMENTS:
        raise InputError(f"{dtype}{list(shape)} has over {limits.MAX_ELEMENTS:,} elements")
    if isinstance(recipe, str) and recipe in DATA:
        if not with_data:
            return np.broadcast_to(dtype.narrow(0), shape)
        return dtype.narrow(np.reshape(DATA[recipe](request), shape))
    listed = recipe if isinstance(recipe, list) else [recipe]
    return np.resize(dtype.narrow([element(dtype, value) for value in listed]), shape)


class Step:
    """One operator's settings from a spec, and the tensors that earlier operators feed it."""

    def __init__(
        self,
        builder: GraphBuilder,
        record: type[Operator],
        row: TypeRow,
        settings: Mapping[str, Any],
        wired: Mapping[str, list[str]],
    ) -> None:
        self.builder, self.record, self.row = builder, record, row
        self.settings, self.wired = settings, wired
        self.chosen: dict[str, Any] = {}
        self.shape = base_shape(settings)
        for operand in record.input_operands:
            for name in wired.get(operand.name, [])[:1]:
                self._adopt(operand, builder.values[name])

    def _adopt(self, operand: Operand, value: Value) -> None:
        if value.dtype is DType.SHAPE:
            self.chosen[operand.name] = value.ints
        elif operand.sizes:
            if len(operand.sizes) != value.rank:
                raise InputError(f"{self.record.name} cannot take {value.tensor} as {operand.name}")
            self.chosen = dict(zip(operand.sizes, value.shape, strict=True)) | self.chosen
        else:
            self.shape = value.shape

    def add(self, seeds: Seeds) -> Node:
        record, graph = self.record, self.builder.graph
        graph.version = max(graph.version, self.row.since)
        first = record.input_operands[0]
        shape = self._shape_of(first, None) if first.sizes else self.shape
        dtype = self.row.types.get(first.dtype or "", DType.SHAPE)
        known = Known(shape, dtype, self.row, self.chosen)
        attributes = {}
        for each in record.attributes:
            value = attribute_value(each, self._argument(each.name), known)
            attributes[each.name] = self.chosen[each.name] = value

        slots, op = self._outline(attributes, known)
        if isinstance(op, Windowed) and first.name not in self.wired:
            self._fit_window(op)
            slots, op = self._outline(attributes, known)
        self._fill_constants(op, slots, seeds)
        outputs = [Value(tensor) for tensor in op.output_types(self.row)]
        op = self._fill_data(record(op.inputs, outputs, attributes, op.context), slots, seeds)

        names = []
        for (operand, item), value in zip(slots, op.inputs, strict=True):
            if self._is_wired(operand, item):
                names.append(self.wired[operand.name][item])
            elif value.dtype is not DType.SHAPE and self._form(operand, item) == "input":
                names.append(self.builder.input(value.dtype, value.data))
            else:
                names.append(self.builder.constant(value.dtype, value.data))
        return self.builder.add(record.name, names, attributes, self.row)

    def _argument(self, name: str) -> Any:
        return self.settings.get(f"arguments.{name}")

    def _form(self, operand: Operand, item: int) -> str:
        return form_of(operand, self.settings.get("form", "input"), item)

    def _is_wired(self, operand: Operand, item: int) -> bool:
        return item < len(self.wired.get(operand.name, ()))

    def _shape_of(self, operand: Operand, known: Known | None, item: int = 0) -> Shape:
        if operand.sizes:
            return tuple(self._size(name, known) for name in operand.sizes)
        if operand.is_list:  # the parts of a CONCAT differ on its axis, unless they are to be equal
            axis = self.chosen["axis"]
            grow = 0 if self.settings.get("shape") in ("equal", "ones") else (0, -1, 2)[item % 3]
            return tuple(max(1, n + grow * (at == axis)) for at, n in enumerate(self.shape))
        names = [each.name for each in data_operands(self.record)]
        choice = self.settings.get("broadcast", "none")
        return broadcast_from(self.shape, operand.name, names, choice)

    def _size(self, name: str, known: Known | None) -> int:
        if name not in self.chosen:
            size = int(name) if name.isdigit() else self.settings[f"sizes.{name}"]
            self.chosen[name] = resolve(name, size, known) if known else size
        return int(self.chosen[name])

    def _outline(
        self, attributes: Mapping[str, Any], known: Known
    ) -> tuple[list[tuple[Operand, int]], Operator]:
        """The operator with every input's type settled, and the values of its shape_t inputs."""
        typing = self.record([], [], attributes, self.builder.context)
        slots, inputs = [], []
        for operand in self.record.input_operands:
            given = self.wired.get(operand.name, [])
            count = max(len(given), self.settings.get("count", 2)) if operand.is_list else 1
            for item in range(count):
                slots.append((operand, item))
                if item < len(given):
                    inputs.append(self.builder.values[given[item]])
                elif operand.dtype == "shape":
                    inputs.append(self._shape_value(operand, known, item))
                else:
                    dtype = typing.dtype_in(self.row, operand.dtype or "")
                    inputs.append(Value(Tensor(dtype, self._shape_of(operand, known, item))))
        return slots, typing.with_inputs(inputs)

    def _shape_value(self, operand: Operand, known: Known, item: int) -> Value:
        length = int(operand.shape) if operand.shape and operand.shape.isdigit() else None
        elements = resolve(operand.name, self._argument(operand.name), known, length)
        elements = [value + item for value in elements]  # tells the parts of a list apart
        self.chosen[operand.name] = elements
        return Value(Tensor(DType.SHAPE, (len(elements),)), np.array(elements, np.int64))

    def _fit_window(self, op: Windowed) -> None:
        """Round the input's sizes up, so that the window's last step ends at its edge."""
        names = (self.record.input_operands[0].sizes or ())[1:-1]
        for name, (travel, stride) in zip(names, op.travel_and_stride(), strict=True):
            self.chosen[name] += -travel if travel < 0 else -travel % max(stride, 1)

    def _request(self, op: Operator, at: int, form: str, position: int, seeds: Seeds) -> Request:
        seed = f"{seeds.text}/{seeds.invocation if form == 'input' else 0}"
        value = op.inputs[at]
        return Request(value.dtype, value.shape, Random(f"{seed}/{at}"), seed, position, op)

    def _fill_constants(self, op: Operator, slots: list[tuple[Operand, int]], seeds: Seeds) -> None:
        """Compile-time constants come first: the output's shape and the data may depend on them."""
        for at, (operand, item) in enumerate(slots):
            if operand.constant and not self._is_wired(operand, item):
                recipe = self._argument(operand.name)
                request = self._request(op, at, self._form(operand, item), 0, seeds)
                op.inputs[at].known = draw(0 if recipe is None else recipe, request)

    def _fill_data(self, op: Operator, slots: list[tuple[Operand, int]], seeds: Seeds) -> Operator:
        drawn: dict[int, str] = {}
        bulk = [at for at, slot in enumerate(slots) if slot[0] in data_operands(self.record)]
        for position, at in enumerate(bulk):
            operand, item = slots[at]
            if self._is_wired(operand, item):
                continue
            recipe, form = self._argument(operand.name), self._form(operand, item)
            if recipe is None or self.settings.get("data") in DATA_SETS:
                recipe = self.settings.get("data", "random")
            request = self._request(op, at, form, position, seeds)
            data = draw(recipe, request, with_data=seeds.with_data)
            if form == "splat":
                data = np.full(data.shape, data.flat[math.prod(data.shape) // 2])
            op.inputs[at].known = data
            if isinstance(recipe, str) and recipe in DATA:
                drawn[at] = form
        can_fail = op.elementwise and any(rule.kind is RuleKind.REQUIRE for rule in op.rules)
        if not (can_fail and seeds.with_data) or self.wired:
            return op
        # Constants stay as they are if an input can give way, so every invocation shares them.
        inputs = [at for at, form in drawn.items() if form == "input"]
        return repaired(repaired(op, inputs), list(drawn))
