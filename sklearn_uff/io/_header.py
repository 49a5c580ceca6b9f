"""The top of a table: its header, and the rows of text between that and the data."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice, takewhile, zip_longest

from .._utils.checks import check_number
from .._utils.errors import Parameter, ParameterError
from ._files import AmbiguousFileError
from ._model import Options, Remark
from ._names import as_text, listed
from ._numbers import MISSING, looks_measured
from ._sources import Row, Source
from ._titles import CLASSES, announces_names, is_identifier, simplified

#: Enough columns to tell a header from a title, however wide the table is.
HEAD_COLUMNS = 200


@dataclass(frozen=True)
class Header:
    """A table's titles, and where its data begins. Rows are counted from 0."""

    titles: Row
    row: int
    start: int
    #: The first rows of data, as text.
    body: list[Row]
    #: Rows that describe the columns, with one cell for each title.
    annotations: list[Row] = field(default_factory=list)


def row_numbers(given: int | Collection[int] | None) -> list[int] | None:
    """Check `header_rows`, and return it as a list."""
    if given is None:
        return None
    numbers = list(given) if isinstance(given, Collection) else [given]
    for number in numbers:
        check_number(
            "header_rows", number, integer=True, at_least=int(len(numbers) > 1)
        )
    return sorted(set(numbers)) or None


def read_header(source: Source, rows: Sequence[int] | None, skip: int = 0) -> Header:
    """Read the header from `rows`, counted from 1, and pass over `skip` more rows."""
    if rows is None or not any(rows):
        row = 0 if source.starts_with_header else find_header(source.head())
        cells = source.head(row)[0]
        start = row + (rows is None)
        if rows is not None:
            cells = [str(at + 1) for at in range(len(cells))]
    else:
        row, start = min(rows) - 1, max(rows)
        top = list(islice(source.rows(), start))
        if len(top) < start:
            raise ParameterError(
                Parameter("header_rows"), f" names row {start}, of only {len(top)}."
            )
        cells = _joined([top[number - 1] for number in rows])
    body = source.head(start + skip)
    # Perseus describes its columns in rows below the header.
    described = sum(row[0].startswith("#!{") for row in body if row)
    body = body[described:]
    return Header(align_header(cells, body), row, start + skip + described, body)


def _joined(rows: list[Row]) -> Row:
    """Join header rows. A title in an upper row spans the empty cells to its right."""

    def span(left: Row, cells: Row) -> Row:
        if not cells[-1]:  # Nothing spans a column with no title of its own.
            return cells
        return [cell or beside for cell, beside in zip(cells, left, strict=True)]

    columns = [list(map(as_text, cells)) for cells in zip_longest(*rows)]
    spanned = [*columns[:1], *accumulate(columns[1:], span)]
    return [" ".join(filter(None, cells)) for cells in spanned]


def find_header(head: Sequence[Row]) -> int:
    """Return the first row that reaches across the table, past any title rows."""
    filled = {
        place: {at for at, cell in enumerate(row[:HEAD_COLUMNS]) if cell.strip()}
        for place, row in enumerate(head)
        if "".join(row[:HEAD_COLUMNS]).strip()
    }
    if not filled:
        raise ValueError("the file is empty.")
    comments = _comments(head, filled)
    corner = {min(map(min, filled.values()))}  # which a header may leave empty
    sizes = {at: len(filled[at] | corner) for at in filled if at not in comments}
    widest = max(sizes.values(), default=0)
    return next((at for at, size in sizes.items() if 2 * size > widest), min(filled))


def _comments(head: Sequence[Row], filled: Collection[int]) -> set[int]:
    """Return the rows that are comments. A header, too, may start with "#"."""
    marked = list(takewhile(lambda at: head[at][0].startswith("#"), filled))
    comments = {at for at in filled if re.match(r"#(\W|$)", head[at][0])}

    def cells_below(at: int) -> Row:
        return (
            list(map(str.strip, head[at + 1][:HEAD_COLUMNS]))
            if at + 1 in filled
            else []
        )

    if marked:
        cells = cells_below(marked[-1])
        if any(map(is_identifier, cells)) and not any(map(looks_measured, cells)):
            return comments.union(
                marked
            )  # The header follows, as in cBioPortal's files.
    if comments:
        last = max(comments)
        has_numbers = any(map(looks_measured, cells_below(last)[1:]))
        if has_numbers and len(head[last]) == len(head[last + 1]):
            comments.remove(last)
    return comments


