"""The rows of a table that are not measurements."""

import re
import warnings
from collections import defaultdict

import numpy as np

from .._utils.typing import BoolArray, FloatArray
from ._layout import simplified
from ._names import Names, as_text, listed
from ._numbers import looks_measured
from ._sources import Columns

#: What HTSeq and STAR count beside the genes. Sorting can put them anywhere.
_COUNTERS = frozenset(
    [
        "__no_feature",
        "__ambiguous",
        "__too_low_aQual",
        "__not_aligned",
        "__alignment_not_unique",
        "N_unmapped",
        "N_multimapping",
        "N_noFeature",
        "N_ambiguous",
    ]
)
_SUMMARIES = frozenset(
    case(f"{scope}{word}{colon}")
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for scope in ("", "grand ", "column ")
    for word in ("total", "totals", "sum", "mean", "average", "median")
    for colon in ("", ":")
)
# Some of these are genes too, so they count only below a summary.
_SPREAD = re.compile(r"(sd|std?[ .]?dev|std|sem?|cv|min|max|var(iance)?|n|count):?")
_NOTE = re.compile(r"\w+:\s|[#*]|\S+ \S+ \S")
_DESCRIBES_SAMPLES = re.compile(
    "(class|label|group|condition|batch|phenotype|treatment|diagnosis|subtype)(e?s)?"
    "|rep(licate)?"
)


def measured_rows(names: Names, others: Columns) -> BoolArray:
    """Mask out counters and summaries, and the notes that close a table."""
    unwanted = _COUNTERS | _SUMMARIES
    kept = ~np.fromiter(map(unwanted.__contains__, names), bool, len(names))
    for at in reversed(range(len(names))):
        name, cells = names[at], [text for c in others if (text := as_text(c[at]))]
        is_note = not cells and _NOTE.match(name)
        # A spreadsheet's automatic sum has no name, among rows that all have one.
        is_sum = (
            not name and all(map(looks_measured, cells)) and _named_above(names, at)
        )
        if is_note or is_sum or name in _SUMMARIES or name.startswith("__"):
            kept[at:] = False
        elif cells and kept[at] and not _SPREAD.fullmatch(name.lower()):
            break
    if not kept.all():
        warnings.warn(
            f"The rows {listed(names[~kept], 10)} are summaries or notes, not "
            "measurements, and are left out.",
            UserWarning,
            stacklevel=5,
        )
    return kept


def _named_above(names: Names, at: int) -> bool:
    """Tell if the rows above this one have names, but for the nearest few."""
    return at > 0 and bool(names[0]) and all(names[: max(0, at - 3)])


def check_rows_are_features(samples: Names, names: Names, data: FloatArray) -> None:
    """Refuse a first or last row whose numbers are codes that describe the samples."""
    for at in 0, -1:
        codes = data[:, at]
        if (codes != np.round(codes)).any() or len(set(codes)) == len(codes):
            continue
        if _DESCRIBES_SAMPLES.fullmatch(simplified(names[at])):
            raise ValueError(
                f"the row {listed([names[at]])} seems to describe the samples. Move "
                "it to a sample sheet or, if it is a feature, rename it."
            )
        if at == 0 and _is_second_header(samples, names, data):
            raise ValueError(
                f"the titles repeat ({listed(samples)}), and the next row looks like a "
                "second header. Join the two, so that each sample has its own name."
            )


def _is_second_header(samples: Names, names: Names, data: FloatArray) -> bool:
    """Tell if the first row sets apart the repeats of each title, as a header would."""
    codes = defaultdict(list)
    for title, code in zip(samples, data[:, 0], strict=True):
        codes[title].append(code)
    runs = {*map(tuple, codes.values())}
    if len(codes) == len(samples) or any(len(set(run)) < len(run) for run in runs):
        return False
    # Pandas writes a row for each level of the titles, then one for the index's name.
    blank_second = len(names) > 1 and bool(np.isnan(data[:, 1]).all())
    return len(runs) == 1 or blank_second or not names[0]
