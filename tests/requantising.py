"""The oracle with other ways to round in RESCALE: two that runtimes have, and three faults."""

import numpy as np

import tosa_conformance as tosa
from tosa_conformance.ops import OPERATORS
from tosa_conformance.oracle.interpreter import Interpreter


def real_result(op):
    return op.centred() * op.for_each_element(op.multiplier) / 2.0 ** op.for_each_element(op.shift)


def twice(op):
    """A rounded product with the mantissa, and then a shift that rounds away from zero."""
    scale = op.for_each_element(op.multiplier) / 2.0 ** op.for_each_element(op.shift)
    step = np.ldexp(1.0, np.minimum(np.frexp(scale)[1], 0))
    first = np.floor(real_result(op) / step + 0.5) * step
    return np.sign(first) * np.floor(np.abs(first) + 0.5)


SCALINGS = {
    "to_even": lambda op: np.rint(np.float32(real_result(op))),
    "twice": twice,
    "truncating": lambda op: np.trunc(real_result(op)),
    "flooring": lambda op: np.floor(real_result(op)),
    "one_more": lambda op: np.rint(real_result(op)) + 1,
}


def rescaling(name):
    class Rescale(OPERATORS["RESCALE"]):
        def scaled(self):
            return np.asarray(SCALINGS[name](self), np.int64)

    operators = OPERATORS | {"RESCALE": Rescale}
    return lambda model, inputs: Interpreter(model.graph, operators).check().run(inputs)


class Requantising(tosa.Backend):
    name = "requantising"

    def __init__(self, scaling="", rounding=None):
        self.run = rescaling(scaling) if scaling else tosa.evaluate
        self.rounding = rounding
