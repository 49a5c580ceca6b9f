"""From a table's text to its columns, and from its columns to numbers."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from .._utils.errors import Parameter, ParameterError
from .._utils.typing import FloatArray
from ._cells import Cells, filled
from ._files import AmbiguousFileError
from ._header import HEAD_COLUMNS, Header
from ._model import Options
from ._names import as_text, listed
from ._numbers import AMBIGUOUS, MISSING, Notation, find_decimal_mark, looks_measured
from ._sources import Columns, Source
from ._titles import CORNER

#: Keeping text as written is slow. A tool lists its names within this many columns,
#: and then hundreds of columns about the samples.
_LEADING_COLUMNS = 25


def read_cells(
    source: Source,
    header: Header,
    options: Options,
    text: Collection[int],
    values: Sequence[int] | None,
) -> Cells:
    """Read the rows below the header, leaving out empty rows and margins.

    The columns in `text` stay as written. `values` are those that the format fixes.
    """
    titles = header.titles
    notation = _find_notation(source, header, options, values)
    reach = HEAD_COLUMNS if values is None else _LEADING_COLUMNS
    as_written = {0, *text, *_text_columns(header, reach).difference(values or ())}
    arrays = source.columns(
        header.start, len(titles), as_written, notation, options.annotation_rows or ()
    )
    # A title that stands apart, with nothing below it, is a note.
    columns = {
        at: column
        for at, column in enumerate(arrays)
        if at in text
        or (titles[at] and (at < 2 or titles[at - 1]))
        or filled(column).any()
    }
    if len(columns) < 2:
        raise ParameterError(
            "found no table. It needs a header and at least two columns; name an "
            "unusual separator with ",
            Parameter("separator"),
            ".",
        )
    cells = Cells(titles, columns, notation, list(header.annotations))
    first, *others = columns.values()
    empty = np.arange(len(first))
    for column in reversed(others):
        empty = empty[~filled(column[empty])]
        if not empty.size:
            break
    kept = np.ones(len(first), bool)
    kept[empty] = filled(first[empty], [""])
    if not kept.any():
        raise ValueError("there are no rows of data below the header.")
    if not kept.all():
        cells.columns = {at: column[kept] for at, column in columns.items()}
    return cells


def _text_columns(header: Header, reach: int) -> set[int]:
    """Return the columns that may hold names, in which ``NA`` and ``007`` must last."""
    titles = header.titles[:reach]
    words = {
        at
        for row in header.body[:5]
        for at, cell in enumerate(map(str.strip, row[: len(titles)]))
        if cell not in MISSING and not looks_measured(cell)
    }
    return words | {
        at for at, title in enumerate(header.titles) if CORNER.fullmatch(title.lower())
    }


def _find_notation(
    source: Source, header: Header, options: Options, values: Sequence[int] | None
) -> Notation:
    missing = MISSING.union(options.missing)
    if options.decimal is not None:
        return Notation(options.decimal, True, missing)
    places = (range(1, len(header.titles)) if values is None else values)[:HEAD_COLUMNS]
    cells = [row[at].strip() for row in header.body for at in places if at < len(row)]
    decimal = find_decimal_mark(cells)
    # 980 beside 1.020 and 12.345: the points may well mark thousands.
    if decimal is None and source.delimiter in ("\t", ";"):
        doubtful = list(filter(AMBIGUOUS.fullmatch, cells))
        if doubtful and any(re.fullmatch(r"[1-9]\d{0,2}", cell) for cell in cells):
            raise _ambiguity("", doubtful[0])
    return Notation(decimal or ".", False, missing)


def _ambiguity(place: str, cell: str) -> AmbiguousFileError:
    return AmbiguousFileError(
        f"{place}{cell!r} could be {cell.replace(',', '.')} or "
        f"{re.sub('[.,]', '', cell)}. Set ",
        Parameter("decimal"),
        " to the file's decimal mark, '.' or ','.",
        choices=".,",
    )


def _room_for(columns: Columns) -> FloatArray:
    """Return an array with a row for each column: the one they lie in, if they do.

    Fresh memory for a large table costs a fifth of the time that parsing it does.
    """
    block, shape = columns[0].base, (len(columns), len(columns[0]))
    if (
        isinstance(block, np.ndarray)
        and (block.shape, block.dtype) == (shape, np.float64)
        and block.flags.carray  # contiguous and writable
        and all(
            (column.ctypes.data, column.strides) == (row.ctypes.data, row.strides)
            for column, row in zip(columns, block, strict=True)
        )
    ):
        return block
    return np.empty(shape)


def read_values(cells: Cells, values: Sequence[int]) -> FloatArray:
    """Return the columns `values` as an array of shape (n_values, n_rows)."""
    notation, names = cells.notation, cells.names
    data = _room_for([cells.columns[at] for at in values])
    for place, at in enumerate(values):
        column = cells.columns[at]
        data[place], stray = notation.numbers(column)
        if not cells.titles[at]:
            row = int(filled(column).argmax())
            raise ParameterError(
                f"the column with {as_text(column[row])!r} in row {names[row]!r} has "
                "no name. If the header takes several rows, list them in ",
                Parameter("header_rows"),
                "; to leave the column out, set ",
                Parameter("annotation_columns", at + 1),
                ".",
            )
        if stray.any():
            row = int(stray.argmax())
            raise _stray_cell(cells, at, as_text(column[row]), names[row])
    for code in notation.codes.values():
        np.putmask(data, data == code, np.nan)
    return data


def _stray_cell(cells: Cells, at: int, cell: str, name: str) -> ParameterError:
    place = f"row {listed([name])}, column {listed([cells.titles[at]])}"
    if AMBIGUOUS.fullmatch(cell):
        return _ambiguity(f"in {place}, ", cell)
    fault = f"{place} holds {listed([cell])}, which is not a finite number. "
    if find_decimal_mark([cell]) not in (None, cells.notation.decimal):
        return ParameterError(
            f"{fault}The table needs one decimal mark throughout; name it with ",
            Parameter("decimal"),
            ".",
        )
    return ParameterError(
        f"{fault}If it marks a gap, list it in ",
        Parameter("missing"),
        ". If its row or column is not data, list that in ",
        Parameter("annotation_rows"),
        " or ",
        Parameter("annotation_columns"),
        ", or pick the values with ",
        Parameter("columns"),
        ".",
    )
