"""Finds the line of a backend's message that says why it failed."""

import re
from functools import lru_cache

from tosa_conformance.core.redaction import CUT
from tosa_conformance.ops import OPERATORS

MESSAGE_LIMIT = 4000
_LINE_LIMIT, _COMPLAINT_LIMIT = 400, 120

# The first line that fits starts the reason. A fatal error outranks whatever was logged before it.
_STARTS = (
    re.compile(r"^SUMMARY: \w+Sanitizer"),  # which names the function too
    re.compile(r"panicked at|terminate called|Assertion .*failed|ERROR: \w+Sanitizer|LLVM ERROR"),
    re.compile(
        r"^(?!\s|Traceback|.*warn).*(error|assert|fail|exception|support|abort|fault|invalid|corrupt)",
        re.IGNORECASE,
    ),
    re.compile(""),
)
_CAUSE = re.compile(r"\s*(Caused by|what\(\))")
_NUMBERED = re.compile(r"\s*\d+: ")
_FRAME = re.compile(r'\s*(File "|#\d|at |[Ss]tack (back)?trace|Stack dump)')
_PREAMBLE = re.compile(
    r"^\d+: |^SUMMARY: |.*(Caused by:?|what\(\):|Status Message:|\berror:)\s*(?=\S)"
)
_OPERATOR = re.compile(rf"(?<![a-z])({'|'.join(sorted(OPERATORS, key=len)[::-1])})(?![a-z])", re.I)
_PARTICULARS = re.compile(r"\S*[\d/]\S*")


def _reason(message: str) -> list[str]:
    """From the line that reports the failure, through those that wrap it, to the innermost."""
    lines = [line[:_LINE_LIMIT].rstrip() for line in message.splitlines() if line.strip()] or [""]
    start = next(at for each in _STARTS for at, line in enumerate(lines) if each.search(line))
    found = [lines[start]]
    for line in lines[start + 1 :]:
        lists_causes = _NUMBERED.match(found[-1]) and _NUMBERED.match(line)
        if _FRAME.match(line) or not (
            found[-1].endswith(":") or _CAUSE.match(line) or lists_causes
        ):
            break
        found.append(line)
    return found


@lru_cache(1 << 10)
def complaint_in(message: str) -> str:
    """The reason, without the numbers and paths that differ from case to case."""
    line = _PREAMBLE.sub("", _reason(message)[-1].strip())
    return _with_gaps(_PARTICULARS, line)[:_COMPLAINT_LIMIT]


@lru_cache(1 << 10)
def without_operators(complaint: str) -> str:
    return _with_gaps(_OPERATOR, complaint)


def _with_gaps(pattern: re.Pattern[str], line: str) -> str:
    return " ".join(re.sub(r"…(\W*…)+", "…", pattern.sub("…", line)).split())


def shortened(text: str) -> str:
    """A long text keeps its start, its end, and its reason wherever that stands."""
    text = text.strip()
    if len(text) <= MESSAGE_LIMIT:
        return text
    third = MESSAGE_LIMIT // 3 - len(CUT)
    start, reason = text[:third], "\n".join(_reason(text))[-third:]
    if reason.splitlines()[0] in start:  # it must not be cut in two
        return f"{text[: 2 * third]}{CUT}{text[-third:]}"
    return f"{start}{CUT}{reason}{CUT}{text[-third:]}"
