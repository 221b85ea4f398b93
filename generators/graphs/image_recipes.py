"""Padding and resampling in the conventions of the frameworks that produce TOSA."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.graphs.known import Known, Recipe, Recipes
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import same_cropping, same_padding


class _Window(NamedTuple):
    """On one spatial axis."""

    size: int
    span: int  # of the dilated kernel
    stride: int


def _windows(known: Known) -> list[_Window]:
    roles, sizes = known.record.roles, known.shape[1:-1]
    if Role.KERNEL in roles:
        kernel = known.argument(Role.KERNEL)
    else:
        names = (known.record.input_operands[0].sizes or ())[1:-1]
        kernel = [known.sizes[name.replace("I", "K")] for name in names]
    dilation = known.argument(Role.DILATION) if Role.DILATION in roles else [1] * len(sizes)
    stride = known.argument(Role.STRIDE)
    if not len(kernel) == len(dilation) == len(stride) == len(sizes) or min(stride) < 1:
        raise InputError("named padding needs a kernel, stride and dilation for each spatial axis")
    axes = zip(sizes, kernel, dilation, stride, strict=True)
    return [_Window(size, (taps - 1) * gap + 1, step) for size, taps, gap, step in axes]


def _same(window: _Window) -> tuple[int, int]:
    return same_padding(*window)


def _centred(window: _Window, extra: int = 0) -> tuple[int, int]:
    """PyTorch's usual: half a kernel on each side, less what no window reaches."""
    half = (window.span - 1 + extra) // 2
    return half, max(0, half - (window.size + 2 * half - window.span) % window.stride)


def _fitted(window: _Window, before: int, after: int) -> tuple[int, int]:
    travel = before + window.size + after - window.span
    return before, after + (-travel if travel < 0 else -travel % window.stride)


def _padding(convention: Callable[[_Window], tuple[int, int]], known: Known) -> list[int]:
    """An earlier result cannot grow to fit the stride, so it gets more padding at its end."""
    amounts: list[int] = []
    for window in _windows(known):
        amounts += _fitted(window, *convention(window)) if known.source.read else convention(window)
    return amounts


def _cropping(known: Known) -> Iterator[int]:
    for window in _windows(known):
        yield from same_cropping(window.span, window.stride)


def _ratios(known: Known) -> list[tuple[int, int]]:
    scale = known.argument(Role.SCALE)
    if len(scale) != 4 or min(scale) < 1:
        return [(1, 1), (1, 1)]  # the operator's rules will say what is wrong
    return [(scale[0], scale[1]), (scale[2], scale[3])]


def _halved(amounts: list[int]) -> list[int]:
    if any(amount % 2 for amount in amounts):
        raise InputError("this offset is half a step of the scale; double both of its numbers")
    return [amount // 2 for amount in amounts]


def _fitting_border(known: Known) -> list[int]:
    """The largest borders, up to 0, at which the last sample lands."""
    offsets = known.argument(Role.OFFSET)
    if len(offsets) != 2:
        return [0, 0]
    axes = zip(known.shape[1:3], _ratios(known), offsets, strict=True)
    return [-(((size - 1) * up - offset) % down) for size, (up, down), offset in axes]


def _scaling_border(known: Known) -> list[int]:
    """The borders at which each size is multiplied by the scale, and rounded down."""
    axes = zip(known.shape[1:3], _ratios(known), known.argument(Role.OFFSET), strict=False)
    return [
        down * (max(1, size * up // down) - 1) - up * (size - 1) + offset
        for size, (up, down), offset in axes
    ]


IMAGE_RECIPES: dict[Role | None, Recipes] = {
    Role.KERNEL: {
        "whole": Recipe("The whole image, as in a global pool", lambda known: known.shape[1:-1])
    },
    Role.PADDING: {
        "same": Recipe("TensorFlow's SAME", partial(_padding, _same)),
        "centred": Recipe("Half a kernel on each side, as in PyTorch", partial(_padding, _centred)),
        "half": Recipe(
            "The same, rounded up for an even kernel", partial(_padding, partial(_centred, extra=1))
        ),
        "valid": Recipe("No padding", partial(_padding, lambda window: (0, 0))),
        "ceil": Recipe(
            "Padding at the end, for a last partial window",
            partial(_padding, lambda window: _fitted(window, 0, 0)),
        ),
    },
    Role.OUTPUT_PADDING: {
        "same": Recipe(
            "The output is the input times the stride", lambda known: list(_cropping(known))
        ),
        "valid": Recipe("No padding", lambda known: [0, 0, 0, 0]),
    },
    Role.OFFSET: {
        "corner": Recipe("The first sample lies on the first pixel", lambda known: [0, 0]),
        "half_pixel": Recipe(
            "Samples lie at the centres of pixels",
            lambda known: _halved([down - up for up, down in _ratios(known)]),
        ),
        "floor": Recipe(
            "The nearest pixel is found by rounding down",
            lambda known: _halved([-up for up, _ in _ratios(known)]),
        ),
    },
    Role.BORDER: {
        "fit": Recipe("The last sample lies inside the image", _fitting_border),
        "scaled": Recipe("The output is the input times the scale", _scaling_border),
    },
}
