"""What it means when a runtime refuses a graph with an error that has only a message."""

import re

from tosa_conformance.core.errors import Unsupported
from tosa_conformance.verifier.backend import Rejected

_NOT_IMPLEMENTED = re.compile(
    r"unsupported|(not|n't)( currently| yet)? support|only.* support|type must be"
    r"|NYI|not.?implemented",
    re.I,
)


def refusal(message: str) -> Unsupported | Rejected:
    """A gap that the runtime admits to is no fault. Any other refusal calls the graph invalid."""
    return (Unsupported if _NOT_IMPLEMENTED.search(message) else Rejected)(message.strip())
