"""Test-vector generator and verifier for TOSA. docs/python-api.md describes these names."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from tosa_conformance.core.version import VERSION

__version__ = VERSION

# The subpackages live beside this folder in a checkout; see `package-dir` in pyproject.toml.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "Backend",
    "Case",
    "Claim",
    "DType",
    "Graph",
    "InputError",
    "Model",
    "Node",
    "Outcome",
    "Rejected",
    "Report",
    "Result",
    "Selection",
    "Tensor",
    "Unavailable",
    "Unsupported",
    "cases",
    "evaluate",
    "generate",
    "join_blocks",
    "judge",
    "operands",
    "run",
    "split_blocks",
    "validate",
    "verify",
]

if TYPE_CHECKING:
    from tosa_conformance.api import cases, generate, judge, run, verify
    from tosa_conformance.core.blocks import join_blocks, split_blocks
    from tosa_conformance.core.dtypes import DType
    from tosa_conformance.core.errors import InputError, Unsupported
    from tosa_conformance.core.graph import Graph, Node, Tensor
    from tosa_conformance.core.requirements import Claim
    from tosa_conformance.testcase.case import Case
    from tosa_conformance.testcase.model import Model
    from tosa_conformance.testcase.selection import Selection
    from tosa_conformance.verifier.backend import Backend, Rejected, Unavailable
    from tosa_conformance.verifier.backends.toolkit import evaluate, operands, validate
    from tosa_conformance.verifier.reports.report import Report
    from tosa_conformance.verifier.results import Outcome, Result

# Where each name is defined, unless that is `api`.
_MODULES = {
    "Backend": "verifier.backend",
    "Case": "testcase.case",
    "Claim": "core.requirements",
    "DType": "core.dtypes",
    "Graph": "core.graph",
    "InputError": "core.errors",
    "Model": "testcase.model",
    "Node": "core.graph",
    "Outcome": "verifier.results",
    "Rejected": "verifier.backend",
    "Report": "verifier.reports.report",
    "Result": "verifier.results",
    "Selection": "testcase.selection",
    "Tensor": "core.graph",
    "Unavailable": "verifier.backend",
    "Unsupported": "core.errors",
    "evaluate": "verifier.backends.toolkit",
    "join_blocks": "core.blocks",
    "operands": "verifier.backends.toolkit",
    "split_blocks": "core.blocks",
    "validate": "verifier.backends.toolkit",
}


def __getattr__(name: str) -> Any:
    """Import NumPy only when the API is used, so that `--help` and pytest start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'api')}"), name)
