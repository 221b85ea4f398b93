"""Reading a model and its inputs, and cutting it into cases."""

import importlib.util
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from support import ARM_BIN, Net, cli, files_of, needs_arm, one_case

import tosa_conformance as tosa
from tosa_conformance.core.graph import DYNAMIC
from tosa_conformance.generators.graphs.builder import GraphBuilder

WHOLE = tosa.Selection("model/*/whole")


def whole(model, **options):
    return next(tosa.cases(WHOLE, model=model, **options))


def graph_of(path):
    return tosa.Model(path.read_bytes()).graph.copy()


def saved(graph, path):
    path.write_bytes(tosa.Model(graph).flatbuffer)
    return path


def constants(case):
    nodes = case.model.graph.nodes()
    return {node.outputs[0]: node.attributes["values"] for node in nodes if node.op == "CONST"}


@pytest.fixture
def difference(tmp_path):
    """A model of two inputs, t0 - t1."""
    builder = GraphBuilder()
    operands = [builder.input(tosa.DType.I32, [0, 0]) for _ in range(2)]
    builder.block.outputs = [builder.apply("SUB", *operands)]
    return saved(builder.graph, tmp_path / "difference.tosa")


def test_show_gives_one_screen(models):
    assert cli("show", "--model", "int8.tosa", cwd=models).splitlines() == [
        "int8.tosa: 7 layers",
        "input t0: i8[1, 8, 8, 3]",
        "output t47: i8[1, 32]",
        "constants: 34, with 530 elements",
        "operators: RESCALE 4, CONV2D 3, MAX_POOL2D 1, DEPTHWISE_CONV2D 1, CLAMP 1, AVG_POOL2D 1,"
        " RESHAPE 1",
        "needs TOSA 1.0, level 8K, PRO-INT",
    ]


def test_the_layers_in_turn_compute_the_model(models):
    first, *layers = tosa.cases(
        tosa.Selection(tier="exhaustive"), model=models / "int8.tosa", inputs=models / "int8.npy"
    )
    assert [case.id for case in layers[:2]] == [
        "model/int8/001-conv2d-t10",
        "model/int8/002-max_pool2d-t11",
    ]
    value = np.load(models / "int8.npy")
    for case in layers:
        (invocation,) = case.invocations
        (given,) = invocation.inputs
        np.testing.assert_array_equal(given, value)
        value = invocation.expected[0].value
    np.testing.assert_array_equal(value, first.invocations[0].expected[0].value)


def test_a_layer_that_is_shaped_like_an_earlier_one_is_a_case_too(models):
    ids = cli("list", "--model", models / "f32.tosa").split()
    assert {"model/f32/005-conv2d-t25", "model/f32/006-conv2d-t30"} < set(ids)


def test_inputs_go_by_name_or_by_position(difference, tmp_path):
    a, b = np.int32([5, 7]), np.int32([1, 2])
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b=.npy", b)
    np.savez(tmp_path / "named.npz", t1=b, T0=a)
    np.savez(tmp_path / "plain.npz", a, b)
    for inputs in (
        [a, b],
        {"t1": b, "t0": tmp_path / "a.npy"},
        [f"t1={tmp_path / 'b=.npy'}", a],
        [a, tmp_path / "b=.npy"],
        tmp_path / "named.npz",
        tmp_path / "plain.npz",
    ):
        assert whole(difference, inputs=inputs).invocations[0].expected[0].value.tolist() == [4, 5]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([np.int32([1, 2])] * 3, "has only 2 input"),
        ({"t2": np.int32([1, 2])}, "unknown input 't2'"),
        ([np.int32([[1, 2]])], r"it has shape \[1, 2\]"),
        ([np.float32([1, 2])], "it holds float32"),
        ([np.int64([1, 1 << 31])], "outside"),
        ([np.int32([1, -(1 << 31)]), np.int32([1, 1])], "no defined result at SUB, which writes"),
    ],
)
def test_an_input_that_does_not_fit_is_refused(difference, inputs, message):
    with pytest.raises(tosa.InputError, match=message):
        whole(difference, inputs=inputs)


@pytest.mark.parametrize("glob", ["gather/basic", "scatter/basic", "log/basic", "intdiv/ranks"])
def test_seeded_inputs_give_a_defined_and_finite_result(glob, tmp_path):
    path = saved(one_case(glob).model.graph, tmp_path / "model.tosa")
    for seed in range(5):
        case = whole(path, seed=seed)
        (expected,) = case.invocations[0].expected
        assert case.verdict == "valid"
        assert np.isfinite(expected.dtype.widen(expected.value)).all()


def test_a_dynamic_batch_and_a_minus_one_are_settled_from_the_input(models, tmp_path):
    graph = graph_of(models / "int8.tosa")
    main, graph.version = graph.main, "1.1"
    for name in [*main.inputs, *(node.outputs[0] for node in main.nodes if node.inputs)]:
        main.tensors[name] = replace(
            main.tensors[name], shape=(DYNAMIC, *main.tensors[name].shape[1:])
        )
    main.producer(main.nodes[-1].inputs[1]).attributes["values"] = np.int64([-1, 32])
    path = saved(graph, tmp_path / "dynamic.tosa")
    for inputs, batch in ([], 1), ([np.ones((3, 8, 8, 3), np.int8)], 3):
        case = whole(path, inputs=inputs)
        assert (case.verdict, case.model.graph.version) == ("valid", "1.0")
        assert case.model.graph.main.output_types[0].shape == (batch, 32)


