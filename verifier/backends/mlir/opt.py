"""What the backends share that run `mlir-opt`, or a tool like it, on many graphs at a time."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.requirements import Claim
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Crashed, Rejected, Unavailable
from tosa_conformance.verifier.backends.mlir.text import errors_by_text, mlir_text
from tosa_conformance.verifier.backends.programs import describe_exit, run_program
from tosa_conformance.verifier.splitting import split

_MARKER = "// -----"


def run_tool(words: Sequence[str | Path], text: str) -> tuple[int, bytes, str]:
    """The exit code, output and diagnostics of an LLVM tool that reads its standard input."""
    # Naming the frames of a stack trace takes far longer than any graph.
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    done = subprocess.run(words, input=text.encode(), capture_output=True, env=environment)
    return done.returncode, done.stdout, done.stderr.decode(errors="replace")


def crash(code: int, diagnostics: str) -> Crashed:
    reason = diagnostics.partition("PLEASE submit a bug report")[0].partition("Please report")[0]
    return Crashed(f"{describe_exit(code)}\n{reason[-1000:]}".strip())


class OptBackend(Backend):
    batch_size = 128

    def __init__(self, program: Path) -> None:
        found = re.search(r"LLVM version ((\d+)\S*)", run_program([program, "--version"]).output)
        if not found or int(found[2]) < 21:
            raise Unavailable(f"{program} is not from LLVM 21 or later, so it has no TOSA 1.0")
        self.program, self.version = program, f"{program.name}, LLVM {found[1]}"
        self.llvm = 21 if found[2] == "21" else 24
        self.claim = Claim(version="1.0") if self.llvm == 21 else Claim()
        self._answers: dict[Model, str | Exception] = {}

    def flags(self, version: str) -> Sequence[str]:
        """The passes to run on graphs of a TOSA version."""
        raise NotImplementedError

    def transformed(self, model: Model) -> str:
        """The text that the passes make of a model. Raises if there is none."""
        if model not in self._answers:
            self._run(model.graph.version, {model: mlir_text(model, self.llvm)})
        answer = self._answers.pop(model)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def prepare(self, models: Sequence[Model]) -> None:
        self._answers.clear()
        batches: dict[str, dict[Model, str]] = defaultdict(dict)
        for model in models:
            with suppress(Unsupported):
                text = mlir_text(model, self.llvm)
                batches[model.graph.version][model] = text
        for version, batch in batches.items():
            self._run(version, batch)

    def _run(self, version: str, batch: dict[Model, str]) -> None:
        # With the marker first, the line that a diagnostic gives for a chunk lies within it.
        texts = [f"\n{_MARKER}\n{text}" for text in batch.values()]
        splitting = ["--split-input-file", f"--output-split-marker={_MARKER}"]
        words = [str(self.program), "--mlir-disable-threading", *splitting, *self.flags(version)]
        code, output, diagnostics = run_tool(words, "".join(texts))
        results = output.decode(errors="replace").split(f"{_MARKER}\n")[1:]
        if code in (0, 1) and len(results) == len(batch):
            errors = errors_by_text(diagnostics, texts)
            for index, (model, result) in enumerate(zip(batch, results, strict=True)):
                if result.strip():
                    self._answers[model] = result
                elif index in errors:
                    self._answers[model] = Rejected(errors[index])
                else:
                    self._answers[model] = Crashed("it gave neither a result nor an error")
        elif len(batch) == 1:
            self._answers[next(iter(batch))] = crash(code, diagnostics)
        else:
            for part in split(list(batch.items())):
                self._run(version, dict(part))
