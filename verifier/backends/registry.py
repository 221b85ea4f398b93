"""Finding a backend by name, and what the verifier needs to know about one."""

import importlib
import inspect
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.redaction import Secrets
from tosa_conformance.core.requirements import Claim
from tosa_conformance.core.rounding import Rounding
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Unavailable, describe

ENTRY_POINT_GROUP = "tosa_conformance.backends"

# Each name's class in this package, and what it runs.
SHIPPED = {
    "builtin": ("builtin:Builtin", "our own oracle: a self-check, not a test of anything else"),
    "arm-ref": ("arm_ref.backend:ArmReference", "Arm's reference model"),
    "mlir-fold": ("mlir.fold:MlirFold", "MLIR's constant folders"),
    "mlir-validate": ("mlir.validate:MlirValidate", "MLIR's validator: accepts or rejects only"),
    "iree": ("iree.backend:Iree", "the IREE compiler and runtime"),
    "onnxruntime": ("onnx.onnxruntime:OnnxRuntime", "ONNX Runtime"),
    "openvino": ("onnx.openvino:OpenVino", "OpenVINO"),
    "onnx": ("onnx.standard:StandardOnnx", "any module with ONNX's standard backend interface"),
    "litert": ("tflite.litert:LiteRt", "LiteRT, with XNNPACK, without it or with a delegate"),
    "tflite-micro": ("tflite.micro:TfliteMicro", "TensorFlow Lite for Microcontrollers"),
    "onert": ("onert.backend:Onert", "Samsung ONE's runtime"),
    "executorch": (
        "executorch.backend:ExecuTorch",
        "ExecuTorch's Arm lowering or runtime",
    ),
    "tim-vx": ("tim_vx.backend:TimVx", "VeriSilicon's TIM-VX on its simulator"),
    "arm-mlsdk": ("arm_mlsdk.backend:ArmMlSdk", "Arm's ML SDK for Vulkan"),
    "vela": ("vela.backend:Vela", "Arm's compiler for Ethos-U NPUs: accepts or refuses only"),
}
_BY_FLAG = {
    "command": "external.command:Command",
    "process": "external.process:Process",
    "results": "external.stored_results:StoredResults",
}
# In mutant:NAME and unusual:NAME, the name is the class's one argument.
_VARIATIONS = {"mutant": "Mutant", "unusual": "Unusual"}


@dataclass(frozen=True)
class BackendSpec:
    """A name or `module:attribute`, and the keyword arguments that the backend is made with."""

    name: str = "builtin"
    options: Mapping[str, Any] = field(default_factory=dict)
    partial: bool = False  # declared on behalf of a backend that cannot do so itself
    folder: Path | None = None  # where it runs and is imported from, if not the current one

    @property
    def is_recorded(self) -> bool:
        """Whether it looks answers up by a case's folder, which no other backend is told."""
        return self.name == "results"

    @property
    def public_options(self) -> dict[str, Any]:
        """Without passwords and tokens."""
        plain = json.loads(json.dumps(dict(self.options), default=str))
        return dict(Secrets(plain).hidden_in_options(plain))


@dataclass(frozen=True)
class BackendInfo:
    name: str
    version: str
    settings: Mapping[str, Any]
    claim: Claim
    partial: bool
    validates_only: bool
    batch_size: int
    max_jobs: int | None
    rounding: Rounding | None = None

    @classmethod
    def of(cls, backend: Backend, spec: BackendSpec) -> "BackendInfo":
        if not isinstance(backend.claim, Claim):
            raise InputError(f"{spec.name}: `claim` must be a tosa_conformance.Claim")
        rounding = str(backend.rounding or "").lower()
        if rounding and rounding not in list(Rounding):
            raise InputError(f"{spec.name}: {unknown('rounding', rounding, Rounding)}")
        return cls(
            str(backend.name or spec.name),
            str(backend.version),
            json.loads(json.dumps({**spec.options, **backend.settings}, default=str)),
            backend.claim,
            bool(backend.partial or spec.partial),
            bool(backend.validates_only),
            max(1, backend.batch_size),
            backend.max_jobs,
            Rounding(rounding) if rounding else None,
        )

    def to_json(self) -> dict[str, Any]:
        keys: tuple[str, ...] = ("name", "version", "settings", "partial", "validates_only")
        keys += ("rounding",) if self.rounding else ()
        return {key: getattr(self, key) for key in keys} | {"claim": self.claim.to_json()}


def _entry_points() -> Any:
    from importlib.metadata import entry_points  # most runs need not wait for this import

    return entry_points(group=ENTRY_POINT_GROUP)


def installed_names() -> dict[str, str]:
    """Each backend that has a name, with a description."""
    others = {each.name: f"from {each.value}" for each in _entry_points()}
    return {name: about for name, (_, about) in SHIPPED.items()} | others


def create_backend(spec: BackendSpec) -> Backend:
    try:
        found = _find(spec.name)
        if not inspect.isclass(found):
            if isinstance(found, Backend):
                if spec.options:
                    raise InputError(f"{spec.name} is made already, so it takes no options")
                return found
            return FunctionBackend(found, spec.options)
        if not issubclass(found, Backend):
            raise InputError(f"{spec.name} is not a subclass of tosa_conformance.Backend")
        accepted = inspect.signature(found).parameters
        if not any(each.kind is each.VAR_KEYWORD for each in accepted.values()):
            for key in spec.options.keys() - accepted.keys():
                raise InputError(f"backend {spec.name}: {unknown('option', key, accepted)}")
        return found(**spec.options)
    except InputError:
        raise
    except Unavailable as error:
        raise InputError(f"backend {spec.name} is not available: {error}") from None
    except Exception as error:
        raise InputError(f"backend {spec.name} did not start: {describe(error)}") from None


def _find(name: str) -> Any:
    if not name.strip():
        raise InputError("the backend's name is empty")
    shipped = {name: target for name, (target, _) in SHIPPED.items()} | _BY_FLAG
    if name.lower() in shipped:
        return _import(f"{__package__}.{shipped[name.lower()]}")
    family, _, variation = name.lower().partition(":")
    if family in _VARIATIONS:
        return _import(f"tosa_conformance.verifier.mutants.backend:{_VARIATIONS[family]}")(
            variation
        )
    if ":" in name:
        sys.path.insert(0, str(Path.cwd()))
        return _import(name)
    for entry_point in _entry_points().select(name=name):
        return entry_point.load()
    raise InputError(unknown("backend", name, installed_names()))


def _import(target: str) -> Any:
    module_name, _, attribute = target.rpartition(":")
    if module_name.endswith(".py"):
        path = Path(module_name).resolve()
        if not path.is_file():
            raise Unavailable(f"there is no file {module_name}")
        sys.path.insert(0, str(path.parent))
        module_name = path.stem
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise Unavailable(str(error)) from None
    if not hasattr(module, attribute):
        raise InputError(unknown(f"name in {module_name}", attribute, dir(module)))
    return getattr(module, attribute)


def as_backend(given: Backend | Callable[..., Any]) -> Backend:
    return given if isinstance(given, Backend) else FunctionBackend(given, {})


class FunctionBackend(Backend):
    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        try:
            inspect.signature(function).bind("model", "inputs", **options)
        except TypeError as error:
            raise InputError(f"a backend function takes (model, inputs): {error}") from None
        self.function, self.options = function, options

    def run(self, model: Model, inputs: Sequence[Array]) -> Any:
        return self.function(model, inputs, **self.options)
