"""Turns one function of an MLIR text into a graph, without the harness around it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.graph import DYNAMIC, UNRANKED, Graph, Node, Tensor
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.formats.mlir.attributes import OLDER, AttributeReader
from tosa_conformance.formats.mlir.naming import input_names, output_names, plain_name
from tosa_conformance.formats.mlir.outline import Function, chosen_function
from tosa_conformance.formats.mlir.scanner import Text
from tosa_conformance.formats.mlir.scopes import Absent, Meaning, Names, Scope
from tosa_conformance.formats.mlir.signs import why_not_unsigned
from tosa_conformance.formats.mlir.syntax import (
    CONSTANTS,
    RETURNS,
    RUN_TIME_CONSTANTS,
    Dense,
    Operation,
    Region,
)
from tosa_conformance.formats.mlir.types import Type
from tosa_conformance.formats.read_model import Flaw, ReadModel
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import Kind

# They hand on their operand, under another type at most.
_CASTS = {"tensor.cast", "builtin.unrealized_conversion_cast", "unrealized_conversion_cast"}
_CASTS |= {"quant.scast", "util.optimization_barrier"}
_CASTS |= {"torch_c.to_builtin_tensor", "torch_c.from_builtin_tensor"}
_CALLS = ("call", "func.call", "util.call")
# What these dialects do with a result, such as to print or check it, makes it an output.
_HARNESS = ("bufferization.", "check.", "memref.", "tensor.extract", "vector.", *_CALLS)
_GROUPINGS = ("torch.prim.ListConstruct",)  # which a lowering leaves behind, unused
_FOREIGN = "It is no operator of TOSA."
_CHECKS = ("check.expect_eq", "check.expect_almost_eq")
_REMOVED = ("tosa.div", "tosa.fully_connected", "tosa.reluN")
_SPARE_OPERATIONS = 100_000  # that calls may add to those of the text


def read_mlir(contents: str, source: object, function: str | None = None) -> ReadModel:
    """Raises InputError, with the line, for text that is no MLIR or is older than TOSA 1.0."""
    try:
        return _Reader(chosen_function(Text(contents, source), function)).read()
    except RecursionError:
        raise InputError(f"{source}: it is nested too deeply, or a function calls itself") from None


class _Reader:
    def __init__(self, function: Function) -> None:
        self.function, self.section, self.text = function, function.section, function.section.text
        self.attributes, self.main = AttributeReader(self.section), Scope(Names())
        self.model = ReadModel(Graph({"main": self.main.block}, VERSIONS[-1]))
        self.observed: list[str] = []  # by the harness, or by a flawed operator
        self._wanted = output_names(function)  # by their values
        self._outputs = set(self._wanted.values())
        self._needed: set[Flaw | None] = {None}
        self._operations_left = _SPARE_OPERATIONS + len(self.text.contents) // 10

    def read(self) -> ReadModel:
        region, main, model = self.function.region(), self.main, self.model
        for argument, (name, *others) in zip(
            region.arguments, input_names(self.function), strict=True
        ):
            if (tensor := argument.type.tensor) is None:
                main.values[argument.name] = Absent(Flaw("", name, _no_type(argument.type)))
                continue
            name = main.values[argument.name] = main.declare(name, tensor)
            main.block.inputs.append(name)
            model.other_names |= dict.fromkeys(others, name)
            model.unsigned |= {name} if argument.type.is_unsigned else set()
        returned = self._run(region, main)
        outputs = [each for each in returned if isinstance(each, str)]
        main.block.outputs = outputs + [
            each for each in dict.fromkeys(self.observed) if each not in outputs
        ]
        self._declare_variables()
        return model

    def _declare_variables(self) -> None:
        """A module's variables may serve its other functions."""
        used = {node.attributes.get("variable") for node in self.model.graph.nodes()}
        body, self.main.block.nodes = self.main.block.nodes, []
        for op in self.section.variables:
            name = op.attributes.get("sym_name") or op.attributes.get("name")
            if isinstance(name, bytes) and name.decode(errors="replace") in used:
                self._add(op, self.main)
        self.main.block.nodes += body

    def _run(self, region: Region, scope: Scope) -> list[Meaning]:
        """Add a region's operations. It returns what the region does, without any scalars."""
        self._operations_left -= len(region.operations)
        if self._operations_left < 0:
            raise InputError(f"{self.text.name}: its calls would make too large a graph")
        for op in region.operations:
            if op.name in RETURNS:
                pairs = zip(self._operands(op, scope), self._types_of(op), strict=True)
                return [self._need(value) for value, kind in pairs if kind.is_tensor]
            self._add(op, scope)
        return []

    def _add(self, op: Operation, scope: Scope) -> None:
        if op.name.startswith("tosa."):
            results = self._of_tosa(op, scope)
        else:
            results = self._of_another_dialect(op, scope)
        if len(results) != len(op.results):
            raise self.text.error(op.start, f"{op.name} has {len(results)} results")
        for value, result in zip(op.results, results, strict=True):
            if value in scope.values and not scope.outer:
                raise self.text.error(op.start, f"{value} is defined twice")
            scope.values[value] = result

    def _types_of(self, op: Operation) -> list[Type]:
        if len(op.operand_types) == len(op.operands):
            return op.operand_types
        if op.name == "tosa.cond_if" and not op.operand_types:  # LLVM 21 gives none
            return [Type(Tensor(DType.BOOL, UNRANKED), is_tensor=True)] * len(op.operands)
        raise self.text.error(op.start, f"{op.name} needs one type for each operand")

    def _operands(self, op: Operation, scope: Scope) -> list[Meaning]:
        operands = []
        for value, kind in zip(op.operands, self._types_of(op), strict=True):
            if not (found := scope.find(value)):
                raise self.text.error(op.start, f"{value} is used before it is defined")
            if isinstance(found, str):
                known, used = scope.block.tensors[found], kind.tensor
                if not (
                    used
                    and used.dtype is known.dtype
                    and (shape := _common(known, used)) is not None
                ):
                    raise self.text.error(
                        op.start, f"{value} is a {known}, and is used as another type"
                    )
                scope.block.tensors[found] = Tensor(known.dtype, shape)
            operands.append(found)
        return operands

    def _need(self, value: Meaning) -> Meaning:
        """The flaw behind an absent value now counts."""
        if isinstance(value, Absent) and value.flaw and value.flaw not in self._needed:
            self._needed.add(value.flaw)
            self.model.flaws.append(value.flaw)
        return value

    def _name_for(self, op: Operation, value: str, scope: Scope) -> str:
        """Several operators may share a location. Only the output gets the name that is its own."""
        if scope is self.main and value in self._wanted:
            return self._wanted[value]
        located = self.section.name_at(op.location) if op.operands else ""
        return f"{located}~1" if located in self._outputs else located or plain_name(value)

    def _flaw(self, name: str, op: Operation, why: str) -> Flaw:
        tensor = self.section.name_at(op.location) or plain_name(next(iter(op.results), "nothing"))
        return Flaw(name, tensor, why, line=self.text.line_of(op.start))

    # TOSA's operations

    def _of_tosa(self, op: Operation, scope: Scope) -> Sequence[Meaning]:
        if op.name in _REMOVED:
            raise self.text.error(op.start, f"there is no {op.name}. {OLDER}")
        name = op.name.removeprefix("tosa.").replace(".", "_").upper().replace("INT_DIV", "INTDIV")
        operands = list(map(self._need, self._operands(op, scope)))
        if why := _why_not(name, op):
            return self._left_out(op, scope, operands, self._flaw(name, op, why))
        record, kinds = OPERATORS[name], self._types_of(op)
        inputs = [
            self._input(each, kind, scope) for each, kind in zip(operands, kinds, strict=True)
        ]
        types = [kind.tensor for kind in op.result_types if kind.tensor][: len(op.results)]
        first = kinds[0].tensor if kinds else None
        node = Node(
            name,
            list(filter(None, inputs)),
            [],
            self.attributes.of(op, record, first.dtype if first else None),
        )
        if name == "CAST" and kinds and kinds[0].is_unsigned:
            node.attributes["input_unsigned"] = True
        if None in inputs or not self._with_blocks(op, record, node, scope):
            return self._left_out(op, scope, operands, None)
        if len(types) != len(op.results):
            raise self.text.error(op.start, f"{op.name} needs one type for each result")
        for value, tensor in zip(op.results, types, strict=True):
            node.outputs.append(scope.declare(self._name_for(op, value, scope), tensor))
        if node.is_constant:
            self._check_constant(op, node, scope)
        results = list(node.outputs)
        if name == "WHILE_LOOP":  # it carries the captured values too
            carried = node.inputs[len(op.operands) :]
            node.outputs += [scope.declare(each, scope.block.tensors[each]) for each in carried]
        self._fill_elided(op, node, scope)
        scope.add(node)
        return results

    def _check_constant(self, op: Operation, node: Node, scope: Scope) -> None:
        """Its result has the type of its values, which may settle sizes that it leaves open."""
        own = op.attributes["values"].type.tensor
        for name in node.outputs:
            declared = scope.block.tensors[name]
            if own.dtype is not declared.dtype or not declared.admits(own.shape):
                raise self.text.error(
                    op.start, f"the values are {own}, and the result is {declared}"
                )
            scope.block.tensors[name] = own

    def _input(self, value: Meaning, kind: Type, scope: Scope) -> str | None:
        """A seeded input stands in for an absent value, if its type is known."""
        if isinstance(value, str):
            return value
        tensor = kind.tensor
        if scope.outer or not tensor or DYNAMIC in tensor.shape or tensor.dtype is DType.SHAPE:
            return None
        if not value.stand_in:
            value.stand_in = scope.declare(value.name or "absent", tensor)
            scope.block.inputs.append(value.stand_in)
            self.model.stand_ins.add(value.stand_in)
        return value.stand_in

    def _left_out(
        self, op: Operation, scope: Scope, operands: Iterable[Meaning], flaw: Flaw | None
    ) -> list[Absent]:
        self.model.flaws += filter(None, [flaw])
        self._observe(operands, scope)
        return [Absent(None, name=plain_name(value)) for value in op.results]

    def _observe(self, values: Iterable[Meaning], scope: Scope) -> None:
        tensors = scope.block.tensors
        names = (each for each in values if isinstance(each, str) and not scope.outer)
        self.observed += (each for each in names if tensors[each].dtype is not DType.SHAPE)

    def _fill_elided(self, op: Operation, node: Node, scope: Scope) -> None:
        if node.op == "VARIABLE" and "initial_value" in op.attributes:
            if node.attributes["initial_value"] is None:
                zeros = np.zeros(node.attributes["var_shape"], node.attributes["type"].storage)
                node.attributes["initial_value"] = zeros
                self.model.elided.append(node.attributes["variable"])
        elif node.is_constant and node.attributes["values"] is None:
            tensor = op.attributes["values" if "values" in op.attributes else "value"].type.tensor
            if node.op != "CONST" or len(node.outputs) != 1:
                raise self.text.error(op.start, "the file has no data for this shape")
            node.attributes["values"] = np.zeros(tensor.shape, tensor.dtype.storage)
            self.model.elided += node.outputs

    def _with_blocks(self, op: Operation, record: type[Operator], node: Node, scope: Scope) -> bool:
        """False if one of them is flawed. What they use from outside, the node passes in."""
        keys = [each.name for each in record.attributes if each.kind is Kind.GRAPH]
        if len(keys) != len(op.regions):
            raise self.text.error(op.start, f"{op.name} takes {len(keys)} regions")
        inner, is_whole = [Scope(scope.names, scope) for _ in keys], True
        for own, region in zip(inner, op.regions, strict=True):
            flaws = len(self.model.flaws)
            for argument in region.arguments:
                if not argument.type.tensor:
                    raise self.text.error(op.start, f"{argument.name} has none of TOSA's types")
                name = own.declare(plain_name(argument.name), argument.type.tensor)
                own.values[argument.name] = name
                own.block.inputs.append(name)
            returned = self._run(region, own)
            own.block.outputs = [each for each in returned if isinstance(each, str)]
            is_whole &= len(returned) == len(own.block.outputs) and flaws == len(self.model.flaws)
        if node.op == "COND_IF" and not any(region.arguments for region in op.regions):
            del node.inputs[1:]  # LLVM 21 lets the branches use these by their outer names
        captured = list(dict.fromkeys(name for own in inner for name in own.captured))
        node.inputs += captured
        for key, own in zip(keys if is_whole else (), inner, strict=False):
            own.block.inputs += map(own.capture, captured)
            own.block.outputs += map(own.capture, captured if key == "body_graph" else ())
            node.attributes[key] = f"block{len(self.model.graph.blocks)}"
            self.model.graph.blocks[node.attributes[key]] = own.block
        return is_whole

    # What surrounds them

    def _of_another_dialect(self, op: Operation, scope: Scope) -> Sequence[Meaning]:
        operands = list(filter(None, map(scope.find, op.operands)))
        dense = op.attributes.get("value")
        if op.name in CONSTANTS + RUN_TIME_CONSTANTS and isinstance(dense, Dense):
            return [self._constant(op, dense, scope)] * len(op.results[:1])
        if op.name in _CASTS and len(operands) == len(op.results):
            return operands
        callee = self.section.functions.get(op.attributes.get("callee", ""))
        if op.name in _CALLS and callee and callee.body:
            return self._inlined(op, callee.region(), operands, scope)
        if op.name in _GROUPINGS:
            return [Absent(self._flaw(op.name, op, _FOREIGN)) for _ in op.results]
        name = op.name.removeprefix("tfl.").upper() if op.name.startswith("tfl.") else op.name
        flaw = self._flaw(name, op, _FOREIGN)
        is_harness = op.name.startswith(_HARNESS)
        reads_graph = any(isinstance(each, str) or each.flaw in self._needed for each in operands)
        if (reads_graph and not is_harness) or op.hides_tosa:
            self._need(Absent(flaw))
        if op.name.startswith(_CHECKS):
            operands = self._checked(op, operands, scope)
        self._observe(operands, scope)
        return [Absent(flaw, plain_name(value)) for value in op.results]

    def _array(self, op: Operation, dense: Dense) -> Any:
        try:
            return self.attributes.array(dense)
        except ValueError as error:
            raise self.text.error(op.start, str(error)) from None

    def _constant(self, op: Operation, dense: Dense, scope: Scope) -> Meaning:
        name = plain_name(op.results[0] if op.results else "")
        if not (tensor := dense.type.tensor) or tensor.dtype is DType.SHAPE:
            return Absent(self._flaw(op.name, op, _no_type(dense.type)), name=name)
        name, values = scope.declare(name, tensor), self._array(op, dense)
        if op.name in RUN_TIME_CONSTANTS and not scope.outer:  # no compiler may fold it
            scope.block.inputs.append(name)
            self.model.inputs |= {} if values is None else {name: values}
        else:
            node = Node("CONST", [], [name], {"values": values})
            self._fill_elided(op, node, scope)
            scope.add(node)
        return name

    def _checked(self, op: Operation, operands: list[Meaning], scope: Scope) -> list[Meaning]:
        """The value under test, of which the model notes what the file expects."""
        tested, expected = list(map(self._need, operands)), None
        if isinstance(dense := op.attributes.get("value"), Dense) and dense.type.tensor:
            expected = self._array(op, dense)
        elif len(tested) == 2 and isinstance(other := tested[1], str):
            node = scope.constants.get(other)
            expected = node.attributes["values"] if node else self.model.inputs.get(other)
        if expected is None or not tested or not isinstance(tested[0], str):
            return tested
        self.model.checks[tested[0]] = expected
        return tested[:1]

    def _inlined(
        self, op: Operation, region: Region, operands: list[Meaning], scope: Scope
    ) -> list[Meaning]:
        if len(operands) != len(region.arguments):
            raise self.text.error(op.start, "the call does not give one value for each argument")
        saved = scope.values, self._wanted
        scope.values = {
            each.name: value for each, value in zip(region.arguments, operands, strict=True)
        }
        self._wanted = {}
        results = self._run(region, scope)
        scope.values, self._wanted = saved
        return results


def _no_type(kind: Type) -> str:
    return f"TOSA has no type {kind.element}."


def _why_not(name: str, op: Operation) -> str | None:
    """What keeps an operation out of a graph."""
    if name not in OPERATORS:
        return f"It is an {unknown('operator', name, OPERATORS)}"
    constants = (each.type for each in op.attributes.values() if isinstance(each, Dense))
    for kind in *op.operand_types, *op.result_types, *constants:
        if not kind.tensor:
            return _no_type(kind)
    return why_not_unsigned(OPERATORS[name], op)


def _common(one: Tensor, other: Tensor) -> tuple[int, ...] | None:
    """The sizes that either of two types gives, or None if they contradict each other."""
    if one.shape == other.shape or UNRANKED in (one.shape, other.shape):
        return other.shape if one.shape == UNRANKED else one.shape
    shape = tuple(map(max, one.shape, other.shape))
    return shape if one.admits(shape) and other.admits(shape) else None
