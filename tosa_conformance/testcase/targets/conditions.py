"""A target's conditions: small formulas over an operator's arguments and sizes.

They are spelled as in Python and parsed by `ast`, but only this module evaluates them.
"""

import ast
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, reduce
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Attribute, Kind, Operand, Value
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.base.operator import Argument
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import same_cropping, same_padding
from tosa_conformance.testcase.features import Features
from tosa_conformance.testcase.sketch import argument_of, reader_of

NEXT = "next."  # before an argument of the operator that alone reads the result
_STATED_KINDS = (Kind.BOOL, Kind.INT, Kind.INTS, Kind.ENUM, Kind.DTYPE, Kind.ELEMENT)
_ANY_RANK = 6
_ARITHMETIC: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
}
_COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Eq: lambda a, b: np.all(a == b),
    ast.NotEq: lambda a, b: not np.all(a == b),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda a, choices: any(np.all(a == each) for each in choices),
    ast.NotIn: lambda a, choices: not any(np.all(a == each) for each in choices),
}
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "abs": np.abs,
    "len": lambda values: float(len(values)),
    "log2": np.log2,
    "max": np.max,
    "min": np.min,
    "prod": np.prod,
    "sorted": np.sort,
    "sum": np.sum,
}
_ERRORS = (TypeError, ValueError, IndexError, OverflowError)


def arguments_of(record: type[Operator]) -> dict[str, Argument]:
    """Those whose values a target may speak of."""
    attributes = (each for each in record.attributes if each.kind in _STATED_KINDS)
    arguments: list[Argument] = [*record.input_operands, *attributes]
    return {each.name: each for each in arguments}


def size_names(record: type[Operator]) -> list[str]:
    operands = record.input_operands + record.output_operands
    return list({name: 0 for each in operands for name in each.sizes or () if not name.isdigit()})


@cache
def _parsed(condition: str) -> ast.expr:
    return ast.parse(" ".join(condition.lower().split()), mode="eval").body


def names_in(condition: str) -> list[str]:
    nodes = list(ast.walk(_parsed(condition)))
    named = (ast.unparse(each) for each in nodes if isinstance(each, ast.Attribute | ast.Name))
    return list(dict.fromkeys(named))


