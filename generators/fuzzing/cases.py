"""One fuzzed case, which is drawn when a worker loads it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.requirements import Requirements
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.fuzzing.changes import Changer
from tosa_conformance.generators.fuzzing.scope import Scope
from tosa_conformance.generators.graphs.links import Link
from tosa_conformance.generators.graphs.random_graphs import RandomGraph
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.specs.status import with_status
from tosa_conformance.ops.fft import Transform
from tosa_conformance.oracle.analysis import Violation
from tosa_conformance.testcase.case import FUZZED, Case, CaseInfo

_ATTEMPTS = 30
_SIDES = (1, 2, 3, 4, 7, 8, 9, 14, 16)
_REAL_SIZES = ((1, 1, 1, 2), _SIDES, _SIDES, (3, 4, 8, 10, 16, 17, 24, 32, 33, 48, 64, 96, 128))


@dataclass(frozen=True)
class FuzzedCase:
    template: PlannedCase  # which lies inside the scope, or can be fitted to it
    seed: int
    number: int
    scope: Scope = Scope()
    links: Sequence[Link] = ()  # inside the scope, for further operators

    @property
    def info(self) -> CaseInfo:
        row, old = self.template.plan.row, self.template.info
        name = f"{old.op.lower()}/fuzz/dtype={row.name},seed={self.seed},n={self.number}"
        return CaseInfo(name, old.op, old.dtypes, old.rank, (FUZZED,))

    @property
    def requirements(self) -> Requirements:
        return self.load().requirements

    def outline(self) -> Graph:
        return self.load().model.graph

    @standard_arithmetic()
    def load(self) -> Case:
        """Draw until the oracle finds a case valid. The last resort is the template itself."""
        random, template = Random(self.info.id), self.template
        draws = new_graphs(template, random) if template.is_random_graph else self._changed(random)
        tried = map(self.scope.inside, chain(islice(draws, _ATTEMPTS), [template]))
        planned, case = next(filter(None, tried))
        steps = planned.chain.steps
        tags = (FUZZED, *template.info.tags) if template.is_random_graph else _tags(planned)
        rank = template.info.rank if isinstance(steps[0].shape, str) else len(steps[0].shape)
        return replace(case, info=with_status(replace(self.info, tags=tags, rank=rank), steps))

    def _changed(self, random: Random) -> Iterator[PlannedCase]:
        changer, is_near = Changer(self.template.chain, self.scope, random), random.integer(0, 1)
        for _ in range(_ATTEMPTS):
            with suppress(InputError, Violation):
                plan = changer.near() if is_near else changer.far(self.links)
                if plan.is_valid():
                    yield replace(self.template, info=self.info, plan=plan)
        yield replace(self.template, info=self.info)


def new_graphs(template: PlannedCase, random: Random) -> Iterator[PlannedCase]:
    assert isinstance(template.plan, RandomGraph)
    needs_powers = issubclass(template.plan.first.record, Transform)
    while True:
        shapes = _real_shapes(random)
        if needs_powers:
            shapes = [tuple(1 << size.bit_length() - 1 for size in shape) for shape in shapes]
        plan = replace(template.plan, shapes=shapes)
        yield replace(template, plan=plan, seed=random.integer(0, 1 << 31))


def _tags(planned: PlannedCase) -> tuple[str, ...]:
    steps = planned.chain.steps
    return FUZZED, *steps[0].form.tags, *["chain"] * (len(steps) > 1)


def _real_shapes(random: Random) -> list[Shape]:
    """One of each rank, with the sizes that networks have."""
    batch, height, width, channels = (random.pick(sizes) for sizes in _REAL_SIZES)
    return [
        (height * width, channels),
        (batch, height * random.integer(1, 4), channels),
        (batch, height, width, channels),
        (batch, 2, height, min(width, 8), min(channels, 32)),
    ]
