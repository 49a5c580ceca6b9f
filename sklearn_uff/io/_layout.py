"""Where a table's header is, and which of its columns hold what."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._names import as_text, listed
from ._numbers import MISSING, Notation, looks_measured
from ._sources import Row

# Titles are matched in lower case, with only their letters and digits.
_THING = (
    "(gene|ensembl|probe|probeset|transcript|protein|feature|metabolite|compound|clone"
    "|image|locus|tax|sample|patient|subject|donor|cell|run|row)"
)
_IDENTIFIER = re.compile(
    rf"{_THING}(id|name|symbol|no|number)s?|entrez(gene)?(id)?|u?id|idref|names?"
    r"|symbol|accession|barcode|idx|index|number|unnamed0|mz"
)
_ID_SUFFIX = re.compile(r"[ ._-](?i:id)$|[a-z]ID$|^No\.?$|^#$")
# In the first column these announce names; elsewhere "Patient" may be a sample.
_CORNER = re.compile(rf"{_THING}s?|ids|no|ppm|time|wavelength")
_AVERAGE = "mean|average|median"
_ABOUT_ANYTHING = f"description|notes?|comments?|remarks?|sum|total|{_AVERAGE}"
# These name samples and genes too, so they are annotations only beside an average.
_SPREAD = re.compile("sd|std?dev|sem")
#: Titles that may be samples (germinal centre, room temperature), and those that
#: settle it if they stand in the same table.
_COMPANY = {"gc": "length|start|chr", "rt": "mz|mass"}
_UNIT = re.compile(r"[(\[](k?bp?|nt|k?da|s|sec|min|h|d|days?|y|years?|%)[)\]]$", re.I)
#: The annotations to expect, by where the features are.
_ANNOTATIONS = {
    "rows": re.compile(
        r"(gene|transcript|effective|eff)?(length|start|end|type|biotype)|chr|chrom"
        r"|chromosome|strand|position|width|gc(content|percent)?|(row)?retentiontime"
        r"|stop|(start|end|stop)pos(ition)?|(chrom|tx|cds)(start|end)|rt|rowmz"
        r"|(mz|rt)(med|min|max)|npeaks|lfcse|stat|logcpm|aveexpr"
        r"|n(proteotypic)?sequences|(razor)?(unique)?peptides|msmscount|molweight"
        r"|(gene|probe|probeset|transcript|feature|metabolite|clone)s?|ensembl|locus"
        r"|(adj)?pval(ue)?|padj|qvalue|fdr|log2?(fc|foldchange)|basemean"
        rf"|{_ABOUT_ANYTHING}"
    ),
    "columns": re.compile(
        r"class|label|target|group|condition|treatment|diagnosis|status|outcome"
        r"|subtype|batch|plate|replicate|cluster|time(point)?|age|sex|gender|sample"
        r"|patient|subject|donor|(run|injection|collection|sampling)?(order|date)|day"
        rf"|{_ABOUT_ANYTHING}"
    ),
}
DESCRIPTION = re.compile(r"description|gene|(gene|protein)?(name|symbol|title)s?")

#: Enough columns to tell a header from a title, however wide the table is.
HEAD_COLUMNS = 200


def simplified(title: str) -> str:
    """Reduce a column's title to its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", title.lower())


def names_identifiers(title: str) -> bool:
    """Say whether a title, such as ``Gene ID`` or ``probe``, announces row names."""
    return bool(_CORNER.fullmatch(simplified(title))) or names_annotation(title, None)


def names_annotation(title: str, features: str | None) -> bool:
    """Say whether a title, such as ``Length`` or ``Batch``, rules out measurements."""
    simple = simplified(_UNIT.sub("", title))
    return bool(
        _IDENTIFIER.fullmatch(simple)
        or _ID_SUFFIX.search(title)
        or (features and _ANNOTATIONS[features].fullmatch(simple))
        or (features == "columns" and title == "y")
    )


