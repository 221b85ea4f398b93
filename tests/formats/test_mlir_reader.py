"""Reading MLIR text: each spelling, what surrounds a graph, and text that is broken."""

import random
import re
import subprocess

import numpy as np
import pytest
from support import ARM_BIN, needs_arm, write

import tosa_conformance as tosa
from tosa_conformance.formats.mlir.reader import read_mlir
from tosa_conformance.workflows.models.files import ModelFile

WHOLE = tosa.Selection("model/*/whole")
X = np.int32([1, -2, 3, -4])


def function(body, argument="I4", result="I4"):
    text = f"func.func @main(%x: {argument}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"
    return spelled(text)


def spelled(text):
    types = {"I4": "tensor<4xi32>", "F4": "tensor<4xf32>", "B": "tensor<i1>", "N": "tensor<i32>"}
    return re.sub(r"\b(I4|F4|B|N)\b", lambda found: types[found[1]], text)


@pytest.fixture
def outputs(tmp_path):
    def run(text, *inputs, **options):
        model = write(tmp_path / "m.mlir", spelled(text))
        case = next(tosa.cases(WHOLE, model=model, inputs=list(inputs), **options))
        return [each.value.tolist() for each in case.invocations[0].expected]

    return run


@pytest.mark.parametrize(
    "operation",
    [
        '"tosa.maximum"(%x, %c) <{nan_mode = "IGNORE"}>',
        '"tosa.maximum"(%x, %c) {nan_mode = #tosa.nan_mode<IGNORE>}',
        "tosa.maximum %x, %c {nan_mode = IGNORE, other.note = [1, {a = @b}]}",
        "tosa.maximum %x, // a remark\n %c nan_mode<IGNORE>",
    ],
)
def test_each_spelling_of_an_attribute(outputs, operation):
    body = f"%c = arith.constant dense<0.5> : F4\n%y = {operation} : (F4, F4) -> F4"
    x = np.float32([np.nan, 0, 1, 2])
    assert outputs(function(body, "F4", "F4"), x) == [[0.5, 0.5, 1, 2]]


@pytest.mark.parametrize(
    ("literal", "values"),
    [
        ("dense<[[1, 0x7F], [200, -3]]> : tensor<2x2xi8>", [[1, 127], [-56, -3]]),
        ("dense<[0xFF80, 1.5e+00]> : tensor<2xbf16>", [-np.inf, 1.5]),
        ('dense<"0x0000803F"> : tensor<2xf32>', [1, 1]),
        ('dense<"0x0501"> : tensor<9xi1>', [1, 0, 1, 0, 0, 0, 0, 0, 1]),
        ('dense<"0x010001"> : tensor<3xi1>', [1, 0, 1]),
        ('dense<"0x0F07"> : tensor<2xi4>', [-1, 7]),
        ('dense<"0xFEFFFFFFFFFF000000000001"> : tensor<2xi48>', [-2, 1 << 40]),
        ("dense_resource<blob.1> : tensor<2xi16>", [1, -1]),
        ("#named", [7]),
    ],
)
def test_each_form_of_a_constant(literal, values):
    kind = literal.partition(" : ")[2] or "tensor<1xi8>"
    text = f"""#named = dense<7> : tensor<1xi8>
    func.func @main() -> {kind} {{
      %y = "tosa.const"() <{{values = {literal}}}> : () -> {kind}
      return %y : {kind}
    }}
    {{-# dialect_resources: {{ builtin: {{ blob.1: "0x020000000100FFFF" }} }} #-}}"""
    assert read_mlir(text, "m").graph.main.constants()["y"].tolist() == values


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%y = arith.constant dense<4294967296> : I4", "m:2:1: error: .* does not fit into i32"),
        ("%y = arith.constant dense<[1, 2]> : I4", "it has 2 elements"),
        ("%y = arith.constant dense<1.5> : I4", "m:2:1: error"),
        ("%y = tosa.abs %z : (I4) -> I4", "%z is used before it is defined"),
        ("%y = tosa.abs %x : (F4) -> I4", "is used as another type"),
        ("%y = tosa.clamp %x min_val(0.5 : f32) max_val(1 : i32) : (I4) -> I4", "no value of i32"),
        ("%y = tosa.reverse %x : (I4) -> I4", "tosa.reverse lacks axis.$"),
        ("%y = tosa.abs %x (I4) -> I4", "m:2:18: error: expected an operand"),
        ('%y = "tosa.const"() {value = dense<2> : I4} : () -> I4', "before TOSA 1.0"),
        ("%y = tosa.reshape %x {new_shape = array<i64: 4>} : (I4) -> I4", "before TOSA 1.0"),
        ("%y = tosa.mul %x, %x {shift = 0 : i8} : (I4, I4) -> I4", "before TOSA 1.0"),
        ("%y = tosa.transpose %x, %x : (I4, I4) -> I4", "before TOSA 1.0"),
        ("%y = tosa.div %x, %x : (I4, I4) -> I4", "before TOSA 1.0"),
        ("%y = call @main(%x) : (I4) -> I4", "calls itself"),
    ],
)
def test_a_mistake_is_named_with_its_place(body, message):
    with pytest.raises(tosa.InputError, match=message):
        read_mlir(function(body), "m")


