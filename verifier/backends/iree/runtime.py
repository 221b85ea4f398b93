"""Calls into IREE's runtime with raw buffers, because NumPy has no arrays of packed int4."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import iree.runtime as rt
import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.formats.flatbuffer import schema
from tosa_conformance.testcase.model import Signature
from tosa_conformance.verifier.backend import BadOutput, Rejected

_ELEMENTS = {
    DType.BOOL: rt.HalElementType.BOOL_8,
    DType.I4: rt.HalElementType.INT_4,
    DType.I8: rt.HalElementType.INT_8,
    DType.I16: rt.HalElementType.INT_16,
    DType.I32: rt.HalElementType.INT_32,
    DType.I48: rt.HalElementType.INT_64,
    DType.I64: rt.HalElementType.INT_64,
    DType.F8E4M3: rt.HalElementType.FLOAT_8_E4M3_FN,
    DType.F8E5M2: rt.HalElementType.FLOAT_8_E5M2,
    DType.F16: rt.HalElementType.FLOAT_16,
    DType.BF16: rt.HalElementType.BFLOAT_16,
    DType.F32: rt.HalElementType.FLOAT_32,
}
_DTYPES = {int(element): dtype for dtype, element in _ELEMENTS.items()}
# Some ERROR_IFs are compiled to assertions, which fail when the graph runs.
_ASSERTION = re.compile(r"FAILED_PRECONDITION; (tosa\.[^;\n]*)")


class Runtime:
    def __init__(self) -> None:
        self.instance = rt.VmInstance()
        self.device = rt.get_device("local-sync")
        self.hal = rt.create_hal_module(self.instance, self.device)

    def function(
        self, binary: bytes, name: str
    ) -> Callable[[Signature, Sequence[Array]], list[Array]]:
        """A function of a compiled module, in a context that keeps its variables."""
        module = rt.VmModule.copy_buffer(self.instance, binary)
        context = rt.VmContext(self.instance, [self.hal, module])
        function = module.lookup_function(name)

        def call(signature: Signature, inputs: Sequence[Array]) -> list[Array]:
            arguments = rt.VmVariantList(len(inputs))
            for tensor, array in zip(signature.inputs.values(), inputs, strict=True):
                arguments.push_ref(self._view(array, tensor.dtype))
            results = rt.VmVariantList(len(signature.outputs))
            try:
                context.invoke(function, arguments, results)
            except RuntimeError as error:
                if found := _ASSERTION.search(str(error)):
                    raise Rejected(found[1]) from None
                raise
            return [
                _array(results.get_as_object(index, rt.HalBufferView))
                for index in range(len(signature.outputs))
            ]

        return call

    def _view(self, array: Array, dtype: DType) -> Any:
        if dtype not in _ELEMENTS:
            raise Unsupported(f"IREE takes no {dtype} argument")
        data = schema.pack(dtype, array) if dtype is DType.I4 else array.tobytes()
        buffer = self.device.allocator.allocate_buffer_copy(
            rt.MemoryType.DEVICE_LOCAL, rt.BufferUsage.DEFAULT, self.device, data
        )
        return rt.HalBufferView(buffer, array.shape, _ELEMENTS[dtype])


def _array(view: Any) -> Array:
    if view.element_type not in _DTYPES:
        raise BadOutput(f"the result has the element type {view.element_type:#x}")
    data = view.map().asarray([view.byte_length], np.dtype(np.uint8)).tobytes()
    dtype = _DTYPES[view.element_type]
    if dtype is DType.I4:
        return schema.unpack(dtype, data, math.prod(view.shape)).reshape(view.shape)
    return np.frombuffer(data, dtype.storage).reshape(view.shape)
