"""The small changes that bring one use of an operator inside a target, and a chain with them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Any, NamedTuple

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.requirements import LEVELS, VERSIONS, Requirements, needs_from
from tosa_conformance.generators.graphs.assembly import PREVIOUS, SUBJECT, step_name
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.links import type_in
from tosa_conformance.generators.graphs.operand_forms import DEPLOYED, Arrival, Form
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.specs.defaults import calibrated_defaults
from tosa_conformance.generators.specs.groups import spell
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import Attribute, Kind, NotKnownYet, TypeRow
from tosa_conformance.ops.base.operator import Argument
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.testcase.features import Features
from tosa_conformance.testcase.targets.conditions import NEXT, Measured, arguments_of, names_in
from tosa_conformance.testcase.targets.limits import CONDITIONS, LIMITS
from tosa_conformance.testcase.targets.target import Breach, Target

ZERO_POINTS = (Role.ZERO_POINT, Role.OUTPUT_ZERO_POINT)
# Arguments that leave a graph's shapes and paths as they are.
_INCIDENTAL = (
    *ZERO_POINTS,
    Role.ROUNDING_MODE,
    Role.PER_CHANNEL,
    Role.NAN_MODE,
    Role.VARIANT,
    Role.LOCAL_BOUND,
)
_FOR_EACH_AXIS = {Role.START: 1, Role.EXTENT: 1, Role.MULTIPLES: 1, Role.AXIS_PADDING: 2}


class How(Enum):
    SET = auto()  # an argument to a value
    SET_NEXT = auto()  # the same, for the reader of the result
    MAKE_CONSTANT = auto()
    APPEND = auto()  # an operator, in the row of that name
    LOWER_RANK = auto()  # by so many leading axes


class Change(NamedTuple):
    how: How
    name: str
    value: Any = None
    role: Role | None = None

    def word(self) -> str:
        """As it stands in an id."""
        if self.how is How.MAKE_CONSTANT:
            return f"const={self.name.lower()}"
        if self.how is How.APPEND:
            return f"then={self.name.lower()}_{self.value}"
        return f"{self.name.lower()}={spell(self.value)}"


def changes_for(target: Target, use: Features) -> list[Change] | None:
    """None if it takes more than such changes. Others may be needed after these."""
    for breaches in sorted(target.shortfalls(type(use.op), use), key=len):
        mends = [list(_mending(target, use, breach)) for breach in breaches]
        if all(mends):
            changes = [*_into_claim(target, use), *(each for some in mends for each in some)]
            return list({change[:2]: change for change in changes}.values())
    return None


def _is_claimed(target: Target, argument: Argument, value: Any) -> bool:
    enumeration = argument.enumeration if isinstance(argument, Attribute) else None
    need = enumeration and enumeration.needs.get(str(value).upper())
    return not need or target.claim.covers(Requirements(VERSIONS[0], LEVELS[0], needs_from(need)))


def _into_claim(target: Target, use: Features) -> Iterator[Change]:
    for each in use.op.attributes:
        if each.enumeration and not _is_claimed(target, each, getattr(use.op, each.name)):
            yield Change(How.SET, each.name, each.enumeration.values[0].lower(), each.role)


def _mending(target: Target, use: Features, breach: Breach) -> Sequence[Change]:
    """Empty if nothing mends the breach."""
    try:
        if breach.key == "allowed":
            return _into_lists(target, use, breach.stated)
        if breach.key == CONDITIONS:
            return _meeting(target, use, breach.stated)
    except (NotKnownYet, ValueError, LookupError):
        return []
    if breach.key == "constant":
        pairs = zip(use.operands, use.writers, strict=True)
        late = [
            (o, w) for (o, value, _), w in pairs if o.name in breach.stated and value.known is None
        ]
        are_inputs = all(operand.is_data and not writer for operand, writer in late)
        return [Change(How.MAKE_CONSTANT, operand.name) for operand, _ in late if are_inputs]
    if breach.key == "followed_by" and use.readers_of(use.node.outputs[0]) == [None]:
        rows = ((op, row) for op in breach.stated for row in rows_after(target, use.op, op))
        return [Change(How.APPEND, op, row.name) for op, row in rows][:1]
    if breach.key == "max_rank" and use.subject:
        count = use.rank - breach.stated
        has_units = count > 0 and use.subject.shape[:count] == (1,) * count
        return [Change(How.LOWER_RANK, "rank", breach.stated)] * has_units
    return []


def rows_after(target: Target, use: Operator, follower: str) -> list[TypeRow]:
    """Those that take the use's result. The first go back to the type of its input."""
    record = OPERATORS[follower]
    rows = [
        row
        for row in (record.types if record.input_operands and record.output_operands else ())
        if not record.hands_on_tensors and target.takes(record, row)
        if type_in(row, record.input_operands[0]) is use.outputs[0].dtype
    ]
    own = use.inputs[0].dtype
    return sorted(rows, key=lambda row: type_in(row, record.output_operands[0]) is not own)


