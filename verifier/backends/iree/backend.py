"""IREE: its compiler as a program, and its runtime in this process."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.errors import InputError, Unsupported, unknown
from tosa_conformance.core.graph import Block, Graph, Node, Tensor
from tosa_conformance.core.requirements import EXTENSIONS, MX_EXTENSIONS, PROFILES, Claim
from tosa_conformance.formats.mlir.writer import LLVM_VERSIONS
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Crashed, Rejected, Session, Unavailable
from tosa_conformance.verifier.backends.installed import find_program, package_version
from tosa_conformance.verifier.backends.limits import StatedLimits
from tosa_conformance.verifier.backends.mlir.opt import crash, run_tool
from tosa_conformance.verifier.backends.mlir.text import errors_by_text, mlir_text
from tosa_conformance.verifier.backends.programs import run_program
from tosa_conformance.verifier.splitting import split

_HOW_TO_GET = "Install the `iree` extra."
_LIMITS = {"llvm-cpu": ["target.toml"], "vmvx": ["target.toml", "target-vmvx.toml"]}
# The errors of the TOSA dialect's own checks. Any other comes from a later stage.
_INVALID = re.compile(r"'tosa\.(\w+)' op |invalid properties")
# IREE validates for TOSA 1.0 with few extensions. What lies outside that is not invalid.
_OUTSIDE_TARGET = re.compile(r"not enabled in target|requires .*(extension|version)")


class Iree(Backend):
    name = "iree"
    claim = Claim(PROFILES, EXTENSIONS.keys() - MX_EXTENSIONS)  # it lowers no MX type
    partial = True
    batch_size = 16  # larger modules compile no faster for each function

    def __init__(
        self, target: str = "llvm-cpu", cpu: str = "generic", path: str = "", flags: str = ""
    ) -> None:
        """`path` is your own iree-compile. Each of your `flags` replaces ours of that name."""
        if target not in _LIMITS:
            raise InputError(f"backend iree: {unknown('target', target, _LIMITS)}")
        try:
            from tosa_conformance.verifier.backends.iree.runtime import Runtime
        except ModuleNotFoundError as error:
            raise Unavailable(f"{error}. {_HOW_TO_GET}") from None
        self.runtime = Runtime()
        self.compiler = find_program(
            "iree-compile", path or None, _HOW_TO_GET, "iree.compiler", "_mlir_libs"
        )
        ours = [
            "--iree-input-type=tosa",
            "--iree-hal-target-device=local",
            f"--iree-hal-local-target-device-backends={target}",
            f"--iree-llvmcpu-target-cpu={cpu}",
            # Otherwise the compiler runs constant graphs itself, on a target of its own choice.
            "--iree-opt-const-eval=false",
            "--mlir-disable-threading",
        ]
        theirs = _words(flags)
        names = {flag.partition("=")[0].lstrip("-") for flag in theirs}
        self.flags = [*(f for f in ours if f.partition("=")[0].lstrip("-") not in names), *theirs]
        self.limits = StatedLimits(*map(Path(__file__).with_name, _LIMITS[target]))
        about = run_program([self.compiler, "--version"]).output
        if "IREE" not in about:
            raise Unavailable(f"{self.compiler} is not IREE's compiler")
        found = re.search(r"IREE compiler version (\S+(?: @ \w{1,10})?)", about)
        own = found[1] if found else "unknown"
        self.version = own if path else package_version("iree-base-compiler")
        self.settings = {"target": target, "flags": self.flags}
        self._compiled: dict[Model, tuple[bytes, str]] = {}  # a module, and the function in it
        found = re.search(r"LLVM version (\d+)", about)
        is_known = found and int(found[1]) >= LLVM_VERSIONS[-1] and not (path or flags)
        self.llvm = LLVM_VERSIONS[-1] if is_known else self._spelling()

    def _spelling(self) -> int:
        """The text of TOSA's attributes changed within one version of LLVM, so we ask.

        A wrong flag, or a compiler that the runtime does not match, shows here and blames no case.
        """
        tensors = dict.fromkeys("abc", Tensor(DType.F32, (4,)))
        node = Node("MAXIMUM", ["a", "b"], ["c"], {"nan_mode": "PROPAGATE"})
        probe, errors = Model(Graph({"main": Block(["a", "b"], ["c"], tensors, [node])})), []
        for llvm in reversed(LLVM_VERSIONS):
            code, module, diagnostics = self._compile(mlir_text(probe, llvm))
            if code:
                errors.append(f"As LLVM {llvm} spells it: {diagnostics.strip()[:500]}")
                continue
            try:
                self.runtime.function(module, "main")
            except (RuntimeError, ValueError) as error:
                why = f"what {self.compiler} makes with these flags: {error}"
                raise Unavailable(f"the installed iree-base-runtime cannot load {why}") from None
            return llvm
        raise Unavailable("\n".join([f"{self.compiler} compiles no TOSA 1.0 graph.", *errors]))

    def prepare(self, models: Sequence[Model]) -> None:
        self._compiled.clear()
        texts = {}
        for index, model in enumerate(models):
            with suppress(Unsupported):
                texts[model, f"case{index}"] = mlir_text(model, self.llvm, f"case{index}")
        self._compile_together(texts)

    def _compile_together(self, texts: dict[tuple[Model, str], str]) -> None:
        """One function can fail a whole module. It is left for `load`, which compiles it alone.

        An error's location is only a hint, as IREE merges code from several functions.
        """
        if len(texts) < 2:
            return
        code, module, diagnostics = self._compile("".join(texts.values()))
        if code == 0:
            self._compiled |= {model: (module, name) for model, name in texts}
            return
        for part in split(list(texts.items()), errors_by_text(diagnostics, list(texts.values()))):
            self._compile_together(dict(part))

    def _compile(self, text: str) -> tuple[int, bytes, str]:
        return run_tool([self.compiler, *self.flags, "-"], text)

    def _compile_alone(self, model: Model) -> tuple[bytes, str]:
        code, module, diagnostics = self._compile(mlir_text(model, self.llvm))
        if code == 0:
            return module, "main"
        found = re.search(r"\berror: (.*)", diagnostics)
        if code != 1 or not found:
            raise crash(code, diagnostics)
        if _OUTSIDE_TARGET.search(found[1]):
            raise Unsupported(found[1])
        if _finds_fault_with(model.graph, found[1]):
            raise Rejected(found[1])
        self.limits.decline_beyond(model.graph)
        raise Crashed(f"internal compiler error: {found[1]}")

    def load(self, model: Model) -> Session:
        module, name = self._compiled.get(model) or self._compile_alone(model)
        return partial(self.runtime.function(module, name), model.signature)


def _words(flags: str) -> list[str]:
    try:
        return shlex.split(flags)
    except ValueError as error:
        raise InputError(f"backend iree: the flags cannot be split into words: {error}") from None


def _finds_fault_with(graph: Graph, error: str) -> bool:
    """An error about an operator that the compiler made itself is no verdict on the graph."""
    found = _INVALID.match(error)
    return bool(found and found[1] in (None, *(node.op.lower() for node in graph.nodes())))
