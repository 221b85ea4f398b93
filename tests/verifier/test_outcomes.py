"""The outcome of each kind of answer, how wrong it is, and the words that explain it."""

import math
import time

import numpy as np
import pytest
from support import Net, case_of, one_case

import tosa_conformance as tosa
from tosa_conformance.core.accuracy import Band, Expected, Tolerance
from tosa_conformance.verifier.backend import BadOutput, NoRoom, Unanswered
from tosa_conformance.verifier.extent import UNLIMITED
from tosa_conformance.verifier.judge.answer import Answer, ask
from tosa_conformance.verifier.judge.outcome import judge_answer
from tosa_conformance.verifier.judge.picture import picture_of
from tosa_conformance.verifier.judge.tolerance import Rules, relaxations, share_of_bound

NAN, INF = math.nan, math.inf
RIGHT, WRONG, UNSIGNED = ([[np.float32(each)]] for each in ([1, -0.0], [2, -0.0], [1, 0]))


def case_with(verdict):
    net = Net()
    x = net.input("f32", [1, -0.0])
    if verdict == "error":
        return net.case(net.op("IDENTITY", x, dtype="i32"))
    if verdict == "unpredictable":
        return net.case(net.op("INTDIV", *(net.input("i32", [0]) for _ in range(2))))
    if verdict == "unbounded":
        base = net.op("SUB", net.op("EXP", x), net.const("f32", [1]))
        return net.case(net.op("POW", base, net.const("f32", [2])))
    return net.case(net.op("IDENTITY", x))


@pytest.mark.parametrize(
    ("verdict", "outputs", "error", "expected"),
    [
        ("valid", RIGHT, None, ("pass", "", "")),
        ("valid", [], None, ("wrong", "output", "an invocation has no outputs")),
        ("valid", [[]], None, ("wrong", "output", "0 outputs, not 1")),
        ("valid", [], tosa.Rejected("no"), ("rejected-valid", "", "no")),
        ("valid", UNSIGNED, tosa.Rejected("no"), ("rejected-valid", "", "no")),
        ("valid", WRONG, tosa.Rejected("no"), ("wrong", "value", "output 0")),
        ("valid", [], tosa.Unsupported("no"), ("unsupported", "", "no")),
        ("valid", [], BadOutput("torn"), ("wrong", "output", "torn")),
        ("valid", [], KeyError("k"), ("crash", "", "KeyError: 'k'")),
        ("valid", [], Unanswered("lost"), ("unanswered", "", "lost")),
        ("valid", [], NoRoom("large"), ("unsupported", "no-room", "large")),
        ("error", [], NoRoom("large"), ("unsupported", "no-room", "large")),
        ("error", [], tosa.Rejected("no"), ("pass", "identity.types", "")),
        ("error", [], tosa.Unsupported("no"), ("unsupported", "identity.types", "no")),
        ("error", RIGHT, None, ("accepted-invalid", "identity.types", "it breaks identity.types")),
        ("unbounded", WRONG, None, ("unjudged", "", "an inexact result may break")),
        ("unbounded", [[np.float32([1])]], None, ("wrong", "shape", "output 0")),
        ("unpredictable", [], KeyError(), ("unjudged", "", "intdiv.")),
    ],
)
def test_each_answer(verdict, outputs, error, expected):
    case = case_with(verdict)
    result = judge_answer(case, Answer(outputs, error, 1.5), Rules())
    assert (result.outcome, result.kind, result.message[: len(expected[2]) or None]) == expected
    assert (result.id, result.seconds, result.requirements) == (case.id, 1.5, case.requirements)


def test_a_backend_that_only_validates_is_not_judged_by_its_outputs():
    for answer in Answer(WRONG), Answer([], BadOutput()):
        assert (
            judge_answer(case_with("valid"), answer, Rules(), validates_only=True).outcome
            == "accepted"
        )


def test_no_correction_changes_the_result_of_a_backend_that_only_validates():
    case = (net := Net()).case(net.op("FLOOR", net.op("EXP", net.input("f32", [math.log(60)]))))
    assert case.invocations[0].expected[0].bands[0].outcomes
    result = judge_answer(case, Answer([]), Rules(), validates_only=True)
    assert (result.outcome, result.uncorrected) == ("accepted", ())


def test_a_backend_is_not_asked_where_anything_may_happen():
    calls = []
    assert (
        tosa.run(case_with("unpredictable"), lambda model, inputs: calls.append(1)).outcome
        == "unjudged"
    )
    assert calls == []


def test_what_a_backend_may_return():
    class Lazy:
        def __init__(self, error):
            self.error = error

        def __array__(self, *arguments, **options):
            raise self.error

    def result(returned):
        return tosa.run(case_with("valid"), lambda model, inputs: returned)

    (right,) = RIGHT[0]
    assert {result(each).outcome for each in (right, [right], (right,), {"t1": right, "x": 0})} == {
        "pass"
    }
    assert result(None).message == result({"x": right}).message == "0 outputs, not 1"
    assert result(Lazy(KeyError("k"))).message == "output 0 (t1) is not an array: 'k'"
    assert result(Lazy(tosa.Unsupported())).outcome == "unsupported"
    assert (
        result(np.float64(right)).message == "output 0 (t1) has dtype float64, not float32 for f32"
    )
    assert result(np.int8(right)).message == "output 0 (t1) has dtype int8, not float32 for f32"
    assert result(right[None]).message == "output 0 (t1) has shape [1, 2], not [2]"
    huge = np.broadcast_to(right[:1], 1 << 29)
    assert (result(huge).kind, result(huge).message[-20:]) == ("shape", "[536870912], not [2]")
    answer = ask(lambda: lambda inputs: time.sleep(0.002) or inputs, [[right]], [])
    assert answer.seconds >= 0.002 and answer.outputs[0][0].tolist() == right.tolist()


