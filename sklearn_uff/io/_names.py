"""Identifiers: keeping them as text, making them unique, and quoting them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._utils.optional import require
from .._utils.typing import Table
from ._files import warn

#: A one-dimensional object array of ``str``.
Names: TypeAlias = NDArray[np.object_]

_FLOATS = (float, np.floating)
_MONTH = "(jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sept?|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}([-./ ]+\d{{2,4}})?|{_MONTH}-\d\d"
    r"|\d{4}-\d\d-\d\d( [\d:]+)?|\d\d?[/.]\d\d?[/.](\d\d){1,2}",
    re.IGNORECASE,
)
# A date shown as a number: days since 1900, for the years 1996 to 2036.
_DAY_NUMBER = re.compile(r"3[5-9]\d{3}|4\d{4}")
# What tools put round a run's name: its number, its folder, its extension, a quantity.
_ROUND_A_RUN = re.compile(
    r"^\[\d+\] |.*[/\\](?=.*\.[a-z]\w*$)"
    r"|(\.([bs]am|raw|d|dia|wiff2?|mzml|htrms|PG\.Quantity"
    r"|(gene|isoform)s\.results))+$",
    re.IGNORECASE,
)


def as_text(cell: Any) -> str:
    """Return a cell as it was typed, without padding or a spreadsheet's marks."""
    if type(cell) is str:
        text = cell
    elif isinstance(cell, _FLOATS):
        return "" if cell != cell else str(cell).removesuffix(".0")
    else:
        text = "" if cell is None else str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\ufeff")
    text = text.strip()
    # The apostrophe is what keeps a spreadsheet from running the name as a formula.
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def as_names(cells: Iterable[Any]) -> Names:
    """Return cells as an array of text."""
    return np.fromiter(map(as_text, cells), object)


def as_annotation(column: NDArray[Any]) -> Names:
    """Return a column as text, converting each distinct cell once."""
    codes, distinct = require("pandas", "app").factorize(column)
    if distinct.dtype.kind in "iu":
        return np.fromiter(map(str, distinct.tolist()), object, len(distinct))[codes]
    return as_names([*distinct.tolist(), ""])[codes]  # a gap has the code -1


def by_name(rows: Iterable[Sequence[str]]) -> Table:
    """Turn rows that each start with a name into a table."""
    padded = list(zip(*zip_longest(*rows, fillvalue=""), strict=True))
    keys = make_unique(as_names(row[0] for row in padded))
    return {key: as_names(row[1:]) for key, row in zip(keys, padded, strict=True)}


def run_name(title: str) -> str:
    """Return the name of a run from its file's path: ``A`` from ``run/A.bam``."""
    return _ROUND_A_RUN.sub("", title)


def make_unique(names: Names) -> Names:
    """Number the repeats ``A, A.1, A.2``, avoiding names that are already there."""
    taken = set(names)
    unique = names.copy()
    if len(taken) == len(names) and "" not in taken:
        return unique
    repeats: Counter[str] = Counter()
    for place, name in enumerate(names):
        if name and name not in repeats:
            repeats[name] = 0
            continue
        while unique[place] in taken:
            repeats[name] += 1
            unique[place] = f"{name or 'unnamed'}.{repeats[name]}"
        taken.add(unique[place])
    return unique


def listed(names: Sequence[str] | Names, limit: int = 3) -> str:
    """Quote the first few names, on one line."""
    shown = [
        repr(name if len(name) < 60 else name[:57] + "...") for name in names[:limit]
    ]
    return ", ".join(shown + ["..."] * (len(names) > limit))


def warn_of_dates(names: Names) -> None:
    """List the gene symbols that a spreadsheet has turned into dates."""
    # Most names fail this quick test, which every date passes.
    suspects = [name for name in names if name < ":" or "-" in name]
    dates = list(filter(_DATE.fullmatch, suspects))
    numbers = list(filter(str.isdecimal, suspects))
    if 2 * len(numbers) < len(names):
        dates += filter(_DAY_NUMBER.fullmatch, numbers)
    if dates and len(dates) < len(names):
        warn(
            f"These feature names look like dates: {listed(dates, 40)}. A spreadsheet "
            "does that to symbols such as MARCH1 and SEPT2. They are kept as they "
            "are; restore them from the original data."
        )
