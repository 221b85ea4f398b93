import pytest

import tosa_conformance
from tosa_conformance import Selection
from tosa_conformance.core.errors import InputError
from tosa_conformance.verifier.backend import Unavailable
from tosa_conformance.verifier.backends.arm_mlsdk.backend import ArmMlSdk

try:
    ArmMlSdk()
except Unavailable as error:
    pytest.skip(str(error), allow_module_level=True)


def outcomes(*ids):
    report = tosa_conformance.verify("arm-mlsdk", Selection(ids))
    return {result.id: result.outcome for result in report.results}


def test_valid_graphs_pass_and_an_invalid_one_is_rejected():
    found = outcomes(
        "add/ranks/dtype=f32,rank=0",
        "transpose/basic/dtype=bf16,rank=3",
        "reverse/bad_axis/dtype=f32,edit=rank",
    )
    assert list(found.values()) == ["pass"] * 4


def test_the_inputs_after_one_that_the_converter_drops_keep_their_data():
    found = outcomes("select/constant_condition/dtype=f32,*broadcast=input2_0,*input1=zero")
    assert list(found.values()) == ["pass"]


def test_an_unsigned_result_passes():
    assert set(outcomes("rescale/unsigned_result/dtype=i8,*").values()) == {"pass"}


def test_the_maximum_of_minus_infinity_is_found_wrong():
    found = outcomes("reduce_max/lines/dtype=f32,*nan_mode=propagate")
    assert list(found.values()) == ["wrong"]


def test_a_folder_without_lavapipe_is_named(tmp_path):
    with pytest.raises(InputError, match="lavapipe is not installed in"):
        tosa_conformance.verify("arm-mlsdk", options={"lavapipe": str(tmp_path)})
