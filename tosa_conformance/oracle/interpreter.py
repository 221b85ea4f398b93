"""Runs a graph one operator at a time, rounding each result to its type."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.core.requirements import LEVEL_8K, LEVEL_NONE
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.oracle.analysis import Analysis, Invalid, check_errors, check_requirements

# Each level of control flow takes about ten of Python's calls.
_RECURSION_LIMIT = 1000 + 16 * LEVEL_NONE.max_nesting


class Interpreter(Analysis):
    """Call `check` first, then `run` for each invocation. Variables persist between them."""

    def __init__(self, graph: Graph, operators: Mapping[str, type[Operator]] = OPERATORS) -> None:
        super().__init__(graph, operators)
        self._block_runs = self._elements = 0
        self.most_block_runs = limits.MAX_BLOCK_RUNS

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        return [value.data for value in self.invoke(inputs)]

    def values_of(self, names: Iterable[str], inputs: Sequence[Array]) -> dict[str, Array]:
        """Run once for these results of `main`. Its inputs and outputs come along."""
        self.graph = self.graph.exposing(names)
        main = self.graph.main
        return dict(zip(main.inputs + main.outputs, [*inputs, *self.run(inputs)], strict=True))

    @np.errstate(all="ignore")
    def invoke(self, inputs: Sequence[Array]) -> list[Value]:
        types = self.graph.main.input_types
        if [(x.shape, x.dtype) for x in inputs] != [(t.shape, t.dtype.storage) for t in types]:
            raise Invalid({"graph.inputs": "The inputs do not have the types the graph declares."})
        self.depth = self._block_runs = self._elements = 0
        return self._run_block("main", [Value(*pair) for pair in zip(types, inputs, strict=True)])

    def call(self, block: str, inputs: Sequence[Value]) -> list[Value]:
        if self.depth == LEVEL_8K.max_nesting:
            sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        self.depth += 1
        outputs = self._run_block(block, inputs)
        self.depth -= 1
        return outputs

    def _run_block(self, block: str, inputs: Sequence[Value]) -> list[Value]:
        body = self.graph.blocks[block]
        self._check_limits(body)
        values = dict(zip(body.inputs, inputs, strict=True))
        last_reader = {name: node for node in body.nodes for name in node.inputs}
        for node in body.nodes:
            self.place = node, body
            values.update(zip(node.outputs, self.results_of(node, body, values), strict=True))
            for name in node.inputs:  # a whole model's results would not fit in memory at once
                if last_reader[name] is node and name not in body.outputs:
                    values.pop(name, None)
        return [values[name] for name in body.outputs]

    def results_of(self, node: Node, block: Block, values: Mapping[str, Value]) -> list[Value]:
        return self.apply(self.bind(node, block, values))

    def _check_limits(self, body: Block) -> None:
        """Before the block runs, so that a graph past a limit costs no memory."""
        self._block_runs += 1
        if self._block_runs > self.most_block_runs:
            raise InputError(f"the graph runs more than {self.most_block_runs:,} blocks")
        for tensor in (body.tensors[name] for node in body.nodes for name in node.outputs):
            size = math.prod(tensor.shape)
            if size > limits.MAX_ELEMENTS:
                raise InputError(f"{tensor} has over {limits.MAX_ELEMENTS:,} elements")
            self._elements += size
        if self._elements > limits.MAX_COMPUTED_ELEMENTS:
            raise InputError(f"the graph computes over {limits.MAX_COMPUTED_ELEMENTS:,} elements")

    def apply(self, op: Operator) -> list[Value]:
        self.guard(op)
        return [
            found if isinstance(found, Value) else Value(output.tensor, output.dtype.narrow(found))
            for output, found in zip(op.outputs, op.results(), strict=True)
        ]

    def guard(self, op: Operator) -> None:
        if op.has_run_time_errors and op.whole is op:
            check_errors(op)
        check_requirements(op)
