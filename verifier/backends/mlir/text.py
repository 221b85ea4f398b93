"""Models as MLIR text for a tool, and which of them the tool's errors are about."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from tosa_conformance.core.errors import Unsupported
from tosa_conformance.testcase.model import Model

# Line 0 stands for the whole input.
_ERROR = re.compile(r"^(?:within split at )?<stdin>:([1-9]\d*)\b.*?: error: (.*)$", re.MULTILINE)


def mlir_text(model: Model, llvm: int, name: str = "main") -> str:
    try:
        return model.mlir(llvm, name)
    except ValueError as error:
        raise Unsupported(f"not expressible in MLIR: {error}") from None


def errors_by_text(diagnostics: str, texts: Sequence[str]) -> dict[int, str]:
    """The first error in each of the texts that a tool read, joined, from its standard input."""
    first_lines = list(accumulate((text.count("\n") for text in texts[:-1]), initial=1))
    errors: dict[int, str] = {}
    for line, message in _ERROR.findall(diagnostics):
        errors.setdefault(bisect_right(first_lines, int(line)) - 1, message)
    return errors
