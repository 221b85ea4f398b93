"""Cross-checks with Arm's tools, which are run as black boxes."""

import json
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from support import ARM_BIN, WITH_SCRIPTS, cli, needs_arm, one_case, outcomes

import tosa_conformance as tosa
from tosa_conformance.formats import npy
from tosa_conformance.formats.flatbuffer.reader import read_graph
from tosa_conformance.suite.index import load_suite
from tosa_conformance.verifier.judge.tolerance import RELAXABLE, permitted_range

pytestmark = needs_arm


@pytest.mark.long
def test_the_model_passes_the_smoke_tier_and_the_negative_cases():
    for selection in tosa.Selection(tier="smoke"), tosa.Selection(tags="negative"):
        report = tosa.verify("arm-ref", selection, jobs=2, expect="arm-ref")
        assert report.passed, report.failures[:3]


def test_a_departure_shows_in_the_summary_with_its_clause():
    words = "verify", "negate/input_zero_point_fraction", "--backend", "arm-ref"
    cli(*words, code=1)  # no file applies unasked
    output = cli(*words, "--expect", "arm-ref")
    assert "NEGATE has a zero point for int8 only" in output
    assert "conforms" not in output


@pytest.mark.long
def test_arms_runner_reads_our_suite(tmp_path):
    ops = "transpose,dim,const,exp,matmul,rescale,cond_if,resize,pow,rfft2d"
    cli("generate", "--tier", "smoke", "--op", ops, "--dtype", "f32,i32", "-o", tmp_path / "suite")
    # This operator has no result, but Arm's schema wants one of every graph.
    cli("generate", "assert_equal_shape/types", "-o", tmp_path / "suite/more")
    model = ["--ref-model-path", ARM_BIN / "tosa_reference_model"]
    runner = ["tosa_verif_run_tests", "-r", "-t", "suite", *model, "--xunit-file", "result.xml"]
    subprocess.run(runner, cwd=tmp_path, env=WITH_SCRIPTS, check=True, capture_output=True)
    tests = ElementTree.parse(tmp_path / "result.xml").findall(".//testcase")
    assert len({test.get("name") for test in tests}) == len(list(tmp_path.rglob("desc.json")))
    # Its verifier cannot evaluate POW's bound at the extremes; see docs/accuracy.md.
    faults = [test[0].text for test in tests if len(test)]
    assert [text for text in faults if "Invalid lower error bound (-nan)" not in text] == []


@pytest.mark.long
def test_a_sample_of_arms_suite_imports_and_agrees(tmp_path):
    generator = [
        "tosa_verif_conformance_generator",
        "--tosa-version",
        "1.0.2",
        "--extension",
        "all",
    ]
    sample = ["--output-type", "binary", "--operators", "transpose", "tanh", "table", "matmul"]
    folders = ["--output-directory", tmp_path / "arm", "--build-directory", tmp_path / "build"]
    subprocess.run(
        [*generator, *sample, *folders], env=WITH_SCRIPTS, check=True, capture_output=True
    )
    cli("import", tmp_path / "arm", "-o", tmp_path / "suite")
    backend = "--backend", "arm-ref", "--expect", "arm-ref"
    cli("verify", "--suite", tmp_path / "suite", *backend, "--report", tmp_path / "r")
    found = outcomes(tmp_path / "r")
    assert len(found) > 250
    assert set(found.values()) == {"pass"}


def arm_accepts(folder, result):
    (folder / "ours.npy").write_bytes(npy.encode(result))
    words = [ARM_BIN / "tosa_verify", "--test_desc", "desc.json", "--imp_result_file", "ours.npy"]
    first_output = json.loads((folder / "desc.json").read_text())["ofm_name"][0]
    words += ["--ref_result_file", "result_0.npy", "--ofm_name", first_output]
    if (folder / "bounds_result_0.npy").exists():
        words += ["--bnd_result_file", "bounds_result_0.npy"]
    code = subprocess.run(words, cwd=folder, capture_output=True).returncode
    assert code in (0, 2)
    return code == 0


