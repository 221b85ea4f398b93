"""Reading a target, and what its limits let in."""

import random

import numpy as np
import pytest
from support import ROOT, Net, case_of, cli, write

import tosa_conformance as tosa
from tosa_conformance.core.requirements import PROFILES
from tosa_conformance.testcase.targets.reader import read_target

NPU = ROOT / "tests/data/npu-1.toml"
HEAD = 'format_version = 1\nname = "test"\n'


def target_of(folder, text):
    (folder / "target.toml").write_text(HEAD + text)
    return folder / "target.toml"


def test_a_file_means_the_same_however_it_is_typed(tmp_path):
    text = NPU.read_text().replace("CONV2D", "conv2d").replace("max_kernel", "Max-Kernel")
    text = (
        text.replace('"weight"', '"Weight"').replace("PRO-INT", "pro_int").replace('"1.0"', "1.0")
    )
    (tmp_path / "typed.toml").write_text("\n" + text, encoding="utf-8-sig", newline="\r\n")
    assert read_target(tmp_path / "typed.toml").sha256 == read_target(NPU).sha256
    assert read_target(target_of(tmp_path, "max_rank = 3")).sha256 != read_target(NPU).sha256


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_rnak = 4", "did you mean 'max_rank'"),
        ('profiles = ["PRO-IMT"]', "at profiles: unknown profile"),
        ("[ops.CONV2]", "at ops.CONV2: unknown operator"),
        ("[ops.ADD]\nmax_kernel = 3", "at ops.ADD.max_kernel: this limit does not apply"),
        ("[ops.CONV3D]\nmax_kernel = [3, 3]", "a list of 3"),
        ("[ops.CONV2D]\nmax_stride = [0, 1]", "at ops.conv2d.max_stride"),
        ('[ops.CONV2D]\nconstant = ["weights"]', "did you mean 'weight'"),
        ('[ops.CONV2D]\ntype_rows = ["bool"]', "unknown type row of CONV2D"),
        ("[ops.CONV2D]\nallowed.stride = [1, 2]", "1 is no value of stride"),
        ('[ops.RESIZE]\nallowed.mode = ["nearest"]', "did you mean 'NEAREST_NEIGHBOR'"),
        ('operators = ["ADD"]\n[ops.SUB]\nmax_rank = 2', "leaves SUB out"),
        ('[ops.CONV2D]\nconditions = ["kh = 3"]', "at ops.CONV2D.conditions: .* equality is =="),
        ('[ops.CONV2D]\nconditions = ["inputzp == 0"]', "did you mean 'input_zp'"),
        ('[ops.CONV2D]\nconditions = ["pad[4] == 0"]', "wrong form or length"),
        ('[ops.CONV2D]\nconditions = ["stride == [1, 1, 1]"]', "wrong form or length"),
        ('[ops.CONV2D]\nconditions = ["true or summ(pad) < 2"]', "did you mean 'sum'"),
        ('[ops.CONV2D]\nconditions = ["kh * kw"]', "needs a comparison"),
        ('[ops.CONV2D]\nconditions = ["next.shift > 9"]', "needs `followed_by`"),
        ('[ops.CONV2D]\nconditions = ["pad.__class__"]', "not something that a condition can"),
        ('[ops.ADD]\nconditions = ["same == 0"]', "unknown name of ADD"),
        ("[ops.RESIZE]\nconditions = [\"mode == 'bilinar'\"]", "did you mean 'bilinear'"),
        ("max_rank = 1\nMAX_RANK = 2", "given twice"),
    ],
)
def test_a_mistake_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(tosa.InputError, match=f"target.toml: .*{message}"):
        read_target(target_of(tmp_path, text))


def test_a_missing_or_later_file_is_a_clean_error(tmp_path):
    assert "did you mean 'ethos-u55'" in cli("list", "--target", "ethos55", code=2)
    later = write(tmp_path / "later.toml", "format_version = 2")
    assert "upgrade" in cli("list", "--target", later, code=2)


def convolution(kernel=(2, 3), stride=(1, 2), dilation=(2, 1), pad=(0, 1, 2, 0), input_zp=5):
    x, weight = np.ones((2, 6, 7, 5), np.int8), np.ones((4, *kernel, 5), np.int8)
    attributes = {"pad": pad, "stride": stride, "dilation": dilation, "local_bound": False}
    operands = x, weight, [0], [input_zp], [0]
    return case_of("CONV2D", "i8 i8", *operands, acc_type=tosa.DType.I32, **attributes)


