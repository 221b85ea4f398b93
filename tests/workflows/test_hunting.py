"""Shrinking and fuzzing."""

import math
import re

import numpy as np
import pytest
from support import ROOT, cli, files_of, write

import tosa_conformance as tosa
from tosa_conformance.generators.fuzzing.cases import FuzzedCase
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.generators.specs.linked import built_in_links
from tosa_conformance.suite.index import load_suite

LINKS = [link for some in built_in_links().values() for link in some]
SLICE_BUG = ("--backend", f"{ROOT}/tests/faulty.py:rank_5_slice")


def test_shrink_keeps_the_fault_and_writes_a_bug_report(tmp_path):
    cli("shrink", "slice/ranks/dtype=f32,rank=6,form=input", *SLICE_BUG, "-o", tmp_path)
    (stored,) = load_suite(tmp_path).cases
    (data,) = stored.load().invocations[0].inputs
    assert data.shape == (1,) * 5
    assert {"test.tosa", "test.mlir", "expected_0.npy", "actual_0.npy"} <= files_of(
        stored.path
    ).keys()
    assert np.load(stored.path / "actual_0.npy") != np.load(stored.path / "expected_0.npy")
    assert "SLICE: wrong" in (stored.path / "README.md").read_text()
    cli("verify", "--suite", tmp_path, *SLICE_BUG, code=1)
    cli("verify", "--suite", tmp_path)


@pytest.mark.parametrize(
    ("glob", "op"), [("conv2d/quantised", "RESCALE"), ("conv2d/pad_between", "CONV2D")]
)
def test_shrink_finds_the_operator_at_fault_in_a_chain(tmp_path, glob, op):
    script = f"""
        import tosa_conformance as tosa
        def run(model, inputs):
            (output,) = tosa.evaluate(model, inputs)
            return [output ^ 1 if any(n.op == "{op}" for n in model.graph.nodes()) else output]
    """
    write(tmp_path / "mine.py", script)
    cli("shrink", glob, "--backend", "mine:run", "-o", "out", cwd=tmp_path)
    (case,) = tosa.cases(suite=tmp_path / "out")
    assert [node.op for node in case.model.graph.nodes() if node.op != "CONST"] == [op]
    assert all(math.prod(tensor.shape) == 1 for tensor in case.model.graph.main.tensors.values())


def test_shrink_does_not_drift_to_another_crash(tmp_path):
    script = """
        def run(model, inputs):
            raise RuntimeError("the tail is lost" if inputs[0].size > 2 else "no vector fits")
    """
    write(tmp_path / "mine.py", script)
    output = cli("shrink", "abs/basic", "--backend", "mine:run", "-o", "out", cwd=tmp_path)
    assert "the tail is lost" in output
    (case,) = tosa.cases(suite=tmp_path / "out")
    assert case.invocations[0].inputs[0].size <= 4


def test_nothing_to_shrink(tmp_path):
    assert "nothing to shrink" in cli("shrink", "abs/basic", "-o", tmp_path / "out", code=2)


@pytest.mark.parametrize("glob", ["add/ranks/dtype=f32,rank=2*", "conv2d/basic/dtype=f32,*"])
def test_fuzzed_cases_differ_from_their_template_and_each_other(glob):
    template = plan_cases(tosa.Selection(glob))[0]
    cases = [FuzzedCase(template, 0, number, links=LINKS).load() for number in range(20)]
    assert {case.verdict for case in cases} == {"valid"}
    assert len({str(case.model.graph.main.input_types) for case in cases}) >= 12
    assert any("chain" in case.info.tags for case in cases)


@pytest.mark.long
def test_fuzzing_finds_a_fault_that_no_template_triggers(tmp_path):
    script = """
        import tosa_conformance as tosa
        def run(model, inputs):
            outputs = tosa.evaluate(model, inputs)
            return [~each if each.ndim == 3 else each for each in outputs]
    """
    write(tmp_path / "mine.py", script)
    words = ["bitwise_not/ranks/*rank=2*", "--backend", "mine:run"]
    cli("verify", *words, cwd=tmp_path)
    assert "rank 3" in cli("fuzz", *words, "--count", "60", "-o", "out", cwd=tmp_path, code=1)


