"""From `export` through a C compiler and a board to a verdict."""

import ctypes
import json
import random
import shutil
import subprocess

import numpy as np
import pytest
from support import CLI, ROOT, cli, files_of, outcomes, write

import tosa_conformance as tosa
from tosa_conformance.suite.index import load_suite

EXAMPLE = ROOT / "examples/board"
SMOKE = "--target", EXAMPLE / "target.toml", "--valid-only", "--tier", "smoke"
FLASH, RAM = 192 << 10, 128 << 10
STRICT = "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"
has_board = shutil.which("arm-none-eabi-gcc") and shutil.which("qemu-system-arm")
needs_board = pytest.mark.skipif(not has_board, reason="needs arm-none-eabi-gcc and QEMU")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    cli("generate", *SMOKE, "-o", folder / "suite")
    budget = "--flash", "192K", "--ram", RAM
    cli("export", "--format", "c", "--suite", folder / "suite", *budget, "-o", folder / "c")
    return folder


def log_of(work, machine, fault="NONE", *more):
    settings = f"CASES={work / 'c'}", f"BUILD={work / 'build'}", f"FAULT={fault}", *more
    subprocess.run(["make", "-C", EXAMPLE, machine, *settings], check=True, timeout=400)
    return (work / f"build/{machine}.log").read_bytes()


@pytest.fixture(scope="module")
def log(work):
    return log_of(work, "host")


def judged(work, log):
    (work / "judged.log").write_bytes(log)
    return tosa.verify("results", options={"folder": work / "judged.log"}, suite=work / "suite")


def failed(report):
    return {result.id: result.outcome for result in report.failures}


def unanswered(report):
    assert (report.failures, report.exit_code) == ([], 2 if report.open else 0)
    return {result.id for result in report.open}


@pytest.mark.long
def test_the_example_passes_on_the_host(work, log):
    (work / "named.log").write_bytes(log)
    device = "--device", "Board 7", "--device-version", "2.1"
    output = cli("verify", *SMOKE, "--results", work / "named.log", *device)
    assert "Board 7 2.1 within the target example-npu" in output


@needs_board
@pytest.mark.long
def test_the_example_passes_on_the_board_in_chunks_that_fit(work):
    assert judged(work, log_of(work, "board")).passed
    chunks = json.loads((work / "c/chunks.json").read_text())["chunks"]
    assert len(chunks) > 1
    runner = work / "runner.o"
    compiler = "arm-none-eabi-gcc", "-mcpu=cortex-m0", "-O0", "-ffreestanding", *STRICT
    subprocess.run([*compiler, "-c", work / "c/tosa_runner.c", "-o", runner], check=True)
    for chunk in chunks:
        objects = runner, (work / "build/board" / chunk["file"]).with_suffix(".o")
        sizes = subprocess.check_output(["arm-none-eabi-size", "-t", *objects], text=True)
        text, data, bss = map(int, sizes.splitlines()[-1].split()[:3])
        assert text + data <= chunk["flash"] <= FLASH
        assert data + bss <= chunk["ram"] <= RAM
    needed = subprocess.check_output(["arm-none-eabi-nm", "-uj", runner], text=True)
    assert sorted(needed.split()) == ["tosa_emit", "tosa_execute", "tosa_this_chunk"]


@needs_board
@pytest.mark.parametrize(
    ("fault", "group"), [("HALO", "tiles"), ("VECTOR", "lanes"), ("KERNEL", "limits")]
)
@pytest.mark.long
def test_a_planted_fault_fails_on_the_board(work, fault, group):
    failures = failed(judged(work, log_of(work, "board", fault)))
    assert set(failures.values()) == {"wrong"}
    assert any(case_id.startswith(f"conv2d/target_{group}/") for case_id in failures)


@needs_board
@pytest.mark.long
def test_a_reset_costs_only_the_case_that_caused_it(work):
    cases = tosa.cases(suite=work / "suite")
    pools = [c.id for c in cases if any(n.op == "MAX_POOL2D" for n in c.model.graph.nodes())]
    assert failed(judged(work, log_of(work, "board", "RESET"))) == dict.fromkeys(pools, "crash")


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    folder = tmp_path_factory.mktemp("few")
    cli("generate", *SMOKE, "conv2d/target_fit", "clamp/target_fit", "-o", folder / "suite")
    cli("export", "--suite", folder / "suite", "-o", folder / "c")
    return folder


