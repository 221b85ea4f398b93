"""model.onnx() and model.tflite(), against the formats' own tools."""

import random
from collections import Counter

import numpy as np
import pytest
from support import Net, case_of, one_case, short_and_long

import tosa_conformance as tosa
from tosa_conformance.formats.tflite import schema
from tosa_conformance.verifier.backends.tflite.litert import LiteRt

onnx = pytest.importorskip("onnx")
litert = pytest.importorskip("ai_edge_litert.schema_py_generated")

OPERATOR_NAMES = {code: name for name, code in vars(litert.BuiltinOperator).items()}


def read(file):
    return litert.ModelT.InitFromPackedBuf(file)


def operators(model, suffix):
    if suffix == "onnx":
        return [node.op_type for node in onnx.load_from_string(model.onnx()).graph.node]
    file = read(model.tflite())
    codes = [file.operatorCodes[each.opcodeIndex] for each in file.subgraphs[0].operators]
    return [OPERATOR_NAMES[each.builtinCode] for each in codes]


def test_our_numbers_are_those_of_litert_s_schema():
    assert schema.OPERATOR_CODES.items() <= vars(litert.BuiltinOperator).items()
    for ours, theirs in (
        (schema.Padding, litert.Padding),
        (schema.Activation, litert.ActivationFunctionType),
    ):
        assert {each.name: each.value for each in ours}.items() <= vars(theirs).items()
    tables = {code: name for name, code in vars(litert.BuiltinOptions).items()}
    for op, (code, fields) in schema.OPTIONS.items():
        theirs = [name.lower() for name in vars(getattr(litert, f"{tables[code]}T")())]
        ours = [name.replace("_", "") for name in fields.split() if not name.startswith("new_")]
        assert ours == theirs[: len(ours)], op


def onnx_signature(file):
    onnx.checker.check_model(file, full_check=True)
    graph = onnx.load_from_string(file).graph
    for value in *graph.input, *graph.output:
        declared = value.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type)
        yield value.name, dtype, tuple(size.dim_value for size in declared.shape.dim)


def tflite_signature(file):
    (main,) = read(file).subgraphs
    names = {code: name.lower() for name, code in vars(litert.TensorType).items()}
    for tensor in (main.tensors[index] for index in (*main.inputs, *main.outputs)):
        yield tensor.name.decode(), np.dtype(names[tensor.type]), tuple(tensor.shape)


@pytest.mark.parametrize("count", short_and_long(150, 500))
def test_a_file_has_the_graph_s_signature_whatever_the_inputs(count):
    written = Counter()
    for case in tosa.cases(tosa.Selection(sample=count)):
        inputs, sides = case.invocations[0].inputs, case.model.signature
        for suffix, signature in ("onnx", onnx_signature), ("tflite", tflite_signature):
            try:
                file = getattr(case.model, suffix)(inputs)
            except tosa.Unsupported:
                continue
            assert case.verdict != "error" and file == getattr(case.model, suffix)()
            assert list(signature(file)) == [
                (f"{side}_{number}", tensor.dtype.storage, tensor.shape)
                for side, tensors in (("input", sides.inputs), ("output", sides.outputs))
                for number, tensor in enumerate(tensors.values())
            ], case.id
            written[suffix] += 1
    assert min(written["onnx"], written["tflite"]) > count / 3


@pytest.mark.parametrize(
    ("glob", "in_onnx", "in_tflite"),
    [
        ("conv2d/residual_block/dtype=i8*", "QLinearConv Add", "CONV_2D CONV_2D ADD"),
        (
            "depthwise_conv2d/quantised_layer/dtype=i8*",
            "QLinearConv",
            "DEPTHWISE_CONV_2D MAXIMUM MINIMUM",
        ),
        (
            "matmul/dense/*spelling=int8,*",
            "MatMulInteger QuantizeLinear",
            "FULLY_CONNECTED RESHAPE",
        ),
        ("rescale/quantised_binary/*spelling=mul,*", "DequantizeLinear Mul", "MUL"),
        ("rescale/quantised_mean/*spelling=spatial,*", "ReduceMean", "MEAN RESHAPE"),
    ],
)
def test_quantised_operators_are_written_as_exporters_do(glob, in_onnx, in_tflite):
    model = one_case(glob).model
    assert set(in_onnx.split()) <= set(operators(model, "onnx"))
    assert operators(model, "tflite") == in_tflite.split()


@pytest.mark.parametrize("suffix", ["onnx", "tflite"])
@pytest.mark.parametrize(
    "glob",
    [
        "rescale/basic/dtype=i32,*",
        "rescale/basic/dtype=i8_i32*",
        "table/basic/dtype=i16*",
        "clz",
    ],
)
def test_what_a_format_cannot_say_is_not_emulated(suffix, glob):
    with pytest.raises(tosa.Unsupported):
        getattr(one_case(glob).model, suffix)()


@pytest.mark.parametrize("suffix", ["onnx", "tflite"])
@pytest.mark.parametrize("op", ["MAXIMUM", "MINIMUM", "CLAMP"])
def test_a_nan_is_declined_where_the_format_says_nothing_of_it(suffix, op):
    limits = {"min_val": 0.0, "max_val": np.inf} if op == "CLAMP" else {}
    operands = [np.float32([np.nan, 1]), np.float32([2, 3])][: 1 if limits else 2]
    write = getattr(case_of(op, "f32", *operands, nan_mode="PROPAGATE", **limits).model, suffix)
    assert write([np.nan_to_num(each) for each in operands]) == write()
    with pytest.raises(tosa.Unsupported, match="NaN"):
        write(operands)


@pytest.mark.parametrize("seed", range(20))
def test_random_webs_of_quantised_sums_and_products_get_scales_that_fit(seed):
    """Or they are declined, but never written with scales that mean something else."""
    draw, net = random.Random(seed), Net()
    data = np.random.default_rng(seed).integers(-128, 128, (3, 64))
    zero_points = {net.input("i8", row): draw.randint(-20, 20) for row in data}
    for _ in range(3):
        op, names = draw.choice(["ADD", "SUB", "MUL"]), draw.sample(list(zero_points), 2)
        scales = [1, 1] if op == "MUL" else [draw.uniform(100, 200) for _ in names]
        terms = [
            net.rescale(x, s, zero_points[x], 0, "i32") for x, s in zip(names, scales, strict=True)
        ]
        result = net.rescale(
            net.op(op, *terms), draw.uniform(0.003, 0.005), 0, zp := draw.randint(-9, 9)
        )
        zero_points[result] = zp
    case = net.case(*list(zero_points)[3:])
    result = tosa.run(case, LiteRt(draw.choice(["default", "builtin", "reference"])))
    assert result.outcome == "pass" or "two scales" in result.message


def test_a_tensor_cannot_have_two_zero_points_in_tflite():
    net = Net()
    source = net.input("i8", [1, 2, 3])
    model = net.model(net.rescale(source, 0.5, 1, 0), net.rescale(source, 0.5, 2, 0))
    assert operators(model, "onnx").count("QuantizeLinear") == 2
    with pytest.raises(tosa.Unsupported, match="two zero points"):
        model.tflite()