@pytest.mark.long
def test_fuzzed_cases_are_valid(tmp_path):
    assert "400 cases: 400 pass" in cli("fuzz", "--count", "400", "-o", tmp_path / "out")


@pytest.mark.long
def test_fuzzing_is_seeded_and_saves_what_it_finds(tmp_path):
    words = ["fuzz", "--op", "slice", "--count", "80", "--seed", "3", *SLICE_BUG]
    assert "SLICE: wrong only at rank 5 and above" in cli(
        *words, "-j1", "-o", tmp_path / "a", code=1
    )
    cli(*words, "-j2", "-o", tmp_path / "b", code=1)
    assert load_suite(tmp_path / "a").identity == load_suite(tmp_path / "b").identity
    cli("verify", "--suite", tmp_path / "a", *SLICE_BUG, code=1)


@pytest.mark.long
def test_a_finding_is_named_after_what_it_shrinks_to_and_a_listed_cause_does_not_fail(tmp_path):
    words = ["fuzz", "floor/basic", "--dtype=f32", "--count=150", "-j1", "-o", "out"]
    script = """
        import tosa_conformance as tosa
        def run(model, inputs):
            graph = model.graph.copy()
            for node in graph.nodes():
                node.op = "ADD" if node.op == "SUB" else node.op
            return tosa.evaluate(tosa.Model(graph), inputs)
    """
    write(tmp_path / "mine.py", script)
    known = "--backend=mine:run"
    assert cli(*words, known, cwd=tmp_path, code=1).startswith("SUB: wrong")
    for stored in load_suite(tmp_path / "out").cases:
        assert stored.info.id.startswith("sub/fuzz/")
        assert (stored.path / "README.md").read_text().startswith("# SUB: wrong")
    cli("verify", "sub/ranks", "floor/basic", known, "--write-baseline=k.toml", cwd=tmp_path)
    assert "failed like those listed as" in cli(*words, known, "--expect=k.toml", cwd=tmp_path)


CEIL_BUG = """
    import tosa_conformance as tosa
    def run(model, inputs, types):
        graph = model.graph.copy()
        for node in graph.nodes():
            dtype = graph.main.tensors[node.outputs[0]].dtype
            if node.op == "CEIL" and dtype.label in types.split():
                node.op = "FLOOR"
        return tosa.evaluate(tosa.Model(graph), inputs)
"""


@pytest.mark.long
def test_another_cause_in_a_listed_operator_still_fails(tmp_path):
    write(tmp_path / "mine.py", CEIL_BUG)
    backend = "--backend=mine:run", "-j1", "--backend-option"
    cli("verify", "ceil/ranks", *backend, "types=bf16", "--write-baseline=k.toml", cwd=tmp_path)
    words = "fuzz", "ceil/basic", "--count=30", "--shrink-seconds=0", "--expect=k.toml", *backend
    assert "failed like those listed as: CEIL" in cli(*words, "types=bf16", cwd=tmp_path)
    assert "ceil/fuzz/dtype=f32" in cli(*words, "types=bf16 f32", cwd=tmp_path, code=1)


@pytest.mark.parametrize("folder", ["found", "found.zip"])
@pytest.mark.long
def test_a_finding_joins_the_earlier_ones(tmp_path, folder):
    def shrink(op, backend="zeros"):
        words = f"{op}/basic/dtype=f32*", f"--backend={ROOT}/tests/faulty.py:{backend}"
        cli("shrink", *words, "--shrink-seconds=0", "-o", tmp_path / folder)
        return [case.id.split("/")[0] for case in tosa.cases(suite=tmp_path / folder)]

    assert shrink("abs") == ["abs"]
    for notes in tmp_path.rglob("README.md"):
        notes.write_text("My notes")
    assert shrink("abs") == ["abs"]
    assert shrink("ceil") == ["abs", "ceil"]
    assert shrink("abs", "nasty") == ["abs", "ceil", "abs"]
    assert "your own notes" in cli("generate", "abs/basic", "-o", tmp_path / folder, code=2)
    assert folder.endswith(".zip") or b"My notes" in files_of(tmp_path).values()


