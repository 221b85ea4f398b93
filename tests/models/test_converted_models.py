"""Models that another tool first converts to TOSA."""

import importlib.util

import numpy as np
import pytest
from support import Net, cli

import tosa_conformance as tosa
from tosa_conformance.workflows.models import converters

WHOLE = tosa.Selection("model/*/whole")


def needs(*modules):
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {missing}")


def result_of(path, **options):
    return next(tosa.cases(WHOLE, model=path, **options)).invocations[0].expected[0].value


def tflite(path, graphs, *, element="FLOAT32", signatures=()):
    """Each graph is a list of operators, with the numbers of their inputs and outputs."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    def made(kind, **fields):
        vars(table := getattr(schema, f"{kind}T")()).update(fields)
        return table

    names = sorted({name for graph in graphs for name, *_ in graph})
    codes = [getattr(schema.BuiltinOperator, name) for name in names]
    model = made("Model", version=3, buffers=[made("Buffer")], subgraphs=[], signatureDefs=[])
    model.operatorCodes = [
        made("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127))
        for code in codes
    ]
    scale = made("QuantizationParameters", scale=[0.5], zeroPoint=[128])
    kind = {"type": getattr(schema.TensorType, element), "shape": [4]}
    kind["quantization"] = scale if element == "UINT8" else None
    for graph in graphs:
        count = 1 + max(number for *_, outputs in graph for number in outputs)
        tensors = [made("Tensor", name=f"tensor {at}", **kind) for at in range(count)]
        ops = [
            made("Operator", opcodeIndex=names.index(n), inputs=i, outputs=o) for n, i, o in graph
        ]
        ends = {"inputs": [0], "outputs": [count - 1]}
        model.subgraphs.append(made("SubGraph", tensors=tensors, operators=ops, **ends))
    for at, key in enumerate(signatures):
        inputs = [made("TensorMap", name="signal", tensorIndex=0)]
        outputs = [made("TensorMap", name="result", tensorIndex=model.subgraphs[at].outputs[0])]
        sides = {"inputs": inputs, "outputs": outputs}
        model.signatureDefs.append(
            made("SignatureDef", signatureKey=key, subgraphIndex=at, **sides)
        )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


for_tflite = needs("tosa_converter_for_tflite", "ai_edge_litert")


@for_tflite
def test_a_signature_is_chosen_and_an_input_has_either_of_its_names(tmp_path):
    graphs = [("ABS", [0], [1])], [("RELU", [0], [1])]
    path, x = (
        tflite(tmp_path / "m.tflite", graphs, signatures=["size", "plus"]),
        np.float32([-1, 2] * 2),
    )
    assert "2  plus" in cli("show", "--model", path, code=2)
    assert result_of(path, function="size", inputs={"signal": x}).tolist() == [1, 2] * 2
    assert result_of(path, function="plus", inputs={"tensor 0": x}).tolist() == [0, 2] * 2


@for_tflite
def test_an_unsigned_model_takes_unsigned_inputs(tmp_path):
    path = tflite(tmp_path / "m.tflite", [[("RELU", [0], [1])]], element="UINT8")
    found = result_of(path, inputs=[np.uint8([3, 200, 127, 255])])
    assert found.view(np.uint8).tolist() == [128, 200, 128, 255]


@for_tflite
def test_an_operator_that_the_converter_leaves_is_named_and_the_rest_is_tested(tmp_path):
    with pytest.raises(tosa.InputError, match="cannot convert its GATHER"):
        result_of(tflite(tmp_path / "bad.tflite", [[("GATHER", [0, 0], [1])]]))
    graph = ("ABS", [0], [1]), ("MATRIX_DIAG", [1], [2]), ("CEIL", [2], [3])
    output = cli("verify", "--model", tflite(tmp_path / "m.tflite", [graph]), code=2)
    assert "invalid at MATRIX_DIAG, which writes 'tensor 2'" in output and "2 pass" in output


def test_a_converter_that_crashes_is_said_to(tmp_path, monkeypatch):
    (program := tmp_path / "converter").write_text("#!/bin/sh\nkill -SEGV $$\n")
    program.chmod(0o755)
    monkeypatch.setattr(converters, "_tflite_converter", lambda: program)
    net = Net()
    (tmp_path / "m.tflite").write_bytes(net.model(net.op("ABS", net.input("f32", [0]))).tflite())
    with pytest.raises(tosa.InputError, match="crashed on it, killed by SIGSEGV"):
        result_of(tmp_path / "m.tflite")


def onnx_file(path, *ops):
    import onnx
    from onnx import helper

    names = ["pixels", *(f"after_{op}" for op in ops)]
    pairs = zip(ops, names, names[1:], strict=False)
    nodes = [helper.make_node(op, [x], [y], name=f"/block/{op}") for op, x, y in pairs]
    ends = ([helper.make_tensor_value_info(names[at], 1, ["batch", 3])] for at in (0, -1))
    graph = helper.make_graph(nodes, "net", *ends)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)
    return path


@needs("torch_mlir", "onnx")
def test_an_onnx_file_gets_its_sizes_from_the_input_and_keeps_its_names(tmp_path):
    path, x = onnx_file(tmp_path / "m.onnx", "Abs", "Floor"), np.float32([[-1.5, 2, 3]] * 5)
    whole, *layers = tosa.cases(model=path, inputs={"pixels": x})
    assert whole.invocations[0].expected[0].value.tolist() == [[1, 2, 3]] * 5
    assert [case.id for case in layers] == [
        "model/m/001-abs-block_abs",
        "model/m/002-floor-block_floor",
    ]
    assert "the TOSA graph that torch-mlir" in cli("verify", "--model", path)


@needs("torch_mlir", "onnx")
def test_what_torch_mlir_cannot_lower_is_a_flaw(tmp_path):
    output = cli("verify", "--model", onnx_file(tmp_path / "m.onnx", "Abs", "Acos", "Exp"), code=2)
    assert "invalid at torch.aten.acos" in output and "2 pass" in output


@pytest.mark.long
@needs("torch_mlir", "torch")
def test_an_exported_program_gets_its_sizes_from_the_input_and_keeps_its_names(tmp_path):
    import torch

    net = torch.nn.Sequential()
    net.dense, net.rectify = torch.nn.Linear(3, 2), torch.nn.ReLU()
    sizes = [{0: torch.export.Dim("batch")}]
    torch.export.save(
        torch.export.export(net, (torch.ones(2, 3),), dynamic_shapes=sizes), tmp_path / "m.pt2"
    )
    x = np.arange(15, dtype=np.float32).reshape(5, 3) - 7
    whole, *layers = tosa.cases(model=tmp_path / "m.pt2", inputs=[x])
    right = net(torch.from_numpy(x)).detach().numpy()
    np.testing.assert_allclose(whole.invocations[0].expected[0].value, right, atol=1e-5)
    assert any("matmul-dense" in case.id for case in layers)


def test_without_the_extra_the_message_gives_the_route(tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    (tmp_path / "m.pt2").write_bytes(b"PK")
    with pytest.raises(tosa.InputError, match=r"extra \[from-torch\]. Or lower it to TOSA"):
        result_of(tmp_path / "m.pt2")
