"""Control flow operators."""

from ops.worked import F, T, WorkedGraph

from tosa_conformance import DType


def difference_or_sum(builder):
    """(a - b, a) if condition else (a + b, b)"""
    condition = builder.input(DType.BOOL, [F])
    inputs = [builder.input(DType.I32, [0]), builder.input(DType.I32, [0])]
    with builder.sub_graph(builder.types(inputs)) as (then_graph, block):
        a, b = block.inputs
        block.outputs = [builder.apply("SUB", a, b), builder.apply("IDENTITY", a)]
    with builder.sub_graph(builder.types(inputs)) as (else_graph, block):
        a, b = block.inputs
        block.outputs = [builder.apply("ADD", a, b), builder.apply("IDENTITY", b)]
    graphs = {"then_graph": then_graph, "else_graph": else_graph}
    return builder.add("COND_IF", [condition, *inputs], graphs).outputs


def fibonacci(builder):
    """while 20 > a: a, b = b, a + b"""
    inputs = [builder.input(DType.I32, [0]), builder.input(DType.I32, [0])]
    with builder.sub_graph(builder.types(inputs)) as (cond_graph, block):
        a, b = block.inputs
        block.outputs = [builder.apply("GREATER", builder.constant(DType.I32, [20]), a)]
    with builder.sub_graph(builder.types(inputs)) as (body_graph, block):
        a, b = block.inputs
        block.outputs = [builder.apply("IDENTITY", b), builder.apply("ADD", a, b)]
    graphs = {"cond_graph": cond_graph, "body_graph": body_graph}
    return builder.add("WHILE_LOOP", inputs, graphs).outputs


WORKED = [
    WorkedGraph("COND_IF", difference_or_sum, [([[T], [10], [3]], [[7], [10]])]),
    WorkedGraph("COND_IF", difference_or_sum, [([[F], [10], [3]], [[13], [3]])]),
    # Seven times round, once, and not at all.
    WorkedGraph("WHILE_LOOP", fibonacci, [([[1], [1]], [[21], [34]])]),
    WorkedGraph("WHILE_LOOP", fibonacci, [([[19], [20]], [[20], [39]])]),
    WorkedGraph("WHILE_LOOP", fibonacci, [([[20], [5]], [[20], [5]])]),
]
