"""Measures this checkout beside Arm's tosa-tools and beside release 0.2, in one run.

It needs the extras tosa-tools, onnxruntime and iree, and prints the figures of README.md.
"""

import argparse
import importlib.util
import json
import random
import shutil
import sys
import tempfile
from functools import cache
from multiprocessing import Pool
from pathlib import Path
from statistics import mean

import numpy as np
from cost import OURS, cost, megabytes
from networks import mobilenet_v2, resnet18

from tosa_conformance import Claim, DType, Selection
from tosa_conformance.workflows.case_sources import Origin

HERE = Path(__file__).parent
RELEASE = "14a3746"
ARM_CASES, CASES_ON_ARM, CASES_ON_IREE = 1500, 7000, 400
PACK, FUZZED = 64, 3000

EVALUATE = """import sys, numpy, tosa_conformance as tosa
tosa.evaluate(tosa.Model(open(sys.argv[1], "rb").read()), [numpy.load(sys.argv[2])])"""
IMAGE = {"N": 1, "IH": 8192, "IW": 8192, "C": 1}
POOL = {"sizes": IMAGE, "attributes": {"kernel": [2, 2], "stride": [2, 2], "pad": [0] * 4}}
ONE_WINDOW = {"kernel": [8192, 8192], "stride": [1, 1], "pad": [0] * 4}
LAYER = {"N": 1, "IH": 2048, "IW": 2048, "IC": 16, "OC": 16, "KH": 3, "KW": 3}
LARGE = [  # groups of a spec, with 64 M elements in the first input
    {"op": "AVG_POOL2D", "dtype": "f32", "sizes": IMAGE | {"IW": 8193}, "attributes": ONE_WINDOW},
    {"op": "AVG_POOL2D", "dtype": "i8", **POOL},
    {"op": "MAX_POOL2D", "dtype": "f16", **POOL},
    {"op": "CONV2D", "dtype": "i8_i8", "sizes": LAYER},
    {"op": "CONV2D", "dtype": "f32", "sizes": LAYER},
    {"op": "ADD", "dtype": "f32", "shape": [8192, 8192]},
    {"op": "EXP", "dtype": "f16", "shape": [8192, 8192]},
    {"op": "REDUCE_MAX", "dtype": "i8", "shape": [8192, 8192]},
]


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def arm_model(desc, work, *more):
    package = importlib.util.find_spec("tosa_tools").submodule_search_locations[0]
    with tempfile.TemporaryDirectory(dir=work) as output:
        words = ["--test_desc", desc, "--output_dir", output, *more]
        return cost(Path(package, "bin", "tosa_reference_model"), *words, check=False).cpu


def compared(subject, name, theirs, ours):
    row(subject, f"{name} {theirs:.1f} s", f"{ours:.1f} s", f"{theirs / ours:.1f} times as fast")


@cache
def released(work):
    """The folder in which the release is installed."""
    archive, installed = work / "release.tar", work / "installed"
    cost("git", "archive", "-o", archive, "--prefix=release/", RELEASE, cwd=HERE.parent)
    shutil.unpack_archive(archive, work)
    packages = work / "release", "filelock"  # it shares its other dependencies with this checkout
    cost(sys.executable, "-m", "pip", "install", "--no-deps", "-t", installed, *packages)
    return installed


def run_in(folder, path, words):
    folder.mkdir(exist_ok=True)
    return cost(*OURS, *words, cwd=folder, PYTHONPATH=str(path))


def both(work, *words, only_ours=()):
    """The release and this checkout run at the same time, and so on an equally busy machine."""
    runs = [(work / "old", released(work), words), (work / "new", "", (*words, *only_ours))]
    with Pool(2) as pool:
        return pool.starmap(run_in, runs)


def against_release(subject, work, *words, only_ours=(), times=1, peak=False):
    olds, news = zip(*(both(work, *words, only_ours=only_ours) for _ in range(times)), strict=True)
    compared(subject, "Release 0.2", *(mean(each.cpu for each in side) for side in (olds, news)))
    if peak:
        old, new = olds[0].megabytes, news[0].megabytes
        row(
            "Its peak memory",
            f"Release 0.2 {old:.0f} MB",
            f"{new:.0f} MB",
            f"{new / old:.2f} of it",
        )


def random_ids(count, **selection):
    sources = Origin().select(Selection(edition=2, **selection)).sources
    return [each.info.id for each in random.Random(0).sample(sources, count)]


def choosing(work, options):
    for flags in ["--tosa-version", "1.0"], ["--target", "ethos-u55"]:
        against_release(f"`list {' '.join(flags)}`", work, "list", *flags)


def stored(work, options):
    """Each version reads the suite that it wrote."""
    words = "generate", "--edition", "2", "-j1", "-o", "suite.zip"
    against_release("Generating edition 2's standard tier, as a zip", work, *words, peak=True)
    for side in work / "old", work / "new":
        cost(sys.executable, "-m", "zipfile", "-e", "suite.zip", "suite", cwd=side)
    case = "abs/basic/dtype=i32,shape=3_5_7,data=mixed"
    for kind, suite in ("zip", "suite.zip"), ("folder", "suite"):
        words = "verify", "--suite", suite, "-j1", case
        against_release(f"One case from that tier, as a {kind}", work, *words, times=5)
    words = "verify", "--suite", "suite.zip", "-j1"
    against_release("All of it, on `builtin`", work, *words, peak=True)
    for side in work / "old", work / "new":
        shutil.rmtree(side / "suite")


