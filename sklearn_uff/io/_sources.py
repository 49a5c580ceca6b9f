"""The interface behind which text, workbooks and Parquet files give their cells."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

from ._names import as_text
from ._numbers import Notation

Row: TypeAlias = list[str]
Columns: TypeAlias = list[NDArray[Any]]

#: A table's layout is worked out from this many rows at the top of the file, or from
#: fewer if they are very wide.
HEAD_ROWS = 100
_HEAD_CELLS = 200_000


class Source(ABC):
    """A grid of cells. A format sets the attributes that it knows better."""

    path: Path
    sheet: str | None = None
    delimiter: str | None = None
    starts_with_header = False
    #: Whether a quotation mark can hold a delimiter or a line break in a cell.
    has_quoting = True
    #: A line that must follow the last row.
    closing_line: str | None = None
    #: The cells that a row must have, if the format lets it leave out the last ones.
    least_width: int | None = None
    _n_head_rows: int

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Yield every row as text."""

    @abstractmethod
    def _columns(
        self,
        start: int,
        width: int,
        text: Collection[int],
        notation: Notation,
        notes: Collection[str],
    ) -> Columns: ...

    def head(self, start: int = 0) -> list[Row]:
        """Return a few rows, from row `start` on."""
        return list(islice(self.rows(), start, start + self._n_head_rows))

    def columns(
        self,
        start: int,
        width: int,
        text: Collection[int],
        notation: Notation,
        notes: Collection[str],
    ) -> Columns:
        """Return the columns from row `start` on; those in `text` stay as written.

        The rows named in `notes` may have fewer than `width` cells.
        """
        columns = self._columns(start, width, text, notation, notes)
        if self.closing_line is None:
            return columns
        names = map(as_text, columns[0][::-1])
        n_after, last = next(((at, n) for at, n in enumerate(names) if n), (0, ""))
        if last.lower() != self.closing_line:
            raise ValueError(
                f"the file is cut short: its last line must be {self.closing_line}."
            )
        return [column[: -1 - n_after] for column in columns]


def head_rows(width: int) -> int:
    return max(10, min(HEAD_ROWS, _HEAD_CELLS // max(width, 1)))
