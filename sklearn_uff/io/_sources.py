"""Cells from delimited text, workbooks and Parquet files, behind one interface."""

import csv
import re
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._utils.errors import Parameter, ParameterError
from .._utils.optional import require
from ._containers import WORKBOOKS, first_bytes
from ._files import AmbiguousFileError, open_file, suffix_of
from ._names import as_names, as_text, listed
from ._numbers import Notation

Row: TypeAlias = list[str]
Columns: TypeAlias = list[NDArray[Any]]

#: A table's layout is worked out from this many rows at the top of the file, or from
#: fewer if they are very wide.
_HEAD_ROWS = 100
_HEAD_CHARACTERS = 2_000_000
_HEAD_CELLS = 200_000
#: From this many columns on, pandas' cost for each column outweighs that of its cells.
_WIDE = 2000
_QUOTED = re.compile(r'"[^"]*"')
#: No text has these, in UTF-8 or in any encoding of one byte a letter.
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_SEPARATORS = {"tab": "\t", r"\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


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


def _head_rows(width: int) -> int:
    return max(10, min(_HEAD_ROWS, _HEAD_CELLS // max(width, 1)))


def _unquoted(cell: Any) -> Any:
    """Take off the quotation marks that a spreadsheet or R puts round a whole cell."""
    if isinstance(cell, str) and '"' in cell:
        text = cell.strip()
        inner = text[1:-1]
        if len(text) > 1 and text[0] == text[-1] == '"' not in inner.replace('""', ""):
            return inner.replace('""', '"')
    return cell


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
    numeric = {}
    if frame.shape[1] >= _WIDE:  # One copy is cheaper than that many Series.
        places = np.flatnonzero([dtype.kind in "fiu" for dtype in frame.dtypes])
        numbers = frame.take(places, axis=1).to_numpy(np.float64).T
        numeric = dict(zip(places.tolist(), numbers, strict=True))
    return [numeric[at] if at in numeric else frame[at].to_numpy() for at in frame]


class TextFile(Source):
    """Delimited text."""

    delimiter: str

    def __init__(self, path: Path, encoding: str, separator: str | None) -> None:
        self.path, self.encoding = path, encoding
        start = first_bytes(path)
        is_wide = start.startswith((b"\xff\xfe", b"\xfe\xff")) or re.search(
            "16|32", encoding
        )
        if _CONTROL.search(start) and not is_wide:
            raise ValueError(
                "found no table: this is a binary file of an unknown kind."
            )
        lines: list[str] = []
        size = 0
        with self._open() as file:
            for line in islice(file, _HEAD_ROWS):
                lines.append(line)
                size += len(line)
                if size > _HEAD_CHARACTERS and len(lines) >= 10:
                    break
        if lines and "\0" in lines[0]:  # UTF-16 without its byte-order mark
            raise UnicodeError
        self._n_head_rows = len(lines)
        self.delimiter = separator or _find_delimiter(lines)

    def _open(self) -> IO[str]:
        return open_file(self.path, "rt", self.encoding)

    def _split(self, lines: Iterator[str]) -> Iterator[Row]:
        delimiter = self.delimiter
        for line in lines:
            if '"' not in line:
                yield (
                    line.split()
                    if delimiter == " "
                    else line.rstrip("\n").split(delimiter)
                )
            elif self.has_quoting:
                # A quoted cell may run on into the next lines.
                rest = chain([line.strip() if delimiter == " " else line], lines)
                yield next(csv.reader(rest, delimiter=delimiter, skipinitialspace=True))
            else:
                yield list(map(_unquoted, line.rstrip("\n").split(delimiter)))

    def _skip(self, file: IO[str], n_rows: int) -> None:
        for _ in islice(self._split(file), n_rows):
            pass

    def rows(self) -> Iterator[Row]:
        with self._open() as file:
            yield from self._split(file)

    def _columns(
        self,
        start: int,
        width: int,
        text: Collection[int],
        notation: Notation,
        notes: Collection[str],
    ) -> Columns:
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
                    na_values=list(set(notation.missing) - set(notation.codes)),
                    keep_default_na=False,
                    skipinitialspace=True,
                    quoting=csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE,
                    # Reading in chunks pays for each column once in every chunk.
                    low_memory=width < _WIDE,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning):
                self._check_widths(start, width, notes)
                raise csv.Error from None
        columns = _as_arrays(frame)
        if not self.has_quoting:
            unquoted = np.frompyfunc(_unquoted, 1, 1)
            columns = [unquoted(c) if c.dtype == object else c for c in columns]
        quoted = [
            cell
            for column in columns
            if column.dtype == object
            and self.delimiter in "".join(map(str, set(column.tolist())))
            for cell in column
            if isinstance(cell, str) and self.delimiter in cell
        ]
        # Two stray quotation marks make one cell of all the rows between them.
        if any("\n" in t and t.count(self.delimiter) >= width - 1 for t in quoted):
            raise csv.Error
        # pandas pads a short row, which then ends in a gap.
        last = frame[width - 1]
        if (last.isna() | (last == " ")).any():
            n_rows = len(frame) - (self.closing_line is not None)
            expected = (width - 1) * n_rows + "".join(quoted).count(self.delimiter)
            if self.delimiter == " " or self._count_delimiters(start) != expected:
                self._check_widths(start, width, notes)
        return columns

    def _count_delimiters(self, start: int) -> int:
        with self._open() as file:
            self._skip(file, start)
            blocks = iter(lambda: file.read(2**17).encode(), b"")
            masks = (np.frombuffer(b, np.uint8) == ord(self.delimiter) for b in blocks)
            return sum(map(np.count_nonzero, masks))

    def _check_widths(self, start: int, width: int, notes: Collection[str]) -> None:
        """Refuse a row with too few or too many cells: its values may have shifted."""
        for row in islice(self.rows(), start, None):
            if (self.least_width or width) <= len(row) <= width:
                continue
            if not "".join(row).strip() or row[0].lower() == self.closing_line:
                continue
            if any("\n" in cell for cell in row):
                raise csv.Error
            fault = f"the row {listed(row, 1)} has {len(row)} cell(s), not {width}. "
            if len(row) > width:
                raise ParameterError(
                    f"{fault}A cell that holds {self.delimiter!r} needs quotes round "
                    "it. If the header or the separator was mistaken, set ",
                    Parameter("header_rows"),
                    " or ",
                    Parameter("separator"),
                    ".",
                )
            if as_text(row[0]) not in notes:
                raise ParameterError(
                    f"{fault}The file may be cut short. If the row is a note, "
                    "list it in ",
                    Parameter("annotation_rows"),
                    ".",
                )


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
        self._n_head_rows = _head_rows(max(map(len, self._cells), default=1))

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


class ParquetFile(Source):
    """A Parquet table, whose header counts as its first row."""

    starts_with_header = True

    def __init__(self, path: Path) -> None:
        self.path = path
        pa, parquet = require("pyarrow", "app"), require("pyarrow.parquet", "app")
        try:
            with open_file(path, "rb") as file:
                table = parquet.ParquetFile(file).read()
        except (pa.ArrowException, OSError):
            raise ValueError("this Parquet file is cut short or damaged.") from None
        # pandas stores an index last, under a made-up title if it had none.
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        titles = table.column_names
        order = sorted(range(len(titles)), key=lambda at: titles[at] not in index)
        self._titles = [re.sub(r"__index_level_\d+__", "", titles[at]) for at in order]
        self._arrays = [
            column.cast(pa.float64()) if pa.types.is_decimal(column.type) else column
            for column in map(table.column, order)
        ]
        self._n_rows, self._n_head_rows = table.num_rows, _head_rows(len(titles))

    def rows(self) -> Iterator[Row]:
        yield self._titles
        for start in range(0, self._n_rows, self._n_head_rows):
            block = [
                a.slice(start, self._n_head_rows).to_pylist() for a in self._arrays
            ]
            yield from (list(map(as_text, row)) for row in zip(*block, strict=True))

    def _columns(self, start: int, *_: Any) -> Columns:
        columns = (array.slice(max(start - 1, 0)) for array in self._arrays)
        types = require("pyarrow", "app").types
        return [
            column.to_numpy()
            if types.is_floating(column.type) or types.is_integer(column.type)
            else as_names(column.to_pylist())
            for column in columns
        ]


def is_workbook(path: Path) -> bool:
    """Tell a workbook from text, which some programs save under the same extension."""
    signatures = (b"PK", b"\xd0\xcf")
    return suffix_of(path) in WORKBOOKS and first_bytes(path).startswith(signatures)


def open_source(
    path: Path, sheet: str | int | None, encoding: str, separator: str | None
) -> Source:
    """Open a workbook, a Parquet file or delimited text, by the file's extension."""
    if separator is not None:
        separator = _SEPARATORS.get(str(separator).lower(), separator)
        if not re.fullmatch(r"[\t !#-/:-@\[-`{-~]", str(separator)):
            raise ParameterError(
                Parameter("separator"),
                " must be a punctuation mark, 'tab', 'comma', 'semicolon' or 'space'; "
                f"got {separator!r}.",
            )
    if is_workbook(path):
        return Worksheet(path, sheet)
    if suffix_of(path) in WORKBOOKS and separator is None:
        raise ParameterError(
            "this is not a readable workbook. If it is a text file under a workbook's "
            "name, as many programs write, set ",
            Parameter("separator"),
            ", usually to tab.",
        )
    if suffix_of(path) in (".parquet", ".pq"):
        return ParquetFile(path)
    return TextFile(path, encoding, separator)
