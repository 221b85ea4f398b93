"""Named graphs for the operators that need more than operands: constants, control flow, state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Node, Tensor
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.data.recipe import Request, draw
from tosa_conformance.generators.graphs.builder import GraphBuilder, first_row
from tosa_conformance.generators.graphs.operand_forms import INPUT, Arrival, Form
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.steps import Seeds
from tosa_conformance.ops import OPERATORS, Operator

PARAMETERS = {"condition": 1, "condition_rank": 0, "depth": 1, "iterations": 3, "initialised": 1}
_LARGEST = {"condition_rank": limits.MAX_RANK, "depth": 64}


@dataclass
class Program:
    """What a program builds with. It returns the names of the graph's outputs."""

    builder: GraphBuilder
    dtype: DType
    settings: StepSettings
    seeds: Seeds

    def parameter(self, name: str) -> Any:
        """A list gives each invocation the next of its values."""
        value = self.settings.parameters.get(name, PARAMETERS[name])
        value = value[self.seeds.invocation % len(value)] if isinstance(value, list) else value
        if value > _LARGEST.get(name, value):
            raise InputError(f"{name} is at most {_LARGEST[name]}")
        return value

    def data(self, *, varies: bool) -> Array:
        invocation = self.seeds.invocation if varies else 0
        seed = f"{self.seeds.text}/{len(self.builder.values)}/{invocation}"
        shape, nothing = self.settings.base_shape, Operator([], [], {}, self.builder.context)
        request = Request(self.dtype, shape, Random(seed), seed, 0, nothing)
        data = draw(self.settings.data or "distinct", request)
        return np.full(shape, data.flat[0]) if self.settings.form == Form(Arrival.SPLAT) else data

    def tensor(self) -> str:
        return self.operand(self.dtype, self.data(varies=self.is_input))

    def constant(self) -> str:
        return self.builder.constant(self.dtype, self.data(varies=False))

    def operand(self, dtype: DType, data: Any) -> str:
        return (self.builder.input if self.is_input else self.builder.constant)(dtype, data)

    @property
    def is_input(self) -> bool:
        return self.settings.form == INPUT

    def mixed(self, first: str, second: str) -> str:
        """An exact operator that depends on the order of its operands."""
        if self.dtype is DType.I32 and self.settings.data == "small":
            return self.builder.apply("SUB", first, second)
        shape = self.builder.values[first].shape
        start = [1] + [0] * (len(shape) - 1)
        joined = self.builder.apply("CONCAT", first, second, axis=0)
        return self.builder.apply("SLICE", joined, *map(self.builder.shape, (start, shape)))


Build: TypeAlias = Callable[[Program], list[str]]


@dataclass(frozen=True)
class NamedProgram:
    build: Build
    parameters: tuple[str, ...]  # those that it reads
    has_tensors: bool  # that a spec's shape and data are for
    has_operands: bool  # that arrive in a spec's form


PROGRAMS: dict[str, NamedProgram] = {}
_BRANCHING = ("condition", "condition_rank")
_LOOPING = ("iterations", "condition_rank")


def program(
    *parameters: str, has_tensors: bool = True, has_operands: bool = True
) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        PROGRAMS[build.__name__] = NamedProgram(build, parameters, has_tensors, has_operands)
        return build

    return register


@program(has_operands=False)
def constant(p: Program) -> list[str]:
    """One CONST, which is the output."""
    return [p.constant()]


@program(has_tensors=False, has_operands=False)
def lookalike_constants(p: Program) -> list[str]:
    """Constants with the same values or the same bytes, which must not be merged."""
    builder = p.builder
    values = Random(p.seeds.text).integers(-9, 9, 6).reshape(2, 3)
    bits = DType.F32.narrow(values).view(np.int32)
    return [
        builder.constant(DType.I32, values),
        builder.constant(DType.F32, values),
        builder.constant(DType.I32, bits),
        builder.constant(DType.I32, values.reshape(3, 2)),
        *(builder.constant(DType.F32, [zero]) for zero in (0.0, -0.0)),
        *(builder.constant(dtype, [0, 1]) for dtype in (DType.I8, DType.BOOL)),
    ]


