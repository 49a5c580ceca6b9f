"""Running blocks of one in-memory computation on threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Block = TypeVar("Block")
Result = TypeVar("Result")


def slices(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into nearly equal slices of at most `size`."""
    count = -(-length // max(1, size))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


_cores = cache(cpu_count)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def n_threads(n_jobs: int | None) -> int:
    """Resolve `n_jobs` to local threads, counting as joblib does.

    None takes the threads that BLAS may use, and no more, so the limits set by
    ``OMP_NUM_THREADS``, threadpoolctl, and joblib's or Dask's workers all hold.
    """
    if n_jobs is None:
        n_jobs = min((pool.num_threads for pool in _blas().lib_controllers), default=1)
    return min(n_jobs, _cores()) if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)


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

    With several threads, BLAS is held to one so that the cores are not
    oversubscribed. ``n_jobs=1`` is a plain loop that leaves BLAS alone.
    """
    threads = min(n_threads(n_jobs), len(blocks)) if len(blocks) > 1 else 1
    if threads == 1:
        yield from map(func, blocks)
        return
    # Not joblib's threads: it looks for results every 10 ms, longer than most passes.
    with serial_blas(), ThreadPoolExecutor(threads - 1) as pool:
        # Only a few blocks are queued at once, which bounds the memory of results
        # that wait to be read, and the wait after an error or an interrupt.
        queue: deque[tuple[Future[Result], Block]] = deque()
        for block in blocks:
            queue.append((pool.submit(func, block), block))
            if len(queue) > 2 * threads:
                yield _oldest_result(func, queue)
        while queue:
            yield _oldest_result(func, queue)


def _oldest_result(
    func: Callable[[Block], Result], queue: deque[tuple[Future[Result], Block]]
) -> Result:
    """Pop the first result; until it is ready, run blocks that no thread has begun."""
    for place in range(len(queue)):
        future, block = queue[place]
        if not queue[0][0].done() and future.cancel():
            queue[place] = Future(), block
            queue[place][0].set_result(func(block))
    return queue.popleft()[0].result()
