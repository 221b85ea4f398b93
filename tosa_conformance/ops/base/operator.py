"""The base of every operator: a class is its page of the specification, an instance one use."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Protocol, Self, TypeAlias

import numpy as np

from tosa_conformance.core.accuracy import EXACT, Tolerance, dot_product
from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import Array, DType, Shape, dtype_named
from tosa_conformance.core.graph import Graph, Tensor
from tosa_conformance.core.intervals import Interval
from tosa_conformance.core.requirements import Level
from tosa_conformance.core.rounding import Rounding
from tosa_conformance.ops.base.arguments import (
    Attribute,
    Kind,
    Operand,
    Rule,
    RuleKind,
    TypeRow,
    Value,
)
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.signature import SIGNATURE_RULES, count_fits, rank_fits, shapes_agree

Argument: TypeAlias = Operand | Attribute

OPERATORS: dict[str, type["Operator"]] = {}

_CHOICES = (Kind.BOOL, Kind.ENUM, Kind.DTYPE)  # the attributes that can bear on the type row
_MATCHING_ROWS: dict[tuple[Any, ...], list[TypeRow]] = {}


def _paired(operands: Sequence[Operand], values: Sequence[Value]) -> list[tuple[Operand, Value]]:
    """The last operand takes all the values that are left."""
    if len(values) > len(operands):
        operands = [*operands, *[operands[-1]] * (len(values) - len(operands))]
    return list(zip(operands, values, strict=False))


class Context(Protocol):
    """What an operator can see beyond its own arguments."""

    graph: Graph
    variables: dict[str, Value]
    data_set: int | None  # of Appendix A, if the inputs are one
    depth: int  # tosa_nesting_depth: how many COND_IF and WHILE_LOOP operators are running
    precision: str  # the version whose precision rules apply
    orders_zeros: bool  # comparisons take -0 to be less than +0, as the draft lets them
    rounding: Rounding | None  # of scaled and averaged integers, if it need not be TOSA's

    @property
    def nesting(self) -> int: ...

    def call(self, block: str, inputs: Sequence[Value]) -> list[Value]: ...


class Operator:
    """Subclasses list arguments in the order of the flatbuffer schema, then types and rules."""

    name: ClassVar[str]
    opcode: ClassVar[int]
    types: ClassVar[tuple[TypeRow, ...]]
    # Rules that no graph can break while staying predictable, each with the reason.
    unbreakable: ClassVar[Mapping[str, str]] = {}
    untestable: ClassVar[str | None] = None  # why no case can check its result
    # Each result element depends on the elements at the same index, after broadcasting.
    elementwise: ClassVar[bool] = False
    broadcasts: ClassVar[bool] = False
    # Sizes that are either 1 or the product of others.
    broadcast_sizes: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    # Whole tensors pass through it untouched, as through control flow and variables.
    hands_on_tensors: ClassVar[bool] = False
    # Result elements are copies of input elements, so an input's error bounds move with them.
    moves_data: ClassVar[bool] = False
    # No result differs from its reference by more than the input element did.
    keeps_error: ClassVar[bool] = False
    # It compares values, and so gives no float.
    compares: ClassVar[bool] = False
    # Its float result jumps where an input passes a whole number.
    jumps: ClassVar[bool] = False
    # The sign of a zero input changes more than the sign of a zero result.
    reads_zero_sign: ClassVar[bool] = False
    # Its floating-point results are judged by `dot_product_rule`.
    sums_products: ClassVar[bool] = False
    # Its integer results are rounded, which a backend with a `Rounding` may do otherwise.
    rounds_integers: ClassVar[bool] = False
    # One of its ERROR_IFs reads the depth of nesting, which is known only at run time.
    checks_depth: ClassVar[bool] = False

    input_operands: ClassVar[tuple[Operand, ...]] = ()
    output_operands: ClassVar[tuple[Operand, ...]] = ()
    attributes: ClassVar[tuple[Attribute, ...]] = ()
    data_operands: ClassVar[tuple[Operand, ...]] = ()
    roles: ClassVar[Mapping[Role, Argument]] = {}  # the first argument with each role
    rules: ClassVar[tuple[Rule, ...]]
    _unset_flags: ClassVar[Mapping[str, bool]] = {}  # the draft's, which a graph may lack
    _choices: ClassVar[Sequence[str]] = ()
    _whole: Self | None = None

    def __init_subclass__(cls, name: str = "", opcode: int = 0) -> None:
        members: dict[str, Any] = {}
        for base in reversed(cls.__mro__):
            members.update(vars(base))
        arguments = [
            replace(member, name=key)
            for key, member in members.items()
            if isinstance(member, Operand | Attribute)
        ]
        operands = [argument for argument in arguments if isinstance(argument, Operand)]
        cls.input_operands = tuple(operand for operand in operands if not operand.is_output)
        cls.output_operands = tuple(operand for operand in operands if operand.is_output)
        cls.attributes = tuple(each for each in arguments if isinstance(each, Attribute))
        cls.data_operands = tuple(operand for operand in cls.input_operands if operand.is_data)
        cls.roles = {each.role: each for each in reversed(arguments) if each.role}
        cls.rules = tuple(member for member in members.values() if isinstance(member, Rule))
        cls._unset_flags = {each.name: False for each in cls.attributes if each.since != "1.0"}
        cls._choices = [each.name for each in cls.attributes if each.kind in _CHOICES]
        if name:
            cls.name, cls.opcode = name, opcode
            OPERATORS[name] = cls

    def __init__(
        self,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        attributes: Mapping[str, Any],
        context: Context,
    ) -> None:
        self.context, self.attribute_values = context, attributes
        vars(self).update(self._unset_flags, **attributes)
        self.bind_inputs(inputs).bind_outputs(outputs)

    def bind_inputs(self, inputs: Sequence[Value]) -> Self:
        """For a use that is being put together. Nothing may have been worked out from them yet."""
        self.inputs = inputs
        return self._bind(self.input_operands, inputs)

    def bind_outputs(self, outputs: Sequence[Value]) -> Self:
        self.outputs = outputs
        return self._bind(self.output_operands, outputs)

    def _bind(self, operands: Sequence[Operand], values: Sequence[Value]) -> Self:
        arguments = vars(self)
        for operand, value in zip(operands, values, strict=False):
            arguments[operand.name] = value
        if operands and operands[-1].is_list:
            arguments[operands[-1].name] = values[len(operands) - 1 :]
        return self

    def with_inputs(self, inputs: Sequence[Value]) -> Self:
        other = type(self)(inputs, self.outputs, self.attribute_values, self.context)
        other._whole = self._whole
        return other

    @property
    def whole(self) -> Self:
        """The use that this one is a piece of, or else itself."""
        return self._whole or self

    @property
    def separable_axes(self) -> Sequence[int]:
        """The axes of the output on which a stretch of it can be computed without the rest."""
        has_blocks = any(value.dtype.is_block_scaled for value in (*self.inputs, *self.outputs))
        return range(self.outputs[0].rank - has_blocks) if self.elementwise else ()

    def piece(self, axis: int, start: int, stop: int) -> Self:
        """The use that gives one stretch of the output. It need not meet the ERROR_IFs."""
        inputs = self.inputs_for(axis, start, stop)
        outputs = [output.cut(axis, start, stop) for output in self.outputs]
        attributes = {**self.attribute_values, **self.attributes_for(axis, start, stop)}
        piece = type(self)(inputs, outputs, attributes, self.context)
        piece._whole = self.whole
        return piece

    def attributes_for(self, axis: int, start: int, stop: int) -> dict[str, Any]:
        """Those that differ in a piece."""
        return {}

    def inputs_for(self, axis: int, start: int, stop: int) -> list[Value]:
        if not self.elementwise:
            return [self.inputs[0].cut(axis, start, stop), *self.inputs[1:]]
        return [
            value.cut(axis, start, stop) if operand.is_data and value.shape[axis] > 1 else value
            for operand, value in zip(self.input_operands, self.inputs, strict=True)
        ]

    def argument(self, role: Role, default: Any = None) -> Any:
        """The value of the argument that has this role, if the operator has one."""
        return getattr(self, self.roles[role].name) if role in self.roles else default

    def output_shapes(self) -> Sequence[Shape]:
        """The shapes that follow from the inputs and attributes."""
        return [self.output_shape()] * len(self.output_operands)

    def output_shape(self) -> Shape:
        return self.inputs[0].shape

    def compute(self) -> Any:
        """The result in exact or float64 arithmetic; a tuple if there are several."""
        raise NotImplementedError

    @cached_property
    def reference(self) -> Any:
        return self.compute()

    def accuracy(self) -> Tolerance:
        """The precision requirement. Asked for floating-point results."""
        return EXACT

    def tolerances(self) -> Sequence[Tolerance]:
        return [self.accuracy() if output.dtype.is_float else EXACT for output in self.outputs]

    @property
    def monotonic(self) -> bool:
        """Between its `turning_points`, each result moves one way as any one input grows."""
        return True

    def turning_points(self, inputs: Sequence[Interval]) -> Sequence[Any]:
        """For an elementwise operator, the input values at which a result may turn back."""
        return (0.0, -0.0) if self.reads_zero_sign else ()

    def reach(self, inputs: Sequence[Interval]) -> Sequence[Interval] | None:
        """The exact results over intervals of inputs, if these do not lie at the ends."""
        return None

    def sources(self, index: Shape) -> Sequence[Array]:
        """The input elements that one result is made of, for each operand, if they are few."""
        if not self.elementwise:
            return ()
        data = (value for operand, value in self.operands() if operand in self.data_operands)
        return [np.broadcast_to(value.data, self.outputs[0].shape)[index] for value in data]

    def fits(self, level: Level) -> bool:
        """The operator's own LEVEL_CHECKs. Ranks, sizes and list lengths are checked for all."""
        return True

    def since(self, row: TypeRow) -> str:
        """The first version in which this use of a row is legal."""
        used = [each.since for each in self.attributes if self._is_set(each)]
        return max([row.since, *used])

    def _is_set(self, attribute: Attribute) -> bool:
        return attribute.since != "1.0" and bool(getattr(self, attribute.name))

    @property
    def is_draft(self) -> bool:
        """Whether the draft's precision rules apply."""
        return self.context.precision != "1.0"

    @property
    def draft_is_looser(self) -> bool:
        """Whether the draft's bound on this use can be wider than that of version 1.0."""
        return self.sums_products and self.inputs[0].dtype is DType.F32

    def compares_zeros(self) -> bool:
        """Whether the result could change if -0 were taken to be less than +0."""
        return False

    @property
    def passes_values_on(self) -> bool:
        """Control flow, variable and shape operators do no arithmetic on their tensors."""
        return self.hands_on_tensors or all(output.dtype is DType.SHAPE for output in self.outputs)

    @property
    def has_run_time_errors(self) -> bool:
        """With EXT-DYNAMIC, even an operand that is otherwise constant arrives at run time."""
        return self.checks_depth or any(operand.constant for operand in self.input_operands)

    def dot_product_rule(
        self, bound: Array, kernel_size: int, acc_t: DType, *, has_bias: bool = True
    ) -> Tolerance:
        return dot_product(
            bound,
            kernel_size=kernel_size,
            acc_t=acc_t,
            out_t=self.outputs[0].dtype,
            data_set=self.context.data_set,
            has_bias=has_bias,
            draft_in_t=self.inputs[0].dtype if self.is_draft else None,
            count=self._whole.outputs[0].size if self._whole else None,
        )

    def extra_need(self) -> str | None:
        """A profile or extension that this use needs beyond its row's."""
        return None

    def fixed_dtype(self, variable: str) -> DType:
        """The type of an operand that no row mentions."""
        return dtype_named(variable)

    def results(self) -> Sequence[Array | Value]:
        return self.reference if isinstance(self.reference, tuple) else (self.reference,)

    def operands(self) -> list[tuple[Operand, Value]]:
        """Each input and output, with its entry in the Arguments table."""
        pairs = _paired(self.input_operands, self.inputs)
        return pairs + _paired(self.output_operands, self.outputs)

    def output_types(self, row: TypeRow) -> list[Tensor]:
        """What a valid graph declares for this operator's outputs."""
        return [
            Tensor(self.dtype_in(row, operand), tuple(shape))
            for operand, shape in zip(self.output_operands, self.output_shapes(), strict=True)
        ]

    def dtype_in(self, row: TypeRow, operand: Operand) -> DType:
        variable = operand.dtype or ""
        dtype = row.types.get(variable) or self.fixed_dtype(variable)
        return dtype.access_t if operand.role is Role.ZERO_POINT else dtype

    def matches(self, row: TypeRow) -> bool:
        """Whether the operands and type attributes are those of a row."""
        return all(
            value.dtype is self.dtype_in(row, operand)
            if operand.dtype
            else value.dtype is not DType.SHAPE
            for operand, value in self.operands()
        ) and all(
            getattr(self, attribute.name) is row.types[attribute.type_variable]
            for attribute in self.attributes
            if attribute.type_variable
        )

    @cached_property
    def matching_rows(self) -> list[TypeRow]:
        version = self.context.graph.version
        key = (
            type(self),
            version,
            *[value.dtype for value in (*self.inputs, *self.outputs)],
            *[getattr(self, name) for name in self._choices],
        )
        if key not in _MATCHING_ROWS:
            _MATCHING_ROWS[key] = [r for r in self.types if r.since <= version and self.matches(r)]
        return _MATCHING_ROWS[key]

    def broken_signature_rule(self) -> str | None:
        """The first of SIGNATURE_RULES that this use breaks."""
        if not (
            count_fits(self.input_operands, self.inputs)
            and count_fits(self.output_operands, self.outputs)
        ):
            return "operand_count"
        if not self.matching_rows:
            return "types"
        return self._broken_shape_rule(self.operands())

    def broken_input_rule(self) -> str | None:
        """The same, before the outputs' shapes are known."""
        if not self.matching_rows:
            return "types"
        return self._broken_shape_rule([pair for pair in self.operands() if not pair[0].is_output])

    def _broken_shape_rule(self, operands: Sequence[tuple[Operand, Value]]) -> str | None:
        if not all(rank_fits(operand, value) for operand, value in operands):
            return "operand_rank"
        if not shapes_agree(operands):
            return "operand_shape"
        if not all(map(self._is_legal, self.attributes)):
            return "attribute"
        return None

    def _is_legal(self, attribute: Attribute) -> bool:
        value = getattr(self, attribute.name)
        if self._is_set(attribute):
            return attribute.since <= self.context.graph.version
        if attribute.enumeration and attribute.applies_to(self.inputs[0].dtype):
            return value in attribute.enumeration.values
        if attribute.kind is Kind.ELEMENT:
            return value is not None
        return attribute.length is None or len(value) == attribute.length

    @classmethod
    def label(cls, rule: str) -> str:
        return f"{cls.name.lower()}.{rule}"

    @classmethod
    def error_rules(cls) -> dict[str, str]:
        """The name and wording of every way in which a use of this operator can be an error."""
        operands = cls.input_operands + cls.output_operands
        names = [name for each in operands for name in each.sizes or [each.shape] if name]
        applies = {
            "operand_count": not all(
                side and side[-1].is_list for side in (cls.input_operands, cls.output_operands)
            ),
            "types": any(each.dtype for each in operands) or bool(cls.types[0].types),
            "operand_rank": any(
                (each.sizes or each.min_rank) and not each.is_shape for each in operands
            ),
            "operand_shape": len(set(names)) < len(names) or any(map(str.isdigit, names)),
            "attribute": any(each.length or each.enumeration for each in cls.attributes),
        }
        signature = {name: text for name, text in SIGNATURE_RULES.items() if applies[name]}
        return signature | {r.name: r.text for r in cls.rules if r.kind is RuleKind.ERROR_IF}
