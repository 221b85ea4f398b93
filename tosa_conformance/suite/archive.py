"""A suite in one zip file, which holds the files of its folder under the same names.

The list of members is read once. After that, any process can read a member from its place alone.
"""

import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tosa_conformance.core.errors import InputError

_HEADER = struct.Struct("<26x2H")  # it ends with the lengths of the name and of the extra field
_FILE_MODE = 0o100644 << 16


class Member(NamedTuple):
    offset: int
    packed_size: int
    size: int
    method: int


def is_archive_name(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def list_members(path: Path) -> dict[str, Member]:
    try:
        with zipfile.ZipFile(path) as archive:
            return {
                # Windows PowerShell 5 separates folders by backslashes.
                name: Member(
                    each.header_offset, each.compress_size, each.file_size, each.compress_type
                )
                for each in archive.infolist()
                if not (name := each.filename.replace("\\", "/")).endswith("/")
            }
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{path}: neither a folder nor a whole zip file: {error}") from None


def read_member(path: str, member: Member, limit: int) -> bytes:
    """Raises ValueError. The suite's hashes check the contents, and so no CRC does."""
    if max(member.size, member.packed_size) > limit:
        raise ValueError(f"larger than the limit of {limit:,} bytes")
    if member.method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is compressed by a method other than deflate")
    try:
        with Path(path).open("rb") as file:
            file.seek(member.offset)
            file.seek(sum(_HEADER.unpack(file.read(_HEADER.size))), 1)
            data = file.read(member.packed_size)
        is_packed = member.method == zipfile.ZIP_DEFLATED
        return zlib.decompressobj(-15).decompress(data, member.size + 1) if is_packed else data
    except (OSError, OverflowError, struct.error, zlib.error) as error:
        raise ValueError(error) from None


@contextmanager
def new_archive(path: Path) -> Iterator[Callable[[str, Sequence[Any]], None]]:
    """Gives a function that adds a file from its buffers. The archive records no date."""
    with zipfile.ZipFile(path, "x") as archive:

        def add(name: str, contents: Sequence[Any]) -> None:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = _FILE_MODE
            archive.writestr(entry, b"".join(contents), zipfile.ZIP_DEFLATED, compresslevel=1)

        yield add
