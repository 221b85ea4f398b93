"""What a file of MLIR holds: sections, and their functions, aliases, variables and resources.

No body is parsed here, so a function that we cannot read does not stand in the way of the others.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.formats.mlir.scanner import NAME, STRING, Text
from tosa_conformance.formats.mlir.syntax import SYMBOL, Argument, Operation, Parser, Region

_DIVIDER = re.compile(r"^[ \t]*+// -----.*+$", re.MULTILINE)
_ALIAS = re.compile(rf"([#!]{NAME})\s*+=")
_MODULE = re.compile(r'(?:builtin\.)?module\b|"builtin\.module"\s*+\(\s*+\)')
_FUNCTION = re.compile(r"(?:func\.|util\.)?func\b\s*+(private|public|nested)?")
_GENERIC_FUNCTION = re.compile(r'"(?:func|util)\.func"\s*+\(\s*+\)')
_OPERATION = re.compile(r'%|"?[a-z_]\w*+\.\w')
_VARIABLE = re.compile(r'"?tosa\.variable\b')
_MENTION = re.compile(rf"{STRING}|//[^\n]*+|{SYMBOL.pattern}")
_RESOURCE = re.compile(rf'({NAME}|{STRING})\s*+:\s*+"(0x[0-9a-fA-F]*+)"|{NAME}|{STRING}')
_LOCATION_PART = re.compile(rf"({STRING})(:\d)?|#{NAME}")
_LISTED = 40


@dataclass
class Function:
    name: str
    section: "Section"
    start: int
    is_private: bool
    arguments: list[Argument] = field(default_factory=list)
    results: list[dict[str, Any]] = field(default_factory=list)  # the attributes of each
    attributes: dict[str, Any] = field(default_factory=dict)
    body: tuple[int, int] | None = None
    _region: Region | None = None

    @property
    def title(self) -> str:
        """The key of its signature in a TFLite model, or else its name."""
        keys = self.attributes.get("tf_saved_model.exported_names")
        key = keys[0] if type(keys) is list and keys else None
        return key.decode(errors="replace") if type(key) is bytes else self.name

    def region(self) -> Region:
        if not self._region:
            assert self.body
            self.section.move_to(self.body[0] - 1)
            self._region = region = self.section.region(self.arguments)
            for at, given in enumerate(_dictionaries(self.attributes.get("arg_attrs"))):
                if at < len(region.arguments):
                    region.arguments[at].attributes.update(given)
        return self._region

    def mentions(self) -> set[str]:
        found = _MENTION.finditer(self.section.contents, *self.body or (0, 0))
        return {each[1].strip('"') for each in found if each[1]}


def _dictionaries(value: Any) -> list[dict[str, Any]]:
    return [each if type(each) is dict else {} for each in value] if type(value) is list else []


class Section(Parser):
    """The text between two lines of `// -----`."""

    def __init__(self, text: Text, start: int, end: int) -> None:
        super().__init__(text, start, end)
        self.functions: dict[str, Function] = {}
        self.variables: list[Operation] = []
        self.resources: dict[str, tuple[int, int]] = {}
        self._locations: dict[str, tuple[int, int]] = {}
        self._names: dict[str, str] = {}
        while not self.is_done:
            self._item()

    def _item(self) -> None:
        start = self.at
        if self.takes("{-#"):
            self._resources()
        elif found := self.match(_ALIAS):
            self._alias(found[1])
        elif found := self.match(_MODULE):
            self._module(is_generic=found[0].startswith('"'))
        elif found := self.match(_FUNCTION):
            self._function(start, is_private=found[1] == "private")
        elif self.match(_GENERIC_FUNCTION):
            self._generic_function(start)
        elif _VARIABLE.match(self.contents, start, self.end):
            self.variables.append(self.operation())
        elif self.match(_OPERATION):
            self.pass_over()
        else:
            raise self.expected("a module or a function")

    def _resources(self) -> None:
        end = self.contents.find("#-}", self.at, self.end)
        if end < 0:
            raise self.text.error(self.at, "these resources have no end")
        for found in _RESOURCE.finditer(self.contents, self.at, end):
            if found[1]:
                self.resources[found[1].strip('"')] = found.span(2)
        self.move_to(end + len("#-}"))

    def _alias(self, name: str) -> None:
        if name.startswith("!"):
            self.aliases[name] = self.type_text()
        elif location := self.location():
            self._locations[name] = location
        else:
            start = self.at
            self.attribute()
            self.places[name] = start

    def _module(self, *, is_generic: bool) -> None:
        self.match(SYMBOL)
        self.more_attributes()
        if is_generic:
            self._properties()
            self.expect("(")
        self.expect("{")
        while not self.takes("}"):
            self._item()
        if is_generic:
            self._generic_end()
        self.location()

    def _properties(self) -> dict[str, Any]:
        if not self.takes("<"):
            return {}
        properties = self.dictionary()
        self.expect(">")
        return properties

    def _generic_end(self) -> dict[str, Any]:
        self.expect(")")
        attributes = self.dictionary() if self.sees("{") else {}
        self.expect(":")
        self.attribute()
        return attributes

    def _function(self, start: int, *, is_private: bool) -> None:
        name = self.need(SYMBOL, "the function's name")[1].strip('"')
        function = Function(name, self, start, is_private, list(self.items("(", self.argument)))
        if self.takes("->"):
            if self.sees("("):
                function.results = [each.attributes for each in self.items("(", self.argument)]
            else:
                self.type()
        function.attributes = self.more_attributes()
        function.body = self.group() if self.sees("{") and not self.sees("{-#") else None
        self._add(function)

    def _generic_function(self, start: int) -> None:
        attributes = self._properties()
        self.expect("(")
        if not self.sees("{"):
            raise self.expected("'{'")
        body = self.group()
        attributes |= self._generic_end()
        name = attributes.get("sym_name")
        if not isinstance(name, bytes):
            raise self.text.error(start, "this function has no sym_name")
        is_private = attributes.get("sym_visibility") == b"private"
        function = Function(name.decode(errors="replace"), self, start, is_private)
        function.results = _dictionaries(attributes.get("res_attrs"))
        function.attributes = attributes
        function.body = (
            body if self.contents[body[0] : min(body[1], body[0] + 99)].strip() else None
        )
        self._add(function)

    def _add(self, function: Function) -> None:
        self.location()
        if self.functions.setdefault(function.name, function) is not function:
            raise self.text.error(function.start, f"there is a second function {function.name!r}")

    def name_at(self, location: tuple[int, int] | None) -> str:
        """The last name in a location, which is that of the source's last fused operator."""
        parts = list(_LOCATION_PART.finditer(self.contents, *location or (0, 0)))
        for part in reversed(parts):
            if part[1] and not part[2]:
                return part[1].strip('"')
            if part[0] in self._locations:
                if part[0] not in self._names:
                    self._names[part[0]] = ""  # an alias may lead back to itself
                    self._names[part[0]] = self.name_at(self._locations[part[0]])
                if self._names[part[0]]:
                    return self._names[part[0]]
        return ""


