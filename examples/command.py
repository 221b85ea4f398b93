"""A backend as a program: --command "python examples/command.py {desc} {out}"

The oracle stands in for your implementation.
"""

import json
import sys
from pathlib import Path

import numpy as np

from tosa_conformance import Model, Rejected, evaluate

REJECTED, UNSUPPORTED = 2, 3


def main(desc_path, out):
    folder, desc = Path(desc_path).parent, json.loads(Path(desc_path).read_text())
    model = Model((folder / desc["tosa_file"]).read_bytes())
    # NumPy loads bf16 and fp8 files as raw bits, so give each input its own type.
    types = [tensor.dtype.storage for tensor in model.signature.inputs.values()]
    files = [folder / name for name in desc["ifm_file"]]
    inputs = [np.load(file).view(dtype) for file, dtype in zip(files, types, strict=True)]
    if model.signature.variables:
        return UNSUPPORTED
    try:
        outputs = evaluate(model, inputs)
    except Rejected as error:
        print(error)
        return REJECTED
    for name, array in zip(desc["ofm_file"], outputs, strict=True):
        np.save(Path(out, name), array)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
