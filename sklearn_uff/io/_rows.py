"""The rows of a table that are not measurements."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from .._utils.errors import Parameter, ParameterError
from .._utils.typing import BoolArray, FloatArray
from ._cells import NAMED, Cells, sampled
from ._names import Names, as_text, listed
from ._numbers import looks_measured
from ._sources import Row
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
_HOW_TO_KEEP = (
    " To keep them as data, set ",
    Parameter("annotation_rows", "none"),
    ".",
)


def set_rows_aside(cells: Cells, stated: Sequence[str] | None) -> None:
    """Take out the `stated` rows, or else the summaries; and counters and headers."""
    if stated:
        above = {as_text(cell) for row in cells.annotations for cell in row}
        if absent := sorted(set(stated) - set(cells.names) - above):
            raise ParameterError(
                Parameter("annotation_rows"),
                f" names {listed(absent)}, but the rows are {listed(cells.names)}.",
            )
        cells.move_to_annotations(_among(cells.names, frozenset(stated)))
    _leave_out(cells, _repeated_headers(cells), "repeat the header")
    _leave_out(cells, _among(cells.names, _COUNTERS), "count unassigned reads")
    summaries = _summaries(cells)
    if stated is None:
        _leave_out(cells, summaries, "are summaries or notes", *_HOW_TO_KEEP)
    elif stated and summaries.any():
        cells.remark(
            f"The rows {listed(cells.names[summaries], NAMED)} look like summaries, "
            "but are read as data: they are not among the ",
            Parameter("annotation_rows"),
            ".",
        )


def _leave_out(
    cells: Cells, rows: BoolArray, why: str, *advice: str | Parameter
) -> None:
    if rows.any():
        names = listed(cells.names[rows], NAMED)
        cells.remark(f"The rows {names} {why}, and are left out.", *advice)
        cells.drop(rows)


def remark_on_text_rows(cells: Cells, rows: list[Row], stated: Collection[str]) -> None:
    """Name the rows of text below the header, but for those that are expected there."""
    names = [name for name, *_ in rows if name not in stated]
    if names := [name for name in names if not CLASSES.fullmatch(simplified(name))]:
        cells.remark(f"The rows {listed(names, NAMED)} hold text, and are annotations.")


def set_classes_aside(cells: Cells, data: FloatArray) -> FloatArray:
    """Turn the rows of codes for classes into annotations; return the other values."""
    classes = _classes(cells.names, data)
    if not classes.any():
        return data
    cells.remark(
        f"The rows {listed(cells.names[classes], NAMED)} seem to describe the samples, "
        "and are read as annotations.",
        *_HOW_TO_KEEP,
    )
    cells.move_to_annotations(classes)
    return data[:, ~classes]


def _among(names: Names, wanted: frozenset[str]) -> BoolArray:
    """Mask the names that are wanted."""
    if wanted.isdisjoint(names):
        return np.zeros(len(names), bool)
    return np.fromiter(map(wanted.__contains__, names), bool, len(names))


def _summaries(cells: Cells) -> BoolArray:
    """Mask the summaries, and the notes that close a table."""
    names, naming = cells.names, cells.naming
    summaries = _among(names, _SUMMARIES)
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
        elif texts and not (_STATISTIC.fullmatch(simplified(name))):
            break
    return summaries


def _repeated_headers(cells: Cells) -> BoolArray:
    """Mask the repeats of the header, which joining files end to end leaves behind."""
    names, naming = cells.names, cells.naming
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


def _classes(names: Names, data: FloatArray) -> BoolArray:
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


def is_second_header(
    corner: str, titles: Names, name: str, row: Sequence[object]
) -> bool:
    """Tell if the first row below the header, of text or numbers, continues it."""
    if CLASSES.fullmatch(simplified(name)):
        return False
    is_text = isinstance(row[0], str)
    if is_text and announces_names(name) and not announces_names(corner):
        return len(set(row)) == len(row)
    # A second header sets apart the repeats of each title.
    runs = defaultdict(list)
    for title, cell in zip(titles, row, strict=True):
        runs[title].append(cell)
    if len(runs) == len(titles) or any(len(set(r)) < len(r) for r in runs.values()):
        return False
    # Measurements do that too, so its numbers must run alike under each title.
    runs_alike = len({*map(tuple, runs.values())}) == 1 < len(runs)
    return is_text or runs_alike or not name
