"""Numbers as people write them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.typing import BoolArray, FloatArray

MISSING = frozenset(
    spelling
    for word in [
        *["", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "?"],
        *["NA", "N/A", "N.A.", "<NA>", "NaN", "NULL", "None", "missing"],
        *["#N/A", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?", "#NULL!"],
    ]
    for spelling in (word, word.lower(), word.upper(), word.capitalize())
)

#: Either 1.234 or 1234, depending on the writer's country.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, group in {".": ",' ", ",": ".' "}.items()
}
_PLAIN = str.maketrans("\N{MINUS SIGN}\xa0\u202f\u2009\u2019", "-   '")
_MEASUREMENT = re.compile(
    r"[-+(~≤≥$€£\u2212]*\s*[.,]?\d[\d.,'\s]*(e[-+]?\d+)?([-)%*]*|\s[^\d\s]{1,7})"
    r"|[<>].{1,12}|n\.?d\.?|bdl|b?lo[dq]|filtered|-?inf",
    re.IGNORECASE,
)


def looks_measured(text: str) -> bool:
    """Say whether a cell stands for a value, readable (``1.5``) or not (``<LOD``)."""
    return _MEASUREMENT.fullmatch(text) is not None


def find_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most cells prove, if any does."""
    texts = (cell.translate(_PLAIN) for cell in cells if "." in cell or "," in cell)
    fits = (
        [mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(text)]
        for text in texts
        if len(text) > 1
    )
    votes = list(islice((marks[0] for marks in fits if len(marks) == 1), 100))
    return max(".,", key=votes.count) if votes else None


@dataclass(frozen=True)
class Notation:
    """How a file writes its values."""

    decimal: str
    #: Whether the user named the mark. Only then is ``1,234`` read as 1234.
    stated: bool
    missing: Collection[str]

    @cached_property
    def codes(self) -> dict[str, float]:
        """The marks for a gap that are numbers, such as -999, and their values."""
        plain = Notation(self.decimal, True, ())
        values = {mark: plain.number(mark) for mark in set(self.missing) - MISSING}
        return {mark: value for mark, value in values.items() if value is not None}

    def number(self, cell: Any) -> float | None:
        """Return a cell's value: NaN if it is missing, None if it is no number."""
        if not isinstance(cell, str):
            return float(cell) if type(cell) in (float, int) else None
        text = cell.strip()
        if text in self.missing:
            return np.nan
        if not text.isascii():
            text = text.translate(_PLAIN)
        written = _WRITTEN_WITH[self.decimal].fullmatch(text)
        if written is None:
            return None
        if written[2]:
            if not self.stated and AMBIGUOUS.fullmatch(text):
                return None
            text = text.replace(written[2][0], "")
        try:
            return float(text.replace(self.decimal, "."))
        except ValueError:
            return None

    def numbers(self, column: NDArray[Any]) -> tuple[FloatArray, BoolArray]:
        """Return a column's values, and a mask of the cells that are no numbers."""
        if column.dtype.kind in "fiu":
            return column, np.isinf(column)
        values = [self.number(cell) for cell in column]
        stray = np.array([value is None for value in values], dtype=bool)
        numbers = np.array(values, dtype=np.float64)
        return numbers, stray | np.isinf(numbers)
