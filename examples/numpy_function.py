"""A backend as a function: tosa-conformance verify --backend examples/numpy_function.py:run"""

import numpy as np

from tosa_conformance import Rejected, Unsupported


def run(model, inputs):
    """Runs graphs that are one REVERSE of a run-time input."""
    block = model.graph.main
    if [node.op for node in block.nodes] != ["REVERSE"]:
        raise Unsupported("only a lone REVERSE")
    axis = block.nodes[0].attributes["axis"]
    if not 0 <= axis < inputs[0].ndim:
        raise Rejected(f"there is no axis {axis}")
    return [np.flip(inputs[0], axis)]
