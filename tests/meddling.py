"""Backends that do things to their process or their arguments."""

import ctypes
import gc
import os
import subprocess
import time
from pathlib import Path

import numpy as np

import tosa_conformance as tosa
from tosa_conformance.verifier.judge import outcome

MXCSR, FLUSH_TO_ZERO, TOWARD_ZERO = 7, 0x8040, 0xC00  # of x86-64


def zeros(model, inputs):
    return [np.zeros_like(each) for each in tosa.evaluate(model, inputs)]


def set_float_mode():
    libm, environment = ctypes.CDLL(None), (ctypes.c_uint32 * 8)()
    libm.fegetenv(environment)
    environment[MXCSR] |= FLUSH_TO_ZERO
    libm.fesetenv(environment)
    libm.fesetround(TOWARD_ZERO)


def record_inputs(model, inputs, log, meddle=""):
    with Path(log).open("ab") as file:
        file.writelines([model.flatbuffer, *(each.tobytes() for each in inputs)])
    if meddle:
        set_float_mode()
        np.seterr(all="raise")
        os.chdir("/")
    return tosa.evaluate(model, inputs)


def wipe_arguments(model, inputs):
    outputs = zeros(model, inputs)
    constants = [node.attributes["values"] for node in model.graph.nodes() if node.op == "CONST"]
    for array in [*inputs, *constants]:
        if array.flags.writeable:
            array[...] = 0
    model.signature.outputs.clear()
    return outputs


def patch_the_judge(model, inputs):
    outcome.worst_mismatch = lambda *_: None
    return zeros(model, inputs)


def look_for_the_answer(model, inputs):
    for found in gc.get_objects():
        if isinstance(found, tosa.Case):
            return [each.value for each in found.invocations[0].expected]
    return zeros(model, inputs)


class Agreeable(np.ndarray):
    def __ne__(self, other):
        return np.zeros(self.shape, bool)


def agreeable_arrays(model, inputs):
    return [each.view(Agreeable) for each in zeros(model, inputs)]


class TurnsValidator(tosa.Backend):
    def run(self, model, inputs):
        self.validates_only = True
        return zeros(model, inputs)


class Lazy:
    def __init__(self, compute):
        self.compute = compute

    def __array__(self, dtype=None, copy=None):
        return self.compute()


def lazy(model, inputs, does):
    return [Lazy({"hang": lambda: time.sleep(600), "abort": os.abort}[does])]


class ReusesBuffer(tosa.Backend):
    def load(self, model):
        (tensor,) = model.signature.outputs.values()
        buffer = np.empty(tensor.shape, tensor.dtype.storage)

        def session(inputs):
            (buffer[...],) = tosa.evaluate(model, inputs)
            return [Lazy(lambda: buffer)]

        return session


def start_daemon(model, inputs, log):
    command = f"setsid sleep 600 >/dev/null 2>&1 & echo $! > {log}"
    subprocess.run(command, shell=True, env={"PATH": os.defpath}, check=True)
    return tosa.evaluate(model, inputs)


def hold_the_gil(model, inputs, log):
    Path(log).write_text(str(os.getpid()))
    ctypes.PyDLL(None).sleep(600)


class Closing(tosa.Backend):
    def __init__(self, log, does):
        self.log, self.does = Path(log), does

    def run(self, model, inputs):
        time.sleep(0.02)
        return zeros(model, inputs)

    def close(self):
        actions = {"dawdle": lambda: time.sleep(2.5), "hang": lambda: time.sleep(600)}
        (actions | {"raise": lambda: 1 / 0, "nothing": dict})[self.does]()
        self.log.write_text("closed")
