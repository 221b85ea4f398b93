"""Everything that can be said about a graph without running it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Self

import numpy as np

from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.graph import DYNAMIC, Block, Graph, Node, Tensor
from tosa_conformance.core.requirements import (
    ANY_PROFILE,
    LEVEL_8K,
    LEVEL_NONE,
    Level,
    Needs,
    Requirements,
    both,
    needs_from,
)
from tosa_conformance.core.rounding import Rounding
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import Kind, NotKnownYet, Rule, RuleKind, Value
from tosa_conformance.ops.base.signature import SIGNATURE_RULES


class Violation(Exception):
    """A graph breaks rules. `rules` holds their labels."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        super().__init__("; ".join(f"{label}: {text}" for label, text in rules.items()))
        self.rules = tuple(rules)


class Invalid(Violation):
    """An ERROR_IF holds, so the graph must be rejected."""


class Unpredictable(Violation):
    """A REQUIRE or a level limit fails, so any behavior is allowed."""

    holds: Array | None = None  # for a REQUIRE on elements, those that meet it


class Analysis:
    """Checks each block once, with the values that are known at compile time."""

    def __init__(self, graph: Graph, operators: Mapping[str, type[Operator]] = OPERATORS) -> None:
        self.graph, self.operators = graph, operators
        self.variables: dict[str, Value] = {}
        self.data_set: int | None = None
        self.depth = 0
        self.precision, self.orders_zeros = graph.version, False
        self.rounding: Rounding | None = None
        self.uses: list[Operator] = []  # without the plain constants
        self._constants_need: set[Needs] = set()
        self._level: Level | None = None  # the lowest that it fits, once it has been checked
        self.specialised = False
        self.place: tuple[Node, Block] | None = None  # the operator that is being checked or run

    def specialise(self, inputs: Sequence[Array]) -> Graph:
        """Work on a copy of the graph, whose dynamic sizes follow from these inputs."""
        self.specialised, self.graph = True, self.graph.copy()
        main = self.graph.main
        for name, array in zip(main.inputs, inputs, strict=False):
            if main.tensors[name].admits(array.shape):
                main.tensors[name] = Tensor(main.tensors[name].dtype, array.shape)
        return self.check().graph

    def call(self, block: str, inputs: Sequence[Value]) -> list[Value]:
        raise NotKnownYet

    def bind(self, node: Node, block: Block, values: Mapping[str, Value]) -> Operator:
        inputs = [values[name] for name in node.inputs]
        outputs = [Value(block.tensors[name]) for name in node.outputs]
        return self.operators[node.op](inputs, outputs, node.attributes, self)

    @cached_property
    def nesting(self) -> int:
        return max(self.depths.values())

    @cached_property
    def depths(self) -> dict[str, int]:
        """How deeply each reachable block can be nested. A cycle ends past every level's limit."""
        depths: dict[str, int] = {}
        reached = ["main"]
        for depth in range(LEVEL_NONE.max_nesting + 2):
            depths |= dict.fromkeys(reached, depth)
            reached = sorted({name for block in reached for name in self._called_by(block)})
            if not reached:
                break
        return depths

    def _called_by(self, block: str) -> Iterable[str]:
        if block not in self.graph.blocks:
            raise Invalid({"graph.missing_block": f"There is no block named {block!r}."})
        for node in self.graph.blocks[block].nodes:
            for attribute in self.operators[node.op].attributes:
                if attribute.kind is Kind.GRAPH:
                    yield node.attributes[attribute.name]

    @np.errstate(all="ignore")
    def check(self) -> Self:
        """Raise Invalid or Unpredictable if the graph is either whatever its inputs."""
        self.uses, self._constants_need = [], set()
        for name in self.depths:
            self._check_block(self.graph.blocks[name])
        self._level = next(filter(self._fits, (LEVEL_8K, LEVEL_NONE)), None)
        if self._level is None:
            raise Unpredictable({"graph.level": "The graph is past the limits of every level."})
        return self

    def _check_block(self, block: Block) -> None:
        values: dict[str, Value] = {}
        _define(block.inputs, block, values)
        for node in block.nodes:
            self.place = node, block
            self._check_node(node, block, values)
        self.place = None
        _check_defined(block.outputs, values)
        if not all(_is_tensor(values[name]) for name in block.inputs + block.outputs):
            raise Invalid({"graph.shape_interface": "A graph's input or output is a shape_t."})

    def _check_node(self, node: Node, block: Block, values: dict[str, Value]) -> None:
        if needs := self._needs_as_constant(node, block):
            _define(node.outputs, block, values)
            values[node.outputs[0]].known = node.attributes["values"]
            self._constants_need.add(needs)
        else:
            self.uses.append(self._checked(node, block, values))

    def _needs_as_constant(self, node: Node, block: Block) -> Needs | None:
        """Most nodes are constants within every level, of which the type alone says all."""
        if not (node.is_constant and len(node.outputs) == 1) or node.inputs:
            return None
        tensor, data = block.tensors.get(node.outputs[0]), node.attributes["values"]
        if tensor is None or (data.shape, data.dtype) != (tensor.shape, tensor.dtype.storage):
            return None
        if self.operators is not OPERATORS or (tensor.dtype is DType.SHAPE and data.ndim != 1):
            return None
        sizes = data.tobytes() if tensor.dtype is DType.SHAPE else None  # a level limits them
        return _needs_of_constant(node.op, self.graph.version, tensor.dtype, tensor.shape, sizes)

    def _checked(self, node: Node, block: Block, values: dict[str, Value]) -> Operator:
        _check_defined(node.inputs, values)
        declared = [block.tensors[name] for name in node.outputs if name in block.tensors]
        if any(DYNAMIC in tensor.shape for tensor in declared):
            self._infer_outputs(node, block, values)
        _define(node.outputs, block, values)
        op = self.bind(node, block, values)
        check_signature(op)
        operands = op.operands()
        if any(o.constant and not o.liftable and v.known is None for o, v in operands):
            raise Invalid({"graph.constant": f"An operand of {op.name} must be a constant."})
        check_errors(op)
        if any(min(v.shape, default=1) < 1 and _is_tensor(v) for _, v in operands):
            raise Unpredictable({"graph.tensor_size": "A tensor has a size of less than 1."})
        if node.op == "CONST" or not all(map(_is_tensor, op.outputs)):
            check_requirements(op)
            for name, value, data in zip(node.outputs, op.outputs, op.results(), strict=True):
                values[name].known = value.known = value.dtype.narrow(data)
        return op

    def _infer_outputs(self, node: Node, block: Block, values: Mapping[str, Value]) -> None:
        """Settle the sizes that a specialised graph leaves open. The checks follow as usual."""
        if self.specialised and all(name in block.tensors for name in node.outputs):
            op = self.bind(node, block, values)
            with suppress(AttributeError, IndexError, ValueError, ZeroDivisionError, NotKnownYet):
                for name, tensor in zip(
                    node.outputs, op.output_types(op.matching_rows[0]), strict=True
                ):
                    if block.tensors[name].admits(tensor.shape):
                        block.tensors[name] = tensor

    @property
    def requirements(self) -> Requirements:
        each = self._constants_need.union(*map(_needs, self.uses))
        level = self._level or (LEVEL_8K if self._fits(LEVEL_8K) else LEVEL_NONE)
        return Requirements(self.graph.version, level.name, reduce(both, each, ANY_PROFILE))

    def _fits(self, level: Level) -> bool:
        return all(op.fits(level) and _operands_fit(op, level) for op in self.uses)


