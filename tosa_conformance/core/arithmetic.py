"""Keeps our own arithmetic standard, whatever other code has done to the process.

Loading a library built with -ffast-math turns on flush-to-zero, which would remove the subnormal
values from inputs and references.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_FE_DFL_ENV = ctypes.c_void_p(-1)
_FENV_BYTES = 256  # more than fenv_t takes on any processor


@contextmanager
def standard_arithmetic() -> Iterator[None]:
    """Round to nearest, keep subnormal values, and raise nothing. Also a decorator."""
    saved = ctypes.create_string_buffer(_FENV_BYTES)
    if _LIBC:
        _LIBC.fegetenv(saved)
        _LIBC.fesetenv(_FE_DFL_ENV)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        if _LIBC:
            _LIBC.fesetenv(saved)