@pytest.mark.parametrize(
    ("key", "at_the_limit", "past_it"),
    [
        ("dtypes", '["i8", "i32"]', '["i8"]'),
        ("type_rows", '["int8"]', '["i8_i4_i32_i32"]'),
        ("type_rows", '["i8_i8"]', '["i8_i4"]'),
        ("conditions", '["IH * IW <= 42"]', '["ih * iw < 42"]'),
        ("conditions", '["input_zp == weight_zp + 5"]', '["input_zp == weight_zp"]'),
        ("conditions", '["0 <= pad <= 2", "pad != 0"]', '["0 < pad"]'),
        ("conditions", '["stride in [[1, 1], [1, 2]]"]', '["stride in [[1, 1], [2, 2]]"]'),
        ("conditions", '["same == [1, 1, 1, 1]"]', '["pad == same or pad == valid"]'),
        ("conditions", '["prod(shape(input)[-3:]) == 210"]', '["shape(input)[0] == 1"]'),
        ("conditions", "[\"acc_type == 'i32'\"]", '["local_bound"]'),
        ("conditions", '["9 ** 9 ** 9 ** 9 > N"]', '["sum(weight) >= 0"]'),
        ("max_rank", 4, 3),
        ("max_size", 7, 6),
        ("max_sizes", "{ iw = 7, OH = 5 }", "{ OH = 4 }"),
        ("max_batch", 2, 1),
        ("max_channels", 5, 4),
        ("max_tensor_bytes", 2 * 5 * 4 * 4 * 4, 2 * 5 * 4 * 4 * 4 - 1),
        ("max_kernel", [2, 3], [3, 2]),
        ("max_kernel_area", 6, 5),
        ("max_dilated_kernel", 3, [2, 3]),
        ("max_stride", [1, 2], 1),
        ("max_dilation", [2, 1], [1, 2]),
        ("max_padding", [0, 1, 2, 0], [2, 2, 1, 2]),
        ("constant", '["input_zp"]', '["weight"]'),
        ("allowed", "{ input_zp = [0, 5], stride = [[1, 2]] }", "{ input_zp = [0] }"),
    ],
)
def test_each_limit_admits_its_own_value_and_no_more(tmp_path, key, at_the_limit, past_it):
    graph = convolution().model.graph
    for value, expected in (at_the_limit, []), (past_it, [key]):
        target = read_target(target_of(tmp_path, f"[ops.CONV2D]\n{key} = {value}"))
        assert [breach.key for _, breach in target.breaches(graph)] == expected


def test_a_use_must_meet_the_common_limits_and_one_of_its_own_tables(tmp_path):
    text = "max_stride = 2\n[[ops.CONV2D]]\nmax_kernel = 2\n[[ops.CONV2D]]\nmax_padding = 0"
    target = read_target(target_of(tmp_path, text))

    def is_inside(**changes):
        return not any(target.breaches(convolution(**changes).model.graph))

    assert is_inside(kernel=(2, 2), stride=(1, 1))
    assert is_inside(pad=(0, 0, 0, 0))
    assert not is_inside()
    assert not is_inside(pad=(0, 0, 0, 0), stride=(3, 2))


def test_limits_on_neighbours_need_the_other_operator(tmp_path):
    text = 'profiles = ["PRO-INT"]\n[ops.CONV2D]\nfollowed_by = ["RESCALE"]\n'
    text += '[ops.CLAMP]\npreceded_by = ["CONV2D"]'
    groups = ["conv2d/input_lanes", "conv2d/target_fit/dtype=i8_i8*"]
    selection = tosa.Selection(groups, dtypes="i8", target=target_of(tmp_path, text))
    chains = {
        tuple(node.op for node in case.model.graph.nodes() if not node.is_constant)
        for case in tosa.cases(selection)
    }
    assert chains == {("CONV2D", "RESCALE")}


def test_a_limit_on_a_calibrated_value_is_held_against_the_real_case(tmp_path):
    target = target_of(tmp_path, "[ops.RESCALE]\nallowed.output_zp = [0, -128]")
    selection = tosa.Selection(["conv2d/input_lanes", "rescale/target_*"], target=target)
    zero_points = {
        case.model.graph.main.constants()[tosa.operands(node)["output_zp"]].item()
        for case in tosa.cases(selection)
        for node in case.model.graph.nodes()
        if node.op == "RESCALE"
    }
    assert zero_points == {0, -128}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.long
def test_the_cases_that_a_random_target_adds_are_valid_and_inside_it(tmp_path, seed):
    draw = random.Random(seed)
    limits = {
        "max_rank": draw.randint(4, 5),
        "max_batch": draw.randint(1, 3),
        "max_channels": draw.randint(8, 70),
        "max_kernel": [draw.randint(1, 9), draw.randint(1, 9)],
        "max_stride": draw.randint(1, 4),
        "max_padding": draw.randint(0, 3),
        "max_tensor_bytes": draw.randint(3000, 9000),
        "lanes": [draw.choice([3, 4, 8])],
        "tile_bytes": [draw.randint(100, 900)],
    }
    text = f'tosa_version = "1.0"\nprofiles = ["{PROFILES[seed % 2]}"]\n' + "".join(
        f"{k} = {v}\n" for k, v in limits.items()
    )
    ops = [draw.choice(["CONV2D", "DEPTHWISE_CONV2D", "AVG_POOL2D", "MAX_POOL2D"])]
    ops += draw.sample(["ADD", "TABLE", "REDUCE_SUM", "PAD", "MATMUL", "GATHER", "RESIZE"], 2)
    cases = list(
        tosa.cases(tosa.Selection(ops=ops, tags="target", target=target_of(tmp_path, text)))
    )
    assert {case.verdict for case in cases} == {"valid"}
    tensors = [each for case in cases for each in case.model.graph.main.tensors.values()]
    sizes = [np.prod(each.shape) * each.dtype.storage.itemsize for each in tensors]
    assert 0.9 * limits["max_tensor_bytes"] < max(sizes) <= limits["max_tensor_bytes"]
    assert max(len(each.shape) for each in tensors) == limits["max_rank"]
    windows = [n for c in cases for n in c.model.graph.nodes() if n.op == ops[0]]
    assert max(max(node.attributes["stride"]) for node in windows) == limits["max_stride"]
    for case in (case for case in cases if case.model.graph.main.inputs):
        shape = "_".join(map(str, case.model.graph.main.input_types[0].shape))
        assert f"shape={shape}," in case.id


