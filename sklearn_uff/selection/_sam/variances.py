"""Giving classes of unequal variance the same one, so that they can be shuffled.

Shuffling the labels mimics chance only if the samples are exchangeable. Where the small
class is the noisier, its mean strays further than any shuffled one, and every feature
looks changed. One feature cannot tell the ratio of the variances, but all together can.
They can also tell how far the features' own ratios scatter around that common one.
"""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from ..._matrix import dense
from ..._utils.typing import FloatArray, IntArray
from .design import Design, Mixing, helmert_contrasts, row_means, sum_of_squares

# A ratio under this changes the false discovery rate too little to depart from samr.
_HARMLESS_RATIO = 1.1
# Shuffling overstates chance if the class means vary less than this share of what the
# pooled variance predicts.
_OVERSTATED = 0.8
# The evidence for unequal variances, in standard errors over the features.
_EVIDENT = 3
# With fewer features, that standard error is itself unreliable.
_LEAST_FEATURES = 10
# Enough for three digits, even with two samples to a class.
_ROUNDS = 20
# No class counts as more precise than this, relative to the average class. Copies of
# one sample would otherwise be infinitely precise.
_LEAST_VARIANCE = 0.01
# A variance under this share of its feature's sum of squares is rounding.
_ROUNDING = 1e-12
# Less evidence suffices for the features' own ratios: to miss them multiplies the false
# calls, whereas to allow for them in vain loses only a few true ones.
_LIKELY = 2
# More parts of the largest class than this add little precision to their average.
_MOST_PARTS = 4
# Enough simulated features to place the quantiles of a smooth distribution.
_DRAWS = 2**14


