"""A quantised model is judged layer by layer, on the backend's own values."""

import numpy as np
import pytest
from support import ROOT, Net, cli, needs_arm, outcomes, write

import tosa_conformance as tosa
from tosa_conformance.core.graph import Tensor
from tosa_conformance.formats.tflite.file import File, FileOperator, FileTensor
from tosa_conformance.oracle.quantised.finding import quantised_groups

BACKEND = f"--backend={ROOT}/tests/requantising.py:Requantising"


@pytest.fixture
def deep(tmp_path):
    """Six residual steps, over which a difference of one grows."""
    net = Net()
    value = net.input("i8", np.random.default_rng(0).integers(-100, 100, (1, 256)))
    for _ in range(6):
        branches = value, net.op("REVERSE", net.rescale(value, 0.5, 0, 0), axis=1)
        terms = [
            net.rescale(x, scale, 0, 0, "i32")
            for x, scale in zip(branches, (650, 1100), strict=True)
        ]
        value = net.rescale(net.op("SUB", *terms), 1 / 1024, 0, 0)
    np.save(tmp_path / "x.npy", net.inputs[0])
    return f"--model={net.saved(tmp_path, value)}", f"--input={tmp_path / 'x.npy'}"


def whole(tmp_path):
    return outcomes(tmp_path / "r.jsonl")["model/net/whole"]


def verify(tmp_path, *words, code=0):
    return cli("verify", *words, "--relax=rounding", "--report=r.jsonl", code=code, cwd=tmp_path)


def test_other_rounding_passes_and_truncation_is_pinned_on_a_layer(deep, tmp_path):
    verify(tmp_path, *deep, BACKEND, "--backend-option=scaling=to_even")
    assert whole(tmp_path) == "pass"
    said = verify(
        tmp_path, *deep, "*/*/whole", BACKEND, "--backend-option=scaling=flooring", code=1
    )
    assert "The first layer that is wrong: quantised SUB, which writes t22" in said


SHY = """
    import sys
    sys.path.append({tests!r})
    from requantising import rescaling
    import tosa_conformance as tosa

    def garbles_unless_watched(model, inputs):
        outputs = rescaling("to_even")(model, inputs)
        is_whole = sum(not node.is_constant for node in model.graph.nodes()) > 1
        return [-outputs[0]] if is_whole and len(outputs) == 1 else outputs

    def shows_no_layer(model, inputs):
        if len(model.signature.outputs) > 1:
            raise tosa.Unsupported("one output only")
        return rescaling("to_even")(model, inputs)
"""


def test_right_layers_do_not_stand_in_for_the_model(tmp_path):
    """Each input is a tie, and the table makes either sign of the two ways to round it."""
    net = Net()
    halves = net.rescale(net.input("i8", np.arange(1, 33, 2)), 0.5, 0, 0)
    signs = net.op("TABLE", halves, net.const("i8", [-100, 100] * 128), shape=(16,))
    np.save(tmp_path / "x.npy", net.inputs[0])
    model = f"--model={net.saved(tmp_path, signs)}", "--input=x.npy"
    verify(tmp_path, *model, BACKEND, "--backend-option=scaling=to_even")
    write(tmp_path / "shy.py", SHY.format(tests=str(ROOT / "tests")))
    said = verify(tmp_path, *model, "--backend=shy:garbles_unless_watched", code=1)
    assert "without that it gives other outputs" in said
    assert "could not be judged" in verify(tmp_path, *model, "--backend=shy:shows_no_layer", code=2)
    assert whole(tmp_path) == "unjudged"
    verify(tmp_path, *model, "--backend=shy:shows_no_layer", "--partial")


@pytest.fixture(scope="module")
def softmax(tmp_path_factory):
    """As Arm's converter spells it."""
    pytest.importorskip("tosa_converter_for_tflite")
    declared = Tensor(tosa.DType.I8, (8, 20))
    tensors = [
        FileTensor(declared, scale=np.array(scale), zero_point=zero_point)
        for scale, zero_point in ((0.03, 7), (1 / 256, -128))
    ]
    file = File(tensors, [FileOperator("SOFTMAX", [0], 1, {"beta": 1.0})], [0], [1])
    path = tmp_path_factory.mktemp("softmax") / "net.tflite"
    path.write_bytes(file.serialised(b"TFL3", 3))
    return next(tosa.cases(tosa.Selection("model/*/whole"), model=path))


@needs_arm
def test_a_softmax_is_known_by_what_it_computes(softmax):
    (group,) = quantised_groups(softmax.model.graph)
    assert (group.op, group.terms[0].scale) == ("SOFTMAX", pytest.approx(0.03, rel=1e-5))
    changed = softmax.model.graph.deep_copy()
    shift = next(node for node in changed.main.nodes[::-1] if node.op == "ARITHMETIC_RIGHT_SHIFT")
    shift.attributes["round"] = False
    assert quantised_groups(changed) == []


@needs_arm
@pytest.mark.parametrize(
    ("backend", "module"), [("litert", "ai_edge_litert"), ("onnxruntime", "onnxruntime")]
)
def test_a_softmax_runs_as_one_operator_and_is_held_to_the_real_one(
    softmax, backend, module, tmp_path
):
    pytest.importorskip(module)
    (tmp_path / "net.tosa").write_bytes(softmax.model.flatbuffer)
    verify(
        tmp_path, "--model=net.tosa", "*/*/whole", "*/*/*quantised_softmax*", f"--backend={backend}"
    )
    assert list(outcomes(tmp_path / "r.jsonl").values()) == ["pass", "pass"]
    right = softmax.invocations[0].expected[0].value
    assert tosa.judge(softmax, [right + np.int8(1)], relax=["rounding"]).outcome == "wrong"
