"""Backends with faults, for the tests to run in real worker processes."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import tosa_conformance as tosa

NASTY = "</script><img src=x onerror=alert(1)> ``` [red]x[/] \x1b[2J\x00\x07 ]]> @you \u202e\ud800"


def zeros(model, inputs):
    return [np.zeros(each.shape, each.dtype.storage) for each in model.signature.outputs.values()]


def rank_5_slice(model, inputs):
    outputs = tosa.evaluate(model, inputs)
    if any(node.op == "SLICE" for node in model.graph.nodes()) and outputs[0].ndim >= 5:
        return [np.where(outputs[0] == 1, 0, 1).astype(outputs[0].dtype)]
    return outputs


def zeroed_slice(model, inputs):
    has_slice = any(node.op == "SLICE" for node in model.graph.nodes())
    outputs = tosa.evaluate(model, inputs)
    return [np.zeros_like(each) if has_slice and each.ndim >= 4 else each for each in outputs]


def wrong_last_column(model, inputs):
    (output,) = tosa.evaluate(model, inputs)
    if output.ndim == 2:
        raise tosa.Unsupported("no matrices")
    if output.ndim == 4:
        output[..., -1] = output[..., -1] == 0
    return [output]


def no_bf16_accumulator(model, inputs):
    if any(node.attributes.get("acc_type") is tosa.DType.BF16 for node in model.graph.nodes()):
        raise tosa.Rejected("no such row")
    return tosa.evaluate(model, inputs)


def nasty(model, inputs):
    raise RuntimeError(NASTY)


def slow(model, inputs, log):
    with Path(log).open("a") as file:
        file.write(f"{os.getpid()}\n")
    time.sleep(0.05)
    return tosa.evaluate(model, inputs)


def on_f16(model, inputs, fault, log=""):
    """Misbehaves on fp16 alone, so that the cases after it show whether the run goes on."""
    if inputs[0].dtype != np.float16:
        return tosa.evaluate(model, inputs)
    if fault == "children":
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        Path(log).write_text(str(child.pid))
        os._exit(0)
    if fault == "flood":
        while True:
            print("x" * 100_000)
    if fault == "unsupported":
        raise tosa.Unsupported("no fp16")
    faults = {"exit": lambda: os._exit(0), "sys.exit": sys.exit, "abort": os.abort, "none": dict}
    return (faults | {"hang": lambda: time.sleep(600), "text": lambda: ["junk"]})[fault]()


class Batching(tosa.Backend):
    """One model spoils any batch that it is in."""

    batch_size = 4

    def prepare(self, models):
        if any(
            each.dtype is tosa.DType.F16 for m in models for each in m.signature.inputs.values()
        ):
            os.abort()

    def run(self, model, inputs):
        return on_f16(model, inputs, "abort")


class Validator(tosa.Backend):
    validates_only = True

    def run(self, model, inputs):
        tosa.evaluate(model, inputs)


class Stateless(tosa.Backend):
    claim = tosa.Claim(profiles=["PRO-INT"], extensions=["EXT-VARIABLE"])

    def run(self, model, inputs):
        return tosa.evaluate(tosa.Model(model.path.read_bytes()), inputs)


def after_pooling(model, inputs, fault):
    """Misbehaves where a depthwise convolution reads a pool, and on neither of them alone."""
    main = model.graph.main
    for node in (node for node in main.nodes if node.op == "DEPTHWISE_CONV2D"):
        if (pool := main.producer(node.inputs[0])) and pool.op.endswith("POOL2D"):
            if fault == "abort":
                os.abort()
            raise (tosa.Rejected if fault == "reject" else tosa.Unsupported)("no such fusion")
    return tosa.evaluate(model, inputs)


def fused_pooling(model, inputs):
    """A fusion, which exposing the pool's result prevents, that flips the next kernel."""
    graph = model.graph.copy()
    for node in (node for node in graph.main.nodes if node.op == "DEPTHWISE_CONV2D"):
        if graph.main.producer(node.inputs[0]) and node.inputs[0] not in graph.main.outputs:
            weights = graph.main.producer(node.inputs[1]).attributes
            weights["values"] = weights["values"][::-1].copy()
    return tosa.evaluate(tosa.Model(graph), inputs)


class WithoutPools(tosa.Backend):
    partial = True

    def run(self, model, inputs):
        if any(node.op == "AVG_POOL2D" for node in model.graph.nodes()):
            raise tosa.Unsupported("no pools")
        return tosa.evaluate(model, inputs)
