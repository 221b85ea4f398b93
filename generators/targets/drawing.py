"""Draws whatever an aim leaves open, until the graph is valid and lies inside the target."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.assembly import PREVIOUS, step_name
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.links import rank_of, type_in
from tosa_conformance.generators.graphs.operand_forms import DEPLOYED, INPUT
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.steps import Seeds
from tosa_conformance.generators.specs.defaults import calibrated_defaults
from tosa_conformance.generators.specs.groups import spell
from tosa_conformance.generators.specs.linked import built_in_links
from tosa_conformance.generators.targets.aims import Aim, scaling, spatial_axes
from tosa_conformance.generators.targets.changes import How, changes_for
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import TypeRow
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.oracle.analysis import Analysis, Violation
from tosa_conformance.testcase.features import byte_count, features_in
from tosa_conformance.testcase.targets.limits import CONDITIONS
from tosa_conformance.testcase.targets.target import Target

MAX_ELEMENTS = 1 << 24  # in a tensor of an added case
_MAX_TAPS = 1 << 27  # elements that its windows read, all told
_ATTEMPTS = 24
_EPILOGUES = ((), ("RESCALE",), ("RESCALE", "CLAMP"))
_SIDES, _CHANNELS = (3, 4, 5, 6, 7, 9), (2, 3, 4, 5, 8, 11)

# For a field of the settings, or a named entry of one, as `StepSettings.with_values` takes them.
Choices = dict[tuple[str, str], Any]


@dataclass(frozen=True)
class Proposal:
    """A chain as the choices that made it, which are also its name."""

    steps: Sequence[tuple[StepSettings, Choices]]
    shape: Shape  # of the first input

    @cached_property
    def chain(self) -> Chain:
        first, *others = (
            base.with_values((*key, value) for key, value in choices.items())
            for base, choices in self.steps
        )
        return Chain([first.with_input_shape(self.shape), *others])

    @cached_property
    def outline(self) -> Analysis | None:
        """None if it is not valid, or would take too long to compute."""
        named = [size for size in self.chain.subject.sizes.values() if isinstance(size, int)]
        if max(math.prod(self.shape), *named, 0) > MAX_ELEMENTS:
            return None
        try:
            checked = Analysis(self.chain.build(Seeds("", with_data=False))[0].graph).check()
        except (InputError, Violation):
            return None
        return checked if _is_affordable(checked) else None

    @property
    def largest(self) -> float:
        """In bytes."""
        uses = self.outline.uses if self.outline else ()
        return max(
            (byte_count(v) for op in uses for v in (*op.inputs, *op.outputs)), default=math.inf
        )

    @property
    def input_shape(self) -> Shape:
        """A window's stride may have made it larger than `shape`."""
        assert self.outline
        return next(op for op in self.outline.uses if op.inputs).inputs[0].shape

    def words(self) -> Iterator[str]:
        yield f"dtype={self.chain.row.name}"
        yield f"shape={spell(self.input_shape)}"
        for number, (step, (_, choices)) in enumerate(
            zip(self.chain.steps, self.steps, strict=True)
        ):
            prefix = f"{step_name(number)}." if number else ""
            if step.row and number:
                yield f"{prefix}op={step.record.name.lower()},{prefix}dtype={step.row.name}"
            for (key, name), value in choices.items():
                label = "new_shape" if name == "shape" else name.lower() or key
                yield f"{prefix}{label}={spell(value)}"