def neighbour(dtype, value, direction):
    """The next value of the type, above or below a normal one."""
    bits = np.array([value], dtype.storage).view(f"i{dtype.storage.itemsize}")
    step = direction * (int(np.sign(float(value))) if dtype.is_float else 1)
    return (bits + step).view(dtype.storage)[0]


BOUNDS = [
    *(
        f"{op}/ranks/dtype={dtype},rank=2"
        for op in ("add", "mul", "reciprocal", "rsqrt", "erf")
        for dtype in ("f16", "f32")
    ),
    *(
        f"{op}/ranks/dtype={dtype},rank=2"
        for op in ("exp", "log", "sigmoid", "tanh", "pow")
        for dtype in ("f16", "bf16", "f32")
    ),
    *(
        f"cast/ranks/dtype={types},rank=2"
        for types in ("f32_f16", "f32_bf16", "f16_f8e4m3", "i32_f32")
    ),
    # In bf16 and fp32 our bound is the wider; see docs/accuracy.md.
    *(f"{op}/ranks/dtype=f16,rank=2" for op in ("sin", "cos")),
    "identity/ranks/dtype=f32,rank=2,form=input",
    "reduce_product/basic/dtype=f32,*",
    "resize/basic/dtype=f32",
    "rescale/modes/dtype=i32,*inexact_round*",
    "matmul/data_set",
    "conv2d/data_sets/dtype=f32,*data=set1,*",
    "avg_pool2d/data_sets/dtype=f32,data=set5,*kernel=3_2*",
    "reduce_sum/data_sets/dtype=f32,shape=1000_33,data=set1,*",
    "fft2d/data_sets/*data=set5,*inverse=false,local_bound=true",
]


@pytest.mark.parametrize("glob", BOUNDS)
def test_verdicts_equal_arms_at_the_edge_of_each_bound(glob, tmp_path):
    tosa.generate(tmp_path, tosa.Selection(glob))
    stored = load_suite(tmp_path).cases[0]
    case, folder = stored.load(), stored.path
    model = [ARM_BIN / "tosa_reference_model", "--test_desc", folder / "desc.json"]
    subprocess.run([*model, "--precise_mode", "1"], check=True, capture_output=True)
    expected, *others = case.invocations[0].expected
    dtype, band = expected.dtype, expected.bands[0]
    if band.tolerance.dot_product:
        # One element at the absolute bound would break the variance limit first.
        desc = json.loads((folder / "desc.json").read_text())
        for tensor in desc["meta"]["compliance"]["tensors"].values():
            tensor["dot_product_info"]["variance_error_bound"] = 1e30
        (folder / "desc.json").write_text(json.dumps(desc))
        object.__setattr__(band.tolerance.dot_product, "error_sum_of_squares", None)
    values = dtype.widen(expected.value)
    usable = np.flatnonzero((np.abs(values) > 0.05) & (np.abs(values) < dtype.maximum / 2))
    assert len(usable) >= 2
    for flat in usable[[0, -1]]:
        for edge, outward in zip(permitted_range(dtype, band), (-1, 1), strict=True):
            limit = np.broadcast_to(edge, values.shape).flat[flat]
            inside = dtype.narrow(limit)[()]
            if (float(inside) - limit) * outward > 0:
                inside = neighbour(dtype, inside, -outward)
            for value, right in (inside, True), (neighbour(dtype, inside, outward), False):
                result = expected.value.copy()
                result.flat[flat] = value
                outputs = [result, *(other.value for other in others)]
                ours = tosa.judge(case, outputs, relax=RELAXABLE).outcome == "pass"
                assert (ours, arm_accepts(folder, result)) == (right, right), (flat, value)


