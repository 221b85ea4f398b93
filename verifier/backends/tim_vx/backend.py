"""VeriSilicon's TIM-VX on its simulator, through driver.cc."""

import hashlib
import os
import subprocess
import tempfile
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, Unsupported, unknown
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Crashed, Rejected, Unavailable
from tosa_conformance.verifier.backends import programs
from tosa_conformance.verifier.backends.installed import find_program
from tosa_conformance.verifier.backends.tim_vx.graph import TimVxGraph

_HOW_TO_GET = "Give --backend-option sdk=FOLDER or set TIM_VX_SDK; see docs/backends.md."
_SWITCH = {"on": True, "off": False}
_REPLY = "tim-vx-driver: "
# `Compile` only says no. This in the log means that it has no kernel for the types.
_NOT_IMPLEMENTED = "data type not support"


class TimVx(Backend):
    name = "tim-vx"
    partial = True
    max_jobs = 1  # the simulator takes over 4 GB

    def __init__(
        self, sdk: str | None = None, layout_inference: str = "on", target: str | None = None
    ) -> None:
        if layout_inference not in _SWITCH:
            raise InputError(unknown("value of layout_inference", layout_inference, _SWITCH))
        self.infer_layout = _SWITCH[layout_inference]
        if not (sdk := sdk or os.environ.get("TIM_VX_SDK")):
            raise Unavailable(f"no SDK was named. {_HOW_TO_GET}")
        self.headers = Path(sdk, "build/install/include").absolute()
        simulator = Path(sdk, "prebuilt-sdk/x86_64_linux").absolute()
        self.libraries = simulator / "lib"
        library = self.libraries / "libtim-vx.so"
        for path in self.headers, library, simulator / "VERSION":
            if not path.exists():
                raise Unavailable(f"there is no {path}. {_HOW_TO_GET}")
        self.environment = os.environ | {
            "VIVANTE_SDK_DIR": str(simulator),
            "LD_LIBRARY_PATH": str(self.libraries),
        }
        if target:
            self.environment["VSIMULATOR_CONFIG"] = target
        self.version = (simulator / "VERSION").read_text().split()[0]
        self.settings = {
            "layout_inference": layout_inference,
            "target": self.environment.get("VSIMULATOR_CONFIG", "default"),
            "libtim-vx.so": hashlib.sha256(library.read_bytes()).hexdigest()[:16],
        }
        self.scratch = tempfile.TemporaryDirectory(prefix="tim-vx-")  # the simulator leaves files
        self.folder = Path(self.scratch.name)
        self.driver: subprocess.Popen[bytes] | None = None
        self._compile_driver()

    def _compile_driver(self) -> None:
        compiler = find_program("c++", os.environ.get("CXX"), "TIM-VX needs a C++14 compiler.")
        source = Path(__file__).with_name("driver.cc")
        flags = [f"-I{self.headers}", f"-L{self.libraries}", "-ltim-vx", "-o", "driver"]
        words: list[str | Path] = [compiler, "-std=c++14", source, *flags]
        finished = programs.run_program(words, env=self.environment, cwd=self.folder)
        if finished.code:
            raise Unavailable(f"the driver does not compile against this SDK: {finished}")

    def run(self, model: Model, inputs: Sequence[Array]) -> list[Array]:
        block = model.graph.main
        graph = TimVxGraph(model.graph, inputs, self.infer_layout)
        for index, array in [*zip(graph.inputs, inputs, strict=True), *graph.data.items()]:
            array.tofile(self.folder / f"{index}.bin")
        status, log = self._exchange(graph.request)
        if status != "ok":
            raise (Unsupported if _NOT_IMPLEMENTED in log else Rejected)(log)
        return [
            np.fromfile(self.folder / f"{index}.bin", each.dtype.storage).reshape(each.shape)
            for index, each in zip(graph.outputs, block.output_types, strict=True)
        ]

    def _exchange(self, request: str) -> tuple[str, str]:
        """The driver's status for a graph, and the end of the log."""
        driver = self.driver = self.driver or programs.start(
            [self.folder / "driver"], stdin=subprocess.PIPE, env=self.environment, cwd=self.folder
        )
        assert driver.stdin and driver.stdout
        driver.stdin.write(f"{request}\n".encode())
        driver.stdin.flush()
        log: deque[str] = deque(maxlen=30)
        for raw in driver.stdout:
            line = raw.decode(errors="replace")
            if line.startswith(_REPLY):
                return line.removeprefix(_REPLY).strip(), "".join(log).strip()
            log.append(line)
        finished = programs.Finished(driver.wait(), "".join(log))
        self._stop()
        raise Crashed(str(finished))

    def _stop(self) -> None:
        if self.driver:
            programs.stop(self.driver)
        self.driver = None

    def close(self) -> None:
        self._stop()
        self.scratch.cleanup()
