"""What the cases of a target aim at: its limits, its lanes and its tiles.

An aim fixes only what matters to it. `drawing.py` chooses the rest, so that the case lies inside.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.requirements import LEVEL_8K
from tosa_conformance.generators.graphs.links import rank_of
from tosa_conformance.generators.graphs.operand_forms import Arrival, Form
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Operand
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.testcase.targets.limits import bounds_on
from tosa_conformance.testcase.targets.target import Target

_VECTORS = (1, 2, 3, 4)  # whole multiples of the lanes
_ROLES = {"max_stride": Role.STRIDE, "max_dilation": Role.DILATION, "max_padding": Role.PADDING}


@dataclass(frozen=True)
class Aim:
    key: str  # of the target file
    image: Shape | None = None  # batch, height, width and channels, folded to the input's rank
    axes: Mapping[int, int] = field(default_factory=dict)  # single sizes of the first input
    rank: int | None = None
    kernel: Sequence[int] | None = None
    sizes: Mapping[str, int] = field(default_factory=dict)
    arguments: Mapping[str, Any] = field(default_factory=dict)
    form: Form | None = None
    # The input grows until its graph's largest tensor has so many bytes; then by so many rows.
    largest: tuple[int, int] | None = None
    is_outside: bool = False  # it breaks that key, and no other
    is_smoke: bool = False
    draw: int = 0  # tells apart aims that are otherwise alike
    # The line of the target file whose edge it tests. It has no part in the seed.
    edge: str = field(default="", repr=False)


def spatial_axes(record: type[Operator]) -> int:
    """Along how many a window slides."""
    return len(record.input_operands[0].sizes or ()) - 2 if Role.STRIDE in record.roles else 0


def _output_channels(record: type[Operator]) -> str | None:
    """The size that the weights alone give, unless it only multiplies the input's channels."""
    weight = record.roles.get(Role.WEIGHT)
    name = (record.output_operands[0].sizes or ("",))[-1]
    return name if isinstance(weight, Operand) and name in (weight.sizes or ()) else None


def _paddings(record: type[Operator]) -> list[dict[str, str]]:
    roles = [role for role in (Role.PADDING, Role.OUTPUT_PADDING) if role in record.roles]
    return [{record.roles[role].name: name} for role in roles for name in ("same", "valid")]


def _largest_kernels(target: Target, record: type[Operator]) -> Iterator[list[int]]:
    """Under a limit on the area, each axis has its turn to be as long as it may."""
    count = spatial_axes(record)
    common, *own = target.tables_for(record)
    for tables in [[common, table] for table in own] or [[common]]:
        area = min(table.get("max_kernel_area", math.inf) for table in tables)
        sides = [bounds_on(count, table.get("max_kernel", [])) for table in tables]
        most = [min(area, *each) for each in zip(*sides, strict=True)]
        if math.inf in most[-2:]:
            continue
        for first in range(count):
            kernel = [1] * count
            for axis in [*range(first, count), *range(first)]:
                side = 2 if most[axis] == math.inf else min(most[axis], LEVEL_8K.max_kernel)
                kernel[axis] = int(min(side, area / math.prod(kernel)))
            yield kernel


def _each_moved(values: Sequence[int], step: int, least: int) -> Iterator[list[int]]:
    for axis in range(len(values)):
        if values[axis] + step >= least:
            yield [value + step * (at == axis) for at, value in enumerate(values)]


