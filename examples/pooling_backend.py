"""The backend of docs/tutorial.md: three operators in NumPy, one of which has a bug."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import tosa_conformance as tosa


def max_pool2d(image, kernel, stride, pad, nan_mode):
    padding = [(0, 0), pad[:2], pad[2:], (0, 0)]
    padded = np.pad(image, padding, constant_values=0)
    windows = sliding_window_view(padded, kernel, axis=(1, 2))
    return windows[:, :: stride[0], :: stride[1]].max(axis=(-2, -1))


KERNELS = {
    "CONST": lambda values: values,
    "TRANSPOSE": lambda tensor, perms: tensor.transpose(perms),
    "MAX_POOL2D": max_pool2d,
}


def run(model, inputs):
    graph = model.graph.main
    values = dict(zip(graph.inputs, inputs, strict=True))
    for node in graph.nodes:
        if node.op not in KERNELS:
            raise tosa.Unsupported(node.op)
        operands = [values[name] for name in node.inputs]
        values[node.outputs[0]] = KERNELS[node.op](*operands, **node.attributes)
    return [values[name] for name in graph.outputs]
