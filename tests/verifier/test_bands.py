"""The judge's checks, each on a band that is made for it."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support import case_of, one_case

import tosa_conformance as tosa
from tosa_conformance import DType
from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import Band, DotProductLimits, Expected, Tolerance
from tosa_conformance.core.dtypes import dtype_named
from tosa_conformance.testcase.case import Invocation
from tosa_conformance.verifier.judge.blocks import changed_fields, check_scale
from tosa_conformance.verifier.judge.tolerance import (
    Rules,
    permitted_range,
    share_of_bound,
    wrong_elements,
)

NAN, INF, F32 = math.nan, math.inf, DType.F32


def band(reference, below=0, above=None, rule="rule", **more):
    errors = (np.asarray(each, float) for each in (below, below if above is None else above))
    return Band(np.asarray(reference), Tolerance(rule, *errors, compliance={}, **more))


def fault(dtype, bands, values, budget=None, relax=()):
    expected = Expected(dtype, dtype.narrow(bands[0].reference + 0), tuple(bands), budget)
    found = wrong_elements(expected, dtype.narrow(values), Rules(relax))
    return found and (found.kind, np.flatnonzero(found.where).tolist())


@pytest.mark.parametrize(
    ("reference", "below", "above", "passing"),
    [(5, 2, 0, [3, 4, 5]), (5, 0, 1, [5, 6]), (127, 1, 1, [-128, 126, 127])],
)
def test_an_integer_band_wraps_as_unsigned_results_do(reference, below, above, passing):
    values = np.arange(-128, 128)
    _, wrong = fault(DType.I8, [band([reference] * 256, below, above)], values)
    assert np.delete(values, wrong).tolist() == passing


def test_a_wide_integer_keeps_its_last_bit():
    bands = [band([2**62 + 1] * 2, 1, 0)]
    assert fault(DType.I64, bands, [2**62, 2**62 + 2]) == ("value", [1])


def test_a_whole_number_may_be_off_by_half_an_ulp_and_must_lie_in_its_band():
    flags = np.uint8([accuracy.WHOLE] * 4 + [0])
    values = [1 - 2**-24, 1 - 2**-23, 1 + 2**-23, 9, 1.5]
    assert fault(F32, [band([1.0] * 5, 2, flags=flags)], values) == ("value", [1, 2, 3])


def test_the_smallest_normal_value_may_not_be_flushed():
    least = F32.normal_min
    assert fault(F32, [band([least, -least, least / 2])], [0, 0, 0]) == ("value", [0, 1])


def test_the_ends_of_a_band():
    flags = np.uint8([0, 0, accuracy.FINITE, 0])
    ends = permitted_range(
        DType.F16, band([65504.0] * 3 + [1], [1, 0, 1, 0], [1, 0, 1, INF], flags=flags)
    )
    assert np.array(ends).tolist() == [[65503, 65504, 65503, -INF], [INF, 65504, 65504, INF]]


def test_a_band_without_a_bound_has_no_ends():
    with np.errstate(invalid="ignore"):
        ends = permitted_range(F32, band([-INF, INF], INF))
    assert np.array(ends).tolist() == [[-INF, -INF], [INF, INF]]


def test_the_sign_of_a_tabulated_zero_is_relaxed_with_other_signs():
    bands = [band([0.0], flags=accuracy.TABULATED | accuracy.SIGNED_ZERO)]
    assert fault(F32, bands, [-0.0]) == ("special-value", [0])
    assert fault(F32, bands, [-0.0], relax=["zero-sign"]) is None


def test_the_fault_is_that_against_the_nearest_band():
    unsigned = band([0.0, 0.0, 0.0], flags=accuracy.SIGNED_ZERO)
    one_off, two_off = band([0.0, 0.0, 1.0]), band([0.0, 1.0, 1.0])
    assert fault(F32, [one_off, unsigned], [-0.0] * 3) == ("zero-sign", [0, 1, 2])
    assert fault(F32, [two_off, one_off], [0] * 3) == ("value", [2])


def test_a_lesser_fault_hides_neither_an_outcome_nor_the_budget():
    wide = band([0.0, 1.0], [0, 5], flags=np.uint8([accuracy.SIGNED_ZERO, 0]))
    decided, budget = replace(wide, outcomes=(band([0.0, 1.0]),)), band([0.0, 1.0], 0.5)
    assert fault(F32, [wide], [-0.0, 2]) == ("zero-sign", [0])
    assert fault(F32, [wide], [-0.0, 2], relax=["zero-sign"]) is None
    assert fault(F32, [decided], [-0.0, 2]) == ("value", [1])
    assert fault(F32, [wide], [-0.0, 2], budget) == ("budget", [1])
    assert fault(F32, [wide], [-0.0, 2], budget, ["budget"]) == ("zero-sign", [0])
    assert fault(F32, [wide], [1, 2], budget) == ("value", [0])


def test_a_flushed_zero_has_a_rule_of_its_own_for_its_sign():
    for flags, found in (
        (accuracy.SIGNED_FLUSH, ("zero-sign", [0])),
        (accuracy.SIGNED_ZERO, ("zero-sign", [1])),
    ):
        assert fault(F32, [band([1e-40, 0.0], flags=flags)], [-0.0, -0.0]) == found


def test_only_the_elements_that_are_no_numbers_are_named_as_that():
    budget, values = band([1.0, 1.0], 0.5), [NAN, 2]
    assert fault(F32, [band([1.0, 1.0], INF, rule=accuracy.SEQUENCE.rule)], values, budget) == (
        "value",
        [0],
    )
    assert fault(F32, [band([1.0, 1.0], INF)], values, budget) == ("budget", [1])


def test_the_limits_on_a_dot_products_errors():
    def note(errors, error_sum, squares):
        limits = DotProductLimits(4, error_sum, squares)
        bands = (band([0.0] * 4, [4, 4, 4, INF], dot_product=limits),)
        found = wrong_elements(Expected(F32, np.zeros(4, "f4"), bands), np.float32(errors), Rules())
        return found and (found.note, found.where.tolist())

    assert note([1, 1, 1, NAN], 3, 3) is None
    assert note([-1, -1, -2, 0], 3, 9) == (
        "bias: the errors add up to 4, above 3",
        [True] * 3 + [False],
    )
    assert note([1, -2, 0, 0], None, 4)[0] == "variance: the squared errors add up to 5, above 4"


def test_an_error_where_none_is_permitted_has_no_share():
    expected = Expected(F32, np.ones(1, "f4"), (band([1.0]),))
    assert share_of_bound(expected, np.float32([2]), Rules()) == INF


def block(name, value, scale=1.0):
    dtype = dtype_named(name)
    return tosa.join_blocks(dtype.value_t.narrow([value] * 32), DType.F8UE8M0.narrow([scale]))


@pytest.mark.parametrize(
    ("name", "exact", "value", "scale", "verdict"),
    [
        ("bs32f4e2m1", 3, 3, 1, "right"),
        ("bs32f4e2m1", 3, 1.5, 2, "right"),
        ("bs32f4e2m1", 4, 1, 4, "wrong"),
        ("bs32f4e2m1", 3, -3, 1, "wrong"),
        ("bs32f4e2m1", 1.3, 2, 1, "right"),
        ("bs32f4e2m1", 2.4, 4, 1, "right"),  # one of its own ulp from the rounded value
        ("bs32f4e2m1", 4, 2, 1, "right"),  # one of the reference's
        ("bs32f4e2m1", 4.1, 2, 1, "wrong"),
        ("bs32f4e2m1", 5, 6, 0.5, "right"),
        ("bs32f4e2m1", 5, 6, 0.25, "lost"),
        ("bs32f4e2m1", -5, -6, 0.25, "lost"),
        ("bs32f4e2m1", 1, 4, 0.25, "right"),
        ("bs32f8e5m2", 57344, 57344, 0.5, "right"),
        ("bs32f8e5m2", -57344, -57344, 0.5, "right"),
        ("bs32f8e5m2", 57344, INF, 0.5, "lost"),
        ("bs32f8e5m2", 61440, INF, 1, "lost"),
        ("bs32f8e5m2", 57344, -INF, 0.5, "wrong"),
        ("bs32f8e5m2", INF, INF, 1, "right"),
        ("bs32f8e4m3", 448, NAN, 0.5, "lost"),
        ("bs32f8e4m3", 448, NAN, 1, "wrong"),
        ("bs32f8e4m3", NAN, NAN, 1, "right"),
        ("bs32f8e4m3", NAN, 1, 1, "wrong"),
    ],
)
@np.errstate(all="ignore")
def test_a_block_whose_reference_has_the_scale_1(name, exact, value, scale, verdict):
    wrong, lost = check_scale(
        dtype_named(name), band([float(exact)] * 32, scale=np.ones(32)), block(name, value, scale)
    )
    assert ("wrong" if wrong.any() else "lost" if lost.any() else "right") == verdict


def test_a_moved_block_keeps_both_its_values_and_its_scale():
    name = "bs32f8e4m3"
    for given, changed in (
        (block(name, 2), True),
        (block(name, 1, 2), True),
        (block(name, NAN), True),
        (block(name, 1), False),
    ):
        assert changed_fields(dtype_named(name), block(name, 1), given).any() == changed
    assert not changed_fields(dtype_named(name), block(name, NAN), block(name, NAN)).any()


def test_a_block_without_a_rule_for_its_scale_is_judged_by_its_products():
    dtype = dtype_named("bs32f8e4m3")

    def found(bands, given, budget=None, relax=()):
        expected = Expected(dtype, block(dtype.label, 2), bands, budget)
        return wrong_elements(expected, given, Rules(relax))

    near, signed = (band([2.0] * 32, 0.5),), (Band(block(dtype.label, 0), accuracy.EXACT),)
    assert found(near, block(dtype.label, 1, 2)) is None
    assert found((Band(np.full(32, 2.0), accuracy.EXACT),), block(dtype.label, 1, 2)) is None
    assert found(near, block(dtype.label, 3)).kind == "value"
    assert found(signed, block(dtype.label, -0.0)).kind == "zero-sign"
    assert found(signed, block(dtype.label, -0.0), relax=["zero-sign"]) is None
    assert found((band([2.0] * 32, 9),), block(dtype.label, 3), near[0]).kind == "budget"
    (strays := block(dtype.label, 2))["scale"][0] = 2
    assert found(near, strays).note == "the elements of one block have different scales"


def test_each_correction_that_changes_a_result_is_recorded_in_order():
    case = case_of("IDENTITY", "f32", [0, 0])
    (run,) = case.invocations
    first = band([0.0, 0.0], 1, flags=accuracy.SIGNED_ZERO)
    second = replace(band([0.0, 0.0], 1), edition=2, outcomes=(band([0.0, 0.0]),))
    expected = replace(run.expected[0], bands=(replace(first, outcomes=second.outcomes), second))
    result = tosa.judge(
        replace(case, invocations=[Invocation(run.inputs, [expected])]), [np.float32([-0.0, 0.5])]
    )
    assert [(each.edition, each.outcome, each.kind) for each in result.uncorrected] == [
        (2, "wrong", "zero-sign"),
        (3, "pass", ""),
    ]
    assert [result.as_in(n).kind for n in (1, 2, 3)] == ["zero-sign", "", "value"]


def test_an_earlier_edition_ignores_only_the_rule_for_overflow():
    signed = band([0.0], flags=accuracy.SIGNED_ZERO | accuracy.FINITE)
    (earlier,) = Rules(edition=1).bands_of(Expected(F32, np.zeros(1, "f4"), (signed,)))
    assert earlier.tolerance.flags == accuracy.SIGNED_ZERO


def test_a_dynamic_size_must_be_that_of_its_invocation():
    case = next(tosa.cases(tosa.Selection(ops="tile", tags="dynamic-shape", valid_only=True)))
    outputs = [[run.expected[0].value] for run in case.invocations]
    assert tosa.judge(case, *outputs[::-1]).kind == "shape"


def test_a_mismatch_shows_the_inputs_of_its_own_invocation():
    case = one_case("abs/twice/dtype=i32*")
    first, second = (run.expected[0].value for run in case.invocations)
    line = tosa.judge(case, [first], [second + 1]).message.splitlines()[1]
    assert line.endswith(f"inputs {case.invocations[1].inputs[0].flat[0]}")
