"""What joblib's Dask backend needs to run many fits well."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

from .allocator import reuse_freed_arrays_under_dask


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
        client.run(reuse_freed_arrays_under_dask, True, on_error="ignore")
        try:
            yield future
        finally:
            client.run(reuse_freed_arrays_under_dask, False, on_error="ignore")
