"""Measures this checkout beside Arm's tosa-tools and beside release 0.1, in one run.

It needs the tosa-tools extra, and prints the table of docs/performance.md.
"""

import argparse
import importlib.util
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from cost import OURS, cost, megabytes
from networks import mobilenet_v2, resnet18

from tosa_conformance import DType

HERE = Path(__file__).parent
RELEASE = "cea9e1f"
SAMPLES, SAMPLE_SIZE = 3, 300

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


def arm_precise(desc, work):
    package = importlib.util.find_spec("tosa_tools").submodule_search_locations[0]
    with tempfile.TemporaryDirectory(dir=work) as output:
        words = ["--test_desc", desc, "--output_dir", output, "--precise_mode", "1"]
        return cost(Path(package, "bin", "tosa_reference_model"), *words, check=False).cpu


def against_arm(work, arm, ours):
    row(work, f"Arm {arm:.1f} s", f"{ours:.1f} s", f"{arm / ours:.1f} times as fast")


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
    for seed in range(options.seed, options.seed + SAMPLES):
        sample = work / f"sample-{seed}"
        for case in random.Random(seed).sample(found, SAMPLE_SIZE):
            shutil.copytree(case, sample.joinpath(*case.parts[-3:]))
        arm = sum(arm_precise(desc, work) for desc in sample.rglob("desc.json"))
        ours = cost(*OURS, "import", sample, "-j1", "-o", work / "imported").cpu
        against_arm(
            f"References and bounds: {SAMPLE_SIZE} of Arm's cases, sample {seed}", arm, ours
        )
        shutil.rmtree(work / "imported")


def models(work, options):
    for name, build in ("ResNet-18", resnet18), ("MobileNetV2", mobilenet_v2):
        for dtype in DType.I8, DType.F32:
            model, image = build(dtype)
            (work / "net.tosa").write_bytes(model.flatbuffer)
            np.save(work / "image.npy", image)
            words = ["net.tosa", "--input", "image.npy", "-j1", "-o", "net"]
            ours = cost(*OURS, "import", *words, cwd=work).cpu
            desc = whole_case(work / "net")
            against_arm(f"The same for {name}, {dtype}", arm_precise(desc, work), ours)
            shutil.rmtree(work / "net")


def whole_case(suite):
    cases = json.loads((suite / "suite.json").read_bytes())["cases"]
    return suite / next(case["folder"] for case in cases if case["op"] == "MODEL") / "desc.json"


def release(work, options):
    """Each version judges the suite that it wrote."""
    cost(
        "git", "archive", "-o", work / "release.tar", "--prefix=release/", RELEASE, cwd=HERE.parent
    )
    shutil.unpack_archive(work / "release.tar", work)
    installed = work / "installed"
    cost(
        sys.executable, "-m", "pip", "install", "--no-deps", "--target", installed, work / "release"
    )
    shutil.copy(HERE / "replay.py", work)
    seconds = []
    for suite, path, edition in ("old", str(installed), []), ("new", "", ["--edition", "1"]):
        made = cost(*OURS, "generate", *edition, "-j1", "-o", suite, cwd=work, PYTHONPATH=path)
        cost(sys.executable, "replay.py", suite, cwd=work, PYTHONPATH=path)
        words = ["--suite", suite, "--backend", "replay:run", "-j1"]
        seconds.append((made.cpu, cost(*OURS, "verify", *words, cwd=work, PYTHONPATH=path).cpu))
    names = "Generating edition 1's standard tier", "Judging it, with stored answers"
    for name, old, new in zip(names, *seconds, strict=True):
        row(name, f"Release 0.1 {old:.1f} s", f"{new:.1f} s", f"{new / old:.2f} of the time")


# Memory comes first, because a child's peak starts from this process's.
PARTS = {part.__name__: part for part in (memory, samples, models, release)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run only this part")
    parser.add_argument("--arm-suite", type=Path, help="keep Arm's suite here, or reuse it")
    parser.add_argument("--seed", type=int, default=1, help="of the first sample")
    options = parser.parse_args()
    print("| Work | Beside | Ours | Result |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for name in filter((options.only or PARTS).__contains__, PARTS):
            PARTS[name](Path(folder), options)


if __name__ == "__main__":
    main()
