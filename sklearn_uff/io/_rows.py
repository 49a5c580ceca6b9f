"""The rows of a table that are not measurements."""

import re
import warnings
from collections import defaultdict
from itertools import count

import numpy as np

from .._utils.typing import BoolArray, FloatArray
from ._layout import simplified
from ._names import Names, as_text, listed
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
_SUMMARY = re.compile(
    r"(grand |column )?(totals?|sum|mean|average|median):?|__\w+", re.I
)
# Some of these are genes too, so they count only below one of the above.
_SPREAD = re.compile(r"(sd|std?[ .]?dev|std|sem?|cv|min|max|var(iance)?|n):?", re.I)
_NOTE = re.compile(r"\w+:\s|[#*]")
_DESCRIBES_SAMPLES = re.compile(
    "(class|label|group|condition|batch|phenotype|treatment|diagnosis|subtype)(e?s)?"
    "|rep(licate)?"
)


def measured_rows(names: Names, others: Columns) -> BoolArray:
    """Mask out counters, and the summaries and notes that close a table."""
    kept = np.array([name not in _COUNTERS for name in names], dtype=bool)
    for at in reversed(range(len(names))):
        is_note = _NOTE.match(names[at]) and not any(as_text(c[at]) for c in others)
        if is_note or _SUMMARY.fullmatch(names[at]):
            kept[at:] = False
        elif not _SPREAD.fullmatch(names[at]):
            break
    if not kept.all():
        warnings.warn(
            f"The rows {listed(names[~kept], 10)} are summaries or notes, not "
            "measurements, and are left out.",
            UserWarning,
            stacklevel=5,
        )
    return kept


def check_rows_are_features(samples: Names, names: Names, data: FloatArray) -> None:
    """Refuse numbers about the samples, which only their row's name or place shows."""
    for name in names[0], names[-1]:
        if _DESCRIBES_SAMPLES.fullmatch(simplified(name)):
            raise ValueError(
                f"the row {listed([name])} seems to describe the samples. Move it to "
                "a sample sheet or, if it is a feature, rename it."
            )
    if len(set(samples)) < len(samples) and _is_second_header(samples, names, data):
        raise ValueError(
            f"the titles repeat ({listed(samples)}), and the next row looks like a "
            "second header. Join the two, so that each sample has a name of its own."
        )


def _is_second_header(samples: Names, names: Names, data: FloatArray) -> bool:
    """Tell if the first row numbers the repeats of each title, or is laid out so."""
    repeats: dict[str, count] = defaultdict(lambda: count(1))
    numbered = data[:, 0].tolist() == [next(repeats[title]) for title in samples]
    # Pandas writes a row for each level of the titles, then one for the index's name.
    blank_second = len(names) > 1 and bool(np.isnan(data[:, 1]).all())
    return (numbered and len(samples) > 3) or blank_second or not names[0]
