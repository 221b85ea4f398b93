"""Builds the valid graph of one case: a program, or operators that feed each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Node
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.generators.graphs.assembly import PREVIOUS, SUBJECT, Assembly
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.generators.graphs.programs import PROGRAMS, Program
from tosa_conformance.generators.graphs.samples import Samples
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.shape_outputs import probe
from tosa_conformance.generators.graphs.steps import Seeds
from tosa_conformance.ops.base.arguments import TypeRow
from tosa_conformance.oracle.analysis import Analysis, Violation
from tosa_conformance.oracle.interpreter import Interpreter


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

    @property
    def is_calibrated(self) -> bool:
        return self.subject.calibrated

    def chain_for(self, seeds: Seeds) -> tuple["Chain", None]:
        return self, None

    def build(self, seeds: Seeds) -> tuple[GraphBuilder, Node]:
        """The graph with one invocation's inputs, and the subject's node in it."""
        builder = GraphBuilder()
        builder.graph.version = self.version
        if self.subject.program:
            with np.errstate(all="ignore"):
                return builder, self._run_program(builder, self.subject.program, seeds)
        return builder, self.assembled(builder, seeds).nodes[self.subject_index]

    @np.errstate(all="ignore")
    def assembled(self, builder: GraphBuilder, seeds: Seeds) -> Assembly:
        samples = Samples(builder, Interpreter(builder.graph) if seeds.with_data else None)
        if seeds.invocation:  # constants follow from the first invocation's data
            samples = self.assembled(GraphBuilder(), seeds._replace(invocation=0)).samples
        assembly = Assembly(builder, samples, seeds, self.row.first)
        for index, settings in enumerate(self.steps):
            if index == 0 and seeds.invocation and self.later_shapes:
                later = self.later_shapes[(seeds.invocation - 1) % len(self.later_shapes)]
                settings = replace(settings, shape=later)
            node = assembly.add(settings)
            if index == self.subject_index:
                assembly.named[SUBJECT] = node
        return self.with_outputs(assembly)

    def with_outputs(self, assembly: Assembly) -> Assembly:
        builder, seeds = assembly.builder, assembly.seeds
        for name in (name for key in self.outputs for name in assembly.tensors(key)):
            is_shape = builder.values[name].dtype is DType.SHAPE
            tensors = probe(builder, name, self.row.first, seeds.text) if is_shape else [name]
            builder.block.outputs += tensors
        if not builder.block.outputs:  # Arm's desc.json must name one
            builder.block.outputs = [builder.apply("IDENTITY", builder.input(DType.BOOL, [True]))]
        return assembly

    def is_valid(self) -> bool:
        """Whether its shapes and arguments go together, whatever the data."""
        try:
            Analysis(self.build(Seeds("", with_data=False))[0].graph).check()
        except (InputError, Violation):
            return False
        return True

    def _run_program(self, builder: GraphBuilder, name: str, seeds: Seeds) -> Node:
        program = Program(builder, self.row.first, self.subject, seeds)
        builder.block.outputs = PROGRAMS[name].build(program)
        op = self.subject.record.name
        for node in builder.block.nodes:
            if node.op == op:
                return node
        raise InputError(f"the program {name!r} does not apply: it has no {op}")
