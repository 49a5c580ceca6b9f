"""The table reader. Each tabular format is a few lines on top of it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.typing import FloatArray, MatrixLike, Table
from . import _layout
from ._names import Names, as_names, as_text, listed, make_unique
from ._numbers import AMBIGUOUS, MISSING, Notation, find_decimal_mark
from ._rows import check_rows_are_features, measured_rows
from ._sources import GEO_END, Columns, Row, Source


@dataclass(frozen=True)
class Options:
    """What the user said about a table."""

    features: str | None
    columns: re.Pattern[str] | None
    decimal: str | None
    missing: Collection[str]


@dataclass
class Axis:
    """The samples or the features of a matrix."""

    originals: Names
    annotations: Table = field(default_factory=dict)
    #: The names to use, where the format wraps them in a path or a prefix.
    shortened: Names | None = None


@dataclass
class Matrix:
    """Samples x features. A table starts out with its columns as the samples."""

    data: MatrixLike
    samples: Axis
    features: Axis
    n_rows_left_out: int = 0


def read_table(
    source: Source,
    options: Options,
    *,
    header: int | None = None,
    skip: int = 0,
    identifiers: int | None = None,
    first_value: int = 0,
    closed: bool = False,
) -> Matrix:
    """Read a table, working out whatever the format does not fix.

    `header` is the header's row, `skip` the number of rows between it and the data,
    `identifiers` the column of names and `first_value` the first that can hold data.
    A `closed` table must end in GEO's closing line.
    """
    if header is None:
        header = _layout.find_header(source.head())
    head = source.head(header)
    # Perseus describes its columns in rows below the header.
    skip += sum(row[0].startswith("#!{") for row in head[1:] if row)
    body = head[1 + skip :]
    titles = _layout.align_header(head[0] if head else [], body)
    notation = _find_notation(source, body, options)
    named = _layout.find_annotations(titles, options.features)
    text = {0, *named, *range(first_value), *_layout.text_columns(titles, body)}
    columns = source.columns(header + 1 + skip, len(titles), text, notation)
    # A title that stands apart, with nothing below it, is a note.
    kept = [
        at
        for at, title in enumerate(titles)
        if (title and (at < 2 or titles[at - 1])) or _filled(columns[at]).any()
    ]
    if len(kept) < 2:
        raise ValueError(
            "found no table. It needs a header and at least two columns, separated "
            "by tabs, commas or semicolons."
        )
    named = {place for place, at in enumerate(kept) if at in named}
    titles = [titles[at] for at in kept]
    columns = _without_empty_rows([columns[at] for at in kept])

    picked = _pick(titles, options.columns)
    if identifiers is None:
        _layout.check_is_header(titles)
        identifiers = _layout.find_identifiers(titles, columns, notation, picked, named)
    if identifiers == 1 and not titles[0]:
        named.add(0)
    numbered = range(1, len(columns[0]) + 1)
    names = as_names(numbered if identifiers is None else columns[identifiers])
    if closed and names[-1] != GEO_END:
        raise ValueError(f"the file is cut short: its last line must be {GEO_END}.")
    end = len(names) - (names[-1] == GEO_END)
    beside = [column for at, column in enumerate(columns) if at != identifiers]
    measured = measured_rows(names[:end], beside)
    rows = slice(end) if measured.all() else np.flatnonzero(measured)
    names, columns = names[rows], [column[rows] for column in columns]

    candidates = [
        at
        for at in (range(len(titles)) if picked is None else picked)
        if at != identifiers
        and at >= first_value
        and (picked or first_value or at not in named)
    ]
    if not first_value:
        candidates = _value_columns(candidates, columns, notation, picked is not None)
    if not candidates or not names.size:
        raise ValueError(f"found no numbers below the header {listed(titles)}.")
    others = sorted(set(range(len(titles))) - {*candidates, identifiers})
    keys = make_unique(as_names(titles[at] for at in others))
    annotations = {
        key: as_names(columns[at]) for key, at in zip(keys, others, strict=True)
    }
    samples = np.array([titles[at] for at in candidates], dtype=object)
    data = _values([columns[at] for at in candidates], samples, names, notation)
    if options.features == "rows" and not first_value:
        check_rows_are_features(samples, names, data)
    if options.features and not (picked or first_value):
        _layout.warn_of_doubtful_annotations(titles, others, candidates)
    return Matrix(data, Axis(samples), Axis(names, annotations), end - names.size)


def _find_notation(source: Source, body: Sequence[Row], options: Options) -> Notation:
    missing = MISSING.union(options.missing)
    if options.decimal is not None:
        return Notation(options.decimal, True, missing)
    cells = [cell.strip() for row in body for cell in row[1 : _layout.HEAD_COLUMNS]]
    decimal = find_decimal_mark(cells)
    # 980 beside 1.020 and 12.345: the points may well mark thousands.
    if decimal is None and source.delimiter in ("\t", ";"):
        doubtful = list(filter(AMBIGUOUS.fullmatch, cells))
        if doubtful and any(re.fullmatch(r"[1-9]\d{0,2}", cell) for cell in cells):
            raise ValueError(_ambiguity(doubtful[0]))
    return Notation(decimal or ".", False, missing)


def _ambiguity(cell: str) -> str:
    return (
        f"{cell!r} could be {cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}. "
        "Set `decimal` to the file's decimal mark, '.' or ','."
    )


def _filled(
    column: NDArray[Any], blanks: Collection[str] = MISSING
) -> NDArray[np.bool_]:
    if column.dtype != object:
        return column == column
    return np.array([as_text(cell) not in blanks for cell in column], dtype=bool)


def _without_empty_rows(columns: Columns) -> Columns:
    empty = np.arange(len(columns[0]))
    for at in reversed(range(len(columns))):
        empty = empty[~_filled(columns[at][empty], MISSING if at else [""])]
        if not empty.size:
            return columns
    return [np.delete(column, empty) for column in columns]


def _pick(titles: Row, pattern: re.Pattern[str] | None) -> list[int] | None:
    if pattern is None:
        return None
    picked = [at for at, title in enumerate(titles) if pattern.search(title)]
    if not picked:
        raise ValueError(
            f"`columns` ({pattern.pattern!r}) matches none of {listed(titles, 8)}."
        )
    return picked


def _value_columns(
    candidates: list[int], columns: Columns, notation: Notation, picked: bool
) -> list[int]:
    numeric = [at for at in candidates if not _layout.holds_text(columns[at], notation)]
    if picked or not numeric:
        return numeric
    # Text amid the values is not passed over: it is a spoilt sample, or it shows
    # that the numbers on one side of it are annotations.
    return [at for at in candidates if numeric[0] <= at <= numeric[-1]]


def _values(
    columns: Columns, titles: Names, names: Names, notation: Notation
) -> FloatArray:
    data = np.empty((len(columns), len(names)))
    for at, column in enumerate(columns):
        data[at], stray = notation.numbers(column)
        if not titles[at]:
            row = int(_filled(column).argmax())
            raise ValueError(
                f"the column with {as_text(column[row])!r} in row {names[row]!r} has "
                "no name. Delete it, or name it in the table's single header row."
            )
        if stray.any():
            row = int(stray.argmax())
            raise ValueError(_stray_cell(columns, titles, names, at, row, notation))
    plain = Notation(notation.decimal, True, ())
    for code in map(plain.number, set(notation.missing) - MISSING):
        if code is not None:
            data[data == code] = np.nan
    return data


def _stray_cell(
    columns: Columns, titles: Names, names: Names, at: int, row: int, notation: Notation
) -> str:
    cell = as_text(columns[at][row])
    place = f"row {listed([names[row]])}, column {listed([titles[at]])}"
    if AMBIGUOUS.fullmatch(cell):
        return f"in {place}, {_ambiguity(cell)}"
    if find_decimal_mark([cell]) not in (None, notation.decimal):
        way_out = "Use one decimal mark throughout, and name it with `decimal`."
    elif (
        row == 0
        and len(columns) > 1
        and all(notation.numbers(column[:1])[1].all() for column in columns)
    ):
        way_out = "That row looks like a second header or units; keep one header row."
    else:
        way_out = (
            "Correct it, list it in `missing` if it marks a gap, or pick the columns "
            "of values with `columns`."
        )
    return f"{place} holds {listed([cell])}, which is not a finite number. {way_out}"
