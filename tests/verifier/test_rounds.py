"""A quick backend gets many cases at once, and each fault is still pinned on its own case."""

import pytest
from support import cli, outcomes, report_lines, write

BACKEND = """
    import os, signal, time
    import numpy as np

    def run(model, inputs):
        if inputs[0].shape == (777,):
            print("about to fail", flush=True)
            {fault}
        return inputs
"""
SIZES = [[size] for size in (*range(1, 100), 777, *range(100, 130))]
SPEC = f'{{"op": "IDENTITY", "groups": [{{"name": "g", "dtype": "i8", "shape": {SIZES}}}]}}'


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [("os.kill(os.getpid(), signal.SIGSEGV)", "crash"), ("time.sleep(60)", "timeout")],
)
@pytest.mark.long
def test_a_fault_in_the_middle_of_a_round(tmp_path, fault, outcome):
    backend = write(tmp_path / "quick.py", BACKEND.format(fault=fault))
    words = ["--specs", write(tmp_path / "spec.json", SPEC), "--report", tmp_path / "r"]
    cli("verify", *words, "--backend", f"{backend}:run", "--timeout", 3, "-j1", code=1)
    found, failing = outcomes(tmp_path / "r"), "identity/g/dtype=i8,shape=777"
    assert found == dict.fromkeys(found, "pass") | {failing: outcome}
    assert len(found) == len(SIZES)
    line = report_lines(tmp_path / "r")[failing]
    assert "about to fail" in line["message"]
    assert 256 in line["traits"]["IDENTITY"]["axis_past"]
