"""Errors and warnings, worded for someone who is not writing Python."""

import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from .._utils.errors import Message, Parameter
from .._utils.progress import LongRunWarning
from ._options import OPTIONS, Option

#: What bad input raises. Anything else is a bug, and keeps its traceback.
USER_ERRORS = (ValueError, OSError, ImportError, MemoryError)

#: A ConvergenceWarning, ours or scikit-learn's, advises parameters that no option sets.
_UNSETTLED = (
    "The imputer or the clustering did not settle on an answer, so its result is less "
    "certain than usual. Check that the values were taken for the right kind."
)

_BY_PARAMETER = {
    parameter: option
    for option in OPTIONS
    for parameter in (option.name, *option.parameters)
}


def printable(text: str) -> str:
    """Keep a file's text from breaking the line or steering the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def counted(names: Collection[str]) -> str:
    """Return how many names there are, and the first few."""
    shown = ", ".join([*islice(names, 5), *["..."] * (len(names) > 5)])
    return f"{len(names):,}: {printable(shown)}" if shown else "0"


def too_large(limit: int) -> str:
    """Return the message for an upload of more than `limit` bytes."""
    return (
        f"The upload is over the limit of {limit / 1e6:g} MB, packed or unpacked. Use "
        "sklearn-uff analyze, which has no limit, or raise --max-upload."
    )


def as_flag(option: Option, value: object) -> str:
    """Mention an option as the command line has it."""
    return option.flag if value is None else f"{option.flag} {value}"


def as_field(option: Option, value: object) -> str:
    """Mention an option as the page has it."""
    if value is None:
        return f"“{option.label}”"
    return f"“{option.label}: {option.choices.get(str(value), value)}”"


def reword(
    message: BaseException, style: Callable[[Option, object], str] = as_flag
) -> str:
    """Return one line, in which each parameter has become the option that sets it."""

    def mention(parameter: Parameter) -> str:
        if (option := _BY_PARAMETER.get(parameter.name)) is None:
            return parameter.name.replace("_", " ")
        return style(option, None if option.is_switch else parameter.value)

    if isinstance(message, Message):
        text = message.worded(mention)
    elif isinstance(message, OSError) and message.strerror and message.filename:
        text = f"{message.filename}: {message.strerror}."
    elif isinstance(message, MemoryError):
        text = f"Not enough memory. {message}"
    else:
        text = str(message)
    return printable(text).strip()


@contextmanager
def parameters_set_by(**options: str) -> Iterator[None]:
    """Say which options set some parameters here, such as a label file's `sheet`."""
    try:
        yield
    except Message as error:
        parts = (
            part._replace(name=options.get(part.name, part.name))
            if isinstance(part, Parameter)
            else part
            for part in error.args
        )
        raise type(error)(*parts) from None


@contextmanager
def collecting_warnings(
    notes: list[Warning], at_once: Callable[[Warning], object] = lambda warning: None
) -> Iterator[None]:
    """Add each distinct warning that is meant for the user to `notes`.

    The notice of a long run is of no use afterwards, and goes to `at_once` instead.
    """
    from sklearn.exceptions import ConvergenceWarning

    def collect(message: Warning | str, *_: Any, **__: Any) -> None:
        if isinstance(message, ConvergenceWarning):
            message = UserWarning(_UNSETTLED)
        if isinstance(message, LongRunWarning):
            at_once(message)
        elif isinstance(message, UserWarning) and str(message) not in map(str, notes):
            notes.append(message)

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = collect
        yield
