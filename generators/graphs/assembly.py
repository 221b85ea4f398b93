"""Adds steps to a graph one after the other, and keeps the names of their results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tosa_conformance.core.dtypes import DType, dtype_named
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.graph import Node
from tosa_conformance.generators.data.quantiser import drawn_zero_point
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.data.recipe import Activation
from tosa_conformance.generators.graphs.builder import GraphBuilder, first_row
from tosa_conformance.generators.graphs.samples import Samples
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.steps import Seeds, Step
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Operand, TypeRow
from tosa_conformance.ops.base.roles import Role

# Results that every chain has a name for, besides `step_name`.
PREVIOUS = "previous"
SOURCE = "source"  # the first input of the first step
SUBJECT = "subject"  # the result of the operator that the spec is about


def step_name(index: int) -> str:
    return f"step{index + 1}"


class Assembly:
    """`samples` may be those of an earlier invocation's graph, which has the same names."""

    def __init__(self, builder: GraphBuilder, samples: Samples, seeds: Seeds, dtype: DType) -> None:
        self.builder, self.samples, self.seeds = builder, samples, seeds
        self.dtype = dtype  # of a step that neither has a row nor is fed
        self.nodes: list[Node] = []
        self.named: dict[str, Node] = {}

    def add(self, settings: StepSettings) -> Node:
        return self.keep(self.try_step(settings), settings.name)

    def try_step(self, settings: StepSettings) -> Node:
        """Put a step into the graph, but give its result no name yet."""
        record = settings.record
        if not record.input_operands or record.hands_on_tensors or record.untestable:
            raise InputError(f"{record.name} needs a `program`, and cannot be part of a chain")
        fed = {name: list(map(self.tensor, keys)) for name, keys in settings.feeds.items()}
        if settings.shape in (PREVIOUS, SOURCE):  # for a step that starts a second branch
            like = self.builder.values[self.tensor(str(settings.shape))]
            settings = replace(settings, shape=like.shape)
        seeds = self.seeds._replace(text=f"{self.seeds.text}/{len(self.nodes)}")
        row = settings.row or self._row(settings, fed)
        source = self._source(settings, row, fed, seeds)
        node = Step(self.builder, settings, row, fed, source).add(seeds)
        self._note_zero_points(node, source)
        return node

    def keep(self, node: Node, name: str | None = None) -> Node:
        self.named.setdefault(step_name(len(self.nodes)), node)
        self.named |= dict.fromkeys(filter(None, (PREVIOUS, name)), node)
        self.nodes.append(node)
        return node

    def tensors(self, key: str) -> list[str]:
        """A step's results, or with `step.operand` one of its inputs."""
        if key == SOURCE and key not in self.named and self.nodes:
            return self.nodes[0].inputs[:1]
        name, _, operand = key.partition(".")
        if name not in self.named:
            raise InputError(unknown("value", key, [SOURCE, *self.named] if self.nodes else []))
        node = self.named[name]
        if not operand:
            return list(node.outputs)
        names = (each.name.lower() for each in OPERATORS[node.op].input_operands)
        inputs = dict(zip(names, node.inputs, strict=False))
        if operand not in inputs:
            raise InputError(unknown(f"input of {node.op}", operand, inputs))
        return [inputs[operand]]

    def tensor(self, key: str) -> str:
        if not (tensors := self.tensors(key)):
            raise InputError(f"{key!r} has no result")
        return tensors[0]

    def _row(self, settings: StepSettings, fed: Mapping[str, Sequence[str]]) -> TypeRow:
        record, values = settings.record, self.builder.values
        variable = next(iter(record.types[0].types), None)
        typed = [
            fed[o.name][0] for o in record.input_operands if o.name in fed and o.dtype == variable
        ]
        if settings.calibrated and not typed:
            typed = [
                fed[o.name][0]
                for o in record.input_operands
                if o.name in fed and o.role is Role.WEIGHT
            ]
        first = first_row(record, values[typed[0]].dtype if typed else self.dtype)
        if not (settings.to or settings.calibrated):
            return first
        output = record.output_operands[0].dtype if record.output_operands else None
        wanted = first.types.get(output or "")
        if settings.to:
            is_source = settings.to == SOURCE
            wanted = values[self.tensor(SOURCE)].dtype if is_source else dtype_named(settings.to)
        rows = [
            row
            for row in record.types
            if row.first is first.first and row.types.get(output or "") is wanted
        ]
        if not rows:
            raise InputError(f"{record.name} does not take {first.first} to {wanted}")
        # The widest accumulator has the tightest bound.
        earliest = [row for row in rows if row.since == rows[0].since]
        return max(earliest, key=lambda row: row.types.get("acc_t", row.first).bits)

    def _source(
        self, settings: StepSettings, row: TypeRow, fed: Mapping[str, Sequence[str]], seeds: Seeds
    ) -> Activation:
        """The first earlier result that feeds the step, other than a condition."""
        names = [fed[each.name][0] for each in settings.record.input_operands if each.name in fed]
        if names:
            name = min(names, key=lambda name: self.builder.values[name].dtype is DType.BOOL)
            return self.samples.source(name, seeds.attempt)
        is_quantised = bool(row.types) and row.first is DType.I8
        zero_point = drawn_zero_point(Random(f"{seeds.text}/zero")) if is_quantised else 0
        return Activation(zero_point, attempt=seeds.attempt)

    def _note_zero_points(self, node: Node, source: Activation) -> None:
        """A result has its operator's zero point, or else that of the input."""
        values, record = self.builder.values, OPERATORS[node.op]
        zero_point = source.zero_point
        for role, tensors in (
            (Role.ZERO_POINT, node.inputs[:1]),
            (Role.OUTPUT_ZERO_POINT, node.outputs),
        ):
            if isinstance(operand := record.roles.get(role), Operand):
                given = values[node.inputs[record.input_operands.index(operand)]]
                zero_point = zero_point if given.known is None else given.scalar
            for name in tensors:
                if values[name].dtype is DType.I8:
                    self.samples.zero_points.setdefault(name, int(zero_point))
