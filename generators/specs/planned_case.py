"""One case of a spec, before it is built."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.core.requirements import Requirements
from tosa_conformance.generators.data.appendix_a import DATA_SETS
from tosa_conformance.generators.graphs.builder import GraphBuilder, common_graph, first_row
from tosa_conformance.generators.graphs.operand_forms import form_tags
from tosa_conformance.generators.graphs.programs import PROGRAMS, Program
from tosa_conformance.generators.graphs.shape_outputs import probe
from tosa_conformance.generators.graphs.steps import Seeds, Step
from tosa_conformance.generators.negative.edits import Editor
from tosa_conformance.generators.specs.axes import read_axes
from tosa_conformance.generators.specs.reader import Place, Spec, built_in_files, built_in_spec
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import NotKnownYet, TypeRow
from tosa_conformance.oracle.analysis import Analysis, Violation
from tosa_conformance.testcase.assess import assess
from tosa_conformance.testcase.case import Case, CaseInfo, Verdict
from tosa_conformance.testcase.model import Model

Settings = Mapping[str, Any]

# What a spec's contradictory values cause while its graph is being put together.
_MISFITS = (NotKnownYet, ValueError, IndexError, KeyError, ArithmeticError, TypeError)


def defaults_in(spec: Spec) -> dict[str, Any]:
    axes = list(read_axes(spec.record, spec.defaults, spec.place / "defaults"))
    for axis in axes:
        if len(axis.values) != 1 or axis.values[0] in ("each", "telling"):
            raise (spec.place / "defaults").error(f"{axis.key} needs exactly one value here")
    return {axis.key: axis.values[0] for axis in axes}


@cache
def built_in_defaults(op: str) -> Settings:
    return defaults_in(built_in_spec(op)) if op in built_in_files() else {}


@dataclass(frozen=True)
class Negative:
    edit: Mapping[str, Any]
    rule: str
    also: Sequence[str]  # rules that cannot help breaking with it


@dataclass(frozen=True)
class PlannedCase:
    info: CaseInfo
    place: Place
    steps: Sequence[Settings]  # one for each operator of the chain
    subject: int  # the step that the spec is about
    outputs: Sequence[str]
    seed: int
    negative: Negative | None = None

    @property
    def requirements(self) -> Requirements:
        """Those of the valid twin, for a negative case."""
        with self._blaming_the_spec():
            return Analysis(self.build(with_data=False)[0].graph).check().requirements

    def outline(self) -> Graph | tuple[str, ...]:
        with self._blaming_the_spec():
            return (self.negative.rule,) if self.negative else self.build(with_data=False)[0].graph

    @standard_arithmetic()
    def load(self) -> Case:
        with self._blaming_the_spec():
            return self._load()

    @contextmanager
    def _blaming_the_spec(self) -> Iterator[None]:
        try:
            yield
        except (InputError, Violation) as error:
            raise self.place.error(f"case {self.info.id}: {error}") from None
        except _MISFITS as error:
            why = f"its settings do not fit together ({error!r})"
            raise self.place.error(f"case {self.info.id}: {why}") from error

    def _load(self) -> Case:
        builder, node = self.build()
        if self.negative:
            return self._edited(builder, node, self.negative)
        settings = self.steps[self.subject]
        runs = max(settings.get("runs", 1), 1 + len(settings.get("later_shapes", ())))
        builders = [builder, *(self.build(number)[0] for number in range(1, runs))]
        graph = (
            common_graph([each.graph for each in builders])
            if "later_shapes" in settings
            else builder.graph
        )
        case = assess(self.info, Model(graph), [each.inputs for each in builders], self._data_set())
        if case.verdict is not Verdict.VALID and self.info.op != "CUSTOM":
            raise InputError(f"it is not a valid case with a defined result: {case.reason}")
        return case

    def _data_set(self) -> int | None:
        """Appendix A's limits on bias and variance hold only for its own data, unchanged."""
        settings = self.steps[self.subject]
        if self.subject > 0 or "splat" in form_tags(settings.get("form", "input")):
            return None
        return DATA_SETS.get(settings.get("data", ""))

    def _edited(self, builder: GraphBuilder, node: Node, negative: Negative) -> Case:
        requirements = Analysis(builder.graph).check().requirements
        with np.errstate(all="ignore"):
            Editor(builder, node, self.steps[self.subject]["row"]).apply(negative.edit)
        case = assess(self.info, Model(builder.graph), [builder.inputs])
        others = set(case.rules) - {negative.rule, *negative.also}
        if case.verdict is not Verdict.ERROR or negative.rule not in case.rules or others:
            broken = ", ".join(case.rules) or "no rule"
            raise InputError(f"it should break {negative.rule} alone, but it breaks {broken}")
        rules = sorted(case.rules, key=lambda rule: rule != negative.rule)
        return replace(case, requirements=requirements, rules=tuple(rules))

    @np.errstate(all="ignore")
    def build(self, invocation: int = 0, *, with_data: bool = True) -> tuple[GraphBuilder, Node]:
        """The valid graph with one invocation's inputs, and the subject's node in it."""
        builder = GraphBuilder()
        seed = f"{self.seed}/{self.info.twin or self.info.id}"
        subject = self.steps[self.subject]
        builder.graph.version = subject.get("tosa_version", builder.graph.version)
        if "program" in subject:
            program = Program(builder, subject["row"].first, subject, Seeds(seed, invocation))
            builder.block.outputs = PROGRAMS[subject["program"]](program)
            found = [node for node in builder.block.nodes if node.op == self.info.op]
            if not found:
                raise InputError(f"the program has no {self.info.op}")
            return builder, found[0]

        named: dict[str, list[str]] = {}
        nodes: list[Node] = []
        for index, settings in enumerate(self.steps):
            if index == 0 and invocation and "later_shapes" in subject:
                settings = {**settings, "shape": subject["later_shapes"][invocation - 1]}
            step = self._step(builder, settings, named)
            nodes.append(step.add(Seeds(f"{seed}/{index}", invocation, with_data)))
            named.setdefault("source", nodes[0].inputs[:1])
            for name in ("previous", settings.get("as"), "subject" * (index == self.subject)):
                named |= {name: nodes[-1].outputs} if name else {}
        for name in (name for key in self.outputs for name in _named(named, key)):
            is_shape = builder.values[name].dtype is DType.SHAPE
            tensors = probe(builder, name, subject["row"].first, seed) if is_shape else [name]
            builder.block.outputs += tensors
        if not builder.block.outputs:  # Arm's desc.json must name one
            builder.block.outputs = [builder.apply("IDENTITY", builder.input(DType.BOOL, [True]))]
        return builder, nodes[self.subject]

    def _step(self, builder: GraphBuilder, settings: Settings, named: Settings) -> Step:
        record = OPERATORS[settings["op"]]
        operands = {operand.name.lower(): operand.name for operand in record.input_operands}
        if not operands:
            raise InputError(f"{record.name} needs a `program`")
        wiring = settings.get("from", {next(iter(operands)): "previous"} if named else {})
        wired = {}
        for key, sources in wiring.items():
            if key not in operands:
                raise InputError(unknown(f"input of {record.name}", key, operands))
            keys = sources if isinstance(sources, list) else [sources]
            wired[operands[key]] = [_named(named, source)[0] for source in keys]
        row: TypeRow | None = settings.get("row")
        if row is None:
            variable = next(iter(record.types[0].types), None)
            fed = [
                wired[o.name][0]
                for o in record.input_operands
                if o.name in wired and o.dtype == variable
            ]
            dtype = builder.values[fed[0]].dtype if fed else self.steps[self.subject]["row"].first
            row = first_row(record, dtype)
        return Step(builder, record, row, {**built_in_defaults(record.name), **settings}, wired)


def _named(named: Settings, key: str) -> list[str]:
    if key not in named:
        raise InputError(unknown("value", key, named))
    return list(named[key])
