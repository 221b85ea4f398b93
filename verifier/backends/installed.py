"""Locating the programs and modules that adapters drive."""

import importlib.util
import shutil
from pathlib import Path
from typing import Any

from tosa_conformance.verifier.backend import Unavailable


def find_program(name: str, given: str | None, how_to_get: str, *inside_package: str) -> Path:
    """The given path, else the native program in a Python package, else the one on PATH."""
    candidates = [given] if given else [name]
    package = importlib.util.find_spec(inside_package[0]) if inside_package and not given else None
    for root in (package and package.submodule_search_locations) or ():
        candidates.insert(0, str(Path(root, *inside_package[1:], name)))
    for candidate in candidates:
        if found := shutil.which(candidate):
            return Path(found).absolute()
    raise Unavailable(f"{given or name} was not found. {how_to_get}")


def import_runtime(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Unavailable(f"{error}. Install the `{extra}` extra.") from None


def package_version(distribution: str) -> str:
    from importlib import metadata  # most runs need not wait for this import

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "unknown"
