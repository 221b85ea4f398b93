"""TFLite's quantised elementwise operators, its MEAN and its SOFTMAX."""

import math
from collections.abc import Iterator

from tosa_conformance.core.dtypes import DType
from tosa_conformance.formats.tflite.lowering import LiteUse
from tosa_conformance.formats.translation import need
from tosa_conformance.oracle.quantised.group import NARROW, SOFTMAX_STEPS, Group

# A sum's kernel shifts its operands left by one more bit than this, and can only scale down.
_MAX_SCALE_OF_SUM = {DType.I8: 2.0**19, DType.I16: 2.0**14}


def rescale(use: LiteUse) -> None:
    pair = use.dtype, use.result.dtype
    is_defined = pair[1] in NARROW or pair == (DType.I16, DType.I32)
    need(is_defined, f"RESCALE from {pair[0]} to {pair[1]}")
    multiplier = use.constant(1, DType.I32 if use.attribute("scale32") else DType.I16)
    scales = set((multiplier / 2.0 ** use.constant(2, DType.I8).astype(int)).tolist())
    need(len(scales) == 1, "a scale for each channel, apart from those of weights")
    need(0 not in scales, "a scale of 0")
    use.attribute("per_channel")
    use.attribute("rounding_mode")  # the rule of rounding allows for the difference
    requantise(use, use.tensor(), scales.pop(), use.scalar(3), use.scalar(4, use.result.dtype))


def requantise(use: LiteUse, source: int, scale: float, input_zp: int, output_zp: int) -> None:
    use.name = "QUANTIZE"
    use.scales.need_zero_point(source, input_zp)
    use.scales.need_zero_point(use.target(), output_zp)
    use.scales.need_ratio([source], use.target(), scale)
    use.emit_quantised([source])


def negate(use: LiteUse) -> None:
    """NEG has no quantised form, so exporters multiply."""
    need(not use.original.broken_rule, "an invalid NEGATE of this type")
    use.name, operands = "MUL", [use.tensor(), use.lowering.constant(use.dtype, -1)]
    use.scales.need_zero_point(operands[0], use.scalar(1))
    use.scales.need_zero_point(use.target(), use.scalar(2))
    use.scales.need_ratio(operands, use.target(), 1)
    use.emit_quantised(operands)


def _operands(use: LiteUse, group: Group) -> Iterator[int]:
    use.scales.need_zero_point(use.target(), group.zero_point)
    for term in group.terms:
        index = use.lowering.index(term.tensor)
        dtype = use.lowering.declared(index).dtype
        need(dtype is use.result.dtype, f"a quantised {use.op} from {dtype} to {use.result.dtype}")
        use.scales.need_zero_point(index, term.zero_point)
        yield index


def sum_of_two(use: LiteUse, group: Group) -> None:
    operands, use.name = list(_operands(use, group)), group.op
    for operand, term in zip(operands, group.terms, strict=True):
        scale = term.scale * group.scale
        need(scale < _MAX_SCALE_OF_SUM[use.result.dtype], f"so large a scale of {use.op}")
        use.scales.need_ratio([operand], use.target(), scale)
    use.emit_quantised(operands, pot_scale_int16=False)


def product(use: LiteUse, group: Group) -> None:
    operands, use.name = list(_operands(use, group)), "MUL"
    scale = math.prod(term.scale for term in group.terms) * group.scale
    use.scales.need_ratio(operands, use.target(), scale)
    use.emit_quantised(operands)


def mean(use: LiteUse, group: Group) -> None:
    (source,), use.name = _operands(use, group), "MEAN"
    count = math.prod(use.shape[axis] for axis in group.axes)
    use.scales.need_ratio([source], use.target(), group.terms[0].scale * group.scale * count)
    use.emit_quantised([source, use.ints(group.axes)], keep_dims=True)


def softmax(use: LiteUse, group: Group) -> None:
    (source,), use.name = _operands(use, group), "SOFTMAX"
    use.scales.need_ratio([source], None, group.terms[0].scale)
    use.scales.need_ratio([use.target()], None, 1 / SOFTMAX_STEPS)
    use.emit_quantised([source], beta=1.0)