def test_quantised_and_unsigned_types_are_read_as_they_are_stored(outputs):
    quantised = "!e = !quant.uniform<u8<0:255>:f32:0, {0.5:1, 0.25}>\n!q = tensor<2x!e>\n"
    body = "%y = tosa.reverse %x {axis = 0 : i32} : (!q) -> !q"
    assert outputs(quantised + function(body, "!q", "!q"), np.uint8([200, 1])) == [[1, -56]]
    body = "%y = tosa.cast %x : (tensor<4xui8>) -> F4"
    assert outputs(function(body, "tensor<4xui8>", "F4"), np.uint8([200] * 4)) == [[200] * 4]


@pytest.mark.parametrize(
    ("body", "argument", "message"),
    [
        ("%y = tosa.reduce_max %x axis(0) : (T) -> T", "tensor<1xui8>", "on signed integers"),
        ("%y = tosa.add %x, %x : (T, T) -> T", "tensor<4xf64>", "no type f64"),
        ("%y = tosa.abs %x : (T) -> T", "tensor<4xcomplex<f32>>", "no type complex"),
        ("%y = arith.addi %x, %x : T", "I4", "arith.addi, which writes 'y' .line 2."),
        ("%y = tosa.abz %x : (T) -> T", "I4", "did you mean 'ABS'"),
        (
            "%y = tosa.abs %x : (T) -> T\nscf.if %c {\n%z = tosa.clz %y : (T) -> T\n}",
            "I4",
            "scf.if",
        ),
    ],
)
def test_nothing_is_narrowed_or_passed_over(outputs, body, argument, message):
    with pytest.raises(tosa.InputError, match=message):
        outputs(function(re.sub(r"\bT\b", argument, body), argument, argument))


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("tosa.cond_if %go -> (I4) {", "}"),
        ("tosa.cond_if %go : B -> I4 {", "}"),
        ("tosa.cond_if %go (%unused = %x) : B (I4) -> I4 {", "}"),
    ],
)
def test_a_branch_may_use_outer_values(outputs, opening, closing):
    body = f"""%go = arith.constant dense<true> : B
    %zero = arith.constant dense<0> : tensor<1xi8>
    %y = {opening}
      %a = tosa.mul %x, %x, %zero : (I4, I4, tensor<1xi8>) -> I4
      tosa.yield %a : I4
    }} else {{
      tosa.yield %x : I4
    {closing}"""
    assert outputs(function(body), X) == [[1, 4, 9, 16]]


def test_a_loop_carries_the_outer_values_that_it_uses(outputs):
    body = """%one = arith.constant dense<1> : N
    %end = tosa.add %one, %one : (N, N) -> N
    %r:2 = tosa.while_loop (%i = %one, %s = %x) : (N, I4) -> (N, I4) {
      %more = tosa.greater_equal %end, %i : (N, N) -> B
      tosa.yield %more : B
    } do {
    ^bb0(%i: N, %s: tensor<?xi32>):
      %next = tosa.add %i, %one : (N, N) -> N
      %sum = tosa.add %s, %x : (tensor<?xi32>, I4) -> tensor<*xi32>
      tosa.yield %next, %sum : N, tensor<*xi32>
    }
    %y = tosa.identity %r#1 : (I4) -> I4"""
    assert outputs(function(body), X) == [(3 * X).tolist()]


def test_what_a_harness_prints_is_an_output_and_calls_are_followed(outputs):
    text = """module attributes {some.flag} {
      func.func private @print(tensor<*xi32>) attributes {llvm.emit_c_interface}
      func.func @twice(%a: I4) -> I4 {
        %b = tosa.add %a, %a : (I4, I4) -> I4
        return %b : I4
      }
      func.func @main() -> i32 {
        %x = arith.constant dense<[1, 2, 3, 4]> : I4
        %b = call @twice(%x) : (I4) -> I4
        %y = func.call @twice(%b) : (I4) -> I4
        %any = tensor.cast %y : I4 to tensor<*xi32>
        call @print(%any) : (tensor<*xi32>) -> ()
        %code = arith.constant 0 : i32
        return %code : i32
      }
    }"""
    assert outputs(text) == [[4, 8, 12, 16]]