def find_annotations(titles: Row, features: str | None) -> set[int]:
    """Return the columns whose titles rule out measurements."""
    named = {at for at, title in enumerate(titles) if names_annotation(title, features)}
    if any(re.fullmatch(_AVERAGE, simplified(titles[at])) for at in named):
        named |= {at for at, t in enumerate(titles) if _SPREAD.fullmatch(simplified(t))}
    return named


def warn_of_doubtful_annotations(
    titles: Row, annotations: Sequence[int], values: Sequence[int]
) -> None:
    """Name the columns whose place, or lack of company, belies their titles."""
    company = " ".join(simplified(titles[at]) for at in [0, *annotations])
    doubtful = [
        titles[at]
        for at in annotations
        if values[0] < at < values[-1]
        or not re.search(_COMPANY.get(titles[at].lower(), ""), company)
    ]
    if doubtful:
        warnings.warn(
            f"The columns {listed(doubtful, 10)} are read as annotations, for their "
            f"titles, and {listed([titles[at] for at in values])} as values. If that "
            "is wrong, pick the columns of values with `columns`.",
            UserWarning,
            stacklevel=5,
        )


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
    corner = {min(map(min, filled.values()))}  # which a header may leave empty
    sizes = {at: len(filled[at] | corner) for at in filled if at not in comments}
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
    # Empty cells at the end of the header, or of the rows, are only padding.
    used = max(at for row in (titles, rows[0]) for at, cell in enumerate(row) if cell)
    if used >= len(titles) or any(titles[width:]):
        return titles
    return (titles + [""] * width)[:width]


def check_is_header(titles: Row) -> None:
    """Refuse a first row that reads as data, unless its corner cell says otherwise."""
    cells = [title for title in titles[1:HEAD_COLUMNS] if title not in MISSING]
    numbers = sum(map(looks_measured, (cell.replace(" ", "_") for cell in cells)))
    if (
        titles[0]
        and 2 * numbers >= len(cells) > 0
        and looks_measured(cells[-1].replace(" ", "_"))
        and not names_identifiers(titles[0])
    ):
        raise ValueError(
            f"the first row ({listed(titles)}) looks like data. Add a header above "
            "it or, if it is the header, name its first cell 'id'."
        )


def text_columns(titles: Row, body: Sequence[Row]) -> set[int]:
    """Return the columns that may hold names, in which ``NA`` and ``007`` must last."""
    words = {
        at
        for row in body[:5]
        for at, cell in enumerate(map(str.strip, row[: min(len(titles), HEAD_COLUMNS)]))
        if cell not in MISSING and not looks_measured(cell)
    }
    return words | {
        at for at, title in enumerate(titles) if _CORNER.fullmatch(title.lower())
    }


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
    annotations: Collection[int],
) -> int | None:
    """Return the column that names the rows, if there is one."""

    def could_name(at: int) -> bool:
        values = notation.numbers(columns[at][:1000])[0]
        return (
            holds_text(columns[at], notation) or not (values > np.floor(values)).any()
        )

    def has_words(at: int) -> bool:
        return could_name(at) and bool(notation.numbers(columns[at][:1000])[1].any())

    named = [
        at
        for at, title in enumerate(titles[:HEAD_COLUMNS])
        if names_identifiers(title) and could_name(at)
    ]
    if not titles[0] or names_identifiers(titles[0]):
        numbers = notation.numbers(columns[0][:1000])[0]
        if numbers[0] not in (0, 1) or (np.diff(numbers) != 1).any():
            return 0
        # A row number gives way to real names beside it.
        if 1 in annotations or 1 in named:
            return int(1 in named and (1 in annotations or has_words(1)))
        return int(holds_text(columns[1], notation))
    if has_words(0) and not (0 in annotations and named):
        return 0
    for at in named:
        if has_words(at):
            return at
    chosen = picked or ()
    if has_words(0) or (chosen and 0 not in chosen):
        return 0
    if picked is None and 0 not in annotations and could_name(0):
        raise ValueError(
            f"the first column, {titles[0]!r}, could hold identifiers or values. For "
            "identifiers, name it 'id'; for values, pick all the columns of values "
            "with `columns`" + ("." if annotations else " ('.' picks every column).")
        )
    return next((at for at in named if at in annotations and at not in chosen), None)