def _into_lists(target: Target, use: Features, allowed: dict[str, list[Any]]) -> list[Change]:
    changes, arguments = [], arguments_of(type(use.op))
    for name, choices in allowed.items():
        if LIMITS["allowed"].excess(use, {name: choices}):
            argument, now = arguments[name], Measured(use).named(name)
            usable = [each for each in choices if _is_claimed(target, argument, each)]
            if not usable or argument.role not in _INCIDENTAL:
                return []
            if argument.role in ZERO_POINTS:
                usable.sort(key=lambda each: abs(each - now.item()))
            changes.append(Change(How.SET, name, usable[0], argument.role))
    return changes


def _meeting(target: Target, use: Features, condition: str) -> list[Change]:
    """One argument takes a value that the condition itself has. Other zero points stay put."""
    measured, free = Measured(use), dict(_free_arguments(use, condition))
    values = list(dict.fromkeys([*measured.values_in(condition), 0, 1]))
    # The output's zero point gives way before the input's, which belongs to an earlier result.
    for name in sorted(free, key=lambda name: free[name].role is Role.ZERO_POINT):
        for value in _as_values_of(free[name], values):
            if _is_claimed(target, free[name], value) and Measured(use, {name: value}).meets(
                condition
            ):
                others = (each for each in free if each != name and free[each].role in ZERO_POINTS)
                settled = {each: int(measured.named(each).item()) for each in others}
                return [_setting(key, v, free[key]) for key, v in (settled | {name: value}).items()]
    return []


def _free_arguments(use: Features, condition: str) -> Iterator[tuple[str, Argument]]:
    for name in names_in(condition):
        op = use.reader.op if name.startswith(NEXT) else use.op
        argument = arguments_of(type(op)).get(name.removeprefix(NEXT))
        if argument and argument.role in _INCIDENTAL:
            yield name, argument


def _as_values_of(argument: Argument, values: Sequence[Any]) -> list[Any]:
    if isinstance(argument, Attribute) and argument.enumeration:
        return [each.lower() for each in argument.enumeration.values]
    if isinstance(argument, Attribute) and argument.kind is Kind.BOOL:
        return [False, True]
    return [int(each) for each in values if type(each) in (int, float) and each % 1 == 0]


def _setting(name: str, value: Any, argument: Argument) -> Change:
    how = How.SET_NEXT if name.startswith(NEXT) else How.SET
    return Change(how, name.removeprefix(NEXT), value, argument.role)


def changed(chain: Chain, at: int, change: Change) -> Chain:
    """With a change to the step at an index. Raises InputError if the chain does not allow it."""
    steps, step = list(chain.steps), chain.steps[at]
    if change.how is How.APPEND:
        return _appended(chain, at, OPERATORS[change.name], change.value)
    if change.how is How.LOWER_RANK:
        return _with_rank(chain, change.value)
    if change.how is How.MAKE_CONSTANT:
        others = Form(Arrival.CONST, change.name.lower()), *step.form.others
        steps[at] = replace(step, form=replace(step.form, others=others))
    else:
        steps[at] = step.with_arguments({change.name: change.value})
    return replace(chain, steps=steps)


def _appended(chain: Chain, at: int, record: type[Operator], row_name: str) -> Chain:
    """The new step's result is given out in place of the one that it reads."""
    row = next(each for each in record.types if each.name == row_name)
    feeds = {record.input_operands[0].name: [step_name(at)]}
    step = replace(calibrated_defaults(record.name), row=row, feeds=feeds, form=DEPLOYED)
    if Role.PER_CHANNEL in record.roles and Role.BIAS in chain.steps[at].record.roles:
        step = step.with_arguments({record.roles[Role.PER_CHANNEL].name: True})  # as deployed
    count = len(chain.steps)
    indices = {each.name: index for index, each in enumerate(chain.steps) if each.name}
    indices |= {step_name(index): index for index in range(count)}
    indices |= {PREVIOUS: count - 1, SUBJECT: chain.subject_index}
    outputs = [
        step_name(count if indices[key] == at else indices[key]) if key in indices else key
        for key in chain.outputs
    ]
    return replace(chain, steps=[*chain.steps, step], outputs=outputs)


def _with_rank(chain: Chain, rank: int) -> Chain:
    shape = chain.steps[0].base_shape
    count = len(shape) - rank
    if count <= 0:  # an earlier step has asked for the same
        return chain
    if shape[:count] != (1,) * count:
        raise InputError("its input has no leading axes of size 1")
    first, *others = (_without_axes(step, count) for step in chain.steps)
    return replace(chain, steps=[replace(first, shape=shape[count:], rank=rank), *others])


def _without_axes(step: StepSettings, count: int) -> StepSettings:
    """A recipe's name needs no change, as it follows the shape."""
    arguments: dict[str, Any] = {}
    for role, argument in step.record.roles.items():
        value = step.arguments.get(argument.name)
        if role is Role.AXIS and isinstance(value, int):
            arguments[argument.name] = value - count
        elif role is Role.PERMUTATION and isinstance(value, list | tuple):
            arguments[argument.name] = [axis - count for axis in value if axis >= count]
        elif role in _FOR_EACH_AXIS and isinstance(value, list | tuple):
            arguments[argument.name] = value[count * _FOR_EACH_AXIS[role] :]
    return step.with_arguments(arguments)
