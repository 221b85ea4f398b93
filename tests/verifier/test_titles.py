"""A title says only what is true of its fault, as far as the backend can be asked."""

import pytest
from support import ROOT, cli, write

from tosa_conformance.verifier.reports.jsonl import read_report
from tosa_conformance.verifier.triage.causes import likely_causes

MUTANTS = f"{ROOT}/tests/mutant_backend.py:Backend"


@pytest.fixture
def titles(tmp_path):
    """From the report's file, as a merge would read it."""

    def run(backend, *words, code=1):
        words = *words, "--valid-only", "--backend", backend, "--report", "r.jsonl", "-j1"
        cli("verify", *words, cwd=tmp_path, code=code)
        report = read_report(tmp_path / "r.jsonl")
        return [cause.title for cause in likely_causes(report.failures, report.results)]

    return run


def spec_of(tmp_path, op, *groups):
    return write(
        tmp_path / "s.json",
        f'{{"format_version": 2, "op": "{op}", "groups": [{", ".join(groups)}]}}',
    )


@pytest.mark.parametrize(
    ("confounder", "false_trait"),
    [
        ('"dtype": "i32", "shape": [[300], [400], [500], [600]]', "i32"),
        ('"dtype": "f32", "shape": [[2, 300], [2, 400], [3, 500], [3, 600]]', "rank"),
        ('"dtype": "f32", "form": "const", "shape": [[300], [400], [500], [600]]', "constant"),
    ],
)
def test_a_trait_that_only_goes_with_the_fault_gives_way(titles, tmp_path, confounder, false_trait):
    short = f'{{"name": "short", "dtype": "f32", "shape": {[[n] for n in range(200, 250)]}}}'
    spec = spec_of(tmp_path, "ABS", short, f'{{"name": "long", {confounder}}}')
    (title,) = titles(MUTANTS, "--specs", spec, "--backend-option=name=abs-skips-all-past-256")
    assert title.endswith("only with an axis longer than 256")
    assert false_trait not in title


def test_a_refusal_that_does_not_need_a_zero_point_is_not_named_after_it(titles, tmp_path):
    script = """
        import tosa_conformance as tosa
        def run(model, inputs):
            if inputs[0].shape[0] % 7 == 3:
                raise tosa.Rejected("no such shape")
            return tosa.evaluate(model, inputs)
    """
    write(tmp_path / "mine.py", script)
    plain = f'{{"name": "plain", "dtype": "i8", "shape": {[[7 * n + 1] for n in range(40)]}}}'
    offset = '{"name": "zp", "dtype": "i8", "shape": [[3], [10]], "operands": {"output_zp": 5}}'
    found = titles("mine:run", "--specs", spec_of(tmp_path, "NEGATE", plain, offset))
    assert found == ["NEGATE: rejected-valid saying “no such shape”"]


def test_without_a_backend_to_ask_a_title_says_what_was_seen():
    report = read_report(ROOT / "tests/data/format-2/sentences.jsonl")
    (cause,) = likely_causes(report.failures, report.results)
    assert cause.title == "CONCAT: wrong giving 0, seen only at rank 5 and above"


@pytest.mark.long
def test_one_loss_of_precision_in_several_operators_is_one_cause(titles):
    words = (
        "intdiv/r*",
        "maximum/ranks",
        "reduce_max/every_axis",
        "--dtype=i32",
        "--exclude-tag=chain",
    )
    (title,) = titles(MUTANTS, *words, "--backend-option=name=int32-goes-through-fp32")
    assert "wrong in the low bits of large values" in title


FUSED = """
    import tosa_conformance as tosa
    def run(model, inputs):
        nodes = [node for node in model.graph.nodes() if node.inputs]
        if nodes[-1].op in ("CONV2D", "MATMUL"):
            raise tosa.Unsupported("no RESCALE follows")
        if nodes[0].op == "MATMUL":
            raise tosa.Unsupported("per-channel products")
        return [output ^ 1 for output in tosa.evaluate(model, inputs)]
"""
FUSING = """
    format_version = 1
    name = "fusing"
    operators = ["CONV2D", "MATMUL", "RESCALE", "CLAMP"]
    dtypes = ["i8", "i32"]
    ops.CONV2D.followed_by = ["RESCALE"]
    ops.MATMUL.followed_by = ["RESCALE"]
    ops.RESCALE.preceded_by = ["CONV2D", "MATMUL"]
    ops.CLAMP.preceded_by = ["RESCALE"]
"""


@pytest.mark.long
def test_no_part_leaves_the_target_and_a_fused_layer_is_named_after_its_start(titles, tmp_path):
    write(tmp_path / "mine.py", FUSED)
    target = write(tmp_path / "fusing.toml", FUSING)
    wrong, declined = titles("mine:run", "*/target_fit", "--op=conv2d,matmul", "--target", target)
    assert wrong.startswith("CONV2D together with RESCALE: wrong by one")
    assert declined.startswith("MATMUL together with RESCALE: unsupported saying “per-channel")


def test_a_part_with_another_complaint_is_not_the_culprit(titles, tmp_path):
    write(tmp_path / "mine.py", FUSED)
    (title,) = titles("mine:run", "matmul/feeds/dtype=i8*then=rescale*")
    assert title.startswith("RESCALE together with MATMUL: unsupported saying “per-channel")


def test_two_complaints_of_one_operator_are_two_causes(titles, tmp_path):
    script = """
        def run(model, inputs):
            raise RuntimeError("no scalars" if inputs[0].ndim < 2 else "the tile is too small")
    """
    write(tmp_path / "mine.py", script)
    assert sorted(
        title.split("“")[1].split("”")[0] for title in titles("mine:run", "abs/ranks")
    ) == [
        "RuntimeError: no scalars",
        "RuntimeError: the tile is too small",
    ]


def test_the_reason_of_an_abort_outlasts_a_long_backtrace(titles, tmp_path):
    script = """
        import os
        def run(model, inputs):
            print("loading\\n" * 2000)
            print("thread 'main' panicked at src/ops.rs:12:3:\\nattempt to divide by zero")
            print("stack backtrace:", *(f"  {n}: some::frame" for n in range(2000)), sep="\\n")
            os.abort()
    """
    write(tmp_path / "mine.py", script)
    (title,) = titles("mine:run", "abs/basic/dtype=f32*")
    assert title == "ABS: crash saying “attempt to divide by zero”"


def test_a_wrong_constant_is_blamed_only_where_it_is_wrong(titles, tmp_path):
    script = """
        import tosa_conformance as tosa
        def run(model, inputs):
            graph = model.graph.copy()
            for node in graph.nodes():
                if node.op == "CONST" and node.attributes["values"].ndim == 3:
                    node.attributes["values"] = node.attributes["values"] + 1
                node.op = {"CEIL": "FLOOR"}.get(node.op, node.op)
            return tosa.evaluate(tosa.Model(graph), inputs)
    """
    write(tmp_path / "mine.py", script)
    cases = "const/basic", "transpose/folded/*rank=3*", "ceil/telling_constant"
    found = titles("mine:run", *cases, "--dtype=f32")
    assert sorted(title.partition(":")[0] for title in found) == ["CEIL", "CONST"]
