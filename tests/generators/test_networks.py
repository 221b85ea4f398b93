"""What specs can say about layers and graphs: forms, calibration, variants and near misses."""

import json
import pickle
import re
from itertools import product

import numpy as np
import pytest
from support import cli

import tosa_conformance as tosa
from tosa_conformance.generators.specs import reader
from tosa_conformance.generators.specs.covers import spread
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.generators.specs.groups import possible_tags
from tosa_conformance.oracle.analysis import Analysis

RESCALED = {"dtype": "i8_i8", "after": [{"op": "RESCALE", "attributes": {"per_channel": "each"}}]}


def cases_of(folder, op, seed=0, file=(), **group):
    spec = {"format_version": 2, "op": op, "groups": [{"name": "mine", **group}], **dict(file)}
    (folder / "spec.json").write_text(json.dumps(spec))
    return list(tosa.cases(specs=[folder / "spec.json"], seed=seed))


def uses(case):
    return [op for op in Analysis(case.model.graph).check().uses if op.inputs]


def result(case, invocation=0):
    expected = case.invocations[invocation].expected[0]
    return expected.dtype.widen(expected.value)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("channels", [1, 64, 2000])
def test_a_chain_is_calibrated_to_span_its_range(tmp_path, channels, seed):
    for case in cases_of(tmp_path, "CONV2D", seed, sizes={"IC": channels}, **RESCALED):
        values = result(case)
        assert np.ptp(values) > 200
        assert np.isin(values, [-128, 127]).mean() < 0.05


def test_a_spec_of_format_1_is_not_calibrated(tmp_path):
    (case, _) = cases_of(tmp_path, "CONV2D", file={"format_version": 1}, **RESCALED)
    assert np.ptp(result(case)) < 3


def test_a_given_shift_or_zero_point_is_kept_and_the_rest_suits_it(tmp_path):
    after = [{"op": "RESCALE", "operands": {"shift": 33, "output_zp": -128}}]
    (case,) = cases_of(tmp_path, "MATMUL", dtype="i8_i8", sizes={"H": 30}, after=after)
    rescale = uses(case)[-1]
    assert (rescale.shift.scalar, rescale.output_zp.scalar) == (33, -128)
    assert result(case).max() > 80


def test_a_zero_point_follows_its_tensor(tmp_path):
    after = [{"op": "RESCALE"}, {"op": "PAD"}, {"op": "CLAMP"}, {"op": "CONV2D"}]
    (case,) = cases_of(tmp_path, "CONV2D", dtype="i8_i8", after=after)
    _, rescale, pad, _, conv = uses(case)
    assert rescale.output_zp.scalar == pad.pad_const.scalar == conv.input_zp.scalar != 0


def test_later_invocations_keep_the_constants_of_the_first(tmp_path):
    for case in cases_of(tmp_path, "CONV2D", form="deployed", runs=3, **RESCALED):
        assert len(case.model.graph.main.inputs) == 1
        assert all(np.ptp(result(case, number)) > 150 for number in range(3))
        assert not np.array_equal(result(case, 0), result(case, 1))


def test_a_long_float_sum_notices_its_last_term(tmp_path):
    (case,) = cases_of(tmp_path, "MATMUL", dtype="f32", sizes={"C": 9000}, calibrate=True)
    a, b = (each.astype(np.float64) for each in case.invocations[0].inputs)
    assert tosa.judge(case, [np.float32(a @ b)]).outcome == "pass"
    assert tosa.judge(case, [np.float32(a[..., :-1] @ b[:, :-1])]).outcome == "wrong"


def test_each_operand_has_its_own_form(tmp_path):
    (case,) = cases_of(
        tmp_path, "CONV2D", dtype="f32_f32", form={"weight": "const", "bias": "splat"}
    )[:1]
    (conv,) = uses(case)
    assert conv.input.known is None
    assert len(np.unique(conv.weight.data)) > 1 == len(np.unique(conv.bias.data))


@pytest.mark.parametrize(
    ("name", "size", "kernel", "stride", "amounts"),
    [
        ("same", 8, 3, 2, (0, 1)),
        ("same", 7, 3, 2, (1, 1)),
        ("same", 1, 5, 1, (2, 2)),
        ("centred", 8, 3, 2, (1, 0)),
        ("centred", 224, 7, 2, (3, 2)),
        ("ceil", 6, 3, 2, (0, 1)),
        ("valid", 7, 3, 2, (0, 0)),
    ],
)
def test_named_padding(tmp_path, name, size, kernel, stride, amounts):
    window = {"kernel": [kernel, 1], "stride": [stride, 1], "pad": name}
    (case,) = cases_of(tmp_path, "MAX_POOL2D", dtype="i8", sizes={"IH": size}, attributes=window)
    (pool,) = uses(case)
    assert (pool.input.shape[1], pool.pad[:2]) == (size, amounts)


