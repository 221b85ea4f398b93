import pytest

import tosa_conformance
from tosa_conformance import Selection

pytest.importorskip("onert")

OUTCOMES = {
    "slice/basic/dtype=f32,rank=3": "pass",
    "slice/high_rank/dtype=i32,rank=5": "pass",
    "dim/basic/dtype=f32,rank=3,axis=last": "pass",
    "max_pool2d/basic/dtype=f32,stride=2_1,pad=2_1_0_1": "pass",
    "max_pool2d/before_layout/dtype=f32,step2.op=transpose": "pass",
    "transpose/folded/dtype=f32,rank=3,form=const": "pass",
    "slice/high_rank/dtype=f32,rank=5": "wrong",
    "maximum/ranks/dtype=f32,rank=5": "wrong",
    "reverse/bad_axis/dtype=f32,edit=rank": "accepted-invalid",
    "reduce_sum/high_rank/dtype=f32,rank=5,axis=3": "unsupported",  # says its target file
    "abs/operand_shape/dtype=f32,edit=output_rank": "unsupported",  # a hint, in Circle
    "dim/operand_shape/dtype=f32,edit=output_1": "unsupported",  # also if it is read on
    "tile/basic/dtype=i32,rank=3": "unsupported",  # says onert's log
    "tile/basic/dtype=f16,rank=3": "unsupported",  # says the adapter
}


def outcomes(*ids):
    report = tosa_conformance.verify("onert", Selection(ids))
    return {result.id: result.outcome for result in report.results}


def test_a_sample_has_passes_known_faults_and_gaps():
    found = outcomes(*OUTCOMES)
    assert {name: found[name] for name in OUTCOMES} == OUTCOMES


def test_onert_itself_rejects_a_repeated_axis():
    found = outcomes("transpose/perms_repeat/dtype=f32,*")
    assert any("edit=" in name for name in found)
    assert set(found.values()) == {"pass"}


def test_a_graph_that_corrupts_the_heap_spoils_no_other():
    found = outcomes("pad/negative_padding/dtype=f32,*")
    assert {found[name] for name in found if "edit=" not in name} == {"pass"}
    assert {found[name] for name in found if "edit=" in name} <= {"crash", "accepted-invalid"}
