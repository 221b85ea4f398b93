import pytest

import tosa_conformance
from tosa_conformance import Claim, Selection
from tosa_conformance.core.errors import InputError, Unsupported

pytest.importorskip("executorch.exir")

import torch

from tosa_conformance.verifier.backends.executorch.backend import ExecuTorch
from tosa_conformance.verifier.backends.executorch.torch_module import GraphModule

FLIP = "reverse/every_axis/dtype=f32,rank=4,axis=1"
REPEAT = "tile/repeat_basic/dtype=f32,step1.shape=2_3,step1.new_shape=leading_1,multiples=2_1_3"


def case_named(name):
    (case,) = tosa_conformance.cases(Selection([name]))
    return case


def outcome(name, **options):
    backend = ExecuTorch(**options)
    try:
        return tosa_conformance.run(case_named(name), backend).outcome
    finally:
        backend.close()


def eager(model, inputs):
    module = GraphModule(model.graph, inputs)
    return module.results(module(*module.arguments))


def test_the_portable_flip_is_wrong_only_with_channels_last():
    assert outcome(FLIP, layout="contiguous") == "pass"
    assert outcome(FLIP, layout="channels-last") == "wrong"


def test_the_arm_lowering_flips_channels_last():
    assert outcome(FLIP, route="arm", layout="channels-last") == "pass"


def test_an_operator_that_the_arm_lowering_leaves_behind_is_no_pass():
    assert outcome("reshape/basic/dtype=f32,rank=3", route="arm") == "unsupported"


def test_a_case_with_no_input_of_rank_4_is_not_counted_as_channels_last():
    assert outcome("reverse/basic/dtype=f32,rank=3", layout="channels-last") == "unsupported"


def test_leading_ones_and_tile_become_one_repeat():
    case = case_named(REPEAT)
    module = GraphModule(case.model.graph, case.invocations[0].inputs)
    graph = torch.export.export(module, module.arguments).graph
    (repeat,) = graph.find_nodes(op="call_function", target=torch.ops.aten.repeat.default)
    source, multiples = repeat.args
    assert (source.op, source.meta["val"].dim(), multiples) == ("placeholder", 2, [2, 1, 3])


def test_the_translation_is_right_in_plain_pytorch():
    """So a failure in ExecuTorch is not the translation's."""
    selection = Selection(tier="smoke", dtypes=["f32", "i32"], claim=Claim(version="1.0"))
    cases = tosa_conformance.cases(selection)
    results = [tosa_conformance.run(case, eager) for case in cases]
    assert [r.id for r in results if r.outcome not in ("pass", "unsupported")] == []
    passed = {result.op for result in results if result.outcome == "pass"}
    assert passed >= {"TILE", "PAD", "ADD", "REDUCE_SUM", "CONV2D", "MAX_POOL2D"}


def test_an_invalid_graph_that_pytorch_would_accept_is_not_translated():
    cases = tosa_conformance.cases(Selection(["transpose/perms_negative", "pad/negative_padding"]))
    invalid = [case for case in cases if case.info.twin]
    assert invalid
    for case in invalid:
        with pytest.raises(Unsupported):
            eager(case.model, case.invocations[0].inputs)


def test_an_unknown_route_is_refused():
    with pytest.raises(InputError, match="route"):
        ExecuTorch(route="xnnpack")
