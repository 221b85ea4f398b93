"""MLIR's operations as a tree, in the generic form and in every custom form of TOSA's.

The custom forms of other dialects are not known. Such an operation is passed over, and only its
operands and results are noted.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from tosa_conformance.formats.mlir.scanner import NAME, STRING, Scanner, Text
from tosa_conformance.formats.mlir.types import Type, type_from

RETURNS = ("return", "func.return", "util.return", "tosa.yield")
CONSTANTS = ("arith.constant", "flow.tensor.constant")
RUN_TIME_CONSTANTS = ("util.unfoldable_constant", "flow.tensor.dynamic_constant")

VALUE = re.compile(rf"%{NAME}(?:#\d++)?")
SYMBOL = re.compile(rf"@({NAME}|{STRING})")
_RESULT = re.compile(rf"(%{NAME})(?::(\d{{1,4}}))?")
_TYPE_NAME = re.compile(r"[!a-zA-Z_][\w$.]*+")
_ALIAS = re.compile(r"#[\w$.]++")
_NUMBER = re.compile(r"[-+]?(?:0x[0-9a-fA-F]++|\d++(?:\.\d*+)?(?:[eE][-+]?\d++)?)")
_LABEL = re.compile(rf"\^{NAME}")
_KEYWORD = re.compile(r"(?!loc\b)([a-z_][a-z_0-9]*+)\s*+(?=[(<])")
_LOCATION = re.compile(r"loc\s*+(?=\()")
_ATTRIBUTES = re.compile(r"attributes\b")
_UP_TO_BRACKET = re.compile(rf'(?:[^(\[{{}}"/\n]++|{STRING}|//[^\n]*+|/)*+')
_NOTED = re.compile(
    rf"{STRING}|//[^\n]*+|{VALUE.pattern}|{SYMBOL.pattern}|\bdense(?:_resource)?<|(?<![!#])\btosa\.|\bloc(?=\()"
)
_NEXT_OPERATION = re.compile(
    rf'(?:%{NAME}(?::\d++)?\s*+,?\s*+)++=|[}}^"]|[#!]{NAME}\s*+=|(?:\w++\.\w|(?:return|call|module|func)\b)'
)


class Number(NamedTuple):
    text: str
    type: str


class Dense(NamedTuple):
    """A constant, by where its elements stand, or the name of its resource."""

    start: int
    end: int
    type: Type
    is_resource: bool


class Argument(NamedTuple):
    name: str
    type: Type
    attributes: dict[str, Any]
    location: tuple[int, int] | None


@dataclass(slots=True)
class Region:
    arguments: list[Argument]
    operations: list["Operation"]


@dataclass(slots=True)
class Operation:
    name: str
    start: int
    results: list[str]
    operands: list[str] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)
    operand_types: list[Type] = field(default_factory=list)
    result_types: list[Type] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    location: tuple[int, int] | None = None
    hides_tosa: bool = False  # in a region of another dialect, such as a loop


class Parser(Scanner):
    """`aliases` has the text of each `!type`, and `places` where each `#attribute` stands."""

    def __init__(self, text: Text, start: int, end: int) -> None:
        super().__init__(text, start, end)
        self.aliases: dict[str, str] = {}
        self.places: dict[str, int] = {}
        self._attributes: dict[str, Any] = {}
        self._type_from = cache(lambda spelled: type_from(spelled, self.aliases))

    # Types and attributes

    def type_text(self) -> str:
        name = self.need(_TYPE_NAME, "a type")[0]
        if not self.sees("<"):
            return name
        return f"{name}<{self.contents[slice(*self.group())]}>"

    def type(self) -> Type:
        return self._type_from(self.type_text())

    def types(self) -> list[Type]:
        return list(self.items("(", self.type)) if self.sees("(") else [self.type()]

    def attribute(self) -> Any:
        """A name, a type or an enumerator is a str, a string is bytes, and others may be None."""
        if self.sees('"'):
            return self.string()
        if self.sees("["):
            return list(self.items("[", self.attribute))
        if self.sees("{"):
            return self.dictionary()
        if self.sees("("):
            return self._function_type()
        if found := self.match(_NUMBER):
            return Number(found[0], self.type_text() if self.takes(":") else "")
        if found := self.match(SYMBOL):
            while self.takes("::"):
                self.need(SYMBOL, "a symbol")
            return found[1].strip('"').encode()
        return self._named_attribute()

    def _named_attribute(self) -> Any:
        name = (self.match(_ALIAS) or self.need(_TYPE_NAME, "an attribute"))[0]
        if name == "loc" and self.sees("("):
            self.group()
            return None
        if not self.sees("<"):
            return self._aliased(name) if name in self.places else name
        start, end = self.group()
        if name in ("dense", "dense_resource"):
            return self._dense(start, end, is_resource=name != "dense")
        if self.takes(":"):
            self.type()
        inside = self.contents[start : min(end, start + 4096)]
        if name == "array":
            return [Number(each, "") for each in inside.partition(":")[2].replace(",", " ").split()]
        return inside.split()[-1] if name.startswith("#tosa") and inside.strip() else None

    def _aliased(self, name: str) -> Any:
        """Each alias is read once, however often it is used."""
        if name not in self._attributes:
            back, self.at = self.at, self.places[name]
            self._attributes[name], self.at = self.attribute(), back
        return self._attributes[name]

    def _dense(self, start: int, end: int, *, is_resource: bool) -> Dense:
        after = self.at
        self.move_to(start)
        if self.sees("tensor<"):  # the form for elements that MLIR has not built in
            kind = self.type()
            self.expect(":")
            start, self.at = self.at, after
        else:
            start, self.at = self.at, after
            self.expect(":")
            kind = self.type()
        return Dense(start, end, kind, is_resource)

    def dictionary(self) -> dict[str, Any]:
        def entry() -> tuple[str, Any]:
            return self.word_or_string(), self.attribute() if self.takes("=") else "true"

        return dict(self.items("{", entry))

    def _function_type(self) -> tuple[list[Type], list[Type]]:
        inputs = self.types()
        self.expect("->")
        return inputs, self.types()

    def location(self) -> tuple[int, int] | None:
        return self.group() if self.match(_LOCATION) else None

    def argument(self) -> Argument:
        """A function without a body may give only the type."""
        name = self.match(VALUE)
        if name:
            self.expect(":")
        kind, attributes = self.type(), self.dictionary() if self.sees("{") else {}
        return Argument(name[0] if name else "", kind, attributes, self.location())

    def more_attributes(self) -> dict[str, Any]:
        return self.dictionary() if self.match(_ATTRIBUTES) else {}

    # Operations

    def region(self, arguments: list[Argument] | None = None) -> Region:
        self.expect("{")
        if self.match(_LABEL):
            arguments = list(self.items("(", self.argument)) if self.sees("(") else []
            self.expect(":")
        operations = []
        while not self.takes("}"):
            if self.sees("^"):
                raise self.text.error(self.at, "a TOSA graph has no second block, and no jumps")
            operations.append(self.operation())
        return Region(arguments or [], operations)

    def operation(self) -> Operation:
        start, results = self.at, self._results()
        is_generic = self.sees('"')
        op = Operation(self.word_or_string(), start, results)
        if not op.name.startswith("tosa.") and op.name not in RETURNS:
            return self._of_another_dialect(op)
        if is_generic:
            self._generic(op)
        elif op.name in RETURNS:
            self._returned(op)
        elif op.name in ("tosa.cond_if", "tosa.while_loop"):
            self._control_flow(op)
        else:
            self._custom(op)
        op.location = self.location()
        return op

    def _results(self) -> list[str]:
        """A result that has no number is the first."""
        names: list[str] = []
        while found := self.match(_RESULT):
            names += (f"{found[1]}#{at}" if at else found[1] for at in range(int(found[2] or 1)))
            if not self.takes(","):
                self.expect("=")
                break
        return names

    def _value(self) -> str:
        return self.need(VALUE, "a value, such as %0")[0].removesuffix("#0")

    def _generic(self, op: Operation) -> None:
        op.operands = list(self.items("(", self._value))
        if self.takes("<"):
            op.attributes = self.dictionary()
            self.expect(">")
        if self.sees("("):
            op.regions = list(self.items("(", self.region))
        if self.sees("{"):
            op.attributes |= self.dictionary()
        self.expect(":")
        op.operand_types, op.result_types = self._function_type()

    def _returned(self, op: Operation) -> None:
        while self.sees("%"):
            op.operands.append(self._value())
            self.takes(",")
        while op.operands and self.takes("," if op.operand_types else ":"):
            op.operand_types.append(self.type())

    def _custom(self, op: Operation) -> None:
        """Attributes stand in braces, or as `axis(1)` and `mode<BILINEAR>`."""
        while not self.takes(":"):
            if self.sees("%"):
                op.operands.append(self._value())
            elif self.sees("@"):
                op.attributes["name"] = self.attribute()
            elif self.sees("{"):
                op.attributes |= self.dictionary()
            elif self.takes("<"):
                op.attributes |= self.dictionary()
                self.expect(">")
            elif self.takes("="):
                op.attributes["initial_value"] = self.attribute()
                return
            elif found := self.match(_KEYWORD):
                closer = ")" if self.takes("(") else ">" * self.takes("<")
                op.attributes[found[1]] = self.attribute()
                self.expect(closer)
            elif not self.takes(","):
                raise self.expected("an operand, an attribute or ':'")
        types = self.types()
        if self.takes("->"):
            op.operand_types, op.result_types = types, self.types()
        else:  # one type for all
            op.operand_types = types * len(op.operands)
            op.result_types = types * (len(op.results) or not op.operands)

    def _control_flow(self, op: Operation) -> None:
        def passed() -> tuple[str, str]:
            inner = self._value()
            self.expect("=")
            return inner, self._value()

        op.operands = [self._value()] if self.sees("%") else []
        pairs = list(self.items("(", passed)) if self.sees("(") else []
        op.operands += (outer for _, outer in pairs)
        if self.takes(":"):
            op.operand_types = self.types()
            op.operand_types += self.types() if self.sees("(") else []
        op.result_types = self.types() if self.takes("->") else []
        types = op.operand_types[len(op.operand_types) - len(pairs) :]
        named = zip(pairs, types, strict=False)
        arguments = [Argument(inner, kind, {}, None) for (inner, _), kind in named]
        op.regions = [self.region(arguments)]
        if self.takes("else") or self.takes("do"):
            op.regions.append(self.region(arguments))
        op.attributes = self.dictionary() if self.sees("{") else self.more_attributes()

    def _of_another_dialect(self, op: Operation) -> Operation:
        start = self.at
        if op.name in CONSTANTS + RUN_TIME_CONSTANTS and self.sees("dense", "#"):
            op.attributes["value"] = self.attribute()
            if not self.sees("->"):
                op.location = self.location()
                return op
        end = self.pass_over()
        for found in _NOTED.finditer(self.contents, start, end):
            if found[0].startswith("%"):
                op.operands.append(found[0].removesuffix("#0"))
            elif found[0].startswith("@"):
                op.attributes.setdefault("callee", found[1].strip('"'))
            elif found[0].startswith(("tosa.", '"tosa.')):
                op.hides_tosa = True
            elif found[0] == "loc":
                self.at = found.start()
                op.location = self.location()
            elif found[0].startswith("dense") and "value" not in op.attributes:
                self.at = found.start()
                op.attributes["value"] = self.attribute()
        self.move_to(end)
        return op

    def pass_over(self) -> int:
        """The rest of an operation: up to a line that looks like the next, or its region's end."""
        line_break = self.contents.rfind("\n", max(0, self.at - 200), self.at)
        is_at_line_start = line_break >= 0 and not self.contents[line_break : self.at].strip()
        while not (self.is_done or self.sees("}")):
            if is_at_line_start and _NEXT_OPERATION.match(self.contents, self.at, self.end):
                break
            if self.sees("(", "[", "{"):
                after = self.group()[1] + 1
            else:
                after = self.need(_UP_TO_BRACKET, "an operation").end()
                if after == self.at and self.sees('"'):
                    raise self.text.error(self.at, "this string has no end")
            is_at_line_start = "\n" in self.contents[after : self.at]
        return self.at
