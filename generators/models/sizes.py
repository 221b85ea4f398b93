"""Sizes for the inputs of a model that leaves some open."""

import math
from collections.abc import Iterator, Mapping
from itertools import chain

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import DYNAMIC, UNRANKED, Graph

_TEMPLATES = 24
_SIZES = (*range(2, 17), 32, 64, 224)


def input_shapes(graph: Graph, given: Mapping[str, Array]) -> Iterator[dict[str, Shape]]:
    """The shapes to try, in turn, until the graph is valid.

    An open size is that of a given input which leaves the same axis open, or else 1. After that
    come the sizes of the graph's other tensors, and then small numbers.
    """
    tensors = graph.main.tensors
    declared = {name: tensors[name].shape for name in graph.main.inputs if name not in given}
    fixed: dict[int, int] = {}
    for name, array in given.items():
        fixed |= {a: n for a, n in enumerate(array.shape) if tensors[name].shape[a] == DYNAMIC}

    def filled(shape: Shape, template: Shape, usual: int) -> Shape:
        if shape == UNRANKED:
            shape = (DYNAMIC,) * len(template)
        alike = dict(enumerate(template)) if len(template) == len(shape) else {}
        sizes = {axis: size for axis, size in alike.items() if size != DYNAMIC} | fixed
        return tuple(sizes.get(axis, usual) if n == DYNAMIC else n for axis, n in enumerate(shape))

    seen: list[dict[str, Shape]] = []
    for template, usual in _guesses(graph):
        shapes = {name: filled(shape, template, usual) for name, shape in declared.items()}
        if beyond := next((name for name in shapes if not _is_in_limits(shapes[name])), None):
            if not seen:
                limit = f"from 1 to {limits.MAX_ELEMENTS:,} elements"
                raise InputError(f"the input {beyond!r}, a {tensors[beyond]}, must have {limit}")
        elif shapes not in seen:
            seen.append(shapes)
            yield shapes | {name: array.shape for name, array in given.items()}


def _is_in_limits(shape: Shape) -> bool:
    return min(shape, default=1) >= 1 and math.prod(shape) <= limits.MAX_ELEMENTS


def _guesses(graph: Graph) -> Iterator[tuple[Shape, int]]:
    """A shape to take sizes from, and the size of any axis that it leaves open."""
    yield (DYNAMIC,), 1
    main = graph.main
    tensors = chain(main.output_types, main.tensors.values())
    shapes = (t.shape for t in tensors if t.dtype is not DType.SHAPE and t.shape != UNRANKED)
    lists = (
        data for name, data in main.constants().items() if main.tensors[name].dtype is DType.SHAPE
    )
    listed = (tuple(data.tolist()) for data in lists if data.ndim == 1)
    templates = list(dict.fromkeys(chain(shapes, listed)))[:_TEMPLATES]
    yield from ((template, 1) for template in templates)
    yield from (((DYNAMIC,) * rank, 1) for rank in range(2, 6))
    for size in _SIZES:
        yield (DYNAMIC,), size
        yield from (((1, *[DYNAMIC] * (rank - 1)), size) for rank in range(2, 6))
        yield from ((template, size) for template in templates[:1])