@needs_board
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("BEFORE_OUTPUT", "wrote before the start of the result of"),
        ("PAST_OUTPUT", "wrote past the end of the result of"),
        ("BEFORE_SCRATCH", "wrote before the start of a scratch buffer"),
        ("SMALL_SCRATCH", "wrote past the end of a scratch buffer"),
        ("CHANGED_INPUT", "changed "),
    ],
)
def test_one_stray_byte_fails_a_kernel_whose_results_are_right(few, fault, words):
    for result in judged(few, log_of(few, "board", fault)).results:
        if result.op == "CLAMP":
            assert result.outcome == "pass"
        else:
            assert result.outcome == "crash" and words in result.message
            assert " 1 outside" in result.message or "differs is at 0" in result.message


@pytest.mark.long
def test_a_sanitizers_report_becomes_the_title_and_the_run_goes_on(few):
    (few / "asan.log").write_bytes(log := log_of(few, "host", "SMALL_SCRATCH", "SANITIZE=address"))
    output = cli("verify", "--suite", few / "suite", "--results", few / "asan.log", code=1)
    assert "CONV2D: crash saying “AddressSanitizer: use-after-poison … in slide”" in output
    assert set(judged(few, log).counts) == {"pass", "crash"}
    first_report = log[: log.index(b"@tosa1", log.index(b"AddressSanitizer"))]
    assert judged(few, first_report).counts["crash"] == 1
    assert judged(few, log_of(few, "host", "NONE", "SANITIZE=address")).passed


def test_a_sanitizer_that_lets_the_kernel_go_on_still_fails_the_case(few):
    log = log_of(few, "host")
    at = log.index(b"\n", log.index(b" begin ")) + 1
    report = b"kernels.c:3:9: runtime error: signed integer overflow\n"
    assert list(failed(judged(few, log[:at] + report + log[at:])).values()) == ["crash"]


def test_a_lack_of_scratch_memory_blames_no_kernel_and_passes_none(few):
    log = log_of(few, "host", "NONE", "CC=cc -DTOSA_SCRATCH_BYTES=64")
    assert {case_id.split("/")[0] for case_id in unanswered(judged(few, log))} == {"conv2d"}


@needs_board
def test_a_changed_constant_fails_where_flash_can_be_written(few, tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    source = (
        (tmp_path / "kernels.c").read_text().replace("inputs[0]->data;\n", "inputs[1]->data;\n")
    )
    (tmp_path / "kernels.c").write_text(source)
    settings = f"CASES={few / 'c'}", f"BUILD={tmp_path}", "FAULT=CHANGED_INPUT"
    subprocess.run(["make", "-C", tmp_path, "board", *settings], check=True, timeout=400)
    failures = judged(few, (tmp_path / "board.log").read_bytes()).failures
    assert failures and all("changed the weight of CONV2D" in each.message for each in failures)


def test_a_board_runs_tflite_files_and_is_judged_by_their_rounding(tmp_path):
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    selection = "conv2d/input_lanes/dtype=i8*", "table/basic/dtype=i8*", "--sample", 40
    assert "cannot express" in cli("export", *selection, "--tflite", "--flash=8M", "-o", tmp_path)
    shim = """#include <stdio.h>
    #include "tosa_runner.h"
    static FILE *file;
    static void (*run)(const void *, uint32_t, const void *, void *);
    void tosa_emit(uint8_t byte) { fputc(byte, file); }
    tosa_status tosa_execute(const tosa_graph *graph) {
      if ((uintptr_t)graph->tflite % 16 || graph->operator_count) return TOSA_ERROR;
      run(graph->tflite, graph->tflite_bytes, graph->inputs[0]->data, graph->outputs[0]->result);
      return TOSA_OK;
    }
    void start(const char *path, void (*given)(const void *, uint32_t, const void *, void *)) {
      run = given, file = fopen(path, "wb");
      tosa_run(NULL);
      fclose(file);
    }
    """
    sources = write(tmp_path / "shim.c", shim), "tosa_runner.c", "chunk_0000.c"
    subprocess.run(
        ["cc", *STRICT, "-shared", "-fPIC", *sources, "-o", "b.so"], cwd=tmp_path, check=True
    )

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint32, ctypes.c_void_p, ctypes.c_void_p)
    def run(model, size, source, result):
        micro = runtime.Interpreter.from_bytes(ctypes.string_at(model, size), arena_size=1 << 22)
        shape = micro.get_input_details(0)["shape"]
        data = np.frombuffer(ctypes.string_at(source, int(shape.prod())), np.int8)
        micro.set_input(data.reshape(shape), 0)
        micro.invoke()
        output = micro.get_output(0).tobytes()
        ctypes.memmove(result, output, len(output))

    ctypes.CDLL(tmp_path / "b.so").start(bytes(log := tmp_path / "b.log"), run)
    output = cli(
        "verify", *selection, "--results", log, "--partial", "--report", tmp_path / "r.jsonl"
    )
    assert "Relaxed rules: rounding" in output
    found = outcomes(tmp_path / "r.jsonl")
    declined = json.loads((tmp_path / "chunks.json").read_text())["declined"]
    assert found == dict.fromkeys(found, "pass") | dict.fromkeys(declined, "unsupported")
    assert len(found) - len(declined) > 10


