"""Where a table's header is, and which of its columns hold what."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._names import as_text, listed
from ._numbers import MISSING, Notation, looks_measured
from ._sources import Row

# Titles are matched in lower case, with only their letters and digits.
_THING = (
    "gene|entrez(gene)?|ensembl|probe(set)?|transcript|protein|feature|metabolite"
    "|compound|clone|image|locus|tax|sample|patient|subject|donor|cell|run|row"
)
_IDENTIFIER = re.compile(
    rf"({_THING})s?(id|name|symbol|no|number)?s?|u?ids?|idref|names?|symbol|accession"
    r"|barcode|idx|index|no|number|unnamed0|mz|ppm|time|wavelength"
)
_ID_SUFFIX = re.compile(r"[ ._-](?i:ids?)$|[a-z]IDs?$")
_ANNOTATION = re.compile(
    r"(gene|transcript|effective|eff)?(length|start|end|type|biotype)|description"
    r"|chr|chrom|chromosome|strand|position|width|gc(content|percent)|rt|retentiontime"
    r"|gweight|gorder|(adj)?pval(ue)?|padj|qvalue|fdr|log2?(fc|foldchange)|basemean"
    r"|mean|average|median|sum|total|notes?|comments?|remarks?"
    r"|class|label|target|y|group|condition|treatment|diagnosis|status|outcome|subtype"
    r"|batch|plate|replicate|cluster|timepoint|age|sex|gender|(run|injection)?order"
)
DESCRIPTION = re.compile(r"description|(gene|protein)?(name|symbol|title)s?")

#: Enough columns to tell a header from a title, however wide the table is.
HEAD_COLUMNS = 200


def simplified(title: str) -> str:
    """Reduce a column's title to its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", title.lower())


def names_identifiers(title: str) -> bool:
    """Say whether a title, such as ``Gene ID``, announces identifiers."""
    return bool(_IDENTIFIER.fullmatch(simplified(title)) or _ID_SUFFIX.search(title))


def names_annotation(title: str) -> bool:
    """Say whether a title, such as ``Length`` or ``Batch``, rules out measurements."""
    # Short words in capitals are likelier to be gene symbols or sample codes.
    if len(title) <= 2 and title not in ("y", "id", "ID", "Id", "RT", "rt", "mz"):
        return False
    return names_identifiers(title) or bool(_ANNOTATION.fullmatch(simplified(title)))


def find_header(head: Sequence[Row]) -> int:
    """Return the first row that reaches across the table, past any title rows."""
    filled = {
        place: {at for at, cell in enumerate(row[:HEAD_COLUMNS]) if cell.strip()}
        for place, row in enumerate(head)
        if "".join(row[:HEAD_COLUMNS]).strip()
    }
    if not filled:
        raise ValueError("the file is empty.")
    # A comment may hold any number of delimiters; "#gene" can still start a header.
    comments = {place for place in filled if re.match(r"#(\W|$)", head[place][0])}
    if comments and (last := max(comments)) + 1 in filled:
        below = [cell.strip() for cell in head[last + 1][1:HEAD_COLUMNS]]
        if len(head[last]) == len(head[last + 1]) and any(map(looks_measured, below)):
            comments.remove(last)
    sizes = {place: len(at) for place, at in filled.items() if place not in comments}
    widest = max(sizes.values(), default=0)
    return next((at for at, size in sizes.items() if 2 * size > widest), min(filled))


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
    if any(cell.strip() for row in rows for cell in row[len(titles) :]):
        return titles
    return (
        titles + [""] * (width - len(titles))
        if any(titles[width:])
        else (titles[:width] + [""] * (width - len(titles)))
    )


def check_is_header(titles: Row) -> None:
    """Refuse a first row that reads as data, unless its corner cell says otherwise."""
    cells = [title for title in titles[1:HEAD_COLUMNS] if title not in MISSING]
    numbers = sum(map(looks_measured, (cell.replace(" ", "_") for cell in cells)))
    if (
        titles[0]
        and 2 * numbers >= len(cells) > 0
        and looks_measured(cells[-1].replace(" ", "_"))
        and not names_annotation(titles[0])
    ):
        raise ValueError(
            f"the first row ({listed(titles)}) looks like data. Add a header above "
            "it or, if it is the header, name its first cell 'id'."
        )


def holds_text(column: NDArray[Any], notation: Notation) -> bool:
    """Tell a column of text from one of values, some of which may be mistyped."""
    if column.dtype.kind in "fiu":
        return False
    spread = column[:: max(1, len(column) // 1000)]
    cells = [text for text in map(as_text, spread) if text not in notation.missing]
    words = [cell for cell in cells if not looks_measured(cell)]
    if 2 * len(words) <= len(cells):
        return False
    # One or two words among numbers are marks such as "absent", however frequent.
    return len(words) == len(cells) or len(set(words)) > 2


def find_identifiers(
    titles: Row,
    columns: Sequence[NDArray[Any]],
    notation: Notation,
    picked: Sequence[int] | None,
) -> int | None:
    """Return the column that names the rows, if there is one."""
    first = columns[0]
    if holds_text(first, notation):
        return 0
    values, stray = notation.numbers(first)
    if not titles[0] or names_identifiers(titles[0]):
        counts_rows = values[0] in (0, 1) and (np.diff(values) == 1).all()
        # A row number gives way to real names beside it.
        if counts_rows and (
            names_identifiers(titles[1])
            or (holds_text(columns[1], notation) and not names_annotation(titles[1]))
        ):
            return 1
        return 0
    named = [at for at, title in enumerate(titles) if names_identifiers(title)]
    if named and holds_text(columns[named[0]], notation):
        return named[0]
    if picked is not None:
        return None if 0 in picked else 0
    if not names_annotation(titles[0]) and (stray | (values == values.round())).all():
        raise ValueError(
            f"the first column, {titles[0]!r}, could hold identifiers or values. For "
            "identifiers, name it 'id'; for values, set `columns` to '.'."
        )
    return None
