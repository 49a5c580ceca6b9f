"""Cells from delimited text and from workbooks, behind one interface."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._utils.optional import require
from ._files import AmbiguousFileError, open_file
from ._names import as_text, listed
from ._numbers import Notation

Row: TypeAlias = list[str]
Columns: TypeAlias = list[NDArray[Any]]

GEO_END = "!series_matrix_table_end"

#: A table's layout is worked out from this many rows at the top of the file.
_HEAD_ROWS = 100
_HEAD_CHARACTERS = 2_000_000
_QUOTED = re.compile(r'"[^"]*"')
_WIDE = 2000
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def suffix_of(path: Path) -> str:
    """Return the extension in lower case, looking past ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _split(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    for line in lines:
        if '"' in line:
            # A quoted cell may run on into the next lines.
            rest = chain([line.strip() if delimiter == " " else line], lines)
            yield next(csv.reader(rest, delimiter=delimiter, skipinitialspace=True))
        else:
            yield (
                line.split() if delimiter == " " else line.rstrip("\n").split(delimiter)
            )


def _find_delimiter(lines: list[str]) -> str:
    """Return the delimiter that cuts the most lines into the same number of cells."""
    unquoted = [_QUOTED.sub("x", line) for line in lines if line.strip()]

    def agreement(delimiter: str) -> int:
        counts = Counter(
            len(line.split()) - 1 if delimiter == " " else line.count(delimiter)
            for line in unquoted
        )
        del counts[0]
        return max(counts.values(), default=0)

    best = max("\t;,|", key=agreement)
    return " " if agreement(" ") > 2 * agreement(best) else best


def _as_arrays(frame: Any) -> Columns:
    found = {}
    if frame.shape[1] >= _WIDE:  # One copy is cheaper than that many Series.
        places = np.flatnonzero([dtype.kind in "fiu" for dtype in frame.dtypes])
        numbers = frame.take(places, axis=1).to_numpy(np.float64).T
        found = dict(zip(places.tolist(), numbers, strict=True))
    return [found[at] if at in found else frame[at].to_numpy() for at in frame]


class TextFile:
    """Delimited text."""

    sheet = None

    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self.encoding = path, encoding
        self.lines: list[str] = []
        size = 0
        with self._open() as file:
            for line in islice(file, _HEAD_ROWS):
                self.lines.append(line)
                size += len(line)
                if size > _HEAD_CHARACTERS and len(self.lines) >= 10:
                    break
        self.delimiter = _find_delimiter(self.lines)

    def _open(self) -> IO[str]:
        return open_file(self.path, "rt", self.encoding)

    def _skip(self, file: IO[str], n_rows: int) -> None:
        for _ in islice(_split(file, self.delimiter), n_rows):
            pass

    def rows(self) -> Iterator[Row]:
        """Yield every row as text."""
        with self._open() as file:
            yield from _split(file, self.delimiter)

    def head(self, start: int = 0) -> list[Row]:
        """Return a few rows, from row `start` on."""
        return list(islice(self.rows(), start, start + len(self.lines)))

    def columns(
        self, start: int, width: int, text: Collection[int], notation: Notation
    ) -> Columns:
        """Return the columns from row `start` on; those in `text` stay as written."""
        pd = require("pandas", "app")
        with self._open() as file, warnings.catch_warnings():
            self._skip(file, start)
            # Columns that mix numbers and text are sorted out by the caller.
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            try:
                frame = pd.read_csv(
                    file,
                    sep=r"\s+" if self.delimiter == " " else self.delimiter,
                    names=range(width),
                    index_col=False,
                    # The space, stripped later, keeps the name "NA" from being a gap.
                    converters=dict.fromkeys(text, "{} ".format),
                    decimal=notation.decimal,
                    na_values=list(notation.missing),
                    keep_default_na=False,
                    skipinitialspace=True,
                    # Reading in chunks pays for each column once in every chunk.
                    low_memory=width < _WIDE,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning):
                self._check_widths(start, width)
                raise csv.Error from None
        columns = _as_arrays(frame)
        texts = chain.from_iterable(c for c in columns if c.dtype == object)
        quoted = [t for t in texts if isinstance(t, str) and self.delimiter in t]
        # Two stray quotation marks make one cell of all the rows between them.
        if any("\n" in t and t.count(self.delimiter) >= width - 1 for t in quoted):
            raise csv.Error
        # pandas pads a short row, which then ends in a gap.
        last = frame[width - 1]
        if (last.isna() | (last == " ")).any():
            expected = (width - 1) * len(frame) + "".join(quoted).count(self.delimiter)
            if self.delimiter == " " or self._count_delimiters(start) != expected:
                self._check_widths(start, width)
        return columns

    def _count_delimiters(self, start: int) -> int:
        with self._open() as file:
            self._skip(file, start)
            blocks = iter(lambda: file.read(2**17).encode(), b"")
            found = (np.frombuffer(b, np.uint8) == ord(self.delimiter) for b in blocks)
            return sum(map(np.count_nonzero, found))

    def _check_widths(self, start: int, width: int) -> None:
        """Refuse a row with too few or too many cells: its values may have shifted."""
        for row in islice(self.rows(), start, None):
            if len(row) == width or not "".join(row).strip() or row[0] == GEO_END:
                continue
            if any("\n" in cell for cell in row):
                raise csv.Error
            raise ValueError(
                f"the row {listed(row, 1)} has {len(row)} cell(s), not {width}. "
                "Complete or delete it, and put quotes round any cell that holds "
                f"{self.delimiter!r}."
            )


class Worksheet:
    """One sheet of a workbook."""

    delimiter = None

    def __init__(self, path: Path, sheet: str | int | None) -> None:
        calamine = require("python_calamine", "app")
        try:
            with open_file(path, "rb") as file, warnings.catch_warnings():
                # Some releases announce a change to merged cells, which we don't use.
                warnings.filterwarnings("ignore", ".*load_merged_cells")
                book = calamine.CalamineWorkbook.from_filelike(file)
                self.sheet = _choose_sheet(book, sheet)
                found = book.get_sheet_by_name(self.sheet)
            self._cells = found.to_python(skip_empty_area=False) if found.height else []
        except calamine.CalamineError as error:
            raise ValueError(f"this is not a readable workbook ({error}).") from None

    def rows(self) -> Iterator[Row]:
        """Yield every row as text."""
        return ([as_text(cell) for cell in row] for row in self._cells)

    def head(self, start: int = 0) -> list[Row]:
        """Return a few rows, from row `start` on."""
        count = max(
            10, min(_HEAD_ROWS, 200_000 // max(map(len, self._cells), default=1))
        )
        return list(islice(self.rows(), start, start + count))

    def columns(
        self, start: int, width: int, text: Collection[int], notation: Notation
    ) -> Columns:
        """Return the columns from row `start` on; those in `text` stay as written."""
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
        raise ValueError(f"`sheet` must be one of {listed(names, 20)}; got {sheet!r}.")
    visible = require("python_calamine", "app").SheetVisibleEnum.Visible
    names = [
        one.name for one in book.sheets_metadata if one.visible == visible
    ] or names
    if len(names) == 1:
        return names[0]
    sizes = Counter({name: _n_filled(book.get_sheet_by_name(name)) for name in names})
    (largest, size), (_, next_size) = sizes.most_common(2)
    if size < 4 * next_size:
        raise AmbiguousFileError(f"choose one of {listed(names, 20)} with `sheet`.")
    return largest


Source: TypeAlias = TextFile | Worksheet


def open_source(path: Path, sheet: str | int | None, encoding: str) -> Source:
    """Open a workbook or delimited text, by the file's extension."""
    if suffix_of(path) in _WORKBOOKS:
        return Worksheet(path, sheet)
    return TextFile(path, encoding)
