"""Times `show --model` on MLIR files of several sizes, to see how time and memory grow."""

import tempfile
from pathlib import Path

import numpy as np
from cost import OURS, cost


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
                cpu, peak = cost(*OURS, "show", "--model", path)
                print(f"| {name} | {megabytes} | {cpu:.1f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
