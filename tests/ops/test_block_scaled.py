"""Block-scaled and MX types. The values are worked out from the draft and the OCP's formats."""

import math

import numpy as np
import pytest
from support import case_of, cli, needs_arm, one_case, outcomes, result_of

import tosa_conformance as tosa
from tosa_conformance.core.dtypes import dtype_named
from tosa_conformance.formats import raw
from tosa_conformance.formats.flatbuffer import schema
from tosa_conformance.formats.tensor_files import decode_tensor, encode_tensor

MX = [dtype for dtype in tosa.DType if dtype.is_mx]
BLOCK_SCALED = [dtype for dtype in MX if dtype.is_block_scaled]
SCALE = tosa.DType.F8UE8M0


def block(*first):
    return [*first, *[0.0] * (32 - len(first))]


def scaled(label, values, *scales):
    return tosa.join_blocks(dtype_named(label).narrow(values), SCALE.narrow(scales))


@pytest.mark.parametrize(
    ("label", "code", "value"),
    [
        *(("f4e2m1", 0b0001, 0.5), ("f4e2m1", 0b1111, -6), ("f6e2m3", 0b011111, 7.5)),
        *(("f6e2m3", 0b000001, 0.125), ("f6e3m2", 0b011111, 28), ("f6e3m2", 0b100001, -0.0625)),
        *(("mxint8", 0x80, -2), ("mxint8", 0x41, 65 / 64), ("f8ue8m0", 0, 2.0**-127)),
        *(("f8ue8m0", 127, 1), ("f8ue8m0", 254, 2.0**127)),
    ],
)
def test_codes(label, code, value):
    dtype = dtype_named(label)
    assert dtype.widen(np.uint8([code]).view(dtype.storage)).tolist() == [value]
    assert dtype.narrow([float(value)]).view(np.uint8).tolist() == [code]


@pytest.mark.parametrize(
    ("label", "largest", "scale", "value"),
    [
        ("f4e2m1", 6.99, 1, 6),
        ("f4e2m1", 7, 2, 4),  # 3.5 is a tie, and 4 is even
        ("f6e2m3", 7.75, 2, 4),
        ("f6e3m2", -29.9, 1, -28),
        ("f8e4m3", 464, 1, 448),  # the tie rounds down, to the even 448
        ("f8e4m3", 465, 2, 240),
        ("f8e5m2", 61440, 2, 32768),
        ("mxint8", 1.99, 1, 127 / 64),
        ("mxint8", -2, 2, -1),
        ("f4e2m1", 0, 2.0**-127, 0),
        ("f8e5m2", 2.0**-126, 2.0**-127, 2),
    ],
)
def test_the_scale_of_a_block(label, largest, scale, value):
    case = case_of("CAST", f"f32 bs32{label}", block(largest), input_unsigned=False)
    values, scales = tosa.split_blocks(case.invocations[0].expected[0].value)
    assert SCALE.widen(scales).tolist() == [scale]
    assert dtype_named(label).widen(values)[0] == value


def test_each_block_of_a_product_has_its_own_scale():
    a = scaled("f4e2m1", block(1.5, -6) + block(0.5), 4, 0.25).reshape(1, 1, 64)
    b = scaled("mxint8", block(1, 0.25) + block(-2), 0.5, 64).reshape(1, 1, 64)
    product = result_of("MATMUL_T", "bs32f4e2m1 bs32mxint8 f32", a, b, [0], [0])
    assert product.item() == (1.5 - 1.5) * 2 + -1 * 16


@pytest.mark.parametrize(
    ("values", "scale", "kind"),
    [
        ((4, 0.5), 2, ""),  # the reference
        ((2, 0), 4, ""),
        ((6, 1), 1, ""),  # the OCP's scale, with which 7 saturates
        ((3, 1), 2, ""),
        ((1, 0), 8, "value"),
        ((2, 0.5), 2, "value"),
        ((4, 1.5), 2, "value"),
        ((4, 0.5), math.nan, "value"),
        ((6, 2), 0.5, "block-scale"),
    ],
)
def test_scale_and_values_are_judged_together(values, scale, kind):
    case = case_of("CAST", "f32 bs32f4e2m1", block(7, 1), input_unsigned=False)
    answer = scaled("f4e2m1", block(*values), scale)
    assert tosa.judge(case, [answer]).kind == kind
    is_legal = tosa.judge(case, [answer], relax=["block-scale"]).outcome == "pass"
    assert is_legal == (kind != "value")


def test_a_block_with_an_infinity_may_hold_anything_but_two_scales():
    case = case_of("CAST", "f32 bs32f4e2m1", block(math.inf, 1), input_unsigned=False)
    answer = scaled("f4e2m1", block(3), 8)
    assert tosa.judge(case, [answer]).outcome == "pass"
    answer["scale"][5] = 2
    assert "different scales" in tosa.judge(case, [answer]).message


