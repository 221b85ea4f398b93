"""The cases of a model: the whole of it, and each of its layers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.core.requirements import VERSIONS, Requirements
from tosa_conformance.formats.read_model import ReadModel
from tosa_conformance.generators.models.layers import CutModel, Layer
from tosa_conformance.generators.models.running import ModelRun, run_model
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.assess import assess, assess_narrowly, assess_with_budget
from tosa_conformance.testcase.case import (
    BLOCK_SCALED,
    FLAWED,
    MODEL,
    WHOLE_MODEL,
    Case,
    CaseInfo,
    Invocation,
    Verdict,
)
from tosa_conformance.testcase.model import Model
from tosa_conformance.testcase.selection import Selection

_FURTHER_LAYERS_EDITION = 3  # those of quantised groups, and of constants


@dataclass(frozen=True)
class ModelCase:
    info: CaseInfo
    graph: Graph
    inputs: Sequence[Array] = ()
    precision: str = VERSIONS[-1]  # a layer gets the bounds of the versions up to this
    flaws: str = ""  # why a whole model cannot run
    is_folded: bool = False  # in the model its operands are constants, and so they become

    @cached_property
    def requirements(self) -> Requirements:
        return Analysis(self.graph).check().requirements

    def outline(self) -> Graph:
        return self.graph

    @standard_arithmetic()
    def load(self) -> Case:
        if self.flaws:
            unrun = [Invocation(())], Verdict.UNPREDICTABLE, (), self.flaws
            return Case(self.info, Model(self.graph), self.requirements, *unrun)
        if WHOLE_MODEL in self.info.tags:
            return assess_with_budget(self.info, Model(self.graph), self.inputs)
        return assess(self.info, Model(self.graph), [self.inputs], precision=self.precision)

    @standard_arithmetic()
    def load_narrowly(self) -> Case | None:
        return assess_narrowly(self.info, Model(self.graph), self.inputs)

    def with_flaws(self, flaws: str) -> "ModelCase":
        """For a whole model. It keeps its place in a run, which then has no verdict."""
        info = replace(self.info, tags=(MODEL, WHOLE_MODEL, FLAWED))
        return ModelCase(info, Graph({"main": Block()}), flaws=flaws)


@dataclass(frozen=True)
class ModelCases:
    name: str
    model: ReadModel  # settled
    given: Mapping[str, Array]
    seed: int

    @standard_arithmetic()
    def select(self, selection: Selection) -> tuple[list[ModelCase], ModelRun]:
        chosen = selection.apply(list(self._planned()), stored=False)
        needed = (name for case in chosen for name in case.graph.main.inputs)
        run = run_model(self.model.graph, self.given, self.seed, needed, self.model.stand_ins)
        return list(filter(None, (self._fed(case, run) for case in chosen))), run

    def _planned(self) -> Iterator[ModelCase]:
        graph, prefix = self.model.graph, f"{MODEL}/{plain(self.name)}"
        yield ModelCase(info_of(f"{prefix}/whole", "MODEL", graph, WHOLE_MODEL), graph)
        cut = CutModel(graph)
        usual = {layer_id(prefix, layer): layer for layer in cut.layers}
        for case_id, layer in usual.items():
            yield ModelCase(info_of(case_id, layer.op, part := cut.part(layer.positions)), part)
        for layer in *CutModel(graph, as_quantised=True).layers, *cut.folded_layers:
            if (case_id := layer_id(prefix, layer)) not in usual:
                is_folded = cut.support.issuperset(layer.positions)
                part = cut.folded_part(layer) if is_folded else cut.part(layer.positions)
                info = replace(info_of(case_id, layer.op, part), edition=_FURTHER_LAYERS_EDITION)
                yield ModelCase(info, part, is_folded=is_folded)

    def _fed(self, case: ModelCase, run: ModelRun) -> ModelCase | None:
        """A layer that has no result in the model may have one on seeded inputs."""
        main, values = case.graph.main, run.values
        is_broken = not run.broken.isdisjoint(main.tensors.keys() - set(main.inputs))
        if is_broken and WHOLE_MODEL not in case.info.tags:
            alone = run_model(case.graph, {}, self.seed)
            if alone.broken:
                return None
            values = alone.values
        if not case.is_folded:
            return replace(case, inputs=[values[name] for name in main.inputs])
        constants = [Node("CONST", [], [name], {"values": values[name]}) for name in main.inputs]
        block = Block([], main.outputs, main.tensors, constants + main.nodes)
        return replace(case, graph=Graph({"main": block}, case.graph.version))


def plain(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name.lower())


def layer_id(prefix: str, layer: Layer) -> str:
    is_group = layer.group and not layer.group.is_layer
    op = f"quantised_{layer.group.op}" if layer.group and is_group else layer.op
    return f"{prefix}/{layer.number:03}-{op.lower()}-{plain(layer.tensor.lstrip('%/'))[-60:]}"


def info_of(case_id: str, op: str, graph: Graph, *tags: str) -> CaseInfo:
    tensors = graph.main.input_types + graph.main.output_types
    dtypes = dict.fromkeys(each.dtype.label for each in tensors)
    tags += (BLOCK_SCALED,) * graph.has_mx_types
    rank = len(tensors[0].shape) if tensors else None
    return CaseInfo(case_id, op, tuple(dtypes), rank, (MODEL, *tags), "smoke")
