"""GEO's series matrices and SOFT data sets."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ._header import read_header
from ._model import Matrix, Options
from ._names import as_text
from ._sources import Row, Source
from ._table import read_fixed_table

_TABLE_BEGINS = ("!series_matrix_table_begin", "!dataset_table_begin")
_CHARACTERISTICS = "!Sample_characteristics"


def _preamble(source: Source) -> Iterator[Row]:
    """Yield the rows above the line that opens the table."""
    source.delimiter = source.delimiter and "\t"
    for row in source.rows():
        if as_text(row[0]).lower() in _TABLE_BEGINS:
            return
        yield row


def _traits(rows: list[Row]) -> list[Row]:
    """Turn cells such as "tissue: liver" into one row for each trait and channel."""
    # Samples need not list the same traits, nor in the same order, nor only once.
    listings: dict[str, dict[str, list[dict[int, str]]]] = defaultdict(dict)
    for name, *cells in rows:
        channel = name.removeprefix(_CHARACTERISTICS)
        for at, cell in enumerate(cells):
            trait, colon, value = cell.partition(":")
            if cell:
                key = trait.strip() if colon else "characteristics"
                repeats = listings[key].setdefault(channel, [{}])
                if at in repeats[-1]:
                    repeats.append({})
                next(one for one in repeats if at not in one)[at] = value or cell
    traits = []
    for key, channels in listings.items():
        named = [
            [key + channel, *(values.get(at, "") for at in range(max(values) + 1))]
            for channel, repeats in channels.items()
            for values in repeats
        ]
        if len(channels) == 1:
            traits += [[key, *row[1:]] for row in named]
        else:
            # The bare name goes to the channel that varies: the other is a reference.
            varying = max(named, key=lambda row: len(set(row[1:])) > 1)
            traits += [[key, *varying[1:]], *named]
    return traits


def series_annotations(source: Source) -> tuple[int, list[Row]]:
    """Return the header's row number, and a row for each fact about the samples."""
    rows = list(_preamble(source))
    traits = [row for row in rows if row[0].startswith(_CHARACTERISTICS)]
    fields = [
        [name.removeprefix("!Sample_"), *cells]
        for name, *cells in rows
        if name.startswith("!Sample_") and not name.startswith(_CHARACTERISTICS)
    ]
    return len(rows) + 2, _traits(traits) + fields


def read_series(source: Source, options: Options) -> Matrix:
    """Read a series matrix."""
    number, annotations = series_annotations(source)
    below = source.head(number)
    if not below or below[0][0].startswith("!"):
        raise ValueError(
            "the table of this series matrix is empty. RNA-seq series keep their "
            "counts in a separate file: download that from the series' page at GEO."
        )
    header = replace(read_header(source, [number]), annotations=annotations)
    source.closing_line = "!series_matrix_table_end"
    values = range(1, len(header.titles))
    return replace(read_fixed_table(source, header, options, [0], values), format="geo")


def data_set_annotations(source: Source) -> tuple[int, list[Row], str]:
    """Return the header's row number, the samples' facts, and the type of values.

    The first row of facts is the header itself.
    """
    source.has_quoting = False
    entities: list[dict[str, str]] = []
    number = 2  # The header is the second row after the preamble.
    for row in _preamble(source):
        number += 1
        key, _, value = (part.strip() for part in row[0].partition("="))
        if key.upper() in ("^SERIES", "^PLATFORM", "^SAMPLE"):
            raise ValueError(
                "this SOFT file is not a data set (GDS), and has no table of all the "
                "samples. Download the series matrix from the series' page at GEO."
            )
        if key.startswith("^") or not entities:
            entities.append({})
        entities[-1][key.lower()] = value
    head = source.head(number - 1)
    if not head:
        raise ValueError("the file is cut short: it has no table.")
    titles = [as_text(cell) for cell in head[0]]
    subsets: dict[str, dict[str, str]] = defaultdict(dict)
    for entity in entities:
        for sample in re.findall(r"\w+", entity.get("!subset_sample_id", "")):
            subset = subsets[entity.get("!subset_type", "subset")]
            known = [subset.get(sample), entity.get("!subset_description")]
            subset[sample] = "; ".join(filter(None, known))
    fields = {key: value for entity in entities for key, value in entity.items()}
    for title in titles:
        described = fields.get(f"#{title.lower()}", "")
        if match := re.match(r"Value for \w+: (.*?)(; src: .*)?$", described):
            subsets["title"][title] = match[1]
    rows = [
        [key, *(labels.get(title, "") for title in titles[1:])]
        for key, labels in subsets.items()
    ]
    return number, [titles, *rows], fields.get("!dataset_value_type", "")


def read_data_set(source: Source, options: Options) -> Matrix:
    """Read a SOFT data set, with or without the platform's annotations."""
    number, (titles, *annotations), value_type = data_set_annotations(source)
    header = replace(read_header(source, [number]), annotations=annotations)
    source.closing_line = "!dataset_table_end"
    values = [at for at, title in enumerate(titles) if title.startswith("GSM")]
    source.least_width = max(values, default=0) + 1
    matrix = read_fixed_table(source, header, options, [0], values)
    # GEO calls any single-channel signal a "count", logged or not.
    return replace(matrix, format="soft", kind="logs" if "log" in value_type else None)
