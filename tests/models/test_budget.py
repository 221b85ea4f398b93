"""The verdict on a whole float model."""

import numpy as np
import pytest

import tosa_conformance as tosa
from tosa_conformance.generators.graphs.builder import GraphBuilder, first_row
from tosa_conformance.ops import OPERATORS
from tosa_conformance.verifier.mutants.catalogue import UNUSUAL
from tosa_conformance.verifier.mutants.trial import Finding, try_on, worth_trying

WHOLE = tosa.Selection("model/*/whole")
# These make the largest error that is permitted at every step, which is what a budget is to find.
AT_THE_BOUND = ("every-error-upward", "errors-in-turn")


def false_alarms(case):
    tried = [each for each in worth_trying(UNUSUAL.values(), case) if each.name not in AT_THE_BOUND]
    assert len(tried) > 8
    return [each.name for each in tried if try_on(each, case)[0] in (Finding.FAILS, Finding.BROKE)]


def selecting_model(path, dtype, depth, threshold):
    """Dense layers, each followed by `x if x >= threshold else x / 4`."""
    builder, random = GraphBuilder(), np.random.default_rng(0)

    def add(op, *operands):
        return builder.add(op, operands, {}, first_row(OPERATORS[op], dtype, dtype)).outputs[0]

    def constant(values):
        return builder.constant(dtype, np.asarray(values))

    x = builder.input(dtype, np.zeros((1, 64, 16)))
    for _ in range(depth):
        weights = constant(random.normal(0, 1 / 3, (1, 16, 16)))
        x = add("MATMUL", x, weights, constant([0]), constant([0]))
        low = add("MUL", x, constant([[[0.25]]]), builder.constant(tosa.DType.I8, np.int8([0])))
        row = first_row(OPERATORS["GREATER_EQUAL"], dtype)
        (is_high,) = builder.add("GREATER_EQUAL", [x, constant([[[threshold]]])], {}, row).outputs
        x = add("SELECT", is_high, x, low)
    builder.block.outputs = [x]
    path.write_bytes(tosa.Model(builder.graph).flatbuffer)
    return path


@pytest.mark.parametrize("name", ["f32", "f16"])
@pytest.mark.parametrize("seed", range(3))
def test_legal_implementations_keep_to_the_budget(models, name, seed):
    (case,) = tosa.cases(WHOLE, model=models / f"{name}.tosa", seed=seed)
    assert false_alarms(case) == []


@pytest.mark.parametrize("dtype", [tosa.DType.F32, tosa.DType.F16])
def test_the_budget_stays_useful_through_many_leaky_relus(dtype, tmp_path):
    (case,) = tosa.cases(WHOLE, model=selecting_model(tmp_path / "leaky.tosa", dtype, 20, 0))
    assert false_alarms(case) == []
    assert tosa.judge(case, [case.invocations[0].expected[0].value / 2]).kind == "budget"


@pytest.mark.parametrize("seed", range(3))
def test_a_choice_that_jumps_may_go_either_way(seed, tmp_path):
    model = selecting_model(tmp_path / "step.tosa", tosa.DType.F16, 3, 1)
    (case,) = tosa.cases(WHOLE, model=model, seed=seed)
    assert false_alarms(case) == []


@pytest.mark.parametrize("name", ["f32", "f16"])
def test_relaxing_lifts_the_budget_but_never_admits_nan(models, name):
    (case,) = tosa.cases(WHOLE, model=models / f"{name}.tosa")
    right = case.invocations[0].expected[0].value
    assert tosa.judge(case, [right / 2]).kind == "budget"
    assert tosa.judge(case, [right / 2], relax=["budget"]).outcome == "pass"
    for special in np.nan, np.inf:
        wrong = right.copy()
        wrong[0, 3] = special
        assert tosa.judge(case, [wrong], relax=["budget"]).kind == "value"


def test_a_legal_but_coarse_backend_is_only_over_the_budget(models):
    options = {"model": models / "f32.tosa", "selection": WHOLE}
    (result,) = tosa.verify("unusual:every-error-upward", **options).results
    assert (result.outcome, result.kind) == ("wrong", "budget")
    assert tosa.verify("unusual:every-error-upward", relax=["budget"], **options).passed


def test_relaxing_does_not_excuse_a_fusion_that_breaks_the_specification(models):
    report = tosa.verify(
        "mutant:conv-with-sum-and-relu-is-misplaced", model=models / "f32.tosa", relax=["budget"]
    )
    assert [(each.id, each.kind) for each in report.failures] == [("model/f32/whole", "value")]
