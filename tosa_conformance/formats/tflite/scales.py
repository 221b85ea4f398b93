"""Finds a scale and a zero point for each quantised tensor.

TOSA gives them to an operator, and only as a ratio. TFLite gives them to a tensor, for its writer
and all its readers. So each operator states what it needs, and they are settled together.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.formats.tflite.file import FileTensor
from tosa_conformance.oracle.quantised.group import NARROW

_AGREEMENT = 2.0**-22  # of two ratios that were one before their scales were rounded to float32
_FLOAT32 = np.finfo(np.float32)


class Conflict(Unsupported):
    def __init__(self, what: str) -> None:
        super().__init__(f"the translation cannot express {what}")


@dataclass(frozen=True)
class _Ratio:
    """The product of the scales above, over that of those below. Free ones are chosen in order."""

    powers: Sequence[tuple[int, int]]  # each tensor, with 1 if it is above and -1 if below
    value: Array


class Scales:
    def __init__(self, tensors: Sequence[FileTensor]) -> None:
        self._tensors = tensors
        self._leaders: dict[int, int] = {}
        self._zero_points: list[tuple[int, int]] = []
        self._ratios: list[_Ratio] = []
        self._layers: list[_Ratio] = []  # their weights can make up for any other scales

    def share(self, first: int, *others: int) -> None:
        """These hold the same kind of number, as on both sides of a layout operator."""
        for other in others:
            if self._leader(other) != self._leader(first):
                self._leaders[self._leader(other)] = self._leader(first)

    def need_zero_point(self, tensor: int, zero_point: int) -> None:
        self._zero_points.append((tensor, zero_point))

    def need_ratio(self, above: Iterable[int], below: int | None, value: Any) -> None:
        powers = [*((each, 1) for each in above), *([] if below is None else [(below, -1)])]
        self._ratios.append(_Ratio(powers, np.asarray(value, np.float64)))

    def need_plain(self, tensor: int) -> None:
        """Its integers stand for themselves."""
        self.need_ratio([tensor], None, 1)
        self.need_zero_point(tensor, 0)

    def need_layer(self, image: int, weights: int, bias: int | None, out: int, scale: Any) -> None:
        self._layers.append(_Ratio([(image, 1), (out, -1), (weights, 1)], np.asarray(scale)))
        if bias is not None:
            self._layers.append(_Ratio([(image, 1), (weights, 1), (bias, -1)], np.ones(())))

    def settle(self) -> None:
        """Give each tensor its own. Raises Conflict if there are none that suit every operator."""
        zero_points: dict[int, int] = {}
        for index, zero_point in self._zero_points:
            if zero_points.setdefault(self._leader(index), zero_point) != zero_point:
                raise Conflict("one tensor with two zero points")
        scales = self._solved()
        sizes = Counter(map(self._leader, range(len(self._tensors))))
        for index, tensor in enumerate(self._tensors):
            leader = self._leader(index)
            if leader in scales or tensor.declared.dtype in NARROW:
                tensor.scale = scales.get(leader, np.ones(()))
                tensor.zero_point = zero_points.get(leader, 0)
                if tensor.scale.ndim and (tensor.channel_axis is None or sizes[leader] > 1):
                    raise Conflict("a scale for each channel of weights that are computed")

    def _leader(self, tensor: int) -> int:
        while tensor in self._leaders:
            tensor = self._leaders[tensor]
        return tensor

    def _solved(self) -> dict[int, Array]:
        scales: dict[int, Array] = {}
        ratios = [(self._powers(each), each.value) for each in (*self._ratios, *self._layers)]
        uses = defaultdict(list)
        for powers, value in ratios:
            for tensor in powers:
                uses[tensor].append((powers, value))

        def follow(waiting: list[tuple[dict[int, int], Array]]) -> None:
            while waiting:
                powers, value = waiting.pop()
                if len(unknown := powers.keys() - scales.keys()) == 1:
                    (tensor,) = unknown
                    root = (value / _product(powers, scales)) ** (1 / powers[tensor])
                    scales[tensor] = _in_float32(root)
                    waiting += uses[tensor]

        follow(ratios[::-1])
        for powers, value in ratios:
            for tensor in (each for each in powers if each not in scales):
                # A power of two rounds nothing. 1 throughout would hide a scale that is ignored.
                scales[tensor] = np.array(2.0 ** -(1 + len(scales) % 5))
                follow(uses[tensor][::-1])
            if not np.allclose(_product(powers, scales), value, rtol=_AGREEMENT, atol=0):
                raise Conflict("one tensor with two scales")
        return scales

    def _powers(self, ratio: _Ratio) -> dict[int, int]:
        powers: Counter[int] = Counter()
        for tensor, power in ratio.powers:
            powers[self._leader(tensor)] += power
        return {tensor: power for tensor, power in powers.items() if power}


def _product(powers: dict[int, int], scales: dict[int, Array]) -> Any:
    """Of those that are known."""
    product: Any = 1.0
    for tensor in powers.keys() & scales.keys():
        if np.ndim(product) and scales[tensor].ndim and len(product) != len(scales[tensor]):
            raise Conflict("one tensor with two scales")
        product = product * scales[tensor] ** powers[tensor]
    return product


def _in_float32(scale: Any) -> Array:
    if not np.all((scale >= _FLOAT32.tiny) & (scale <= _FLOAT32.max)):
        raise Conflict("a scale beyond float32")
    return np.asarray(scale, np.float32).astype(np.float64)
