"""The gate, the reports and the other commands, within a target."""

import json
import os

import devices
import pytest
from support import ROOT, cli, run_pytest, write

import tosa_conformance as tosa

NPU = ROOT / "tests/data/npu-1.toml"
WITH_DEVICES = {**os.environ, "PYTHONPATH": str(ROOT / "tests")}
SOME = ["conv2d/basic", "conv2d/forms", "conv2d/target_fit", "transpose/ranks", "conv2d/attribute"]


def verify(backend, *words, code=0, **options):
    return cli(
        "verify", "--backend", f"devices:{backend}", *words, code=code, env=WITH_DEVICES, **options
    )


@pytest.mark.long
def test_a_device_passes_within_its_limits_and_the_rest_is_counted(tmp_path):
    output = verify("limited", *SOME, "--target", NPU, "--report", tmp_path / "r.jsonl")
    assert "within the target npu-1" in output
    assert "no statement of TOSA conformance" in output
    header = json.loads((tmp_path / "r.jsonl").read_text().splitlines()[0])
    assert header["outside_target"].keys() >= {
        "max_rank = 4",
        'CONV2D constant = ["weight", "bias"]',
    }
    everything = cli("list", *SOME[:2], *SOME[3:]).split()
    added = cli("list", SOME[2], "--target", NPU).split()
    assert header["cases"] + sum(header["outside_target"].values()) == len(everything) + len(added)
    verify("limited", *SOME[:2], code=1)


def test_unsupported_fails_inside_a_target_even_with_partial():
    words = "conv2d/target_fit", "add/ranks", "--target", NPU, "--partial"
    assert "CONV2D: unsupported" in verify("without_convolutions", *words, code=1)


def test_a_backend_cannot_claim_less_than_its_target():
    assert "claims only" in verify("FloatOnly", "add/ranks", "--target", NPU, code=2)


@pytest.mark.parametrize(
    "backend", [devices.wrong_on_tiles, devices.wrong_at_three_vectors, devices.wrong_at_the_corner]
)
@pytest.mark.long
def test_the_added_cases_find_a_fault_of_one_path(backend):
    selection = tosa.Selection(ops="CONV2D", dtypes="i32", tags="target", target=NPU)
    report = tosa.verify(backend, selection)
    assert 0 < len(report.failures) < len(report.results) / 5
    assert not report.conforms


def test_a_graph_just_outside_is_declined_or_right_but_never_wrong(tmp_path):
    target = write(tmp_path / "t.toml", "test_outside = true\n" + NPU.read_text())
    selection = tosa.Selection(["conv2d/target_outside", "abs/target_*"], target=target)
    declined = tosa.verify(devices.limited, selection)
    assert declined.passed
    outside = [each for each in declined.results if "outside-target" in each.tags]
    assert {each.outcome for each in outside} == {"unsupported"}
    assert tosa.verify(devices.unlimited, selection).passed
    assert tosa.verify(devices.wrong_past_the_kernel_limit, selection).failures
    with pytest.raises(tosa.InputError, match="no case matches"):
        list(tosa.cases(tosa.Selection("conv2d/target_outside", target=NPU)))


def test_an_operator_that_the_limits_leave_no_case_gets_some(tmp_path):
    text = 'format_version = 1\nname = "t"\n[ops.MAX_POOL2D]\nallowed.kernel = [[6, 11]]'
    selection = tosa.Selection(ops="MAX_POOL2D", target=write(tmp_path / "t.toml", text))
    kernels = [n.attributes["kernel"] for c in tosa.cases(selection) for n in c.model.graph.nodes()]
    assert len(kernels) > 20
    assert set(kernels) == {(6, 11)}


def test_a_stored_suite_is_held_to_a_target_as_the_specs_are(tmp_path):
    cli("generate", *SOME[:2], *SOME[3:], "-o", tmp_path / "suite")
    stored = cli("list", "--suite", tmp_path / "suite", "--target", NPU)
    assert stored == cli("list", *SOME[:2], *SOME[3:], "--target", NPU, "--exclude-tag", "fitted")


def test_a_rerun_command_finds_an_added_case():
    output = verify("wrong_at_the_corner", "conv2d/target_limits", "--target", NPU, code=1)
    rerun = next(line for line in output.splitlines() if "rerun:" in line).split()[2:]
    assert "1 case: 1 wrong" in cli(*rerun, code=1, env=WITH_DEVICES)


def test_shards_of_different_targets_do_not_merge(tmp_path):
    other = write(tmp_path / "other.toml", NPU.read_text().replace("[8, 8]", "[7, 7]"))
    for number, target in enumerate((NPU, other), start=1):
        report = tmp_path / f"{number}.jsonl"
        cli("verify", "add/ranks", "--target", target, "--shard", f"{number}/2", "--report", report)
    assert "differ in their target" in cli("report", *tmp_path.glob("*.jsonl"), code=2)


