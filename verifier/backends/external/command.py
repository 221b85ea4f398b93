"""`--command`: one run of a program for each invocation, with no shell."""

import re
from collections.abc import Collection

from tosa_conformance.core.errors import InputError, Unsupported, unknown
from tosa_conformance.formats.others import PUBLIC_FORMATS
from tosa_conformance.verifier.backend import Crashed, Rejected
from tosa_conformance.verifier.backends.external.files import FileBackend, Scratch
from tosa_conformance.verifier.backends.mlir.text import mlir_text
from tosa_conformance.verifier.backends.programs import Finished, run_program, split_command

_PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z_][a-z_0-9]*)\}")
_MLIR_VERSIONS = {"mlir": 24, "mlir21": 21}
_PLACEHOLDERS = ("desc", "graph", "out", *_MLIR_VERSIONS, *PUBLIC_FORMATS)


def raise_for_exit(
    finished: Finished, rejected: Collection[int], unsupported: Collection[int]
) -> None:
    if finished.code in rejected:
        raise Rejected(finished.output)
    if finished.code in unsupported:
        raise Unsupported(finished.output)
    if finished.code != 0:
        raise Crashed(str(finished))


class Command(FileBackend):
    name = "command"

    def __init__(
        self, command: str, rejected: Collection[int] = (2,), unsupported: Collection[int] = (3,)
    ) -> None:
        self.words, self.rejected, self.unsupported = split_command(command), rejected, unsupported
        self.placeholders = _PLACEHOLDER.findall(command)
        for name in self.placeholders:
            if name not in _PLACEHOLDERS:
                raise InputError(f"in the command: {unknown('placeholder', name, _PLACEHOLDERS)}")
        if set(rejected) & set(unsupported):
            raise InputError("one exit code cannot mean both rejected and unsupported")
        self.take_formats(self.placeholders)

    def invoke(self, scratch: Scratch) -> None:
        paths = {"desc": scratch.desc, "graph": scratch.graph, "out": scratch.folder}
        paths |= {name: scratch.translated(name) for name in self.formats}
        for name in _MLIR_VERSIONS.keys() & self.placeholders:
            llvm = _MLIR_VERSIONS[name]
            paths[name] = scratch.folder / f"test{llvm}.mlir"
            if not scratch.invocation:
                scratch.write(paths[name], mlir_text(scratch.model, llvm).encode())
        words = [_PLACEHOLDER.sub(lambda found: str(paths[found[1]]), word) for word in self.words]
        raise_for_exit(run_program(words), self.rejected, self.unsupported)
