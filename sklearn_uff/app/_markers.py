"""The features that set a flagged sample, or a cluster, apart from the rest."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils.ranking import best_first
from .._utils.typing import BoolArray, FloatArray, IntArray, MatrixLike
from ..outliers import explain_outliers
from ._profile import feature_variances

#: As many names as a reader takes in at a glance.
_N_MARKERS = 10
#: A cluster is usually known by what it has, but some only by what they lack.
_N_LOWER = 5
#: Each explained sample costs a dense row of features, and nobody reads more.
_MOST_EXPLAINED = 500


class Markers(NamedTuple):
    """The features that set a sample or a cluster apart, strongest first."""

    #: Columns of the prepared matrix.
    columns: IntArray
    #: Positive where the feature is higher. For a sample, in SDs from what the other
    #: samples predict; for a cluster, its mean minus that of the other samples.
    effects: FloatArray


def sample_markers(
    X: MatrixLike, rows: IntArray, was_measured: Callable[[int], BoolArray]
) -> dict[int, Markers]:
    """Return the markers of the first of these samples, among their measured values."""
    rows = rows[:_MOST_EXPLAINED]
    if not rows.size:
        return {}
    spread = np.sqrt(feature_variances(X))
    # Or a gene seen once, in this sample, would beat every real difference.
    weights = spread / _damped(spread)
    return {
        int(row): _strongest(
            np.abs(deviations) * weights * was_measured(row), deviations
        )
        for row, deviations in zip(rows, explain_outliers(X, rows), strict=True)
    }


def cluster_markers(X: MatrixLike, clusters: IntArray) -> dict[int, Markers]:
    """Return the features highest in each cluster for their spread, then lowest."""
    numbers, sizes = np.unique(clusters, return_counts=True)
    if numbers.size < 2:
        return {}
    n_samples, sizes = len(clusters), sizes[:, None]
    sums = (clusters == numbers[:, None]).astype(np.float64) @ X
    total = sums.sum(axis=0)
    differences = sums / sizes - (total - sums) / (n_samples - sizes)
    between = (sizes * (sums / sizes - total / n_samples) ** 2).sum(axis=0) / n_samples
    within = _damped(np.sqrt(np.maximum(feature_variances(X) - between, 0)))
    markers = {}
    for number, difference in zip(numbers, differences, strict=True):
        higher = _strongest(difference / within, difference)
        lower = _strongest(-difference / within, difference, _N_LOWER)
        markers[int(number)] = Markers(
            np.r_[higher.columns, lower.columns], np.r_[higher.effects, lower.effects]
        )
    return markers


def _damped(spread: FloatArray) -> FloatArray:
    """Add a typical spread to each, as SAM does, so that tiny ones do not win."""
    return spread + (np.median(spread[spread > 0]) if spread.any() else 1)


def _strongest(
    strengths: FloatArray, effects: FloatArray, count: int = _N_MARKERS
) -> Markers:
    columns = best_first(strengths)[:count]
    columns = columns[strengths[columns] > 0]
    return Markers(columns, effects[columns])
