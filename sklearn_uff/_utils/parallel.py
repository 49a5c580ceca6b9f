"""Running the blocks of one in-memory computation on joblib's threads."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from sklearn import get_config
from threadpoolctl import ThreadpoolController

Block = TypeVar("Block")
Result = TypeVar("Result")

#: A pass of fewer floating-point operations stays on the calling thread. This many take
#: about 25 ms, and joblib looks for results every 10 ms, so a second thread could not
#: repay the wait.
SERIAL_BELOW_FLOPS = 1e9


def slices(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into nearly equal slices of at most `size`."""
    count = -(-length // max(1, size))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def within_working_memory(n_numbers: int) -> int:
    """Cap a count of float64 numbers by scikit-learn's ``working_memory`` setting."""
    return min(n_numbers, int(get_config()["working_memory"] * 2**20) // 8)


def n_threads(n_jobs: int | None) -> int:
    """Count the threads that `n_jobs` gives under the active ``parallel_config``."""
    backend, configured = get_active_backend(require="sharedmem")
    return backend.effective_n_jobs(n_jobs or configured or 1)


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
    func: Callable[[Block], Result],
    blocks: Sequence[Block],
    n_jobs: int | None,
    flops: float = math.inf,
) -> Iterator[Result]:
    """Yield ``func(block)`` for each block, in order; `flops` is the work in all.

    With several threads, BLAS is held to one so that the cores are not
    oversubscribed. One thread is a plain loop that leaves BLAS alone.
    """
    worthwhile = flops >= SERIAL_BELOW_FLOPS and len(blocks) > 1
    if not worthwhile or (threads := n_threads(n_jobs)) == 1:
        yield from map(func, blocks)
        return
    # Not scikit-learn's Parallel, whose tasks each swap the process's warning filters.
    with serial_blas():
        yield from Parallel(threads, require="sharedmem", return_as="generator")(
            delayed(func)(block) for block in blocks
        )
