"""Times tosa-conformance and Arm's tosa-tools on the same work, in one run.

Times are CPU seconds, user and system, with child processes counted. Run it in an environment
that has the tosa-tools extra; docs/performance.md has the method and the figures.
"""

import argparse
import importlib.util
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tosa_conformance.generators.importer import find_cases
from tosa_conformance.generators.writer import write_suite
from tosa_conformance.verifier.workers.strays import adopt_orphans

SCRIPTS = Path(sys.executable).parent
OURS = SCRIPTS / "tosa-conformance"
ENVIRONMENT = {**os.environ, "PATH": f"{SCRIPTS}:{os.environ['PATH']}"}


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # the peak of the largest process


def cost(*words, cwd=None, check=True):
    adopt_orphans()
    started = time.monotonic()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, words)), cwd=cwd, env=ENVIRONMENT, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    usages = [usage]
    with suppress(ChildProcessError):
        while True:  # the verifier kills a backend's process, and leaves it to us
            usages.append(os.wait4(-1, 0)[2])
    process.returncode = os.waitstatus_to_exitcode(status)
    if check and process.returncode:
        sys.exit(f"{words} failed with exit code {process.returncode}")
    cpu = sum(each.ru_utime + each.ru_stime for each in usages)
    return Cost(cpu, time.monotonic() - started, max(each.ru_maxrss for each in usages) / 1024)


def own_cpu():
    return sum(resource.getrusage(resource.RUSAGE_SELF)[:2])


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def row(work, arm, ours, note=""):
    print(f"| {work} | {arm:.4g} s | {ours:.4g} s | {arm / ours:.1f}x | {note} |", flush=True)


def arm_model():
    package = importlib.util.find_spec("tosa_tools").submodule_search_locations[0]
    return Path(package, "bin", "tosa_reference_model")


def compare_generation(work, ours, arm_suite):
    note = f"ours {megabytes(work / 'ours'):.0f} MB, peak {ours.megabytes:.0f} MB"
    if arm_suite.exists():
        print(f"| Generate a full suite | not run | {ours.cpu:.3g} s | | {note} |", flush=True)
        return
    arm = cost(
        *("tosa_verif_conformance_generator", "--tosa-version", "1.0.2", "-j", "1"),
        *("--profile", "all", "--extension", "all", "--output-type", "binary"),
        *("--output-directory", arm_suite, "--build-directory", work / "build"),
    )
    row("Generate a full suite", arm.cpu, ours.cpu, f"Arm {megabytes(arm_suite):.0f} MB; {note}")


def compare_references(work, sample):
    """Arm's model in precise mode, against `import`."""
    arm = defaultdict(float)
    for desc in sorted(sample.rglob("desc.json")):
        (work / "out").mkdir()
        words = ["--test_desc", desc, "--output_dir", work / "out", "--precise_mode", "1"]
        arm[desc.parts[-4]] += cost(arm_model(), *words, check=False).cpu
        shutil.rmtree(work / "out")
    ours = cost(OURS, "import", sample, "-j1", "-o", work / "imported")
    shutil.rmtree(work / "imported")
    row("References and bounds for the sample", sum(arm.values()), ours.cpu)
    # A family may have only a few cases, so these leave out Python's start.
    for family, seconds in sorted(arm.items()):
        cases, started = find_cases(sample / family), own_cpu()
        write_suite(cases, work / "imported")
        row(f"- {family}", seconds, own_cpu() - started, f"{len(cases)} cases")
        shutil.rmtree(work / "imported")


def compare_verdicts(work, sample, scale):
    runner = ["tosa_verif_run_tests", "-r", "-t", sample, "--ref-model-path", arm_model()]
    arm = cost(*runner, "--xunit-file", work / "result.xml", cwd=work)
    ours = cost(OURS, "verify", "--suite", work / "ours", "--backend", "arm-ref", "-j1")
    note = f"Arm's is the sample's {arm.cpu:.3g} s, scaled to its suite"
    row("Verdict on Arm's model, each full suite", arm.cpu * scale, ours.cpu, note)


def draw_sample(arm_suite, folder, count):
    """Copy a seeded sample, and return how many times larger the whole suite is."""
    found = sorted(path.parent for path in arm_suite.rglob("desc.json"))
    for case in random.Random(0).sample(found, count):
        shutil.copytree(case, folder.joinpath(*case.parts[-3:]))
    return len(found) / count


def identity_spec(path, count):
    """Small cases, each of which `instant` below answers correctly."""
    groups = [{"name": f"g{n}", "dtype": "all", "rank": [1, 2, 3, 4]} for n in range(count // 48)]
    path.write_text(json.dumps({"op": "IDENTITY", "groups": groups}))
    return len(groups) * 48


def measure_overhead(work, count):
    (work / "instant.py").write_text("def run(model, inputs):\n    return inputs\n")
    count = identity_spec(work / "many.json", count)
    made = cost(OURS, "generate", "--specs", "many.json", "-o", "many", "-j1", cwd=work)
    ran = cost(OURS, "verify", "--suite", "many", "--backend", "instant:run", "-j1", cwd=work)
    for name, spent in ("generate", made), ("verify", ran):
        print(
            f"{name}, {count:,} small cases: {1000 * spent.cpu / count:.2f} ms a case, "
            f"peak {spent.megabytes:.0f} MB",
            flush=True,
        )
    shutil.rmtree(work / "many")


def measure_scaling(work):
    """Elapsed time on the standard tier, which means something only on an idle machine.

    Leaves the suite in `ours`, and returns the cost of generating it with one job.
    """
    folders = {1: work / "ours", 2: work / "again"}
    made = [cost(OURS, "generate", "-o", folder, "-j", jobs) for jobs, folder in folders.items()]
    shutil.rmtree(work / "again")
    verify = [OURS, "verify", "--suite", work / "ours", "--backend", "builtin"]
    ran = [cost(*verify, "-j", jobs) for jobs in folders]
    for name, (one, two) in ("generate", made), ("verify", ran):
        print(
            f"{name}, standard tier: {one.wall:.1f} s elapsed with -j1, {two.wall:.1f} s with -j2, "
            f"{one.wall / two.wall:.2f}x; peak {max(one.megabytes, two.megabytes):.0f} MB",
            flush=True,
        )
    return made[0]


def measure_start():
    for words in ["--help"], ["list", "--op", "dim"]:
        print(
            f"{' '.join(words)}: {min(cost(OURS, *words).cpu for _ in range(5)):.2f} s", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arm-suite", type=Path, help="keep Arm's suite here, or reuse it")
    parser.add_argument("--sample", type=int, default=300, help="cases drawn from Arm's suite")
    parser.add_argument("--small-cases", type=int, default=20_000, help="for the overhead figures")
    parser.add_argument("--ours-only", action="store_true", help="skip the comparison with Arm")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        # These come first, because a child's peak memory starts from this process's.
        measure_overhead(work, options.small_cases)
        generation = measure_scaling(work)
        measure_start()
        if not options.ours_only:
            print("\n| Work | Arm | Ours | Ratio | Note |\n|---|---|---|---|---|", flush=True)
            arm_suite = options.arm_suite or work / "arm"
            compare_generation(work, generation, arm_suite)
            scale = draw_sample(arm_suite, work / "sample", options.sample)
            compare_references(work, work / "sample")
            compare_verdicts(work, work / "sample", scale)


if __name__ == "__main__":
    main()
