"""Times `show --model` on MLIR files of several sizes, to see how time and memory grow."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def layers(megabytes: int, elements: int, literal: str):
    kind = f"tensor<{elements}xf32>"
    yield f"func.func @main(%0: {kind}) -> {kind} {{\n"
    written = count = 0
    while written < megabytes * 10**6:
        count += 1
        text = f"  %w{count} = tosa.const values(dense<{literal}> : {kind}) : () -> {kind}\n"
        text += f"  %{count} = tosa.maximum %{count - 1}, %w{count} : ({kind}, {kind}) -> {kind}\n"
        yield text
        written += len(text)
    yield f"  return %{count} : {kind}\n}}\n"


def forms():
    values = np.random.default_rng(0).standard_normal(100_000).astype(np.float32)
    yield "weights in hexadecimal", values.size, f'"0x{values.tobytes().hex()}"', (50, 100, 200)
    yield "weights as decimal lists", values.size, str(values.tolist()), (50, 100, 200)
    yield "small operators", 4, "1.0", (5, 10, 20)


def main() -> None:
    print("| File | MB | CPU seconds | Peak MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mlir")
        for name, elements, literal, sizes in forms():
            for megabytes in sizes:
                with path.open("w") as file:
                    file.writelines(layers(megabytes, elements, literal))
                words = [sys.executable, "-m", "tosa_conformance", "show", "--model", path]
                child = subprocess.Popen(
                    words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
                _, status, used = os.wait4(child.pid, 0)
                assert status == 0
                seconds = used.ru_utime + used.ru_stime
                print(
                    f"| {name} | {megabytes} | {seconds:.1f} | {used.ru_maxrss // 1000:,} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