def test_other_output_and_line_ends_cost_nothing(work, log):
    lines = [b"[12:00:01] \x1b[0m" + line + b" dma done\xff" for line in log.splitlines()]
    assert judged(work, b"\xef\xbb\xbfboot\r\n" + b"\r\nirq @tosa1 7\r\n".join(lines)).passed
    assert judged(work, log.upper() + log).passed


@pytest.mark.parametrize("seed", range(3))
def test_damage_costs_exactly_the_cases_that_it_touches(work, log, seed):
    draw, lines = random.Random(seed), log.splitlines()
    ids = {case.folder[-12:].encode(): case.info.id for case in load_suite(work / "suite").cases}
    kinds = {
        kind: [n for n, line in enumerate(lines) if kind in line]
        for kind in (b"begin", b"data", b"ok")
    }
    touched = set()
    for at in (number for numbers in kinds.values() for number in draw.sample(numbers, 6)):
        line, cut = lines[at], draw.randrange(1, len(lines[at]))
        touched.add(ids[line.split()[1]])
        other = b"1" if line[cut : cut + 1] == b"0" else b"0"
        damaged = b"", line[:cut], line[:cut] + other + line[cut + 1 :], line + b"\n" + line
        lines[at] = draw.choice(damaged)
    assert unanswered(judged(work, b"\n".join(lines))) == touched


@pytest.mark.parametrize("width", [20, 80, 132])
def test_a_wrapped_log_is_read(work, log, width):
    rows = (line[at : at + width] for line in log.splitlines() for at in range(0, len(line), width))
    assert judged(work, b"\r\n".join(rows)).passed


