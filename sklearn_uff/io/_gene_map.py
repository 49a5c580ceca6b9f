"""Reading a table that translates identifiers to genes."""

import re
from os import PathLike
from pathlib import Path

import numpy as np

from ._cells import counts_rows
from ._containers import readable
from ._features import SYMBOLS
from ._files import errors_naming, warn
from ._header import align_header, find_header
from ._names import as_text, listed
from ._opening import open_source
from ._sources import Row
from ._titles import announces_names, may_be_row_numbers, simplified


def read_gene_map(
    path: str | PathLike[str], *, encoding: str = "utf-8-sig"
) -> dict[str, str]:
    """Read the gene of each identifier from a table, with or without a header.

    The identifiers are in the first column, after any row numbers that R or pandas
    wrote. The genes are in the next or, if there are more, in the one with a title
    such as "Gene name" or "symbol". An identifier with no gene is left out; one with
    several gets the first, with a warning.

    Parameters
    ----------
    path : str or path-like
        Delimited text or a workbook.
    encoding : str, default="utf-8-sig"
        The encoding of text. The default is UTF-8, with or without a byte-order mark.

    Returns
    -------
    genes : dict of str to str
        The gene of each identifier, as `feature_to_gene` of a profile takes it.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn_uff.io import read_gene_map
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "genes.csv")
    ...     _ = path.write_text("probe,symbol\\n201746_at,TP53\\nAFFX-5_at,---\\n")
    ...     read_gene_map(path)
    {'201746_at': 'TP53'}
    """
    path = Path(path)
    with errors_naming(path), readable(path) as file:
        source = open_source(file, None, encoding, None)
        lines = list(source.rows())[find_header(source.head()) :]
        rows = [list(map(as_text, row)) for row in lines if "".join(row).strip()]
        if rows[1:]:
            rows[0] = align_header(rows[0], rows[1:])
        first = _identifier_column(rows[0], rows[1:])
        titled = _gene_columns(rows[0], first)
        column = titled[0] if titled else first + 1
        corner = rows[0][0]
        has_header = first or titled or not corner or announces_names(corner)
        genes: dict[str, str] = {}
        torn = set()
        for row in rows[bool(has_header) :]:
            gene = row[column] if column < len(row) else ""
            is_given = gene not in ("", "NA", "---", "#N/A")
            if is_given and genes.setdefault(row[first], gene) != gene:
                torn.add(row[first])
        if not genes:
            raise ValueError("found no genes. It needs identifiers, then their genes.")
    if torn:
        warn(
            f"{path.name} gives several genes for {len(torn)} identifier(s), such as "
            f"{listed(sorted(torn))}. Each gets the first."
        )
    return genes


def _gene_columns(titles: Row, first: int) -> list[int]:
    """Return the columns after `first` that are titled as genes, the best first."""
    return [
        at
        for pattern in SYMBOLS
        for at in range(first + 1, len(titles))
        if re.fullmatch(pattern, simplified(titles[at]))
    ]


def _identifier_column(titles: Row, rows: list[Row]) -> int:
    """Return the first column that does not hold row numbers."""
    for at, title in enumerate(titles):
        cells = [row[at] for row in rows if at < len(row)]
        has_more = any(titles[at + 2 :])
        if has_more and cells and _are_row_counts([title, *cells]):  # with no header
            raise _ambiguity([title, *cells])
        if not cells or not may_be_row_numbers(title, cells):
            return at
        if _are_row_counts(cells):
            continue
        # Other numbers may be Entrez identifiers, kept as the names of the rows.
        if not has_more:
            return at
        if _gene_columns(titles, at)[:1] == [at + 1]:
            raise _ambiguity(cells)
    return 0


def _are_row_counts(cells: Row) -> bool:
    return all(map(str.isdecimal, cells)) and counts_rows(np.array(cells, dtype=float))


def _ambiguity(cells: Row) -> ValueError:
    return ValueError(
        f"the untitled column ({listed(cells)}) could hold identifiers or row numbers. "
        "Give it a title such as 'id', or save the table without it."
    )