def backends(work, options):
    """Each is a gate on a random sample of the standard tier, with the release's baseline."""
    for name, ids in (
        ("arm-ref", random_ids(CASES_ON_ARM)),
        ("iree", random_ids(CASES_ON_IREE, claim=Claim(version="1.0"))),
    ):
        suite, known = f"{name}.zip", work / f"{name}.toml"
        both(work, "generate", "-j1", "-o", suite, *ids)
        words = "verify", "--suite", suite, "--backend", name
        run_in(work / "old", released(work), [*words, "--write-baseline", known])
        expected = ["--expect", "arm-ref"] * (name == "arm-ref")
        subject, more = f"{len(ids):,} cases on `{name}`", ["--pack", PACK, *expected]
        gate = *words, "-j1", "--expect", known
        against_release(f"{subject}, with `--pack {PACK}`", work, *gate, only_ours=more)


def fuzzing(work, options):
    words = "fuzz", "--count", FUZZED, "-j1"
    against_release(f"Fuzzing {FUZZED:,} random graphs", work, *words, "--tag", "random-graph")
    for target in "ethos-u55", *options.target:
        cpu = cost(*OURS, *words, "--target", target, "-o", work / "fuzz").cpu
        subject = f"Fuzzing {FUZZED:,} cases inside `{Path(target).stem}`"
        row(subject, "", f"{cpu:.1f} s", f"{FUZZED / cpu:.0f} cases a second")


def memory(work, options):
    spec, suite = work / "large.json", work / "large"
    for group in LARGE:
        groups = [{"name": "large", "draft_rows": False, **group}]
        spec.write_text(json.dumps({"format_version": 2, "groups": groups}))
        peak = cost(*OURS, "generate", "--specs", spec, "-o", suite, "-j1").megabytes
        limit = 4 * (megabytes(suite, "input_*") + megabytes(suite, "expected_*")) + 200
        subject = f"Peak memory for {group['op']} in {group['dtype'].partition('_')[0]}"
        row(subject, f"Limit {limit:,.0f} MB", f"{peak:,.0f} MB", f"{peak / limit:.2f} of it")
        shutil.rmtree(suite)


def samples(work, options):
    suite = options.arm_suite or work / "arm"
    if not suite.exists():
        cost(
            *("tosa_verif_conformance_generator", "--tosa-version", "1.0.2", "-j", "1"),
            *("--profile", "all", "--extension", "all", "--output-type", "binary"),
            *("--output-directory", suite, "--build-directory", work / "build"),
        )
    found = sorted(path.parent for path in suite.rglob("desc.json"))
    sample = work / "sample"
    for case in random.Random(options.seed).sample(found, ARM_CASES):
        shutil.copytree(case, sample.joinpath(*case.parts[-3:]))
    arm = sum(arm_model(desc, work, "--precise_mode", "1") for desc in sample.rglob("desc.json"))
    old, new = (each.cpu for each in both(work, "import", sample, "-j1", "-o", "imported"))
    compared(f"References and bounds for {ARM_CASES:,} of Arm's cases", "Arm", arm, new)
    compared("The same", "Release 0.2", old, new)
    for side in work / "old", work / "new":
        shutil.rmtree(side / "imported")


def models(work, options):
    net, image = work / "net.tosa", work / "image.npy"
    for name, build in ("ResNet-18", resnet18), ("MobileNetV2", mobilenet_v2):
        for dtype in DType.I8, DType.F32:
            model, data = build(dtype)
            net.write_bytes(model.flatbuffer)
            np.save(image, data)
            ours = cost(sys.executable, "-c", EVALUATE, net, image, OPENBLAS_NUM_THREADS="1").cpu
            cost(*OURS, "import", net, "--input", image, "-o", work / "net")
            arm = arm_model(whole_case(work / "net"), work)
            compared(f"One evaluation of {name} in {dtype}", "Arm", arm, ours)
    words = "verify", "--model", net, "--input", image, "--backend", "onnxruntime", "-j1"
    against_release(
        "`verify --model` of MobileNetV2 in f32, on ONNX Runtime", work, *words, times=5
    )


def whole_case(suite):
    cases = json.loads((suite / "suite.json").read_bytes())["cases"]
    return suite / next(case["folder"] for case in cases if case["op"] == "MODEL") / "desc.json"


# Memory comes first, because a child's peak starts from this process's.
PARTS = {
    part.__name__: part for part in (memory, choosing, stored, backends, fuzzing, models, samples)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run only this part")
    parser.add_argument("--arm-suite", type=Path, help="keep Arm's suite here, or reuse it")
    parser.add_argument("--target", action="append", default=[], help="also fuzz inside this one")
    parser.add_argument("--seed", type=int, default=1, help="of the sample of Arm's cases")
    options = parser.parse_args()
    print("| Work | Beside | Ours | Result |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for name in filter((options.only or PARTS).__contains__, PARTS):
            PARTS[name](Path(folder), options)


if __name__ == "__main__":
    main()
