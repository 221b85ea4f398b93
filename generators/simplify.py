"""Smaller relatives of a graph and its inputs. The oracle decides which of them are valid."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tosa_conformance.core import blocks
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Block, Graph, Node, Tensor
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.oracle.interpreter import Interpreter


@dataclass
class Draft:
    """A graph under edit, with the data of its inputs by name."""

    graph: Graph
    inputs: dict[str, Array]

    @property
    def main(self) -> Block:
        return self.graph.main

    def copy(self) -> "Draft":
        return Draft(self.graph.copy(), dict(self.inputs))

    def roots(self) -> dict[str, Array]:
        """Every input and constant."""
        constants = (node for node in self.main.nodes if "values" in node.attributes)
        return self.inputs | {node.outputs[0]: node.attributes["values"] for node in constants}

    def tensors(self) -> dict[str, Array]:
        return {name: data for name, data in self.roots().items() if not self._is_shape(name)}

    def lists(self) -> Iterator[tuple[dict[str, Any], str, list[int]]]:
        """Each list of integers that steers an operator, with the mapping and key that hold it."""
        for node in self.main.nodes:
            for key, value in node.attributes.items():
                if node.op == "CONST_SHAPE" or isinstance(value, tuple):
                    yield node.attributes, key, [int(each) for each in value]

    def _is_shape(self, name: str) -> bool:
        return self.main.tensors[name].dtype is DType.SHAPE

    def set_root(self, name: str, data: Array) -> None:
        data = np.array(data)
        if blocks.has_scales(data):  # a cut may have brought the elements of two blocks together
            data = blocks.join_blocks(*blocks.split_blocks(data))
        self.main.tensors[name] = Tensor(self.main.tensors[name].dtype, data.shape)
        if producer := self.main.producer(name):
            producer.attributes["values"] = data
        else:
            self.inputs[name] = data

    def settle(self) -> None:
        """Drop what the outputs do not need, and infer every result's shape again."""
        main, needed = self.main, set(self.main.outputs)
        for node in reversed(list(main.nodes)):
            if node.outputs and needed.isdisjoint(node.outputs):
                main.nodes.remove(node)
            else:
                needed.update(node.inputs + node.outputs)
        main.inputs = [name for name in main.inputs if name in needed]
        main.tensors = {name: tensor for name, tensor in main.tensors.items() if name in needed}
        self.inputs = {name: self.inputs[name] for name in main.inputs}
        analysis = Analysis(self.graph)
        values = {name: Value(main.tensors[name], data) for name, data in self.inputs.items()}
        for node in main.nodes:
            op = analysis.bind(node, main, values)
            for name, tensor in zip(
                node.outputs, op.output_types(op.matching_rows[0]), strict=True
            ):
                main.tensors[name] = tensor
                known = "values" in node.attributes or tensor.dtype is DType.SHAPE
                values[name] = Value(tensor, tensor.dtype.narrow(op.compute()) if known else None)

    def size(self) -> tuple[int, ...]:
        """What shrinking lowers, most important first."""
        tensors = [t for t in self.main.tensors.values() if t.dtype is not DType.SHAPE]
        with np.errstate(invalid="ignore"):
            values = [
                self.main.tensors[name].dtype.widen(data).astype(np.float64)
                for name, data in self.tensors().items()
            ]
        return (
            len(self.main.nodes) + len(self.main.outputs) - _constant_count(self.main.nodes),
            sum(math.prod(tensor.shape) for tensor in tensors),
            sum(len(tensor.shape) for tensor in tensors),
            sum(abs(number) for *_, numbers in self.lists() for number in numbers),
            sum(
                np.count_nonzero(~(np.abs(each) <= 64) | (each != np.rint(each))) for each in values
            ),
        )


def _constant_count(nodes: Sequence[Node]) -> int:
    return sum("values" in node.attributes for node in nodes)


def _store(holder: dict[str, Any], key: str, numbers: Sequence[int]) -> None:
    holder[key] = tuple(numbers) if isinstance(holder[key], tuple) else np.array(numbers, np.int64)


def fewer_operators(draft: Draft) -> Iterator[Draft]:
    """Stop at an earlier result, or start from the right value of one."""
    computed = [
        name
        for node in draft.main.nodes
        for name in node.outputs
        if "values" not in node.attributes and draft.main.tensors[name].dtype is not DType.SHAPE
    ]
    for name in computed:
        ending = draft.copy()
        ending.main.outputs = [name]
        yield ending
    for name in (name for name in reversed(computed) if name not in draft.main.outputs):
        probe, starting = draft.graph.copy(), draft.copy()
        probe.main.outputs = [name]
        (starting.inputs[name],) = Interpreter(probe).run(list(draft.inputs.values()))
        starting.main.nodes = [node for node in starting.main.nodes if name not in node.outputs]
        starting.main.inputs.append(name)
        yield starting


