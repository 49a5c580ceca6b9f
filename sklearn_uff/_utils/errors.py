"""Errors and warnings that know which parameters they speak of.

Python users read `n_jobs`, the command line says --jobs and the page names a field.
Each words the same message for itself, and none has to parse it.
"""

from collections.abc import Callable
from typing import NamedTuple


class Parameter(NamedTuple):
    """A parameter that a message mentions and, if it suggests one, its value."""

    name: str
    value: object = None

    def __str__(self) -> str:
        if self.value is None:
            return f"`{self.name}`"
        return f"`{self.name}={self.value!r}`"


class Message(Exception):
    """Text and parameters in turn: ``("Set ", Parameter("sheet"), ".")``."""

    @property
    def parameter(self) -> str | None:
        """The name of the first parameter mentioned."""
        names = (part.name for part in self.args if isinstance(part, Parameter))
        return next(names, None)

    def worded(self, mention: Callable[[Parameter], str]) -> str:
        """Return the message, with each parameter as `mention` words it."""
        return "".join(
            mention(part) if isinstance(part, Parameter) else str(part)
            for part in self.args
        )

    def __str__(self) -> str:
        return self.worded(str)


class ParameterError(Message, ValueError):
    """An error that a parameter causes or can mend."""


class ParameterWarning(Message, UserWarning):
    """A warning that a parameter causes or can mend."""