class _Formulas:
    """Numbers are floats, so that none can overflow or grow without end."""

    def named(self, name: str) -> Any:
        raise NotImplementedError

    def shape(self, name: str) -> Sequence[int]:
        raise NotImplementedError

    def channel_sums(self, values: Array) -> Any:
        raise NotImplementedError

    def join(self, how: Callable[[Iterator[bool]], bool], parts: Iterator[bool]) -> bool:
        return how(parts)

    def is_true(self, node: ast.expr) -> bool:
        return bool(np.all(self.value(node)))

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() as text):
                return text
            case ast.Constant(int() | float() as number):
                return np.float64(number)
            case ast.Name("true" | "false" as word):
                return word == "true"
            case ast.Name() | ast.Attribute(ast.Name("next")):
                return self.named(ast.unparse(node))
            case ast.List(items) | ast.Tuple(items):
                return np.array([self.value(each) for each in items])
            case ast.Subscript(values, index):
                return self.value(values)[self._index(index)]
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return _ARITHMETIC[type(sign)](self.value(left), self.value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return not self.is_true(operand)
            case ast.UnaryOp(sign, operand) if type(sign) in _ARITHMETIC:
                return _ARITHMETIC[type(sign)](self.value(operand))
            case ast.BoolOp(word, parts):
                return self.join(all if type(word) is ast.And else any, map(self.is_true, parts))
            case ast.Compare(left, signs, others) if set(map(type, signs)) <= set(_COMPARISONS):
                sides = list(map(self.value, [left, *others]))
                pairs = zip(signs, sides, sides[1:], strict=False)
                return all(np.all(_COMPARISONS[type(sign)](a, b)) for sign, a, b in pairs)
            case ast.Call(ast.Name(name), [argument], []):
                return self._called(name, argument)
        raise InputError(f"{ast.unparse(node)!r} is not something that a condition can say")

    def _called(self, name: str, argument: ast.expr) -> Any:
        if name == "shape":
            return np.array(self.shape(ast.unparse(argument)), np.float64)
        functions = _FUNCTIONS | {"channel_sums": self.channel_sums}
        if name not in functions:
            raise InputError(unknown("function", name, [*functions, "shape"]))
        return functions[name](self.value(argument))

    def _index(self, node: ast.expr) -> int | slice:
        if not isinstance(node, ast.Slice):
            return int(self.value(node))
        ends = node.lower, node.upper, node.step
        return slice(*(each and self._index(each) for each in ends))


class Measured(_Formulas):
    """The names of one use of an operator. `changed` takes the place of some."""

    def __init__(self, use: Features, changed: Mapping[str, Any] | None = None) -> None:
        self.use, self.changed = use, changed or {}

    @np.errstate(all="ignore")
    def meets(self, condition: str) -> bool:
        return self.is_true(_parsed(condition))

    @np.errstate(all="ignore")
    def values_in(self, condition: str) -> Iterator[Any]:
        """Of each part of a condition that is one number or word."""
        for node in ast.walk(_parsed(condition)):
            with suppress(InputError, LookupError, *_ERRORS):  # such as a function's name
                if isinstance(node, ast.expr) and np.size(value := self.value(node)) == 1:
                    yield np.ravel(value).item()

    def named(self, name: str) -> Any:
        if name in self.changed:
            return self.changed[name]
        if name.startswith(NEXT):
            return Measured(reader_of(self.use)).named(name.removeprefix(NEXT))
        if name in ("same", "valid"):
            return np.array(self._same_padding(), np.float64) * (name == "same")
        if name not in arguments_of(type(self.use.op)):
            return np.float64(dict(self.use.named_sizes)[name.upper()])
        value = argument_of(self.use.op, name)
        if isinstance(value, str | DType):
            return str(value).lower()
        return np.array(value.values if isinstance(value, Value) else value, np.float64)

    def shape(self, name: str) -> Sequence[int]:
        value: Value = getattr(self.use.op, name)
        return value.shape

    def channel_sums(self, values: Array) -> Any:
        assert isinstance(self.use.op, DotProduct)
        return np.sum(values, self.use.op.summed_axes)

    def _same_padding(self) -> list[int]:
        use = self.use
        if Role.OUTPUT_PADDING in use.op.roles:
            return [*reduce(operator.add, map(same_cropping, use.kernel, use.stride))]
        spans = use.dilated_kernel if use.dilation else use.kernel
        sizes = use.op.inputs[0].shape[1:-1]
        return [*reduce(operator.add, map(same_padding, sizes, spans, use.stride))]


class _Imagined(_Formulas):
    """A value of the right form for each name, with which a mistake shows before any run."""

    def __init__(self, record: type[Operator], readers: Sequence[type[Operator]]) -> None:
        self.record = record
        self.arguments = arguments_of(record) | {
            NEXT + name: argument
            for each in readers
            for name, argument in arguments_of(each).items()
        }
        self.values = dict.fromkeys(map(str.lower, size_names(record)), np.float64(1))
        self.values |= {name: self._form_of(each) for name, each in self.arguments.items()}
        for role in {Role.PADDING, Role.OUTPUT_PADDING} & record.roles.keys():
            self.values |= dict.fromkeys(("same", "valid"), self.values[record.roles[role].name])

    @staticmethod
    def _form_of(argument: Argument) -> Any:
        if isinstance(argument, Attribute):
            length = argument.length or _ANY_RANK if argument.kind is Kind.INTS else ()
            return "" if argument.kind in (Kind.ENUM, Kind.DTYPE) else np.ones(length)
        if argument.is_shape:
            return np.ones(int(argument.shape or 0) if str(argument.shape).isdigit() else 12)
        return np.ones([1] * (len(argument.sizes or ()) or _ANY_RANK))

    def named(self, name: str) -> Any:
        if name.startswith(NEXT) and not any(each.startswith(NEXT) for each in self.values):
            raise InputError(f"{name} needs `followed_by` in the same table")
        if name not in self.values:
            raise InputError(unknown(f"name of {self.record.name}", name, self.values))
        return self.values[name]

    def shape(self, name: str) -> Sequence[int]:
        operands = {o.name: o for o in self.record.input_operands + self.record.output_operands}
        if name not in operands or operands[name].is_list:
            raise InputError(unknown(f"tensor of {self.record.name}", name, operands))
        return [1] * (len(operands[name].sizes or ()) or _ANY_RANK)

    def channel_sums(self, values: Array) -> Any:
        if not isinstance(self.record.roles.get(Role.BIAS), Operand):
            raise InputError("channel_sums is for the weights of a convolution")
        return np.sum(values, 0)

    def join(self, how: Callable[[Iterator[bool]], bool], parts: Iterator[bool]) -> bool:
        return how(iter(list(parts)))

    def value(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            kinds = (each for each in self.arguments.values() if isinstance(each, Attribute))
            words = [w.lower() for a in kinds if a.enumeration for w in a.enumeration.values]
            if node.value not in (*words, *(dtype.label for dtype in DType)):
                raise InputError(unknown("word", node.value, words))
        return super().value(node)


@np.errstate(all="ignore")
def check_condition(
    condition: str, record: type[Operator], readers: Sequence[type[Operator]]
) -> None:
    """A condition that could never be measured would drop every case without a word."""
    try:
        verdict = _Imagined(record, readers).value(_parsed(condition))
    except SyntaxError as error:
        hint = "; equality is ==" if " = " in condition else ""
        raise InputError(f"{condition!r} is no formula: {error.msg}{hint}") from None
    except _ERRORS:
        raise InputError(f"in {condition!r}, a value has the wrong form or length") from None
    if isinstance(_parsed(condition), ast.BinOp | ast.Call) or isinstance(verdict, str):
        raise InputError(f"{condition!r} is a value, and needs a comparison")
