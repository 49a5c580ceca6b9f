"""Progress bars, and notice of long runs."""

import math
import warnings
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

from .errors import Parameter, ParameterWarning

T = TypeVar("T")

# Past a minute of silence, people take a program to have hung.
_LONG_SECONDS = 60

#: What draws the bars in place of tqdm, and is called as it is. The web page sets it.
BAR: ContextVar[Callable[..., Iterable[Any]] | None] = ContextVar("bar", default=None)


class LongRunWarning(ParameterWarning):
    """A computation that is starting will take over a minute."""


def announce_if_long(seconds: float, what: str, *way_out: str | Parameter) -> None:
    """Warn that `what` will take about `seconds`, if that is over a minute."""
    if seconds > _LONG_SECONDS:
        minutes = math.ceil(seconds / 60)
        estimate = f"{what} will take roughly {minutes} minutes. "
        warnings.warn(LongRunWarning(estimate, *way_out), stacklevel=3)


def progress(
    steps: Iterable[T], label: str, *, verbose: int, total: int | None = None
) -> Iterable[T]:
    """Pass `steps` through, with a bar on standard error under `verbose`."""
    if not verbose:
        return steps
    from tqdm.auto import tqdm  # slow to import, and seldom needed

    return (BAR.get() or tqdm)(steps, desc=label, total=total)
