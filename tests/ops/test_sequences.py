"""Bounds of graphs in which an operator reads an inexact result."""

import numpy as np
import pytest

import tosa_conformance as tosa
from tosa_conformance.generators.data.named_values import special_values
from tosa_conformance.generators.graphs.builder import GraphBuilder, first_row
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.assess import assess
from tosa_conformance.testcase.case import CaseInfo, Loaded
from tosa_conformance.verifier.mutants.catalogue import UNUSUAL
from tosa_conformance.verifier.mutants.score import score_cases

F32, F16, I8 = tosa.DType.F32, tosa.DType.F16, tosa.DType.I8
NAN_MODE = {"nan_mode": "PROPAGATE"}


class Sketch(GraphBuilder):
    def mul(self, a, b):
        return self.apply("MUL", a, b, self.constant(I8, [0]))

    def cast(self, name, dtype):
        row = first_row(OPERATORS["CAST"], self.values[name].dtype, dtype)
        return self.add("CAST", [name], row=row).outputs[0]

    def softmax(self, x):
        shifted = self.apply("SUB", x, self.apply("REDUCE_MAX", x, axis=0, **NAN_MODE))
        powers = self.apply("EXP", shifted)
        return self.mul(powers, self.apply("RECIPROCAL", self.apply("REDUCE_SUM", powers, axis=0)))

    def case(self, output):
        self.block.outputs = [output]
        return assess(CaseInfo("a/b/c", "ADD", (), 1), tosa.Model(self.graph), [self.inputs])


def passes(case, values):
    dtype = case.invocations[0].expected[0].dtype
    return tosa.judge(case, [dtype.narrow(values)]).outcome == "pass"


def test_a_softmax_is_bounded_to_a_few_parts_in_a_million():
    graph, x = Sketch(), np.array([0.5, -1, 2, 3])
    case = graph.case(graph.softmax(graph.input(F32, x)))
    exact = np.exp(x) / np.exp(x).sum()
    assert passes(case, exact * (1 + 3e-7))
    assert not passes(case, exact * (1 + 1e-5))


def test_a_masked_position_stays_zero():
    graph = Sketch()
    masked = graph.apply("ADD", graph.input(F32, [1, 1, 5]), graph.input(F32, [0, 0, -np.inf]))
    case = graph.case(graph.softmax(masked))
    assert passes(case, [0.5, 0.5, 0])
    assert not passes(case, [0.5, 0.5, 1e-30])
    assert not passes(case, [0.5, 0.5, np.nan])


def test_a_tabulated_result_holds_inside_a_sequence():
    graph = Sketch()
    sums = graph.apply("ADD", graph.input(F32, [np.inf, 0]), graph.input(F32, [1, 0]))
    case = graph.case(graph.mul(graph.apply("LOG", sums), graph.input(F32, [2, 2])))
    assert passes(case, [np.inf, -np.inf])
    assert not passes(case, [np.nan, -np.inf])
    assert not passes(case, [np.inf, -200])


def test_a_product_may_be_rounded_or_fused():
    graph, near_one = Sketch(), 1 + 2.0**-12
    x = graph.input(F32, [near_one])
    case = graph.case(graph.apply("SUB", graph.mul(x, x), graph.input(F32, [1 + 2.0**-11])))
    assert passes(case, [0])
    assert passes(case, [2.0**-24])
    assert not passes(case, [2.0**-21])


def test_a_comparison_goes_either_way_only_where_the_bounds_meet():
    graph = Sketch()
    powers = graph.apply("EXP", graph.input(F32, [1, 1, 1]))
    case = graph.case(graph.apply("GREATER", powers, graph.input(F32, [np.e, 2.7, 2.8])))
    assert passes(case, [True, True, False])
    assert passes(case, [False, True, False])
    assert not passes(case, [True, False, False])
    assert not passes(case, [True, True, True])


def test_a_cast_to_an_integer_is_in_doubt_only_beside_a_tie():
    graph = Sketch()
    scaled = graph.mul(graph.input(F32, [5, 5.2]), graph.input(F32, [0.5, 0.5]))
    case = graph.case(graph.apply("BITWISE_NOT", graph.cast(scaled, I8)))
    assert [passes(case, ~np.array([n, 3])) for n in (1, 2, 3, 4)] == [False, True, True, False]
    assert not passes(case, ~np.array([2, 2]))


