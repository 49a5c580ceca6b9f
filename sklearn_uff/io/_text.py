"""Cells from delimited text."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from .._utils.errors import Parameter, ParameterError
from .._utils.optional import require
from ._containers import first_bytes
from ._files import open_file
from ._names import as_text, listed
from ._numbers import Notation
from ._sources import HEAD_ROWS, Columns, Row, Source

#: The top of a very wide file is cut short at this size.
_HEAD_CHARACTERS = 2_000_000
#: From this many columns on, pandas' cost for each column outweighs that of its cells.
_WIDE = 2000
_QUOTED = re.compile(r'"[^"]*"')
#: No text has these, in UTF-8 or in any encoding of one byte a letter.
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")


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
            for line in islice(file, HEAD_ROWS):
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