def align_header(header: Row, body: Sequence[Row]) -> Row:
    """Return one title for each cell of the rows below."""
    titles = [as_text(cell) for cell in header]
    rows = [row for row in body if any(map(str.strip, row))]
    if not rows:
        raise ValueError("there are no rows of data below the header.")
    widths = Counter(map(len, rows))
    width = len(titles) if len(titles) in widths else widths.most_common(1)[0][0]
    # R writes no title above the row names.
    if width == len(titles) + 1 and any(row[-1].strip() for row in rows):
        return ["", *titles]
    # Empty cells at the end of the header, or of the rows, are only padding.
    used = max(at for row in (titles, rows[0]) for at, cell in enumerate(row) if cell)
    if used >= len(titles) or any(titles[width:]):
        return titles
    return (titles + [""] * width)[:width]


def check_is_header(header: Header) -> None:
    """Refuse a first row that reads as data, unless its corner cell says otherwise."""
    corner, *titles = header.titles[:HEAD_COLUMNS]
    cells = [title.replace(" ", "_") for title in titles if title not in MISSING]
    measured = list(map(looks_measured, cells))
    if (
        corner
        and not announces_names(corner)
        and 2 * sum(measured) >= len(cells) > 0
        and measured[-1]
    ):
        raise AmbiguousFileError(
            f"the first row ({listed(header.titles)}) looks like data. Set ",
            Parameter("header_rows", 0),
            " if there is no header, or ",
            Parameter("header_rows", header.row + 1),
            " if this is it.",
        )


def second_header_error(header: Header) -> AmbiguousFileError:
    """Return the error for a header that the next row seems to continue."""
    first = header.row + 1
    return AmbiguousFileError(
        f"the row below {listed(header.titles)} looks like a second header. Set ",
        Parameter("header_rows"),
        f" to the row of titles ({first} or {first + 1}), or to both to join them.",
    )


def check_row_above(source: Source, header: Header) -> list[Remark]:
    """Doubt a skipped title row whose cells span groups of columns, as merged ones do.

    It is an error if the titles need that row to be told apart.
    """
    above = list(map(as_text, source.head(header.row - 1)[0])) if header.row else []
    filled = [at for at, cell in enumerate(above) if cell]
    corner = min(at for row in header.body for at, c in enumerate(row) if c.strip())
    groups = [at for at in filled if corner < at < len(header.titles)]
    # The words of a title or a comment follow one another from the corner on.
    if len(groups) < 2 or all(above[corner : groups[-1]]) or above[0].startswith("#"):
        return []
    titles, joined = (
        list(filter(None, row[groups[0] :]))
        for row in (header.titles, _joined([above, header.titles]))
    )
    if len(set(titles)) < len(titles) and len(set(joined)) == len(joined):
        raise second_header_error(replace(header, titles=above, row=header.row - 1))
    return [
        (
            f"The row with {listed([above[at] for at in groups])} is skipped as a "
            "title. To join it to the header, set ",
            Parameter("header_rows"),
            f" to both {header.row} and {header.row + 1}.",
        )
    ]


def take_text_rows(header: Header, options: Options) -> Header:
    """Move the rows of words that top the columns of numbers to the annotations."""
    gaps = MISSING.union(options.missing)
    body = [[cell.strip() for cell in row[:HEAD_COLUMNS]] for row in header.body]
    # Rows of data show which columns hold numbers; a few of them are enough.
    numeric = {
        at
        for row in body[:10] + body[-5:]
        for at, cell in enumerate(row)
        if at and looks_measured(cell)
    }
    taken = 0
    for place, row in enumerate(body):
        cells = [row[at] for at in numeric if at < len(row) and row[at] not in gaps]
        n_words = sum(not looks_measured(cell) for cell in cells)
        is_class = any(CLASSES.fullmatch(simplified(cell)) for cell in row[:1])
        has_letters = any(map(str.isalpha, "".join(cells)))
        if 2 * n_words > len(numeric) or (is_class and has_letters):
            taken = place + 1
        elif any(row):
            break
    rows = [row for row in header.body[:taken] if "".join(row).strip()]
    start, body = header.start + taken, header.body[taken:]
    return replace(header, start=start, body=body, annotations=rows)
