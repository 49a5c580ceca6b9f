"""Giving classes of unequal variance the same one, so that they can be shuffled.

Shuffling the labels mimics chance only if the samples are exchangeable. Where the small
class is the noisier, its mean strays further than any shuffled one, and every feature
looks changed. One feature cannot tell the ratio of the variances, but all together can.
They can also tell how far the features' own ratios scatter around that common one.
"""

from typing import Any

import numpy as np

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
# Each half of a class needs two samples to have a variance.
_SMALLEST_CLASS_TO_HALVE = 4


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


def _understatement(variances: FloatArray, counts: IntArray) -> FloatArray:
    """Return by how much the pooled variance understates each feature's chance effects.

    For class variances v, of shape (n_classes, n_features), this is their mean with the
    weights ``1 - n_c / n``, over their mean with the weights ``n_c - 1``. It is 1 for
    classes of one size, and for a feature that does not vary within them.
    """
    true = np.average(variances, axis=0, weights=counts.sum() - counts)
    pooled = np.average(variances, axis=0, weights=counts - 1)
    return np.divide(true, pooled, out=np.ones_like(true), where=pooled > 0)


def allow_for_own_ratios(design: Design) -> Design:
    """Widen the null if the features' ratios of variances differ, or else do nothing.

    Some features' true scores then stray further than shuffled ones, and others' less.
    So the shuffled scores are scaled by the root of `_understatement`, shrunk towards 1
    because much of its scatter is luck. If its logarithm correlates at r between two
    halves of the samples, the share ``2 r / (1 + r)`` of that variance is real
    (Spearman and Brown). That gives too little where the halves are small, and too
    little means false calls, so the share kept is the geometric mean of that and 1.
    """
    labels, counts = design.labels, np.bincount(design.labels)
    if (
        design.totals.size < _LEAST_FEATURES
        or not _SMALLEST_CLASS_TO_HALVE <= counts.min() < counts.max()
    ):
        return design
    half = np.argsort(np.argsort(labels, kind="stable")) % 2
    cells = half * counts.size + labels
    variances = _moments(design.values, cells)[1] / (np.bincount(cells) - 1)[:, None]
    variances[variances < _ROUNDING * design.totals] = 0
    variances = variances.reshape(2, counts.size, -1)
    if design.mixing is not None:
        variances *= design.mixing.scales[:, None] ** 2
    estimates = *variances, variances.mean(axis=0)
    logs = np.log([_understatement(estimate, counts) for estimate in estimates])
    first, second, both = logs - logs.mean(axis=1, keepdims=True)
    products = first * second
    if products.mean() <= _EVIDENT * products.std() / np.sqrt(products.size):
        return design
    correlation = products.mean() / (first.std() * second.std())
    real_share = 2 * correlation / (1 + correlation)
    kept_share = np.sqrt(real_share)
    return design._replace(null_scales=np.exp(both * np.sqrt(kept_share) / 2))


def shuffling_overstates_chance(evened: Design) -> bool:
    """Tell whether the larger classes were clearly the noisier before evening out."""
    if evened.mixing is None:
        return False
    others = 1 - np.bincount(evened.labels) / evened.labels.size
    return bool(np.average(evened.mixing.scales**-2, weights=others) < _OVERSTATED)
