import subprocess
import sys

import pytest
from support import cli, one_case, write

import tosa_conformance as tosa

pytest.importorskip("ai_edge_litert")
pytest.importorskip("tflite_micro")

from tosa_conformance.verifier.backends.tflite.litert import LiteRt

# It has the entry points and the layout of LiteRT's external delegates, and takes no operator.
IDLE_DELEGATE = """
    #include <stddef.h>
    #include <string.h>
    static int prepare(void *context, void *delegate) { return 0; }
    struct { void *data; int (*prepare)(void *, void *); void *rest[5]; } idle = {0, prepare};
    typedef void reporter(const char *);
    void *tflite_plugin_create_delegate(char **keys, char **values, size_t count, reporter report) {
        if (count == 1 && !strcmp(keys[0], "mode") && !strcmp(values[0], "idle")) return &idle;
        report("no mode was given");
        return NULL;
    }
    void tflite_plugin_destroy_delegate(void *delegate) {}
"""


@pytest.mark.parametrize(
    ("backend", "options"),
    [
        ("litert", {"kernels": "xnnpack"}),
        ("litert", {"kernels": "reference"}),
        ("tflite-micro", {}),
    ],
)
@pytest.mark.long
def test_int8_layers_run_and_pass(backend, options, count=200):
    globs = [
        "*conv2d/*layer=int8_[rc]*",
        "*conv2d/*spelling=int8*",
        "matmul/dense/*spelling=int8,*",
    ]
    selection = tosa.Selection(globs, valid_only=True, sample=count)
    report = tosa.verify(backend, selection, options=options)
    assert report.failures == []
    assert (
        report.counts[tosa.Outcome.PASS] > (0.4 if "xnnpack" in options.values() else 0.8) * count
        and not report.conforms
    )


def test_every_translated_operator_is_right_on_the_reference_kernels():
    globs = ["*/basic", "*/ranks", "resize/*", "clamp/*/dtype=i8*", "transpose_conv2d/*pad*"]
    selection = tosa.Selection(globs, dtypes=["bool", "i8", "i32"], valid_only=True, sample=400)
    results = [tosa.run(case, LiteRt("reference")) for case in tosa.cases(selection)]
    assert [(r.id, r.message) for r in results if r.outcome not in ("pass", "unsupported")] == []
    assert len({each.op for each in results if each.outcome == "pass"}) > 30


def test_what_xnnpack_leaves_to_litert_is_no_pass_for_it():
    case = one_case("argmax/basic/dtype=i8*")
    assert tosa.run(case, LiteRt()).outcome == "pass"
    result = tosa.run(case, LiteRt("xnnpack"))
    assert (result.outcome, result.message) == (
        "unsupported",
        "the delegate left ARG_MAX to LiteRT",
    )


def test_a_delegate_that_takes_nothing_passes_nothing(tmp_path):
    source, library = write(tmp_path / "idle.c", IDLE_DELEGATE), tmp_path / "idle.so"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    words = "verify", "add/crossed", "--backend=litert", f"--backend-option=delegate={library}"
    assert "no mode was given" in cli(*words, code=2)
    said = cli(*words, "--backend-option=delegate_options=mode:idle", code=1)
    assert "unsupported" in said and " pass," not in said


def test_what_tflite_micro_lacks_is_no_fault():
    globs = "tile/basic/dtype=f32*", "exp/basic/dtype=f16*"
    results = tosa.verify("tflite-micro", tosa.Selection(globs)).results
    assert {each.outcome for each in results} == {"unsupported"}
    assert any("TILE" in each.message for each in results)


def test_a_failure_is_saved_with_its_file_and_a_plain_script(tmp_path):
    cli("shrink", "mul/special_lanes/dtype=f32*", "--backend=tflite-micro", "-o", tmp_path / "out")
    (script,) = tmp_path.rglob("reproduce.py")
    assert "tosa" not in script.read_text() and script.with_name("model.tflite").exists()
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    verdicts = dict(line.split(": output 0 ") for line in done.stdout.splitlines())
    assert verdicts["LiteRT, with XNNPACK"] == "is as expected"
    assert verdicts["TFLite Micro"].startswith("differs in 1 of 1")
