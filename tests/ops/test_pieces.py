"""Large results take shortcuts, each of which must give what the plain way does."""

import math
import random

import numpy as np
import pytest
from support import assert_same_band, case_of

import tosa_conformance as tosa
from tosa_conformance.core import accuracy, slabs
from tosa_conformance.formats import npy
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.ops import pooling
from tosa_conformance.oracle import bounds, pieces
from tosa_conformance.suite.bands import decode_bands, encode_bands

WINDOWS = ["conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d", "avg_pool2d", "max_pool2d"]
OTHERS = ["avg_pool2d_adaptive", "matmul", "matmul_t", "reduce_sum", "reduce_product", "argmax"]
ELEMENTWISE = ["add", "mul", "pow", "log", "cast", "rescale", "table", "greater"]


@pytest.mark.parametrize("op", WINDOWS + OTHERS + ELEMENTWISE)
def test_an_operator_in_pieces_gives_what_it_does_whole(op, monkeypatch):
    planned = plan_cases(tosa.Selection(ops=op, edition=1, valid_only=True, exclude_tags="chain"))
    cut = 0
    for plan in random.Random(0).sample(planned, 25):
        whole = plan.load()
        size = sum(math.prod(each.shape) for each in whole.model.graph.main.tensors.values())
        with monkeypatch.context() as patch:
            for module in bounds, pieces:
                patch.setattr(module, "MAX_ELEMENTS", size // 6)
            patch.setattr(pooling, "_CHUNK", size // 6 + 1)
            patch.setattr(slabs, "SLAB", size // 6 + 1)
            joined = []
            patch.setattr(bounds, "joined", lambda *a: joined.append(1) or pieces.joined(*a))  # noqa: B023
            parts = plan.load()
        cut += bool(joined)
        (ours,), (theirs,) = whole.invocations[0].expected, parts.invocations[0].expected
        assert (
            tosa.judge(whole, *([each.expected[0].value] for each in parts.invocations)).outcome
            == "pass"
        )
        assert_same_band(ours.dtype, ours.bands[0], theirs.bands[0], 1e-6)
    assert cut >= 5


def test_the_drafts_bound_follows_from_that_of_version_1_0():
    bound = np.concatenate([2.0 ** np.arange(-160, 130.0), 2.0**128 * (1 - 1.1 ** -np.arange(200))])
    rule = {"kernel_size": 40, "acc_t": tosa.DType.F32, "out_t": tosa.DType.F32, "data_set": None}
    derived = accuracy.as_in_draft(accuracy.dot_product(bound, **rule))
    direct = accuracy.dot_product(bound, **rule, draft_in_t=tosa.DType.F32)
    np.testing.assert_allclose(derived.above, direct.above, rtol=1e-15)
    assert derived.dot_product == direct.dot_product


def stored(expected):
    entries, columns = encode_bands(expected)
    data = b"".join(npy.table_parts(columns))
    return decode_bands(expected.dtype, expected.value, entries, npy.decode(data)), len(data)


@pytest.mark.parametrize(
    "glob",
    ["add/special_pairs", "mul/special_pairs", "exp/ranges", "cast/*every*", "matmul/data_sets"],
)
def test_stored_bands_are_those_in_memory(glob):
    for case in tosa.cases(tosa.Selection(glob, dtypes=["f16", "f32"])):
        (expected,) = case.invocations[0].expected
        if not expected.bands[0].tolerance.is_exact:
            for ours, theirs in zip(expected.bands, stored(expected)[0].bands, strict=True):
                share = 2.0**-22 if ours.tolerance.dot_product else 0
                assert_same_band(expected.dtype, ours, theirs, share)


def test_a_half_ulp_rule_takes_no_more_room_than_the_result():
    operands = np.random.default_rng(0).normal(size=(2, 5000))
    (expected,) = case_of("ADD", "f32", *operands).invocations[0].expected
    assert stored(expected)[1] < expected.value.nbytes + 200


def test_a_table_too_large_for_one_element_is_still_read(monkeypatch):
    monkeypatch.setattr(npy, "_MAX_ITEM_BYTES", 10)
    (expected,) = case_of("EXP", "f32", [[1.0, 2.0], [3.0, 4.0]]).invocations[0].expected
    assert_same_band(expected.dtype, expected.bands[0], stored(expected)[0].bands[0], 0)
