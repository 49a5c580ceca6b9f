"""Plain facts about a matrix as it was read, which preparing it would hide."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import median_abs_deviation
from sklearn.utils.sparsefuncs import mean_variance_axis

from .._utils.typing import BoolArray, FloatArray, MatrixLike
from ..selection import variance_scores

#: Half the median sample's level, in log2.
_HALF = -1.0
#: Iglewicz and Hoaglin's cut for an outlier, in robust standard deviations.
_FAR = 3.5
#: A millionth of the median stands for the level of a sample with no signal.
_LEAST_RATIO = 2.0**-20
#: Missing rates of sound samples seldom differ by this much.
_EXCESS_GAPS = 0.2


class Profile(NamedTuple):
    """The totals, levels and gaps of a matrix."""

    totals: FloatArray
    #: log2 of each sample's level over the median sample's.
    levels: FloatArray
    sample_missing: FloatArray
    feature_missing: FloatArray

    def with_levels(self, levels: FloatArray) -> "Profile":
        """Take a normaliser's levels, which a few very high features do not bend.

        It has none for a sample without signal, which keeps the level of its total.
        """
        centred = levels - np.nanmedian(levels)
        return self._replace(levels=np.where(np.isnan(levels), self.levels, centred))

    @property
    def faint(self) -> BoolArray:
        """The mask of the samples under half the median level."""
        return self.levels < _HALF

    @property
    def dim(self) -> BoolArray:
        """The mask of the faint samples that lie far outside the others' spread."""
        spread = median_abs_deviation(self.levels, scale="normal")
        return self.faint & (self.levels < -_FAR * spread)

    @property
    def many_gaps(self) -> BoolArray:
        """The mask of the samples that miss 20 points more than the median."""
        return self.sample_missing > np.median(self.sample_missing) + _EXCESS_GAPS


class Depth(NamedTuple):
    """The mean share of a feature's variance that the samples' totals explain."""

    selected: float
    others: float
    chance: float


def profile(X: MatrixLike, *, logarithms: bool) -> Profile:
    """Measure each sample against the features' means, over the values that it has."""
    n_samples, n_features = X.shape
    if sparse.issparse(X) or not (gaps := np.isnan(X)).any():
        totals = np.asarray(X.sum(axis=1, dtype=np.float64)).ravel()
        expected = np.full(n_samples, totals.mean())
        missing = np.zeros(n_samples), np.zeros(n_features)
    else:
        seen = ~gaps
        totals = X.sum(axis=1, dtype=np.float64, where=seen)
        sums = X.sum(axis=0, dtype=np.float64, where=seen)
        means = sums / np.maximum(seen.sum(axis=0), 1)
        expected = np.broadcast_to(means, X.shape).sum(axis=1, where=seen)
        missing = gaps.mean(axis=1), gaps.mean(axis=0)
    if logarithms:
        levels = (totals - expected) / np.maximum(n_features * (1 - missing[0]), 1)
    else:
        ratios = np.divide(totals, expected, out=np.ones(n_samples), where=expected > 0)
        levels = np.log2(np.maximum(ratios, _LEAST_RATIO))
    return Profile(totals, levels - np.median(levels), *missing)


def feature_variances(X: MatrixLike) -> FloatArray:
    """Return the variance of each column of a dense or sparse matrix."""
    if sparse.issparse(X):
        return mean_variance_axis(X.astype(np.float64, copy=False), axis=0)[1]
    return variance_scores(X)


def depth_dependence(X: MatrixLike, selected: BoolArray, depth: FloatArray) -> Depth:
    """Average the features' squared correlations with `depth`, constant ones aside."""
    centred = depth - depth.mean()
    unit = centred / (np.linalg.norm(centred) or 1)
    squares = X.shape[0] * feature_variances(X)
    shares = (unit @ X) ** 2 / np.where(squares > 0, squares, np.nan)
    groups = (shares[mask & ~np.isnan(shares)] for mask in (selected, ~selected))
    means = [float(group.mean()) if group.size else 0.0 for group in groups]
    return Depth(means[0], means[1], chance=1 / (X.shape[0] - 1))
