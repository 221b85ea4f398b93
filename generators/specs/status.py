"""The status that follows from what a case uses: whether it is unsettled, or was corrected."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.generators.graphs.operand_forms import form_of
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.case import UNSETTLED, CaseInfo

Steps = Sequence[Mapping[str, Any]]


def with_status(info: CaseInfo, steps: Steps) -> CaseInfo:
    """For a valid case that is not built yet, from the settings of its operators."""
    rows = [step["row"] for step in steps if "row" in step]
    measures_input = any(
        step["op"] == "DIM" and not _reads_constant(steps, index)
        for index, step in enumerate(steps)
    )
    if measures_input or any(row.unsettled for row in rows):
        info = replace(info, tags=tuple(dict.fromkeys([*info.tags, UNSETTLED])))
    editions = [row.corrected for row in rows if row.corrected]
    if any(step["op"] == "CAST" and step.get("arguments.input_unsigned") for step in steps):
        editions.append(2)  # the first edition's files lacked the compatibility table
    return replace(info, corrected=max(editions)) if editions else info


def _reads_constant(steps: Steps, index: int) -> bool:
    """Whether a step's first input is a CONST itself, which another operator's result is not."""
    operands = OPERATORS[steps[index]["op"]].input_operands
    if not operands:
        return False
    name = operands[0].name.lower()
    source = steps[index].get("from", {name: "previous"} if index else {}).get(name)
    if source is None:
        return form_of(operands[0], steps[index].get("form", "input")) != "input"
    return index > 0 and source in ("source", ["source"]) and _reads_constant(steps, 0)


def is_unsettled(graph: Graph) -> bool:
    """The same for a finished graph, valid or not, such as an imported one."""
    return any(
        _is_unsettled_use(graph, block, node)
        for block in graph.blocks.values()
        for node in block.nodes
    )


def _is_unsettled_use(graph: Graph, block: Block, node: Node) -> bool:
    if not node.inputs or not all(name in block.tensors for name in node.inputs + node.outputs):
        return False
    if node.op == "DIM":
        producer = block.producer(node.inputs[0])
        return producer is None or producer.op != "CONST"
    if not any(row.unsettled for row in OPERATORS[node.op].types):
        return False
    values = {name: Value(block.tensors[name]) for name in node.inputs}
    return any(row.unsettled for row in Analysis(graph).bind(node, block, values).matching_rows)