@program()
def constant_shape(p: Program) -> list[str]:
    """CONST_SHAPE as the start of a SLICE, where the output's shape does not give it away."""
    source = p.tensor()
    shape = p.builder.values[source].shape
    if not shape:
        return [p.builder.apply("RESHAPE", source, p.builder.shape([]))]
    start = p.builder.shape([size // 2 for size in shape])
    return [p.builder.apply("SLICE", source, start, p.builder.shape([1] * len(shape)))]


@program()
def custom(p: Program) -> list[str]:
    """One CUSTOM operator."""
    source, block = p.tensor(), p.builder.block
    block.tensors["result"] = block.tensors[source]
    names = {"operator_name": "identity", "domain_name": "org.example"}
    attributes = {**names, "implementation_attrs": b"\x01\x02"}
    block.nodes.append(Node("CUSTOM", [source], ["result"], attributes))
    return ["result"]


def _cond_if(
    p: Program,
    condition: str,
    inputs: Sequence[str],
    *branches: Callable[..., Sequence[str]],
) -> list[str]:
    attributes = {}
    for attribute, branch in zip(("then_graph", "else_graph"), branches, strict=True):
        with p.builder.sub_graph(p.builder.types(inputs)) as (name, block):
            block.outputs = list(branch(*block.inputs))
        attributes[attribute] = name
    return p.builder.add("COND_IF", [condition, *inputs], attributes).outputs


def _condition(p: Program, value: Any) -> str:
    return p.operand(DType.BOOL, np.full((1,) * p.parameter("condition_rank"), value))


@program(*_BRANCHING)
def branch(p: Program) -> list[str]:
    """Each branch combines the same two tensors, in its own order."""
    condition, inputs = _condition(p, p.parameter("condition")), [p.tensor(), p.tensor()]
    return _cond_if(
        p, condition, inputs, lambda a, b: [p.mixed(a, b)], lambda a, b: [p.mixed(b, a)]
    )


@program(*_BRANCHING)
def branch_constants(p: Program) -> list[str]:
    """Branches with no inputs."""
    condition = _condition(p, p.parameter("condition"))
    return _cond_if(p, condition, [], lambda: [p.constant()], lambda: [p.constant()])


@program(*_BRANCHING)
def branch_swap(p: Program) -> list[str]:
    """Two outputs, which the branches copy from the inputs in opposite orders."""
    condition, inputs = _condition(p, p.parameter("condition")), [p.tensor(), p.tensor()]

    def copies(*names: str) -> list[str]:
        return [p.builder.apply("IDENTITY", name) for name in names]

    return _cond_if(p, condition, inputs, copies, lambda a, b: copies(b, a))


@program(*_BRANCHING, "depth")
def nested_branches(p: Program) -> list[str]:
    """Only the innermost of `depth` conditions can be false."""

    def level(a: str, b: str, *conditions: str) -> list[str]:
        if not conditions:
            return [p.mixed(a, b)]
        inputs = [a, b, *conditions[1:]]
        return _cond_if(p, conditions[0], inputs, level, lambda a, b, *_: [p.mixed(b, a)])

    values = [1] * (p.parameter("depth") - 1) + [p.parameter("condition")]
    return level(p.tensor(), p.tensor(), *(_condition(p, value) for value in values))


def _counted_loop(
    p: Program, limit: str, carried: Sequence[str], body: Callable[..., Sequence[str]]
) -> list[str]:
    """The counter starts from a constant and meets a limit that may arrive at run time."""
    builder = p.builder
    shape = builder.values[limit].shape
    inputs = [builder.constant(DType.I32, np.zeros(shape)), limit, *carried]
    with builder.sub_graph(builder.types(inputs)) as (cond_graph, block):
        block.outputs = [builder.apply("GREATER", block.inputs[1], block.inputs[0])]
    with builder.sub_graph(builder.types(inputs)) as (body_graph, block):
        counter, bound, *rest = block.inputs
        counted = builder.apply("ADD", counter, builder.constant(DType.I32, np.ones(shape)))
        block.outputs = [counted, builder.apply("IDENTITY", bound), *body(bound, *rest)]
    graphs = {"cond_graph": cond_graph, "body_graph": body_graph}
    return builder.add("WHILE_LOOP", inputs, graphs).outputs


def _limit(p: Program) -> str:
    shape = (1,) * p.parameter("condition_rank")
    return p.operand(DType.I32, np.full(shape, p.parameter("iterations")))


@program(*_LOOPING, "depth")
def loop(p: Program) -> list[str]:
    """`depth` nested loops. The innermost feeds each of two carried tensors into the other."""

    def level(depth: int, limit: str, a: str, b: str) -> list[str]:
        def body(bound: str, a: str, b: str) -> list[str]:
            if depth > 1:
                return level(depth - 1, bound, a, b)[2:]
            return [p.mixed(b, a), p.builder.apply("IDENTITY", a)]

        return _counted_loop(p, limit, [a, b], body)

    return level(p.parameter("depth"), _limit(p), p.tensor(), p.tensor())


@program(*_LOOPING, "condition")
def loop_with_branch(p: Program) -> list[str]:
    """The body takes the other branch each time round."""

    def body(_: str, flag: str, a: str, b: str) -> list[str]:
        branches = (lambda a, b: [p.mixed(a, b)], lambda a, b: [p.mixed(b, a)])
        chosen = _cond_if(p, flag, [a, b], *branches)
        return [p.builder.apply("LOGICAL_NOT", flag), *chosen, p.builder.apply("IDENTITY", a)]

    carried = [_condition(p, p.parameter("condition")), p.tensor(), p.tensor()]
    return _counted_loop(p, _limit(p), carried, body)


@program(*_LOOPING)
def loop_swap(p: Program) -> list[str]:
    """The body exchanges two carried values, with no operator between."""
    return _counted_loop(p, _limit(p), [p.tensor(), p.tensor()], lambda _, a, b: [b, a])


class _State:
    def __init__(self, p: Program, name: str) -> None:
        self.builder, self.name = p.builder, {"variable": name}
        initial = p.data(varies=False)
        self.tensor = Tensor(p.dtype, initial.shape)
        declaration = {"var_shape": initial.shape, "type": p.dtype}
        value = {"initial_value": initial if p.parameter("initialised") else None}
        row = first_row(OPERATORS["VARIABLE"], p.dtype)
        p.builder.add("VARIABLE", [], {**self.name, **declaration, **value}, row)

    def read(self) -> str:
        row = first_row(OPERATORS["VARIABLE_READ"], self.tensor.dtype)
        return self.builder.add("VARIABLE_READ", [], self.name, row).outputs[0]

    def write(self, value: str) -> None:
        self.builder.add("VARIABLE_WRITE", [value], self.name)


@program("initialised", has_operands=False)
def read_variable(p: Program) -> list[str]:
    """A variable that is only read."""
    return [_State(p, "state").read()]


@program("initialised")
def write_then_read(p: Program) -> list[str]:
    """The input is written to a variable, and read back."""
    state = _State(p, "state")
    state.write(p.tensor())
    return [state.read()]


@program("initialised")
def shift_register(p: Program) -> list[str]:
    """Each invocation's result depends on all of the earlier inputs."""
    state = _State(p, "state")
    updated = p.mixed(state.read(), p.tensor())
    state.write(updated)
    return [updated]


@program("initialised")
def old_and_new(p: Program) -> list[str]:
    """What was read is returned after the variable has been written."""
    state = _State(p, "state")
    old = state.read()
    updated = p.mixed(old, p.tensor())
    state.write(updated)
    return [old, updated]


@program(*_BRANCHING, "initialised")
def branch_with_variable(p: Program) -> list[str]:
    """The variable changes only in the invocations that take the first branch."""

    def update(value: str) -> list[str]:
        state = _State(p, "state")
        updated = p.mixed(state.read(), value)
        state.write(updated)
        return [updated]

    condition = _condition(p, p.parameter("condition"))
    return _cond_if(p, condition, [p.tensor()], update, lambda x: [p.builder.apply("IDENTITY", x)])


@program("initialised")
def two_variables(p: Program) -> list[str]:
    """Two variables of one type, which must not share their storage."""
    first, second = _State(p, "first"), _State(p, "second")
    old = first.read(), second.read()
    mixed = p.mixed(p.mixed(*old), p.tensor())
    turned = p.builder.apply("REVERSE", mixed, axis=0)
    first.write(mixed)
    second.write(turned)
    return [mixed, turned]
