"""Running one of the page's jobs in a process of its own.

A thread could not be stopped, and would share warning filters and Matplotlib's
settings with every other tab.
"""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

_CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()
_CONTEXT: Any = multiprocessing.get_context("forkserver" if _CAN_FORK else "spawn")
# Short enough not to be noticed, long enough to cost no CPU.
_POLL_SECONDS = 0.03


class WorkerError(Exception):
    """The process ended without an answer."""


class _Answer(NamedTuple):
    value: Any


@contextmanager
def deaf_to_ctrl_c() -> Iterator[None]:
    """Start processes that leave Ctrl-C to this one, which then ends them.

    It reaches every process of the terminal, and each would print a traceback.
    """
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def start_early(modules: list[str]) -> None:
    """Import `modules` once, in the background, in the process that jobs fork from."""
    if _CAN_FORK:
        _CONTEXT.set_forkserver_preload(modules)
        with deaf_to_ctrl_c():
            forkserver.ensure_running()


async def in_process(
    job: Callable[[Callable[[Any], None]], Any],
    on_news: Callable[[Any], object] = lambda news: None,
) -> Any:
    """Return ``job(send)``; what it sends goes to `on_news`. Cancelling ends it."""
    ours, theirs = _CONTEXT.Pipe()
    process = _CONTEXT.Process(target=_work, args=(job, theirs))
    finished = threading.Event()
    threading.Thread(target=_supervise, args=(process, theirs, finished)).start()
    try:
        while True:
            while not ours.poll():
                await asyncio.sleep(_POLL_SECONDS)
            if isinstance(news := ours.recv(), _Answer):
                return news.value
            on_news(news)
    except (EOFError, ConnectionError):
        raise WorkerError from None
    finally:
        finished.set()
        ours.close()


def _supervise(process: Any, theirs: Connection, finished: threading.Event) -> None:
    """Start the process and end it; both can block, which the server must not."""
    with theirs:
        process.start()
    finished.wait()
    # An interrupt could catch joblib halfway through starting a worker, which it does
    # not survive. A job writes only into the visit's folder, so it can simply be ended.
    process.kill()
    process.join()
    if _CAN_FORK:
        # joblib's tracker ignores this signal, and lives to delete the temporary files.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)


def _leave_the_terminal() -> None:
    """Lead a group of processes that can be ended as one, and ends in silence.

    joblib's processes would complain of losing their parent. Only this one still
    writes to the terminal, to report a fault.
    """
    if _CAN_FORK:
        os.setsid()
    streams = sys.stdout.fileno(), sys.stderr.fileno()
    sys.stderr = os.fdopen(os.dup(sys.stderr.fileno()), "w", buffering=1)
    with open(os.devnull, "w") as nowhere:
        for stream in streams:
            os.dup2(nowhere.fileno(), stream)


def _work(job: Callable[[Callable[[Any], None]], Any], server: Connection) -> None:
    _leave_the_terminal()
    with suppress(ConnectionError):
        server.send(_Answer(job(server.send)))
