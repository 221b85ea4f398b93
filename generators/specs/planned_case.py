"""One case of a spec, before it is built."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.core.requirements import Requirements
from tosa_conformance.generators.data.appendix_a import DATA_SETS
from tosa_conformance.generators.graphs.builder import GraphBuilder, common_graph
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.operand_forms import Arrival
from tosa_conformance.generators.graphs.random_graphs import RandomGraph
from tosa_conformance.generators.graphs.steps import Seeds
from tosa_conformance.generators.negative.edits import Editor
from tosa_conformance.generators.specs.reader import Place
from tosa_conformance.ops.base.arguments import TypeRow
from tosa_conformance.oracle.analysis import Analysis, Violation
from tosa_conformance.testcase.assess import assess
from tosa_conformance.testcase.case import Case, CaseInfo, Verdict, original_of
from tosa_conformance.testcase.model import Model
from tosa_conformance.testcase.strength import is_telling, saturation_limits

_ATTEMPTS = 7


@dataclass(frozen=True)
class Negative:
    edit: Mapping[str, Any]
    rule: str
    also: Sequence[str]  # rules that cannot help breaking with it


class Plan(Protocol):
    """A chain, or what puts one together when the case is needed."""

    @property
    def row(self) -> TypeRow: ...

    def chain_for(self, seeds: Seeds) -> tuple[Chain, GraphBuilder | None]:
        """With its graph for these seeds, if that has come about on the way."""


@dataclass(frozen=True)
class PlannedCase:
    info: CaseInfo
    place: Place
    plan: Plan
    seed: int
    negative: Negative | None = None

    @property
    def planned(self) -> "PlannedCase":
        return self

    @property
    def is_random_graph(self) -> bool:
        return isinstance(self.plan, RandomGraph)

    @cached_property
    def chain(self) -> Chain:
        with standard_arithmetic():
            return self.plan.chain_for(self._seeds())[0]

    @cached_property
    def requirements(self) -> Requirements:
        """Those of the valid twin, for a negative case."""
        with self.naming_the_spec():
            return Analysis(self.build(with_data=False)[0].graph).check().requirements

    def outline(self) -> Graph | tuple[str, ...]:
        with self.naming_the_spec():
            return (self.negative.rule,) if self.negative else self.build(with_data=False)[0].graph

    @standard_arithmetic()
    def load(self) -> Case:
        with self.naming_the_spec():
            if self.negative:
                return self._edited(*self.build(), self.negative)
            grown = None
            if "chain" not in vars(self):
                vars(self)["chain"], grown = self.plan.chain_for(self._seeds())
            return self._redrawn(grown) if self.chain.is_calibrated else self._valid(0, grown)

    def build(self, invocation: int = 0, *, with_data: bool = True) -> tuple[GraphBuilder, Node]:
        return self.chain.build(self._seeds()._replace(invocation=invocation, with_data=with_data))

    def _seeds(self, attempt: int = 0) -> Seeds:
        text = f"{self.seed}/{self.info.twin or original_of(self.info.id)}"
        return Seeds(f"{text}#{attempt}" if attempt else text, attempt=attempt)

    @contextmanager
    def naming_the_spec(self) -> Iterator[None]:
        """Only a broken rule or an explicit check blames the spec. Any other error is our bug."""
        try:
            yield
        except (InputError, Violation) as error:
            raise self.place.error(f"case {self.info.id}: {error}") from None
        except Exception as error:
            error.add_note(f"This is a bug in tosa-conformance, met while building {self.info.id}.")
            raise

    def _redrawn(self, grown: GraphBuilder | None) -> Case:
        """The first draw whose results all tell something, or else the first that is valid."""
        valid: list[Case] = []
        errors: list[Exception] = []
        for attempt in range(_ATTEMPTS):
            try:
                valid.append(self._valid(attempt, None if attempt else grown))
            except (InputError, Violation) as error:
                errors.append(error)
                continue
            outputs = valid[-1].invocations[0].expected
            limits = saturation_limits(valid[-1].model.graph)
            if all(is_telling(each.dtype, each.value, each.bands[0], limits) for each in outputs):
                return valid[-1]
        if not valid:
            raise errors[0]
        return valid[0]

    def _valid(self, attempt: int, grown: GraphBuilder | None) -> Case:
        builders = [grown] if grown else []
        for invocation in range(len(builders), self.chain.runs):
            builders.append(
                self.chain.build(self._seeds(attempt)._replace(invocation=invocation))[0]
            )
        first, is_dynamic = builders[0], bool(self.chain.later_shapes)
        graph = common_graph([each.graph for each in builders]) if is_dynamic else first.graph
        case = assess(self.info, Model(graph), [each.inputs for each in builders], self._data_set())
        if case.verdict is not Verdict.VALID and not self.chain.subject.record.untestable:
            raise InputError(f"it is not a valid case with a defined result: {case.reason}")
        return case

    def _data_set(self) -> int | None:
        """Appendix A's limits on bias and variance hold only for its own data, unchanged."""
        subject = self.chain.subject
        if self.chain.subject_index > 0 or subject.form.arrival is Arrival.SPLAT:
            return None
        return DATA_SETS.get(str(subject.data))

    def _edited(self, builder: GraphBuilder, node: Node, negative: Negative) -> Case:
        requirements = Analysis(builder.graph).check().requirements
        Editor(builder, node, self.chain.row).apply(negative.edit)
        case = assess(self.info, Model(builder.graph), [builder.inputs])
        others = set(case.rules) - {negative.rule, *negative.also}
        if case.verdict is not Verdict.ERROR or negative.rule not in case.rules or others:
            broken = ", ".join(case.rules) or "no rule"
            raise InputError(f"it should break {negative.rule} alone, but it breaks {broken}")
        rules = sorted(case.rules, key=lambda rule: rule != negative.rule)
        return replace(case, requirements=requirements, rules=tuple(rules))
