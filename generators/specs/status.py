"""The status that follows from what a case uses: unsettled, block-scaled, or corrected."""

from collections.abc import Sequence
from dataclasses import replace

from tosa_conformance.core.dtypes import dtype_named
from tosa_conformance.core.editions import Correction
from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.generators.graphs.assembly import SOURCE
from tosa_conformance.generators.graphs.operand_forms import Arrival
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.case import BLOCK_SCALED, UNSETTLED, CaseInfo


def with_status(info: CaseInfo, steps: Sequence[StepSettings]) -> CaseInfo:
    """For a valid case that is not built yet, from the settings of its operators."""
    rows = [step.row for step in steps if step.row]
    measures_input = any(
        Role.MEASURED in step.record.roles and not _reads_constant(steps, index)
        for index, step in enumerate(steps)
    )
    if measures_input or any(row.unsettled for row in rows):
        info = replace(info, tags=tuple(dict.fromkeys([*info.tags, UNSETTLED])))
    converted = (dtype_named(step.to) for step in steps if step.to and step.to != SOURCE)
    if any(row.is_mx for row in rows) or any(dtype.is_mx for dtype in converted):
        info = replace(info, tags=tuple(dict.fromkeys([*info.tags, BLOCK_SCALED])))
    editions = [row.corrected for row in rows if row.corrected]
    if any(map(_sets_draft_flag, steps)):
        editions.append(Correction.COMPATIBILITY_TABLE.edition)
    return replace(info, corrected=max(editions)) if editions else info


def _sets_draft_flag(step: StepSettings) -> bool:
    flags = (each for each in step.record.attributes if each.since != VERSIONS[0])
    return any(step.arguments.get(flag.name) for flag in flags)


def _reads_constant(steps: Sequence[StepSettings], index: int) -> bool:
    """Whether a step's first input is a CONST itself, which another operator's result is not."""
    step = steps[index]
    for first in step.record.input_operands[:1]:
        if first.name not in step.feeds:
            return step.form.of(first, enters=not step.feeds) is not Arrival.INPUT
        return index > 0 and list(step.feeds[first.name]) == [SOURCE] and _reads_constant(steps, 0)
    return False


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
    if Role.MEASURED in OPERATORS[node.op].roles:
        producer = block.producer(node.inputs[0])
        return producer is None or producer.op != "CONST"
    if not any(row.unsettled for row in OPERATORS[node.op].types):
        return False
    values = {name: Value(block.tensors[name]) for name in node.inputs}
    return any(row.unsettled for row in Analysis(graph).bind(node, block, values).matching_rows)
