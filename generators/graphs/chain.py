"""Builds the valid graph of one case: a program, or operators that feed each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.graph import Node
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.generators.graphs.builder import GraphBuilder, first_row
from tosa_conformance.generators.graphs.programs import PROGRAMS, Program
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.shape_outputs import probe
from tosa_conformance.generators.graphs.steps import Seeds, Step
from tosa_conformance.ops.base.arguments import TypeRow

# Results that every chain has a name for.
PREVIOUS = "previous"
SOURCE = "source"  # the first input of the first step
SUBJECT = "subject"  # the result of the operator that the spec is about


@dataclass(frozen=True)
class Chain:
    steps: Sequence[StepSettings]
    subject_index: int = 0
    outputs: Sequence[str] = (PREVIOUS,)
    later_shapes: Sequence[Shape] = ()  # of the first input, in further invocations
    version: str = VERSIONS[0]  # the least that its graph is stamped with

    @property
    def subject(self) -> StepSettings:
        return self.steps[self.subject_index]

    @property
    def row(self) -> TypeRow:
        """The subject always has one."""
        assert self.subject.row
        return self.subject.row

    @property
    def runs(self) -> int:
        return max(self.subject.runs, 1 + len(self.later_shapes))

    @np.errstate(all="ignore")
    def build(self, seeds: Seeds) -> tuple[GraphBuilder, Node]:
        """The graph with one invocation's inputs, and the subject's node in it."""
        builder = GraphBuilder()
        builder.graph.version = self.version
        if self.subject.program:
            return builder, self._run_program(builder, self.subject.program, seeds)

        named: dict[str, list[str]] = {}
        nodes: list[Node] = []
        for index, settings in enumerate(self.steps):
            if index == 0 and seeds.invocation and self.later_shapes:
                later = self.later_shapes[(seeds.invocation - 1) % len(self.later_shapes)]
                settings = replace(settings, shape=later)
            step = self._step(builder, settings, named)
            nodes.append(step.add(replace(seeds, text=f"{seeds.text}/{index}")))
            named.setdefault(SOURCE, nodes[0].inputs[:1])
            named[PREVIOUS] = nodes[-1].outputs
            if settings.name:
                named[settings.name] = nodes[-1].outputs
            if index == self.subject_index:
                named[SUBJECT] = nodes[-1].outputs
        for name in (name for key in self.outputs for name in _named(named, key)):
            is_shape = builder.values[name].dtype is DType.SHAPE
            tensors = probe(builder, name, self.row.first, seeds.text) if is_shape else [name]
            builder.block.outputs += tensors
        if not builder.block.outputs:  # Arm's desc.json must name one
            builder.block.outputs = [builder.apply("IDENTITY", builder.input(DType.BOOL, [True]))]
        return builder, nodes[self.subject_index]

    def _run_program(self, builder: GraphBuilder, name: str, seeds: Seeds) -> Node:
        program = Program(builder, self.row.first, self.subject, seeds)
        builder.block.outputs = PROGRAMS[name].build(program)
        op = self.subject.record.name
        for node in builder.block.nodes:
            if node.op == op:
                return node
        raise InputError(f"the program {name!r} does not apply: it has no {op}")

    def _step(
        self, builder: GraphBuilder, settings: StepSettings, named: Mapping[str, list[str]]
    ) -> Step:
        record = settings.record
        if not record.input_operands or record.hands_on_tensors or record.untestable:
            raise InputError(f"{record.name} needs a `program`, and cannot be part of a chain")
        fed = {
            operand: [_first(named, source) for source in sources]
            for operand, sources in settings.feeds.items()
        }
        if settings.row:
            return Step(builder, settings, settings.row, fed)
        variable = next(iter(record.types[0].types), None)
        typed = [
            fed[o.name][0] for o in record.input_operands if o.name in fed and o.dtype == variable
        ]
        dtype = builder.values[typed[0]].dtype if typed else self.row.first
        return Step(builder, settings, first_row(record, dtype), fed)


def _named(named: Mapping[str, list[str]], key: str) -> list[str]:
    if key not in named:
        raise InputError(unknown("value", key, named))
    return list(named[key])


def _first(named: Mapping[str, list[str]], key: str) -> str:
    if not _named(named, key):
        raise InputError(f"{key!r} has no result")
    return named[key][0]
