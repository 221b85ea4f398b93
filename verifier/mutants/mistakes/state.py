"""Mistakes in buffers, control flow and variables."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.ops import Operator
from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.base.elementwise import Binary, Unary
from tosa_conformance.ops.binary import Mul, Table
from tosa_conformance.ops.control_flow import CondIf, WhileLoop
from tosa_conformance.ops.convolution import Convolution
from tosa_conformance.ops.data_layout import Pad, Reshape, Reverse, Slice, Tile, Transpose
from tosa_conformance.ops.data_nodes import Const, Identity
from tosa_conformance.ops.fft import Transform
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.pooling import MaxPool2d
from tosa_conformance.ops.reduction import ReduceSum, Reduction
from tosa_conformance.ops.scatter_gather import Scatter
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.ops.variable import Variable, VariableRead, VariableWrite
from tosa_conformance.verifier.backend import Crashed
from tosa_conformance.verifier.mutants.helpers import (
    EXECUTORCH,
    IREE,
    TIM_VX,
    constant,
    memory,
    poured,
    producer,
    redo,
    spread,
    with_data,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("every output is written", "identity", source=TIM_VX + "pull/395")
def final_identity_transpose_unwritten(op: Transpose) -> Any:
    """A transpose that does nothing is removed, and its graph output with it."""
    first = producer(op.input1)
    undone = (
        tuple(np.argsort(first.perms)) if isinstance(first, Transpose) else tuple(sorted(op.perms))
    )
    return _unwritten(op) if op.perms == undone else None


@mutant("every output is written", "identity")
def final_copy_unwritten(op: Identity | Reshape | Slice | Tile | Pad) -> Any:
    """An operator that keeps the shape becomes an alias, and the output is not filled."""
    return _unwritten(op) if op.inputs[0].shape == op.output.shape else None


@mutant("out_t", "shared-value", source=EXECUTORCH + "pull/11781")
def constants_merged_across_types(op: Const) -> Any:
    """Constants of equal value share storage, whatever their types."""
    key = op.values.shape, op.output.dtype.widen(op.values).astype(np.float64).tobytes()
    first = memory(op).setdefault(key, op.values)
    return (
        None
        if first.dtype == op.values.dtype
        else np.resize(first.ravel().view(np.uint8), op.values.nbytes)
        .view(op.values.dtype)
        .reshape(op.values.shape)
    )


@mutant("the output's shape", "shared-value", source=TIM_VX + "pull/644")
def constants_merged_across_shapes(op: Const) -> Any:
    """Constants with equal bytes share a tensor, whatever their shapes."""
    first = memory(op).setdefault((op.output.dtype, op.values.tobytes()), op.values)
    return poured(op, first) if first.ndim != op.values.ndim else first


@mutant("inputs are not changed", "repeated-run", source=IREE + "pull/6174")
def scatter_updates_constant(op: Scatter) -> Any:
    """The update is written into a constant's storage."""
    if not is_constant(op.values_in):
        return None
    stored = memory(op).setdefault(id(producer(op.values_in).values), op.values_in.data.copy())
    stored[...] = redo(op, values_in=stored)
    return _overwrite(op.values_in, stored.copy())


@mutant("inputs are not changed", "shared-value several-outputs")
def scatter_updates_input(op: Scatter) -> Any:
    """The update is made in place, though values_in has other readers."""
    return _overwrite(op.values_in, op.compute())


@mutant("inputs are not changed", "shared-value several-outputs")
def works_in_place(op: Unary | Binary) -> Any:
    """The result reuses the first input's buffer, though that has other readers."""
    result = op.outputs[0]
    return (
        _overwrite(op.inputs[0], result.dtype.narrow(op.compute()))
        if op.inputs[0].tensor == result.tensor
        else None
    )


@mutant("attributes", "shared-value")
def common_subexpression_ignores_attributes(
    op: Transpose | Reverse | Clamp | Reduction | MaxPool2d,
) -> Any:
    """Two uses of an operator on one input are merged, whatever their attributes."""
    return memory(op).setdefault((op.name, op.inputs[0], op.outputs[0].tensor), op.compute())


@mutant("inputs may change between runs", "repeated-run")
def weights_packed_on_first_run(op: Convolution | MatMul) -> Any:
    """The second operand is cached by the first invocation."""
    weights = memory(op).setdefault(id(op.attribute_values), op.inputs[1].data)
    return with_data(op, op.inputs[0].data, weights).compute()


@mutant("the accumulator starts at 0", "repeated-run")
def reduce_sum_not_cleared(op: ReduceSum) -> Any:
    """A second run adds to the first one's result."""
    key = id(op.attribute_values)
    memory(op)[key] = memory(op).get(key, 0) + op.compute()
    return memory(op)[key]


@mutant("EXT-DYNAMIC", "repeated-run")
def run_time_parameters_cached(op: Rescale | Table | Mul | Pad) -> Any:
    """Parameters that are usually constant are read by the first invocation only."""
    now = {each.name: value.data for each, value in op.operands() if each.constant}
    return redo(op, **memory(op).setdefault(id(op.attribute_values), now))


@mutant(
    "the order of the outputs",
    "several-outputs",
    always_wrong="The two parts are hardly ever equal.",
)
def fft_outputs_swapped(op: Transform) -> Any:
    """The imaginary part comes first."""
    return op.compute()[::-1]


@mutant("then_graph and else_graph", always_wrong="It is right only if the branches agree.")
def cond_if_branches_swapped(op: CondIf) -> Any:
    """The first region is taken for the else branch."""
    return redo(op, then_graph=op.else_graph, else_graph=op.then_graph)