def _around(key: str, bound: Any, record: type[Operator], step: int) -> Iterator[Aim]:
    """At a limit on sizes for a step of 0, just inside for -1, and just outside for 1."""
    if key == "max_tensor_bytes":
        yield Aim(key, largest=(bound, step))
    elif key == "max_rank" and bound + step >= 0:
        yield Aim(key, rank=bound + step)
    elif key == "max_sizes":
        yield from (Aim(key, sizes={n: size + step}) for n, size in bound.items() if size + step)
    elif key in ("max_size", "max_batch", "max_channels") and bound + step:
        axes = {"max_size": (0, 1, -2, -1), "max_batch": (0,), "max_channels": (-1,)}[key]
        yield from (Aim(key, axes={axis: bound + step}) for axis in axes)
        if key != "max_batch" and (name := _output_channels(record)):
            yield Aim(key, sizes={name: bound + step})
    elif key in _ROLES:
        count, least = (2, 0) if key == "max_padding" else (1, 1)
        most = [
            2 if n == math.inf else int(n) for n in bounds_on(count * spatial_axes(record), bound)
        ]
        for values in _each_moved(most, step, least) if step else [most]:
            # A pool's padding is less than its kernel.
            kernel = [max(values) + 1] * spatial_axes(record) if key == "max_padding" else None
            yield Aim(key, kernel=kernel, arguments={record.roles[_ROLES[key]].name: values})
    elif key == "max_dilated_kernel":
        spans = [int(min(n, LEVEL_8K.max_kernel)) for n in bounds_on(spatial_axes(record), bound)]
        gaps = [max(1, span + step - 1) for span in spans]
        dilation = record.roles[Role.DILATION].name
        yield Aim(key, kernel=[2] * len(gaps), arguments={dilation: gaps})
        yield Aim(key, kernel=[1] * (len(gaps) - 1) + [max(1, spans[-1] + step)])


def _stated(target: Target, record: type[Operator]) -> list[tuple[str, Any]]:
    return [pair for table in target.tables_for(record) for pair in table.items()]


def _line(key: str, stated: Any) -> str:
    return f"{key} = {json.dumps(stated)}"


def at_limits(target: Target, record: type[Operator]) -> Iterator[Aim]:
    for key, stated in _stated(target, record):
        for aim in _around(key, stated, record, 0):
            edge = _line(key, aim.sizes if key == "max_sizes" else stated)
            has_fixed_rank = key == "max_rank" and rank_of(record.input_operands[0]) is not None
            yield replace(aim, is_smoke=True, edge="" if has_fixed_rank else edge)
        yield from _around(key, stated, record, -1)
        if key == "allowed":
            for name, values in stated.items():
                yield from (Aim(key, arguments={name: value}) for value in values)
        elif key == "scales":
            yield from (Aim(key, arguments=scaling(record, ratio)) for ratio in stated)
    for kernel in _largest_kernels(target, record) if spatial_axes(record) else ():
        lines = [
            [side if at == axis else 1 for at, side in enumerate(kernel)]
            for axis in range(len(kernel))
        ]
        for padding in _paddings(record):
            edge = f"a kernel of {kernel}"
            yield Aim("max_kernel", kernel=kernel, arguments=padding, is_smoke=True, edge=edge)
            for near in (*_each_moved(kernel, -1, 1), *lines):
                yield Aim("max_kernel", kernel=near, arguments=padding)
            yield from _corners(target, record, Aim("max_kernel", kernel=kernel, arguments=padding))


def _corners(target: Target, record: type[Operator], aim: Aim) -> Iterator[Aim]:
    """The largest kernel meets the other limits of its window, and a vector with a tail."""
    for key, stated in _stated(target, record):
        for other in _around(key, stated, record, 0) if key in _ROLES else ():
            yield replace(aim, arguments={**aim.arguments, **other.arguments})
    yield from (replace(aim, axes={-1: lanes + 1}) for lanes in target.lanes)


def scaling(record: type[Operator], ratio: float) -> dict[str, list[int]]:
    """Both numbers are even, so that an offset of half a pixel is whole."""
    up, down = float(ratio).as_integer_ratio()
    return {record.roles[Role.SCALE].name: [2 * up, 2 * down] * 2}


