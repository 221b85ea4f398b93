"""A model with invalid or undefined operators, and one that is all constants."""

import pytest
from support import cli, outcomes, run_pytest, write

import tosa_conformance as tosa

FLAWED = """
!f = tensor<2x8xf32>
!n = tensor<2x8xi16>
func.func @main(%x: !f) -> (!f, !n) {
  %two = arith.constant dense<2.0> : tensor<1x1xf32>
  %a = tosa.tanh %x : (!f) -> !f
  %zero = arith.constant dense<1.5> : tensor<1x1xf32>
  %b = tosa.sub %a, %zero : (!f, tensor<1x1xf32>) -> !f
  %square = tosa.pow %b, %two : (!f, tensor<1x1xf32>) -> !f
  %other = "vendor.swirl"(%square) : (!f) -> !f
  %c = tosa.cast %other : (!f) -> !n
  %zeros = tosa.clz %c : (!n) -> !n
  %d = tosa.bitwise_not %zeros : (!n) -> !n
  return %square, %d : !f, !n
}
"""


@pytest.fixture
def flawed(tmp_path):
    return write(tmp_path / "net.mlir", FLAWED)


def test_every_flaw_is_listed_at_once_with_a_way_out(flawed):
    output = cli("show", "--model", flawed, code=2)
    assert "vendor.swirl, which writes 'other' (line 10)" in output
    assert "It got (i16[2, 8]) -> (i16[2, 8]). The nearest legal row has in_out_t = i32" in output
    assert "no defined result at POW" in output and "MUL(x, x)" in output


def test_the_valid_layers_are_judged_but_the_model_gets_no_verdict(flawed, tmp_path):
    words = "verify", "--model", flawed, "--report", tmp_path / "r.jsonl"
    assert "No verdict. The model is flawed" in cli(*words, code=2)
    found = {name.split("/")[2]: each for name, each in outcomes(tmp_path / "r.jsonl").items()}
    layers = "001-tanh-a", "002-sub-b", "003-pow-square", "004-cast-c", "005-bitwise_not-d"
    assert found == {"whole": "unjudged"} | dict.fromkeys(layers, "pass")
    assert "004-cast-c" in cli(*words, "--backend", "mutant:cast-truncates", code=1)
    assert "vendor.swirl" in cli(*words, "model/*/[0-9]*")


def test_no_other_way_turns_a_flawed_model_green(flawed, tmp_path):
    words = "verify", "--model", flawed
    cli(*words, "--partial", "--report", tmp_path / "r.jsonl", code=2)
    cli("report", tmp_path / "r.jsonl", "--markdown", tmp_path / "r.md", code=2)
    assert "vendor.swirl" in (tmp_path / "r.md").read_text()
    cli(*words, "--write-baseline", tmp_path / "known.toml", code=2)
    cli("import", flawed, "-o", tmp_path / "suite", code=2)
    assert not (tmp_path / "known.toml").exists() and not (tmp_path / "suite").exists()
    assert not tosa.verify(model=flawed).passed
    run_pytest(tmp_path, "--tosa-backend", "builtin", "--tosa-model", flawed, code=2)


def test_only_a_result_that_other_inputs_could_mend_points_to_them(tmp_path):
    text = """func.func @main(%x: !n) -> !n {
      %c = arith.constant dense<CONSTANT> : !n
      %y = tosa.OPERATOR %c, %x : (!n, !n) -> !n
      %z = tosa.logical_left_shift %x, %c : (!n, !n) -> !n
      return RESULT : !n
    }"""
    text = f"!n = tensor<4xi32>\n{text}".replace("RESULT", "%z")
    path = write(tmp_path / "m.mlir", text.replace("CONSTANT", "40").replace("OPERATOR", "add"))
    assert "shift_range" in cli("show", "--model", path)
    assert "--input" not in cli("verify", "--model", path, code=2)
    write(path, text.replace("CONSTANT", "3").replace("OPERATOR", "intdiv"))
    cli("verify", "--model", path)


@pytest.mark.parametrize("op", ["negate", "mul", "rescale", "conv2d", "avg_pool2d", "pad"])
def test_seeded_inputs_leave_a_graph_with_dynamic_operands_valid(op, tmp_path):
    for case in tosa.cases(
        tosa.Selection(ops=op, tags="dynamic-operands", valid_only=True, sample=8)
    ):
        (path := tmp_path / "m.tosa").write_bytes(case.model.flatbuffer)
        assert next(tosa.cases(model=path)).verdict == "valid"


def test_a_graph_of_constants_has_layers_and_the_wrong_one_is_named(tmp_path):
    text = """func.func @main() -> tensor<3xi32> {
      %a = arith.constant dense<[0.75, 2.75, -1.75]> : tensor<3xf32>
      %b = tosa.ceil %a : (tensor<3xf32>) -> tensor<3xf32>
      %c = tosa.sub %b, %a : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %d = tosa.cast %c : (tensor<3xf32>) -> tensor<3xi32>
      %e = tosa.clz %d : (tensor<3xi32>) -> tensor<3xi32>
      return %e : tensor<3xi32>
    }"""
    words = "--model", write(tmp_path / "m.mlir", text), "--report", tmp_path / "r.jsonl"
    output = cli("verify", *words, "--backend", "mutant:cast-truncates", code=1, cwd=tmp_path)
    assert "The first operator on constants that is wrong: CAST, which writes d" in output
    wrong = [name for name, each in outcomes(tmp_path / "r.jsonl").items() if each == "wrong"]
    assert sorted(wrong) == ["model/m/003-cast-d", "model/m/whole"]
    assert not any(case.model.graph.main.inputs for case in tosa.cases(model=tmp_path / "m.mlir"))


def test_elided_constants_are_made_up_and_the_report_says_so(tmp_path):
    text = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %w = "tosa.const"() <{values = dense_resource<__elided__> : tensor<4xf32>}> : () -> tensor<4xf32>
      %y = tosa.sub %x, %w : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      return %y : tensor<4xf32>
    }"""  # noqa: E501
    path = write(tmp_path / "m.mlir", text)
    assert "with made-up constants" in cli("verify", "--model", path)
    assert len(set(next(tosa.cases(model=path)).model.graph.main.constants()["w"])) == 4
