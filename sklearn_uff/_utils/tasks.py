"""Running many whole fits as a few joblib tasks, on any backend."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib import effective_n_jobs, parallel_config
from sklearn.utils.parallel import Parallel, delayed

from .parallel import serial_blas
from .progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")
#: The first warning from each line of code that gave any.
Heard = dict[tuple[str, int], Warning]

# Enough for an even load and a moving progress bar; few enough to cost nothing.
_TASKS_PER_WORKER = 16


@contextmanager
def _listening(heard: Heard) -> Iterator[None]:
    def note(message: Any, _: Any, filename: str, lineno: int, *rest: Any) -> None:
        heard.setdefault((filename, lineno), message)

    with warnings.catch_warnings(action="always"):
        warnings.showwarning = note  # type: ignore[assignment]
        yield


@contextmanager
def _local_and_repeatable() -> Iterator[None]:
    # Under Dask, every inner joblib loop would otherwise go back to the cluster.
    # BLAS rounds differently on different numbers of threads.
    with parallel_config(backend="threading", n_jobs=1), serial_blas():
        yield


def _inside_dask_task() -> bool:
    try:
        sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return False
    return True


def _run_task(
    func: Callable[..., Result], items: Sequence[Any], *shared: Any
) -> tuple[list[Result], Heard]:
    heard: Heard = {}
    with _listening(heard), _local_and_repeatable():
        return [func(item, *shared) for item in items], heard


class Tasks:
    """Runs fits under one policy; as a context, gives each of their warnings once."""

    def __init__(self, n_jobs: int | None, verbose: int = 0) -> None:
        self.n_jobs = n_jobs
        self.verbose = verbose
        self._heard: Heard = {}

    def __enter__(self) -> "Tasks":
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if error_type is None:
            for message in self._heard.values():
                warnings.warn(message, stacklevel=3)

    @contextmanager
    def here(self) -> Iterator[None]:
        """Run a block in this process, just as a task would run it."""
        with _listening(self._heard), _local_and_repeatable():
            yield

    def map(
        self, func: Callable[..., Result], items: Sequence[Any], *shared: Any
    ) -> list[Result]:
        """Return ``[func(item, *shared) for item in items]``.

        Pass a large array as an argument of its own: only then does joblib's Dask
        backend send it once rather than with every task.
        """
        # That backend ignores n_jobs, and hands even nested loops the whole cluster.
        alone = self.n_jobs == 1 or (self.n_jobs is None and _inside_dask_task())
        workers = 1 if alone else effective_n_jobs(self.n_jobs)
        if not alone and self.n_jobs is None:
            workers = effective_n_jobs(Parallel().n_jobs)
        count = min(len(items), _TASKS_PER_WORKER * workers)
        # Dealt out like cards, so that every task has its share of the slow items.
        hands = [items[start::count] for start in range(count)]
        results: list[Any] = [None] * len(items)
        with _listening(self._heard):
            done = (
                (_run_task(func, hand, *shared) for hand in hands)
                if alone
                else Parallel(self.n_jobs, batch_size=1, return_as="generator")(
                    delayed(_run_task)(func, hand, *shared) for hand in hands
                )
            )
            steps = progress(done, "Selecting", verbose=self.verbose, total=count)
            for start, (hand, heard) in enumerate(steps):
                results[start::count] = hand
                for place, message in heard.items():
                    self._heard.setdefault(place, message)
        return results