def test_a_moved_block_keeps_its_scale():
    case = case_of("IDENTITY", "bs32f4e2m1", scaled("f4e2m1", block(2, 1), 4))
    message = tosa.judge(case, [scaled("f4e2m1", block(4, 2), 2)]).message
    assert "at [0]: expected 2.0 with scale 4.0, got 4.0 with scale 2.0" in message


def test_values_are_packed_from_the_lowest_bit():
    assert schema.pack(tosa.DType.F4E2M1, tosa.DType.F4E2M1.narrow([0.5, -6])) == b"\xf1"
    codes = np.uint8([0b000001, 0b100010, 0b000011, 0b111111]).view(tosa.DType.F6E2M3.storage)
    assert schema.pack(tosa.DType.F6E2M3, codes) == bytes([0b10000001, 0b00111000, 0b11111100])


@pytest.mark.parametrize("dtype", MX)
def test_any_codes_survive_each_file(dtype):
    random = np.random.default_rng(0)
    for shape in (32,), (3, 64), *[(5,), (3, 3), ()] * (not dtype.is_block_scaled):
        array = random.integers(0, 1 << dtype.bits, shape, np.uint8).view(dtype.value_t.storage)
        if dtype.is_block_scaled:
            codes = random.integers(0, 256, (*shape[:-1], shape[-1] // 32), np.uint8)
            array = tosa.join_blocks(array, codes.view(SCALE.storage))
        tensor = tosa.Tensor(dtype, shape)
        files = {
            name: b"".join(parts) for name, parts in encode_tensor("a.npy", array, dtype).items()
        }
        assert decode_tensor("a.npy", files.__getitem__, tensor).tobytes() == array.tobytes()
        assert raw.decode(raw.bit_patterns(array).tobytes(), tensor).tobytes() == array.tobytes()


@pytest.mark.parametrize("dtype", BLOCK_SCALED)
def test_quantising_loses_half_a_step_at_most(dtype):
    random = np.random.default_rng(1)
    values = random.normal(size=(50, 64)) * 2.0 ** random.integers(-90, 90, (50, 1))
    stored = dtype.narrow(values)
    scales = SCALE.widen(stored["scale"])
    steps = dtype.value_t.spacing(values / scales) * scales
    assert (np.abs(dtype.widen(stored) - values) <= steps / 2).all()
    largest = np.abs(dtype.value_t.widen(stored["value"])).reshape(-1, 32).max(axis=1)
    assert (largest >= dtype.value_t.maximum / 2).all()


@pytest.mark.long
def test_a_stored_case_is_shown_and_judged_as_one_in_memory(tmp_path):
    cli("generate", "cast/odd_blocks", "-o", tmp_path / "suite")
    words = ["--suite", tmp_path / "suite", "--backend"]
    cli("verify", *words, "unusual:ocp-block-scale")
    assert "scale of their block is too low" in cli(
        "verify", *words, "mutant:scale-too-low", code=1
    )
    assert "with scales [[" in cli("show", "cast/blocks/dtype=f32_bs32f6e2m3")


def test_a_model_takes_values_and_scales_from_files(tmp_path):
    case = one_case("cast/blocks/dtype=bs32f4e2m1_f32")
    (tmp_path / "m.tosa").write_bytes(case.model.flatbuffer)
    (given,), (name,) = case.invocations[0].inputs, case.model.signature.inputs
    values, scales = tosa.split_blocks(given)
    np.save(tmp_path / "x.npy", values)
    with pytest.raises(tosa.InputError, match=r"scales are missing.*x_scale\.npy"):
        list(tosa.cases(model=tmp_path / "m.tosa", inputs=[tmp_path / "x.npy"]))
    np.save(tmp_path / "x_scale.npy", scales)
    np.savez(tmp_path / "both.npz", **{name: values, f"{name}_scale": scales})
    for inputs in [tmp_path / "x.npy"], [tmp_path / "both.npz"], [given]:
        whole = next(tosa.cases(model=tmp_path / "m.tosa", inputs=inputs))
        assert whole.invocations[0].inputs[0].tobytes() == given.tobytes()
        assert "block-scaled" in whole.info.tags


@pytest.mark.long
def test_a_failure_is_shrunk_and_fuzzed(tmp_path):
    backend = ["--backend", "mutant:matmul-t-first-scale-of-row"]
    cli("shrink", "matmul_t/blocks/dtype=bs32f4e2m1*", *backend, "-o", tmp_path / "small")
    assert "matmul_t" in cli("verify", "--suite", tmp_path / "small", *backend, code=1)
    cli("fuzz", "--tag=block-scaled", "--tier=smoke", "--seconds=2", "--backend=builtin")


@needs_arm
def test_arms_model_and_validator_take_our_files(tmp_path):
    selection = ["--tag", "block-scaled", "--tier", "smoke", "--report", tmp_path / "r"]
    cli("verify", "--backend", "arm-ref", *selection)
    assert set(outcomes(tmp_path / "r").values()) == {"pass"}
    cli("verify", "--backend", "mlir-validate", *selection)
    assert set(outcomes(tmp_path / "r").values()) == {"accepted"}
