"""Tuning of glibc's allocator for the processes that run steps."""

import ctypes
import os
import platform
import sys

#: Parameter numbers from glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def retain_freed_memory() -> None:
    """Make glibc reuse the memory of one batch's arrays for the next, which avoids most page faults.

    It has no effect with any other C library.
    """
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_MMAP_THRESHOLD, 32 * 2**20)
        set_option(_M_TRIM_THRESHOLD, 128 * 2**20)
        set_option(_M_ARENA_MAX, max(1, (os.cpu_count() or 1) // 2))