def _moments(values: Any, labels: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return each class's means and sums of squares around them, as rows."""
    means, counts = dense(row_means(values, labels)), np.bincount(labels)
    squares = [sum_of_squares(values[labels == c]) for c in range(counts.size)]
    return means, (squares - counts[:, None] * means**2).clip(0)


def _coordinates(means: FloatArray, precisions: FloatArray) -> FloatArray:
    """Project class means of the given precisions on orthonormal contrasts."""
    return (helmert_contrasts(precisions) * precisions) @ means


def _relative_variances(
    within: FloatArray, means: FloatArray, counts: FloatArray
) -> FloatArray:
    """Return each class's variance over the average, as all the features show it.

    `within` and `means` hold each class's sum of squares and mean, and have the shape
    (n_classes, n_features). This is Tyler's estimator: each feature is divided by its
    total sum of squares once the variances so far are evened out. With equal variances
    it is unbiased for any distribution, skewed or mostly zero.
    """
    freedom = counts - 1
    variances, replicated = np.ones(counts.size), freedom > 0
    for _ in range(_ROUNDS):
        between = _coordinates(means, counts / variances) ** 2
        shares = within @ (1 / (1 / variances @ within + between.sum(axis=0)))
        shares *= freedom.sum() / shares.sum()
        variances[replicated] = shares[replicated] / freedom[replicated]
        variances = variances.clip(_LEAST_VARIANCE)
    return variances


def _evidently_unequal(shares: FloatArray, counts: FloatArray) -> bool:
    """Test the classes' `shares` of each feature's total against equal variances."""
    freedom = (counts - 1)[:, None]
    excess = shares - freedom / freedom.sum() * shares.sum(axis=0)
    errors = excess.std(axis=1) / np.sqrt(shares.shape[1])
    return bool((np.abs(excess.mean(axis=1)) > _EVIDENT * errors + 1e-12).any())


def equalise_variances(design: Design) -> Design:
    """Return an unpaired design rebuilt with equal variances, or else the same one.

    With relative variances r, each residual is divided by the root of its class's r.
    The class means are replaced by others whose contrasts, for the precisions n, equal
    the present contrasts for the precisions n / r. With two classes, that scales the
    difference of means by ``sqrt((1/n1 + 1/n2) / (r1/n1 + r2/n2))``.
    """
    if design.totals.size < _LEAST_FEATURES:
        return design
    means, within = _moments(design.values, design.labels)
    counts = np.bincount(design.labels).astype(np.float64)
    if not _evidently_unequal(within / design.totals, counts):
        return design
    variances = _relative_variances(within, means, counts)
    if variances.max() < _HARMLESS_RATIO * variances.min():
        return design

    to_contrasts = _coordinates(np.eye(counts.size), counts / variances)
    scales = variances**-0.5
    return design._replace(
        totals=1 / variances @ within + ((to_contrasts @ means) ** 2).sum(axis=0),
        mixing=Mixing(
            scales, (design.contrasts.T @ to_contrasts - np.diag(scales)) / counts
        ),
    )


def _ratio_scatter(own: Any, other: Any, totals: FloatArray) -> float:
    """Return the variance of the features' true log ratios, or 0 if it may be 0.

    The ratios are of the variance in the rows `own` to that in the more numerous rows
    `other`. Most of their scatter is luck. A part of `other` of the same size as `own`
    shows how much, whatever the distribution: both are divided by the variance in the
    rest of `other`, and the part's scatter is subtracted.
    """
    n_own, n_other = own.shape[0], other.shape[0]
    n_parts = min(n_other // n_own, _MOST_PARTS)
    # Dealt out in turn, so that a drift along the rows touches every part alike.
    parts = np.full(n_other, n_parts)
    dealt = np.arange(n_parts * n_own)
    parts[dealt * n_other // dealt.size] = dealt % n_parts
    within = _moments(other, parts)[1]
    rests = within.sum(axis=0) - within[:n_parts]
    squares = [_moments(own, np.zeros(n_own, np.intp))[1], within[:n_parts], rests]
    varies = np.vstack(squares).min(axis=0) > _ROUNDING * totals
    if varies.sum() < _LEAST_FEATURES:
        return 0.0
    logs = np.log(np.vstack(squares)[:, varies])
    logs -= logs.mean(axis=1, keepdims=True)
    of_parts, of_rests = np.split(logs[1:], 2)
    excess = ((logs[0] - of_rests) ** 2 - (of_parts - of_rests) ** 2).mean(axis=0)
    likely = excess.mean() > _LIKELY * excess.std() / np.sqrt(excess.size) + _ROUNDING
    return float(excess.mean()) if likely else 0.0


def _chance_scales(
    scatters: FloatArray, counts: IntArray, levels: FloatArray
) -> FloatArray:
    """Return by how much true scores stray further than shuffled ones, as quantiles.

    A feature's classes have variances v, whose logarithms are normal with the variances
    `scatters`. Its chance effects follow the mean of v with the weights ``n - n_c``.
    Its pooled variance follows the mean with random weights, the classes' shares of a
    chi-square. The scale is the root of the first mean over the second.
    """
    rng = np.random.default_rng(0)  # the draws only serve to integrate
    variances = rng.lognormal(0, np.sqrt(scatters), (_DRAWS, counts.size))
    shares = rng.gamma((counts - 1) / 2, size=variances.shape)
    true = np.average(variances, axis=1, weights=counts.sum() - counts)
    pooled = np.average(variances, axis=1, weights=shares)
    ladder = (np.arange(_DRAWS) + 0.5) / _DRAWS
    return np.interp(levels, ladder, np.sort(true / pooled)) ** 0.5


def allow_for_own_ratios(design: Design) -> Design:
    """Widen the null if the features' ratios of variances differ, or else do nothing.

    A few samples cannot tell a feature's own ratio, but the null needs only to know how
    the ratios are distributed. Each class is compared with the largest. The shuffled
    scores are scaled by `_chance_scales`, most for the features in which the classes
    with ratios of their own look the noisiest.
    """
    values, labels, counts = design.values, design.labels, np.bincount(design.labels)
    # A class needs two samples to have a variance, and so does the largest one's rest.
    smaller = np.flatnonzero((counts >= 2) & (counts <= counts.max() - 2))
    if smaller.size == 0:
        return design
    largest, scatters = values[labels == counts.argmax()], np.zeros(counts.size)
    for c in smaller:
        scatters[c] = _ratio_scatter(values[labels == c], largest, design.totals)
    if not scatters.any():
        return design

    within = _moments(values, labels)[1]
    if design.mixing is not None:
        within *= design.mixing.scales[:, None] ** 2
    shares = within[scatters > 0].sum(axis=0) / design.totals
    levels = (rankdata(shares.round(9)) - 0.5) / shares.size  # so that ties stay ties
    return design._replace(null_scales=_chance_scales(scatters, counts, levels))


def shuffling_overstates_chance(evened: Design) -> bool:
    """Tell whether the larger classes were clearly the noisier before evening out."""
    if evened.mixing is None:
        return False
    others = 1 - np.bincount(evened.labels) / evened.labels.size
    return bool(np.average(evened.mixing.scales**-2, weights=others) < _OVERSTATED)
