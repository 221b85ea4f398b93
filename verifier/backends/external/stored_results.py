"""`--results`: outputs that were made elsewhere, in case folders or in a board's log."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import count
from pathlib import Path

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, Unsupported
from tosa_conformance.core.graph import DYNAMIC, Tensor
from tosa_conformance.core.rounding import Rounding
from tosa_conformance.formats import raw
from tosa_conformance.formats.text import read_bytes
from tosa_conformance.suite import desc
from tosa_conformance.suite.board.log import Run, digest_of, key_of, read_log
from tosa_conformance.suite.board.memory import describe_fault, interface_of
from tosa_conformance.suite.lab import read_index
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import (
    Backend,
    BadOutput,
    Crashed,
    NoRoom,
    Rejected,
    Session,
    Unanswered,
    Unavailable,
)
from tosa_conformance.verifier.backends.external.files import read_result
from tosa_conformance.verifier.complaints import MESSAGE_LIMIT, shortened

_MARKERS = {"crash.txt": Crashed, "rejected.txt": Rejected, "unsupported.txt": Unsupported}
_SUFFIXES = (".npy", ".bin", ".raw")
_ENDINGS = {
    "rejected": (Rejected, "the board returned TOSA_REJECTED"),
    "unsupported": (Unsupported, "the board returned TOSA_UNSUPPORTED"),
    "unfit": (NoRoom, "it needs more flash or RAM than `export` was given"),
    "noscratch": (NoRoom, "it needs more scratch memory; raise TOSA_SCRATCH_BYTES"),
    "declined": (Unsupported, "TFLite cannot express it; chunks.json has the reason"),
    "error": (Crashed, "the board returned TOSA_ERROR"),
    "": (Crashed, "the board began the case, and then reset or hung"),
}


class StoredResults(Backend):
    def __init__(self, folder: str, name: str = "results", version: str = "") -> None:
        self.root, self.name, self.version = Path(folder), name, version
        if not self.root.exists():
            raise Unavailable(f"{folder} is not a folder or a file")
        self.log = None if self.root.is_dir() else read_log(self.root)
        export = read_index(self.root) if self.log is None else None
        self.declined = export.declined if export else {}
        runs = [run for run in (self.log or {}).values() if run.digest]
        is_tflite = runs and all(run.has_tflite for run in runs)
        self.rounding = Rounding.DOUBLE if export or is_tflite else None

    def look_up(self, case_folder: str, invocation_count: int, model: Model) -> Session:
        if case_folder in self.declined:
            raise Unsupported(self.declined[case_folder])
        if self.log is None:
            return _from_folder(self.root / case_folder, model)
        if not (run := self.log.get(key_of(case_folder))):
            raise Unanswered(f"no result is recorded in {self.root}")
        if run.has_sanitizer_report:  # which holds whatever else became of the log
            raise Crashed(shortened(run.said))
        if run.damage:
            raise Unanswered(run.damage)
        return _from_log(run, invocation_count, model)


def _output_types(model: Model, inputs: Sequence[Array]) -> list[Tensor]:
    declared = list(model.signature.outputs.values())
    is_open = any(DYNAMIC in tensor.shape for tensor in declared)
    return model.sized_for(inputs).main.output_types if is_open else declared


def _from_folder(folder: Path, model: Model) -> Session:
    found = {path.name.lower(): path for path in folder.glob("*") if path.is_file()}
    markers = [name for name in _MARKERS if name in found]
    has_outputs = any(name.startswith("result_") for name in found)
    if len(markers) + has_outputs > 1 and "crash.txt" not in markers:
        raise Unanswered(f"{folder} records more than one answer")
    for name in markers:
        with found[name].open(encoding="utf-8-sig", errors="replace") as file:
            raise _MARKERS[name](file.read(MESSAGE_LIMIT))
    if not has_outputs:
        raise Unanswered(f"no result is recorded in {folder}")
    invocations = count()

    def session(inputs: Sequence[Array]) -> list[Array]:
        tensors = _output_types(model, inputs)
        names = desc.file_names("result", len(tensors), next(invocations))
        paths = [_file_for(folder / name, found) for name in names]
        return list(map(_read, paths, tensors))

    return session


def _file_for(usual: Path, found: Mapping[str, Path]) -> Path:
    names = [name for suffix in _SUFFIXES if (name := usual.with_suffix(suffix).name) in found]
    if len(names) > 1:
        raise Unanswered(f"{usual.parent} has both {names[0]} and {names[1]}")
    return found[names[0]] if names else usual


def _read(path: Path, tensor: Tensor) -> Array:
    if path.suffix.lower() == ".npy":
        return read_result(path, tensor)
    try:
        return raw.decode(read_bytes(path, raw.byte_size(tensor) + limits.MAX_REPLY_BYTES), tensor)
    except (InputError, ValueError) as error:
        raise BadOutput(f"{path.name}: {str(error).removeprefix(f'{path}: ')}") from None


def _from_log(run: Run, invocation_count: int, model: Model) -> Session:
    stream, invocations = BytesIO(run.outputs), count(1)

    def session(inputs: Sequence[Array]) -> list[Array]:
        number, left = next(invocations), len(run.outputs) - stream.tell()
        if number == 1 and run.digest != digest_of(model.flatbuffer, inputs):
            raise Unanswered("the board ran other data under this id; export the cases again")
        if run.status == "memory" and not left:
            main = model.graph.main
            raise Crashed(describe_fault(run.fault, interface_of(main) if run.has_tflite else main))
        if run.status in _ENDINGS and not left:
            ending, message = _ENDINGS[run.status]
            said = run.said * (ending is Crashed)
            raise ending(shortened(f"{message}\n{said}"))
        tensors = _output_types(model, inputs)
        # A kernel cannot crash while the runner prints, so such an end was lost on its way.
        is_cut = number == invocation_count or left < sum(map(raw.byte_size, tensors))
        if not run.status and is_cut:
            raise Unanswered("the end of its result is missing from the log")
        try:
            return [raw.decode(stream.read(raw.byte_size(each)), each) for each in tensors]
        except ValueError as error:
            raise BadOutput(f"an output in the log: {error}") from None

    return session
