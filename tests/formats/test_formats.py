"""Our readers and writers: round trips, and seeded damage that must end in a clear error."""

import contextlib
import hashlib
import json
import random

import numpy as np
import pytest
from support import ROOT, cli, one_case

import tosa_conformance as tosa
from tosa_conformance.formats import npy
from tosa_conformance.formats.flatbuffer import schema
from tosa_conformance.formats.flatbuffer.reader import read_graph
from tosa_conformance.formats.flatbuffer.writer import write_graph
from tosa_conformance.formats.tensor_files import tensor_bytes
from tosa_conformance.generators.graphs.builder import GraphBuilder, first_row
from tosa_conformance.generators.importer import find_cases
from tosa_conformance.ops import OPERATORS, REMOVED
from tosa_conformance.suite import desc
from tosa_conformance.suite.index import load_suite
from tosa_conformance.testcase.describe import describe_graph
from tosa_conformance.testcase.targets.reader import read_target
from tosa_conformance.verifier.backends.external.process import find_reply
from tosa_conformance.verifier.gate.expectations import Expectations
from tosa_conformance.verifier.reports import html, junit, markdown, merging, terminal
from tosa_conformance.workflows.settings import read_settings

V1 = ROOT / "tests/data/format-1"
ROUNDS = 300
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    7,
    2**70,
    0.5,
    "",
    "each",
    "x",
    [],
    [[]],
    [0],
    ["a"],
    {},
    {"a": 1},
]


@pytest.mark.long
def test_graphs_survive_the_flatbuffer():
    for case in tosa.cases(tosa.Selection(tier="smoke")):
        again = read_graph(case.model.flatbuffer)
        assert describe_graph(again) == describe_graph(case.model.graph), case.id
        assert again.version == case.model.graph.version
        for read, written in zip(again.nodes(), case.model.graph.nodes(), strict=True):
            if "values" in written.attributes:  # the description leaves most of them out
                assert read.attributes["values"].tobytes() == written.attributes["values"].tobytes()


def test_custom_is_read_and_written():
    (case,) = tosa.cases(tosa.Selection(ops="custom"))
    assert read_graph(case.model.flatbuffer).main.nodes == case.model.graph.main.nodes


def test_operators_may_be_stored_in_any_order():
    graph = one_case("conv2d/quantised").model.graph
    graph.main.nodes.reverse()
    ops = [node.op for node in read_graph(write_graph(graph)).main.nodes if node.op != "CONST"]
    assert ops == ["CONV2D", "RESCALE", "CLAMP"]


def test_packed_constants():
    assert schema.pack(tosa.DType.I4, np.int8([1, -2, 7])) == b"\xe1\x07"
    assert schema.pack(tosa.DType.I48, np.int64([-2])) == b"\xfe" + b"\xff" * 5


@pytest.mark.parametrize(("opcode", "name"), REMOVED.items())
def test_removed_operators_are_refused_by_name(opcode, name, monkeypatch):
    monkeypatch.setattr(OPERATORS["ABS"], "opcode", opcode)
    with pytest.raises(tosa.InputError, match=f"marks {name} as removed"):
        read_graph(one_case("abs/basic/dtype=f32*").model.flatbuffer)
    with pytest.raises(tosa.InputError, match=f"marks {name} as removed"):
        tosa.Selection(ops=name.lower())


@pytest.mark.parametrize("dtype", [t for t in tosa.DType if not t.is_mx and t.label != "shape"])
def test_npy_files_as_numpy_saves_them(dtype, tmp_path):
    array = dtype.narrow([[0, 1, 1], [1, 0, 0]])
    np.save(tmp_path / "a.npy", np.asfortranarray(array))
    for data in (tmp_path / "a.npy").read_bytes(), npy.encode(array):
        found = npy.decode(data, dtype)
        assert (found.dtype, found.tobytes()) == (array.dtype, array.tobytes())


def damaged(data, rng):
    data = bytearray(data)
    if rng.random() < 0.1:
        return bytes(data[: rng.randrange(len(data))])
    for _ in range(rng.randint(1, 3)):
        data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 4, 127, 128, 255, rng.randrange(256)])
    return bytes(data)


def mutated(document, rng):
    """A copy of a JSON document with one value replaced or removed."""
    document = json.loads(json.dumps(document))
    holder = document
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.85):
            break
        holder = holder[key]
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(ODD_VALUES)
    return document


