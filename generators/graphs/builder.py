"""Assembles a valid graph one operator at a time. The operator records supply output types."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import DYNAMIC, Block, Graph, Node, Tensor
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import NotKnownYet, TypeRow, Value
from tosa_conformance.oracle.analysis import (
    Analysis,
    check_errors,
    check_requirements,
    check_signature,
)


def first_row(record: type[Operator], *dtypes: DType) -> TypeRow:
    """The first row whose leading types are the given ones."""
    return _first_row(record.name, dtypes)


@cache
def _first_row(op: str, dtypes: tuple[DType, ...]) -> TypeRow:
    for row in OPERATORS[op].types:
        if all(a is b for a, b in zip(row.types.values(), dtypes, strict=False)):
            return row
    raise InputError(f"{op} does not take {', '.join(map(str, dtypes))}")


class _Undeclared(Value):
    """An output whose shape is yet to follow from the arguments. Rules about it must wait."""

    def __init__(self, dtype: DType) -> None:
        self.dtype, self.known = dtype, None

    def __getattr__(self, name: str) -> Any:
        raise NotKnownYet


@contextmanager
def arguments_checked(op: Operator, row: TypeRow) -> Iterator[None]:
    """If the block fails on arguments that break a rule, name the rule. Else the fault is ours."""
    try:
        yield
    except (ArithmeticError, LookupError, ValueError, NotKnownYet):
        dtypes = [op.dtype_in(row, each) for each in op.output_operands if each.dtype]
        use = type(op)(op.inputs, list(map(_Undeclared, dtypes)), op.attribute_values, op.context)
        check_signature(use, inputs_only=True)
        check_errors(use)
        for operand, value in zip(op.input_operands, op.inputs, strict=False):
            if operand.constant and value.known is None:
                raise InputError(f"{op.name}'s {operand.name} must be a constant") from None
        with suppress(NotKnownYet):
            check_requirements(use)
        raise


def common_graph(graphs: Sequence[Graph]) -> Graph:
    """One graph for builds that differ only in sizes, with those sizes left open."""
    common = graphs[0].copy()
    common.version = VERSIONS[-1]
    ranks = [[len(tensor.shape) for tensor in graph.main.tensors.values()] for graph in graphs]
    if any(each != ranks[0] for each in ranks):
        raise InputError("the later shapes give graphs that differ in more than their sizes")
    for name, tensor in common.main.tensors.items():
        sizes = zip(*(graph.main.tensors[name].shape for graph in graphs), strict=True)
        shape = tuple(each[0] if len(set(each)) == 1 else DYNAMIC for each in sizes)
        common.main.tensors[name] = Tensor(tensor.dtype, shape)
    for nodes in zip(*(graph.main.nodes for graph in graphs), strict=True):
        if len({repr(node.attributes) for node in nodes}) > 1:
            raise InputError(f"a {nodes[0].op} depends on the sizes, so they cannot be left open")
    return common


class GraphBuilder:
    def __init__(self) -> None:
        self.block = Block()
        self.graph = Graph({"main": self.block})
        self.inputs: list[Array] = []
        self.values: dict[str, Value] = {}  # with data if it is known at compile time
        self.context = Analysis(self.graph)

    def _declare(self, tensor: Tensor) -> str:
        name = f"t{len(self.values)}"
        self.block.tensors[name] = tensor
        self.values[name] = Value(tensor)
        return name

    def input(self, dtype: DType, data: Any) -> str:
        self.inputs.append(dtype.narrow(data))
        self.block.inputs.append(self._declare(Tensor(dtype, self.inputs[-1].shape)))
        return self.block.inputs[-1]

    def constant(self, dtype: DType, data: Any) -> str:
        record = OPERATORS["CONST_SHAPE" if dtype is DType.SHAPE else "CONST"]
        values = dtype.narrow(data)
        name = self._declare(Tensor(dtype, values.shape))
        self.values[name].known = values
        self.graph.version = max(self.graph.version, first_row(record, dtype).since)
        self.block.nodes.append(Node(record.name, [], [name], {"values": values}))
        return name

    def shape(self, elements: Sequence[int]) -> str:
        return self.constant(DType.SHAPE, np.array(elements, np.int64))

    def add(
        self,
        op: str,
        inputs: Sequence[str],
        attributes: Mapping[str, Any] | None = None,
        row: TypeRow | None = None,
    ) -> Node:
        record, attributes = OPERATORS[op], dict(attributes or {})
        operands = [self.values[name] for name in inputs]
        row = row or first_row(record, *(value.dtype for value in operands[:1]))
        use = record(operands, [], attributes, self.context)
        with arguments_checked(use, row):
            use.bind_outputs(list(map(Value, use.output_types(row))))
        return self.place(use, inputs, row)

    def place(self, use: Operator, inputs: Sequence[str], row: TypeRow) -> Node:
        """Add a use whose outputs have their types."""
        outputs = [self._declare(value.tensor) for value in use.outputs]
        self.graph.version = max(self.graph.version, use.since(row))
        self.block.nodes.append(Node(use.name, list(inputs), outputs, dict(use.attribute_values)))
        if outputs and self.values[outputs[0]].dtype is DType.SHAPE:
            use = self.context.bind(self.block.nodes[-1], self.block, self.values)
            check_signature(use)
            check_errors(use)
            check_requirements(use)
            self.values[outputs[0]].known = DType.SHAPE.narrow(use.compute())
        return self.block.nodes[-1]

    @contextmanager
    def undone_on_error(self) -> Iterator[None]:
        block = self.block
        nodes, inputs, values = len(block.nodes), len(self.inputs), len(self.values)
        version = self.graph.version
        try:
            yield
        except Exception:
            self.graph.version = version
            del block.nodes[nodes:], block.inputs[inputs:], self.inputs[inputs:]
            for name in list(self.values)[values:]:
                del self.values[name], block.tensors[name]
            raise

    def apply(self, op: str, *inputs: str, **attributes: Any) -> str:
        """Add an operator that has one result."""
        return self.add(op, inputs, attributes).outputs[0]

    @contextmanager
    def sub_graph(self, like: Sequence[Tensor]) -> Iterator[tuple[str, Block]]:
        """Build a branch or loop body whose inputs have the given types."""
        outer, name = self.block, f"block{len(self.graph.blocks)}"
        self.block = self.graph.blocks[name] = Block()
        self.block.inputs = [self._declare(tensor) for tensor in like]
        yield name, self.block
        self.block = outer

    def types(self, names: Sequence[str]) -> list[Tensor]:
        return [self.values[name].tensor for name in names]
