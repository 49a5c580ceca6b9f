"""Running many whole fits as a few joblib tasks, on any backend."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from joblib import effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from .._utils.parallel import serial_blas
from .._utils.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")
#: The first warning from each line of code that gave any.
Heard = dict[tuple[Any, ...], Warning]

# Enough for an even load and a moving progress bar; few enough to cost nothing.
_TASKS_PER_WORKER = 16


_listener = threading.local()


def _note(show: Any, message: Any, category: Any, *place: Any) -> None:
    """Stand in for ``warnings.showwarning``; threads that do not listen still show."""
    heard = getattr(_listener, "heard", None)
    if heard is None:
        show(message, category, *place)
    else:
        heard.setdefault(place[:2], message)


@contextmanager
def _listening(heard: Heard) -> Iterator[None]:
    # ``catch_warnings(record=True)`` on several threads can silence warnings for good.
    show, outer = warnings.showwarning, getattr(_listener, "heard", None)
    if getattr(show, "func", None) is not _note:
        warnings.showwarning = partial(_note, show)
    _listener.heard = heard
    try:
        yield
    finally:
        warnings.showwarning, _listener.heard = show, outer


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


def _sent_once(shared: tuple[Any, ...]) -> Any:
    """Under Dask, return a future of `shared`; under other backends, `shared`."""
    client = getattr(get_active_backend()[0], "client", None)
    if client is None:
        return shared
    # joblib would scatter an array to one worker, and fail if that worker died.
    # The result of a task can be made again from the scheduler's copy.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(partial(tuple, shared), pure=False)


def _run_task(
    func: Callable[..., Result], items: Sequence[Any], shared: tuple[Any, ...]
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
        """Return ``[func(item, *shared) for item in items]``."""
        # Dask's backend ignores n_jobs, and hands even nested loops the whole cluster.
        alone = self.n_jobs == 1 or (self.n_jobs is None and _inside_dask_task())
        workers = 1 if alone else effective_n_jobs(self.n_jobs)
        count = min(len(items), _TASKS_PER_WORKER * workers)
        # Dealt out like cards, so that every task has its share of the slow items.
        hands = [items[start::count] for start in range(count)]
        results: list[Any] = [None] * len(items)
        with _listening(self._heard):
            if workers == 1:
                done = (_run_task(func, hand, shared) for hand in hands)
            else:
                sent = _sent_once(shared)
                streams = get_active_backend()[0].supports_return_generator
                form = "generator" if streams else "list"
                parallel = Parallel(self.n_jobs, batch_size=1, return_as=form)
                done = parallel(delayed(_run_task)(func, hand, sent) for hand in hands)
            steps = progress(done, "Selecting", verbose=self.verbose, total=count)
            for start, (hand, heard) in enumerate(steps):
                results[start::count] = hand
                for place, message in heard.items():
                    self._heard.setdefault(place, message)
        return results
