"""Lays out a flatbuffer. The library's builder gives the same bytes, but takes five times as long,
which was a quarter of the time to generate a suite.
"""

import struct
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple


class Offset(int):
    """Where something was written, counted from the end of the buffer."""


class Byte(int):
    """A number stored in one byte. Plain numbers take four."""


class Long(int):
    """A number stored in eight bytes."""


_CODES = {Offset: "I", Byte: "B", Long: "Q"}


class _Layout(NamedTuple):
    """Of a table, whose first field lies last."""

    packer: struct.Struct
    ends: list[int]  # for each field, how far its start is from the table's end
    vtable: bytes


@cache
def _layout(slots: tuple[int, ...], kinds: tuple[type, ...], misalignment: int) -> _Layout:
    codes, ends, size = "", [], 0
    for code in [*(_CODES.get(kind, "i") for kind in kinds), "i"]:  # the last finds the vtable
        width = struct.calcsize(code)
        padding = -(misalignment + size) % width
        size += padding + width
        codes = f"{code}{padding}x{codes}"
        ends.append(size)
    places = dict(zip(slots, ends, strict=False))
    entries = [size - places.get(slot, size) for slot in range(max(slots, default=-1) + 1)]
    vtable = struct.pack(f"<{len(entries) + 2}H", 2 * len(entries) + 4, size, *entries)
    return _Layout(struct.Struct(f"<{codes}"), ends, vtable)


class Buffer:
    """It is filled from its end, so that whatever is referred to is written first."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._size, self._alignment = 0, 4
        self._vtables: dict[bytes, int] = {}
        self._strings: dict[str, Offset] = {}

    def _put(self, data: bytes, alignment: int = 4) -> Offset:
        if padding := -(self._size + len(data)) % alignment:
            data += bytes(padding)
        self._parts.append(data)
        self._size += len(data)
        return Offset(self._size)

    def array(self, data: bytes, count: int, alignment: int = 4) -> Offset:
        self._alignment = max(self._alignment, alignment)
        padding = bytes(-(self._size + len(data)) % alignment)
        self._parts += padding, data, count.to_bytes(4, "little")
        self._size += len(padding) + len(data) + 4
        return Offset(self._size)

    def string(self, text: str) -> Offset:
        if text not in self._strings:
            data = text.encode()
            self._strings[text] = self.array(data + b"\0", len(data))
        return self._strings[text]

    def vector(self, offsets: Sequence[Offset]) -> Offset:
        first = self._size + -self._size % 4 + 4 * len(offsets)
        distances = [first - 4 * at - offset for at, offset in enumerate(offsets)]
        return self._put(struct.pack(f"<{len(offsets) + 1}I", len(offsets), *distances))

    def table(self, fields: Mapping[Any, int]) -> Offset:
        end, kinds = self._size + -self._size % 4, tuple(map(type, fields.values()))
        if Long in kinds:
            self._alignment = 8
        packer, ends, vtable = _layout(tuple(fields), kinds, end % 8)
        values = [
            end + distance - value if type(value) is Offset else value
            for value, distance in zip(fields.values(), ends, strict=False)
        ]
        start, is_new = end + packer.size, vtable not in self._vtables
        vtable_start = self._vtables.setdefault(vtable, start + len(vtable))
        table = self._put(packer.pack(vtable_start - start, *reversed(values)))
        if is_new:
            self._put(vtable, 2)
        return table

    def finished(self, root: Offset, identifier: bytes) -> bytes:
        size = self._size + 8 + -(self._size + 8) % self._alignment
        self._put((size - root).to_bytes(4, "little") + identifier, self._alignment)
        return b"".join(reversed(self._parts))
