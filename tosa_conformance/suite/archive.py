"""A suite in one zip file, which holds the files of its folder under the same names.

The list of members is read once. After that, any process can read a member from its place alone.
`zipfile` would take 4 s to list the standard tier's 400,000 files, and 15 s more to write them.
"""

import struct
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from tosa_conformance.core.errors import InputError

# The records of PKWARE's APPNOTE.TXT, section 4.3, and what each starts with.
_LOCAL, _LOCAL_MARK = struct.Struct("<4s5H3I2H"), b"PK\3\4"
_LISTED, _LISTED_MARK = struct.Struct("<4s6H3I5H2I"), b"PK\1\2"
_LENGTHS = struct.Struct("<4s24x3H12x")  # the same record, for its name, extra field and comment
_END_64, _END_64_MARK = struct.Struct("<4sQ2H2I4Q"), b"PK\6\6"
_LOCATOR, _LOCATOR_MARK = struct.Struct("<4sIQI"), b"PK\6\7"
_END, _END_MARK = struct.Struct("<4s4H2IH"), b"PK\5\6"
_EXTRA = struct.Struct("<2H")  # its kind, which is 1 for 64-bit numbers, and its length
_TOO_LARGE = 0xFFFF_FFFF  # stands for a number that the extra field holds
_STORED, _DEFLATED = 0, 8
_MAX_DIRECTORY_BYTES = 1 << 31
_VERSION, _ON_UNIX, _FIRST_DAY, _FILE_MODE = 45, 3 << 8, 0x21, 0o100644 << 16


class Member(NamedTuple):
    offset: int
    packed_size: int
    size: int
    method: int


def is_archive_name(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def list_members(path: Path) -> Mapping[str, Member]:
    try:
        with path.open("rb") as file:
            return _Members(_directory(file))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, OverflowError, struct.error) as error:
        raise InputError(f"{path}: neither a folder nor a whole zip file: {error}") from None


def _directory(file: IO[bytes]) -> bytes:
    file.seek(max(0, file.seek(0, 2) - (1 << 17)))  # a comment may follow the last record
    tail = file.read()
    if (end := tail.rfind(_END_MARK)) < 0:
        raise ValueError("its end is missing")
    size, start = _END.unpack_from(tail, end)[5:7]
    if tail[end - _LOCATOR.size : end].startswith(_LOCATOR_MARK):
        file.seek(_LOCATOR.unpack_from(tail, end - _LOCATOR.size)[2])
        size, start = _END_64.unpack(file.read(_END_64.size))[-2:]
    if size > _MAX_DIRECTORY_BYTES:
        raise ValueError("its list of files is too long")
    file.seek(start)
    return file.read(size)


class _Members(Mapping[str, Member]):
    """A record is read when it is asked for."""

    def __init__(self, directory: bytes) -> None:
        self._directory, self._places = directory, dict[str, int]()
        at, step, lengths = 0, _LENGTHS.size, _LENGTHS.unpack_from
        while at < len(directory):
            mark, length, extra, comment = lengths(directory, at)
            if mark != _LISTED_MARK:
                raise ValueError("its list of files is damaged")
            # Windows PowerShell 5 separates folders by backslashes.
            name = directory[at + step : at + step + length].decode("utf-8", "replace")
            if name[-1:] not in "/\\":
                self._places[name.replace("\\", "/")] = at
            at += step + length + extra + comment

    def __getitem__(self, name: str) -> Member:
        record = _LISTED.unpack_from(self._directory, at := self._places[name])
        numbers = record[9], record[8], record[16]
        if _TOO_LARGE in numbers:
            extra = at + _LISTED.size + record[10]
            with suppress(struct.error):  # then it is refused for its size
                numbers = _in_64_bits(numbers, self._directory[extra : extra + record[11]])
        return Member(numbers[2], numbers[1], numbers[0], record[4])

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def _in_64_bits(numbers: Sequence[int], extra: bytes) -> Any:
    while (field := _EXTRA.unpack_from(extra))[0] != 1:
        extra = extra[_EXTRA.size + field[1] :]
    wide = iter(struct.unpack_from(f"<{numbers.count(_TOO_LARGE)}Q", extra, _EXTRA.size))
    return [next(wide) if number == _TOO_LARGE else number for number in numbers]


def read_member(path: str, member: Member, limit: int) -> bytes:
    """Raises ValueError. The suite's hashes check the contents, and so no CRC does."""
    if max(member.size, member.packed_size) > limit:
        raise ValueError(f"larger than the limit of {limit:,} bytes")
    if member.method not in (_STORED, _DEFLATED):
        raise ValueError("it is compressed by a method other than deflate")
    try:
        # With a size for its buffer, `open` asks the system less.
        with open(path, "rb", buffering=1 << 12) as file:  # noqa: PTH123
            file.seek(member.offset)
            file.seek(sum(_LOCAL.unpack(file.read(_LOCAL.size))[-2:]), 1)
            data = file.read(member.packed_size)
        is_packed = member.method == _DEFLATED
        return zlib.decompressobj(-15).decompress(data, member.size + 1) if is_packed else data
    except (OSError, OverflowError, struct.error, zlib.error) as error:
        raise ValueError(error) from None


class Deflated(NamedTuple):
    data: bytes
    size: int
    crc: int

    @classmethod
    def of(cls, contents: Sequence[Any]) -> "Deflated":
        whole = b"".join(contents)
        return cls(zlib.compress(whole, 1, -15), len(whole), zlib.crc32(whole))


@contextmanager
def new_archive(path: Path) -> Iterator[Callable[[str, Deflated], None]]:
    """Gives a function that adds a file. The archive records no date."""
    directory, offset, count = bytearray(), 0, 0

    def add(name: str, contents: Deflated) -> None:
        nonlocal offset, count
        text, sizes, extra = name.encode(), (len(contents.data), contents.size), b""
        if max(*sizes, offset) >= _TOO_LARGE:
            extra = _EXTRA.pack(1, 24) + struct.pack("<3Q", *sizes[::-1], offset)
        is_utf8 = (not name.isascii()) << 11
        about = _VERSION, is_utf8, _DEFLATED, 0, _FIRST_DAY, contents.crc
        fields = *about, *((_TOO_LARGE,) * 2 if extra else sizes), len(text), len(extra)
        place = _FILE_MODE, _TOO_LARGE if extra else offset
        listed = _LISTED.pack(_LISTED_MARK, _ON_UNIX | _VERSION, *fields, 0, 0, 0, *place)
        directory.extend(listed + text + extra)
        offset += file.write(_LOCAL.pack(_LOCAL_MARK, *fields) + text + extra)
        offset += file.write(contents.data)
        count += 1

    with path.open("xb", 1 << 20) as file:
        yield add
        file.write(directory)
        totals = count, count, len(directory), offset
        file.write(_END_64.pack(_END_64_MARK, _END_64.size - 12, _VERSION, _VERSION, 0, 0, *totals))
        file.write(_LOCATOR.pack(_LOCATOR_MARK, 0, offset + len(directory), 1))
        short = map(min, totals, (0xFFFF, 0xFFFF, _TOO_LARGE, _TOO_LARGE))
        file.write(_END.pack(_END_MARK, 0, 0, *short, 0))
