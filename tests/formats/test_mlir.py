"""The MLIR text, as Arm's tosa-opt reads it."""

import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

import tosa_conformance as tc
from tosa_conformance import DType, Graph, Model, Outcome, Selection, Unavailable
from tosa_conformance.core.graph import DYNAMIC, Block, Node, Tensor
from tosa_conformance.verifier.backends.installed import find_program

F32 = Tensor(DType.F32, (2,))


@pytest.fixture(scope="module")
def tosa_opt():
    try:
        return find_program("tosa-opt", None, "", "tosa_tools", "bin")
    except Unavailable:
        pytest.skip("needs the tosa-tools extra")


def opt(program, text, *flags):
    return subprocess.run([program, *flags], input=text, capture_output=True, text=True)


def first(glob):
    return next(case for case in tc.cases(Selection([glob])) if case.info.twin is None)


def edited(glob):
    return next(case for case in tc.cases(Selection([glob])) if case.info.twin)


def unary(op="ABS", tensor=F32, names=("x", "y"), **attributes):
    source, result = names
    node = Node(op, [source], [result], attributes)
    return Model(Graph({"main": Block([source], [result], dict.fromkeys(names, tensor), [node])}))


def cli(*words):
    command = [sys.executable, "-m", "tosa_conformance", *map(str, words), "-j", "1"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.long
def test_every_valid_smoke_graph_verifies_in_one_module(tosa_opt):
    cases = [case for case in tc.cases(Selection(tier="smoke")) if case.verdict == "valid"]
    text = "".join(case.model.mlir(name=f"case{index}") for index, case in enumerate(cases))
    done = opt(tosa_opt, text)
    assert done.returncode == 0, done.stderr[:2000]
    assert done.stdout.count("func.func @case") == len(cases) > 500


@pytest.mark.parametrize(
    "glob", ["const/basic", "clamp/basic", "conv2d/basic", "rescale/basic", "while_loop/basic"]
)
def test_a_graph_that_went_through_mlir_computes_the_same(tosa_opt, tmp_path, glob):
    path = tmp_path / "again.tosa"
    flag = f"--tosa-serialize=tosa-flatbuffer-filename={path} retain-graph-input-output-names"
    for case in tc.cases(Selection([glob], claim=tc.Claim(version="1.0"))):
        done = opt(tosa_opt, case.model.mlir(), "--tosa-attach-target", flag)
        assert done.returncode == 0, done.stderr
        outputs = tc.evaluate(Model(path.read_bytes()), case.invocations[0].inputs)
        assert tc.judge(case, outputs).outcome is Outcome.PASS, case.id


@pytest.mark.parametrize(
    ("glob", "complaint"),
    [
        ("transpose/perms_repeat", "'tosa.transpose' op expected valid permutation"),
        ("abs/operand_count", "'tosa.abs' op requires"),
        ("cond_if/then_outputs", "'tosa.cond_if' op require same"),
    ],
)
def test_an_invalid_graph_reaches_the_verifier(tosa_opt, glob, complaint):
    assert complaint in opt(tosa_opt, edited(glob).model.mlir()).stderr


def test_control_flow_nests_more_deeply_than_python_calls():
    depth = sys.getrecursionlimit()
    tensors = {"c": Tensor(DType.BOOL, ()), "d": Tensor(DType.BOOL, ())}
    blocks = {"leaf": Block(["c"], ["c"], tensors)}
    for level in range(depth):
        branches = {"then_graph": f"b{level - 1}" if level else "leaf", "else_graph": "leaf"}
        node = Node("COND_IF", ["c", "c"], ["d"], branches)
        blocks[f"b{level}" if level < depth - 1 else "main"] = Block(["c"], ["d"], tensors, [node])
    assert Model(Graph(blocks)).mlir().count('"tosa.cond_if"') == depth


def test_nesting_past_every_level_parses(tosa_opt):
    done = opt(tosa_opt, edited("cond_if/nesting").model.mlir())
    assert done.stdout.count("tosa.cond_if") == 257, done.stderr[:2000]


def test_versions_spell_enumerations_and_variables_differently():
    model = unary("REDUCE_MAX", axis=0, nan_mode="IGNORE")
    assert 'nan_mode = "IGNORE"' in model.mlir(21)
    assert "nan_mode = #tosa.nan_mode<IGNORE>" in model.mlir(24)
    model = first("variable/basic").model
    assert '"tosa.variable"() <{name = ' in model.mlir(21)
    assert '"tosa.variable"() <{sym_name = ' in model.mlir(24)


def test_cast_has_input_unsigned_only_when_it_is_set():
    assert "input_unsigned" not in unary("CAST").mlir()
    assert "input_unsigned" not in unary("CAST", input_unsigned=False).mlir()
    assert "input_unsigned = true" in unary("CAST", input_unsigned=True).mlir()


def test_dynamic_sizes_and_awkward_names_parse(tosa_opt):
    model = unary(tensor=Tensor(DType.F32, (DYNAMIC, 3)), names=('a"\n// -----\n', "\\é"))
    done = opt(tosa_opt, model.mlir(), "--split-input-file")
    assert done.returncode == 0, done.stderr
    assert "tensor<?x3xf32>" in done.stdout


def test_a_constant_keeps_the_bits_of_its_floats(tosa_opt):
    values = np.array([0x7FC01234, 0x80000000], np.uint32).view(np.float32)
    block = Block([], ["y"], {"y": F32}, [Node("CONST", [], ["y"], {"values": values})])
    printed = opt(tosa_opt, Model(Graph({"main": block})).mlir()).stdout
    assert "[0x7FC01234, -0.000000e+00]" in printed


@pytest.mark.parametrize(
    ("model", "why"),
    [
        (unary(tensor=Tensor(DType.F32, (-2,))), "no type with the sizes"),
        (unary(names=("x", "x")), "written twice"),
        (unary("REDUCE_MAX", axis=0, nan_mode="UNKNOWN"), "outside the enumeration"),
        (unary("WHILE_LOOP", cond_graph="main", body_graph="main"), "calls itself"),
        (Model(Graph({"main": Block([], ["y"], {"y": F32})})), "read before it is written"),
    ],
)
def test_what_mlir_cannot_say_is_a_value_error(model, why):
    with pytest.raises(ValueError, match=why):
        model.mlir()


def test_generate_and_import_add_the_text(tmp_path):
    suite, imported = tmp_path / "suite", tmp_path / "imported"
    done = cli("generate", "clamp/attribute", "-o", suite, "--mlir")
    assert "No test.mlir for 1 case" in done.stdout, done.stderr
    assert [path.read_text() for path in suite.rglob("test.mlir")] == [
        first("clamp/attribute").model.mlir(24)
    ]
    assert cli("verify", "--suite", suite).returncode == 0
    cli("import", suite, "-o", imported, "--mlir", "21")
    texts = [path.read_text() for path in imported.rglob("test.mlir")]
    assert len(texts) == 2
    assert all(re.search(r'nan_mode = "\w+"', text) for text in texts)


def test_a_command_gets_the_text_that_it_names():
    # The command rejects a graph, and its message is the file.
    echo = shlex.join(
        [sys.executable, "-c", "import sys; print(open(sys.argv[1]).read()); exit(2)"]
    )
    selection, valid = Selection(["clamp/attribute"]), first("clamp/attribute")
    new, old = (
        tc.verify("command", selection, options={"command": f"{echo} {{{name}}}"}).results
        for name in ("mlir", "mlir21")
    )
    assert new[0].message == valid.model.mlir(24).strip()
    assert old[0].message == valid.model.mlir(21).strip()
    assert (new[1].outcome, old[1].outcome) == (Outcome.UNSUPPORTED, Outcome.INCONCLUSIVE)
