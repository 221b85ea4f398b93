"""Reads a model in any of the forms that people have, with another tool where one is needed."""

import codecs
import importlib.util
import json
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError
from tosa_conformance.formats.flatbuffer.reader import read_graph
from tosa_conformance.formats.mlir.reader import read_mlir
from tosa_conformance.formats.read_model import ReadModel
from tosa_conformance.formats.text import decoded, read_bytes
from tosa_conformance.generators.models.inputs import Given
from tosa_conformance.verifier.backend import Unavailable
from tosa_conformance.verifier.backends.installed import find_program, package_version
from tosa_conformance.verifier.backends.programs import describe_exit

SUFFIXES = (".tosa", ".mlir", ".mlirbc", ".json", ".tflite", ".onnx", ".pt2")
_BYTECODE = b"ML\xefR"
_FOR_TFLITE = "tosa-converter-for-tflite"
_TORCH_ROUTE = Path(__file__).with_name("torch_route.py")
_EXTRAS = {".onnx": ("from-onnx", "onnx"), ".pt2": ("from-torch", "torch")}  # with its module
_SOURCE_OPERATOR = re.compile(r"""['"](?:tfl\.(\w+)|((?:onnx|torch\.aten)\.[\w.]+))['"]""")
_PLACE = re.compile(r"^loc\(.*\): (?=error)")


def read_model(path: Path, function: str | None, given: Sequence[Given]) -> ReadModel:
    """The given inputs settle the sizes that a converter must know."""
    contents, suffix = read_bytes(path, limits.MAX_GRAPH_BYTES), path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: the name of a model's file ends in {', '.join(SUFFIXES)}")
    if function is not None and suffix not in (".mlir", ".mlirbc", ".tflite"):
        raise InputError(f"{path}: such a file has one graph, so leave out --function")
    try:
        if suffix in (".tosa", ".json"):
            return ReadModel(read_graph(_flatbuffer(path, contents), path))
        if suffix == ".mlir" and not contents.startswith(_BYTECODE):
            text = decoded(contents, path)
            del contents
            return read_mlir(text, path, function)
        converter, text = _as_text(path, given)
    except Unavailable as error:
        raise InputError(f"{path}: {error}") from None
    model = read_mlir(text, f"{path}, as {converter or 'text'} gives it", function)
    model.flaws = [flaw._replace(line=0) for flaw in model.flaws]  # of a text that nobody sees
    model.converter = converter and f"{converter} {package_version(converter)}"
    return model


def _flatbuffer(path: Path, contents: bytes) -> bytes:
    if path.suffix.lower() == ".tosa":
        return contents
    translator = _arm_tool("tosa-translate")
    schema = f"--tosa-flatbuffer-schema={translator.with_name('tosa.fbs')}"
    with tempfile.TemporaryDirectory(prefix="tosa-") as folder:
        (source := Path(folder, "model.json")).write_bytes(contents.removeprefix(codecs.BOM_UTF8))
        mlir = _output_of(path, translator.name, translator, "--deserialize-json", schema, source)
        (source := Path(folder, "model.mlir")).write_bytes(mlir)
        names = "--retain-graph-input-output-names"
        return _output_of(path, translator.name, translator, "--serialize", names, source)


def _as_text(path: Path, given: Sequence[Given]) -> tuple[str, str]:
    """With the package that has converted it, if it was not TOSA before."""
    suffix, source = path.suffix.lower(), path.absolute()
    words: list[str | Path]
    if suffix == ".tflite":
        converter, words = _FOR_TFLITE, [_tflite_converter(), "--text", "--emit-debug-info", source]
    elif suffix in _EXTRAS:
        _check_installed(*_EXTRAS[suffix])
        shapes = json.dumps([(each.name, each.shape()) for each in given])
        converter, words = "torch-mlir", [sys.executable, "-P", _TORCH_ROUTE, source, shapes]
    else:
        flags = "--allow-unregistered-dialect", "--mlir-print-debuginfo"
        converter, words = "", [_arm_tool("tosa-opt"), *flags, source]
    text = _output_of(path, converter or "tosa-opt", *words).decode(errors="replace")
    return converter, text


def _arm_tool(name: str) -> Path:
    how = "It comes with `pip install tosa-tools`, which is this package's extra [tosa-tools]."
    return find_program(name, None, how, "tosa_tools", "bin")


def _tflite_converter() -> Path:
    how = f"It comes with `pip install {_FOR_TFLITE}`, which is this package's extra [tflite]."
    installed = Path(sysconfig.get_path("scripts"), _FOR_TFLITE)
    return installed if installed.is_file() else find_program(_FOR_TFLITE, None, how)


def _check_installed(extra: str, module: str) -> None:
    if not all(map(importlib.util.find_spec, ("torch_mlir", module))):
        raise Unavailable(
            f"it is converted by torch-mlir. Run `pip install torch-mlir {module}`, which is this "
            f"package's extra [{extra}]. Or lower it to TOSA yourself, and give the .mlir file."
        )


def _output_of(path: Path, name: str, *words: str | Path) -> bytes:
    with tempfile.TemporaryDirectory(prefix="tosa-") as folder:
        output = Path(folder, "out.mlir")
        done = subprocess.run(
            [*words, "-o", output], capture_output=True, text=True, errors="replace"
        )
        if done.returncode == 0 and output.is_file():
            return read_bytes(output, limits.MAX_GRAPH_BYTES)
    # MLIR names the place first, and then quotes a line that may hold a whole tensor.
    printed = (done.stderr + done.stdout).splitlines()
    lines = [_PLACE.sub("", line) for line in printed if line.strip() and "[WARNING]" not in line]
    errors = "\n".join(line for line in lines if "error" in line)
    ops = dict.fromkeys(tfl.upper() or other for tfl, other in _SOURCE_OPERATOR.findall(errors))
    what = (
        f"crashed on it, {describe_exit(done.returncode)}"
        if done.returncode < 0
        else "cannot read it"
    )
    what = f"cannot convert its {', '.join(ops)}" if ops and done.returncode > 0 else what
    raise InputError("\n".join([f"{path}: {name} {what}.", *(line[:300] for line in lines[:8])]))
