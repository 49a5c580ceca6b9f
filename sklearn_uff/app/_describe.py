"""Plain facts about a matrix, dense or sparse."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from .._utils.typing import BoolArray, FloatArray, MatrixLike
from ..selection import variance_scores

#: No measurement reaches 2**64, so a larger value is not a logarithm.
_LARGEST_LOG = 64


class Profile(NamedTuple):
    """A matrix as it was read."""

    totals: FloatArray
    sample_missing: FloatArray
    feature_missing: FloatArray
    nonnegative: bool
    #: "counts", "linear", or "unknown" for what may be logarithms or z-scores.
    scale: str

    @property
    def dim(self) -> BoolArray:
        """The mask of the samples with under half the median total."""
        return self.nonnegative & (self.totals < np.median(self.totals) / 2)

    @property
    def many_gaps(self) -> BoolArray:
        """The mask of the samples that miss 20 points more than the median."""
        return self.sample_missing > np.median(self.sample_missing) + 0.2


class Depth(NamedTuple):
    """The mean share of a feature's variance that the samples' totals explain."""

    selected: float
    others: float
    chance: float


def profile(X: MatrixLike) -> Profile:
    """Measure the totals and the gaps, and tell the scale where the values show it."""
    values = X.data if sparse.issparse(X) else X
    gaps = np.isnan(values)
    if gaps.any():
        if sparse.issparse(X):
            raise ValueError(
                "This sparse matrix has gaps, which are imputed in dense ones only. "
                "Save it as a dense matrix, or with zeros in their place."
            )
        totals: FloatArray = np.nansum(X, axis=1, dtype=np.float64)
        values = values[~gaps]
        missing = gaps.mean(axis=1), gaps.mean(axis=0)
    else:
        totals = np.asarray(X.sum(axis=1, dtype=np.float64))
        missing = np.zeros(X.shape[0]), np.zeros(X.shape[1])
    if not values.any():
        raise ValueError("The matrix holds nothing but zeros and gaps.")
    least = 0 if sparse.issparse(X) and values.min() > 0 else values.min()
    return Profile(totals, *missing, bool(least >= 0), _scale(values, least))


def _scale(values: FloatArray, least: float) -> str:
    # Intensities are often whole numbers too, but they start well above one.
    if 0 <= least <= 1 and np.array_equal(values, np.rint(values)):
        return "counts"
    largest = values.max()
    if least < 0:
        mostly_positive = np.count_nonzero(values < 0) < 0.4 * values.size
        linear = mostly_positive and largest > _LARGEST_LOG
    else:
        typical = values.sum(dtype=np.float64) / np.count_nonzero(values)
        linear = largest > min(_LARGEST_LOG, 20 * typical)
    return "linear" if linear else "unknown"


def depth_dependence(X: MatrixLike, selected: BoolArray, depth: FloatArray) -> Depth:
    """Average the features' squared correlations with `depth`, constant ones aside."""
    centred = depth - depth.mean()
    unit = centred / (np.linalg.norm(centred) or 1)
    if sparse.issparse(X):
        variances = mean_variance_axis(X.astype(np.float64, copy=False), axis=0)[1]
    else:
        variances = variance_scores(X)
    squares = X.shape[0] * variances
    shares = (unit @ X) ** 2 / np.where(squares > 0, squares, np.nan)
    groups = (shares[mask & ~np.isnan(shares)] for mask in (selected, ~selected))
    means = [float(group.mean()) if group.size else 0.0 for group in groups]
    return Depth(means[0], means[1], chance=1 / (X.shape[0] - 1))
