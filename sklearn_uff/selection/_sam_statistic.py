"""SAM's statistic, under the true labels and under shuffled ones.

All three designs come down to the same steps. The samples are projected on
orthonormal contrasts of the labels. The squared projection is the sum of squares
between the classes, and the rest of a feature's total is the sum of squares within
them. The kernels work with ``effect / (spread + fudge)``, where `effect` and `spread`
are the roots of these two sums. It differs from SAM's ``r / (s + s0)`` by a constant
factor, on which no call depends.
"""

import math
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from .._utils.parallel import slices
from .._utils.typing import BoolArray, FloatArray, IntArray, MatrixLike

_CACHED_VALUES = 2**15
_FEATURES_FOR_SEARCH = 500


class Design(NamedTuple):
    """An experiment, reduced to what the statistic needs."""

    values: Any  #: Rows are samples or pairs; only the features that vary.
    totals: FloatArray  #: The sum of squares of each column of `values`.
    varies: BoolArray  #: Which of the original features `values` holds.
    labels: IntArray  #: The true label of each row.
    contrasts: FloatArray  #: Each contrast's weight for each label.
    r_per_effect: float
    s_per_spread: float


def _drop_flat(values: Any, totals: FloatArray) -> tuple[Any, FloatArray, BoolArray]:
    # Flat features score 0 under any labels. Left in, they would drag the null's
    # quartiles, and with them pi0 and every estimated FDR, towards 0.
    varies = totals > 0
    if varies.all():
        return values, totals, varies
    return values[:, varies], totals[varies], varies


def _sum_of_squares(values: Any) -> FloatArray:
    if sparse.issparse(values):
        return np.asarray(values.power(2).sum(axis=0)).ravel()
    return np.einsum("ij,ij->j", values, values)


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
        totals = _sum_of_squares(values)

    # Helmert's contrasts: each class against all those before it.
    counts = np.bincount(labels).astype(np.float64)
    before = np.cumsum(counts)[:-1, None]
    shape = counts.size - 1, counts.size
    contrasts = np.eye(*shape, k=1) / counts - np.tri(*shape) / before
    contrasts /= np.sqrt(contrasts**2 @ counts)[:, None]
    return Design(
        *_drop_flat(values, totals),
        labels=labels,
        contrasts=contrasts,
        r_per_effect=math.exp((math.log(n) - np.log(counts).sum()) / 2),
        s_per_spread=math.sqrt((1 / counts).sum() / (n - counts.size)),
    )


def paired_design(X: MatrixLike, first: IntArray, second: IntArray) -> Design:
    """Compare the rows `second` with their partners `first`; label 0 swaps a pair."""
    n = first.size
    values = X[second].astype(np.float64, copy=False) - X[first]
    return Design(
        *_drop_flat(values, _sum_of_squares(values)),
        labels=np.ones(n, dtype=np.intp),
        contrasts=np.array([[-1.0, 1.0]]) / math.sqrt(n),
        r_per_effect=1 / math.sqrt(n),
        s_per_spread=1 / math.sqrt(n * (n - 1)),
    )


def shuffle_labels(labels: IntArray, limit: int, rng: np.random.Generator) -> IntArray:
    """Return every distinct order of `labels`, or `limit` random ones if fewer."""
    left = np.bincount(labels)[None]
    log_count = math.lgamma(labels.size + 1) - sum(map(math.lgamma, left[0] + 1))
    if log_count > math.log(limit + 0.5):
        orders = np.tile(labels.astype(np.min_scalar_type(left.size)), (limit, 1))
        return rng.permuted(orders, axis=1, out=orders)
    orders = np.empty((1, 0), dtype=np.intp)
    for _ in labels:
        rows, following = np.nonzero(left)
        orders, left = np.column_stack([orders[rows], following]), left[rows]
        left[np.arange(rows.size), following] -= 1
    return orders


def swap_pairs(n_pairs: int, limit: int, rng: np.random.Generator) -> IntArray:
    """Return every way to swap within pairs, or `limit` random ones if fewer."""
    if n_pairs <= math.log2(limit):
        return np.array(list(product([0, 1], repeat=n_pairs)))
    return rng.integers(2, size=(limit, n_pairs), dtype=np.uint8)


def _effects(design: Design, labellings: IntArray) -> FloatArray:
    """Return the effect of each feature (columns) under each labelling (rows)."""
    first, *others = design.contrasts
    effects = np.ascontiguousarray(first[labellings] @ design.values)
    if not others:
        return effects
    effects *= effects
    for contrast in others:
        projection = contrast[labellings] @ design.values
        effects += np.square(projection, out=projection)
    return np.sqrt(effects, out=effects)


def _spreads(design: Design, effects: FloatArray) -> FloatArray:
    within = np.square(effects)
    np.subtract(design.totals, within, out=within)
    within[within < 1e-13 * design.totals] = 0.0  # a perfect split, but for rounding
    return np.sqrt(within, out=within)


def observed_scores(design: Design) -> tuple[FloatArray, float]:
    """Return each feature's score under the true labels, and the fudge term."""
    effects = _effects(design, design.labels[None])[0]
    spreads = _spreads(design, effects)
    noisy = spreads > 0  # the rest split the classes perfectly
    if noisy.any():
        fudge = _choose_fudge(effects[noisy], spreads[noisy])
    else:
        fudge = np.abs(effects).min()
    return effects / (spreads + fudge), float(fudge)


def sorted_scores(design: Design, fudge: float, labellings: IntArray) -> FloatArray:
    """Return the features' scores in ascending order, one row for each labelling."""
    scores = _effects(design, labellings)
    for rows in slices(len(scores), _CACHED_VALUES // scores.shape[1]):
        part = scores[rows]
        spreads = _spreads(design, part)
        spreads += fudge
        part /= spreads
        part.sort(axis=1)
    return scores


def _row_medians(values: FloatArray) -> FloatArray:
    """Sort `values` in place, which for short rows is faster than ``np.median``."""
    values.sort(axis=1)
    width = values.shape[1]
    return (values[:, (width - 1) // 2] + values[:, width // 2]) / 2


def _choose_fudge(effects: FloatArray, spreads: FloatArray) -> float:
    """Return the quantile of `spreads` that makes the scores' scale most even."""
    if spreads.size < _FEATURES_FOR_SEARCH:
        return float(np.quantile(spreads, 0.05))
    order = np.argsort(spreads)
    effects, spreads = effects[order], spreads[order]
    percentiles = np.interp(
        np.arange(101) * (spreads.size - 1) / 100, np.arange(spreads.size), spreads
    )
    # samr scores the first candidate as 0, and takes the least spread if it wins.
    candidates = np.append(0.0, percentiles[5::5])[:, None]
    edges = np.unique(percentiles)[1:]
    stops = np.unique(np.searchsorted(spreads, edges * (1 + 1e-12), side="right"))
    if stops.size < 2:
        return float(percentiles[5])
    deviations = np.empty((stops.size, candidates.size))
    for row, (start, stop) in enumerate(zip([0, *stops], stops, strict=False)):
        scores = effects[start:stop] / (spreads[start:stop] + candidates)
        scores -= _row_medians(scores)[:, None]
        deviations[row] = _row_medians(np.abs(scores, out=scores))
    means = np.maximum(deviations.mean(axis=0), np.finfo(float).tiny)
    return float(percentiles[5 * np.argmin(deviations.std(axis=0) / means)])