ABS_BUG = """
    import tosa_conformance as tosa
    def run(model, inputs, error):
        ops = [node.op for node in model.graph.nodes()]
        outputs = tosa.evaluate(model, inputs)
        return [y ^ int(error) if "ABS" in ops and y.dtype == "int32" else y for y in outputs]
"""


@pytest.mark.parametrize(
    ("listed", "typed", "error", "code"),
    [
        ("abs/ranks", False, 1, 0),
        ("abs/ranks", False, 4096, 1),
        ("abs/basic", False, 1, 1),
        ("abs/ranks/dtype=i32,rank=[12]*", True, 1, 1),
    ],
)
@pytest.mark.long
def test_a_file_excuses_in_fuzz_only_what_it_shows(tmp_path, listed, typed, error, code):
    write(tmp_path / "mine.py", ABS_BUG)
    backend = "--backend=mine:run", "-j1", "--backend-option"
    if typed:
        write(
            tmp_path / "k.toml", f'[[expect]]\ncases = "{listed}"\noutcome = "wrong"\nreason = ""'
        )
    else:
        cli("verify", listed, *backend, "error=1", "--write-baseline=k.toml", cwd=tmp_path)
    words = (
        "fuzz",
        "abs/basic",
        "--dtype=i32,f32",
        "--count=8",
        "--shrink-seconds=0",
        "--expect=k.toml",
    )
    cli(*words, *backend, f"error={error}", cwd=tmp_path, code=code)


@pytest.mark.parametrize("update", ["--write-baseline", "--prune-baseline"])
@pytest.mark.long
def test_an_entry_stops_excusing_a_type_that_was_fixed(tmp_path, update):
    write(tmp_path / "mine.py", CEIL_BUG)
    backend = "--backend=mine:run", "-j1", "--backend-option"
    cli("verify", "ceil/ranks", *backend, "types=bf16 f32", "--write-baseline=k", cwd=tmp_path)
    words = "fuzz", "ceil/basic", "--count=12", "--shrink-seconds=0", "--expect=k", *backend
    cli(*words, "types=f32", cwd=tmp_path)
    cli("verify", "ceil/ranks", *backend, "types=bf16", update, "k", cwd=tmp_path)
    cli(*words, "types=f32", cwd=tmp_path, code=1)
    text = (tmp_path / "k").read_text()
    write(tmp_path / "k", re.sub(r"(?s)triggers = \[.*?\n\]\n", "", text))  # as 0.2 wrote it
    cli(*words, "types=bf16", cwd=tmp_path, code=1)
    cli("verify", "ceil/ranks", *backend, "types=bf16", "--write-baseline=k", cwd=tmp_path)
    cli(*words, "types=bf16", cwd=tmp_path)


@pytest.mark.long
def test_the_time_covers_examining_and_shrinking_the_failures(tmp_path):
    """Each answer takes a tenth of a second, so their number stands for the time."""
    script = """
        import time
        import tosa_conformance as tosa
        def run(model, inputs):
            time.sleep(0.1)
            with open("calls", "a") as calls:
                calls.write(".")
            return [y * 0 for y in tosa.evaluate(model, inputs)]
    """
    write(tmp_path / "mine.py", script)
    words = "bitwise_not/ranks", "--dtype=i8", "--backend=mine:run", "--seconds=4", "-o", "out"
    assert "saved in" in cli("fuzz", *words, cwd=tmp_path, code=1)
    assert len((tmp_path / "calls").read_text()) <= 60
