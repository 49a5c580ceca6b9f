"""Reading a table that translates identifiers to genes."""

import re
from os import PathLike
from pathlib import Path

from ._containers import readable
from ._features import SYMBOLS
from ._files import errors_naming, warn
from ._header import find_header
from ._names import as_text, listed
from ._opening import open_source
from ._titles import announces_names, simplified


def read_gene_map(
    path: str | PathLike[str], *, encoding: str = "utf-8-sig"
) -> dict[str, str]:
    """Read the gene of each identifier from a table, with or without a header.

    The identifiers are in the first column. The genes are in the second or, if there
    are more, in the one with a title such as "Gene name" or "symbol". An identifier
    with no gene is left out; one with several gets the first, with a warning.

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
        rows = list(source.rows())[find_header(source.head()) :]
        titles = [simplified(cell) for cell in rows[0]]
        titled = [
            at
            for pattern in SYMBOLS
            for at, title in enumerate(titles)
            if at and re.fullmatch(pattern, title)
        ]
        column = titled[0] if titled else 1
        genes: dict[str, str] = {}
        torn = set()
        for row in rows[bool(titled) or announces_names(as_text(rows[0][0])) :]:
            gene = as_text(row[column]) if column < len(row) else ""
            if gene not in ("", "NA", "---", "#N/A"):
                name = as_text(row[0])
                if genes.setdefault(name, gene) != gene:
                    torn.add(name)
        if not genes:
            raise ValueError("found no genes. It needs identifiers, then their genes.")
    if torn:
        warn(
            f"{path.name} gives several genes for {len(torn)} identifier(s), such as "
            f"{listed(sorted(torn))}. Each gets the first."
        )
    return genes
