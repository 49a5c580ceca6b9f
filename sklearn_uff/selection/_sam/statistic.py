"""SAM's statistic, under the true labels and under shuffled ones.

All the designs come down to the same steps. The samples are projected on
orthonormal contrasts of the labels. The squared projection is the sum of squares
between the classes, and the rest of a feature's total is the sum of squares within
them. The kernels work with ``effect / (spread + fudge)``, where `effect` and `spread`
are the roots of these two sums. It differs from SAM's ``r / (s + s0)`` by a constant
factor, on which no call depends.
"""

import numpy as np

from ..._utils.parallel import slices
from ..._utils.typing import FloatArray, IntArray
from .design import Design

# This many scores, and as many spreads, fit a core's cache.
_CACHED_VALUES = 2**15
# With fewer features, samr does not search for s0 but takes a percentile.
_FEATURES_FOR_SEARCH = 500


def _project(design: Design, weights: FloatArray) -> FloatArray:
    """Sum the design's rows by each row of `weights`, of shape (n_sums, n_rows)."""
    if design.mixing is not None:
        (scales, shifts), labels = design.mixing, design.labels
        by_class = weights @ np.eye(scales.size)[labels]
        weights = weights * scales[labels] + (by_class @ shifts)[:, labels]
    return np.ascontiguousarray(weights @ design.values)


def _effects(design: Design, labellings: IntArray) -> FloatArray:
    """Return the effect of each feature (columns) under each labelling (rows)."""
    first, *others = design.contrasts
    effects = _project(design, first[labellings])
    if not others:
        return effects
    effects *= effects
    for contrast in others:
        projection = _project(design, contrast[labellings])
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
        if design.null_scales is not None:
            part *= design.null_scales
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
