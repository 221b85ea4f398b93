"""Watches, from a backend's own process, which modules, libraries and programs it uses."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from tosa_conformance.verifier.backends.fingerprint import is_code

_CHILDREN_SECONDS = 1  # between two looks at the processes that the backend keeps running
_EXECUTABLE_MAPPING = re.compile(r"^\S+ ..x. .*? (/.*)$", re.M)
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()


class UsedCode:
    """Make it before the backend: what is loaded by then is Python's, or ours."""

    def __init__(self) -> None:
        self._modules = set(sys.modules)
        self._not_its_own = {name.partition(".")[0] for name in self._modules}
        self._not_its_own |= sys.stdlib_module_names
        self._seen = set(_mapped_by(os.getpid()))
        self._started: list[Any] = []  # the arguments of each program's start
        self._children_due = 0.0
        # Code that is made for one case lies there.
        self._scratch = Path(tempfile.gettempdir()).resolve()
        sys.addaudithook(self._note_program)

    def _note_program(self, event: str, arguments: Any) -> None:
        if event == "subprocess.Popen":
            self._started.append(arguments)

    def news(self) -> list[tuple[str, str]]:
        """The name and the path of each file that has come into use since the last call."""
        modules = [(name, str(path)) for name, path in self._new_modules() if self._is_new(path)]
        files = [*_mapped_by(os.getpid()), *self._of_children(), *self._of_programs()]
        others = [Path(file) for file in files if self._is_new(file)]
        return modules + [(path.name, str(path)) for path in others if not _is_pythons(path)]

    def _is_new(self, path: str | Path) -> bool:
        if str(path) in self._seen:
            return False
        self._seen.add(str(path))
        return not Path(path).is_relative_to(self._scratch)

    def _new_modules(self) -> Iterator[tuple[str, Path]]:
        for name in sorted(sys.modules.keys() - self._modules):
            self._modules.add(name)
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            if isinstance(file, str) and name.partition(".")[0] not in self._not_its_own:
                yield name, Path(file).resolve()

    def _of_children(self) -> Iterator[str]:
        if time.monotonic() > self._children_due:
            self._children_due = time.monotonic() + _CHILDREN_SECONDS
            for child in psutil.Process().children(recursive=True):
                yield from _mapped_by(child.pid)

    def _of_programs(self) -> Iterator[str]:
        started, self._started = self._started, []
        for program, words, folder, _ in started:
            scripts = (
                Path(folder or "", word) for word in words[1:] if isinstance(word, str | Path)
            )
            program = shutil.which(os.fsdecode(program)) or ""
            for path in (
                str(each.resolve()) for each in (Path(program), *scripts) if is_code(each)
            ):
                if path not in self._seen and not Path(path).is_relative_to(self._scratch):
                    yield from (path, *_linked_to(path))
        self._started.clear()  # of the `ldd` that we started ourselves


def _mapped_by(pid: int) -> list[str]:
    """The libraries that a process has loaded, where the system tells."""
    with suppress(OSError):
        return _EXECUTABLE_MAPPING.findall(os.fsdecode(Path(f"/proc/{pid}/maps").read_bytes()))
    return []


def _linked_to(program: str) -> list[str]:
    with suppress(OSError):
        listed = subprocess.run(["ldd", program], capture_output=True).stdout
        paths = re.findall(r"=> (.+) \(0x", os.fsdecode(listed))
        return [str(Path(path).resolve()) for path in paths]
    return []


def _is_pythons(path: Path) -> bool:
    return path.is_relative_to(_STANDARD_LIBRARY) and "site-packages" not in path.parts