def test_the_first_of_equal_zeros_wins_an_argmax():
    graph = Sketch()
    sums = graph.apply("ADD", *[graph.input(F32, [[-1, -2, -3], [1, 3, 3]])] * 2)
    relu = graph.apply("CLAMP", sums, min_val=0, max_val=9, **NAN_MODE)
    case = graph.case(graph.apply("ARGMAX", relu, axis=1, **NAN_MODE))
    assert [passes(case, [0, n]) for n in range(3)] == [False, True, True]
    assert not passes(case, [1, 1])


def test_an_overflow_in_between_may_happen_or_not():
    graph = Sketch()
    x = graph.input(F16, [300])
    case = graph.case(graph.mul(graph.mul(x, x), graph.input(F16, [2.0**-8])))
    assert passes(case, [np.inf])
    assert passes(case, [351.5])
    assert not passes(case, [200])
    assert not passes(case, [np.nan])


def test_a_subnormal_value_in_between_may_be_flushed():
    graph = Sketch()
    x = graph.input(F16, [2.0**-8])
    case = graph.case(graph.mul(graph.mul(x, x), graph.input(F16, [1024])))
    assert passes(case, [2.0**-6])
    assert passes(case, [0])
    assert not passes(case, [2.0**-5])


def test_a_nan_that_every_run_makes_is_required():
    graph = Sketch()
    logs = graph.apply("LOG", graph.apply("EXP", graph.input(F32, [1, 1])))
    case = graph.case(graph.apply("RSQRT", graph.apply("SUB", logs, graph.input(F32, [2, 0]))))
    assert passes(case, [np.nan, 1])
    assert not passes(case, [1, 1])


@pytest.mark.parametrize("wave", ["SIN", "COS"])
def test_a_result_without_a_bound_has_none_after_a_wave(wave):
    graph = Sketch()
    total = graph.apply("REDUCE_SUM", graph.input(F32, [3e38, 3e38, -3e38, -3e38]), axis=0)
    case = graph.case(graph.apply(wave, total))
    assert all(passes(case, [value]) for value in (-1, 0, 1, np.nan))


def test_there_is_no_bound_where_an_inexact_result_may_leave_a_domain():
    graph = Sketch()
    near_zero = graph.apply("SUB", graph.apply("EXP", graph.input(F32, [0])), graph.input(F32, [1]))
    case = graph.case(graph.apply("POW", near_zero, graph.input(F32, [2])))
    assert case.verdict == "unbounded"
    assert "pow.base_not_negative" in case.reason


@pytest.mark.long
def test_a_stored_suite_keeps_the_bounds(tmp_path):
    selection = tosa.Selection(["mul/quantise", "exp/feeds/*then=greater*"])
    tosa.generate(tmp_path, selection)
    assert tosa.verify("unusual:errors-in-turn", suite=tmp_path).passed
    assert not tosa.verify("mutant:cast-truncates", suite=tmp_path).passed


def with_special_values(case, random):
    """The same graph, with inputs of any size and a few that are special."""
    (run,) = case.invocations
    inputs = []
    for tensor, data in zip(case.model.graph.main.input_types, run.inputs, strict=True):
        dtype = tensor.dtype
        if dtype.is_float:
            scale = random.choice([1, 1, dtype.normal_min, 30, np.sqrt(dtype.maximum)])
            special = random.choice(special_values(dtype), data.shape)
            values = np.where(random.random(data.shape) < 0.03, special, dtype.widen(data) * scale)
            data = dtype.narrow(values)
        inputs.append(data)
    return assess(case.info, tosa.Model(case.model.graph), [inputs])


@pytest.mark.parametrize("group", ["random_float", "random_f16"])
def test_legal_implementations_stay_within_the_bounds_on_any_data(group):
    random = np.random.default_rng(0)
    planned = plan_cases(tosa.Selection(tags="random-graph"))
    chosen = [each for each in planned if group in each.info.id][::11]
    cases = [with_special_values(each.load(), random) for each in chosen]
    bounded = [Loaded(case) for case in cases if case.verdict == "valid"]
    assert len(bounded) > len(cases) / 2
    score = score_cases(bounded, UNUSUAL)
    assert (score.failed, score.broke) == ({}, {})
