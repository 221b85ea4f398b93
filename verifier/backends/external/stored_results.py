"""`--results`: outputs that were made elsewhere, in folders named like the suite's."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from tosa_conformance.core.dtypes import Array
from tosa_conformance.suite import desc
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import (
    Backend,
    Crashed,
    Rejected,
    Session,
    Unavailable,
    Unsupported,
)
from tosa_conformance.verifier.backends.external.files import read_result
from tosa_conformance.verifier.results import MESSAGE_LIMIT

_MARKERS = {"crash.txt": Crashed, "rejected.txt": Rejected, "unsupported.txt": Unsupported}


class StoredResults(Backend):
    name = "results"

    def __init__(self, folder: str) -> None:
        self.root = Path(folder)
        if not self.root.is_dir():
            raise Unavailable(f"{folder} is not a folder")

    def look_up(self, case_folder: str, model: Model) -> Session:
        folder = self.root / case_folder
        found = {path.name.lower(): path for path in folder.glob("*") if path.is_file()}
        markers = [name for name in _MARKERS if name in found]
        has_outputs = any(name.startswith("result_") for name in found)
        if len(markers) + has_outputs > 1 and "crash.txt" not in markers:
            raise Crashed(f"{folder} records more than one answer")
        for name in markers:
            with found[name].open(encoding="utf-8-sig", errors="replace") as file:
                raise _MARKERS[name](file.read(MESSAGE_LIMIT))
        if not has_outputs:
            raise Crashed(f"no result is recorded in {folder}")
        tensors, invocations = model.signature.outputs.values(), count()

        def session(inputs: Sequence[Array]) -> list[Array]:
            names = desc.file_names("result", len(tensors), next(invocations))
            return list(map(read_result, (folder / name for name in names), tensors))

        return session
