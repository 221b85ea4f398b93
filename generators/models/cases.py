"""The cases of a model: the whole of it, and each of its layers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import InputError, warn
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.requirements import VERSIONS, Requirements
from tosa_conformance.generators.models import seeded
from tosa_conformance.generators.models.layers import CutModel, Layer
from tosa_conformance.ops.data_nodes import Custom
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.assess import assess, assess_narrowly, assess_with_budget
from tosa_conformance.testcase.case import BLOCK_SCALED, MODEL, WHOLE_MODEL, Case, CaseInfo
from tosa_conformance.testcase.model import Model
from tosa_conformance.testcase.selection import Selection

_QUANTISED_LAYERS_EDITION = 3


@dataclass(frozen=True)
class ModelCase:
    info: CaseInfo
    graph: Graph
    inputs: Sequence[Array] = ()
    precision: str = VERSIONS[-1]  # a layer gets the bounds of the versions up to this

    @cached_property
    def requirements(self) -> Requirements:
        return Analysis(self.graph).check().requirements

    def outline(self) -> Graph:
        return self.graph

    @standard_arithmetic()
    def load(self) -> Case:
        if WHOLE_MODEL in self.info.tags:
            return assess_with_budget(self.info, Model(self.graph), self.inputs)
        return assess(self.info, Model(self.graph), [self.inputs], precision=self.precision)

    @standard_arithmetic()
    def load_narrowly(self) -> Case | None:
        return assess_narrowly(self.info, Model(self.graph), self.inputs)


@dataclass(frozen=True)
class FedModel:
    """A valid model, with inputs for which its result is defined."""

    name: str
    cut: CutModel
    inputs: Sequence[Array]

    @standard_arithmetic()
    def cases(self, selection: Selection) -> list[ModelCase]:
        first, *layers = self._planned()
        chosen = selection.apply([first, *layers], stored=False)
        needed = [name for case in chosen for name in case.graph.main.inputs]
        values = self.cut.activations(self.inputs, needed)
        return [
            replace(case, inputs=[values[name] for name in case.graph.main.inputs])
            for case in chosen
        ]

    def _planned(self) -> Iterator[ModelCase]:
        graph, prefix = self.cut.graph, f"{MODEL}/{plain(self.name)}"
        yield ModelCase(info_of(f"{prefix}/whole", "MODEL", graph, WHOLE_MODEL), graph)
        for layer in self.cut.layers:
            part = self.cut.part(layer.positions)
            yield ModelCase(info_of(layer_id(prefix, layer), layer.op, part), part)
        plain_ids = {layer_id(prefix, layer) for layer in self.cut.layers}
        for layer in CutModel(graph, as_quantised=True).layers:
            if (case_id := layer_id(prefix, layer)) not in plain_ids:
                part = self.cut.part(layer.positions)
                info = replace(info_of(case_id, layer.op, part), edition=_QUANTISED_LAYERS_EDITION)
                yield ModelCase(info, part)


def plain(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name.lower())


def layer_id(prefix: str, layer: Layer) -> str:
    is_group = layer.group and not layer.group.is_layer
    op = f"quantised_{layer.group.op}" if layer.group and is_group else layer.op
    return f"{prefix}/{layer.number:03}-{op.lower()}-{plain(layer.tensor)[-60:]}"


def info_of(case_id: str, op: str, graph: Graph, *tags: str) -> CaseInfo:
    tensors = graph.main.input_types + graph.main.output_types
    dtypes = dict.fromkeys(each.dtype.label for each in tensors)
    tags += (BLOCK_SCALED,) * graph.has_mx_types
    return CaseInfo(case_id, op, tuple(dtypes), len(tensors[0].shape), (MODEL, *tags), "smoke")


@standard_arithmetic()
def feed(name: str, graph: Graph, given: Mapping[str, Array], seed: int) -> FedModel:
    """Inputs that are not given are seeded. Raises InputError, without the file's name."""
    names = graph.main.inputs
    for node in graph.nodes():
        if node.op == Custom.name:
            which = f"{node.attributes['operator_name']!r}, which writes {node.outputs}"
            raise InputError(f"the specification defines no result for the CUSTOM operator {which}")
    if given and (missing := [each for each in names if each not in given]):
        warn(f"no file is given for {', '.join(map(repr, missing))}, so seeded values are used")
    cut, defined, errors = CutModel(graph), [], []
    if len(given) == len(names):
        return FedModel(name, cut, [given[each] for each in names])
    for attempt in range(seeded.ATTEMPTS):
        drawn = {each: seeded.seeded_input(graph, each, seed, attempt) for each in names}
        inputs = list((drawn | dict(given)).values())
        try:
            results = cut.activations(inputs, ())
        except InputError as error:
            errors.append(error)
            continue
        defined.append(FedModel(name, cut, inputs))
        if all(_is_finite(graph.main.tensors[each].dtype, results[each]) for each in results):
            return defined[-1]
    if not defined:
        raise InputError(f"{errors[0]} The inputs were seeded; --input gives your own.")
    return defined[0]


def _is_finite(dtype: DType, data: Array) -> bool:
    return bool(np.isfinite(dtype.widen(data)).all())
