import os

import pytest

import tosa_conformance
from tosa_conformance import Selection
from tosa_conformance.core.errors import InputError

OUTCOMES = {
    "pad/basic/dtype=f32,rank=3": "pass",
    "slice/basic/dtype=i8,rank=3": "pass",
    "max_pool2d/basic/dtype=f32,stride=2_1,pad=2_1_0_1": "pass",
    "max_pool2d/before_layout/dtype=f32,step2.op=transpose": "pass",
    "reshape/basic/dtype=i32,rank=3": "wrong",
    "tile/high_rank/dtype=f32,rank=6": "wrong",
    "tile/basic/dtype=bool,rank=3": "unsupported",  # says TIM-VX's log
}


@pytest.mark.skipif("TIM_VX_SDK" not in os.environ, reason="TIM_VX_SDK names no SDK")
@pytest.mark.parametrize("layout_inference", ["on", "off"])
def test_a_sample_has_passes_known_faults_and_gaps(layout_inference):
    options = {"layout_inference": layout_inference}
    report = tosa_conformance.verify("tim-vx", Selection(list(OUTCOMES)), options=options)
    assert {result.id: result.outcome for result in report.results} == OUTCOMES


def test_a_folder_that_is_no_sdk_is_named(tmp_path):
    with pytest.raises(InputError, match=f"there is no {tmp_path}"):
        tosa_conformance.verify("tim-vx", Selection(["tile/basic"]), options={"sdk": str(tmp_path)})
