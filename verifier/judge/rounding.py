"""A case as it is for a backend that rounds as ONNX or TFLite allow.

It is worked out from the graph and inputs when a result needs it, so a stored suite has it too.
"""

from dataclasses import replace

import numpy as np

from tosa_conformance.core.accuracy import SEQUENCE, Band, Expected
from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.rounding import Rounding
from tosa_conformance.oracle.alternatives import expected_results
from tosa_conformance.oracle.analysis import Violation
from tosa_conformance.oracle.quantised.rounded import rounded_outputs
from tosa_conformance.oracle.sequences import Unbounded
from tosa_conformance.testcase.case import Case, Invocation, Verdict
from tosa_conformance.testcase.strength import has_grown_useless


def rounded_case(case: Case, rounding: Rounding, precision: str) -> Case:
    """The case itself, if it rounds nothing. It is UNBOUNDED if the bounds say too little."""
    graph, inputs = case.model.graph, [each.inputs for each in case.invocations]
    if case.verdict is not Verdict.VALID or not any(is_rounded := rounded_outputs(graph)):
        return case
    runs = [(graph, inputs)]
    if graph.is_dynamic:
        runs = [(case.model.sized_for(each), [each]) for each in inputs]
    try:
        results = [
            each for run in runs for each in expected_results(*run, None, precision, rounding)
        ]
    except (Unbounded, Violation):  # an output that rounds nothing is still held to its own bound
        results = [list(map(_anything, each.expected)) for each in case.invocations]
    invocations, is_useless = [], False
    for invocation, found in zip(case.invocations, results, strict=True):
        expected = list(invocation.expected)
        for index in np.flatnonzero(is_rounded):
            is_useless |= _is_useless(found[index])
            expected[index] = found[index]
        invocations.append(Invocation(invocation.inputs, expected))
    if not is_useless:
        return replace(case, invocations=invocations)
    reason = "it is not TOSA's result, and other rounding could explain almost any in this graph"
    return replace(case, invocations=invocations, verdict=Verdict.UNBOUNDED, reason=reason)


def _anything(expected: Expected) -> Expected:
    dtype = expected.dtype
    width = np.full(expected.value.shape, np.inf if dtype.is_float else 1 << min(dtype.bits, 61))
    reference = np.zeros(width.shape) if dtype.is_float else expected.value
    band = Band(reference, replace(SEQUENCE, below=width, above=width))
    return Expected(dtype, expected.value, (band,))


def _is_useless(expected: Expected) -> bool:
    """A choice between two neighbours is what one rounding leaves, however small the result."""
    dtype, band = expected.dtype, expected.bands[0]
    tolerance = replace(SEQUENCE, below=band.tolerance.below, above=band.tolerance.above)
    width = np.add(tolerance.below, tolerance.above)
    if not np.any(width > (0 if dtype.is_float or dtype is DType.BOOL else 1)):
        return False
    if not np.isfinite(width).any():
        return True
    return has_grown_useless(dtype, replace(band, tolerance=tolerance))
