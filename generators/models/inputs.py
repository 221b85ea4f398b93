"""Matches the user's `.npy` and `.npz` files to a model's inputs."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tosa_conformance.core.dtypes import STORAGE_TYPES, Array
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.formats.read_model import ReadModel
from tosa_conformance.formats.tensor_files import scale_name, tensor_bytes
from tosa_conformance.formats.text import read_bytes
from tosa_conformance.generators.arrays import MAX_FILE_BYTES, as_input


class Given(NamedTuple):
    """An array as it was given."""

    name: str | None  # of its input
    place: str
    files: Mapping[str, bytes]  # `.npy` contents by place: its own, and those of any scales

    @classmethod
    def of_array(cls, name: str | None, place: str, array: Array) -> "Given":
        return cls(name, place, tensor_bytes(place, array, STORAGE_TYPES.get(array.dtype)))

    def contents(self) -> list[bytes]:
        return [self.files[at] for at in (self.place, scale_name(self.place)) if at in self.files]

    def shape(self) -> tuple[int, ...]:
        try:
            return tuple(np.load(io.BytesIO(self.files[self.place])).shape)
        except (ValueError, EOFError, AttributeError) as error:
            raise InputError(f"{self.place}: it is no .npy file: {error}") from None

    def read(self, place: str) -> bytes:
        if place not in self.files:
            raise ValueError(f"its scales are missing: give them as {place}")
        return self.files[place]


def split_argument(text: str) -> tuple[str | None, Path]:
    """Read [NAME=]FILE, where both a name and a path may hold an equals sign."""
    splits = [(text[: at.start()], Path(text[at.end() :])) for at in re.finditer("=", text)]
    readings: list[tuple[str | None, Path]] = [(None, Path(text)), *splits]
    return next((each for each in readings if each[1].is_file()), readings[len(splits) > 0])


def given_arrays(arguments: Sequence[str]) -> Iterator[Given]:
    for name, path in map(split_argument, arguments):
        if path.suffix.lower() != ".npz":
            scales = Path(scale_name(str(path)))
            paths = [path, scales] if scales.is_file() else [path]
            yield Given(name, str(path), {str(at): read_bytes(at, MAX_FILE_BYTES) for at in paths})
            continue
        members = list(_members(path))
        if name is not None and len(members) != 1:
            raise InputError(f"{path} holds {len(members)} arrays, so it cannot be {name!r}")
        files = {f"{path}, {key}": contents for key, contents in members}
        for key, _ in members:
            is_named = not re.fullmatch(r"arr_\d+", key)  # as NumPy names those without a keyword
            yield Given(name or (key if is_named else None), f"{path}, {key}", files)


def _members(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if not archive.infolist():
                raise InputError(f"{path}: it holds no array")
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise InputError(f"{path}: it unpacks to over {MAX_FILE_BYTES:,} bytes")
            for member in archive.infolist():
                yield member.filename.removesuffix(".npy"), archive.read(member)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: not a readable .npz file: {error}") from None


def matched_inputs(model: ReadModel, given: Sequence[Given]) -> dict[str, Array]:
    """Arrays without a name fill the inputs that no name takes, in order."""
    graph, found = model.graph, {}
    names = [name for name in graph.main.inputs if name not in model.stand_ins]
    scales = {scale_name(name) for name in names if graph.main.tensors[name].dtype.is_block_scaled}
    scales -= set(names)
    for array in sorted(given, key=lambda each: each.name is None):
        name, source = array.name, array.place
        if name in scales:
            continue  # it is read with its values
        free = [each for each in names if each not in found]
        if name is None and not free:
            raise InputError(f"{source}: the model has only {len(names)} input(s)")
        name = name if name is None or name in names else model.other_names.get(name, name)
        chosen = free[0] if name is None else _input_named(name, names, source)
        if chosen in found:
            raise InputError(f"{source}: the input {chosen!r} is given twice")
        found[chosen] = as_input(
            graph, chosen, source, array.read, unsigned=chosen in model.unsigned
        )
    return found


def _input_named(name: str, names: Sequence[str], source: str) -> str:
    alike = [each for each in names if each.lower() == name.strip().lower()]
    if name not in names and len(alike) != 1:
        raise InputError(f"{source}: {unknown('input', name, names)}")
    return name if name in names else alike[0]
