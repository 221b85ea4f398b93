"""The verdict on a whole float model."""

import numpy as np
import pytest
from support import Net

import tosa_conformance as tosa
from tosa_conformance.generators.graphs.builder import GraphBuilder, first_row
from tosa_conformance.generators.models.inputs import Given
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.assess import assess_narrowly
from tosa_conformance.verifier.backends.registry import as_backend
from tosa_conformance.verifier.mutants.catalogue import UNUSUAL
from tosa_conformance.verifier.mutants.trial import Finding, try_on, worth_trying
from tosa_conformance.verifier.workers.runner import InProcess
from tosa_conformance.workflows.models.examiner import judged_whole
from tosa_conformance.workflows.models.files import ModelFile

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


def deep(net, dtype="f16"):
    """So many dense layers that the specification's bounds are not followed."""
    random = np.random.default_rng(0)
    x = net.input(dtype, random.normal(size=(1, 32, 8)))
    for _ in range(18):
        x = net.op(
            "MATMUL",
            x,
            net.const(dtype, [np.linalg.qr(random.normal(size=(8, 8)))[0]]),
            shape=(1, 32, 8),
        )
    return x


def side_by_side(net, x):
    boxes = net.op("MUL", net.op("SIGMOID", x), net.const("f16", [[[640]]]))
    return net.op("CONCAT", boxes, net.op("SIGMOID", x), shape=(1, 32, 16), axis=2)


def scaled_by_channel(net, x):
    twice = net.op("CONCAT", x, x, shape=(1, 32, 16), axis=2)
    return net.op("MUL", twice, net.const("f16", [[[640] * 8 + [1] * 8]]))


def from_one_layer(net, x):
    weights = np.random.default_rng(1).normal(size=(1, 8, 16)) * ([640] * 8 + [1] * 8)
    return net.op("MATMUL", x, net.const("f16", weights), shape=(1, 32, 16))


@pytest.mark.parametrize("head", [side_by_side, scaled_by_channel, from_one_layer])
def test_large_elements_do_not_widen_the_budget_of_small_ones(head, tmp_path):
    case = (net := Net()).whole(tmp_path, head(net, deep(net)))
    assert false_alarms(case) == []
    right = case.invocations[0].expected[0].value
    for wrong in 0, 1 - right[..., 8:], right[..., 8:] * np.float16(1.5):
        result = right.copy()
        result[..., 8:] = wrong
        assert tosa.judge(case, [result]).kind == "budget"


def test_a_deep_models_decision_has_only_its_outcomes(tmp_path):
    net = Net()
    x = deep(net)
    twice = net.op("CONCAT", x, net.op("ABS", x), x, shape=(1, 32, 24), axis=2)
    case = net.whole(
        tmp_path, net.op("ARGMAX", twice, dtype="i32", shape=(1, 32), axis=2, nan_mode="IGNORE")
    )
    assert false_alarms(case) == []
    right = case.invocations[0].expected[0].value
    assert tosa.judge(case, [np.where(right < 8, right + 8, right)]).outcome == "pass"
    assert tosa.judge(case, [np.where(right < 8, right + 4, right)]).kind == "budget"


@pytest.mark.parametrize(("further", "verdict"), [(0, "pass"), (2, "budget"), (20, "budget")])
def test_an_overflow_that_the_specification_permits_is_no_wrong_value(further, verdict, tmp_path):
    net = Net()
    x = net.op("REDUCE_SUM", net.input("f16", [[3000, -3000] * 32]), shape=(1, 1), axis=1)
    for _ in range(further):
        x = net.op("ABS", x)
    case, overflowed = net.whole(tmp_path, x), [np.float16([[np.nan]])]
    result = tosa.judge(case, overflowed)
    assert (result.kind or result.outcome) == verdict
    assert tosa.judge(case, overflowed, relax=["budget"]).outcome == "pass"
    assert tosa.judge(case, [np.float16([[999]])]).kind == "budget"


@pytest.mark.parametrize("dtype", ["f16", "f32"])
@pytest.mark.parametrize("op", ["ABS", "SIGMOID", "EXP", "RECIPROCAL"])
def test_the_narrow_budget_lies_within_the_whole_one(dtype, op, tmp_path):
    case = (net := Net()).whole(tmp_path, net.op(op, deep(net, dtype)))
    narrow = assess_narrowly(case.info, case.model, net.inputs)
    part, whole = (each.invocations[0].expected[0] for each in (narrow, case))
    assert part.value.tobytes() == whole.value.tobytes()
    for side in "below", "above":
        less, more = (getattr(each.budget.tolerance, side) for each in (part, whole))
        assert (less <= more).all() and np.any(less)


def test_a_result_beyond_the_narrow_budget_is_judged_by_the_whole_one_and_runs_once(tmp_path):
    case = (net := Net()).whole(tmp_path, deep(net, "f32"))
    whole = case.invocations[0].expected[0]
    narrow = assess_narrowly(case.info, case.model, net.inputs)
    (source,) = ModelFile(tmp_path / "net.tosa", [Given.of_array(None, "x", net.inputs[0])]).cases(
        WHOLE
    )
    for share, outcome in (0.95, "pass"), (1.5, "wrong"):
        answers = [np.float32(whole.value + share * whole.budget.tolerance.above)]
        assert tosa.judge(narrow, answers).outcome == "wrong"
        runner = InProcess(as_backend(lambda model, inputs, left=answers: left.pop()))
        assert judged_whole(source, runner).result.outcome == outcome
