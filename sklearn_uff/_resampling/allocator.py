"""Keeping workers from returning each freed array to the system.

Every run allocates and frees the same few arrays. Where glibc hands them back, the next
run faults their pages in again, which costs a fresh worker a tenth of its time and a
Dask worker half. The caller's own process is left alone.
"""

import ctypes
import multiprocessing
import os
import platform
from functools import cache

import numpy as np

# The options of glibc's ``mallopt``, from malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
# The bytes from which glibc maps an array afresh: at its start, and nearly at most.
_FIRST_MMAP_THRESHOLD, _LARGEST_MMAP_THRESHOLD = 2**17, 31 * 2**20
# The freed bytes that a Dask worker may keep: a handful of the largest such arrays.
_BYTES_KEPT = 2**28


@cache
def reuse_freed_arrays_in_worker() -> None:
    """Free one large, untouched array: glibc then keeps freed arrays up to its size."""
    if multiprocessing.parent_process() is not None:
        np.empty(_LARGEST_MMAP_THRESHOLD, dtype=np.uint8)


def reuse_freed_arrays_under_dask(enable: bool) -> None:
    """Have the same effect in a Dask worker, or put Dask's own setting back.

    Dask sets ``MALLOC_TRIM_THRESHOLD_``, which stops glibc from adapting by itself.
    """
    trim = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    is_tuned_by_user = "MALLOC_MMAP_THRESHOLD_" in os.environ
    if trim.isdigit() and not is_tuned_by_user and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mmap = _LARGEST_MMAP_THRESHOLD if enable else _FIRST_MMAP_THRESHOLD
        mallopt(_M_MMAP_THRESHOLD, mmap)
        mallopt(_M_TRIM_THRESHOLD, _BYTES_KEPT if enable else int(trim))
