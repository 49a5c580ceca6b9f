"""A table's cells, while it is being sorted into names, values and annotations."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.errors import Parameter
from .._utils.typing import BoolArray, FloatArray
from ._model import Remark
from ._names import Names, as_names, as_text
from ._numbers import MISSING, Notation, looks_measured
from ._sources import Row

#: A warning names this many rows or columns, which is all of them in any usual table.
NAMED = 50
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


def counts_rows(numbers: FloatArray) -> bool:
    """Tell if numbers run 0, 1, 2, ... or 1, 2, 3, ..."""
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


@dataclass
class Cells:
    """A table's cells below its header. A column goes by its place in the file."""

    titles: Row
    columns: dict[int, NDArray[Any]]
    notation: Notation
    #: The rows that describe the columns, as text.
    annotations: list[Row]
    #: The columns that name the rows, and the names of the rows that are left.
    naming: Sequence[int] = ()
    names: Names = field(init=False)
    n_rows_set_aside: int = 0
    remarks: list[Remark] = field(default_factory=list)

    def name_rows(self, naming: Sequence[int]) -> None:
        """Name the rows by these columns, joined; with no column, number them."""
        self.naming, parts = naming, [as_names(self.columns[at]) for at in naming]
        if not parts:
            self.names = as_names(range(1, len(next(iter(self.columns.values()))) + 1))
        elif len(parts) == 1:
            self.names = parts[0]
        else:
            rows = zip(*parts, strict=True)
            self.names = as_names("_".join(filter(None, row)) for row in rows)

    def remark(self, *parts: str | Parameter) -> None:
        """Note a warning for the user."""
        self.remarks.append(parts)

    def drop(self, rows: BoolArray) -> None:
        """Leave out the masked rows."""
        if rows.all():
            raise ValueError("there are no rows of data below the header.")
        if rows.any():
            self.names = self.names[~rows]
            self.columns = {at: column[~rows] for at, column in self.columns.items()}
            self.n_rows_set_aside += int(rows.sum())

    def move_to_annotations(self, rows: BoolArray) -> None:
        """Turn the masked rows into annotations of the columns."""
        for row in np.flatnonzero(rows):
            cells = {at: as_text(column[row]) for at, column in self.columns.items()}
            self.annotations.append(
                [cells.get(at, "") for at in range(len(self.titles))]
            )
        self.drop(rows)

    def annotation_rows(self, values: Sequence[int]) -> list[Row]:
        """Return each annotation's name, followed by its cells for `values`."""
        places = [*self.naming, 0][:1] + list(values)
        padded = (row + [""] * len(self.titles) for row in self.annotations)
        return [[as_text(row[at]) for at in places] for row in padded]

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
        """Tell if a column only counts the rows."""
        return counts_rows(self.notation.numbers(self.columns[at][:1000])[0])