@pytest.mark.parametrize(
    ("dtype", "right", "given", "figures"),
    [
        ("i8", [0, 5, -128], [1, 5, 127], (2, 255, 9)),
        ("bool", [True, False], [False, False], (1, 1, 1)),
        ("i64", [2**62, -(2**63)], [2**62 + 1, -(2**63)], (1, 1, 1)),
        ("i64", [-(2**63)], [2**63 - 1], (1, 2.0**64, 64)),
        ("f16", [1, 1024], [1 + 3 / 1024, 1023], (2, 3, 3)),
        ("f32", [1, NAN], [INF, 1], (2, UNLIMITED, 657.74)),
        ("f32", [-0.0], [0.0], (1, 0, 0)),
        ("f32", [1, 2], [[1, 2]], (2, UNLIMITED, 657.74)),
    ],
)
def test_how_wrong_a_result_is(dtype, right, given, figures):
    case = case_of("IDENTITY", dtype, right)
    extent = tosa.judge(case, [np.array(given, case.invocations[0].inputs[0].dtype)]).extent
    assert extent.figures == figures
    assert extent.has_floats == (dtype[0] == "f" and np.shape(right) == np.shape(given))


def test_all_outputs_and_invocations_count_and_other_data_is_told_apart():
    case = one_case("abs/twice/dtype=i32*")
    right = [run.expected[0].value for run in case.invocations]
    result = tosa.judge(case, [right[0] ^ 1], [right[1] ^ 4])
    assert result.extent.figures[:2] == (2 * right[0].size, 4)
    assert result.message.startswith("invocation 1: output 0")
    assert tosa.judge(case, right[:1], []).message == "invocation 2: 0 outputs, not 1"
    assert tosa.judge(case, right[:1], []).extent.elements == right[1].size
    hashes = {
        tosa.judge(case_of(op, "i32", [n]), [np.int32([9])]).extent.data
        for op, n in [("ABS", 1), ("ABS", 2), ("CLZ", 1)]
    }
    assert [len(each) for each in hashes] == [8] * 3


def message(case, values):
    return tosa.judge(
        case, [case.invocations[0].expected[0].dtype.narrow(values)]
    ).message.splitlines()


def test_the_words_of_a_mismatch():
    assert message(case_of("ADD", "f16", [1, 2], [2, 2]), [3, 5]) == [
        "output 0 (t2): 1 of 2 elements differ (0.5 ulp)",
        "  at [1]: expected 4.0, got 5.0; permitted 3.998046875 to 4.001953125; inputs 2.0, 2.0",
    ]
    assert message(case_of("ABS", "i32", range(9)), [-1] * 9)[1:] == [
        f"  at [{n}]: expected {n}, got -1; inputs {n}" for n in range(5)
    ]
    line = np.arange(20.0)
    line[[3, 7, 9]] = -5, NAN, 50
    assert message(case_of("ARGMAX", "f32", line, axis=0, nan_mode="IGNORE"), 12)[1].endswith(
        "inputs 20 values, among them "
        "[0] = 0.0, [3] = -5.0, [7] = nan, [9] = 50.0, [12] = 12.0, [19] = 19.0"
    )
    sixteen = case_of("REDUCE_SUM", "i32", [1] * 16, axis=0)
    assert message(sixteen, [0])[1].endswith(f"inputs {[1] * 16}")
    chain = (net := Net()).case(net.op("ABS", net.op("ABS", net.input("i32", [1]))))
    assert message(chain, [2])[1] == "  at [0]: expected 1, got 2"


@pytest.mark.parametrize(
    ("given", "share"),
    [(1.5, 0), (1.5 + 2**-10, 0.5), (1.5 - 2**-10, 0.25), (1.5 + 2**-8, 2), (NAN, INF)],
)
def test_the_share_of_a_bound(given, share):
    band = Band(
        np.float64([1.5, NAN, 7]),
        Tolerance("", np.array([2**-8, 0, INF]), np.array([2**-9, 0, INF])),
    )
    expected = Expected(tosa.DType.F16, np.float16([1.5, NAN, 7]), (band,))
    assert share_of_bound(expected, np.float16([given, NAN, NAN]), Rules()) == share


def test_a_flushed_result_takes_all_of_its_bound_and_no_more():
    expected = case_of("IDENTITY", "f32", [1e-40]).invocations[0].expected[0]
    assert share_of_bound(expected, np.float32([0]), Rules()) == 1


def test_rules_to_relax_may_be_typed_loosely():
    assert relaxations("Zero_Sign") == relaxations(["zero-sign"] * 2) == ["zero-sign"]
    with pytest.raises(
        tosa.InputError, match="unknown rule to relax 'budgt'; did you mean 'budget'"
    ):
        relaxations(["budgt"])


def test_the_picture_of_a_mismatch():
    where = np.zeros((40, 100), bool)
    where[20, 50:53] = where[21, 60:80:2] = True
    picture = picture_of(where)
    assert (picture["origin"], len(picture["map"])) == ([17, 42], 12)
    assert picture["map"][3] == "." * 8 + "xxx" + "." * 21
    assert picture["axes"] == ["20 to 21", "50 to 52, 60, 62, 64, 66, 68, and more up to 78"]
    assert picture_of(np.ones((), bool)) == {"map": ["x"], "origin": [0, 0], "axes": []}
    assert picture_of(np.arange(4000).reshape(40, 100) == 3999)["origin"] == [28, 68]
    assert picture_of(np.ones(3, bool))["axes"] == ["all"]
    assert picture_of(np.arange(12) % 2 == 0)["axes"] == ["0, 2, 4, 6, 8, 10"]