def refusals(attempt):
    """Run seeded attempts, in which any exception but InputError fails the test."""
    count = 0
    for seed in range(ROUNDS):
        try:
            attempt(random.Random(seed))
        except tosa.InputError:
            count += 1
    return count


@pytest.mark.parametrize(
    "glob",
    [
        "conv2d/quantised",
        "cond_if/basic",
        "variable/two",
        "dim/drives_pad",
        "resize/basic",
        "clamp/basic",
        "avg_pool2d_adaptive/basic",
    ],
)
@pytest.mark.parametrize("target", ["test.tosa", "desc.json", "input_0.npy"])
def test_damaged_foreign_cases(glob, target, tmp_path):
    case = one_case(glob)
    fields = desc.blind_desc(case.model.signature, 0)
    files = dict(zip(fields["ifm_file"], map(npy.encode, case.invocations[0].inputs), strict=True))
    files |= {"test.tosa": case.model.flatbuffer, "desc.json": json.dumps(fields).encode()}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)

    def attempt(rng):
        data = (
            json.dumps(mutated(fields, rng)).encode()
            if target == "desc.json"
            else damaged(files[target], rng)
        )
        (tmp_path / target).write_bytes(data)
        find_cases(tmp_path)[0].load()

    assert 0 < refusals(attempt) < ROUNDS


def test_damaged_specs(tmp_path):
    document = json.loads((V1 / "spec.json").read_text())

    def attempt(rng):
        (tmp_path / "spec.json").write_text(json.dumps(mutated(document, rng)))
        list(tosa.cases(specs=[tmp_path]))

    assert 0 < refusals(attempt) < ROUNDS


def test_damaged_indexes(tmp_path):
    document = json.loads((V1 / "suite/suite.json").read_text())

    def attempt(rng):
        (tmp_path / "suite.json").write_text(json.dumps(mutated(document, rng)))
        tosa.Selection(dtypes="f32", claim=tosa.Claim(level="8K")).apply(
            load_suite(tmp_path).cases, stored=True
        )

    assert 0 < refusals(attempt) < ROUNDS


def test_damaged_reports(tmp_path):
    lines = [json.loads(line) for line in (V1 / "report.jsonl").read_text().splitlines()]

    def attempt(rng):
        (tmp_path / "r").write_text(
            "".join(json.dumps(line) + "\n" for line in mutated(lines, rng))
        )
        reports = merging.merge([tmp_path / "r"])
        terminal.render(reports[0])
        for view in html, junit, markdown:
            view.render(reports)

    assert 0 < refusals(attempt) < ROUNDS


def test_damaged_expectations_and_settings(tmp_path):
    settings = b'[tool.tosa-conformance]\nbackend = "builtin"\nop = ["add"]\ntimeout = 5\n'

    def attempt(rng):
        (tmp_path / "known.toml").write_bytes(damaged((V1 / "known.toml").read_bytes(), rng))
        (tmp_path / "pyproject.toml").write_bytes(damaged(settings, rng))
        with contextlib.suppress(tosa.InputError):
            read_settings(tmp_path)
        list(Expectations.read([tmp_path / "known.toml"]).matching("a/b/c"))

    assert 0 < refusals(attempt) < ROUNDS


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("a.toml", "x = 1\nname =\xa0'a'", r"name =\xa0"),
        ("a.json", "{\n\u201cop\u201d: 1}", r"\u201cop"),
        ("a.json", "\n", "the file is empty"),
    ],
)
def test_a_syntax_error_shows_its_cause(tmp_path, name, text, shown):
    (tmp_path / name).write_text(text, encoding="utf-8")
    option = "--target" if name.endswith("toml") else "--specs"
    assert shown in cli("list", option, tmp_path / name, code=2)


def test_damaged_targets(tmp_path):
    def attempt(rng):
        data = damaged((ROOT / "tests/data/npu-1.toml").read_bytes(), rng)
        (tmp_path / "npu.toml").write_bytes(data)
        read_target(tmp_path / "npu.toml")

    assert 0 < refusals(attempt) < ROUNDS


