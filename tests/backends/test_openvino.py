import subprocess
import sys
from importlib.util import find_spec

import pytest

import tosa_conformance as tosa

# Importing it here would send usage data.
pytestmark = pytest.mark.skipif(not find_spec("openvino"), reason="needs the openvino extra")


def test_simple_graphs_pass():
    globs = [f"{op}/basic/dtype=f32*" for op in ("conv2d", "abs", "transpose", "max_pool2d")]
    report = tosa.verify(
        "openvino",
        tosa.Selection(
            [*globs, "rescale/modes/dtype=i32_i8,*per_channel=true", "*/adapter_*"], valid_only=True
        ),
    )
    assert report.failures == [] and report.counts[tosa.Outcome.PASS] > 8


def test_its_telemetry_is_never_loaded():
    script = """
import sys
from tosa_conformance.verifier.backends.onnx.openvino import OpenVino
OpenVino()
print([name for name, module in sys.modules.items() if module and "openvino_telemetry" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_no_device_may_stand_in_for_another():
    with pytest.raises(tosa.InputError, match="no device 'AUTO'"):
        tosa.verify("openvino", tosa.Selection("add/crossed"), options={"device": "AUTO"})
