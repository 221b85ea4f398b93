"""The line of a message that says why a backend failed."""

from random import Random

import pytest

from tosa_conformance.core.redaction import Secrets
from tosa_conformance.verifier.complaints import MESSAGE_LIMIT, complaint_in, shortened

MESSAGES = {
    "Argument shapes differ.": "RuntimeError: Exception from src/core.cpp:112:\n"
    "Check 'ok' failed at src/node.cpp:9:\nWhile validating node 'n':\nArgument shapes differ.",
    "the axis is too large": "killed by SIGABRT\n"
    "terminate called after throwing an instance of 'range'\n  what():  the axis is too large",
    "free(): invalid pointer": "killed by SIGABRT\n"
    "warning: failed to load a plugin\nfree(): invalid pointer",
    "KeyError: no scale": "exit code 1\nTraceback (most recent call last):\n"
    '  File "a.py", line 1\n    fail()\nKeyError: no scale',
    "ValueError: no scale": "RuntimeError: a pass failed\nCaused by ValueError: no scale\n",
    "ranks differ": "Error: a pass failed\n\nCaused by:\n    0: in node 3\n    1: ranks differ",
    "'tosa.add' op has no lowering": "a.mlir:3:7: error: 'tosa.add' op has no lowering\n  %0 = add",
    "killed by SIGSEGV": "killed by SIGSEGV\nlayer 4 of 9",
    "": "",
}


@pytest.mark.parametrize(("complaint", "message"), MESSAGES.items())
def test_the_innermost_reason_is_the_complaint(message, complaint):
    assert complaint_in(message) == complaint


@pytest.mark.parametrize("seed", range(30))
def test_a_shortened_message_has_the_complaint_of_the_whole(seed):
    random = Random(seed)
    complaint, message = random.choice(list(MESSAGES.items())[:-2])
    before, after = ("step done\n" * random.choice([0, 125, 130, 265, 3000]) for _ in range(2))
    text = shortened(f"{before}{message}\n{after}")
    assert len(text) <= MESSAGE_LIMIT
    assert complaint_in(text) == complaint_in(shortened(text)) == complaint


@pytest.mark.parametrize("reason", ["", "error: "])
def test_no_piece_of_a_secret_shows_where_a_message_was_cut(reason):
    secret = "QWERTY UIOPASDFGHJKL"
    secrets, pieces = Secrets({"token": secret}), [secret[at : at + 4] for at in range(17)]
    for shift in range(len(secret) + 1):
        line = "." * shift + f"{secret}," * 200 + "." * shift
        shown = secrets.hidden_in(shortened(f"{line}\n{reason}{line}\n{line}"))
        assert "***,***" in shown
        assert [piece for piece in pieces if piece in shown] == []
