"""The degree above which a sample is an outlier."""

import numpy as np

from .._matrix import Items
from .._spectrum import Criterion, cuts, removal_scores, rounding
from .._utils.typing import FloatArray


def training_cut(
    degrees: FloatArray, contamination: float | str, n_std: float
) -> float:
    """Return mean + `n_std` SD, or the quantile that `contamination` gives."""
    if isinstance(contamination, str):
        return cuts(degrees, n_std)[1]
    cut = float(np.quantile(degrees, 1 - contamination))
    return float(cut + rounding(cut, degrees.size))


def class_cut(degrees: FloatArray, contamination: float | str, n_std: float) -> float:
    """Cut within a class, where a quantile would always take at least one sample."""
    if not isinstance(contamination, str):
        contamination = int(contamination * degrees.size + 1e-9) / degrees.size
    return training_cut(degrees, contamination, n_std)


def drift(items: Items, criterion: Criterion, degrees: FloatArray) -> float:
    """Estimate by how much a typical degree rises when the set grows by one.

    It does not shrink with more features, while the degrees' spread does, so on
    wide data a cut that ignored it would flag most new samples.
    """
    n = items.n_items
    if items.on_long_side or n < 4:
        return 0.0
    others = np.delete(np.arange(n), np.argsort(degrees)[n // 2])
    before = removal_scores(items.subset(others), criterion)
    # That step led up to n samples. The next is smaller, as the entropy's
    # normalisation by log n curves less.
    last, coming = np.diff(1 / np.log(np.arange(n - 2, n + 2)), 2)
    return float(np.median(degrees[others] - before) * coming / last)