def outside_limits(target: Target, record: type[Operator]) -> Iterator[Aim]:
    aims: list[Aim] = []
    for key, stated in _stated(target, record):
        aims += _around(key, stated, record, 1)
        if key == "constant":
            aims += [Aim(key, form=_at_run_time(record, name)) for name in stated]
        elif key in ("allowed", "scales", "preceded_by", "followed_by", "conditions"):
            aims += [Aim(key, draw=number) for number in range(3)]
    for kernel in _largest_kernels(target, record) if spatial_axes(record) else ():
        for key, larger in product(("max_kernel", "max_kernel_area"), _each_moved(kernel, 1, 1)):
            aims += [Aim(key, kernel=larger)] if key in dict(_stated(target, record)) else []
    return (replace(aim, is_outside=True) for aim in aims)


def _at_run_time(record: type[Operator], name: str) -> Form:
    is_data = any(operand.name == name for operand in record.data_operands)
    own = Form(Arrival.INPUT if is_data else Arrival.DYNAMIC, name.lower())
    return Form(Arrival.DEPLOYED, others=(own,))


def around_lanes(target: Target, record: type[Operator]) -> Iterator[Aim]:
    name = _output_channels(record)
    for lanes, vectors, step in product(target.lanes, _VECTORS, (-1, 0, 1)):
        if count := lanes * vectors + step:
            is_smoke = vectors == 1 and step >= 0
            edge = _line("lanes", lanes) if step >= 0 else ""
            both = {name: count} if name else {}
            yield Aim("lanes", axes={-1: count}, sizes=both, is_smoke=is_smoke, edge=edge)
            if name:
                yield Aim("lanes", axes={-1: count})
                yield Aim("lanes", sizes={name: count})


def around_tiles(target: Target, record: type[Operator], dtype: DType) -> Iterator[Aim]:
    """`dtype` is that of the first input, whose size the images give."""
    for tile_bytes in target.tile_bytes:
        elements = max(1, tile_bytes // dtype.storage.itemsize)
        channels = math.gcd(elements, max(target.lanes, default=16))
        width = math.gcd(elements // channels, 1 << (elements // channels).bit_length() // 2)
        rows, odd = elements // (width * channels), channels + 3
        for height in filter(None, (rows - 1, rows, 2 * rows)):
            yield from _with_halos(
                target, record, Aim("tile_bytes", (1, height, width, channels)), 1
            )
        side = math.isqrt(elements // odd) | 1
        split = [
            (1, rows + 1, width, channels),
            (1, 2 * rows + 1, width, channels),
            (1, 3 * elements // (side * odd) + 2, side, odd),  # no boundary is at a row's end
            (1, 3, elements // (2 * odd) + 1, odd),  # too few rows to split between them
            (1, 3, 3, elements // 8 + 1),  # the channels must be split
            (2, rows // 2 + 1, width, channels),
        ]
        for number, image in enumerate(split):
            aim = Aim(
                "tile_bytes", image, is_smoke=number == 1, edge=_line("tile_bytes", tile_bytes)
            )
            yield from _with_halos(target, record, aim, 4 if number < 3 else 1)
        yield from (Aim("tile_bytes", (1, 1, 1, elements + step), rank=1) for step in (0, 1))
        yield from (Aim("tile_bytes", largest=(tile_bytes, step)) for step in (0, 1))
        if name := _output_channels(record):  # the weights are split
            yield Aim("tile_bytes", axes={-1: 4 * odd}, sizes={name: elements // (3 * odd) + 1})


def _with_halos(target: Target, record: type[Operator], aim: Aim, count: int) -> Iterator[Aim]:
    """Windows that reach across the edge of a tile: the first `count` of four kinds."""
    axes = spatial_axes(record)
    if not axes:
        yield aim
        return
    stride, (same, valid) = record.roles[Role.STRIDE].name, _paddings(record)
    most = target.most(record, "max_kernel", axes)
    usual, wide = ([int(min(side, each)) for each in most] for side in (3, 8))
    windows = [(usual, 1, same), (usual, 2, same), (wide, 1, same), (usual, 1, valid)]
    for number, (kernel, step, padding) in enumerate(windows[:count]):
        arguments = {stride: [step] * axes, **padding}
        yield replace(aim, kernel=kernel, arguments=arguments, is_smoke=aim.is_smoke and not number)