@pytest.mark.parametrize(("scale", "signs"), [(0.95, 1), (1.05, 1), (0.95, -1), (1.05, -1)])
def test_verdicts_equal_arms_at_the_bias_and_variance_limits(scale, signs, tmp_path):
    tosa.generate(tmp_path, tosa.Selection("matmul/data_set"))
    stored = load_suite(tmp_path).cases[0]
    case, model = stored.load(), ARM_BIN / "tosa_reference_model"
    subprocess.run(
        [model, "--test_desc", stored.path / "desc.json", "--precise_mode", "1"],
        check=True,
        capture_output=True,
    )
    band = case.invocations[0].expected[0].bands[0]
    limits, count = band.tolerance.dot_product, band.reference.size
    units = limits.error_sum / count if signs == 1 else (limits.error_sum_of_squares / count) ** 0.5
    pattern = signs ** np.arange(count).reshape(band.reference.shape)
    error = scale * units * pattern * band.tolerance.above / limits.abs_bound
    result = (band.reference + error).astype(np.float32)
    ours = tosa.judge(case, [result]).outcome == "pass"
    assert ours == arm_accepts(stored.path, result) == (scale < 1)


@pytest.mark.long
def test_appendix_a_data_equals_arms(tmp_path):
    words = [
        "tosa_verif_conformance_generator",
        "--operators",
        "reduce_sum",
        "--profile",
        "tosa-pro-fp",
    ]
    words += [
        "--output-type",
        "binary",
        "--output-directory",
        tmp_path / "arm",
        "--build-directory",
        tmp_path / "b",
    ]
    subprocess.run(words, env=WITH_SCRIPTS, check=True, capture_output=True)
    compared = set()
    for folder in tmp_path.glob("arm/**/reduce_sum_*_f32_axis?_s?"):
        for file in folder.glob("input-0.npy"):
            theirs, axis, number = np.load(file), int(folder.name[-4]), folder.name[-1]
            group = {"name": "a", "dtype": "f32", "shape": theirs.shape, "data": f"set{number}"}
            spec = {"op": "REDUCE_SUM", "groups": [group | {"attributes": {"axis": axis}}]}
            (tmp_path / "spec.json").write_text(json.dumps(spec))
            (case,) = tosa.cases(specs=[tmp_path / "spec.json"])
            # Arm divides set 5 by the root of KS + 1, where the appendix has KS.
            scale = (1 + 1 / theirs.shape[axis]) ** 0.5 if number == "5" else 1
            np.testing.assert_allclose(case.invocations[0].inputs[0], theirs * scale, rtol=1e-6)
            compared.add(number)
    assert len(compared) == 6


def test_the_compatibility_table_equals_that_of_arms_writer(tmp_path):
    from tosa_tools import tosa_serializer as arm

    def table_of(flatbuffer):
        (tmp_path / "graph.tosa").write_bytes(flatbuffer)
        words = [ARM_BIN / "flatc", "--json", "--strict-json", ARM_BIN / "tosa.fbs", "--"]
        subprocess.run([*words, "graph.tosa"], cwd=tmp_path, check=True, capture_output=True)
        return json.loads((tmp_path / "graph.json").read_text()).get("compatibility")

    serializer, attribute = arm.TosaSerializer(""), arm.TosaSerializerAttribute()
    block = serializer.currRegion.currBasicBlock
    block.addTensor("a", [2], arm.DType.INT8)
    block.addTensor("b", [2], arm.DType.INT32)
    block.addInput("a")
    block.addOutput("b")
    attribute.CastAttribute(input_unsigned=True)
    block.addOperator(arm.Op.CAST, ["a"], ["b"], attribute)
    theirs = bytes(serializer.serialize())
    assert table_of(one_case("cast/unsigned_basic").model.flatbuffer) == table_of(theirs)
    assert table_of(theirs)["features"] == 4
    assert table_of(one_case("cast/basic").model.flatbuffer) is None
    assert read_graph(theirs).main.nodes[0].attributes["input_unsigned"]
