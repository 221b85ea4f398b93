"""Grows a valid graph one operator at a time, and keeps only those whose results tell something."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.core.requirements import LEVEL_8K
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.assembly import SOURCE, Assembly, step_name
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.links import Link, type_in
from tosa_conformance.generators.graphs.operand_forms import DEPLOYED, INPUT, Arrival, Form
from tosa_conformance.generators.graphs.samples import Samples
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.steps import Seeds
from tosa_conformance.ops.base.arguments import Operand, TypeRow, Value
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.oracle.analysis import Violation, check_errors, check_signature
from tosa_conformance.oracle.bounds import band_of, bounding_interpreter
from tosa_conformance.oracle.sequences import Unbounded
from tosa_conformance.testcase.strength import is_telling, saturation_limits

_FEWEST, _MOST = 3, 10  # operators
_TRIES = 100
_FIRST_TRIES = 10  # for a first step that `allows` may refuse on all of the shapes
_GROWTH = 2  # no tensor is more than this many times the largest shape
_FORMS = (INPUT, DEPLOYED, DEPLOYED)
_SPLAT = Form(Arrival.SPLAT)


@dataclass(frozen=True)
class RandomGraph:
    first: Link
    row: TypeRow
    links: Sequence[Link]
    shapes: Sequence[Shape]  # for the first input
    allows: Callable[[Graph], bool] | None = None  # a step that it refuses is drawn again

    @np.errstate(all="ignore")
    def chain_for(self, seeds: Seeds) -> tuple[Chain, GraphBuilder]:
        growth = _Growth(self, seeds)
        wanted = growth.random.integer(_FEWEST, _MOST)
        for tries in range(2 * _TRIES):
            if len(growth.steps) >= (wanted if tries < _TRIES else _FEWEST):
                break
            if self.allows and tries == _FIRST_TRIES and not growth.steps:
                break
            growth.try_another(must_tell=tries < _TRIES)
        if len(growth.steps) < _FEWEST:
            raise InputError(f"the links make no graph of {_FEWEST} operators from this one")
        chain = Chain(growth.steps, outputs=growth.outputs())
        return chain, chain.with_outputs(growth.assembly).builder


class _Growth:
    def __init__(self, plan: RandomGraph, seeds: Seeds) -> None:
        self.plan, self.random = plan, Random(f"{seeds.text}/graph")
        self.builder = GraphBuilder()
        self.samples = Samples(self.builder, bounding_interpreter(self.builder.graph))
        self.assembly = Assembly(self.builder, self.samples, seeds, plan.row.first)
        self.steps: list[StepSettings] = []
        self.largest = _GROWTH * max(map(np.prod, plan.shapes))

    def try_another(self, *, must_tell: bool) -> None:
        with suppress(InputError, Violation, Unbounded), self.builder.undone_on_error():
            step = self._next_step() if self.steps else self._first_step()
            node = self.assembly.try_step(step)
            self._check(node)
            results = list(map(self.samples.value, node.outputs))
            if must_tell and not all(map(self._tells, results)):
                raise InputError("the result would tell little")
            self.assembly.keep(node)
            self.steps.append(step)
        self.samples.forget_removed()

    def outputs(self) -> list[str]:
        """Every result that nothing reads, and now and then one that is read."""
        read = {key for step in self.steps for keys in step.feeds.values() for key in keys}
        names = list(map(step_name, range(len(self.steps))))
        extra = self.random.pick(names) if self.random.chance(0.3) else None
        return [name for name in names if name not in read or name == extra]

    def _value(self, key: str) -> Value:
        return self.builder.values[self.assembly.tensor(key)]

    def _keys(self) -> list[str]:
        return [SOURCE, *map(step_name, range(len(self.steps)))]

    def _first_step(self) -> StepSettings:
        step = self.plan.first.starting(self.random, self.plan.row, self.plan.shapes)
        return replace(step, form=self.random.pick(_FORMS))

    def _next_step(self) -> StepSettings:
        if len(self.steps) > 1 and self.random.chance(0.12):
            return self._sibling(self.steps[-1])
        key = self._keys()[-1] if self.random.chance(0.75) else self.random.pick(self._keys())
        value = self._value(key)
        links = _links_taking(tuple(self.plan.links), value.rank, value.dtype)
        if not links:
            raise InputError(f"no link takes {value.tensor}")
        link: Link = self.random.pick(links)
        row: TypeRow = self.random.pick(link.rows_taking(value.dtype))
        step = replace(link.drawn(self.random, row), feeds={link.fed.name: [key]})
        is_splat = link.record.broadcasts and self.random.chance(0.1)
        step = replace(step, form=_SPLAT if is_splat else self.random.pick(_FORMS))
        for operand in link.record.data_operands:
            if (operand.is_list or operand.name != link.fed.name) and self.random.chance(0.6):
                step = self._sharing(step, operand, key)
        return step

    def _sibling(self, step: StepSettings) -> StepSettings:
        """The same operator on the same input, as compilers merge them. A part is the next one."""
        start = step.record.roles.get(Role.START)
        return step.with_arguments({start.name: "halfway"}) if start else step

    def _sharing(self, step: StepSettings, operand: Operand, key: str) -> StepSettings:
        """Feed another operand from an earlier result too, which makes diamonds and skips."""
        assert step.row
        fed, dtype = self._value(key), type_in(step.row, operand)

        def fits(value: Value) -> bool:
            if value.dtype is not dtype or value.rank != len(operand.sizes or fed.shape):
                return False
            sizes = zip(value.shape, fed.shape, strict=False)
            return not step.record.broadcasts or all(a == b or 1 in (a, b) for a, b in sizes)

        others = [each for each in self._keys() if each != key and fits(self._value(each))]
        if fits(fed) and self.random.chance(0.15):
            others = [key]
        if not others:
            return step
        feeds = [*step.feeds.get(operand.name, ()), self.random.pick(others)]
        return replace(step, feeds={**step.feeds, operand.name: feeds}, broadcast="none")

    def _check(self, node: Node) -> None:
        op = self.builder.context.bind(node, self.builder.block, self.builder.values)
        check_signature(op)
        check_errors(op)
        is_in_level = op.fits(LEVEL_8K) and op.outputs[0].rank <= LEVEL_8K.max_rank
        if not (is_in_level and 1 < op.outputs[0].size <= self.largest):
            raise InputError("the result is too large or too small")
        if self.plan.allows and not self.plan.allows(self.builder.graph):
            raise InputError("the step lies outside the target")

    def _tells(self, result: Value) -> bool:
        limits = saturation_limits(self.builder.graph)
        is_mostly_finite = np.count_nonzero(np.isfinite(result.values)) / result.size > 0.9
        return is_mostly_finite and is_telling(result.dtype, result.data, band_of(result), limits)


@lru_cache(1024)
def _links_taking(links: tuple[Link, ...], rank: int, dtype: DType) -> list[Link]:
    """Each as often as its weight says."""
    taking = (link for link in links if link.takes_rank(rank) and link.rows_taking(dtype))
    return [link for link in taking for _ in range(link.weight)]