def test_a_tensor_that_no_operator_reads_has_limits_too(tmp_path):
    target = target_of(tmp_path, 'dtypes = ["i8"]')
    cases = tosa.cases(tosa.Selection("identity/only_input_returned", target=target))
    assert [case.info.dtypes for case in cases] == [("i8",)]


def admitted(folder, text, net, *outputs):
    return not list(read_target(target_of(folder, text)).breaches(net.model(*outputs).graph))


def test_followed_by_permits_no_further_reader(tmp_path):
    net, text = Net(), '[ops.ABS]\nfollowed_by = ["CEIL"]'
    first = net.op("CEIL", shared := net.op("ABS", net.input("f32", [1])))
    assert admitted(tmp_path, text, net, first)
    assert not admitted(tmp_path, text, net, first, shared)
    assert not admitted(tmp_path, text, net, first, net.op("FLOOR", shared))


@pytest.mark.parametrize(
    ("kernel", "fits"), [((9, 2, 3), True), ((2, 3, 1), False), ((1, 1, 4), False)]
)
def test_two_numbers_bound_the_height_and_width_of_a_kernel_in_three_axes(tmp_path, kernel, fits):
    net = Net()
    operands = [net.input("f32", np.ones((1, *kernel, 1))) for _ in range(2)]
    operands += [net.const("f32", [0]) for _ in range(3)]
    window = {"pad": (0,) * 6, "stride": (1,) * 3, "dilation": (1,) * 3, "local_bound": False}
    result = net.op("CONV3D", *operands, shape=(1,) * 5, acc_type=tosa.DType.F32, **window)
    assert admitted(tmp_path, "max_kernel = [2, 3]", net, result) == fits


@pytest.mark.parametrize(
    ("shape", "fits"),
    [((1, 128, 128, 21), True), ((1, 4, 4, 128), False), ((1, 300, 300, 2), False)],
)
def test_the_ethos_u55_bounds_the_classes_and_the_area_of_an_argmax(shape, fits):
    x = (net := Net()).input("i8", np.zeros(shape))
    result = net.op("ARGMAX", x, dtype="i32", shape=shape[:3], axis=3, nan_mode="PROPAGATE")
    assert (not list(read_target("ethos-u55").breaches(net.model(result).graph))) == fits


@pytest.mark.parametrize(
    ("text", "edge"),
    [
        ("tile_bytes = [33554432]", "tile_bytes = 33554432"),
        ("max_channels = 33554432", "max_channels = 33554432"),
        ("max_size = 8\nlanes = [16]", "lanes = 16"),
        ("max_channels = 64\nlanes = [16]\ntile_bytes = [4096]", None),
    ],
)
def test_an_edge_that_gets_no_case_is_named(tmp_path, text, edge):
    target = target_of(tmp_path, f'operators = ["CLAMP"]\ndtypes = ["i8"]\n{text}')
    words = "--target", target, "clamp/target_*", "--tier=smoke"
    for command in ["verify"], ["generate", "-o", tmp_path / "s"], ["export", "-o", tmp_path / "c"]:
        output = cli(*command, *words)
        assert (
            f"no case of CLAMP is at the edge of {edge}" in output
            if edge
            else "at the edge" not in output
        )


def test_a_condition_on_the_sum_of_weights_is_for_each_output_channel(tmp_path):
    net = Net()
    weight = net.const("i8", np.array([[-100, 100], [3, 4]]).reshape(2, 1, 1, 2))
    others = net.const("i32", [0]), net.const("i8", [0]), net.const("i8", [0])
    window = {"pad": (0,) * 4, "stride": (1, 1), "dilation": (1, 1), "local_bound": False}
    x = net.input("i8", np.ones((1, 1, 1, 2)))
    y = net.op("CONV2D", x, weight, *others, dtype="i32", acc_type=tosa.DType.I32, **window)
    text = '[ops.CONV2D]\nconditions = ["channel_sums(abs(weight)) <= {}"]'
    assert admitted(tmp_path, text.format(200), net, y)
    assert not admitted(tmp_path, text.format(199), net, y)
