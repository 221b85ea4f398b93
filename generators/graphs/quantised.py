"""An operator as an int8 network has it: between RESCALEs, where it computes in int32."""

from collections.abc import Sequence
from dataclasses import replace

from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.assembly import step_name
from tosa_conformance.generators.graphs.builder import first_row
from tosa_conformance.generators.graphs.links import Link, type_in
from tosa_conformance.generators.graphs.operand_forms import DEPLOYED, Form
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.shapes import broadcast_from
from tosa_conformance.ops.base.arguments import TypeRow
from tosa_conformance.ops.base.roles import Role


def quantised_rows(link: Link) -> list[TypeRow]:
    """Only a sum of products subtracts zero points itself. Other operators take int32."""
    return link.rows_taking(DType.I8 if Role.WEIGHT in link.record.roles else DType.I32)


def with_quantised(
    steps: Sequence[StepSettings], step: StepSettings, shape: Shape, rescale: Link, random: Random
) -> list[StepSettings]:
    """The steps, then one whose operands and result are int8. `shape` is that of what feeds it."""
    assert step.row
    chain, record, feeds = list(steps), step.record, dict(step.feeds)
    names = [operand.name for operand in record.data_operands]
    for operand in () if Role.WEIGHT in record.roles else record.data_operands:
        widening = _rescale(rescale, DType.I8, DType.I32, step.feeds.get(operand.name, ()))
        if not widening.feeds:
            enters = not step.feeds and operand.name == names[0]
            widening = replace(
                widening,
                shape=broadcast_from(shape, operand.name, names, step.broadcast),
                form=Form(step.form.of(operand, enters=enters)),
            )
        feeds[operand.name] = [step_name(len(chain))]
        chain.append(widening)
    chain.append(replace(step, feeds=feeds))
    if type_in(step.row, record.output_operands[0]) is not DType.I32:
        return chain
    narrowing = _rescale(rescale, DType.I32, DType.I8, [step_name(len(chain) - 1)])
    is_per_channel = Role.BIAS in record.roles and random.pick([True, True, False])
    return [*chain, narrowing.with_arguments({"per_channel": is_per_channel})]


def _rescale(link: Link, source: DType, result: DType, keys: Sequence[str]) -> StepSettings:
    row, feeds = first_row(link.record, source, result), {link.fed.name: keys} if keys else {}
    return replace(link.base, row=row, feeds=feeds, form=DEPLOYED)
