import numpy as np
import pytest
from support import ROOT

import tosa_conformance as tosa


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with int8.tosa, f32.tosa and f16.tosa, and an input for each."""
    folder = tmp_path_factory.mktemp("models")
    cases = tosa.cases(specs=[ROOT / "tests/data/networks.json"])
    for name, case in zip(("int8", "f32", "f16"), cases, strict=True):
        (folder / f"{name}.tosa").write_bytes(case.model.flatbuffer)
        np.save(folder / f"{name}.npy", case.invocations[0].inputs[0])
    return folder