@dataclass(frozen=True)
class Proposer:
    target: Target
    record: type[Operator]
    row: TypeRow
    random: Random

    def fit(self, aim: Aim) -> Proposal | None:
        """None if the other limits, or the operator's rules, leave no such case."""
        fixed_rank = rank_of(self.record.input_operands[0])
        if aim.rank is not None and fixed_rank not in (None, aim.rank):
            return None
        if fixed_rank and self._capped(fixed_rank, "max_rank") < fixed_rank and not aim.is_outside:
            return None
        if aim.largest and aim.largest[0] > MAX_ELEMENTS:
            return None
        tables = self.target.own.get(self.record.name, [{}])
        if all("preceded_by" in table for table in tables) and not aim.is_outside:
            return None  # it is tested as a later step
        for _ in range(_ATTEMPTS):
            proposal = self._drawn(aim)
            # The later steps are calibrated on the first one's result, however large that is.
            if len(proposal.steps) > 1 and not replace(proposal, steps=proposal.steps[:1]).outline:
                continue
            if aim.key != CONDITIONS and self._broken(proposal) == {CONDITIONS}:
                proposal = self._meeting_conditions(proposal)
            if aim.largest and self._broken(proposal) == set():
                proposal = _grown(proposal, *aim.largest)
            if self._broken(proposal) == ({aim.key} if aim.is_outside else set()):
                return proposal
        return None

    def _meeting_conditions(self, proposal: Proposal) -> Proposal:
        """Chance would hardly make two zero points equal."""
        assert proposal.outline
        steps = [(base, dict(choices)) for base, choices in proposal.steps]
        for at, use in enumerate(features_in(proposal.outline.graph, constants=False)):
            for change in changes_for(self.target, use) or ():
                _, choices = steps[at + (change.how is How.SET_NEXT)]
                choices["arguments", change.name] = change.value
        return replace(proposal, steps=steps)

    def _broken(self, proposal: Proposal) -> set[str] | None:
        """The keys of the limits that it breaks, or None if it is no case inside the claim."""
        if not (proposal.outline and self.target.claim.covers(proposal.outline.requirements)):
            return None
        return {breach.key for _, breach in self.target.breaches(proposal.outline.graph)}

    def _drawn(self, aim: Aim) -> Proposal:
        listed = self._listed(self.record, aim)
        base, choices = self._step(self.record, self.row, listed)
        for role in (Role.STRIDE, Role.DILATION) if aim.key == "fit" else ():
            if (each := self.record.roles.get(role)) and each.name not in listed:
                most = self.target.most(self.record, f"max_{role.name.lower()}", self._axes)
                choices["arguments", each.name] = self._up_to(most, 3)
        choices["form", ""] = aim.form or self.random.pick([DEPLOYED, DEPLOYED, INPUT])
        kernel = aim.kernel or self._kernel(aim)
        if argument := self.record.roles.get(Role.KERNEL):
            kernel = (
                aim.kernel or aim.arguments.get(argument.name) or listed.get(argument.name, kernel)
            )
            choices["arguments", argument.name] = list(kernel)
        else:
            names = ("KD", "KH", "KW")[3 - len(kernel) :]
            choices |= {("sizes", name): side for name, side in zip(names, kernel, strict=True)}
        choices |= {("arguments", name): value for name, value in aim.arguments.items()}
        own = self.record.input_operands[0].sizes or ()
        choices |= {("sizes", name): size for name, size in aim.sizes.items() if name not in own}
        shape = self._shape(aim, kernel, choices)
        if axis := self.record.roles.get(Role.AXIS):
            chosen = choices.get(("arguments", axis.name))
            if isinstance(chosen, int) and chosen < 0:  # a target counts it from the end
                choices["arguments", axis.name] = chosen + len(shape)
        shape = tuple(map(aim.sizes.get, own, shape)) if own else shape
        return Proposal([(replace(base, feeds={}), choices), *self._followers(aim)], shape)

    @property
    def _axes(self) -> int:
        return spatial_axes(self.record)

    def _listed(self, record: type[Operator], aim: Aim) -> dict[str, Any]:
        """A value for each argument whose values a limit lists, unless the aim is to break it."""
        table = {**self.target.common, **self.random.pick(self.target.own.get(record.name, [{}]))}
        table = {key: each for key, each in table.items() if not aim.is_outside or key != aim.key}
        listed = {name: self.random.pick(each) for name, each in table.get("allowed", {}).items()}
        if "scales" in table and Role.SCALE in record.roles:
            listed |= scaling(record, self.random.pick(table["scales"]))
        return listed

    def _step(
        self, record: type[Operator], row: TypeRow, listed: Mapping[str, Any]
    ) -> tuple[StepSettings, Choices]:
        links = built_in_links().get(record.name)
        options = self.random.pick(links).options if links else ()
        choices = {(key, name): self.random.pick(values) for key, name, values in options}
        for key, value in choices.items():
            if key[0] == "sizes" and isinstance(value, int):
                choices[key] = self._capped(value, "max_channels", "max_size")
        choices |= {("arguments", name): value for name, value in listed.items()}
        return replace(calibrated_defaults(record.name), row=row), choices

    def _capped(self, size: int, *keys: str) -> int:
        return int(min(size, *(self.target.most(self.record, key)[0] for key in keys)))

    def _up_to(self, bounds: Sequence[float], usual: int) -> list[int]:
        return [self.random.integer(1, int(min(usual, most))) for most in bounds]

    def _kernel(self, aim: Aim) -> list[int]:
        most = self.target.most(self.record, "max_kernel", self._axes)
        kernel = self._up_to(most, 5 if aim.key == "fit" else 3)
        return (
            [int(min(3, each)) for each in most]
            if aim.key in ("max_stride", "max_dilation")
            else kernel
        )

    def _shape(self, aim: Aim, kernel: Sequence[int], choices: Choices) -> Shape:
        rank = rank_of(self.record.input_operands[0]) or aim.rank
        if rank is None:
            usual = self.random.pick([4, 4, 4, 3, 2, 1 if aim.key == "fit" else 4])
            rank = self._capped(usual, "max_rank")
        if aim.image:
            return _folded(aim.image, rank)
        is_thin = max([0, *aim.axes.values(), *aim.sizes.values(), *kernel]) > 256
        batch = self.random.pick([1, 1, 1, 2])
        sides = [self.random.pick((1, 2) if is_thin else _SIDES) for _ in range(rank - 2)]
        sides = [side if at >= len(sides) - 2 else min(side, 2) for at, side in enumerate(sides)]
        if kernel and Role.PADDING in self.record.roles:  # so that the window takes a few steps
            strides, gaps = (self._chosen(choices, role) for role in (Role.STRIDE, Role.DILATION))
            windows = zip(kernel, gaps, strides, sides, strict=True)
            sides = [
                (taps - 1) * gap + 1 + (side - 1) // 2 * step for taps, gap, step, side in windows
            ]
        channels = self._capped(self.random.pick((1, 2) if is_thin else _CHANNELS), "max_channels")
        shape = [batch if rank > 3 else batch + 1, *sides, channels][-rank:] if rank else []
        shape = [self._capped(size, "max_size") for size in shape]
        for axis, size in aim.axes.items():
            if -rank <= axis < rank:
                shape[axis] = size
        return tuple(shape)

    def _chosen(self, choices: Choices, role: Role) -> Sequence[int]:
        ones = [1] * self._axes
        has_it = role in self.record.roles
        return (
            list(choices.get(("arguments", self.record.roles[role].name), ones)) if has_it else ones
        )

    def _followers(self, aim: Aim) -> Iterator[tuple[StepSettings, Choices]]:
        """A wide sum may go on to be rescaled, as many devices give no other result."""
        dtype = self._result_of(self.record, self.row)
        is_wide_sum = dtype in (DType.I32, DType.I48) and Role.WEIGHT in self.record.roles
        options: list[Sequence[str]] = [*_EPILOGUES] if is_wide_sum else [()]
        for table in self.target.own.get(self.record.name, ()):
            options += [[op] for op in table.get("followed_by", ())]
        for record in map(OPERATORS.__getitem__, self.random.pick(options)):
            rows = [
                row
                for row in usable_rows(self.target, record)
                if type_in(row, record.input_operands[0]) is dtype
            ]
            if not rows:
                return
            narrowing = [row for row in rows if self._result_of(record, row) is self.row.first]
            row = self.random.pick(narrowing or rows)
            base, choices = self._step(record, row, self._listed(record, Aim(aim.key)))
            feeds = {record.input_operands[0].name: [PREVIOUS]}
            yield replace(base, feeds=feeds, form=DEPLOYED), choices
            dtype = self._result_of(record, row)

    @staticmethod
    def _result_of(record: type[Operator], row: TypeRow) -> DType:
        return type_in(row, record.output_operands[0])


