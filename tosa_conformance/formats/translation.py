"""The one driver of whatever turns a TOSA graph into another format.

A backend is never blamed for something that it was not told. So an invalid graph is declined
unless its format lists the broken rule, and so is any operand or attribute that the writer did
not take from its `Use`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.graph import Block, Graph, Node, Tensor
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import NotKnownYet, Value
from tosa_conformance.oracle.analysis import Analysis, Violation
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.oracle.quantised.finding import quantised_groups
from tosa_conformance.oracle.quantised.group import Group

# A writer finds operands by their position, and attributes by their meaning.
_NEVER_SURVIVE = (".operand_count", ".no_input", ".attribute")
_MAX_FILE_BYTES = (1 << 31) - (1 << 24)  # of constants, in a flatbuffer or a protobuf


def need(condition: object, what: str) -> None:
    if not condition:
        raise Unsupported(f"the translation cannot express {what}")


@dataclass(frozen=True)
class Format:
    name: str
    operators: Collection[str]
    # Globs for the labels of TOSA's rules whose breach is an error in this format too.
    surviving_rules: Collection[str] = ()
    infers_shapes: bool = False  # it takes the declared shape of a result for a hint
    has_group: Callable[[Graph, Group], bool] | None = None  # as one quantised operator


class Original:
    """The graph that is being translated, and the inputs that it is about to get, if known."""

    def __init__(self, graph: Graph, inputs: Sequence[Array] | None, into: Format) -> None:
        need(not graph.has_mx_types, "block-scaled and MX types")
        self.graph, self.block, self.inputs = graph, graph.main, inputs
        self._operators = [node for node in self.block.nodes if not node.is_constant]
        may_be_grouped = into.has_group and any(node.op == "RESCALE" for node in self._operators)
        if not may_be_grouped:  # this is quick, and spares the checks
            self._need_operators(into)
        self.broken_rule = _broken_rule(Analysis, graph, inputs or ())
        if rule := self.broken_rule:
            is_listed = any(fnmatchcase(rule, each) for each in into.surviving_rules)
            survives = is_listed and not rule.endswith(_NEVER_SURVIVE)
            if not survives or (
                into.infers_shapes and not _broken_rule(_Reinferring, graph, inputs or ())
            ):
                raise Unsupported(f"the graph breaks {rule}, which {into.name} cannot show")
        self.constants = self.block.constants()
        size = sum(each.nbytes for each in self.constants.values())
        need(size < _MAX_FILE_BYTES, "2 GB of constants")
        self.groups: dict[str, Group] = {}  # by their outputs
        if into.has_group and may_be_grouped and not self.broken_rule:
            found = (each for each in quantised_groups(graph) if into.has_group(graph, each))
            self.groups = {each.output: each for each in found}
            self._leave_out_grouped()
        self._need_operators(into)

    def _need_operators(self, into: Format) -> None:
        for node in self._operators:
            need(node.op in into.operators, node.op)

    def _leave_out_grouped(self) -> None:
        """A group is written at its last operator. The rest are kept only for other readers."""
        inner = {id(node) for group in self.groups.values() for node in group.nodes[:-1]}
        kept, wanted = [], set(self.block.outputs)
        for node in reversed(self._operators):
            if id(node) not in inner or wanted.intersection(node.outputs):
                group = self.groups.get(node.outputs[0]) if node.outputs else None
                wanted.update(group.inputs if group else node.inputs)
                kept.append(node)
        self._operators = kept[::-1]

    def translate(
        self, write: Callable[[Node], "Use"], finish: Callable[[], object] = lambda: None
    ) -> None:
        """`write` translates one operator. Its arguments may be taken until `finish` returns."""
        uses = list(map(write, self._operators))
        finish()
        for use in uses:
            use.decline_the_rest()

    def weights(self, name: str) -> Array | None:
        """A constant, or one that is only laid out anew, which an exporter would fold."""
        node = None if name in self.constants else self.block.producer(name)
        if node is None or self.broken_rule or node.op not in ("RESHAPE", "TRANSPOSE"):
            return self.constants.get(name)
        if (data := self.weights(node.inputs[0])) is None:
            return None
        if node.op == "TRANSPOSE":
            return data.transpose(node.attributes["perms"])
        return data.reshape(self.block.tensors[name].shape)

    def is_one_matrix(self, name: str) -> bool:
        """Whether a MATMUL by this tensor is a dense layer."""
        return self.block.tensors[name].shape[:1] == (1,) and self.weights(name) is not None

    def value(self, name: str) -> Array | None:
        """What a tensor should hold, or None if the graph is invalid or its inputs unknown.

        This only tells whether another format's operator means the same on this data.
        """
        if self.inputs is None:
            return None
        return self._given[name] if name in self._given else self._computed.get(name)

    @cached_property
    def _given(self) -> dict[str, Array]:
        return dict(zip(self.block.inputs, self.inputs or (), strict=True)) | self.constants

    @cached_property
    def _computed(self) -> dict[str, Array]:
        if self.broken_rule:
            return {}
        inputs, graph = self.inputs or (), self.graph
        written = (name for node in self._operators for name in node.outputs)
        try:
            sized = Analysis(graph).specialise(inputs) if graph.is_dynamic else graph
            return Interpreter(sized).values_of(written, inputs)
        except Violation:
            return {}


def _broken_rule(kind: type[Analysis], graph: Graph, inputs: Sequence[Array]) -> str | None:
    """The first, on which any later ones rest."""
    try:
        kind(graph).specialise(inputs)
    except Violation as violation:
        return violation.rules[0]
    return None


class _Reinferring(Analysis):
    """Replaces the declared shape of each result with the one that follows from the inputs."""

    def bind(self, node: Node, block: Block, values: Mapping[str, Value]) -> Operator:
        assert isinstance(values, dict)  # later operators must read the inferred shapes too
        op = super().bind(node, block, values)
        with suppress(AttributeError, IndexError, ValueError, ZeroDivisionError, NotKnownYet):
            for name, shape in zip(node.outputs, op.output_shapes(), strict=True):
                if not block.tensors[name].admits(shape):
                    block.tensors[name] = Tensor(block.tensors[name].dtype, shape)
                    values[name] = Value(block.tensors[name])
        return super().bind(node, block, values)


class Use:
    """One operator of the graph, which may be invalid. Its operands are known by position.

    A group is used as its core, with the group's result.
    """

    def __init__(self, original: Original, node: Node) -> None:
        self.output = node.outputs[0]
        self.group = original.groups.get(self.output)
        node = self.group.core if self.group else node
        self.original, self.op, self._node = original, (self.group or node).op, node
        self.types = [original.block.tensors[name] for name in node.inputs]
        self.result = original.block.tensors[self.output]
        self.dtype, self.shape = self.types[0].dtype, self.types[0].shape
        self.rank = len(self.shape)
        self._taken: set[int | str] = set()
        if self.group and not self.group.is_layer:  # the group says all that its operators do
            self._taken = {*range(len(node.inputs)), *node.attributes}

    def operand(self, position: int = 0) -> str:
        """The name of an input's tensor."""
        self._taken.add(position)
        return self._node.inputs[position]

    def operands(self) -> list[str]:
        return [self.operand(position) for position in range(len(self.types))]

    def attribute(self, name: str) -> Any:
        self._taken.add(name)
        return self._node.attributes.get(name)

    def is_constant(self, position: int) -> bool:
        return self._node.inputs[position] in self.original.constants

    def constant(self, position: int, dtype: DType | None = None) -> Array:
        """The value of an input, which has the first one's type unless another is given."""
        name = self.operand(position)
        need(name in self.original.constants, f"a run-time value for {self._called(position)}")
        is_right = self.types[position].dtype is (dtype or self.dtype)
        need(is_right, f"this type for {self._called(position)}")
        return self.original.constants[name]

    def scalar(self, position: int, dtype: DType | None = None) -> Any:
        value = self.constant(position, dtype)
        need(value.shape == (1,), f"this shape for {self._called(position)}")
        return (dtype or self.dtype).widen(value).item()

    def shape_value(self, position: int) -> list[int]:
        return list(self.constant(position, DType.SHAPE).tolist())

    def need_zeros(self, *positions: int, dtype: DType | None = None) -> None:
        """Zero points and shifts can be left out only if they do nothing."""
        for position in positions:
            need(self.scalar(position, dtype) == 0, f"{self._called(position)} other than 0")

    def need_accumulator(self, *dtypes: DType) -> None:
        """The other format has no such attribute, and adds in a type that serves for these."""
        need(self.attribute("acc_type") in dtypes, f"this acc_type of {self.op}")

    def need_nan_mode(self, defined: str | None = None) -> None:
        """The other format's operator has one way with NaN, or does not say which it has."""
        mode = self.attribute("nan_mode")
        if "nan_mode" in self._node.attributes and self.dtype.is_float and mode != defined:
            need(not self.meets_nan(), f"nan_mode {mode} of {self.op}, given a NaN")

    def meets_nan(self) -> bool:
        return any(np.isnan(value).any() for value in self.values() if value.dtype.kind != "i")

    def values(self) -> list[Array]:
        """Of those operands for which they are known."""
        return [each for each in map(self.original.value, self._node.inputs) if each is not None]

    def decline_the_rest(self) -> None:
        for position in range(len(self.types)):
            need(position in self._taken, self._called(position))
        for name, value in self._node.attributes.items():
            # A flag that is off asks for nothing, and nor does a way with NaN on integers.
            is_idle = value is False or (name == "nan_mode" and not self.dtype.is_float)
            need(name in self._taken or is_idle, f"{name} of {self.op}")

    def _called(self, position: int) -> str:
        operands = OPERATORS[self._node.op].input_operands
        name = operands[position].name if position < len(operands) else f"input {position}"
        return f"{name} of {self.op}"
