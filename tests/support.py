"""What the tests share: the real command line, small graphs, and Arm's programs."""

import importlib.util
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from forked_cli import run_forked

import tosa_conformance as tosa
from tosa_conformance.core.dtypes import dtype_named
from tosa_conformance.core.graph import Block
from tosa_conformance.generators.graphs.builder import GraphBuilder, first_row
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.assess import assess
from tosa_conformance.testcase.case import CaseInfo

ROOT = Path(__file__).parent.parent
CLI = [sys.executable, "-m", "tosa_conformance"]

_arm = importlib.util.find_spec("tosa_tools")
ARM_BIN = Path(_arm.submodule_search_locations[0], "bin") if _arm else None
needs_arm = pytest.mark.skipif(_arm is None, reason="needs the tosa-tools extra")
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
# Arm's scripts look for each other on PATH.
WITH_SCRIPTS = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def short_and_long(part, whole):
    """Two values of a parameter, of which the second tests all that the first does."""
    return [
        pytest.param(part, marks=pytest.mark.short),
        pytest.param(whole, marks=pytest.mark.long),
    ]


def cli(*words, code=0, cwd=None, **options):
    """Run the command line, check its exit code, and return all that it printed."""
    words = list(map(str, words))
    if words[0] in ("verify", "fuzz") and not any(w.startswith(("-j", "--jobs")) for w in words):
        words.insert(1, "-j1")  # pytest keeps every core busy, and a second worker only costs
    if options:
        done = subprocess.run(
            [*CLI, *words], capture_output=True, text=True, cwd=cwd, timeout=500, **options
        )
    else:
        done = run_forked(words, cwd, timeout=500)
    output = done.stdout + done.stderr
    assert done.returncode == code, output
    assert "Traceback (most recent call last)" not in done.stderr
    return output


def start_cli(*words, **options):
    """Start the command line with Ctrl-C enabled, which a background shell job would ignore."""
    return subprocess.Popen(
        [*CLI, *words], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **options
    )


def write(path, text):
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def python_command(path, *words):
    return shlex.join([sys.executable, str(path), *words])


def report_lines(path):
    lines = map(json.loads, Path(path).read_text().splitlines())
    return {line["id"]: line for line in lines if "id" in line}


def outcomes(path):
    return {case_id: line["outcome"] for case_id, line in report_lines(path).items()}


def files_of(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def one_case(glob, **options):
    return next(case for case in tosa.cases(tosa.Selection(glob), **options) if not case.info.twin)


def case_of(op, types, *operands, data_set=None, **attributes):
    """A case of one operator. `types` starts its row; each operand is an array or a list."""
    record, builder = OPERATORS[op], GraphBuilder()
    row = first_row(record, *map(dtype_named, types.split()))
    use = record([], [], attributes, builder.context)
    names = []
    for position, data in enumerate(operands):
        operand = record.input_operands[min(position, len(record.input_operands) - 1)]
        dtype = use.dtype_in(row, operand)
        fixed = operand.constant or operand.dtype == "shape"
        names.append((builder.constant if fixed else builder.input)(dtype, np.asarray(data)))
    builder.graph.version = row.since
    builder.block.outputs = builder.add(op, names, attributes, row).outputs
    if builder.values[builder.block.outputs[0]].dtype is tosa.DType.SHAPE:
        return builder.values[builder.block.outputs[0]].data
    info = CaseInfo(f"{op.lower()}/test/case", op, (), None)
    return assess(info, tosa.Model(builder.graph), [builder.inputs], data_set)


def result_of(op, types, *operands, **attributes):
    case = case_of(op, types, *operands, **attributes)
    if isinstance(case, np.ndarray):
        return case
    assert case.verdict == "valid", case.reason
    expected = case.invocations[0].expected[0]
    return expected.dtype.widen(expected.value)


class Net:
    """Builds a graph an operator at a time. A result is like its operands unless told otherwise."""

    def __init__(self):
        self.block, self.inputs = Block(), []

    def _declared(self, dtype, shape):
        name = f"t{len(self.block.tensors)}"
        self.block.tensors[name] = tosa.Tensor(dtype, tuple(shape))
        return name

    def input(self, dtype, values):
        self.inputs.append(data := dtype_named(dtype).narrow(np.asarray(values)))
        self.block.inputs.append(self._declared(dtype_named(dtype), data.shape))
        return self.block.inputs[-1]

    def const(self, dtype, values):
        data = dtype_named(dtype).narrow(np.asarray(values))
        op = "CONST_SHAPE" if dtype == "shape" else "CONST"
        return self.op(op, dtype=dtype, shape=data.shape, values=data)

    def op(self, op, *operands, dtype=None, shape=None, **attributes):
        tensors = [self.block.tensors[name] for name in operands]
        dtype = dtype_named(dtype) if dtype else tensors[op == "SELECT"].dtype
        if shape is None:
            shape = np.broadcast_shapes(*(tensor.shape for tensor in tensors))
        operands = [*operands, self.const("i8", [0])] if op == "MUL" else list(operands)
        operands += [self.const(dtype.label, [0]) for _ in range(2 * (op == "MATMUL"))]
        name = self._declared(dtype, shape)
        self.block.nodes.append(tosa.Node(op, operands, [name], attributes))
        return name

    def rescale(self, source, scale, input_zp, output_zp, dtype="i8"):
        mantissa, exponent = np.frexp(scale)
        operands = [
            self.const("i32", [round(mantissa * 2**31)]),
            self.const("i8", [31 - exponent]),
            self.const(self.block.tensors[source].dtype.label, [input_zp]),
            self.const(dtype, [output_zp]),
        ]
        flags = dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), False)
        return self.op(
            "RESCALE",
            source,
            *operands,
            dtype=dtype,
            scale32=True,
            rounding_mode="DOUBLE_ROUND",
            **flags,
        )

    def model(self, *outputs):
        self.block.outputs = list(outputs)
        return tosa.Model(tosa.Graph({"main": self.block.copy()}))

    def case(self, *outputs):
        info = CaseInfo("net/test/case", "MODEL", (), None)
        return assess(info, self.model(*outputs), [self.inputs])

    def saved(self, folder, *outputs):
        (folder / "net.tosa").write_bytes(self.model(*outputs).flatbuffer)
        return folder / "net.tosa"

    def whole(self, folder, *outputs):
        selection, path = tosa.Selection("model/*/whole"), self.saved(folder, *outputs)
        return next(tosa.cases(selection, model=path, inputs=self.inputs))


def is_gone(pid):
    for _ in range(100):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.1)
    return False


def run_pytest(folder, *words, code):
    command = [sys.executable, "-m", "pytest", "--junitxml=result.xml", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def assert_same_band(dtype, ours, theirs, share):
    """`share` of the bound is how far the two may differ."""
    shape = ours.reference.shape
    first, second = (dtype.widen(band.reference).astype(float) for band in (ours, theirs))
    with np.errstate(invalid="ignore"):
        is_near = np.abs(first - second) <= share * np.asarray(ours.tolerance.above)
    assert (is_near | (first == second) | (np.isnan(first) & np.isnan(second))).all()
    counts = ~np.isnan(first)
    for name in "below", "above", "flags":
        parts = [np.broadcast_to(getattr(b.tolerance, name), shape)[counts] for b in (ours, theirs)]
        np.testing.assert_allclose(*parts, rtol=share)
    assert ours.tolerance.dot_product == theirs.tolerance.dot_product
    assert ours.tolerance.rule == theirs.tolerance.rule