@lru_cache(1 << 14)
def _needs_of_constant(
    op: str, version: str, dtype: DType, shape: Shape, sizes: bytes | None
) -> Needs | None:
    """None unless such a constant is valid, and inside level 8K."""
    data = np.frombuffer(sizes, dtype.storage) if sizes else np.zeros((), dtype.storage)
    node = Node(op, [], ["it"], {"values": np.broadcast_to(data, shape)})
    block = Block([], [], {"it": Tensor(dtype, shape)}, [node])
    alone = Analysis(Graph({"main": block}, version))
    with suppress(Violation):
        alone.uses = [alone._checked(node, block, {})]
        return alone.requirements.needs if alone._fits(LEVEL_8K) else None
    return None


def is_valid(graph: Graph) -> bool:
    """As far as that shows without running it."""
    try:
        Analysis(graph).check()
    except Violation:
        return False
    return True


def check_signature(op: Operator, *, inputs_only: bool = False) -> None:
    rule = op.broken_input_rule() if inputs_only else op.broken_signature_rule()
    if rule:
        raise Invalid({op.label(rule): SIGNATURE_RULES[rule]})


def check_errors(op: Operator) -> None:
    """Raise Invalid with every ERROR_IF that holds, as far as the operands' values are known."""
    broken: list[Rule] = []
    for rule in op.rules:
        try:
            if rule.kind is RuleKind.ERROR_IF and rule.test(op):
                broken.append(rule)
        except NotKnownYet:
            continue
        except (IndexError, ValueError, ZeroDivisionError):
            # A rule may rest on earlier ones, and means nothing once one of those is broken.
            if not broken:
                raise
    if broken:
        raise Invalid({op.label(rule.name): rule.text for rule in broken})


def check_requirements(op: Operator) -> None:
    for rule in op.rules:
        if rule.kind is RuleKind.REQUIRE and not (holds := np.asarray(rule.test(op))).all():
            violation = Unpredictable({op.label(rule.name): rule.text})
            violation.holds = holds
            raise violation


def _is_tensor(value: Value) -> bool:
    return value.dtype is not DType.SHAPE


def _define(names: Iterable[str], block: Block, values: dict[str, Value]) -> None:
    for name in names:
        if name in values or name not in block.tensors:
            raise Invalid({"graph.definition": f"{name!r} is not declared and written once."})
        values[name] = Value(block.tensors[name])


def _check_defined(names: Iterable[str], values: Mapping[str, Value]) -> None:
    for name in names:
        if name not in values:
            raise Invalid({"graph.undefined": f"{name!r} is read, but nothing writes it."})


def _needs(op: Operator) -> Iterable[Needs]:
    yield frozenset(option for row in op.matching_rows for option in row.needs)
    if any(operand.constant and value.known is None for operand, value in op.operands()):
        yield needs_from("EXT-DYNAMIC")
    if extra := op.extra_need():
        yield needs_from(extra)
    for attribute in op.attributes:
        if attribute.enumeration:
            need = attribute.enumeration.needs.get(getattr(op, attribute.name))
            yield needs_from(need) if need else ANY_PROFILE


def _operands_fit(op: Operator, level: Level) -> bool:
    for operand in op.input_operands + op.output_operands:
        if operand.is_list and len(getattr(op, operand.name)) > level.max_tensor_list_size:
            return False
    limit = 1 << level.max_log2_size
    for value in (*op.inputs, *op.outputs):
        if _is_tensor(value):
            if value.rank > level.max_rank or value.size * -(-value.dtype.bits // 8) >= limit:
                return False
        elif value.size > level.max_shape_len or not all(-limit <= n < limit for n in value.ints):
            return False
    return True
