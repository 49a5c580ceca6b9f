"""Identifiers: keeping them as text, making them unique, and quoting them."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: A one-dimensional object array of ``str``.
Names: TypeAlias = NDArray[np.object_]

_MONTH = "(jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sept?|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}([-./ ]+\d{{2,4}})?|{_MONTH}-\d\d"
    r"|\d{4}-\d\d-\d\d( [\d:]+)?|\d\d?[/.]\d\d?[/.](\d\d){1,2}",
    re.IGNORECASE,
)
# A date shown as a number: days since 1900, for the years 1996 to 2036.
_DAY_NUMBER = re.compile(r"3[5-9]\d{3}|4\d{4}")


def as_text(cell: Any) -> str:
    """Return a cell as it was typed, without padding or a spreadsheet's marks."""
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    text = str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\ufeff")
    text = text.strip()
    # The apostrophe is what keeps a spreadsheet from running the name as a formula.
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def as_names(cells: Iterable[Any]) -> Names:
    """Return cells as an array of text."""
    return np.array([as_text(cell) for cell in cells], dtype=object)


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
    dates = list(filter(_DATE.fullmatch, names))
    numbers = list(filter(str.isdecimal, names))
    if 2 * len(numbers) < len(names):
        dates += filter(_DAY_NUMBER.fullmatch, numbers)
    if dates and len(dates) < len(names):
        warnings.warn(
            f"These feature names look like dates: {listed(dates, 40)}. A spreadsheet "
            "does that to symbols such as MARCH1 and SEPT2. They are kept as they "
            "are; restore them from the original data.",
            UserWarning,
            stacklevel=3,
        )
