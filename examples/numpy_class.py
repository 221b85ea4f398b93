"""A backend as a class: tosa-conformance verify --backend examples/numpy_class.py:Interpreter"""

import numpy as np

from tosa_conformance import Backend, Claim, Unsupported

KERNELS = {
    "CONST": lambda values: values,
    "BITWISE_AND": np.bitwise_and,
    "BITWISE_NOT": np.invert,
    "TRANSPOSE": lambda tensor, perms: tensor.transpose(perms),
}


class Interpreter(Backend):
    name = "numpy-example"
    version = np.__version__
    claim = Claim(profiles=["PRO-INT"], version="1.0", level="8K")
    partial = True

    def load(self, model):
        """Called once for each graph. A compiler would compile here."""
        block = model.graph.main
        for node in block.nodes:
            if node.op not in KERNELS:
                raise Unsupported(node.op)

        def run(inputs):
            values = dict(zip(block.inputs, inputs, strict=True))
            for node in block.nodes:
                operands = [values[name] for name in node.inputs]
                values[node.outputs[0]] = KERNELS[node.op](*operands, **node.attributes)
            return [values[name] for name in block.outputs]

        return run
