"""Tabular formats that keep features in rows, each a few lines on the table reader."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import takewhile, zip_longest

from .._utils.typing import Table
from ._layout import find_header
from ._names import as_names, as_text, listed, make_unique
from ._sources import Row, Source
from ._table import Matrix, Options, read_table

_FEATURECOUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
_MAXQUANT = ["LFQ intensity ", "Reporter intensity corrected ", "Intensity "]
_GEO_BEGIN = "!series_matrix_table_begin"


def find_format(source: Source, suffix: str) -> str:
    """Return the format that the top of the file shows, or "table"."""
    head = source.head()
    titles = [as_text(cell) for cell in head[find_header(head)][:20]]
    start = as_text("".join(head[0][:1]))
    if start.startswith(("!Series_", "!Sample_", _GEO_BEGIN)):
        return "geo"
    if start in ("#1.2", "#1.3"):
        return "gct"
    if "GWEIGHT" in titles or suffix in (".pcl", ".cdt"):
        return "cdt" if titles[0] == "GID" else "pcl"
    if titles[:6] == _FEATURECOUNTS:
        return "featurecounts"
    if titles[:2] == ["Protein IDs", "Majority protein IDs"]:
        return "maxquant"
    return "table"


def _by_name(rows: Iterable[Row]) -> Table:
    """Turn rows that each start with a name into a table."""
    padded = list(zip(*zip_longest(*rows, fillvalue=""), strict=True))
    keys = make_unique(as_names(row[0] for row in padded))
    return {key: as_names(row[1:]) for key, row in zip(keys, padded, strict=True)}


def _annotate_samples(matrix: Matrix, titles: Row, annotations: Table) -> None:
    """Attach annotations that have one entry for each of `titles`."""
    picked = set(matrix.samples.originals)
    chosen = [at for at, title in enumerate(as_names(titles)) if title in picked]
    matrix.samples.annotations = {
        key: values[chosen]
        for key, values in annotations.items()
        if len(chosen) == len(matrix.data) and chosen[-1] < len(values)
    }


def geo_preamble(source: Source) -> tuple[int, Table]:
    """Return the header's row, and what a series matrix says about its samples."""
    source.delimiter = source.delimiter and "\t"
    rows = list(takewhile(lambda row: row[0] != _GEO_BEGIN, source.rows()))
    fields: list[Row] = []
    traits: dict[str, dict[int, str]] = {}
    for name, *cells in rows:
        if name.startswith("!Sample_characteristics"):
            # Samples need not list the same traits, nor in the same order.
            for at, cell in enumerate(cells):
                trait, colon, value = cell.partition(":")
                if cell:
                    key = trait if colon else "characteristics"
                    traits.setdefault(key, {})[at] = value or cell
        elif name.startswith("!Sample_"):
            fields.append([name.removeprefix("!Sample_"), *cells])
    spread = [
        [key, *(values.get(at, "") for at in range(max(values) + 1))]
        for key, values in traits.items()
    ]
    return len(rows) + 1, _by_name(spread + fields)


def _read_geo(source: Source, options: Options) -> Matrix:
    header, annotations = geo_preamble(source)
    head = source.head(header)
    if len(head) < 2 or head[1][0].startswith("!"):
        raise ValueError(
            "the table of this series matrix is empty. RNA-seq series keep their "
            "counts in a separate file: download that from the series' page at GEO."
        )
    matrix = read_table(
        source, options, header=header, identifiers=0, first_value=1, closed=True
    )
    _annotate_samples(matrix, head[0][1:], annotations)
    return matrix


def _read_gct(source: Source, options: Options) -> Matrix:
    head = source.head()
    sizes = " ".join(head[1]).split() if len(head) > 2 else []
    if len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)):
        raise ValueError("the second line of a GCT file must give the table's size.")
    n_rows, n_columns, n_text, skip = [*map(int, sizes), 1, 0][:4]
    first = 1 + n_text
    matrix = read_table(
        source, options, header=2, skip=skip, identifiers=0, first_value=first
    )
    columns, rows = len(matrix.data), matrix.data.shape[1] + matrix.n_rows_left_out
    if rows != n_rows or (columns != n_columns and options.columns is None):
        raise ValueError(
            f"the second line announces {n_rows} features and {n_columns} samples, "
            f"but the table has {rows} and {columns}. The file was cut short or "
            "edited: fetch it again, or correct that line."
        )
    notes = _by_name([row[0], *row[first:]] for row in head[3 : 3 + skip])
    _annotate_samples(matrix, head[2][first:], notes)
    return matrix


def _read_cluster(source: Source, options: Options) -> Matrix:
    head = source.head()
    header = find_header(head)
    titles, *body = head[header:]
    identifiers = int(titles[0] == "GID")
    fixed = [
        at for at, name in enumerate(titles) if name in ("NAME", "GWEIGHT", "GORDER")
    ]
    notes = takewhile(lambda row: row[:1] in (["AID"], ["EWEIGHT"], ["EORDER"]), body)
    return read_table(
        source,
        options,
        header=header,
        skip=len(list(notes)),
        identifiers=identifiers,
        first_value=1 + max([identifiers, *fixed]),
    )


def _read_featurecounts(source: Source, options: Options) -> Matrix:
    matrix = read_table(source, options, identifiers=0, first_value=6)
    paths = matrix.samples.originals
    stems = as_names(re.sub(r".*[/\\]|\.[bs]am$", "", path) for path in paths)
    if len(set(stems)) == len(stems):
        matrix.samples.shortened = stems
    return matrix


def _read_maxquant(source: Source, options: Options) -> Matrix:
    options = replace(options, missing=[*options.missing, "0"])
    if options.columns is not None:
        return read_table(source, options, identifiers=0)
    head = source.head()
    titles = head[find_header(head)]
    for prefix in _MAXQUANT:
        if any(title.startswith(prefix) for title in titles):
            options = replace(options, columns=re.compile(f"^{prefix}"))
            matrix = read_table(source, options, identifiers=0)
            names = (name.removeprefix(prefix) for name in matrix.samples.originals)
            matrix.samples.shortened = as_names(names)
            return matrix
    raise ValueError(
        f"no column starts with any of {listed(_MAXQUANT)}. Pick them with `columns`."
    )


READERS: dict[str, Callable[[Source, Options], Matrix]] = {
    "geo": _read_geo,
    "gct": _read_gct,
    "pcl": _read_cluster,
    "cdt": _read_cluster,
    "featurecounts": _read_featurecounts,
    "maxquant": _read_maxquant,
    "table": read_table,
}
