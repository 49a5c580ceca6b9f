"""The score above which a sample is an outlier."""

import numpy as np

from .._matrix import Items
from .._spectrum import Criterion, removal_scores, rounding
from .._utils.typing import FloatArray
from ._norms import DEAD

# Robust scores are ratios of small differences, and keep about six digits.
_TIE = 1e-6


def quantile_cut(scores: FloatArray, contamination: float, *, robust: bool) -> float:
    """Cut off the highest share of the scores, but none that ties with the cut.

    Among `robust` scores, those of dead samples are beyond every cut.
    """
    cut = float(np.quantile(scores, 1 - contamination))
    if robust:
        return min(cut + _TIE * (1 + abs(cut)), DEAD / 2)
    return float(cut + rounding(cut, scores.size))


def drift(items: Items, criterion: Criterion, degrees: FloatArray) -> float:
    """Estimate by how much a typical degree rises when the set grows by one.

    It does not shrink with more features, while the degrees' spread does, so on
    wide data a cut that ignored it would flag most new samples.
    """
    n = items.n_items
    if items.on_long_side or n < 4:
        return 0.0
    if n == items.dimension:
        # Removing a sample shortens the spectrum, but adding one cannot lengthen it.
        values = items.spectrum.values
        return criterion.of(values, n - 1) - criterion.of(values, n)
    others = np.delete(np.arange(n), np.argsort(degrees)[n // 2])
    before = removal_scores(items.subset(others), criterion)
    # That step led up to n samples. The next is smaller, as the entropy's
    # normalisation by log n curves less.
    last, coming = np.diff(1 / np.log(np.arange(n - 2, n + 2)), 2)
    return float(np.median(degrees[others] - before) * coming / last)
