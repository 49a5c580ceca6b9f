"""The experiments that SAM knows, each reduced to what the statistic needs."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from ..._utils.typing import BoolArray, FloatArray, IntArray, MatrixLike


class Mixing(NamedTuple):
    """New rows from a design's own, without a copy of the data.

    A row of class c becomes ``scales[c] * row + shifts[c] @ class_sums``.
    """

    scales: FloatArray  #: Of shape (n_classes,).
    shifts: FloatArray  #: Of shape (n_classes, n_classes).


class Design(NamedTuple):
    """An experiment, reduced to what the statistic needs."""

    values: Any  #: Rows are samples or pairs; only the features that vary.
    totals: FloatArray  #: The sum of squares of each column of `values`.
    varies: BoolArray  #: Which of the original features `values` holds.
    labels: IntArray  #: The true label of each row.
    contrasts: FloatArray  #: Each contrast's weight for each label.
    r_per_effect: float  #: SAM's numerator r, over the statistic's `effect`.
    s_per_spread: float  #: SAM's standard error s, over the statistic's `spread`.
    mixing: Mixing | None = None  #: Applied to `values`; `totals` allows for it.
    #: Multiplies each feature's scores under shuffled labels.
    null_scales: FloatArray | None = None

    @property
    def d_per_score(self) -> float:
        """SAM's statistic d, over ``effect / (spread + fudge)``."""
        return self.r_per_effect / self.s_per_spread


def _drop_flat(values: Any, totals: FloatArray) -> tuple[Any, FloatArray, BoolArray]:
    # Flat features score 0 under any labels. Left in, they would drag the null's
    # quartiles, and with them pi0 and every estimated FDR, towards 0.
    varies = totals > 0
    if varies.all():
        return values, totals, varies
    return values[:, varies], totals[varies], varies


def sum_of_squares(values: Any) -> FloatArray:
    """Return the sum of squares of each column."""
    if sparse.issparse(values):
        return np.asarray(values.power(2).sum(axis=0)).ravel()
    return np.einsum("ij,ij->j", values, values)


def row_means(values: Any, codes: IntArray) -> Any:
    """Average the rows that share each code 0, 1, ...; sparse values stay sparse."""
    weights = 1 / np.bincount(codes)[codes]
    return sparse.csr_array((weights, (codes, np.arange(codes.size)))) @ values


def class_means(design: Design) -> FloatArray:
    """Return the mean of each class (rows) in each feature (columns)."""
    means = row_means(design.values, np.unique(design.labels, return_inverse=True)[1])
    return means.toarray() if sparse.issparse(means) else means


def mean_differences(design: Design) -> FloatArray:
    """Return class 1's mean minus class 0's or, with more classes, the means' range."""
    means = class_means(design)
    if len(means) == 1:  # the rows are differences within pairs
        return means[0]
    return means[1] - means[0] if len(means) == 2 else np.ptp(means, axis=0)


def helmert_contrasts(counts: FloatArray) -> FloatArray:
    """Set each class against all those before it; rows C have ``C**2 @ counts = 1``."""
    before = np.cumsum(counts)[:-1, None]
    shape = counts.size - 1, counts.size
    contrasts = np.eye(*shape, k=1) / counts - np.tri(*shape) / before
    return contrasts / np.sqrt(contrasts**2 @ counts)[:, None]


def unpaired_design(X: MatrixLike, labels: IntArray) -> Design:
    """Compare the classes 0, 1, ...; with two, the effect is positive if 1 is above."""
    n = labels.size
    if sparse.issparse(X):
        # Contrasts sum to zero, so they need no centring.
        values = X.astype(np.float64)
        values.sum_duplicates()
        low, high = min_max_axis(values, axis=0)
        totals = n * mean_variance_axis(values, axis=0)[1] * (low < high)
    else:
        # Subtracting a row first leaves exact zeros in a constant feature.
        values = np.subtract(X, X[0], dtype=np.float64)
        values -= values.mean(axis=0)
        totals = sum_of_squares(values)

    counts = np.bincount(labels).astype(np.float64)
    return Design(
        *_drop_flat(values, totals),
        labels=labels,
        contrasts=helmert_contrasts(counts),
        r_per_effect=math.exp((math.log(n) - np.log(counts).sum()) / 2),
        s_per_spread=math.sqrt((1 / counts).sum() / (n - counts.size)),
    )


def paired_design(X: MatrixLike, first: IntArray, second: IntArray) -> Design:
    """Compare the rows `second` with their partners `first`; label 0 swaps a pair."""
    n = first.size
    values = X[second].astype(np.float64, copy=False) - X[first]
    return Design(
        *_drop_flat(values, sum_of_squares(values)),
        labels=np.ones(n, dtype=np.intp),
        contrasts=np.array([[-1.0, 1.0]]) / math.sqrt(n),
        r_per_effect=1 / math.sqrt(n),
        s_per_spread=1 / math.sqrt(n * (n - 1)),
    )