def test_a_baseline_of_a_target_knows_nothing_of_the_cases_outside(tmp_path):
    known = tmp_path / "known.toml"
    verify("limited", "transpose/ranks", "--target", NPU, "--write-baseline", known)
    verify("limited", "transpose/ranks", "--partial", "--expect", known)


def test_fuzzing_stays_inside(tmp_path):
    words = (
        "conv2d/forms",
        "transpose/ranks",
        "pad/random_integer",
        "--target",
        NPU,
        "--count",
        60,
        "-o",
        tmp_path / "out",
    )
    assert "60 pass" in cli("fuzz", "--backend", "devices:limited", *words, env=WITH_DEVICES)


def test_coverage_counts_only_what_the_target_could_run(tmp_path):
    target = write(tmp_path / "t.toml", NPU.read_text().replace("[8, 8]", "[3, 3]"))
    found = json.loads(
        cli("coverage", "conv2d/target_*", "--op", "conv2d", "--target", target, "--json")
    )
    assert found["rows"]["covered"] == ["CONV2D i8_i8_i32_i32", "CONV2D i16_i8_i48_i48"]
    assert found["rows"]["missing"] == []
    paths = found["paths"]["covered"] + found["paths"]["missing"]
    assert "CONV2D i8: kernel 3x3" in paths
    assert {"CONV2D i8: kernel 5x5", "CONV2D i8: operands all inputs"}.isdisjoint(paths)


def test_show_lists_the_layers_that_a_device_cannot_take(tmp_path):
    case = next(tosa.cases(specs=[ROOT / "tests/data/networks.json"]))
    (model := tmp_path / "net.tosa").write_bytes(case.model.flatbuffer)
    assert "takes the whole model" in cli("show", "--model", model, "--target", NPU)
    text = 'without_operators = ["AVG_POOL2D"]\n' + NPU.read_text().replace("[8, 8]", "[2, 2]")
    words = "--model", model, "--target", write(tmp_path / "t.toml", text)
    output = cli("show", *words)
    assert "cannot take 2 of the 7 layers" in output
    assert "the kernel is [3, 3] (CONV2D max_kernel = [2, 2])" in output
    assert "the device has no AVG_POOL2D" in output
    assert "lies outside the target" in cli("verify", *words, code=2)


@pytest.mark.long
def test_settings_and_pytest_take_a_target(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", WITH_DEVICES["PYTHONPATH"])
    write(tmp_path / "npu.toml", NPU.read_text())
    settings = """
        [tool.tosa-conformance]
        backend = "devices:limited"
        target = "npu.toml"
        partial = true
        cases = ["conv2d/basic", "conv2d/target_fit", "abs/ranks"]
    """
    write(tmp_path / "pyproject.toml", settings)
    (tmp_path / "below").mkdir()
    assert "within the target npu-1" in cli("verify", cwd=tmp_path / "below")
    assert "skipped" not in run_pytest(tmp_path, "--tosa", code=0)
    run_pytest(tmp_path, "--tosa-backend", "devices:without_convolutions", "--tosa-partial", code=1)


def test_the_views_name_the_target_as_text(tmp_path):
    target = write(tmp_path / "t.toml", NPU.read_text().replace("npu-1", "<b>npu</b>"))
    views = "--html", tmp_path / "r.html", "--markdown", tmp_path / "r.md"
    cli("verify", "transpose/ranks", "--target", target, *views)
    page = (tmp_path / "r.html").read_text()
    assert "within the target &lt;b&gt;npu&lt;/b&gt;" in page
    assert "cases: max_rank = 4" in page
    assert "TOSA conformance of" not in (tmp_path / "r.md").read_text()


def test_exclusion_leaves_cases_out_with_the_negative_ones_made_from_them():
    def ids(**options):
        return {case.id for case in tosa.cases(tosa.Selection(ops="REVERSE", edition=1, **options))}

    cases = list(tosa.cases(tosa.Selection(ops="REVERSE", edition=1)))
    assert ids(valid_only=True) == {case.id for case in cases if case.verdict == "valid"}
    assert ids(exclude_tags="Twin") == {
        case.id for case in cases if "twin" not in case.info.tags and not case.info.twin
    }
    assert ids(exclude="reverse/*/dtype=f*") == {c.id for c in cases if "dtype=f" not in c.id}


def test_a_baseline_remembers_what_was_excluded(tmp_path):
    words = "transpose/ranks", "transpose/basic", "--partial"
    verify(
        "limited", *words, "--exclude", "*rank=[56]*", "--write-baseline", tmp_path / "known.toml"
    )
    assert "unsupported" in verify("limited", *words, "--expect", tmp_path / "known.toml")