@pytest.mark.parametrize("target", ["x.npy", "x_scale.npy", "m.tosa", "both.npz"])
def test_damaged_block_scaled_models(target, tmp_path):
    case = one_case("matmul_t/block_batches/dtype=bs32f6*deployed*")
    ((name, tensor),) = case.model.signature.inputs.items()
    (given,) = case.invocations[0].inputs
    files = tensor_bytes("x.npy", given, tensor.dtype) | {"m.tosa": case.model.flatbuffer}
    values, scales = tosa.split_blocks(given)
    np.savez(tmp_path / "both.npz", **{name: values, f"{name}_scale": scales})
    for file, data in files.items():
        (tmp_path / file).write_bytes(data)
    whole = (tmp_path / target).read_bytes()

    def attempt(rng):
        (tmp_path / target).write_bytes(damaged(whole, rng))
        inputs = [tmp_path / ("both.npz" if target == "both.npz" else "x.npy")]
        list(tosa.cases(tosa.Selection("model/m/0*"), model=tmp_path / "m.tosa", inputs=inputs))

    assert 0 < refusals(attempt) < ROUNDS


def test_damaged_protocol_lines():
    line = b'log {x} {"claim": {"level": "8K"}, "tosa_protocol": 1, "name": "n"} more'
    assert find_reply(line)["name"] == "n"
    replies = [find_reply(damaged(line, random.Random(seed))) for seed in range(ROUNDS)]
    assert {type(reply) for reply in replies} == {dict, type(None)}
    assert find_reply(b'{"tosa_protocol": ' + b"[" * 100_000) is None


def test_endless_and_oversized_input_is_refused(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 100_000)
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(1 << 30)
    assert "nested too deeply" in cli("list", "--specs", tmp_path / "deep.json", code=2)
    assert "limit" in cli("list", "--specs", tmp_path / "huge.json", code=2)
    assert "bytes long" in cli("report", tmp_path / "huge.json", code=2)


def test_a_loop_that_never_ends_is_refused(monkeypatch):
    monkeypatch.setattr("tosa_conformance.core.limits.MAX_BLOCK_RUNS", 500)
    case = one_case("while_loop/basic")
    inputs = [np.int32(2**31 - 1).reshape(()), *case.invocations[0].inputs[1:]]
    with pytest.raises(tosa.InputError, match="more than 500 blocks"):
        tosa.evaluate(case.model, inputs)


def test_many_tensors_below_the_limit_are_refused_before_they_are_computed():
    builder, row = GraphBuilder(), first_row(OPERATORS["TILE"], tosa.DType.F32)
    operands = [
        builder.input(tosa.DType.F32, np.ones((1, 1), np.float32)),
        builder.constant(tosa.DType.SHAPE, np.array([2**14, 2**14])),
    ]
    builder.block.outputs = [builder.add("TILE", operands, {}, row).outputs[0] for _ in range(99)]
    with pytest.raises(tosa.InputError, match="computes over 1,073,741,824 elements"):
        tosa.evaluate(tosa.Model(builder.graph), builder.inputs)


@pytest.mark.parametrize(
    ("glob", "sha256"),
    [("dim/basic/dtype=i8,*", "851cfa6313e6d4a0"), ("resize/basic/dtype=i8", "9fafd6a345cdd8d1")],
)
def test_graph_bytes_do_not_depend_on_the_flatbuffers_release(glob, sha256):
    """These graphs have tables that releases 25.2.10 and 26.12.11 would share differently."""
    assert hashlib.sha256(one_case(glob).model.flatbuffer).hexdigest().startswith(sha256)


def test_files_of_format_1_still_open(tmp_path):
    assert "3 cases: 3 pass" in cli("verify", "--suite", V1 / "suite")
    assert cli("list", "--specs", V1 / "spec.json") == cli("list", "--suite", V1 / "suite")
    assert "1 wrong" in cli("report", V1 / "report.jsonl", code=1)
    zeros = ["--backend", f"{ROOT}/tests/faulty.py:zeros", "--expect", V1 / "known.toml"]
    assert "listed as wrong" not in cli("verify", "--suite", V1 / "suite", *zeros, code=1)


def test_a_file_with_an_unknown_compatibility_feature_is_refused():
    data = one_case("cast/unsigned_basic").model.flatbuffer
    features = (1 << 2).to_bytes(8, "little")
    assert read_graph(data).main.nodes[0].attributes["input_unsigned"]
    with pytest.raises(tosa.InputError, match="needs compatibility feature 40"):
        read_graph(data.replace(features, (1 << 40).to_bytes(8, "little"), 1))
