"""Mistakes in RESCALE."""

from functools import partial
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.verifier.mutants.helpers import (
    LLVM,
    given,
    poured,
    reads,
    redo,
    rounded,
    saturated,
    single,
    unsigned,
    wrap,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant(
    "input_zp is zero-extended",
    "unsigned zero-point",
    given(input_unsigned=True),
    source=LLVM + "pull/138780",
)
def rescale_input_zero_point_signed(op: Rescale) -> Any:
    """An unsigned input's zero point is sign-extended."""
    return redo(op, centred=lambda: unsigned(op.input) - op.input_zp.scalar)


@mutant("output_zp is zero-extended", "unsigned zero-point", given(output_unsigned=True))
def rescale_output_zero_point_signed(op: Rescale) -> Any:
    """An unsigned output's zero point is sign-extended."""
    return redo(op, output_offset=lambda: op.output_zp.scalar)


@mutant("zero_extend", "unsigned")
def rescale_ignores_input_unsigned(op: Rescale) -> Any:
    """The input is always signed."""
    return redo(op, input_unsigned=False)


@mutant("apply_clip_u", "unsigned")
def rescale_clips_unsigned_as_signed(op: Rescale) -> Any:
    """The signed limits apply to every output."""
    return redo(op, saturate=partial(saturated, op.output.dtype))


@mutant("results saturate", "unsigned", given(output_unsigned=True))
def rescale_unsigned_clip_of_negative(op: Rescale) -> Any:
    """A negative result is compared as unsigned, and saturates upward."""
    return redo(op, saturate=lambda value: op.saturate(value & 0xFFFF_FFFF))


@mutant("apply_clip_s", "overflow")
def rescale_wraps(op: Rescale) -> Any:
    """The result is not clipped."""
    return redo(op, saturate=np.asarray)


@mutant("the zero point is added before the clip", "zero-point", given(output_unsigned=False))
def rescale_clips_before_zero_point(op: Rescale) -> Any:
    """The scaled value saturates first."""
    return op.saturate(op.saturate(op.scaled()) + op.output_offset())


@mutant("the value has 48 bits", "zero-point", given(input_unsigned=False))
def rescale_centres_in_input_type(op: Rescale) -> Any:
    """The zero point is subtracted in the input's type."""
    return redo(op, centred=lambda: wrap(op.centred(), op.dtype.bits))


@mutant("the rounding term", "rounding-tie")
def rescale_truncates(op: Rescale) -> Any:
    """Nothing is added before the shift."""
    return redo(op, rounding=lambda value, shift: 0)


@mutant("the rounding term", "rounding-tie")
def rescale_rounds_half_away(op: Rescale) -> Any:
    """Negative ties go down, as in gemmlowp."""
    return redo(op, rounding=lambda value, shift: op.rounding(value, shift) - (value < 0))


@mutant("DOUBLE_ROUND", "rounding-tie")
def rescale_never_double_rounds(op: Rescale) -> Any:
    """The mode is ignored."""
    return redo(op, rounding_mode="SINGLE_ROUND")


@mutant("SINGLE_ROUND", "rounding-tie", given(scale32=True))
def rescale_always_double_rounds(op: Rescale) -> Any:
    """The mode is ignored."""
    return redo(op, rounding_mode="DOUBLE_ROUND")


@mutant(
    "double rounding needs a shift above 31", "rounding-tie", given(rounding_mode="DOUBLE_ROUND")
)
def rescale_double_rounds_at_31(op: Rescale) -> Any:
    """The test of the shift is off by one."""
    return redo(
        op,
        rounding=lambda value, shift: (
            op.rounding(value, shift) + (shift == 31) * np.where(value >= 0, 1 << 30, -(1 << 30))
        ),
    )


@mutant("apply_scale_32", "rounding-tie")
def rescale_double_round_ignores_sign(op: Rescale) -> Any:
    """The second rounding term is always added."""
    return redo(op, rounding=lambda value, shift: op.rounding(abs(value), shift))


@mutant("apply_scale_32", "zero-point")
def rescale_double_round_sign_of_input(op: Rescale) -> Any:
    """The second rounding term takes the sign from before the zero point."""
    return redo(op, rounding=lambda value, shift: op.rounding(op.x, shift))


@mutant("the rounding term has 64 bits", "overflow")
def rescale_rounding_term_in_32_bits(op: Rescale) -> Any:
    """The term is made with a 32-bit shift."""
    return redo(op, rounding=lambda value, shift: wrap(op.rounding(value, shift), 32))


@mutant("SINGLE_ROUND is exact", "rounding-tie", given(rounding_mode="SINGLE_ROUND"))
def rescale_in_fp32(op: Rescale) -> Any:
    """The scale is applied in fp32."""
    scale = single(op.for_each_element(op.multiplier) / 2.0 ** op.for_each_element(op.shift))
    return redo(
        op,
        scaled=lambda: np.floor((single(op.centred()) * scale).astype(np.float64) + 0.5).astype(
            np.int64
        ),
    )


@mutant("the multiplier has 32 bits", "", given(scale32=True))
def rescale_multiplier_in_16_bits(op: Rescale) -> Any:
    """Only the upper half of the multiplier is kept."""
    return redo(op, multiplier=op.multiplier.values >> 16 << 16)


@mutant("the bound of INEXACT_ROUND", "", given(rounding_mode="INEXACT_ROUND"))
def rescale_inexact_in_bf16(op: Rescale) -> Any:
    """The multiplier keeps eight bits."""
    return redo(op, multiplier=rounded(DType.BF16, op.multiplier.values).astype(np.int64))


@mutant("the value has 48 bits", "overflow", reads("i48"))
def rescale_int48_in_32_bits(op: Rescale) -> Any:
    """The input is narrowed first."""
    return redo(op, input=wrap(op.x, 32))


@mutant("per_channel", "per-channel")
def rescale_first_multiplier_only(op: Rescale) -> Any:
    """Every channel gets the first scale."""
    return redo(op, per_channel=False)


@mutant("per_channel", "per-channel")
def rescale_first_shift_only(op: Rescale) -> Any:
    """Multipliers are per channel, and the shift is not."""
    return redo(op, shift=op.shift.scalar)


@mutant("the channel is the last axis", "per-channel", given(per_channel=True))
def rescale_channels_first(op: Rescale) -> Any:
    """Channels are taken to be the slowest axis."""
    return redo(
        op, for_each_element=lambda each: poured(op, each.values.repeat(op.input.size // each.size))
    )


@mutant("the shift is from 2", "", given(scale32=True))
def rescale_small_shift_raised(op: Rescale) -> Any:
    """A high-half multiply takes 31 bits of the shift for granted."""
    return redo(op, shift=np.maximum(op.shift.values, 31))


@mutant("zero points and saturation", "identity")
def rescale_unit_scale_dropped(op: Rescale) -> Any:
    """A scale of one between equal types is deleted, whatever the zero points."""
    is_one = (op.multiplier.values == 1 << op.shift.values).all()
    return op.x if is_one and op.dtype is op.output.dtype else None
