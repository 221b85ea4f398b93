"""Generates one suite with several Pythons and processor code paths, and compares the results.

Each Python needs tosa-conformance installed. README.md beside it has the method and the figures.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tosa_conformance.suite.index import load_suite

# Everything past NumPy's baseline, and OpenBLAS without AVX or fused multiply-add.
OLD_PROCESSOR = {
    "NPY_DISABLE_CPU_FEATURES": " ".join(np._core._multiarray_umath.__cpu_dispatch__),
    "OPENBLAS_CORETYPE": "Nehalem",
}
LARGEST_SHARE = 1e-3  # of a tolerance, by which its reference may move


def generate(python, selection, folder, environment=None):
    words = [python, "-m", "tosa_conformance", "generate", *selection, "-o", folder]
    subprocess.run(words, env=os.environ | (environment or {}), check=True, capture_output=True)
    return load_suite(folder)


def describe(python):
    script = (
        "import sys, numpy; print('Python', sys.version.split()[0], 'NumPy', numpy.__version__)"
    )
    return subprocess.check_output([python, "-c", script], text=True).strip()


def outputs(stored):
    return [each for invocation in stored.load().invocations for each in invocation.expected]


@np.errstate(all="ignore")
def moved(first, second):
    """How far a reference has moved, as a share of its tolerance. Infinite if it has none."""
    share = 0.0
    for ours, theirs in zip(outputs(first), outputs(second), strict=True):
        if ours.bands[0].tolerance.is_exact and ours.value.tobytes() != theirs.value.tobytes():
            return np.inf
        for band, other in zip(ours.bands, theirs.bands, strict=True):
            a, b = band.reference.astype(np.float64), other.reference.astype(np.float64)
            width = np.maximum(band.tolerance.above, band.tolerance.below)
            differs = (a != b) & ~(np.isnan(a) & np.isnan(b)) & np.isfinite(width)
            shares = np.nan_to_num(np.abs(a - b) / width, nan=np.inf, posinf=np.inf)
            share = max(share, np.max(shares, where=differs, initial=0))
    return share


def compare(name, first, second):
    pairs = list(zip(first.cases, second.cases, strict=True))
    shares = {a.info.id: moved(a, b) for a, b in pairs if a.sha256 != b.sha256}
    faults = [a.info.id for a, b in pairs if a.identity != b.identity]
    faults += [case_id for case_id, share in shares.items() if share > LARGEST_SHARE]
    identity = "same" if first.identity == second.identity else "different"
    print(f"| {name} | {identity} | {len(shares):,} | {max(shares.values(), default=0):.1g} |")
    for case_id in faults:
        print(f"not reproduced: {case_id}", file=sys.stderr)
    return not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", action="append", default=[], help="another one to try")
    options, selection = parser.parse_known_args()
    variants = [(describe(python), python, None) for python in options.python]
    variants.append(("Baseline instructions only", sys.executable, OLD_PROCESSOR))
    with tempfile.TemporaryDirectory() as folder:
        first = generate(sys.executable, selection, Path(folder, "first"))
        print(f"{len(first.cases):,} cases, against {describe(sys.executable)}\n")
        print("| Variant | Identity | Cases with other bytes | Largest share |\n|---|---|---|---|")
        agreed = []
        for name, python, environment in variants:
            second = generate(python, selection, Path(folder, "second"), environment)
            agreed.append(compare(name, first, second))
            shutil.rmtree(second.path)
    sys.exit(0 if all(agreed) else 1)


if __name__ == "__main__":
    main()