def test_an_invalid_model_is_refused_with_operator_tensor_and_rule(models, tmp_path):
    graph = graph_of(models / "int8.tosa")
    graph.main.producer("t11").attributes["stride"] = (0, 2)
    output = cli("verify", "--model", saved(graph, tmp_path / "bad.tosa"), code=2)
    assert "bad.tosa: the model is invalid at MAX_POOL2D, which writes 't11'" in output
    assert "max_pool2d.stride_range" in output


@pytest.mark.parametrize(
    "suffix", [".tosa", ".mlir", ".mlirbc", ".json", ".tflite", ".onnx", ".h5"]
)
def test_a_damaged_file_is_named(suffix, tmp_path):
    path = tmp_path / f"damaged{suffix}"
    path.write_bytes(b"\x01not a model")
    assert f"damaged{suffix}:" in cli("show", "--model", path, code=2)


def test_layers_never_stand_in_for_a_model_outside_the_claim(models):
    words = "verify", "--model", models / "f32.tosa", "--profile", "PRO-INT"
    assert "model/f32/whole needs TOSA 1.0, level 8K, PRO-FP" in cli(*words, code=2)


@needs_arm
def test_mlir_and_json_give_the_same_result(models, tmp_path):
    def translate(source, name, *flags):
        subprocess.run([ARM_BIN / "tosa-translate", *flags, source, "-o", name], check=True)
        return name

    schema = f"--tosa-flatbuffer-schema={ARM_BIN / 'tosa.fbs'}"
    text = translate(models / "int8.tosa", tmp_path / "a.mlir", "--deserialize")
    arm_json = translate(text, tmp_path / "a.json", "--serialize-json", schema)
    from_windows = tmp_path / "b.MLIR"
    from_windows.write_text(text.read_text(), encoding="utf-8-sig", newline="\r\n")
    first, *others = (
        whole(path, inputs=models / "int8.npy").invocations[0].expected[0].value
        for path in (models / "int8.tosa", text, arm_json, from_windows)
    )
    for other in others:
        np.testing.assert_array_equal(other, first)
    text.write_text(text.read_text().replace("tosa.max_pool2d", "tosa.max_pool2d !"))
    with pytest.raises(tosa.InputError, match=r"a\.mlir:\d+:\d+: error"):
        whole(text)


@pytest.mark.skipif(
    not importlib.util.find_spec("tosa_converter_for_tflite"), reason="needs the tflite extra"
)
def test_a_tflite_file_is_converted(tmp_path):
    net, path = Net(), tmp_path / "abs.tflite"
    path.write_bytes(net.model(net.op("ABS", net.input("f32", [[0, 0]]))).tflite())
    case = whole(path, inputs=[np.float32([[-2, 3]])])
    assert case.invocations[0].expected[0].value.tolist() == [[2, 3]]


@pytest.mark.parametrize("name", ["int8", "f32"])
def test_an_anonymous_model_keeps_no_weight_and_no_input(models, name):
    options = {"inputs": models / f"{name}.npy"}
    real, other = (whole(models / f"{name}.tosa", anonymous=a, **options) for a in (False, True))
    layers = [node for node in real.model.graph.nodes() if "CONV" in node.op]
    for weight in (name for node in layers for name in node.inputs[1:3]):
        assert np.mean(constants(real)[weight] == constants(other)[weight]) < 0.2
    assert np.mean(real.invocations[0].inputs[0] == other.invocations[0].inputs[0]) < 0.2
    assert len(np.unique(other.invocations[0].expected[0].value)) > 4


def test_an_imported_model_is_an_ordinary_suite(models, tmp_path):
    for name in "one", "two":
        cli("import", models / "f32.tosa", "--input", models / "f32.npy", "-o", tmp_path / name)
    assert files_of(tmp_path / "one") == files_of(tmp_path / "two")
    stored = next(tosa.cases(WHOLE, suite=tmp_path / "one"))
    right = stored.invocations[0].expected[0].value
    assert tosa.judge(stored, [right]).outcome == "pass"
    assert tosa.judge(stored, [right * np.float32(1.001)]).kind == "budget"
    words = "verify", "--suite", "one", "--backend", "mutant:conv-flips-kernel"
    assert "CONV2D+CLAMP, which writes t6 (layer 1 of 18)" in cli(*words, cwd=tmp_path, code=1)


@needs_arm
@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc"])
@pytest.mark.parametrize("outer", ["f64", "f32"])
def test_a_graph_with_f64_anywhere_is_refused(tmp_path, suffix, outer):
    def model(inner):
        (tmp_path / "net.mlir").write_text(
            f"""// tensor<4xf64> in a comment is none
            func.func @main(%x: tensor<4x{outer}>) -> tensor<4x{outer}> {{
              %a = tosa.cast %x : (tensor<4x{outer}>) -> tensor<4x{inner}>
              %y = tosa.cast %a : (tensor<4x{inner}>) -> tensor<4x{outer}>
              return %y : tensor<4x{outer}>
            }}"""
        )
        words = [ARM_BIN / "tosa-opt", "net.mlir", "--emit-bytecode", "-o", "net.mlirbc"]
        subprocess.run(words, cwd=tmp_path, check=True)
        return tmp_path / f"net{suffix}"

    with pytest.raises(tosa.InputError, match="TOSA has no type f64"):
        whole(model("f64" if outer == "f32" else "f16"))
    if outer == "f32":
        assert whole(model("f16")).verdict == "valid"


def test_a_model_may_give_a_block_scaled_result(tmp_path):
    case = next(tosa.cases(tosa.Selection("cast/*/dtype=f32_bs32f4e2m1*", valid_only=True)))
    assert tosa.verify(model=saved(case.model.graph, tmp_path / "m.tosa")).passed
