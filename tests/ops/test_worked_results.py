"""The oracle against the results in worked/, which come from the specification alone."""

import importlib
import pkgutil

import numpy as np
import pytest
from ops import worked

import tosa_conformance as tosa
from tosa_conformance import DType
from tosa_conformance.core.graph import Node
from tosa_conformance.generators.graphs.builder import GraphBuilder, first_row
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.assess import assess
from tosa_conformance.testcase.case import CaseInfo
from tosa_conformance.verifier.backends.builtin import Builtin

FAMILIES = [
    importlib.import_module(f"{worked.__name__}.{module.name}")
    for module in pkgutil.iter_modules(worked.__path__)
]


def rows_of(table):
    return [row for family in FAMILIES for row in getattr(family, table, [])]


def each_of(rows):
    return pytest.mark.parametrize("row", rows, ids=lambda row: row.op)


def gives_a_shape(row):
    return any(output.dtype == "shape" for output in OPERATORS[row.op].output_operands)


WORKED = rows_of("WORKED")
GRAPHS = [row for row in WORKED if isinstance(row, worked.WorkedGraph)]
SINGLE_OPERATORS = [row for row in WORKED if isinstance(row, worked.Worked)]


def add_operator(builder, row):
    """Add a row's operator and its operands, and return the names of its outputs."""
    record = OPERATORS[row.op]
    types = first_row(record, *(DType[label] for label in row.types.upper().split()))
    use = record([], [], row.attributes, builder.context)
    names = []
    for position, data in enumerate(row.operands):
        operand = record.input_operands[min(position, len(record.input_operands) - 1)]
        is_constant = operand.constant or operand.dtype == "shape"
        declare = builder.constant if is_constant else builder.input
        names.append(declare(use.dtype_in(types, operand), np.asarray(data)))
    return builder.add(row.op, names, row.attributes, types).outputs


def finish(builder, op, outputs, invocations=None):
    builder.block.outputs = outputs
    info = CaseInfo(f"{op.lower()}/worked/case", op, (), None)
    return assess(info, tosa.Model(builder.graph), invocations or [builder.inputs])


def case_of(row):
    """A graph needs an output, so a copy of 42 stands in where the operator has none."""
    builder = GraphBuilder()
    outputs = add_operator(builder, row)
    if not outputs:
        outputs = [builder.apply("IDENTITY", builder.input(DType.I32, [42]))]
    return finish(builder, row.op, outputs)


def assert_same(found, wanted, relative_error=0, absolute_error=0):
    assert found.shape == wanted.shape
    if found.dtype.kind != "f":
        np.testing.assert_array_equal(found, wanted)
        return
    np.testing.assert_allclose(found, wanted, rtol=relative_error, atol=absolute_error)
    if not absolute_error:
        zeros = wanted == 0
        np.testing.assert_array_equal(np.signbit(found[zeros]), np.signbit(wanted[zeros]))


def check_outputs(invocation, evaluated, results, unrounded=None, absolute_error=0):
    """Check what was evaluated, the case's expected values, and the centres of their bands."""
    for expected, found, result in zip(invocation.expected, evaluated, results, strict=True):
        dtype, exact = expected.dtype, np.asarray(result)
        rounded = dtype.widen(exact.astype(dtype.storage)) if dtype.is_float else exact
        for value in found, expected.value:
            assert value.dtype == dtype.storage
            assert_same(dtype.widen(value), rounded, absolute_error=absolute_error)
        reference = exact if unrounded is None else np.asarray(unrounded)
        assert_same(dtype.widen(expected.bands[0].reference), reference, 1e-14, absolute_error)


def check_case(case, results, unrounded=None, absolute_error=0):
    assert case.verdict == "valid", case.reason
    (invocation,) = case.invocations
    evaluated = tosa.evaluate(case.model, invocation.inputs)
    check_outputs(invocation, evaluated, results, unrounded, absolute_error)


def test_every_operator_has_a_worked_result():
    missing = set(OPERATORS) - {row.op for row in WORKED} - {"CUSTOM"}
    assert not missing, f"tests/ops/worked/ has no result for {', '.join(sorted(missing))}"


@each_of([row for row in SINGLE_OPERATORS if not gives_a_shape(row)])
def test_tensor_result(row):
    results = row.expected if isinstance(row.expected, tuple) else (row.expected,)
    check_case(case_of(row), results or ([42],), row.unrounded, row.absolute_error)


@each_of([row for row in SINGLE_OPERATORS if gives_a_shape(row)])
def test_shape_result(row):
    builder = GraphBuilder()
    (shape,) = add_operator(builder, row)
    assert list(builder.values[shape].ints) == row.expected

    # A graph's outputs are tensors, so each element that is small enough picks itself from a ramp.
    ramp = builder.input(DType.I32, np.arange(100))
    outputs, results = [], []
    for position, element in enumerate(row.expected):
        if 0 <= element < 100:
            start, size = builder.constant(DType.I32, [position]), builder.constant(DType.I32, [1])
            index = builder.apply("SLICE_SHAPE", shape, start, size)
            outputs.append(builder.apply("SLICE", ramp, index, builder.shape([1])))
            results.append([element])
    assert outputs, "the row needs an element from 0 to 99"
    check_case(finish(builder, row.op, outputs), results)


@each_of(GRAPHS)
def test_graph_result(row):
    builder = GraphBuilder()
    outputs = row.build(builder)
    assert row.op in {node.op for node in builder.graph.nodes()}
    storage = [placeholder.dtype for placeholder in builder.inputs]
    inputs = [list(map(np.array, values, storage)) for values, _ in row.invocations]
    case = finish(builder, row.op, outputs, inputs)
    assert case.verdict == "valid", case.reason

    session = Builtin().load(case.model)  # unlike `evaluate`, it keeps variables between calls
    for invocation, (_, results) in zip(case.invocations, row.invocations, strict=True):
        check_outputs(invocation, session(invocation.inputs), results)
    _, first_results = row.invocations[0]
    check_outputs(case.invocations[0], tosa.evaluate(case.model, inputs[0]), first_results)


def test_custom_is_not_judged():
    builder = GraphBuilder()
    source = builder.input(DType.I32, [1])
    builder.block.tensors["result"] = builder.block.tensors[source]
    attributes = {"operator_name": "any", "domain_name": "org.example", "implementation_attrs": b""}
    builder.block.nodes.append(Node("CUSTOM", [source], ["result"], attributes))
    case = finish(builder, "CUSTOM", ["result"])
    assert (case.verdict, case.rules) == ("unpredictable", ("custom.defined_result",))
    assert tosa.judge(case, builder.inputs).outcome == "unjudged"


@each_of(rows_of("UNPREDICTABLE"))
def test_a_broken_require_is_unpredictable(row):
    case = case_of(row)
    assert (case.verdict, case.rules) == ("unpredictable", (row.rule,))


@each_of(rows_of("ERRORS"))
def test_a_broken_error_if_is_rejected(row):
    case = case_of(row)
    assert (case.verdict, case.rules) == ("error", (row.rule,))
    with pytest.raises(tosa.Rejected):
        tosa.evaluate(case.model, case.invocations[0].inputs)
