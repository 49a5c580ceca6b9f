"""What joblib's Dask backend needs to run many fits well."""

import ctypes
import os
import platform
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

# The options of glibc's ``mallopt``, from malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
# The bytes from which glibc maps an array afresh: at its start, and at most.
_FIRST_MMAP_THRESHOLD, _LARGEST_MMAP_THRESHOLD = 2**17, 2**25
# The freed bytes that a worker may keep: a handful of the largest such arrays.
_BYTES_KEPT = 2**28


def _reuse_freed_memory(enable: bool) -> None:
    """Let this worker reuse freed arrays, or put Dask's setting back.

    Dask starts its workers with ``MALLOC_TRIM_THRESHOLD_``, under which glibc returns
    every large array to the system. Faulting the pages in again doubles a fit's time.
    """
    trim = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    is_tuned_by_user = "MALLOC_MMAP_THRESHOLD_" in os.environ
    if trim.isdigit() and not is_tuned_by_user and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mmap = _LARGEST_MMAP_THRESHOLD if enable else _FIRST_MMAP_THRESHOLD
        mallopt(_M_MMAP_THRESHOLD, mmap)
        mallopt(_M_TRIM_THRESHOLD, _BYTES_KEPT if enable else int(trim))


def _stays_local(n_jobs: int | None) -> bool:
    """Tell whether the cluster is of no use, or is already busy with an outer loop."""
    # The backend ignores n_jobs, and hands even a nested loop the whole cluster.
    if n_jobs == 1 or effective_n_jobs(-1) == 1:
        return True
    try:
        sys.modules["distributed"].get_worker()
    except ValueError:
        return False
    return n_jobs is None


@contextmanager
def shared_with_workers(shared: tuple[Any, ...], n_jobs: int | None) -> Iterator[Any]:
    """Yield what each task gets for `shared`: under Dask a future, else itself."""
    client = getattr(get_active_backend()[0], "client", None)
    if client is None:
        yield shared
    elif _stays_local(n_jobs):
        with parallel_config(backend="sequential"):
            yield shared
    else:
        # joblib would scatter an array to one worker, and fail if that worker died.
        # The result of a task can be made again from the scheduler's copy.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=UserWarning)  # of its size
            future = client.submit(partial(tuple, shared), pure=False)
        client.run(_reuse_freed_memory, True, on_error="ignore")
        try:
            yield future
        finally:
            client.run(_reuse_freed_memory, False, on_error="ignore")
