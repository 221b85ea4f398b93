"""A cursor over MLIR text. No pattern here backtracks, so reading takes linear time."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from tosa_conformance.core.errors import InputError

_Item = TypeVar("_Item")

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
NAME = r"[\w$.-]++"
_BLANK = re.compile(r"(?:\s++|//[^\n]*+)*+")
_WORD = re.compile(r"[a-zA-Z_][\w$.]*+")
_STRING = re.compile(STRING)
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t"}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
# For each kind of bracket: all up to the next one that is no part of a string, comment or arrow.
_UP_TO = {
    opener: re.compile(rf'(?:[^\{opener}\{closer}"/-]++|{STRING}|//[^\n]*+|->|[/-])*+')
    for opener, closer in _CLOSERS.items()
}


class Text:
    """A file's contents, and places in it."""

    def __init__(self, contents: str, name: object) -> None:
        self.contents, self.name = contents, name
        self._last = 0, 1  # a position, and its line

    def line_of(self, at: int) -> int:
        """It counts from the place that was asked for before, which is usually near."""
        known, line = self._last
        between = self.contents.count("\n", min(at, known), max(at, known))
        self._last = at, line + (between if at > known else -between)
        return self._last[1]

    def error(self, at: int, message: str) -> InputError:
        column = at - self.contents.rfind("\n", 0, at)
        return InputError(f"{self.name}:{self.line_of(at)}:{column}: error: {message}")


class Scanner:
    """It always stands at a token, past any blanks and comments."""

    def __init__(self, text: Text, start: int, end: int) -> None:
        self.text, self.contents, self.end = text, text.contents, end
        self.move_to(start)

    def move_to(self, at: int) -> None:
        found = _BLANK.match(self.contents, at, self.end)
        self.at = found.end() if found else self.end

    @property
    def is_done(self) -> bool:
        return self.at >= self.end

    def sees(self, *tokens: str) -> bool:
        return self.contents.startswith(tokens, self.at, self.end)

    def takes(self, token: str) -> bool:
        if found := self.contents.startswith(token, self.at, self.end):
            self.move_to(self.at + len(token))
        return found

    def expect(self, token: str) -> None:
        if not self.takes(token):
            raise self.expected(repr(token))

    def expected(self, what: str) -> InputError:
        found = self.contents[self.at : min(self.end, self.at + 30)].splitlines()
        return self.text.error(
            self.at,
            f"expected {what}, found {found[0]!a}"
            if found
            else f"expected {what}, but the text ends",
        )

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.contents, self.at, self.end):
            self.move_to(found.end())
        return found

    def need(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if not (found := self.match(pattern)):
            raise self.expected(what)
        return found

    def word(self) -> str:
        return self.need(_WORD, "a name")[0]

    def string(self) -> bytes:
        def unescaped(found: re.Match[bytes]) -> bytes:
            code = found[1]
            return bytes([int(code, 16)]) if len(code) == 2 else _ESCAPED.get(code, code)

        return _ESCAPE.sub(unescaped, self.need(_STRING, "a string")[0][1:-1].encode())

    def word_or_string(self) -> str:
        return self.string().decode(errors="replace") if self.sees('"') else self.word()

    def group(self) -> tuple[int, int]:
        """Pass over the bracket that opens here and all inside it, which is what it returns."""
        start = at = self.at
        opener, depth = self.contents[at], 0
        while at < self.end and (bracket := self.contents[at]) in (opener, _CLOSERS[opener]):
            depth += 1 if bracket == opener else -1
            if not depth:
                self.move_to(at + 1)
                return start + 1, at
            found = _UP_TO[opener].match(self.contents, at + 1, self.end)
            at = found.end() if found else self.end
        if at < self.end:
            raise self.text.error(at, "this string has no end")
        raise self.text.error(start, f"this {opener!r} is never closed")

    def items(self, opener: str, item: Callable[[], _Item]) -> Iterator[_Item]:
        """Those between two brackets, with commas between them."""
        self.expect(opener)
        while not self.takes(_CLOSERS[opener]):
            yield item()
            if not self.sees(_CLOSERS[opener]):
                self.expect(",")