def test_a_brief_id_has_the_size_that_the_image_grew_to(tmp_path):
    window = {"kernel": [2, 2], "stride": [2, 2]}
    cases = cases_of(
        tmp_path, "MAX_POOL2D", brief=True, dtype="i8", sizes={"IH": [3, 6]}, attributes=window
    )
    assert [case.id for case in cases] == [f"max_pool2d/mine/dtype=i8,ih={n}" for n in (4, 6)]


def test_a_half_pixel_resize_from_20_to_6(tmp_path):
    attributes = {"scale": "12 d1*2 2 2", "offset": "half_pixel", "border": "scaled"}
    (case,) = cases_of(tmp_path, "RESIZE", dtype="i8_i8", sizes={"IH": 20}, attributes=attributes)
    (image,) = case.invocations[0].inputs
    np.testing.assert_array_equal(result(case), image[:, [1, 5, 8, 11, 15, 18]])


def test_variants_give_whole_layers_and_further_steps(tmp_path):
    layers = {"stem": {"sizes": {"IC": 3, "OC": 8}}, "wide": {"sizes": {"IC": 32, "OC": "IC"}}}
    ends = {"int8": RESCALED | {"after": [{"op": "RESCALE"}]}, "f32": {"dtype": "f32_f32"}}
    cases = cases_of(
        tmp_path, "CONV2D", brief=True, draft_rows=False, variants={"layer": layers, "end": ends}
    )
    found = {case.id.partition(",")[2]: (len(uses(case)), result(case).shape[3]) for case in cases}
    assert found == {
        "layer=stem,end=int8": (2, 8),
        "layer=stem,end=f32": (1, 8),
        "layer=wide,end=int8": (2, 32),
        "layer=wide,end=f32": (1, 32),
    }


@pytest.mark.parametrize("seed", range(10))
def test_a_spread_cover_crosses_its_axes_and_has_every_other_value(seed):
    lengths = np.random.default_rng(seed).integers(1, 7, 5).tolist()
    rows = spread(lengths, [3, 1], list(map(str, range(5))))
    assert {(row[1], row[3]) for row in rows} == set(product(range(lengths[1]), range(lengths[3])))
    assert [len(set(column)) for column in zip(*rows, strict=True)] == lengths


def test_near_misses_break_each_side_condition(tmp_path):
    after = [
        {"op": "MUL", "broadcast": "input2_all", "operands": {"input2": 0.5}},
        {"op": "REDUCE_MAX", "attributes": {"axis": "last"}},
        {"op": "SUB", "from": {"input1": "source", "input2": "previous"}},
    ]
    group = {"dtype": "f32", "shape": [1, 8, 8], "form": "deployed", "brief": True}
    pattern, *others = cases_of(tmp_path, "ADD", after=after, near_misses={}, **group)
    misses = {case.id.partition(",miss=")[2]: case for case in others}
    assert len(pattern.model.graph.main.inputs) == len(pattern.model.graph.main.outputs) == 1
    assert len(misses["step1_exported"].model.graph.main.outputs) == 2
    assert [op.name for op in uses(misses["step2_read_again"])][-1] == "NEGATE"
    assert uses(misses["step2_input2_at_run_time"])[1].input2.known is None
    assert 0.5 < uses(misses["step2_input2_nearly"])[1].input2.scalar < 0.5001
    assert uses(misses["step2_swapped"])[1].input1.scalar == 0.5
    assert uses(misses["step1_input2_along_1"])[0].input2.shape == (1, 8, 1)
    assert result(misses["step2_input2_wider"]).shape == (3, 8, 8)
    assert uses(misses["step3_other_axis"])[2].axis == 1
    assert len(misses["step4_other_input1"].model.graph.main.inputs) == 2


