"""What each setting applies to. One that would have no effect must not stand in a case's name."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data import DATA
from tosa_conformance.generators.data.recipe import Slot, is_recipe
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.operand_forms import DEPLOYED, INPUT, Arrival
from tosa_conformance.generators.graphs.programs import PROGRAMS
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.steps import Step, contents_of
from tosa_conformance.generators.specs.axes import Axis, Setting
from tosa_conformance.generators.specs.reader import Group
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Operand
from tosa_conformance.ops.base.window import Windowed
from tosa_conformance.oracle.analysis import Violation

Reasons = Iterator[str]
_IN_PROGRAMS = (Setting.ROW, Setting.PROGRAM, Setting.PARAMETER, Setting.RUNS, Setting.FORM)
_FOR_TENSORS = (Setting.RANK, Setting.SHAPE, Setting.DATA)


def why_not(step: StepSettings, axis: Axis) -> str | None:
    """Why an axis's value, which `step` holds, does not apply to that step. None if it does."""
    if axis.setting is Setting.VARIANT:
        return None
    subject = f"`{axis.label}` does not apply to {step.record.name} here"
    check = _in_program if step.program else _CHECKS.get(axis.setting)
    reason = next(check(step, axis), None) if check else None
    return f"{subject}: {reason}" if reason else next(_recipes(step, axis), None)


def why_not_in_group(group: Group, chain: Chain) -> Iterator[tuple[str, str]]:
    """The same for the keys of a group that are no axes, each with its key."""
    first, program = chain.steps[0], chain.subject.program
    if group.also and not group.rule:
        yield "also", "`also` does not apply without `expect_error`"
    if group.later_shapes and (program or any(_free_shape(first))):
        yield "later_shapes", f"`later_shapes` does not apply to {first.record.name}"
    for key in ("before", "after", "outputs", "as", "from") if program else ():
        if key in group.steps[group.subject_index][1]:
            yield key, f"`{key}` does not apply to the program {program!r}"


def grown_sizes(first: StepSettings, axes: Sequence[Axis]) -> Iterator[tuple[Axis, int]]:
    """The axes of a first step whose sizes are rounded up to fit a window, and to what."""
    if first.program or not first.row or not issubclass(first.record, Windowed):
        return
    names = (first.record.input_operands[0].sizes or ())[1:-1]
    if given := [a for a in axes if a.name in names and isinstance(first.sizes[a.name], int)]:
        with suppress(InputError, Violation):  # building the case reports these
            step = Step(GraphBuilder(), first, first.row, {})
            step.settle()
            sizes = step.known.sizes
            yield from ((a, sizes[a.name]) for a in given if sizes[a.name] != first.sizes[a.name])


def _drawn(step: StepSettings) -> list[Operand]:
    """The inputs that no earlier result feeds, or feeds only in part."""
    return [
        operand
        for operand in step.record.input_operands
        if len(step.feeds.get(operand.name, ())) < (step.count if operand.is_list else 1)
    ]


def _free_shape(step: StepSettings) -> Reasons:
    free = [each for each in step.record.data_operands if not each.sizes]
    if not free:
        sizes = [name for each in step.record.data_operands for name in each.sizes or ()]
        names = ", ".join(dict.fromkeys(sizes))
        yield (
            f"its operands have a fixed rank; give `sizes` ({names})"
            if sizes
            else "it has no tensor"
        )
    elif any(each.name in step.feeds for each in free):
        yield "an earlier result gives it its shape"


def _shape(step: StepSettings, axis: Axis) -> Reasons:
    yield from _free_shape(step)


def _rank(step: StepSettings, axis: Axis) -> Reasons:
    operands = step.record.input_operands
    # The rank is also the length that a pattern for a shape_t is repeated to.
    repeats = operands[0].is_shape and type(step.arguments.get(operands[0].name)) is dict
    is_true_anyway = len(operands[0].sizes or ()) == step.rank > 0
    if not (repeats or is_true_anyway):
        yield from _free_shape(step)
    yield from _rank_of_listed_shape(step)


def _rank_of_listed_shape(step: StepSettings) -> Reasons:
    if not isinstance(step.shape, str) and len(step.shape) != step.rank:
        yield f"the shape {list(step.shape)} has rank {len(step.shape)}"