@pytest.mark.parametrize("after", [b" begin ", b" data ", b" ok ", b"@\n"])
def test_a_log_that_is_cut_short_gives_no_verdict_and_no_baseline(work, log, after, tmp_path):
    cut = log.index(after, len(log) // 2) + len(after)
    assert unanswered(judged(work, log[:cut]))
    assert unanswered(judged(work, log[: log.index(b"\n", cut) + 1]))
    words = "verify", "--suite", work / "suite", "--results", work / "judged.log"
    assert "no answer" in cli(*words, "--write-baseline", tmp_path / "known.toml", code=2)
    assert not (tmp_path / "known.toml").exists()


def test_a_reset_in_the_last_case_of_the_last_chunk_is_a_crash(work, log):
    *lines, done = log.splitlines(keepends=True)
    last = max(at for at, line in enumerate(lines) if b" begin " in line)
    assert list(failed(judged(work, b"".join([*lines[: last + 1], done]))).values()) == ["crash"]


def test_a_log_without_the_closing_lines_of_its_chunks_is_judged(work, log):
    lines = (line for line in log.splitlines() if b" done " not in line)
    assert judged(work, b"\n".join(lines)).passed


@pytest.mark.long
def test_a_second_run_does_not_repair_a_case_that_was_cut_off_or_wrong(work, log):
    cut_off = log[: log.index(b" ok ")]
    assert len(unanswered(judged(work, cut_off + log))) == 1
    assert not judged(work, log_of(work, "host", "VECTOR") + log).passed


def test_a_log_of_other_data_or_in_utf16_is_named_as_that(work, log):
    (work / "old.log").write_bytes(log)
    words = "verify", *SMOKE, "--op", "clamp", "--results", work / "old.log"
    assert "export the cases again" in cli(*words, "--seed", 1, code=2)
    assert "would replace" in cli(*words, "--report", work / "old.log", code=2)
    (work / "old.log").write_text(log.decode(), "utf-16")
    assert "UTF-16" in cli(*words, code=2)


def run_on_host(folder, execute):
    source = f'#include <string.h>\n#include "tosa_runner.h"\ntosa_status tosa_execute{execute}\n'
    files = write(folder / "mine.c", source), EXAMPLE / "host.c", folder / "tosa_runner.c"
    log = b""
    for chunk in sorted(folder.glob("chunk_*.c")):
        subprocess.run(
            ["cc", *STRICT, f"-I{folder}", *files, chunk, "-o", folder / "run"], check=True
        )
        log += subprocess.check_output([folder / "run"])
    (folder / "run.log").write_bytes(log)
    return folder / "run.log"


@pytest.mark.long
def test_every_type_crosses_unchanged_and_a_case_that_does_not_fit_never_passes(tmp_path):
    selection = "identity/types", "identity/ranks", "identity/thin", "--valid-only"
    assert "No chunk has room" in cli("export", *selection, "--ram", "4k", "-o", tmp_path)
    copy = """(const tosa_graph *graph) {
      const tosa_tensor *input = graph->operators[0].inputs[0];
      memcpy(graph->outputs[0]->result, input->data, input->bytes);
      return memcmp(graph->flatbuffer + 4, "TOSA", 4) ? TOSA_ERROR : TOSA_OK;
    }"""
    report = tmp_path / "report.jsonl"
    cli("verify", *selection, "--results", run_on_host(tmp_path, copy), "--report", report, code=2)
    cli("verify", *selection, "--results", tmp_path / "run.log", "--partial")
    unfit = json.loads((tmp_path / "chunks.json").read_text())["unfit"]
    found = outcomes(report)
    assert found == dict.fromkeys(found, "pass") | dict.fromkeys(unfit, "unsupported")
    assert len(found) - len(unfit) > 10


@pytest.mark.long
def test_any_graph_compiles_and_an_idle_board_passes_none(tmp_path):
    selection = (
        "*/basic",
        "*/attribute",
        "*/operand_count",
        "cond_if/*",
        "variable/*",
        *("--edition", 1, "--tosa-version", "1.0", "--exclude-tag", "weak"),
    )
    cli("export", *selection, "--flash", "8M", "-o", tmp_path)
    log = run_on_host(tmp_path, "(const tosa_graph *graph) { (void)graph; return TOSA_OK; }")
    cli("verify", *selection, "--results", log, "--report", tmp_path / "r.jsonl", code=1)
    found = outcomes(tmp_path / "r.jsonl")
    assert (
        {"wrong", "accepted-invalid"}
        <= set(found.values())
        <= {"wrong", "accepted-invalid", "pass"}
    )
    assert not [case_id for case_id in found if found[case_id] == "pass" and "bool" not in case_id]


def test_an_export_replaces_only_an_export(tmp_path):
    cli("export", "abs/ranks", "--flash", "4K", "-o", tmp_path)
    write(tmp_path / "mine.c", "kept")
    before = files_of(tmp_path)
    cli("export", "abs/thin", "--ram", 8, "-o", tmp_path, code=2)
    assert files_of(tmp_path) == before
    cli("export", "abs/basic", "-o", tmp_path)
    assert [path.name for path in tmp_path.glob("chunk_*")] == ["chunk_0000.c"]
    assert (tmp_path / "mine.c").read_text() == "kept"
    (tmp_path / "chunks.json").unlink()
    assert "not part of an export" in cli("export", "abs/basic", "-o", tmp_path, code=2)


def test_a_file_that_only_has_the_name_of_one_of_ours_stays(tmp_path):
    write(tmp_path / "chunks.json", '{"chunks": [{"file": "chunk_1.c"}]}')
    write(tmp_path / "chunk_1.c", "mine")
    before = files_of(tmp_path)
    cli("export", "abs/basic", "-o", tmp_path, code=2)
    assert files_of(tmp_path) == before
    (tmp_path / "chunks.json").unlink()
    for _ in range(2):
        cli("export", "abs/basic", "-o", tmp_path)
    assert (tmp_path / "chunk_1.c").read_text() == "mine"


def test_an_export_clears_up_after_one_that_was_killed(tmp_path):
    run = subprocess.Popen([*CLI, "export", "--op=abs", "--flash=20K", "-o", tmp_path])
    while not list(tmp_path.glob(".*/new/chunk_*")):
        assert run.poll() is None
    run.kill()
    run.wait()
    cli("export", "abs/basic", "-o", tmp_path)
    assert not list(tmp_path.glob(".*"))


def test_the_default_room_leaves_out_no_case_of_a_target(tmp_path):
    text = 'format_version = 1\nname = "t"\ndtypes = ["i8"]\ntile_bytes = [131072]'
    target = "--target", write(tmp_path / "t.toml", text), "bitwise_not/target_*", "--tier=smoke"
    assert "No chunk has room" not in cli("export", *target, "-o", tmp_path / "c")
    chunks = json.loads((tmp_path / "c/chunks.json").read_text())["chunks"]
    assert [len(chunk["cases"]) for chunk in chunks if chunk["ram"] > 256 << 10] == [1]
    assert "No chunk has room" in cli("export", *target, "--ram=256K", "-o", tmp_path / "c")


def test_floats_are_declared_as_floats(tmp_path):
    """Or a compiler could take it that a kernel, which reads floats, never reads them."""
    cli("export", "abs/basic/dtype=f32*", "-o", tmp_path)
    execute = """(const tosa_graph *graph) {
      const float *x = graph->inputs[0]->data;
      float *y = graph->outputs[0]->result;
      for (uint32_t i = 0; i < graph->inputs[0]->bytes / 4; i++) y[i] = __builtin_fabsf(x[i]);
      return TOSA_OK;
    }"""
    cli("verify", "abs/basic/dtype=f32*", "--results", run_on_host(tmp_path, execute))
    source = (tmp_path / "chunk_0000.c").read_text()
    assert "float values[105]" in source and "float as_float[" in source


def test_raw_dumps_are_judged_as_npy_files_are(tmp_path):
    cli(
        "generate",
        "identity/types",
        "tile/dynamic_sizes",
        "--tag",
        "dynamic-shape,runtime-input",
        "-o",
        tmp_path / "suite",
    )
    for stored in load_suite(tmp_path / "suite").cases:
        (folder := tmp_path / "lab" / stored.folder).mkdir(parents=True)
        for number, invocation in enumerate(stored.load().invocations):
            dump = folder / (f"result_0.{number}.bin" if number else "RESULT_0.RAW")
            dump.write_bytes(invocation.expected[0].value.tobytes())
    words = "verify", "--suite", tmp_path / "suite", "--results", tmp_path / "lab"
    cli(*words)
    dump.write_bytes(dump.read_bytes()[:-1])
    assert "bytes, and a " in cli(*words, code=1)


def test_a_log_of_the_released_format_is_judged():
    folder = ROOT / "tests/data"
    report = tosa.verify(
        "results", suite=folder / "format-2/suite", options={"folder": folder / "board-1.log"}
    )
    assert report.counts == {"pass": 2, "wrong": 1}
