"""A decision in doubt may go either way, and nothing between its outcomes passes."""

import numpy as np
import pytest
from support import Net

import tosa_conformance as tosa
from tosa_conformance.generators.writer import write_suite
from tosa_conformance.suite.index import load_suite
from tosa_conformance.testcase.case import Loaded
from tosa_conformance.verifier.mutants.catalogue import UNUSUAL
from tosa_conformance.verifier.mutants.score import score_cases


def doubtful_one(net, dtype="f32"):
    return net.op("EXP", net.input(dtype, [0.0]))


def doubt(net):
    return net.op("GREATER", doubtful_one(net), net.const("f32", [1]), dtype="bool")


def choice(net, dtype="f32"):
    return net.op("SELECT", doubt(net), net.const(dtype, [100]), net.const(dtype, [-100]))


def doubled(net, value):
    return net.op("MUL", net.input("f32", [value]), net.const("f32", [2]))


def winner(net):
    scores = net.op("EXP", net.input("f32", [[5, 5, -9, -9, 5, -9, 5]]))
    return net.op("ARGMAX", scores, dtype="i32", shape=[1], axis=1, nan_mode="PROPAGATE")


def with_itself(op, value=0.5):
    def build(net):
        result = net.op("LOG", net.op("EXP", net.input("f32", [value])))
        return net.op(op, result, result, dtype="bool")

    return build


def wide_floor(net):
    near_zero = net.op("SUB", doubtful_one(net, "f16"), net.const("f16", [1]))
    return net.op("FLOOR", net.op("MUL", near_zero, net.const("f16", [8192])))


def joined(net):
    both = net.op("CONCAT", choice(net), doubtful_one(net), shape=[2], axis=0)
    return net.op("SLICE", both, net.const("shape", [0]), net.const("shape", [1]), shape=[1])


def looked_up(net):
    index = net.op("CAST", doubled(net, 1.25), dtype="i8")
    return net.op("TABLE", index, net.const("i8", np.arange(-128, 128) * 20), shape=[1])


# For each graph, the results that pass, and those that do not.
GRAPHS = {
    "select": (choice, [100, -100], [37, 0, 99]),
    "select integers": (lambda net: choice(net, "i32"), [100, -100], [37, 0, 99, -101]),
    "then add": (lambda n: n.op("ADD", choice(n), n.const("f32", [1])), [101, -99], [1, 100]),
    "then move": (joined, [100, -100], [1]),
    "as a mask": (lambda net: net.op("CAST", doubt(net), dtype="i8"), [0, 1], [2, -1]),
    "as a float mask": (
        lambda net: net.op("CAST", net.op("CAST", doubt(net), dtype="i8"), dtype="f32"),
        [0, 1],
        [0.5],
    ),
    "floor": (lambda net: net.op("FLOOR", doubled(net, 1)), [1, 2], [1.5, 1.999, 3]),
    "ceil": (lambda net: net.op("CEIL", doubled(net, -2)), [-4, -3], [-3.5]),
    "floor of a wide interval": (wide_floor, [-5, 0, 5, 6], [0.5, 5.5]),
    "floor, then scaled": (
        lambda net: net.op("MUL", net.op("FLOOR", doubled(net, 1)), net.const("f32", [0.25])),
        [0.25, 0.5],
        [0.375],
    ),
    "table": (looked_up, [40, 60], [50, 0]),
    "argmax": (winner, [0, 1, 4, 6], [2, 3, 5, 7]),
    "greater than itself": (with_itself("GREATER"), [False], [True]),
    "equal to itself": (with_itself("EQUAL"), [True], [False]),
    "NaN is not itself": (with_itself("GREATER_EQUAL", np.nan), [False], [True]),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_only_the_outcomes_pass_in_memory_and_from_a_suite(name, tmp_path):
    build, legal, illegal = GRAPHS[name]
    case = (net := Net()).case(build(net))
    (stored,) = load_suite(write_suite([Loaded(case)], tmp_path).path).cases
    dtype = case.invocations[0].expected[0].dtype
    for each in case, stored.load():
        passes = [tosa.judge(each, [dtype.narrow([v])]).outcome == "pass" for v in legal + illegal]
        assert passes == [True] * len(legal) + [False] * len(illegal)


@pytest.mark.parametrize("seed", range(12))
def test_legal_implementations_pass_random_chains_of_decisions(seed):
    random, net = np.random.default_rng(seed), Net()
    dtype = random.choice(["f16", "bf16", "f32"])
    # Halves, which an inexact step leaves at the very points where decisions turn.
    halves = random.integers(-6, 7, (3, 64)) / 2
    values = [net.op("LOG", net.op("EXP", net.input(dtype, each))) for each in halves]
    for _ in range(5):
        a, b, c = random.choice(values, 3)
        match op := random.choice(["FLOOR", "CEIL", "ADD", "MUL", "GREATER", "EQUAL", "CAST"]):
            case "FLOOR" | "CEIL":
                values.append(net.op(op, a))
            case "ADD" | "MUL":
                values.append(net.op(op, a, b))
            case "CAST":
                values.append(net.op(op, net.op(op, a, dtype="i16"), dtype=dtype))
            case _:
                values.append(net.op("SELECT", net.op(op, a, b, dtype="bool"), c, a))
    case = net.case(*values[3:])
    assert any(each.bands[0].outcomes for each in case.invocations[0].expected)
    score = score_cases([Loaded(case)], UNUSUAL)
    assert (score.failed, score.broke) == ({}, {})
