"""Telling a table's format by its first line, and the GCT and Cluster formats."""

from dataclasses import replace
from itertools import islice, takewhile

import numpy as np

from ._files import suffix_of
from ._geo import read_data_set, read_series
from ._header import Header, read_header
from ._model import Matrix, Options
from ._names import as_text
from ._sources import Row, Source
from ._table import read_fixed_table
from ._tools import read_by_columns

#: The Connectivity Map's mark for a gap in GCT 1.3.
_CMAP_GAP = -666


def announced_format(source: Source) -> str | None:
    """Return "geo", "soft" or "gct" if the first line says so."""
    rows = islice(source.rows(), 10)
    start = next(filter(None, (as_text("".join(row[:1])) for row in rows)), "")
    if start.startswith(("!Series_", "!Sample_", "!series_matrix_table_begin")):
        return "geo"
    if start.startswith(("^DATABASE", "^DATASET", "^SERIES", "^PLATFORM", "^SAMPLE")):
        return "soft"
    return "gct" if start in ("#1.2", "#1.3") else None


def read_source(source: Source, options: Options) -> Matrix:
    """Read a table of any format, with its columns as the samples."""
    if options.header_rows is None and (format := announced_format(source)):
        readers = {"geo": read_series, "soft": read_data_set, "gct": _read_gct}
        return readers[format](source, options)
    header = read_header(source, options.header_rows)
    if "GWEIGHT" in header.titles[:20] or suffix_of(source.path) in (".pcl", ".cdt"):
        return _read_cluster(source, header, options)
    return read_by_columns(source, header, options)


def gct_annotations(source: Source) -> tuple[list[int], list[Row]]:
    """Return the four sizes of a GCT file; then its header and its samples' facts."""
    source.has_quoting = source.delimiter != "\t"
    rows = islice(source.rows(), 1, None)
    words = " ".join(next(rows, [])).split()
    if len(words) not in (2, 4) or not all(map(str.isdecimal, words)):
        raise ValueError("the second line of a GCT file must give the table's size.")
    sizes = [*map(int, words), 1, 0][:4]
    return sizes, list(islice(rows, 1 + sizes[3]))


def _read_gct(source: Source, options: Options) -> Matrix:
    (n_rows, n_columns, n_text, n_facts), rows = gct_annotations(source)
    header = replace(read_header(source, [3], n_facts), annotations=rows[1:])
    values = range(1 + n_text, len(header.titles))
    matrix = read_fixed_table(source, header, options, [0], values, range(values.start))
    data = matrix.data
    size = data.shape[1] + matrix.n_rows_set_aside, len(data)
    is_whole = options.columns is None and not options.annotation_columns
    if size[0] != n_rows or (is_whole and size[1] != n_columns):
        raise ValueError(
            f"the second line announces {n_rows} features and {n_columns} samples, "
            f"but the table has {size[0]} and {size[1]}. The file was cut short or "
            "edited: fetch it again, or correct that line."
        )
    # Old array data has real values of that size, but then others come near it.
    if n_facts and (low := data[data < _CMAP_GAP / 10]).size and all(low == _CMAP_GAP):
        data[data == _CMAP_GAP] = np.nan
        matrix.remarks.append((f"{_CMAP_GAP} is read as a gap, as CMap writes it.",))
    return replace(matrix, format="gct")


def _read_cluster(source: Source, header: Header, options: Options) -> Matrix:
    titles = header.titles
    names = int(titles[0] == "GID")
    own = [
        at for at, name in enumerate(titles) if name in ("NAME", "GWEIGHT", "GORDER")
    ]
    about_columns = (["AID"], ["EWEIGHT"], ["EORDER"])
    skip = len(list(takewhile(lambda row: row[:1] in about_columns, header.body)))
    header = replace(header, start=header.start + skip, body=header.body[skip:])
    values = range(1 + max([names, *own]), len(titles))
    matrix = read_fixed_table(
        source, header, options, [names], values, range(values.start)
    )
    return replace(matrix, format="cdt" if names else "pcl")
