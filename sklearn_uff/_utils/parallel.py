"""Running blocks of one in-memory computation on threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController

Block = TypeVar("Block")
Result = TypeVar("Result")


def slices(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into nearly equal slices of at most `size`."""
    count = -(-length // max(1, size))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


_cores = cache(cpu_count)


def n_threads(n_jobs: int | None) -> int:
    """Resolve `n_jobs` to local threads, whichever joblib backend is active."""
    if n_jobs is None or n_jobs == 1:
        return 1
    return min(n_jobs, _cores()) if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """Holds BLAS to one thread while any caller needs that.

    The limit is process-wide, so callers on several threads must share it: with
    one limiter each, the last to leave could restore the wrong count for good.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limiter: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._callers == 0:
                self._limiter = _blas().limit(limits=1)
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if self._callers == 0:
                    self._limiter.restore_original_limits()


serial_blas = _SerialBlas()


def map_blocks(
    func: Callable[[Block], Result], blocks: Sequence[Block], n_jobs: int | None
) -> Iterator[Result]:
    """Yield ``func(block)`` for each block, in order.

    With several jobs the blocks run on local threads, under any joblib backend,
    and BLAS is held to one thread so that the cores are not oversubscribed.
    joblib looks for results every 10 ms: pass ``n_jobs=None`` for short work.
    """
    threads = min(n_threads(n_jobs), len(blocks))
    if threads <= 1:
        yield from map(func, blocks)
        return
    with serial_blas():
        parallel = Parallel(threads, require="sharedmem", return_as="generator")
        yield from parallel(delayed(func)(block) for block in blocks)
