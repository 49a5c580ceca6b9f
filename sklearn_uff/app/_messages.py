"""Errors and warnings, worded for someone who is not writing Python."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import fields
from itertools import islice

from ._options import Options, Reading

#: What bad input raises. Anything else is a bug, and keeps its traceback.
USER_ERRORS = (ValueError, OSError, ImportError, MemoryError)

_OPTIONS = {field.name: field.name for field in fields(Reading) + fields(Options)} | {
    "column": "label_column",
    "max_missing_rate": "max_missing",
    "missing_values": "missing",
    "n_components": "components",
    "n_features_to_select": "select",
    "per_million": "cpm",
}


def printable(text: str) -> str:
    """Keep a file's text from breaking the line or steering the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def counted(names: Collection[str]) -> str:
    """Return how many names there are, and the first few."""
    shown = ", ".join([*islice(names, 5), *["..."] * (len(names) > 5)])
    return f"{len(names):,}: {printable(shown)}" if shown else "0"


def reword(message: str | BaseException, names: dict[str, str] | None = None) -> str:
    """Return one line in which parameters have become flags, or the given `names`."""
    if isinstance(message, OSError) and message.strerror and message.filename:
        message = f"{message.filename}: {message.strerror}."
    elif isinstance(message, MemoryError):
        message = f"Not enough memory. {message}"

    def replace(match: re.Match[str]) -> str:
        if (option := _OPTIONS.get(match[1])) is None:
            return match[0]
        flag = "--" + option.replace("_", "-")
        name = flag if names is None else f"“{names.get(option, option)}”"
        return f"{name} {match[2]}" if match[2] else name

    return printable(re.sub(r"`(\w+)(?:=([^`]+))?`", replace, str(message))).strip()


@contextmanager
def collecting_warnings(notes: list[str]) -> Iterator[None]:
    """Add each distinct warning that is meant for the user to `notes`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    messages = (str(w.message) for w in caught if issubclass(w.category, UserWarning))
    notes[:] = dict.fromkeys([*notes, *messages])
