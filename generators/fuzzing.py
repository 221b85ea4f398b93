"""Random valid cases: new random graphs, and cases of the specs with other sizes, arguments, data
and neighbours.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tosa_conformance.core.blocks import BLOCK_SIZE
from tosa_conformance.core.dtypes import Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.requirements import LEVELS, Claim, Requirements
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.assembly import PREVIOUS
from tosa_conformance.generators.graphs.links import Link
from tosa_conformance.generators.graphs.operand_forms import INPUT, form_choices
from tosa_conformance.generators.graphs.random_graphs import RandomGraph
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.specs.defaults import built_in_defaults
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.specs.status import with_status
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import NAN_MODE, TypeRow
from tosa_conformance.ops.base.operator import Argument
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.fft import Transform
from tosa_conformance.oracle.analysis import Violation
from tosa_conformance.testcase.case import FUZZED, Case, CaseInfo
from tosa_conformance.testcase.targets.target import Target

_ATTEMPTS = 40
_DATA = ("random", "distinct", "any_size", "wide", "mixed", "special", "neighbours", "ties", "tiny")
_FOLLOWERS = (
    "TRANSPOSE", "SLICE", "REVERSE", "TILE", "PAD", "CONCAT", "RESHAPE", "IDENTITY", "CLAMP",
    "ADD", "SUB", "MUL", "MAXIMUM", "NEGATE", "ABS", "GREATER", "REDUCE_MAX", "ARGMAX",
)  # fmt: skip
_SIDES = (1, 2, 3, 4, 7, 8, 9, 14, 16)
_REAL_SIZES = ((1, 1, 1, 2), _SIDES, _SIDES, (3, 4, 8, 10, 16, 17, 24, 32, 33, 48, 64, 96, 128))
# The range of each list's elements.
_LISTS = {
    Role.STRIDE: (1, 3),
    Role.DILATION: (1, 3),
    Role.KERNEL: (1, 4),
    Role.PADDING: (0, 2),
    Role.OUTPUT_PADDING: (-1, 2),
    Role.MULTIPLES: (1, 3),
    Role.AXIS_PADDING: (0, 2),
    Role.START: (0, 1),
}


@dataclass(frozen=True)
class FuzzedCase:
    template: PlannedCase
    seed: int
    number: int
    claim: Claim
    target: Target | None = None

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

    def load(self) -> Case:
        """Draw until the oracle finds a case valid. The last resort is new data alone."""
        random = Random(self.info.id)
        for _ in range(_ATTEMPTS):
            try:
                case = self._varied(random).load()
            except (InputError, Violation):
                continue
            if self._is_inside(case):
                return case
        info = with_status(self.info, self.template.chain.steps)
        case = replace(self.template, info=info).load()
        return case if self._is_inside(case) else replace(self.template.load(), info=info)

    def _is_inside(self, case: Case) -> bool:
        is_in_target = not self.target or self.target.admits(case.model.graph, case.requirements)
        return is_in_target and self.claim.covers(case.requirements)

    def _varied(self, random: Random) -> PlannedCase:
        if isinstance(plan := self.template.plan, RandomGraph):
            links = _claimed(plan.links, self.claim, self.target)
            plan = replace(plan, links=links, shapes=_real_shapes(random), target=self.target)
            info = replace(self.info, tags=(FUZZED, *self.template.info.tags))
            return replace(self.template, info=info, plan=plan, seed=random.integer(0, 1 << 31))
        chain = self.template.chain
        steps = [_varied_step(step, random, is_first=n == 0) for n, step in enumerate(chain.steps)]
        if not steps[0].program and list(chain.outputs) == [PREVIOUS]:
            for _ in range(random.pick([0, 0, 1, 2])):
                record = OPERATORS[random.pick(_FOLLOWERS)]
                feeds = {record.input_operands[0].name: [PREVIOUS]}
                follower = replace(built_in_defaults(record.name), feeds=feeds)
                steps.append(_varied_step(follower, random, is_first=False))
        tags = [FUZZED, *steps[0].form.tags]
        if len(steps) > 1:
            tags.append("chain")
        rank = self.template.info.rank if isinstance(steps[0].shape, str) else len(steps[0].shape)
        info = with_status(replace(self.info, tags=tuple(tags), rank=rank), steps)
        return replace(self.template, info=info, plan=replace(chain, steps=steps))


def _claimed(links: Sequence[Link], claim: Claim, target: Target | None) -> list[Link]:
    def is_claimed(link: Link, row: TypeRow) -> bool:
        is_barred = target and target.key_against(link.record, row)
        return not is_barred and claim.covers(Requirements(row.since, LEVELS[0], row.needs))

    return [replace(link, rows=[r for r in link.rows if is_claimed(link, r)]) for link in links]


def _real_shapes(random: Random) -> list[Shape]:
    """One of each rank, with the sizes that networks have."""
    batch, height, width, channels = (random.pick(sizes) for sizes in _REAL_SIZES)
    return [
        (height * width, channels),
        (batch, height * random.integer(1, 4), channels),
        (batch, height, width, channels),
        (batch, 2, height, min(width, 8), min(channels, 32)),
    ]


def _varied_step(step: StepSettings, random: Random, *, is_first: bool) -> StepSettings:
    record, rank = step.record, 0
    first = next(iter(record.input_operands), None)
    if is_first and not (first and (first.sizes or first.is_shape)):
        rank = random.integer(0, 6)
        largest = (1, 70, 20, 9, 6, 4, 3)[rank]
        broadcast = random.pick(["none", "none", "crossed"]) if record.broadcasts else "none"
        shape = random.integers(1, largest, rank).tolist()
        if shape and step.row and step.row.is_mx:
            shape[-1] = BLOCK_SIZE * random.integer(1, 3)
        step = replace(step, shape=shape, broadcast=broadcast)
    sizes = {name: _varied_size(record, size, random) for name, size in step.sizes.items()}
    if step.row and step.row.is_mx and first and first.sizes:
        sizes[first.sizes[-1]] = BLOCK_SIZE * random.integer(1, 3)
    step = replace(step, sizes=sizes)
    if step.program:
        return step
    forms = [INPUT, *(some[0] for some in form_choices(record).values() if len(some) == 1)]
    step = replace(step, form=random.pick(forms))
    # Other operators are accurate only on the data that their specs choose for them.
    if (record.elementwise or record.moves_data) and not step.calibrated:
        step = replace(step, data=random.pick([step.data, *_DATA]))
    arguments: list[Argument] = [*record.attributes, *record.input_operands]
    varied = {each.name: _varied_argument(each, step, random, rank) for each in arguments}
    return step.with_arguments({name: value for name, value in varied.items() if value is not None})


def _varied_size(record: type[Operator], size: int | str, random: Random) -> int | str:
    if isinstance(size, str):
        return size
    if issubclass(record, Transform):
        return int(random.pick([1, 2, 4, 8]))
    return random.integer(1, min(size, 8) + 2)


def _varied_argument(argument: Argument, step: StepSettings, random: Random, rank: int) -> Any:
    """None leaves it as it is. `rank` is 0 where it is not known."""
    match argument.role:
        case role if role in _LISTS:
            return {"cycle": random.integers(*_LISTS[role], 12).tolist()}
        case Role.NAN_MODE:
            return random.pick(NAN_MODE.values)
        case Role.AXIS:
            return random.integer(0, rank - 1) if rank else random.pick(["first", "last"])
        case Role.PERMUTATION:
            return random.permutation(rank).tolist() if rank else "rotate_back"
        case Role.LOCAL_BOUND if issubclass(step.record, Transform):
            return False  # on some data, the pseudocode itself misses the local bound
        case Role.VARIANT | Role.LOCAL_BOUND | Role.PER_CHANNEL:
            return random.pick([False, True])
        case Role.ZERO_POINT | Role.OUTPUT_ZERO_POINT if step.arguments.get(argument.name):
            return random.integer(-128, 127)
    return None
