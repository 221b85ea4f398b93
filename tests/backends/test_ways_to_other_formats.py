"""A runtime of the user's own gets ONNX and TFLite files by every way in."""

import json
import re
import shutil

import numpy as np
import pytest
from support import ROOT, cli, files_of, outcomes, python_command, write

import tosa_conformance as tosa

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

# The first has results that ONNX rounds otherwise. ONNX cannot say the last.
CASES = "rescale/modes/dtype=i32_i8,*per_channel=true", "add/crossed/dtype=i32,*", "clz/basic"
RUN = """
    import json, sys
    from pathlib import Path
    import numpy as np
    import onnxruntime

    def run(model, inputs, outputs):
        feed = {f"input_{index}": np.load(path) for index, path in enumerate(inputs)}
        for path, array in zip(outputs, onnxruntime.InferenceSession(model).run(None, feed)):
            np.save(path, array)
"""
COMMAND = """
    model, out = sys.argv[1], Path(sys.argv[2])
    run(model, sorted(out.glob("input_*.npy")), [out / "result_0.npy"])
"""
PROCESS = """
    for request in map(json.loads, sys.stdin):
        if request["command"] == "start":
            reply = {"name": "mine", "formats": ["onnx"], "rounding": "float", "partial": True}
        else:
            run(request["onnx"], request["inputs"], request["outputs"])
            reply = {"sequence": request["sequence"], "status": "ok"}
        print(json.dumps({"tosa_protocol": 1, **reply}), flush=True)
"""


def verdicts(tmp_path, *words, code=0):
    said = cli("verify", *CASES, *words, "--report=r.jsonl", code=code, cwd=tmp_path)
    found = outcomes(tmp_path / "r.jsonl")
    return said, {(case.partition("/")[0], outcome) for case, outcome in found.items()}


RIGHT = {("rescale", "pass"), ("add", "pass"), ("clz", "unsupported")}


def test_a_command(tmp_path):
    command = python_command(write(tmp_path / "mine.py", RUN + COMMAND), "{onnx}", "{out}")
    said, found = verdicts(tmp_path, "--command", command, "--partial")
    assert found == RIGHT and "Passing only by the double rule" in said


def test_a_process(tmp_path):
    said, found = verdicts(
        tmp_path, "--process", python_command(write(tmp_path / "mine.py", RUN + PROCESS))
    )
    assert found == RIGHT and "Passing only by the float rule" in said


def test_a_module_with_the_standard_interface(tmp_path):
    words = "--backend=onnx", "--backend-option=module=onnxruntime.backend"
    said, found = verdicts(tmp_path, *words)
    assert found == RIGHT and f"onnxruntime.backend {onnxruntime.__version__}" in said
    assert "module=NAME" in cli("verify", "--backend=onnx", code=2)
    assert "no `prepare`" in cli("verify", "--backend=onnx", "--backend-option=module=json", code=2)


def test_the_backend_in_the_manual(tmp_path):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/onnx-and-tflite.md").read_text(), re.S)[
        1
    ]
    (tmp_path / "mine.py").write_text(code)
    assert len(code.splitlines()) <= 20
    assert verdicts(tmp_path, "--backend=mine:Mine")[1] == RIGHT
    cli("check-adapter", "--backend=mine:Mine", cwd=tmp_path)


def test_the_example_for_tract(tmp_path):
    pytest.importorskip("tract")
    cli("check-adapter", f"--backend={ROOT}/examples/tract_backend.py:Tract")


@pytest.mark.parametrize("ending", ["return [x + 1 for x in inputs[:1]]", "os.abort()"])
def test_shrink_saves_the_file_that_a_backend_of_the_user_s_was_given(tmp_path, ending):
    backend = f"""
        import os

        def run(model, inputs):
            model.tflite(inputs)
            if any(node.op == "SUB" for node in model.graph.nodes()):
                {ending}
            return inputs
    """
    write(tmp_path / "mine.py", backend)
    cli(
        "shrink",
        "sub/crossed/dtype=i32,*",
        "--backend=mine:run",
        "--shrink-seconds=1",
        "-o",
        "out",
        cwd=tmp_path,
    )
    (case,) = tosa.cases(suite=tmp_path / "out")
    saved = {name.rpartition("/")[2]: data for name, data in files_of(tmp_path / "out").items()}
    assert saved["model.tflite"] == case.model.tflite()
    assert "reproduce.py" in saved and "model.onnx" not in saved


@pytest.fixture
def lab(tmp_path):
    assert "--partial" in cli("export", *CASES, "--format=ONNX", "-o", tmp_path / "lab")
    return tmp_path / "lab"


def answer(lab):
    """From the files of ONNX's own layout, as its loader finds them."""
    from onnx.backend.test.loader import load_model_tests

    for kind in (each.name for each in lab.iterdir() if each.is_dir()):
        for test in load_model_tests(str(lab), kind):
            data = lab / test.model_dir / "test_data_set_0"
            tensors = map(onnx.load_tensor, data.glob("input_*.pb"))
            feed = {each.name: onnx.numpy_helper.to_array(each) for each in tensors}
            (result,) = onnxruntime.InferenceSession(data.with_name("model.onnx")).run(None, feed)
            expected = onnx.numpy_helper.to_array(onnx.load_tensor(data / "output_0.pb"))
            assert np.abs(result.astype(int) - expected).max() <= 1
            np.save(data.with_name("result_0.npy"), result)


def test_a_lab_s_answers_come_back_and_the_expected_files_are_no_answer(lab, tmp_path):
    found = verdicts(tmp_path, "--results=lab", "--partial", code=2)[1]
    assert {outcome for _, outcome in found} == {"unanswered", "unsupported"}
    answer(lab)
    assert verdicts(tmp_path, "--results=lab", "--partial")[1] == RIGHT
    verdicts(tmp_path, "--results=lab", code=1)


def test_an_export_replaces_an_earlier_one_but_never_an_answer(lab):
    cli("export", "add/crossed/dtype=i32,*", "--format=tflite", "-o", lab)
    names = {name.rpartition("/")[2] for name in files_of(lab)}
    assert names == {"export.json", "model.tflite", "input_0.npy", "input_1.npy"}
    next(lab.glob("add/*")).joinpath("result_0.npy").write_text("a night's work")
    before = files_of(lab)
    assert "result_0.npy" in cli("export", *CASES, "--format=tflite", "-o", lab, code=2)
    assert files_of(lab) == before
    assert "no selected case" in cli(
        "export", "clz", "--format=tflite", "-o", lab.with_name("new"), code=2
    )


def test_the_index_of_format_1_opens_and_a_damaged_one_is_refused(lab, tmp_path):
    answer(lab)
    shutil.copyfile(ROOT / "tests/data/export-1.json", lab / "export.json")
    assert verdicts(tmp_path, "--results=lab", "--partial")[1] == RIGHT
    (lab / "export.json").write_text(json.dumps({"format_version": 1, "format": "onnx"}))
    assert "export.json" in cli("verify", *CASES, "--results", lab, code=2)
