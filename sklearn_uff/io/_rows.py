"""The rows of a table that are not measurements."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from .._utils.typing import BoolArray, FloatArray
from ._columns import Cells, sampled
from ._names import Names, as_text
from ._numbers import looks_measured
from ._titles import (
    CLASSES,
    SPREAD,
    SUMMARIES,
    announces_names,
    is_identifier,
    simplified,
)

#: What HTSeq and STAR count beside the genes. Sorting can put them anywhere.
_COUNTERS = frozenset(
    [
        *["__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned"],
        *["__alignment_not_unique", "N_unmapped", "N_multimapping", "N_noFeature"],
        "N_ambiguous",
    ]
)
_SUMMARIES = frozenset(
    case(f"{scope}{word}{colon}")
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for scope in ("", "grand ", "column ")
    for word in SUMMARIES
    for colon in ("", ":")
) | {"LOD"}
# Some of these are genes too, so they count only below a summary.
_STATISTIC = re.compile(f"{SPREAD.pattern}|std|se|cv|min|max|var(iance)?|n|count")
_NOTE = re.compile(r"\w+:\s|[#*]|\S+ \S+ \S")


def among(names: Names, wanted: frozenset[str]) -> BoolArray:
    """Mask the names that are wanted."""
    if wanted.isdisjoint(names):
        return np.zeros(len(names), bool)
    return np.fromiter(map(wanted.__contains__, names), bool, len(names))


def counter_rows(names: Names) -> BoolArray:
    """Mask the reads that HTSeq and STAR assign to no gene."""
    return among(names, _COUNTERS)


def summary_rows(names: Names, cells: Cells, naming: Sequence[int]) -> BoolArray:
    """Mask the summaries, and the notes that close a table."""
    summaries = among(names, _SUMMARIES)
    for row in reversed(range(len(names))):
        name = names[row]
        texts = {
            at: text
            for at, column in cells.columns.items()
            if at not in naming and (text := as_text(column[row]))
        }
        is_note = not texts and _NOTE.match(name)
        # A spreadsheet's automatic sum has no name or identifier, unlike other rows.
        is_sum = (
            not name
            and all(names[: max(1, row - 3)])
            and all(map(looks_measured, texts.values()))
            and not any(is_identifier(cells.titles[at]) for at in texts)
        )
        is_titled = summaries[row] or (not name and texts.get(0) in _SUMMARIES)
        if is_note or is_sum or is_titled or name.startswith("__"):
            summaries[row:] = True
        elif texts and not (
            name in _COUNTERS or _STATISTIC.fullmatch(simplified(name))
        ):
            break
    return summaries


def header_rows(names: Names, cells: Cells, naming: Sequence[int]) -> BoolArray:
    """Mask the repeats of the header, which joining files end to end leaves behind."""
    repeats = np.zeros(len(names), bool)
    if len(naming) != 1:
        return repeats
    corner = cells.titles[naming[0]]

    def parsed(text: str) -> str:
        """Spell "1.0" and "1" alike, since the row may have been read as numbers."""
        number = cells.notation.number(text)
        return text if number is None else as_text(number)

    rows = np.flatnonzero(names == corner)
    titles = [parsed(cells.titles[at]) for at in cells.columns] if rows.size else []
    for row in rows:
        texts = (parsed(as_text(column[row])) for column in cells.columns.values())
        repeats[row] = all(map(str.__eq__, texts, titles))
        if not repeats[row] and announces_names(corner):
            raise ValueError(
                f"a second table starts at the row {corner!r}, with other columns. "
                "Join the tables by their columns, or read each on its own."
            )
    # Below several header rows, pandas gives the title of the names a row of its own.
    others = (column[0] for at, column in cells.columns.items() if at not in naming)
    repeats[0] |= announces_names(names[0]) and not any(map(as_text, others))
    return repeats


def class_rows(names: Names, data: FloatArray) -> BoolArray:
    """Mask the first rows, and the last, whose numbers are codes for classes."""

    def holds_codes(row: int) -> bool:
        codes = data[:, row]
        sizes = Counter(codes.tolist())
        if (codes % 1 != 0).any() or len(sizes) == len(codes):
            return False
        if CLASSES.fullmatch(simplified(names[row])):
            return True
        if row < 0 or len(sizes) < 2 or min(sizes.values()) < 2:
            return False
        # Whatever its name, a row of groups stands out above rows of fractions.
        below = sampled(data[:, row + 1 :])
        below = below[np.abs(below) > 0]
        return np.count_nonzero(below % 1) > 0.9 * below.size

    classes = np.zeros(len(names), bool)
    for row in range(len(names) - 1):
        if not holds_codes(row):
            break
        classes[row] = True
    classes[-1] = len(names) > 1 and holds_codes(-1)
    return classes


def continues_header(titles: Names, name: str, cells: Sequence[object]) -> bool:
    """Tell if a row sets apart the repeats of each title, as a second header would."""
    runs = defaultdict(list)
    for title, cell in zip(titles, cells, strict=True):
        runs[title].append(cell)
    if len(runs) == len(titles) or any(len(set(r)) < len(r) for r in runs.values()):
        return False
    # Measurements differ as well, so numbers must run alike under each title.
    runs_alike = len({*map(tuple, runs.values())}) == 1 < len(runs)
    return isinstance(cells[0], str) or runs_alike or not name
