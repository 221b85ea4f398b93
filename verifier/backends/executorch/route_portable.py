"""ExecuTorch's own runtime, with its wheel's portable and optimised kernels, undelegated."""

import re
from collections.abc import Sequence
from typing import Any

from executorch.exir import EdgeCompileConfig, to_edge
from executorch.runtime import Runtime

from tosa_conformance.core.errors import Unsupported

# NotSupported, NotImplemented, InvalidArgument, InvalidType and OperatorMissing. PyTorch has
# accepted the program by now, so an invalid argument is one that a kernel does not handle.
_DECLINED = re.compile(r"\b0x:?1[0-4]\b")


class Route:
    settings: dict[str, str] = {}

    def run(self, exported: Any, arguments: Sequence[Any]) -> list[Any]:
        edge = to_edge(exported, compile_config=EdgeCompileConfig(_check_ir_validity=False))
        buffer = edge.to_executorch().buffer
        try:
            method = Runtime.get().load_program(buffer).load_method("forward")
            return [tensor.clone() for tensor in method.execute(list(arguments))]
        except RuntimeError as error:
            if _DECLINED.search(str(error)):
                raise Unsupported(str(error)) from None
            raise

    def close(self) -> None:
        pass