def can_be_drawn(record: type[Operator]) -> bool:
    """Whether it computes a tensor from a tensor, as against shapes, state and control flow."""
    operands = record.input_operands[:1] + record.output_operands[:1]
    is_plain = len(operands) == 2 and not any(each.is_shape for each in operands)
    return is_plain and not (record.hands_on_tensors or record.untestable)


def usable_rows(target: Target, record: type[Operator]) -> list[TypeRow]:
    """Block-scaled rows are left out, since drawing does not keep to whole blocks."""
    rows = record.types if can_be_drawn(record) else ()
    return [row for row in rows if not row.is_mx and target.takes(record, row)]


def _folded(image: Shape, rank: int) -> Shape:
    """The same elements, with the channels still last."""
    batch, height, width, channels = image
    if rank >= 4:
        return (batch, *[1] * (rank - 4), height, width, channels)
    forms: Mapping[int, Shape] = {
        3: (batch, height * width, channels),
        2: (batch * height * width, channels),
        1: (math.prod(image),),
    }
    return forms.get(rank, ())


def _grown(proposal: Proposal, most_bytes: int, more_rows: int) -> Proposal:
    axis = 1 if len(proposal.shape) > 2 else 0

    def with_rows(rows: int) -> Proposal:
        shape = tuple(rows if at == axis else size for at, size in enumerate(proposal.shape))
        return replace(proposal, shape=shape)

    first = proposal.shape[axis] if proposal.shape else 1
    row_size = math.prod(proposal.shape) // first
    rows = range(first, most_bytes // row_size + 1)
    fitting = bisect_right(rows, float(most_bytes), key=lambda count: with_rows(count).largest)
    return with_rows(max(1, rows.start + fitting - 1 + more_rows))


def _is_affordable(outline: Analysis) -> bool:
    return all(
        max(value.size for value in (*op.inputs, *op.outputs)) <= MAX_ELEMENTS
        and math.prod(getattr(op, "kernel", ())) * max(op.inputs[0].size, op.outputs[0].size)
        <= _MAX_TAPS
        for op in outline.uses
        if op.inputs
    )
