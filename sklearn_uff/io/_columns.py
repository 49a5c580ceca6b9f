"""Which of a plain table's columns names the rows, and which hold the values."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.errors import Parameter, ParameterError
from .._utils.typing import BoolArray, FloatArray
from ._files import AmbiguousFileError
from ._header import HEAD_COLUMNS
from ._names import as_text, listed
from ._numbers import MISSING, Notation, looks_measured
from ._sources import Row
from ._titles import announces_names

#: A column is judged by about this many of its cells.
_SAMPLED_CELLS = 300


def sampled(column: NDArray[Any]) -> NDArray[Any]:
    """Return cells from all along the last axis, enough to judge it by."""
    return column[..., :: max(1, column.shape[-1] // _SAMPLED_CELLS)]


def filled(column: NDArray[Any], blanks: Collection[str] = MISSING) -> BoolArray:
    """Mask the cells that are no gaps."""
    if column.dtype != object:
        return column == column
    return np.array([as_text(cell) not in blanks for cell in column], dtype=bool)


@dataclass
class Cells:
    """A table's cells below its header. A column goes by its place in the file."""

    titles: Row
    columns: dict[int, NDArray[Any]]
    notation: Notation

    def keep_rows(self, rows: slice | BoolArray) -> None:
        """Drop all other rows."""
        self.columns = {at: column[rows] for at, column in self.columns.items()}

    def numbers(self, at: int) -> FloatArray:
        """Return a sample of a column's values, with NaN for gaps and for words."""
        numbers, stray = self.notation.numbers(sampled(self.columns[at]))
        return np.where(stray, np.nan, numbers)

    def is_empty(self, at: int) -> bool:
        """Tell if a column has only gaps."""
        column, gaps = self.columns[at], self.notation.missing
        return not (filled(column[:10], gaps).any() or filled(column, gaps).any())

    def holds_text(self, at: int) -> bool:
        """Tell a column of text from one of values, some of which may be mistyped."""
        if self.columns[at].dtype.kind in "fiu":
            return False
        column = self.columns[at]
        texts = map(as_text, sampled(column))
        cells = [text for text in texts if text not in self.notation.missing]
        # The sample can miss all that a column of rare marks holds.
        if not cells:
            cells = list(map(as_text, column[filled(column, self.notation.missing)]))
        words = [cell for cell in cells if not looks_measured(cell)]
        if 2 * len(words) <= len(cells):
            return False
        # One or two words among numbers are marks such as "absent", however frequent.
        return len(words) == len(cells) or len(set(words)) > 2

    def holds_numbers(self, at: int) -> bool:
        """Tell if over a quarter of a column's cells, gaps aside, are numbers."""
        n_filled = filled(sampled(self.columns[at]), self.notation.missing).sum()
        return bool(4 * np.isfinite(self.numbers(at)).sum() > n_filled)

    def could_name(self, at: int) -> bool:
        """Tell if a column holds text or whole numbers, as identifiers are."""
        return self.holds_text(at) or not (self.numbers(at) % 1 > 0).any()

    def has_words(self, at: int) -> bool:
        """Tell if a column could name the rows, and could not be values."""
        words = self.notation.numbers(self.columns[at][:1000])[1]
        return bool(words.any()) and self.could_name(at)

    def counts_rows(self, at: int) -> bool:
        """Tell if a column runs 0, 1, 2, ... or 1, 2, 3, ..."""
        numbers = self.notation.numbers(self.columns[at][:1000])[0]
        return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def locate(titles: Row, column: str, parameter: str) -> list[int]:
    """Return the columns that an option names, by title or by number from 1."""
    if column in titles:
        return [at for at, title in enumerate(titles) if title == column]
    if column.isdecimal() and 1 <= int(column) <= len(titles):
        return [int(column) - 1]
    raise ParameterError(
        Parameter(parameter),
        f" takes the title of a column ({listed(titles, 8)}) or its number, from 1 to "
        f"{len(titles)}; got {column!r}.",
    )


def find_names(
    cells: Cells, picked: Sequence[int] | None, annotations: Collection[int]
) -> int | None:
    """Return the column that names the rows, if there is one."""
    titles = cells.titles
    first, second, *_ = places = list(cells.columns)[:HEAD_COLUMNS]
    announced = [
        at for at in places if announces_names(titles[at]) and cells.could_name(at)
    ]
    if not titles[first] or announces_names(titles[first]):
        # Row numbers give way to real names beside them.
        if second in annotations:
            has_names = second in announced
        else:
            has_names = cells.holds_text(second) or (
                second in announced and cells.has_words(second)
            )
        return second if has_names and cells.counts_rows(first) else first
    # A column such as "Class" gives way to one such as "Sample ID".
    order = [*announced, first] if first in annotations else [first, *announced]
    for at in filter(cells.has_words, order):
        return at
    if picked and first not in picked:
        return first
    if picked is None and first not in annotations and cells.could_name(first):
        raise AmbiguousFileError(
            f"the first column, {titles[first]!r}, could hold identifiers or values. "
            "Set ",
            Parameter("names_column"),
            " to the column of names, or to 0 if there is none.",
        )
    spare = (at for at in announced if at in annotations and at not in (picked or ()))
    return next(spare, None)


def find_values(cells: Cells, candidates: Sequence[int]) -> list[int]:
    """Return the candidates but for the text before and after the numbers.

    Text amid the numbers stays, and so becomes an error: it is a spoilt sample, or it
    shows that the numbers on one side of it are annotations.
    """
    text = set(filter(cells.holds_text, candidates))

    def outermost(places: Sequence[int]) -> int:
        return next((at for at in places if not (at in text or cells.is_empty(at))), -1)

    first, last = outermost(candidates), outermost(candidates[::-1])
    return [at for at in candidates if at not in text or first < at < last]
