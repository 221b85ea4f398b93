"""Tunes the C library's allocator and Python's collector, in processes that are ours alone."""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def reuse_freed_memory() -> None:
    """By default glibc hands each freed array back, and the next one faults its pages in again."""
    gc.set_threshold(10_000, 10, 100)  # or a tenth of the time goes on looking for cycles
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 16 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
