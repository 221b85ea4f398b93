"""A compiler that reads ONNX: --backend examples/tvm_backend.py:Tvm

It needs `pip install onnx apache-tvm`.
"""

import onnx
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

import tosa_conformance as tosa


class Tvm(tosa.Backend):
    name = "tvm"
    version = tvm.__version__
    partial = True
    rounding = "double"

    def run(self, model, inputs):
        try:
            module = from_onnx(onnx.load_from_string(model.onnx(inputs)))
        except NotImplementedError as error:
            raise tosa.Unsupported(str(error)) from None
        module = relax.transform.DecomposeOpsForInference()(module)
        machine = relax.VirtualMachine(tvm.compile(module, target="llvm"), tvm.cpu())
        outputs = machine["main"](*map(tvm.runtime.tensor, inputs))
        return [each.numpy() for each in ([outputs] if hasattr(outputs, "numpy") else outputs)]