def _sections(text: Text) -> Iterator[Section]:
    start = 0
    for divider in _DIVIDER.finditer(text.contents):
        yield Section(text, start, divider.start())
        start = divider.end()
    yield Section(text, start, len(text.contents))


def chosen_function(text: Text, name: str | None) -> Function:
    """By its name or number. Without either, the file must have one that no other calls."""
    sections = list(_sections(text))
    every = [each for section in sections for each in section.functions.values() if each.body]
    if not every:
        raise InputError(f"{text.name}: it has no function with a body")
    found = every
    if name is not None:
        wanted = name.strip().removeprefix("@")
        found = [each for each in every if wanted in (each.title, each.name)]
        found = found or [each for each in every if each.title.lower() == wanted.lower()]
        found = found or [each for at, each in enumerate(every, 1) if str(at) == wanted]
        if not found:
            raise InputError(f"{text.name}: {unknown('function', name, (f.title for f in every))}")
    elif len(every) > 1:
        called = {(id(each.section), other) for each in every for other in each.mentions()}
        found = [each for each in every if (id(each.section), each.name) not in called] or every
        found = [each for each in found if not each.is_private] or found
    if len(found) > 1:
        numbers = {id(each): at for at, each in enumerate(every, 1)}
        lines = [f"  {numbers[id(each)]:3}  {each.title}" for each in found[:_LISTED]]
        lines += [f"  and {len(found) - _LISTED:,} more"] * (len(found) > _LISTED)
        raise InputError(
            f"{text.name}: it has {len(found):,} functions or signatures. Choose one with "
            "--function, by its name or number:\n" + "\n".join(lines)
        )
    return found[0]