def _count(step: StepSettings, axis: Axis) -> Reasons:
    lists = [each for each in step.record.input_operands if each.is_list]
    if not lists:
        yield "it has no list of operands"
    elif len(step.feeds.get(lists[0].name, ())) > step.count:
        yield "more earlier results feed its list"


def _broadcast(step: StepSettings, axis: Axis) -> Reasons:
    named = step.broadcast.partition("_")[0]
    if step.broadcast != "none" and not step.record.broadcasts:
        yield "it does not broadcast"
    elif named in step.feeds:
        yield f"{named} is an earlier result"


def _form(step: StepSettings, axis: Axis) -> Reasons:
    if step.form not in (INPUT, DEPLOYED) and not any(map(step.form.concerns, _drawn(step))):
        yield f"no operand that it draws can be {step.form.name}"


def _filled_by(step: StepSettings, axis: Axis) -> list[Operand]:
    """The operands whose contents a `data` or an `operands` axis decides."""
    drawn = [each for each in _drawn(step) if not each.is_shape]
    if axis.setting is Setting.DATA:
        return [each for each in drawn if each.is_data and contents_of(each, step) == step.data]
    named = [each for each in drawn if each.name == axis.name]
    return [each for each in named if contents_of(each, step) == step.arguments[each.name]]


def _data(step: StepSettings, axis: Axis) -> Reasons:
    if not _filled_by(step, axis):
        yield "it has no data operand that is not an earlier result or set by `operands`"


def _argument(step: StepSettings, axis: Axis) -> Reasons:
    if isinstance(axis.argument, Operand):
        if axis.argument not in _drawn(step):
            yield "it is an earlier result"
        elif not axis.argument.is_shape and not _filled_by(step, axis):
            yield f"the data set {step.data} fills it"


def _size(step: StepSettings, axis: Axis) -> Reasons:
    for operand in step.record.input_operands:
        if operand.name in step.feeds and axis.name in (operand.sizes or ()):
            yield f"{operand.name} is an earlier result, which has that size already"


def _to(step: StepSettings, axis: Axis) -> Reasons:
    if step.row:
        yield "`dtype` gives its types"


def _parameter(step: StepSettings, axis: Axis) -> Reasons:
    yield "only a `program` has parameters"


def _in_program(step: StepSettings, axis: Axis) -> Reasons:
    program, setting = PROGRAMS[step.program or ""], axis.setting
    takes_form = program.has_operands and not step.form.operand
    if (
        setting not in (_IN_PROGRAMS + _FOR_TENSORS if program.has_tensors else _IN_PROGRAMS)
        or (setting is Setting.PARAMETER and axis.name not in program.parameters)
        or (setting is Setting.FORM and not takes_form and step.form.arrival not in _CONSTANTS)
    ):
        yield f"the program {step.program!r} does not read it"
    elif setting is Setting.RANK:
        yield from _rank_of_listed_shape(step)


def _recipes(step: StepSettings, axis: Axis) -> Reasons:
    """Where the type follows from an earlier result, the recipe is checked when it is drawn."""
    contents = step.data if axis.setting is Setting.DATA else step.arguments.get(axis.name)
    fills = axis.setting is Setting.DATA or isinstance(axis.argument, Operand)
    if not (fills and step.row and is_recipe(contents)):
        return
    slots = [Slot(Operator, None, step.row.first)]
    if not step.program:
        slots = [
            Slot(step.record, operand, step.row.types[operand.dtype or ""])
            for operand in _filled_by(step, axis)
            if operand.dtype in step.row.types
        ]
    yield from filter(None, map(DATA[str(contents)].why_not, slots))


_CONSTANTS = (Arrival.CONST, Arrival.SPLAT)
_CHECKS: dict[Setting, Callable[[StepSettings, Axis], Reasons]] = {
    Setting.RANK: _rank,
    Setting.SHAPE: _shape,
    Setting.COUNT: _count,
    Setting.BROADCAST: _broadcast,
    Setting.FORM: _form,
    Setting.DATA: _data,
    Setting.ARGUMENT: _argument,
    Setting.SIZE: _size,
    Setting.PARAMETER: _parameter,
    Setting.TO: _to,
}