def smaller_sizes(draft: Draft) -> Iterator[Draft]:
    """Cut an axis short in every tensor that shares it, or else in one tensor."""
    axes = [
        (name, a, n) for name, data in draft.tensors().items() for a, n in enumerate(data.shape)
    ]
    for name, axis, old in sorted(axes, key=lambda each: -each[2]):
        alike = [(other, at) for other, at, size in axes if size == old]
        choices = alike, [each for each in alike if each[1] == axis], [(name, axis)]
        for new in dict.fromkeys(size for size in (1, old // 2, old - 1) if 0 < size < old):
            for chosen in dict.fromkeys(map(tuple, choices)):
                for kept in slice(new), slice(old - new, None):
                    yield _cropped(draft, chosen, kept)
                following = _cropped(draft, chosen, slice(new))
                for holder, key, numbers in following.lists():
                    if key == "values" and old in numbers:  # such as the shape of a RESHAPE
                        _store(holder, key, [new if n == old else n for n in numbers])
                        yield following.copy()


def _cropped(draft: Draft, axes: Sequence[tuple[str, int]], kept: slice) -> Draft:
    smaller = draft.copy()
    for name, axis in axes:
        smaller.set_root(name, smaller.roots()[name][(slice(None),) * axis + (kept,)])
    return smaller


def lower_rank(draft: Draft) -> Iterator[Draft]:
    """Remove one axis from the tensors of the highest rank, and from all that refers to it."""
    rank = max((data.ndim for data in draft.tensors().values()), default=0)
    constants = {
        name
        for node in draft.main.nodes
        for operand, name in zip(OPERATORS[node.op].input_operands, node.inputs, strict=False)
        if operand.constant
    }
    for axis in range(rank):
        lower = draft.copy()
        for name, data in draft.tensors().items():
            if data.ndim == rank and name not in constants:
                lower.set_root(name, data.take(0, axis))
        for holder, key, numbers in lower.lists():
            if key == "values" and len(numbers) in (rank, 2 * rank):
                each = len(numbers) // rank
                _store(holder, key, numbers[: axis * each] + numbers[(axis + 1) * each :])
        for node in lower.main.nodes:
            _renumber_axes(node, removed=axis)
        yield lower


def _renumber_axes(node: Node, removed: int) -> None:
    def renumbered(axis: int) -> int:
        return axis - 1 if axis > removed else axis

    for attribute in OPERATORS[node.op].attributes:
        value = node.attributes.get(attribute.name, 0)
        if attribute.role is Role.AXIS:
            node.attributes[attribute.name] = renumbered(value)
        elif attribute.role is Role.PERMUTATION:
            node.attributes[attribute.name] = tuple(renumbered(n) for n in value if n != removed)


def smaller_arguments(draft: Draft) -> Iterator[Draft]:
    """Move one number of a window, a padding or a list of multiples toward 0."""
    for which, (_, _, numbers) in enumerate(draft.lists()):
        for at, old in enumerate(numbers):
            for new in dict.fromkeys(n for n in (0, 1, old // 2, old - 1) if abs(n) < abs(old)):
                smaller = draft.copy()
                holder, key, _ = list(smaller.lists())[which]
                _store(holder, key, [*numbers[:at], new, *numbers[at + 1 :]])
                yield smaller


def plainer_values(draft: Draft) -> Iterator[Draft]:
    """Count 1, 2, 3 through a whole tensor, or through a part of it."""
    for name, data in draft.tensors().items():
        dtype, count = draft.main.tensors[name].dtype, data.size
        ramp = np.arange(count) % min(64, int(dtype.maximum)) + 1
        wide = dtype.widen(data)
        for length in dict.fromkeys(max(1, count >> halvings) for halvings in range(5)):
            for start in range(0, count, length):
                values = wide.flatten()
                values[start : start + length] = ramp[start : start + length]
                plainer = draft.copy()
                plainer.set_root(name, dtype.narrow(values.reshape(data.shape)))
                yield plainer


SIMPLIFICATIONS = (fewer_operators, smaller_sizes, smaller_arguments, lower_rank, plainer_values)
