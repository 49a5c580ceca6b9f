"""Letting a warning from inside a thousand fits reach the user once.

Python's own rule of one warning for each place does not hold in scikit-learn, since
every ``catch_warnings`` resets it. And ``catch_warnings(record=True)`` cannot gather
them: it is process-wide, and two that overlap on threads silence warnings for good.
Filters are process-wide too, and match the wording, which differs from run to run.

So warnings are diverted by thread, and only while a fit runs. Those of other threads
pass unchanged, and the last fit to end, even by an error, puts everything back.
"""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

# ``_showwarnmsg`` is the hook that CPython offers for replacement beneath
# ``showwarning``. Unlike that one it is not saved by ``catch_warnings``, so no other
# thread can put ours back after it was removed.
_hooks: Any = warnings


class Origin(NamedTuple):
    """The line that a warning is reported at, and the line that issued it."""

    filename: str
    lineno: int
    issued_at: tuple[str, int]


#: The first warning from each origin.
WarningLog = dict[Origin, Warning]
Receiver = Callable[[Origin, Warning], object]


class _Diversion:
    """Hands each thread's warnings to its own receiver, while any thread has one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread = threading.local()
        self._n_users = 0
        self._undo = ExitStack()
        self._show = _hooks._showwarnmsg

    def _own_receiver(self) -> Receiver | None:
        receiver, display = getattr(self._thread, "state", (None, None))
        # The display changes when a wrapped estimator records warnings for itself.
        return receiver if display is _hooks._showwarnmsg_impl else None

    def _display(self, origin: Origin, warning: Warning) -> None:
        self._show(warnings.WarningMessage(warning, type(warning), *origin[:2]))

    def receiver(self) -> Receiver:
        """Return what takes this thread's warnings now."""
        return self._own_receiver() or self._display

    def _hook(self, message: Any) -> None:
        if (receiver := self._own_receiver()) is None:
            self._show(message)
            return
        issuer = sys._getframe(1)
        issued_at = issuer.f_code.co_filename, issuer.f_lineno
        receiver(Origin(message.filename, message.lineno, issued_at), message.message)

    @contextmanager
    def __call__(self, receiver: Receiver) -> Iterator[None]:
        with self._lock:
            if self._n_users == 0:
                # This also mends the filters, which overlapping fits can scramble.
                self._undo.enter_context(warnings.catch_warnings())
                self._show, _hooks._showwarnmsg = _hooks._showwarnmsg, self._hook
                self._undo.callback(setattr, warnings, "_showwarnmsg", self._show)
            self._n_users += 1
        outer = getattr(self._thread, "state", (None, None))
        self._thread.state = receiver, _hooks._showwarnmsg_impl
        try:
            yield
        finally:
            self._thread.state = outer
            with self._lock:
                self._n_users -= 1
                if self._n_users == 0:
                    self._undo.close()


_diverted = _Diversion()


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Show only the first of this thread's warnings from each origin."""
    pass_on, seen = _diverted.receiver(), set()

    def first_only(origin: Origin, warning: Warning) -> None:
        if origin not in seen:
            seen.add(origin)
            pass_on(origin, warning)

    with _diverted(first_only):
        yield


@contextmanager
def logged_warnings() -> Iterator[WarningLog]:
    """Keep this thread's warnings in a log, and do not show them."""
    log: WarningLog = {}
    with _diverted(log.setdefault):
        yield log


def reissue(log: WarningLog) -> None:
    """Issue logged warnings in this thread, under its filters."""
    pass_on = _diverted.receiver()
    for origin, warning in log.items():
        with _diverted(lambda _, warning: pass_on(origin, warning)):  # noqa: B023
            warnings.warn_explicit(warning, type(warning), *origin[:2])
