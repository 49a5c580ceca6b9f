"""Running many whole fits through joblib."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any, TypeVar

import numpy as np
from joblib import effective_n_jobs, parallel_config
from joblib.parallel import ThreadingBackend, get_active_backend
from scipy.constants import golden
from sklearn.utils.parallel import Parallel, delayed

from .._utils.errors import Parameter
from .._utils.parallel import serial_blas
from .._utils.progress import announce_if_long, progress
from .allocator import reuse_freed_arrays_in_worker
from .dask_backend import shared_with_workers
from .warn_once import WarningLog, logged_warnings, reissue

Item = TypeVar("Item")
Result = TypeVar("Result")
#: Is told how many runs are done, and how many there are in all.
Callback = Callable[[int, int], object]

# The length of the whole job is estimated from this much of its work: enough to
# outweigh a worker's first imports, and soon enough to count as the start.
_SECONDS_TO_ESTIMATE_FROM = 3


def check_callback(callback: Any) -> None:
    """Require None or a function."""
    if callback is not None and not callable(callback):
        raise ValueError(
            "`callback` must be None or a function of n_done and n_total; "
            f"got {callback!r}."
        )


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep a fit on its own thread, so that its result is the same on any backend."""
    # Under Dask, every inner joblib loop would otherwise go back to the cluster.
    # BLAS rounds differently on different numbers of threads.
    with parallel_config(backend="threading", n_jobs=1), serial_blas():
        yield


def _run_one(
    func: Callable[..., Result],
    item: Any,
    shared: tuple[Any, ...],
    threads: set[threading.Thread] | None,
) -> tuple[Result, WarningLog, float]:
    if threads is not None:
        threads.add(threading.current_thread())
    reuse_freed_arrays_in_worker()
    start = time.perf_counter()
    with logged_warnings() as log, single_threaded():
        result = func(item, *shared)
    return result, log, time.perf_counter() - start


def run_fits(
    func: Callable[..., Result],
    items: Sequence[Item],
    *shared: Any,
    n_jobs: int | None,
    verbose: int = 0,
    callback: Callback | None = None,
) -> list[Result]:
    """Return ``[func(item, *shared) for item in items]``, computed by joblib.

    The workers' warnings are issued here, and a long job says so as it starts.
    """
    # Multiples of the golden ratio spread evenly, so in this order the first items
    # tell how long all of them will take.
    order = np.argsort(np.arange(len(items)) * golden % 1)
    results: list[Any] = [None] * len(items)
    with shared_with_workers(shared, n_jobs) as sent:
        backend = get_active_backend()[0]
        can_stream = backend.supports_return_generator
        on_threads = isinstance(backend, ThreadingBackend)
        threads: set[threading.Thread] | None = set() if on_threads else None
        has_failed = threading.Event()
        outputs = Parallel(n_jobs, return_as="generator" if can_stream else "list")(
            delayed(_run_one)(func, items[index], sent, threads)
            for index in takewhile(lambda _: not has_failed.is_set(), order)
        )
        reported = _reported(outputs, len(items), n_jobs, verbose, callback)
        try:
            for index, result in zip(order, reported, strict=True):
                results[index] = result
        except BaseException as error:
            has_failed.set()
            try:
                if can_stream and isinstance(error, KeyboardInterrupt):
                    outputs.throw(error)  # so that joblib cancels the rest at once
                # The few runs that were handed out may end. Cancelling them just as a
                # result arrives can crash the thread that manages joblib's workers.
                deque(outputs, maxlen=0)
            finally:
                # joblib does not wait for the runs under way. On threads they would go
                # on diverting warnings and limiting BLAS after the fit has ended.
                for thread in (threads or set()) - {threading.current_thread()}:
                    thread.join()
            raise
    return results


def _reported(
    outputs: Iterable[tuple[Result, WarningLog, float]],
    total: int,
    n_jobs: int | None,
    verbose: int,
    callback: Callback | None,
) -> Iterator[Result]:
    """Yield each result, and tell the user of its warnings and of the progress."""
    n_workers = min(effective_n_jobs(n_jobs), total)
    seconds_spent, is_estimated = 0.0, isinstance(outputs, list)  # then all is done
    outputs = progress(outputs, "Selecting", verbose=verbose, total=total)
    for n_done, (result, log, seconds) in enumerate(outputs, start=1):
        reissue(log)
        seconds_spent += seconds
        if not is_estimated and seconds_spent > _SECONDS_TO_ESTIMATE_FROM:
            is_estimated = True
            announce_if_long(
                seconds_spent / n_done * total / n_workers,
                "Repeating the work on resampled data",
                "Lower ",
                Parameter("n_repeats"),
                ", or use more cores with ",
                Parameter("n_jobs"),
                ".",
            )
        if callback is not None:
            callback(n_done, total)
        yield result