@pytest.mark.parametrize(("stated", "warns"), [("[1, 2, 3, 4]", False), ("[1, 2, 3, 5]", True)])
def test_a_tests_own_expectation_is_held_against_the_specification(outputs, caplog, stated, warns):
    text = f"""func.func @test() {{
      %x = util.unfoldable_constant dense<[1, -2, 3, -4]> : I4
      %y = tosa.abs %x : (I4) -> I4
      check.expect_eq_const(%y, dense<{stated}> : I4) : I4
      return
    }}"""
    assert outputs(text) == [[1, 2, 3, 4]]
    assert ("expects other values of 'y'" in caplog.text) == warns
    assert read_mlir(spelled(text), "m").graph.main.inputs == ["x"]


def test_one_of_several_functions_is_chosen_by_name_or_number(outputs):
    first, second = (function(f"%y = tosa.{op} %x : (I4) -> I4") for op in ("abs", "clz"))
    unreadable = function("%y = what is this").replace("@main", "@other")
    text = f"{first}\n{unreadable}\n// -----\n{second.replace('@main', '@Zeros')}"
    with pytest.raises(tosa.InputError, match=r"--function.*\n +1  main\n +2  other\n +3  Zeros"):
        outputs(text, X)
    assert outputs(text, X, function="main") == [[1, 2, 3, 4]]
    assert outputs(text, X, function="@zeros") == outputs(text, X, function="3") == [[31, 0, 30, 0]]


def test_open_ranks_and_sizes_follow_from_the_input_or_from_what_the_graph_needs(outputs):
    unranked = function(
        "%y = tosa.abs %x : (tensor<*xi32>) -> tensor<*xi32>", *["tensor<*xi32>"] * 2
    )
    assert outputs(unranked, X.reshape(2, 2)) == [[[1, 2], [3, 4]]]
    body = "%y = tosa.transpose %x perms([1, 0]) : (tensor<?x?xi32>) -> tensor<?x5xi32>"
    assert np.shape(outputs(function(body, "tensor<?x?xi32>", "tensor<?x5xi32>"))[0]) == (5, 5)


def test_names_come_from_the_source():
    text = """func.func @main(%arg0: I4 {tf_saved_model.index_path = ["signal"]}) -> I4
        attributes {tf.entry_function = {inputs = "in:0", outputs = "out"}} {
      %0 = tosa.abs %arg0 : (I4) -> I4 loc(fused["a", #b])
      %1 = tosa.abs %0 : (I4) -> I4 loc("file.py":1:2)
      %2 = tosa.abs %1 : (I4) -> I4 loc("out")
      %3 = tosa.abs %2 : (I4) -> I4 loc("out")
      return %3 : I4
    }
    #b = loc("block/conv"("file.py":1:2))"""
    model = read_mlir(spelled(text), "m")
    assert list(model.graph.main.tensors) == ["in:0", "block/conv", "%1", "out~1", "out"]
    assert model.other_names["signal"] == "in:0"


def sample_texts(count):
    groups = "*/basic", "const/block_*", "variable/*", "cond_if/nested", "while_loop/with_branch"
    selection = tosa.Selection(groups, valid_only=True, sample=count, exclude="const/block_codes")
    return [(case, case.model.mlir()) for case in tosa.cases(selection) if case.size < 20_000]


@needs_arm
@pytest.mark.parametrize("flags", [[], ["--mlir-print-op-generic", "--mlir-print-debuginfo"]])
@pytest.mark.long
def test_what_mlir_prints_of_a_case_is_the_same_graph(flags):
    cases, texts = zip(*sample_texts(300), strict=True)
    words = [ARM_BIN / "tosa-opt", "--split-input-file", *flags]
    printed = subprocess.check_output(words, input="// -----\n".join(texts), text=True)
    for case, text, other in zip(cases, texts, printed.split("// -----\n"), strict=True):
        assert tosa.Model(read_mlir(other, case.id).graph).mlir() == text


def mutated(text, others, draw):
    for _ in range(draw.randint(1, 3)):
        tokens, other = (re.findall(r"\w+|\W", each) for each in (text, draw.choice(others)))
        at, start = draw.randrange(len(tokens)), draw.randrange(len(other))
        odd = ["0", "-1", "?", "*", "9" * 25, "65536", "f64", "i1", "ui8", "index", "%0", "%1"]
        new = draw.choice([[], [draw.choice(odd)], other[start : start + draw.choice([1, 9, 99])]])
        tokens[at : at + draw.choice([0, 1, 1, 5])] = new
        text = "".join(tokens)
    return text


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.long
def test_damaged_text_is_read_or_refused_and_nothing_else(tmp_path, seed):
    draw, read = random.Random(seed), 0
    texts = [text for _, text in sample_texts(100) if len(text) < 4000]
    for _ in range(400):
        model = ModelFile(write(tmp_path / "m.mlir", mutated(draw.choice(texts), texts, draw)))
        try:
            read += bool(model.cases(tosa.Selection(), takes_flaws=True))
        except tosa.InputError as error:
            assert "m.mlir" in str(error)
    assert 10 < read < 390
