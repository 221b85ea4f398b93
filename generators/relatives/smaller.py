"""Smaller and plainer forms of a graph and its inputs."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import Node
from tosa_conformance.generators.relatives.candidate import Candidate, Pass, settled
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.roles import Role

_SMALL = 1 << 14  # elements


@np.errstate(invalid="ignore")
def _size(candidate: Candidate) -> tuple[int, ...]:
    """What shrinking lowers, most important first."""
    declared = candidate.main.tensors
    tensors = [each for each in declared.values() if each.dtype is not DType.SHAPE]
    values = (
        declared[name].dtype.widen(data).astype(np.float64)
        for name, data in candidate.tensors().items()
    )
    return (
        sum(math.prod(tensor.shape) for tensor in tensors),
        sum(len(tensor.shape) for tensor in tensors),
        sum(abs(number) for *_, numbers in candidate.lists() for number in numbers),
        sum(np.count_nonzero(~(np.abs(each) <= 64) | (each != np.rint(each))) for each in values),
    )


def _if_smaller(edits: Pass) -> Pass:
    @wraps(edits)
    def smaller(candidate: Candidate) -> Iterator[Candidate]:
        size = _size(candidate)
        return (each for each in settled(edits, candidate) if _size(each) < size)

    return smaller


def resized(candidate: Candidate, sizes: Callable[[int], Iterable[int]]) -> Iterator[Candidate]:
    """Give an axis a new size in every tensor that shares it, or else in one tensor.

    A shorter axis keeps its start or its end, and a longer one repeats its elements.
    """
    tensors = candidate.tensors().items()
    axes = [(name, axis, size) for name, data in tensors for axis, size in enumerate(data.shape)]
    for name, axis, old in sorted(axes, key=lambda each: -each[2]):
        alike = [(other, at) for other, at, size in axes if size == old]
        choices = alike, [each for each in alike if each[1] == axis], [(name, axis)]
        for new in dict.fromkeys(size for size in sizes(old) if 0 < size != old):
            for chosen in dict.fromkeys(map(tuple, choices)):
                if _grows_too_much(candidate, chosen, new / old):
                    continue
                for start in dict.fromkeys([0, max(0, old - new)]):
                    yield _with_indices(candidate, chosen, range(start, start + new))
                following = _with_indices(candidate, chosen, range(new))
                for which, (_, key, numbers) in enumerate(following.lists()):
                    if key == "values" and old in numbers:  # such as the shape of a RESHAPE
                        following.set_list(which, [new if n == old else n for n in numbers])
                        yield following.copy()


def _grows_too_much(candidate: Candidate, axes: Sequence[tuple[str, int]], ratio: float) -> bool:
    """Several axes of one tensor multiply its growth."""
    counts = Counter(name for name, _ in axes)
    sizes = ((math.prod(candidate.main.tensors[name].shape), counts[name]) for name in counts)
    return any(size * ratio**count > max(2 * size, _SMALL) for size, count in sizes)


def _with_indices(candidate: Candidate, axes: Sequence[tuple[str, int]], kept: range) -> Candidate:
    edited, indices = candidate.copy(), np.arange(kept.start, kept.stop)
    for name, axis in axes:
        edited.set_root(name, edited.roots()[name].take(indices, axis, mode="wrap"))
    return edited


@_if_smaller
def halved_sizes(candidate: Candidate) -> Iterator[Candidate]:
    return resized(candidate, lambda old: (1, old // 2))


@_if_smaller
def shorter_sizes(candidate: Candidate) -> Iterator[Candidate]:
    return resized(candidate, lambda old: [old - 1])


@_if_smaller
def lower_rank(candidate: Candidate) -> Iterator[Candidate]:
    """Remove one axis from the tensors of the highest rank, and from all that refers to it."""
    tensors = candidate.data_tensors()
    rank = max((data.ndim for data in tensors.values()), default=0)
    for axis in range(rank):
        lower = candidate.copy()
        for name, data in tensors.items():
            if data.ndim == rank:
                lower.set_root(name, data.take(0, axis))
        for which, (_, key, numbers) in enumerate(candidate.lists()):
            if key == "values" and len(numbers) in (rank, 2 * rank):
                each = len(numbers) // rank
                lower.set_list(which, numbers[: axis * each] + numbers[(axis + 1) * each :])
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


@_if_smaller
def smaller_arguments(candidate: Candidate) -> Iterator[Candidate]:
    """Move one number of a window, a padding or a list of multiples toward 0."""
    for which, (_, _, numbers) in enumerate(candidate.lists()):
        for at, old in enumerate(numbers):
            for new in dict.fromkeys(n for n in (0, 1, old // 2, old - 1) if abs(n) < abs(old)):
                smaller = candidate.copy()
                smaller.set_list(which, [*numbers[:at], new, *numbers[at + 1 :]])
                yield smaller


@_if_smaller
def plainer_values(candidate: Candidate) -> Iterator[Candidate]:
    """Count 1, 2, 3 through a whole tensor, or through a part of it."""
    for name, data in candidate.tensors().items():
        dtype, count = candidate.main.tensors[name].dtype, data.size
        ramp = np.arange(count) % min(64, int(dtype.maximum)) + 1
        wide = dtype.widen(data)
        for length in dict.fromkeys(max(1, count >> halvings) for halvings in range(5)):
            for start in range(0, count, length):
                values = wide.flatten()
                values[start : start + length] = ramp[start : start + length]
                plainer = candidate.copy()
                plainer.set_root(name, dtype.narrow(values.reshape(data.shape)))
                yield plainer


SIMPLIFICATIONS = (halved_sizes, shorter_sizes, smaller_arguments, lower_rank, plainer_values)