@pytest.mark.parametrize(
    ("group", "message"),
    [
        ({"cover": ["strides"], "attributes": {"stride": [1, 1]}}, "cover: unknown axis 'strides'"),
        ({"variants": {"layer": "layers"}}, "variants.layer: unknown set of variants 'layers'"),
        ({"variants": {"a": {"b": {"sizes": {"IX": 1}}}}}, "variants.a.b.sizes: unknown size 'ix'"),
        ({"variants": {"a": {"b": {"dtype": "i8"}, "c": {}}}}, "a.c: this variant needs a `dtype`"),
        ({"form": {"wieght": "const"}}, "did you mean 'weight'"),
        ({"form": {"weight": "dynamic"}}, "dynamic does not apply to CONV2D's weight"),
        ({"near_misses": {"per": ["layer"]}}, "near_misses.per: unknown axis 'layer'"),
        ({"after": [{"op": "RESHAPE", "attributes": {"shape": "d7 rest"}}]}, "has no size d7"),
        ({"after": [{"op": "REVERSE", "attributes": {"axis": "again"}}]}, "no earlier operator"),
        ({"dtype": "f32_f32", "after": [{"op": "CAST", "to": "i48"}]}, "does not take f32 to i48"),
        ({"random_graphs": 3}, "needs a `dtype`, a `shape`, and `links`"),
        ({"op": "ADD"}, "`op` goes either at the top"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, group, message):
    with pytest.raises(tosa.InputError, match=re.escape(message)):
        cases_of(tmp_path, "CONV2D", file={"groups": [{"name": "mine", **group}]})


def test_random_graphs_have_the_shapes_that_compilers_trip_over():
    planned = plan_cases(tosa.Selection(tags="random-graph"))
    assert len(planned) > 2000
    graphs = [each.outline().main for each in planned[::25]]
    counts = [sum(not node.op.startswith("CONST") for node in main.nodes) for main in graphs]
    assert (min(counts), max(counts)) == (3, 10)

    def has_a_shared_result(main):
        reads = [name for node in main.nodes for name in set(node.inputs)]
        return any(reads.count(name) > 1 for node in main.nodes for name in node.outputs)

    assert sum(map(has_a_shared_result, graphs)) > len(graphs) / 4
    assert sum(len(main.outputs) > 1 for main in graphs) > len(graphs) / 4


@pytest.mark.parametrize(
    ("first", "second"), [("clamp", "conv2d"), ("rescale", "mul"), ("matmul", "add")]
)
def test_a_pair_has_its_two_operators_and_nothing_else(first, second):
    cases = list(tosa.cases(tosa.Selection(f"{first}/feeds*/*then={second},*")))
    assert {"input", "const"} <= {case.id.rpartition("=")[2] for case in cases}
    for case in cases:
        between = re.search(r"between=(\w+)", case.id)[1]
        wanted = [first, second] if between == "none" else [first, between, second]
        assert [op.name.lower() for op in uses(case)] == wanted


@pytest.mark.parametrize("tag", ["random-graph", "pair", "idiom", "fast-path"])
def test_a_case_is_the_same_in_a_worker_and_in_any_selection(tag):
    planned = plan_cases(tosa.Selection(tags=tag, ops=["CONV2D", "ADD", "MATMUL"]))
    for each in planned[:: len(planned) // 25]:
        sent = pickle.loads(pickle.dumps(each))
        assert sent.load().model.flatbuffer == each.load().model.flatbuffer, each.info.id
    (alone,) = plan_cases(tosa.Selection(each.info.id))[:1]
    assert alone.load().model.flatbuffer == each.load().model.flatbuffer


def test_a_selection_by_tag_skips_no_group_that_has_it():
    for spec in reader.load_specs([], lambda op: op in ("PAD", "DIM")):
        for group in spec.groups:
            glob = f"{spec.record.name}/{group.name}/*"
            found = [each for each in plan_cases(tosa.Selection(glob)) if each.place == group.place]
            assert {tag for each in found for tag in each.info.tags} <= possible_tags(group)


def test_coverage_shows_the_paths_that_a_suite_lacks():
    output = cli("coverage", "--op", "max_pool2d", "--edition", "1")
    assert re.search(r"no case of MAX_POOL2D i8: .*kernel 7x7.*a tensor past 1 MB", output)
    assert "kernel" not in cli("coverage", "--op", "max_pool2d")


@pytest.mark.long
@pytest.mark.parametrize("path", reader.several_operator_files(), ids=lambda path: path.stem)
def test_every_setting_of_a_network_spec_applies(path):
    assert plan_cases(tosa.Selection(tier="exhaustive"), [path])