@mutant("the condition", "constant")
def cond_if_constant_takes_then(op: CondIf) -> Any:
    """The folder inlines the then branch for any constant condition."""
    return redo(op, else_graph=op.then_graph) if is_constant(op.condition) else None


@mutant("the condition", "repeated-run")
def cond_if_condition_cached(op: CondIf) -> Any:
    """The branch is chosen once."""
    return redo(op, condition=memory(op).setdefault(op.then_graph, op.condition.data))


@mutant("only one branch runs")
def cond_if_runs_both_branches(op: CondIf) -> Any:
    """It becomes a SELECT, so the other branch's variable writes happen too."""
    op.context.call(op.else_graph if op.condition.scalar else op.then_graph, op.input_list)


@mutant("the order of the inputs")
def cond_if_else_inputs_reversed(op: CondIf) -> Any:
    """The else branch pops its arguments from a stack."""
    alike = len({each.tensor for each in op.input_list}) == 1
    return redo(op, input_list=op.input_list[::-1]) if alike and not op.condition.scalar else None


@mutant("output_list", "several-outputs")
def cond_if_first_output_repeated(op: CondIf) -> Any:
    """Outputs of the first one's type alias it."""
    results = op.compute()
    return tuple(results[0] if each.tensor == results[0].tensor else each for each in results)


@mutant("the condition is tested first")
def while_tests_after_body(op: WhileLoop) -> Any:
    """The body always runs once."""
    return redo(op, input_list=op.context.call(op.body_graph, op.input_list))


@mutant("the loop repeats")
def while_runs_once(op: WhileLoop) -> Any:
    """The branch back is missing."""
    return tuple(op.context.call(op.body_graph, op.input_list)) if op.holds(op.input_list) else None


@mutant("output_list is the last list")
def while_returns_previous_values(op: WhileLoop) -> Any:
    """Of two alternating buffers, the stale one is returned."""
    previous = carried = op.input_list
    while op.holds(carried):
        previous, carried = carried, op.context.call(op.body_graph, carried)
    return tuple(previous)


@mutant("the loop repeats")
def while_unrolled_16_times(op: WhileLoop) -> Any:
    """The loop is unrolled to a fixed depth."""
    rounds = iter(range(16))
    return redo(op, holds=lambda carried: op.holds(carried) and next(rounds, None) is not None)


@mutant("carried values change together", "several-outputs")
def while_copies_in_sequence(op: WhileLoop) -> Any:
    """Values that change places are copied one by one, over each other."""
    body, carried = op.block(op.body_graph), list(op.input_list)
    while op.holds(carried):
        for place, value in enumerate(op.context.call(op.body_graph, carried)):
            name = body.outputs[place]
            carried[place] = carried[body.inputs.index(name)] if name in body.inputs else value
    return tuple(carried)


@mutant("output_list is input_list", "identity")
def while_without_rounds_unwritten(op: WhileLoop) -> Any:
    """Only the body writes the outputs."""
    return (
        None
        if op.holds(op.input_list)
        else tuple(np.zeros_like(each.data) for each in op.input_list)
    )


@mutant("a valid graph runs", "mixed-operands", source=IREE + "issues/24885")
def while_frees_carried_constant(op: WhileLoop) -> Any:
    """A carried value that starts from a constant is released on entry."""
    if any(map(is_constant, op.input_list)) and not constant(op):
        raise Crashed("a buffer is used after its release")


@mutant("a variable keeps its value", "repeated-run")
def variable_reset_each_run(op: Variable) -> Any:
    """The initial value is stored by every invocation."""
    if op.initial_value is not None:
        op.context.variables.pop(op.variable, None)


@mutant(
    "initial_value",
    "initial-value",
    always_wrong="It is right only where no initial value is read.",
)
def variable_ignores_initial_value(op: Variable) -> Any:
    """A variable starts at zero."""
    return (
        None
        if op.initial_value is None
        else redo(op, initial_value=np.zeros_like(op.initial_value))
    )


@mutant("a read sees the last write")
def variable_read_hoisted(op: VariableRead) -> Any:
    """Reads of one variable are merged, across writes."""
    return memory(op).setdefault(op.variable, op.compute())


@mutant("a read is a copy", "shared-value")
def variable_read_is_alias(op: VariableRead | VariableWrite) -> Any:
    """A write changes what an earlier read returned."""
    if isinstance(op, VariableRead):
        return memory(op).setdefault(op.variable, op.compute().data.copy())
    if op.variable in memory(op):
        memory(op)[op.variable][...] = op.input1.data
    return None


@mutant("each name is a variable")
def variables_share_storage(op: VariableWrite) -> Any:
    """Variables are keyed by type and shape."""
    for name, value in op.context.variables.items():
        if value.tensor == op.input1.tensor:
            op.context.variables[name] = op.input1


@mutant("a write lasts")
def variable_write_in_block_lost(op: VariableWrite) -> Any:
    """A write inside a branch or loop goes to a local copy."""
    in_main = any(node.attributes is op.attribute_values for node in op.context.graph.main.nodes)
    return None if in_main else ()


def _unwritten(op: Operator) -> Any:
    """Zeros, if the operator's result is an output of the graph."""
    main = op.context.graph.main
    final = any(
        node.attributes is op.attribute_values and node.outputs[0] in main.outputs
        for node in main.nodes
    )
    return spread(op, 0) if final else None


def _overwrite(value: Value, data: Array) -> Array:
    """Change what the value's later readers see."""
    value.known = data
    vars(value).pop("values", None)
    return data
