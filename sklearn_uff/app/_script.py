"""The script that repeats an analysis, written down as the analysis runs.

An `Expression` holds a value and the Python that gave it. Calling it, indexing it or
taking an attribute does so to the value and extends the Python, so no step is written
twice, and the script cannot differ from what was run.
"""

import inspect
import math
import textwrap
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from sklearn.base import BaseEstimator

import sklearn_uff

_LINE_LENGTH = 88
# How an estimator runs changes no result, so the script leaves it out.
_NOT_WRITTEN = ("n_jobs", "verbose")


class Expression:
    """A value, with the source code that computes it."""

    def __init__(self, value: Any, source: str, script: "Script") -> None:
        self.value, self.source, self._script = value, source, script

    def __getattr__(self, name: str) -> "Expression":
        return self._then(getattr(self.value, name), f".{name}")

    def __getitem__(self, key: Any) -> "Expression":
        parts = key if isinstance(key, tuple) else (key,)
        index = ", ".join(map(self._script.source_of, parts))
        return self._then(self.value[_value_of(key)], f"[{index}]")

    def __call__(self, *args: Any, **options: Any) -> "Expression":
        keywords = {name: _value_of(value) for name, value in options.items()}
        value = self.value(*_value_of(args), **keywords)
        source = self._script.source_of_call(self.source, args, options)
        return Expression(value, source, self._script)

    def _then(self, value: Any, suffix: str) -> "Expression":
        return Expression(value, self.source + suffix, self._script)


class Script:
    """Statements in the order that they ran; ``script[name]`` is a variable."""

    def __init__(self) -> None:
        self._imports: set[tuple[str, str]] = set()
        self._lines: list[str] = []
        self._values: dict[str, Any] = {}

    def copy(self) -> "Script":
        """Return a script that goes on from here, and leaves this one as it is."""
        other = Script()
        other._imports, other._lines = set(self._imports), list(self._lines)
        other._values = dict(self._values)
        return other

    def __getitem__(self, name: str) -> Expression:
        return Expression(self._values[name], name, self)

    def __setitem__(self, name: str, value: Any) -> None:
        self._lines.append(f"{name} = {self.source_of(value)}")
        self._values[name] = _value_of(value)

    def get(self, name: str) -> Any:
        """Return the value of a variable, or None if there is no such variable."""
        return self._values.get(name)

    def use(self, function: Any) -> Expression:
        """Import a public function or class."""
        name = function.__name__
        if name in dir(sklearn_uff):
            module = "sklearn_uff"
        else:
            parts = getattr(function, "__module__", "numpy").split(".")  # or a ufunc
            module = ".".join(takewhile(lambda part: part[0] != "_", parts))
        self._imports.add((module, name))
        return Expression(function, name, self)

    def literal(self, value: Any) -> Expression:
        """Return an estimator, or a plain value, as an expression."""
        return Expression(value, self.source_of(value), self)

    def section(self, title: str) -> None:
        """Start a paragraph with a comment."""
        self._lines += ["", f"# {title}"]

    def write_only(self, *lines: str) -> None:
        """Add statements that the script runs and the analysis does not."""
        self._lines += lines

    def source_of(self, value: Any) -> str:
        """Return the Python for an expression, an estimator or a literal."""
        if isinstance(value, Expression):
            return value.source
        if isinstance(value, BaseEstimator):
            name = self.use(type(value)).source
            return self.source_of_call(name, (), _changed_parameters(value))
        if isinstance(value, dict):
            pairs = [f"{key!r}: {self.source_of(item)}" for key, item in value.items()]
            return _enclosed("{", pairs, "}")
        if isinstance(value, list):
            return _enclosed("[", list(map(self.source_of, value)), "]")
        if isinstance(value, tuple):
            items = list(map(self.source_of, value))
            return f"({items[0]},)" if len(items) == 1 else _enclosed("(", items, ")")
        if isinstance(value, float):
            return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
        if isinstance(value, slice):
            return f"{value.start or ''}:{value.stop or ''}"
        return repr(value)

    def source_of_call(
        self, function: str, args: Sequence[Any], options: dict[str, Any]
    ) -> str:
        """Return the Python for a call."""
        keywords = (f"{name}={self.source_of(item)}" for name, item in options.items())
        return _enclosed(f"{function}(", [*map(self.source_of, args), *keywords], ")")

    def __str__(self) -> str:
        head = [
            '"""Repeats an analysis of sklearn-uff, and writes its selection."""',
            "",
        ]
        for module in sorted({module for module, _ in self._imports}):
            names = sorted(name for home, name in self._imports if home == module)
            line = f"from {module} import {', '.join(names)}"
            if len(line) > _LINE_LENGTH:
                line = _one_to_a_line(f"from {module} import (", names, ")")
            head.append(line)
        return "\n".join([*head, *self._lines, ""])


def _value_of(item: Any) -> Any:
    if isinstance(item, tuple):
        return tuple(map(_value_of, item))
    return item.value if isinstance(item, Expression) else item


def _changed_parameters(estimator: BaseEstimator) -> dict[str, Any]:
    defaults = inspect.signature(type(estimator)).parameters
    values = estimator.get_params(deep=False)
    return {
        name: values[name]
        for name, parameter in defaults.items()
        if name not in _NOT_WRITTEN and repr(values[name]) != repr(parameter.default)
    }


def _enclosed(opening: str, items: list[str], closing: str) -> str:
    line = opening + ", ".join(items) + closing
    # The rest of the line is left for an indentation, or the name before "=".
    if len(line) <= _LINE_LENGTH - 14 and "\n" not in line:
        return line
    return _one_to_a_line(opening, items, closing)


def _one_to_a_line(opening: str, items: list[str], closing: str) -> str:
    body = textwrap.indent("".join(f"{item},\n" for item in items), "    ")
    return f"{opening}\n{body}{closing}"
