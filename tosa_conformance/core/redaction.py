"""Finds the passwords and tokens in a backend's options and command, to keep them out of sight."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

HIDDEN = "***"
CUT = "\n[...]\n"  # stands for what a shortened text leaves out

_SHORTEST = 4  # to replace a shorter value in every text would garble it
_SECRET_WORD = re.compile(
    "password|passwd|passphrase|passcode|secret|credential|authorization|bearer|cookie"
    r"|(token|apikey|accesskey|sshpass|_key|_pass|_pwd|_pw|_pin|_pat|_auth|_sig|_signature)_"
)
# Such a name says where a secret is, or is about a compiler's passes.
_HARMLESS_NAME = re.compile(
    r"_(file|path|dir|folder|env|name|type|sock|stdin)_$|^_no_|_pass_(pipeline|manager|statistics)_"
)
_VALUE = r"""(?:'(?P<single>[^']*)'|"(?P<double>[^"]*)"|(?P<bare>[^\s'"&;]+))"""
_ASSIGNED = re.compile(rf"""(?<![\w.-])(?=(?P<name>[\w.-]+)["']?\s*[=:]\s*{_VALUE})""")
_BY_FORM = re.compile(
    r"://[^/\s:@]*:([^/\s]+)@"  # the password of a URL
    r"|https?://([^/\s:@]{16,})@"  # or a token in the place of its user
    r"|\b(?:[Bb]earer|Basic|[Aa]uthorization: *[Tt]oken) +([^\s'\"]+)"
    r"|\b((?:gh[opsu]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|AKIA|eyJ)[\w.-]{16,})"
)
_USER_FLAGS = ("-u", "-U", "--user", "--proxy-user", "--login")  # followed by NAME:PASSWORD


class Secrets:
    def __init__(self, *sources: Any) -> None:
        """Each source is a text, such as a command, or a table of options."""
        inherited = {
            value
            for name, value in os.environ.items()
            if is_secret_name(name) and name not in ("PWD", "OLDPWD") and len(value) >= 8
        }
        self._values = set(_secrets_in(list(sources))) - {"", HIDDEN}
        # The longest comes first, as it may hold a shorter one.
        known = sorted(self._values | inherited, key=len, reverse=True)
        self._spellings = [s for each in known for s in _spellings(each) if len(each) >= _SHORTEST]
        self._anywhere = re.compile("|".join(map(re.escape, self._spellings)) or "(?!)")

    def hidden_in(self, text: str) -> str:
        """For any text, since a backend's messages may quote its options."""
        text = self._anywhere.sub(HIDDEN, text)
        return "\n".join(map(self._without_pieces, text.split("\n"))) if CUT in text else text

    def _without_pieces(self, line: str) -> str:
        """A worker shortens a text before it gets here, and may cut a secret at a line's ends."""
        for secret in self._spellings:
            for size in range(min(len(secret), len(line)), _SHORTEST - 1, -1):
                if line.startswith(secret[-size:]):
                    line = HIDDEN + line[size:]
                if line.endswith(secret[:size]):
                    line = line[:-size] + HIDDEN
        return line

    def hidden_in_options(self, value: Any, name: str = "") -> Any:
        """For the sources themselves, where even a short secret is found by its place."""
        if isinstance(value, Mapping):
            return {key: self.hidden_in_options(each, str(key)) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.hidden_in_options(each, name) for each in value]
        if _is_secret(name, value):
            return HIDDEN
        if not isinstance(value, str):
            return value
        for short in (each for each in self._values if len(each) < _SHORTEST):
            value = re.sub(rf"(?<![\w./-]){re.escape(short)}(?![\w./-])", HIDDEN, value)
        return self.hidden_in(value)


def is_secret_name(name: str) -> bool:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    plain = f"_{'_'.join(words).lower()}_"
    return bool(_SECRET_WORD.search(plain) and not _HARMLESS_NAME.search(plain))


def _is_secret(name: str, value: Any) -> bool:
    return value not in ("", None) and not isinstance(value, bool) and is_secret_name(name)


def _spellings(secret: str) -> Sequence[str]:
    """As it is, and as a shell, Python or a URL would quote it."""
    quoted = secret.replace("'", "'\"'\"'"), repr(secret)[1:-1], re.sub(r"(\W)", r"\\\1", secret)
    return list(dict.fromkeys([*quoted, secret, unquote(secret)]))


def _secrets_in(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from _secrets_in(each, str(key))
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _secrets_in(each, name)
    elif _is_secret(name, value):
        yield str(value)
    elif isinstance(value, str):
        yield from (each for each in _in_command(value) if not re.fullmatch(r"\$?\{\w+\}", each))


def _in_command(text: str) -> Iterator[str]:
    for found in _ASSIGNED.finditer(text):
        if is_secret_name(found["name"]):
            value = found["single"] or found["double"] or found["bare"] or ""
            yield "" if value.lower() in ("bearer", "basic", "token") else value
    yield from (next(filter(None, found.groups())) for found in _BY_FORM.finditer(text))
    try:
        words = shlex.split(text)
    except ValueError:
        words = text.split()
    for word in words:
        name, equals, value = word.partition("=")
        if equals and re.fullmatch(r"[\w.-]+", name) and is_secret_name(name):
            yield value
        elif word != text and len(word.split()) > 1:  # a command for a shell, or for another host
            yield from _in_command(word)
    for at, (flag, word) in enumerate(pairwise([*words, ""])):
        if re.fullmatch(r"--?[\w.-]+", flag) and is_secret_name(flag) and word[:1] != "-":
            yield word
        elif flag in _USER_FLAGS:
            yield word.partition(":")[2]
        elif flag.startswith("-p") and at and words[at - 1].endswith("sshpass"):
            yield flag.removeprefix("-p") or word
