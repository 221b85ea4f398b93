"""Arm's ML SDK for Vulkan: its converter, then its scenario runner on its emulation layers."""

import importlib.resources
import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.requirements import PROFILES, Claim
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Session, Unavailable
from tosa_conformance.verifier.backends.external.command import raise_for_exit
from tosa_conformance.verifier.backends.external.files import FileBackend, Scratch
from tosa_conformance.verifier.backends.installed import find_program, package_version
from tosa_conformance.verifier.backends.programs import Finished, run_program

_HOW_TO_GET = "Install the `arm-mlsdk` extra and lavapipe, as scripts/backends/arm-mlsdk.sh does."
_REFUSED = 255  # the converter's exit code, for invalid and for unsupported graphs alike
_NOT_IMPLEMENTED = re.compile(r"failed to legalize operation 'tosa\.\w+'")
# The converter refuses control flow, variables and run-time zero points, and narrows int64.
_EXTENSIONS = "INT4 INT16 DOUBLEROUND INEXACTROUND BF16 FP8E4M3 FP8E5M2 FFT SHAPE"


class ArmMlSdk(FileBackend):
    name = "arm-mlsdk"
    partial = True
    claim = Claim(PROFILES, _EXTENSIONS.split(), level="8K")

    def __init__(self, lavapipe: str | None = None) -> None:
        self.converter = _program("model-converter", "model_converter")
        self.dumper = _program("vgf_dump", "vgf_lib")
        self.runner = _program("scenario-runner", "scenario_runner")
        self.environment = _vulkan_environment(lavapipe or os.environ.get("TOSA_LAVAPIPE"))
        self.version = package_version("ai-ml-sdk-model-converter")
        self.settings = {
            "emulation_layer": package_version("ai-ml-emulation-layer-for-vulkan"),
            "device": self._device(),
        }

    def _device(self) -> str:
        """The Vulkan device that the runner opens for an empty scenario."""
        with tempfile.TemporaryDirectory() as folder:
            finished = self._play({"commands": [], "resources": []}, Path(folder), "info")
        found = re.search(r"Device: (.*), Type", finished.output)
        if finished.code or not found:
            raise Unavailable(
                f"no Vulkan device works ({str(finished).splitlines()[-1]}). "
                "Give --backend-option lavapipe=PREFIX, a conda environment "
                "with mesa-lavapipe and libvulkan-loader."
            )
        return found[1]

    def _play(self, scenario: dict[str, Any], folder: Path, log_level: str = "error") -> Finished:
        path = folder / "scenario.json"
        path.write_text(json.dumps(scenario))
        words = [str(self.runner), "--scenario", str(path), "--log-level", log_level]
        return run_program(words, env=self.environment, cwd=folder)

    def load(self, model: Model) -> Session:
        session = super().load(model)
        return lambda inputs: list(map(_signless, session(inputs)))

    def invoke(self, scratch: Scratch) -> None:
        vgf, template = scratch.folder / "model.vgf", scratch.folder / "template.json"
        if scratch.invocation == 0:
            self._convert(scratch.graph, vgf)
            words = [str(self.dumper), "-i", str(vgf), "-o", str(template), "--scenario-template"]
            raise_for_exit(run_program(words), rejected=[], unsupported=[])
        scenario = _filled_in(json.loads(template.read_text()), scratch)
        raise_for_exit(self._play(scenario, scratch.folder), rejected=[], unsupported=[])

    def _convert(self, graph: Path, vgf: Path) -> None:
        finished = run_program([self.converter, "-i", graph, "-o", vgf])
        if finished.code == _REFUSED and (found := _NOT_IMPLEMENTED.search(finished.output)):
            raise Unsupported(found[0])
        raise_for_exit(finished, rejected=[_REFUSED], unsupported=[])


def _filled_in(scenario: dict[str, Any], scratch: Scratch) -> dict[str, Any]:
    """Put the invocation's files into a scenario template."""
    bindings = {
        binding["resource_ref"]: binding["id"]
        for command in scenario["commands"]
        for binding in command["dispatch_graph"]["bindings"]
    }
    for tensor in (each["tensor"] for each in scenario["resources"] if "tensor" in each):
        if "src" in tensor:
            # The converter drops unused inputs. Only its binding tells which input this was.
            tensor["src"] = str(scratch.inputs[bindings[tensor["uid"]]])
        if "dst" in tensor:
            index = tensor["dst"].removeprefix("TEMPLATE_PATH_TENSOR_OUTPUT_")
            tensor["dst"] = str(scratch.outputs[int(index)])
    return scenario


def _signless(array: Array) -> Array:
    """The runner labels RESCALE's unsigned results as such. TOSA's types have no sign."""
    return array.view(f"i{array.itemsize}") if array.dtype.kind == "u" else array


def _program(name: str, package: str) -> Path:
    return find_program(name, None, _HOW_TO_GET, package, "binaries", "bin")


def _vulkan_environment(lavapipe: str | None) -> dict[str, str]:
    """Put the emulation layers over lavapipe, or else over the system's own driver."""
    try:
        layers = Path(str(importlib.resources.files("emulation_layer")), "deploy")
    except ModuleNotFoundError:
        raise Unavailable(f"the emulation layer was not found. {_HOW_TO_GET}") from None
    libraries = [str(layers / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
    environment = {
        **os.environ,
        "VK_LAYER_PATH": str(layers / "share/vulkan/explicit_layer.d"),
        "VK_INSTANCE_LAYERS": "VK_LAYER_ML_Graph_Emulation:VK_LAYER_ML_Tensor_Emulation",
        "MESA_SHADER_CACHE_DISABLE": "true",  # or each case leaves shaders in the home folder
    }
    if lavapipe:
        prefix = Path(lavapipe).absolute()
        manifests = prefix.glob("share/vulkan/icd.d/lvp_icd*.json")
        environment["VK_ICD_FILENAMES"] = os.pathsep.join(map(str, manifests))
        if not environment["VK_ICD_FILENAMES"]:
            raise Unavailable(f"lavapipe is not installed in {lavapipe}. {_HOW_TO_GET}")
        libraries.insert(1, str(prefix / "lib"))
    return environment | {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, libraries))}
