"""A runtime that reads ONNX: --backend examples/tract_backend.py:Tract

It needs `pip install onnx tract`.
"""

import tempfile
from pathlib import Path

import tract

import tosa_conformance as tosa


class Tract(tosa.Backend):
    name = "tract"
    version = tract.version()
    partial = True  # ONNX cannot say all that TOSA can
    rounding = "double"

    def run(self, model, inputs):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            path.write_bytes(model.onnx(inputs))
            try:
                runnable = tract.onnx().load(path).into_model().into_runnable()
            except tract.TractError as error:
                is_lacking = "Unimplemented" in str(error) or "nsupported" in str(error)
                raise (tosa.Unsupported if is_lacking else tosa.Rejected)(str(error)) from None
        return [output.to_numpy() for output in runnable.run(list(inputs))]
