"""Cells from a workbook."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.errors import Parameter, ParameterError
from .._utils.optional import require
from ._containers import WORKBOOKS, first_bytes
from ._files import AmbiguousFileError, open_file, suffix_of
from ._names import as_text, listed
from ._sources import Columns, Row, Source, head_rows


def is_workbook(path: Path) -> bool:
    """Tell a workbook from text, which some programs save under the same extension."""
    signatures = (b"PK", b"\xd0\xcf")
    return suffix_of(path) in WORKBOOKS and first_bytes(path).startswith(signatures)


@contextmanager
def open_workbook(path: Path) -> Iterator[Any]:
    """Yield calamine's workbook."""
    calamine = require("python_calamine", "app")
    try:
        with open_file(path, "rb") as file, warnings.catch_warnings():
            # Some releases announce a change to merged cells, which we don't use.
            warnings.filterwarnings("ignore", ".*load_merged_cells")
            yield calamine.CalamineWorkbook.from_filelike(file)
    except calamine.CalamineError as error:
        raise ValueError(f"this is not a readable workbook ({error}).") from None


class Worksheet(Source):
    """One sheet of a workbook."""

    def __init__(self, path: Path, sheet: str | int | None) -> None:
        self.path = path
        with open_workbook(path) as book:
            self.sheet = _choose_sheet(book, sheet)
            chosen = book.get_sheet_by_name(self.sheet)
            self._cells = (
                chosen.to_python(skip_empty_area=False) if chosen.height else []
            )
        self._n_head_rows = head_rows(max(map(len, self._cells), default=1))

    def rows(self) -> Iterator[Row]:
        return ([as_text(cell) for cell in row] for row in self._cells)

    def _columns(
        self, start: int, width: int, text: Collection[int], *_: Any
    ) -> Columns:
        columns = []
        for place, cells in enumerate(zip(*self._cells[start:], strict=True)):
            numeric = place not in text and set(map(type, cells)) <= {float, int}
            columns.append(np.array(cells, dtype=np.float64 if numeric else object))
        return columns


def _n_filled(sheet: Any) -> int:
    return sum(len(row) - row.count("") for row in sheet.to_python())


def _choose_sheet(book: Any, sheet: str | int | None) -> str:
    """Return the sheet asked for, or else the visible one that dwarfs the rest."""
    names: list[str] = book.sheet_names
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return names[sheet]
    if isinstance(sheet, str) and sheet in names:
        return sheet
    if sheet is not None:
        raise ParameterError(
            Parameter("sheet"), f" must be one of {listed(names, 20)}; got {sheet!r}."
        )
    visible = require("python_calamine", "app").SheetVisibleEnum.Visible
    names = [
        one.name for one in book.sheets_metadata if one.visible == visible
    ] or names
    if len(names) == 1:
        return names[0]
    sizes = Counter({name: _n_filled(book.get_sheet_by_name(name)) for name in names})
    (largest, size), (_, next_size) = sizes.most_common(2)
    if size < 4 * next_size:
        raise AmbiguousFileError(
            f"choose one of {listed(names, 20)} with ",
            Parameter("sheet"),
            ".",
            choices=names,
        )
    return largest
